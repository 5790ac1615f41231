package sanitize

// This file holds the history of each scalar, as far as a later access could race with it.

import (
	"cmp"
	"slices"

	"lanebook/sim/internal/memory"
)

const pageCells = 256

// A shadow has a cell for each grain of an object.
type shadow struct {
	local  bool // only one work-group reaches it, so what came before its last barrier no longer matters
	pages  []*[pageCells]cell
	dirty  []*[pageCells]cell // since the last reset
	clean  []*[pageCells]cell
	crowds []*crowd
	used   int      // of crowds
	spare  []uint32 // crowds among those that are free again
}

// A cell is the history of a scalar that only one work-item has touched, with no synchronisation in between;
// or else it refers to a crowd.
type cell struct {
	record
	use     memory.Use
	changed bool // the record is a write that changed the value
	crossed bool // and before that, the work-item had touched the old value
}

// inCrowd is the time in a cell whose item is the index of a crowd.
const inCrowd = ^uint32(0)

// A crowd is the history of any scalar. An era begins with each plain write that changes the value.
type crowd struct {
	reads, writes []record // of this era
	sources       []record // the writes that gave this era its value; none if the launch began with it
	stale         []record // the accesses of the era before
	atomics       *atomics
	last          uint32 // the time of the latest access
}

type atomics struct {
	reads, writes [scopes][]record
	channel
}

func newShadow(grains int64) *shadow {
	return &shadow{pages: make([]*[pageCells]cell, grains/pageCells+1)}
}

func (s *shadow) cell(grain int64) *cell {
	page := s.pages[grain/pageCells]
	if page == nil {
		if n := len(s.clean); n > 0 {
			page, s.clean = s.clean[n-1], s.clean[:n-1]
		} else {
			page = new([pageCells]cell)
		}
		s.pages[grain/pageCells], s.dirty = page, append(s.dirty, page)
	}
	return &page[grain%pageCells]
}

// reset forgets all accesses, and keeps the memory.
func (s *shadow) reset() {
	for _, page := range s.dirty {
		clear(page[:])
	}
	clear(s.pages)
	s.clean, s.dirty, s.used, s.spare = append(s.clean, s.dirty...), s.dirty[:0], 0, s.spare[:0]
}

// last returns the time of the latest access in a cell.
func (s *shadow) last(at *cell) uint32 {
	if at.time == inCrowd {
		return s.crowds[at.item].last
	}
	return at.time
}

// forget empties a cell.
func (s *shadow) forget(at *cell) {
	if at.time == inCrowd {
		s.spare = append(s.spare, at.item)
	}
	*at = cell{}
}

func (s *shadow) newCrowd() (index uint32, c *crowd) {
	if n := len(s.spare); n > 0 {
		index, s.spare = s.spare[n-1], s.spare[:n-1]
	} else {
		index = uint32(s.used)
		if s.used++; s.used > len(s.crowds) {
			s.crowds = append(s.crowds, new(crowd))
		}
	}
	c = s.crowds[index]
	*c = crowd{reads: c.reads[:0], writes: c.writes[:0], sources: c.sources[:0], stale: c.stale[:0]}
	return index, c
}

// unordered returns a record in set that does not happen before what a lane does now.
func (g *group) unordered(set []record, lane int) (record, bool) {
	for _, r := range set {
		if !g.ordered(r, lane) {
			return r, true
		}
	}
	return record{}, false
}

// follows reports whether any record in set happens before what a lane does now. The lane's own is likely late.
func (g *group) follows(set []record, lane int) bool {
	for i := range set {
		if g.ordered(set[i], lane) || g.ordered(set[len(set)-1-i], lane) {
			return true
		}
	}
	return false
}

// add returns a set that stands for set and r, which a lane has just made:
// whatever follows all of the result follows all of those.
//
// Where only barriers give order, the two records that are farthest apart are enough, since a barrier that
// orders both orders all between. Otherwise each work-item may need its own.
func (g *group) add(set []record, r record, lane int) []record {
	if g.publishes {
		if n := len(set); n > 0 && g.ordered(set[n-1], lane) {
			set = set[:n-1]
		}
		return appendRecord(set, r, -1)
	}
	kept := set[:0]
	for _, old := range set {
		if !g.ordered(old, lane) {
			kept = append(kept, old)
		}
	}
	if len(kept) < 2 {
		return append(kept, r)
	}
	if g.distance(kept[0].item, r.item) > g.distance(kept[0].item, kept[1].item) {
		kept[1] = r
	}
	return kept
}

// appendRecord appends r, first making room if it can by keeping one record for
// each work-item: the earliest if keep is 1, and the latest if it is -1.
func appendRecord(set []record, r record, keep int) []record {
	if len(set) == cap(set) && len(set) >= 64 {
		slices.SortFunc(set, func(a, b record) int {
			return cmp.Or(cmp.Compare(a.item, b.item), keep*cmp.Compare(a.time, b.time), cmp.Compare(a.site, b.site))
		})
		set = slices.CompactFunc(set, func(a, b record) bool { return a.item == b.item })
		set = slices.Grow(set, len(set))
	}
	return append(set, r)
}
