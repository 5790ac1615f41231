package memory

// A Residence records where the parts of something are up to date: pages of
// shared USM, or elements of a buffer. A part that is nowhere has no contents yet.
type Residence struct {
	places []DeviceID
	held   []*Set
}

func (r *Residence) at(place DeviceID) *Set {
	for i, p := range r.places {
		if p == place {
			return r.held[i]
		}
	}
	r.places, r.held = append(r.places, place), append(r.held, new(Set))
	return r.held[len(r.held)-1]
}

// Fetch brings the parts from lo up to hi to a place, and calls moved for each run that has to come from another.
func (r *Residence) Fetch(place DeviceID, lo, hi int64, moved func(from DeviceID, lo, hi int64)) {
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

// Claim makes place the only one that has the parts from lo up to hi.
func (r *Residence) Claim(place DeviceID, lo, hi int64) {
	here := r.at(place)
	for _, s := range r.held {
		s.Put(lo, hi, s == here)
	}
}

// Holds reports whether a place has a part.
func (r *Residence) Holds(place DeviceID, part int64) bool { return r.at(place).Has(part) }
