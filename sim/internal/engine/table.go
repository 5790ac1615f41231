package engine

// This file makes the tables that groups share, and the patterns in which they reach memory.

import "slices"

// A table has an offset for each lane of a full group, and 0 for the first. It never changes.
type table struct {
	offsets []uint64
	lo, hi  int64 // the least and the greatest, read as signed
	short   bool  // both are
	flat    bool  // all are 0

	nonzero  Mask // see unlike
	last     *Pattern
	patterns map[uint64]*Pattern // by a digest of their lanes
}

// short reports whether x is so near 0 that sums of a few such cannot overflow.
func short(x int64) bool { return -1<<60 < x && x < 1<<60 }

const (
	// tableRoom bounds the lanes of a machine's tables and patterns together. Beyond it, values are kept in rows.
	tableRoom = 1 << 20

	// mostPatterns bounds the patterns of one table, since the lanes that take part may depend on data.
	mostPatterns = 128
)

// tabulate returns the series of the values in a row, which it keeps.
func (m *Machine) tabulate(row []uint64) series {
	s := series{row[0], &table{offsets: row}}
	for i := range row {
		row[i] -= s.base
		s.lo, s.hi = min(s.lo, int64(row[i])), max(s.hi, int64(row[i]))
	}
	if s.lo == s.hi {
		return m.same(s.base)
	}
	s.short = short(s.lo) && short(s.hi)
	m.room -= len(row)
	return s
}

// same returns the series in which all lanes have x.
func (m *Machine) same(x uint64) series { return series{x, m.flat} }

// series returns the series of f's value for each lane.
func (m *Machine) series(f func(lane int) uint64) series {
	row := make([]uint64, len(m.flat.offsets))
	for lane := range row {
		row[lane] = f(lane)
	}
	return m.tabulate(row)
}

// unlike returns the lanes whose value is not the first's.
func (t *table) unlike() Mask {
	if t.nonzero == nil && !t.flat {
		t.nonzero, _ = Mask{{0, len(t.offsets)}}.split(t.offsets, nil, nil)
	}
	return t.nonzero
}

// A Pattern is a set of lanes, each with an offset. Accesses with one pattern differ only in where they lie,
// so an observer may keep it, and remember by it what it has worked out.
type Pattern struct {
	Index int // among the machine's, from 0

	lanes   Mask
	count   int
	offsets []uint64
	lo, hi  int64 // among those of the lanes

	next  *Pattern // of its table, that came after it last time
	width int64
	spans []Span // for accesses of that width
}

func (p *Pattern) has(lanes Mask) bool {
	return p.lanes[0] == lanes[0] && len(p.lanes) == len(lanes) && (len(lanes) == 1 || slices.Equal(p.lanes, lanes))
}

// pattern returns the pattern of some lanes of t, or nil if it is not worth keeping.
func (m *Machine) pattern(t *table, lanes Mask) *Pattern {
	if p := t.last; p != nil && p.has(lanes) {
		return p
	} else if p != nil && p.next != nil && p.next.has(lanes) {
		t.last = p.next
		return p.next
	}
	var digest uint64
	for _, r := range lanes {
		digest = (digest ^ uint64(r.Lo)<<32 ^ uint64(r.Hi)) * 0x9E3779B97F4A7C15
	}
	if p := t.patterns[digest]; p != nil && p.has(lanes) {
		t.last.next, t.last = p, p
		return p
	}
	if whole := lanes[0] == m.all[0]; !t.short || !whole && (len(t.patterns) >= mostPatterns || m.room < 0) {
		return nil
	}
	first := int64(t.offsets[lanes[0].Lo])
	p := &Pattern{Index: m.patterns, lanes: slices.Clone(lanes), count: lanes.Count(), offsets: t.offsets, lo: first, hi: first}
	for lane := range lanes.All {
		p.lo, p.hi = min(p.lo, int64(t.offsets[lane])), max(p.hi, int64(t.offsets[lane]))
	}
	if t.patterns == nil {
		t.patterns = make(map[uint64]*Pattern)
	}
	t.last, t.patterns[digest] = p, p
	m.room, m.patterns = m.room-p.count, m.patterns+1
	return p
}

// A Span is a run of lanes that access adjacent places, one after another, or all the same place.
type Span struct {
	Offset      uint64 // the first's, as in [Access.Offsets]
	Lane, Lanes int32
	Same        bool
}

// appendSpans appends the spans of lanes that each access width bytes.
func appendSpans(spans []Span, lanes Mask, offsets []uint64, width int64) []Span {
	for _, r := range lanes {
		for lo, hi := r.Lo, 0; lo < r.Hi; lo = hi {
			step := uint64(width)
			if hi = lo + 1; hi < r.Hi && offsets[hi] == offsets[lo] {
				step = 0
			}
			for hi < r.Hi && offsets[hi] == offsets[hi-1]+step {
				hi++
			}
			spans = append(spans, Span{offsets[lo], int32(lo), int32(hi - lo), step == 0})
		}
	}
	return spans
}
