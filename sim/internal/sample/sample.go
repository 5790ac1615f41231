// Package sample chooses the work-groups that a sampled launch runs.
//
// The first and the last group stand for themselves, since edges are often special. The rest is cut into
// stretches, and a run of neighbours stands for each. Before a run come the groups to its left and above it,
// which stand for none: they put in the caches what the run would find there.
//
// The choice depends on the launch alone, and never on how fast the host is.
package sample

import (
	"math/bits"

	"lanebook/internal/ir"
	"lanebook/sim/internal/engine"
)

const (
	// Budget is about how many instructions of the IR a sample runs, by work-item.
	Budget = 48 << 20

	// longestRun is enough groups to share a cache line even if each takes one word of it.
	longestRun = 32

	// wantedRuns is the number of runs below which they are made shorter instead of fewer.
	wantedRuns = 16
)

// A Sampler is the [engine.Chooser] of one launch, and must also observe it.
type Sampler struct {
	engine.Idle
	budget int64
	groups int
	apart  []int // how far a group is from its neighbour in each dimension but the last, nearest first

	queue []choice
	next  int // the first group that nothing stands for yet
	ran   map[int]bool
	spent int64
	runs  uint64
}

type choice struct {
	index  int
	weight int64
}

// New returns a sampler that runs about budget instructions.
func New(shape ir.Shape, budget int64) *Sampler {
	s := &Sampler{budget: budget, groups: shape.Groups(), apart: Rows(shape), next: 1, ran: make(map[int]bool)}
	if s.groups > 0 {
		s.add(0, 1)
		s.add(s.groups-1, 1)
	}
	return s
}

// Rows returns how far a group's linear id is from that of its neighbour in each dimension but the last, nearest first.
// It leaves out those that are no farther than the one before.
func Rows(shape ir.Shape) (apart []int) {
	n, last := 1, 1
	for dim := len(shape.Global) - 1; dim > 0; dim-- {
		far := 0
		if shape.Form == ir.NDRange {
			n *= shape.Extent(ir.GroupRange, dim)
			far = n
		} else {
			n *= shape.Global[dim]
			far = n / shape.GroupSize()
		}
		if last < far && far < shape.Groups() {
			apart, last = append(apart, far), far
		}
	}
	return apart
}

// Ran returns the number of groups that have been chosen.
func (s *Sampler) Ran() int64 { return int64(len(s.ran)) }

// Enter implements [engine.Observer].
func (s *Sampler) Enter(_ *engine.Group, b *ir.Block, lanes engine.Mask) {
	s.spent += int64(len(b.Instrs) * (lanes.Count() + 8))
}

// More implements [engine.Chooser].
func (s *Sampler) More() bool { return len(s.queue) > 0 || s.next < s.groups-1 }

// Next implements [engine.Chooser].
func (s *Sampler) Next() (index int, weight int64) {
	if len(s.queue) == 0 {
		s.plan()
	}
	c := s.queue[0]
	s.queue = s.queue[1:]
	return c.index, c.weight
}

func (s *Sampler) add(index int, weight int64) {
	if index >= 0 && !s.ran[index] {
		s.ran[index], s.queue = true, append(s.queue, choice{index, weight})
	}
}

// plan chooses the next stretch and its run, going by what groups have cost so far.
func (s *Sampler) plan() {
	each := s.spent/s.Ran() + 1
	left, affordable := s.groups-1-s.next, int(max(s.budget-s.spent, 0)/each)
	if affordable >= left {
		s.add(s.next, 1)
		s.next++
		return
	}
	copies := 2 + len(s.apart) // of a run, with those that come before it
	length := 1
	for length < longestRun && int64(2*length*copies*wantedRuns) <= s.budget/each {
		length *= 2
	}
	stretch := left / max(affordable/(length*copies), 1)
	length = min(length, stretch)

	// Successive multiples of irrational numbers keep clear of any period in the launch.
	start := s.next + s.within(0x9E3779B97F4A7C15, stretch-length+1)
	if len(s.apart) > 0 && stretch >= 2*s.apart[0] {
		row := s.apart[0]
		start = min(max(start-start%row+s.within(0x6A09E667F3BCC908, row), s.next), s.next+stretch-length)
	}
	for i := len(s.apart) - 1; i >= 0; i-- {
		for j := range length {
			if above := start + j - s.apart[i]; above < start {
				s.add(above, 0)
			}
		}
	}
	for j := range length {
		s.add(start+j-length, 0)
	}
	for j := range length {
		s.add(start+j, int64((j+1)*stretch/length-j*stretch/length))
	}
	s.next += stretch
	s.runs++
}

// within returns a number below n: the middle one for the first run, and then steps of a fraction of 2^64.
func (s *Sampler) within(step uint64, n int) int {
	hi, _ := bits.Mul64(1<<63+s.runs*step, uint64(n))
	return int(hi)
}
