package memory

// This file tracks which places have a valid copy of some data, as a cache coherence protocol does:
// a read fetches a copy, and a write invalidates all the others.

// A Residency records where the parts of something are up to date: pages of
// shared USM, or elements of a buffer. A part that is nowhere has no contents yet.
type Residency struct {
	places []DeviceID
	held   []*Set
}

// at returns the parts that a place holds.
func (r *Residency) at(place DeviceID) *Set {
	for i, p := range r.places {
		if p == place {
			return r.held[i]
		}
	}
	r.places, r.held = append(r.places, place), append(r.held, new(Set))
	return r.held[len(r.held)-1]
}

// Fetch brings the parts from lo up to hi to a place, and calls moved for each run that has to come from another.
func (r *Residency) Fetch(place DeviceID, lo, hi int64, moved func(from DeviceID, lo, hi int64)) {
	here := r.at(place)
	if here.Next(lo, hi, false) == hi {
		return
	}
	// The host's copy is taken first, since another device's would have to pass through the host.
	for _, from := range append([]DeviceID{{}}, r.places...) {
		for a, b := range r.at(from).Runs(lo, hi) {
			for a = here.Next(a, b, false); a < b; a = here.Next(a, b, false) {
				end := here.Next(a, b, true)
				moved(from, a, end)
				here.Put(a, end, true)
			}
		}
	}
}

// SetExclusive makes place the only one that has the parts from lo up to hi.
func (r *Residency) SetExclusive(place DeviceID, lo, hi int64) {
	here := r.at(place)
	for _, s := range r.held {
		s.Put(lo, hi, s == here)
	}
}

// Holds reports whether a place has a part.
func (r *Residency) Holds(place DeviceID, part int64) bool { return r.at(place).Has(part) }
