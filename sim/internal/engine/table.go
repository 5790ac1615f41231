package engine

// This file makes the tables that groups share, and the patterns in which they reach memory.
//
// A table and a mask make a pattern. Each table remembers its patterns, and the order in which they came last time,
// since every group asks for the same ones in turn.

import "slices"

// A table has an offset for each lane of a full group, and 0 for the first. It never changes.
type table struct {
	offsets []uint64
	lo, hi  int64 // the least and the greatest, read as signed
	small   bool  // both are; see small
	zero    bool  // all are 0

	nonzero  Mask // see nonzeroLanes
	last     *Pattern
	patterns map[uint64]*Pattern // by a digest of their lanes
}

// small reports whether x is so near 0 that sums of a few such cannot overflow.
func small(x int64) bool { return -1<<60 < x && x < 1<<60 }

const (
	// maxTableLanes bounds the lanes of a machine's tables and patterns together. Beyond it, values are kept in rows.
	maxTableLanes = 1 << 20

	// maxPatterns bounds the patterns of one table, since the lanes that take part may depend on data.
	maxPatterns = 128
)

// uniform returns the series in which all lanes have x.
func (m *Machine) uniform(x uint64) series { return series{x, m.zeros} }

// series returns the series of f's value for each lane.
func (m *Machine) series(f func(lane int) uint64) series {
	base, t := f(0), &table{offsets: make([]uint64, len(m.zeros.offsets))}
	for lane := range t.offsets {
		t.offsets[lane] = f(lane) - base
	}
	t.lo, t.hi = t.extremes(m.all)
	if t.lo == t.hi {
		return m.uniform(base)
	}
	t.small = small(t.lo) && small(t.hi)
	m.tableBudget -= len(t.offsets)
	return series{base, t}
}

// extremes returns the least and the greatest offset of some lanes, read as signed.
func (t *table) extremes(lanes Mask) (lo, hi int64) {
	const sign = 1 << 63
	least, most := extremes(lanes, sign, t.offsets)
	return int64(least - sign), int64(most - sign)
}

// nonzeroLanes returns the lanes whose value is not the first's.
func (t *table) nonzeroLanes() Mask {
	if t.nonzero == nil && !t.zero {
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
	if whole := lanes[0] == m.all[0]; !t.small || !whole && (len(t.patterns) >= maxPatterns || m.tableBudget < 0) {
		return nil
	}
	p := &Pattern{Index: m.patterns, lanes: slices.Clone(lanes), count: lanes.Count(), offsets: t.offsets}
	p.lo, p.hi = t.extremes(lanes)
	if t.patterns == nil {
		t.patterns = make(map[uint64]*Pattern)
	}
	t.last, t.patterns[digest] = p, p
	m.tableBudget -= p.count
	m.patterns++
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
			hi = lo + 1
			if hi < r.Hi && offsets[hi] == offsets[lo] {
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
