package sanitize

// This file decides what happens before what.
//
// Each work-group has a time, which advances whenever any of its work-items synchronises. An access is ordered before
// a later one by the same work-item; by any of the group, if a barrier of the group has come between; likewise for a
// sub-group; and by any work-item that has learnt of it through a release and an acquire.
// Such knowledge is a sparse vector clock, so kernels that have no use for it do not pay for it.
//
// A release and an acquire synchronise if the scope of each, and of the atomics that connect fences, includes both
// work-items. Sequential consistency adds no order beyond acquire and release. Group algorithms order as barriers do.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/sanitize/vclock"
)

// scopes is the number of distinct scopes. Within one launch, the system's is the device's.
const scopes = ir.Device + 1

// An order holds the facts about a launch on which ordering depends.
type order struct {
	groupSize, subGroupSize uint32

	grouped   bool // the program can see its work-groups
	publishes bool // the kernel has both a release and an acquire
	narrow    bool // it has an atomic or a fence of less than the device's scope
	locations uint64
}

func newOrder(k *ir.Kernel) order {
	o := order{groupSize: uint32(k.Shape.GroupSize()), subGroupSize: uint32(k.Shape.SubGroupSize), grouped: k.Shape.Form == ir.NDRange}
	var releases, acquires bool
	for in := range k.Instrs {
		if in.Op.IsAtomic() || in.Op == ir.Fence {
			releases, acquires = releases || in.Order.Releases(), acquires || in.Order.Acquires()
			o.narrow = o.narrow || in.Scope < ir.Device
		}
	}
	o.publishes = releases && acquires
	return o
}

// A record is an access. The zero record is none.
type record struct {
	item uint32 // group*groupSize + lane
	time uint32 // its group's
	site uint32 // Instr.ID
}

// first returns the first work-item of a work-item's sub-group or work-group, and 0 for the device.
func (o *order) first(scope ir.Scope, item uint32) uint32 {
	switch scope {
	case ir.SubGroup:
		return item - item%o.groupSize%o.subGroupSize
	case ir.Group:
		return item - item%o.groupSize
	}
	return 0
}

// distance returns the narrowest scope that includes two different work-items.
func (o *order) distance(a, b uint32) ir.Scope {
	start := o.first(ir.Group, a)
	switch {
	case !o.grouped || b-start >= o.groupSize:
		return ir.Device
	case (a-start)/o.subGroupSize != (b-start)/o.subGroupSize:
		return ir.Group
	}
	return ir.SubGroup
}

// The keys of clocks. Each time bounds what is known: all accesses of that party before it.
const (
	itemKey     = iota << 40
	teamKeys              // then one range for each scope
	locationKey = 4 << 40 // but this counts the atomic writes to a location
)

func (o *order) teamKey(scope ir.Scope, item uint32) uint64 {
	return teamKeys + uint64(scope)<<40 + uint64(o.first(scope, item))
}

// A group is the checker's state for a work-group that is under way.
type group struct {
	*order
	start, size uint32
	now         uint32
	met         uint32   // the time of its last barrier
	subMet      []uint32 // by lane: that of its sub-group's
	items       []item   // by lane, if the kernel publishes
	locals      []*object
}

// An item is what a work-item knows.
type item struct {
	knows    *vclock.Clock
	released [scopes]*vclock.Clock // as of its last release fence with at least each scope
	glimpsed [scopes]*vclock.Clock // what an acquire fence would add, from relaxed reads
}

func (g *group) begin(from *engine.Group) {
	g.start, g.size, g.now, g.met = uint32(from.Index)*g.groupSize, uint32(from.Size), 1, 0
	if g.subMet == nil {
		g.subMet = make([]uint32, g.groupSize)
		if g.publishes {
			g.items = make([]item, g.groupSize)
		}
	}
	clear(g.subMet)
	clear(g.items)
}

// ordered reports whether r happens before what a lane does now.
func (g *group) ordered(r record, lane int) bool {
	if other := r.item - g.start; other < g.size {
		if r.time < g.met || other == uint32(lane) || r.time < g.subMet[lane] && other/g.subGroupSize == uint32(lane)/g.subGroupSize {
			return true
		}
	}
	return g.publishes && g.learnt(r, g.items[lane].knows)
}

func (g *group) learnt(r record, knows *vclock.Clock) bool {
	return knows != nil && r.time < max(knows.Get(itemKey+uint64(r.item)),
		knows.Get(g.teamKey(ir.SubGroup, r.item)), knows.Get(g.teamKey(ir.Group, r.item)))
}

// barrier orders the lanes from lo up to hi, which are a whole team.
func (g *group) barrier(scope ir.Scope, lo, hi int) {
	if g.now++; scope == ir.Group {
		g.met = g.now
	} else {
		for lane := lo; lane < hi; lane++ {
			g.subMet[lane] = g.now
		}
	}
	if !g.publishes {
		return
	}
	var all *vclock.Clock
	for _, it := range g.items[lo:hi] {
		all = vclock.Join(it.knows, all)
	}
	for lane := lo; lane < hi; lane++ {
		g.items[lane].knows = all
	}
}

// past returns all that happens before a release by a lane.
func (g *group) past(lane int) *vclock.Clock {
	g.now++
	id := g.start + uint32(lane)
	return g.items[lane].knows.With(g.teamKey(ir.Group, id), g.met).
		With(g.teamKey(ir.SubGroup, id), g.subMet[lane]).With(itemKey+uint64(id), g.now)
}

func (g *group) fence(lane int, in *ir.Instr) {
	if !g.publishes {
		return
	}
	it, reach := &g.items[lane], min(in.Scope, ir.Device)+1
	if in.Order.Acquires() {
		for _, c := range it.glimpsed[:reach] {
			it.knows = vclock.Join(it.knows, c)
		}
	}
	if in.Order.Releases() {
		past := g.past(lane)
		for scope := range reach {
			it.released[scope] = past
		}
	}
}

// A channel is what the value of an atomic location carries: the past of its release sequence.
type channel struct {
	key     uint64 // in clocks
	writes  uint32
	carried map[uint64]*vclock.Clock // for the work-items of each team
}

// reach yields the scopes through which an atomic operation takes part in synchronisation.
func (g *group) reach(in *ir.Instr) func(yield func(ir.Scope) bool) {
	return func(yield func(ir.Scope) bool) {
		for scope := range min(in.Scope, ir.Device) + 1 {
			if (scope == ir.Device || g.narrow && g.grouped) && !yield(scope) {
				return
			}
		}
	}
}

// receive lets a lane learn from the value that it has read.
func (g *group) receive(lane int, in *ir.Instr, ch *channel) {
	it := &g.items[lane]
	for scope := range g.reach(in) {
		c := ch.carried[g.teamKey(scope, g.start+uint32(lane))]
		if in.Order.Acquires() {
			it.knows = vclock.Join(it.knows, c)
		} else {
			it.glimpsed[scope] = vclock.Join(it.glimpsed[scope], c)
		}
	}
}

// send makes the value that a lane has written carry its past. A store begins a new release sequence.
func (g *group) send(lane int, in *ir.Instr, ch *channel) {
	if ch.key == 0 {
		g.locations++
		ch.key = locationKey + g.locations
	}
	if ch.writes++; ch.carried == nil || in.Op == ir.AtomicStore {
		ch.carried = make(map[uint64]*vclock.Clock)
	}
	var past *vclock.Clock
	if in.Order.Releases() {
		past = g.past(lane)
	}
	for scope := range g.reach(in) {
		team, c := g.teamKey(scope, g.start+uint32(lane)), past
		if c == nil {
			c = g.items[lane].released[scope]
		}
		ch.carried[team] = vclock.Join(c, ch.carried[team]).With(ch.key, ch.writes)
	}
}

// sawAll reports whether a lane has acquired the last atomic write to a location. Coherence then puts all of
// them before its own accesses there, though strictly a write that follows a release fence is not released.
// This is what lets the last work-group reset the counter by which it found itself to be last.
func (g *group) sawAll(lane int, ch *channel) bool {
	return g.publishes && g.items[lane].knows.Get(ch.key) == ch.writes
}
