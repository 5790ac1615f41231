// Package sample chooses the work-groups that a sampled launch runs.
//
// The first and the last group stand for themselves, since edges are often special. So do some probes, which are
// groups scattered over the launch to show what a group costs and how much groups differ. The rest is cut into
// stretches, the more of them the more groups differ, and a run of neighbours stands for each stretch.
//
// Before a run come the groups to its left and above it, which stand for none: they put in the caches what the run
// would find there. Runs keep to the same compute units, whose L1 then holds what earlier groups left, unless costs
// jump about so that a regular choice might miss the costly groups.
//
// The choice depends on the launch alone, and never on how fast the host is.
package sample

import (
	"maps"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
)

const (
	// Budget is about how many instructions of the IR a sample runs, by work-item, if its groups are alike.
	Budget = 48 << 20

	// unevenBudgets is how many times that it may run if they are not.
	unevenBudgets = 8

	// longestRun is enough groups to share a cache line even if each takes one word of it.
	longestRun = 32

	// shortRun is enough to share a sector.
	shortRun = 8

	// wantedRuns is the number of runs below which they are made shorter instead of fewer.
	wantedRuns = 16

	// unevenRuns is the number of runs for groups whose costs deviate from their mean, on average, by the mean itself.
	unevenRuns = 384

	// phases is a multiple of the shortest periods.
	phases = 12

	// A few probes may take half a budget. Many may take a sixteenth, or all of one once groups are seen to differ.
	fewProbes, manyProbes = 6, 128

	// Successive multiples of irrational numbers keep clear of any period in the launch. These are in units of 2^-64.
	golden, rootTwo, rootThree = 0x9E3779B97F4A7C15, 0x6A09E667F3BCC908, 0xBB67AE8584CAA73B
)

// A Sampler is the [engine.Chooser] of one launch, and must also observe it.
type Sampler struct {
	engine.NopObserver
	budget  int64
	groups  int
	units   int
	strides []int // how far a group is from its neighbour in each dimension but the last, nearest first

	queue  []choice
	next   int // the first group that nothing stands for yet
	ran    map[int]bool
	probes []int // in order, those from next on
	tries  uint64
	runs   uint64

	spent, begun int64         // so far, and when the latest group began
	latest       int           // its index
	costs        map[int]int64 // of the groups before the first run
	smooth       bool          // in the order of the groups, those rise and fall at most once
	meanCost     int64         // their mean; 0 until it is known
	deviation    int64         // the sum of each group's distance from that
	unevenRuns   int64         // the most that the deviation has called for
}

type choice struct {
	index  int
	weight int64
}

// New returns a sampler that runs about budget instructions, for a device whose compute units take groups in turn.
func New(shape ir.Shape, units int, budget int64) *Sampler {
	s := &Sampler{
		budget: budget, groups: shape.Groups(), units: units, strides: Rows(shape),
		next: 1, ran: make(map[int]bool), costs: make(map[int]int64),
	}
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

// Enter implements [engine.Tracer].
func (s *Sampler) Enter(_ *engine.Group, b *ir.Block, lanes engine.Mask) {
	s.spent += int64(len(b.Instrs) * (lanes.Count() + 8))
}

// More implements [engine.Chooser].
func (s *Sampler) More() bool { return len(s.queue) > 0 || s.left() > 0 }

// left returns the number of groups that nothing stands for yet.
func (s *Sampler) left() int { return s.groups - 1 - s.next - len(s.probes) }

// Next implements [engine.Chooser].
func (s *Sampler) Next() (index int, weight int64) {
	if cost := s.spent - s.begun; s.meanCost > 0 {
		s.deviation += max(cost-s.meanCost, s.meanCost-cost)
	} else if cost > 0 {
		s.costs[s.latest] = cost
	}
	s.begun = s.spent
	for len(s.queue) == 0 {
		if s.meanCost == 0 {
			s.probe()
		} else {
			s.plan()
		}
	}
	c := s.queue[0]
	s.queue, s.latest = s.queue[1:], c.index
	return c.index, c.weight
}

func (s *Sampler) add(index int, weight int64) {
	if index >= 0 && !s.ran[index] {
		s.ran[index] = true
		s.queue = append(s.queue, choice{index, weight})
	}
}

// probe chooses another probe, or else sums up what they have found.
func (s *Sampler) probe() {
	each, allowed := s.spent/s.Ran(), s.budget/16
	if s.tries < fewProbes {
		allowed = s.budget / 2
	}
	for _, cost := range s.costs {
		if 4*cost > 5*each || 4*cost < 3*each {
			allowed = s.budget
		}
	}
	if s.tries < uint64(min(max(s.groups/32, fewProbes), manyProbes)) && s.spent+each <= allowed {
		index := quasiRandom(s.tries, golden, s.groups)
		if len(s.strides) > 0 {
			index = min(index-index%s.strides[0]+quasiRandom(s.tries+1, rootThree, s.strides[0]), s.groups-1)
		}
		s.tries++
		if !s.ran[index] {
			s.add(index, 1)
			s.probes = append(s.probes, index)
		}
		return
	}
	s.sumUpProbes()
}

// sumUpProbes finds the mean cost of the groups that have run, and whether their costs are smooth.
func (s *Sampler) sumUpProbes() {
	slices.Sort(s.probes)
	s.meanCost = max(s.spent/s.Ran(), 1)
	var last, most, climbed int64
	for _, index := range slices.Sorted(maps.Keys(s.costs)) {
		cost := s.costs[index]
		s.deviation += max(cost-s.meanCost, s.meanCost-cost)
		climbed += max(cost-last, 0)
		last, most = cost, max(most, cost)
	}
	s.smooth = climbed-most <= s.spent/32
}

// size returns the length of the next stretch and of its run, going by what groups have cost so far.
// They do not depend on what is left of the budget, which would leave the end of a launch to chance.
func (s *Sampler) size() (stretch, length int) {
	each, copies := max(s.spent/s.Ran(), s.meanCost), int64(2+len(s.strides)) // of a run, with those that come before it
	if s.spent > 2*unevenBudgets*s.budget {
		return s.groups, 1
	}
	s.unevenRuns = max(s.unevenRuns, unevenRuns*s.deviation/(s.spent+1))
	needed := min(s.unevenRuns*copies, unevenBudgets*s.budget/each)
	affordable := max(s.budget/each, needed)
	if max(affordable, needed*3/2) >= int64(s.groups) {
		return 1, 1 // to leave out a few uneven groups would risk much and save little
	}
	n := int64(1)
	for n < longestRun && 2*n*copies*max(wantedRuns, s.unevenRuns) <= affordable {
		n *= 2
	}
	// A run in every round keeps L1 as it would be.
	for s.smooth && n > shortRun && affordable/(n*copies) < int64(s.groups/s.units) {
		n /= 2
	}
	runs := int(max(affordable/(n*copies), 1))
	return (s.groups + runs - 1) / runs, int(n)
}

// cut returns the end of the next stretch, which has about so many groups, such that it is
// a whole number of periods or an equal part of one. In that case it also says which part.
func (s *Sampler) cut(stretch, period int) (end, part int) {
	base := s.next - s.next%period
	if 3*stretch >= 2*period {
		end = base + (stretch+period/2)/period*period
		if s.groups-end < stretch/2 {
			end = s.groups
		}
		return end, 0
	}
	parts := (period + stretch/2) / stretch
	part = ((s.next-base+1)*parts - 1) / period
	return base + (part+1)*period/parts, part
}

// regular returns the end of the next stretch and the start of its run,
// which is on the same units as that of a round before.
func (s *Sampler) regular(stretch, length int) (end, start int) {
	end, part := s.cut(stretch, s.units)
	first := s.next
	if first == 1 {
		first = 0
	}
	start = first + quasiRandom(uint64(part), golden, max(min(end-first, s.units)-length, 0)+1)
	return end, start + quasiRandom(s.runs, golden, (end-first)/s.units)*s.units
}

// scattered is like regular, but spreads the runs evenly over the columns, and over the phases of any short period.
func (s *Sampler) scattered(stretch, length int) (end, start int) {
	row := max(stretch/phases*phases, stretch%phases)
	if len(s.strides) > 0 {
		row = s.strides[0]
	}
	end, part := s.cut(stretch, row)
	turn, width := s.runs, min(end-s.next, row)
	if width < row {
		turn = uint64(s.next / row)
	}
	places := max(width-length, 0) + 1
	column := (quasiRandom(turn, golden, places) + part*length) % places
	start = s.next + quasiRandom(s.runs, rootTwo, (end-s.next)/row)*row + column
	if width >= 2*phases+length {
		start += int(s.runs)*length%phases - start%phases
		if start < s.next {
			start += phases
		} else if start+length > end {
			start -= phases
		}
	}
	return end, start
}

// plan chooses the next stretch and its run.
func (s *Sampler) plan() {
	stretch, length := s.size()
	place := s.scattered
	if s.smooth && s.groups > s.units && 2*stretch < s.groups {
		place = s.regular
	}
	end, start := place(stretch, length)
	first, end := s.next, min(end, s.groups-1)
	stretch = end - first
	length = min(length, stretch)
	start = min(max(start, first), end-length)

	probes, _ := slices.BinarySearch(s.probes, end)
	s.next, s.probes = end, s.probes[probes:]
	s.runs++

	// A probe has run already, so it gives way to its neighbour.
	var run []int
	for j := 0; j < stretch && len(run) < length; j++ {
		if index := first + (start-first+j)%stretch; !s.ran[index] {
			run = append(run, index)
		}
	}
	warm := func(apart int) {
		for _, index := range run {
			if index-apart < run[0] && !slices.Contains(run, index-apart) {
				s.add(index-apart, 0)
			}
		}
	}
	for _, apart := range slices.Backward(s.strides) {
		warm(apart)
	}
	warm(length)
	for j, index := range run {
		weight := stretch - probes
		s.add(index, int64((j+1)*weight/len(run)-j*weight/len(run)))
	}
}

// quasiRandom returns the i'th of a series of numbers below n: first the middle one, and then a step further each time.
func quasiRandom(i, step uint64, n int) int {
	hi, _ := bits.Mul64(1<<63+i*step, uint64(n))
	return int(hi)
}
