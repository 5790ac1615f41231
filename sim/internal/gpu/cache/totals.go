package cache

import (
	"math/bits"
	"slices"
)

// Totals is a launch's traffic with DRAM, and its contention for L2's atomic units.
type Totals struct {
	Read, Written Traffic
	Missed        int64 // the sectors of Read that loads fetched; the rest complete sectors that were written in part
	SeenMissed    int64 // what Missed would be if the sample were taken at its word

	BusiestSlice int64 // atomic operations
	LongestChain int64 // atomic operations on floats in one sector
}

// Traffic is one direction of the traffic with DRAM.
type Traffic struct {
	Sectors       int64
	Lines, Opened int64 // visits to a line, and those of them that were the first to a pair of lines
	Distinct      int64 // sectors that the launch used
}

func (t *Traffic) add(u Traffic) {
	t.Sectors, t.Lines, t.Opened, t.Distinct = t.Sectors+u.Sectors, t.Lines+u.Lines, t.Opened+u.Opened, t.Distinct+u.Distinct
}

// resized returns t as it would be with another number of sectors.
func (t Traffic) resized(sectors int64) Traffic {
	return Traffic{sectors, scale(t.Lines, sectors, t.Sectors), scale(t.Opened, sectors, t.Sectors), t.Distinct}
}

// Totals sums up the launch.
//
// A sample sees what a group shares with its neighbours, but not with groups far away. So its misses are
// corrected by the span of the addresses: all that is used must come once, and what is missed beyond the span
// is reuse, of which L2 holds its share. What rows of groups share comes again with each wave, unless a row fits in L2.
func (m *Model) Totals(sampled bool) Totals {
	var span, rowSectors, allocated int64
	objects := slices.DeleteFunc(slices.Clone(m.objects), func(o *object) bool { return o == nil })
	for _, o := range objects {
		for _, s := range []*stream{&o.reads, &o.writes} {
			if s.byGroup > s.span() {
				span += s.span()
			}
		}
		rowSectors += o.fromRow + o.fresh
	}
	groups, capacity := int64(m.groups), int64(m.l2Lines)*LineSectors

	var t Totals
	for _, o := range objects {
		read, written := o.reads.traffic(), o.writes.traffic()
		t.SeenMissed += read.Sectors
		if sampled {
			read, written = o.reads.estimate(capacity, span), o.writes.estimate(capacity, span)
			if scale(rowSectors, int64(m.row), groups) > capacity {
				read = read.resized(read.Sectors + scale(o.fromRow, int64(min(m.row, m.resident)), int64(m.resident)))
			}
		}
		t.Missed += read.Sectors
		t.Read.add(read)
		t.Written.add(written)
		fills := written.resized(scale(max(o.partial, 0), written.Sectors, o.writes.sectors))
		fills.Distinct = 0
		t.Read.add(fills)
		allocated += scale(o.allocated, read.Sectors+written.Sectors, o.reads.sectors+o.writes.sectors)
	}

	// The last lines that were written are still in L2 when the kernel ends, with their share of the lines that streamed through it.
	d, dirty := m.device, t.Written.Lines
	lines := d.L2Size / int64(LineSectors*d.SectorSize)
	left := min(dirty, lines*int64(d.L2DirtyPercent)/100, scale(lines*int64(d.L2StreamPercent)/100, dirty, max(allocated, dirty)))
	t.Written = t.Written.resized(t.Written.Sectors - scale(t.Written.Sectors, left, dirty))
	if m.slices != nil {
		t.BusiestSlice, t.LongestChain = slices.Max(m.slices), slices.Max(m.chains)
	}
	return t
}

func (s *stream) span() int64 { return int64(s.hi-s.lo) * LineSectors }

func (s *stream) traffic() Traffic { return Traffic{s.sectors, s.lines, s.opened, s.distinct} }

// estimate returns the traffic of the whole launch, given the span of all that is reused in it.
func (s *stream) estimate(capacity, reused int64) Traffic {
	once := min(s.byGroup, s.span())
	if s.byGroup-s.sectors < s.sectors/8 { // groups share next to nothing, so no neighbour has hidden a miss
		once = min(once, s.sectors)
	}
	again := max(s.sectors-once, 0)
	unseen := max(again-s.evicted, 0) // what the sample saw L2 lose is lost in the whole launch too
	held := min(capacity, reused)
	pushedOut := scale(s.distant, reused-held, reused) // by the groups between, which did not run
	t := s.traffic().resized(once + again - scale(unseen, held, reused) + pushedOut)
	if t.Distinct = min(t.Distinct, once); s.byGroup > s.span() {
		t.Distinct = once
	}
	return t
}

// scale returns x*num/den for numbers that are not negative, or 0 if den is.
func scale(x, num, den int64) int64 {
	hi, lo := bits.Mul64(uint64(x), uint64(num))
	if hi >= uint64(den) {
		return 0
	}
	q, _ := bits.Div64(hi, lo, uint64(den))
	return int64(q)
}
