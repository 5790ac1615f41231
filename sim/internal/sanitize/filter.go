package sanitize

// This file proves that a work-group has no fault, at a small part of the cost of finding one.
//
// A filter knows only three kinds of order: a work-item's own, the barriers of a work-group, and that atomics
// do not race with each other. For each granule it keeps a few bits and the last lane to touch it since the last
// barrier, so it can explain nothing. At the first access that it cannot show to be harmless it abandons the run,
// and the launch runs again under a [Checker].
//
// A group's first use of each granule of global memory is logged. The logs go to the [Speculation] in batches,
// and that checks the groups against each other.

import (
	"context"
	"math/bits"
	"slices"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/prefetch"
)

// A Filter observes one machine of a [Speculation], and checks each work-group alone.
type Filter struct {
	engine.NopObserver
	spec    *Speculation
	machine *engine.Machine

	objects   []*filterObject // by index
	words     []shadowWord    // in use by the group; the first stands for none
	interval  uint64          // counts barriers and groups
	lanes     []laneID        // each lane's number
	streaming []*filterObject // those that cannot be raced for

	// What the speculation has yet to merge.
	wordLog  []wordAccess
	rangeLog []rangeAccess
	skips    int  // of a flush, in a row
	rejected bool // by the speculation
}

// A filterObject is what a filter keeps for an object in local or global memory.
type filterObject struct {
	index  int32
	shift  uint8
	global *globalObject // nil for a local object
	words  []int32       // indices in Filter.words; nil if it cannot be raced for, or singleStore is set

	// Each work-item makes at most one access, a store, so any second one to a granule is a race.
	singleStore bool

	// If it cannot be raced for: the granules that are logged already, and the range that is still growing.
	logged  [memory.NumUses]memory.Set
	pending [memory.NumUses]rangeAccess
}

// A laneID is the lane that has used a granule in an interval between barriers, or one of the constants.
type laneID uint16

const (
	manyReaders laneID = 1<<16 - 1 - iota // several lanes, none of which wrote
	atomicsOnly                           // atomic operations alone
)

// A shadowWord is what a group has done to 64 granules, with a bit for each.
type shadowWord struct {
	slot          *int32 // in a filterObject
	defined       uint64
	read, written uint64

	interval       uint64
	touched, wrote uint64 // in that interval
	lastLanes      [64]laneID
}

// NewFilter attaches a filter to one of the speculation's machines, and has it save in j what it overwrites.
func (s *Speculation) NewFilter(m *engine.Machine, j *engine.Journal) *Filter {
	f := &Filter{spec: s, machine: m, objects: make([]*filterObject, len(m.Objects)), words: make([]shadowWord, 1, 64)}
	s.filters.Add(1)
	for lane := range m.Kernel.Shape.GroupSize() {
		f.lanes = append(f.lanes, laneID(lane))
	}
	m.Speculate(j)
	m.Observe(f)
	return f
}

// Run runs f's machine, and reports whether it got to its end with no fault suspected. It calls pulse every so often.
func (f *Filter) Run(ctx context.Context, pulse func(ended, total int)) bool {
	f.machine.OnProgress = func(ended, total int) {
		// A work-item that has read what it should not have may never end, so the logs cannot wait for that.
		// They do wait a few times for another filter's merge.
		f.skips++
		if f.skips > 4 || !f.spec.busy.Load() {
			f.skips = 0
			f.Flush()
		}
		pulse(ended, total)
	}
	status := f.machine.Run(ctx)
	return f.Flush() && status == engine.Done
}

// Begin implements [engine.Observer].
func (f *Filter) Begin(*engine.Group) {
	for i := 1; i < len(f.words); i++ {
		*f.words[i].slot = 0
	}
	f.words = f.words[:1]
	f.interval++
}

// Sync implements [engine.Observer].
func (f *Filter) Sync(_ *engine.Group, in *ir.Instr, _ engine.Mask) {
	if in.Op.IsCollective() && in.Scope == ir.Group {
		f.interval++
	}
}

// Flush has the speculation merge f's logs, and reports whether it has accepted all of them so far.
func (f *Filter) Flush() bool {
	for _, o := range f.streaming {
		for use := range o.pending {
			f.logRange(&o.pending[use])
		}
	}
	if len(f.wordLog)+len(f.rangeLog) > 0 && !f.spec.merge(f.wordLog, f.rangeLog) {
		f.rejected = true
		f.machine.Abandon()
	}
	f.wordLog, f.rangeLog = f.wordLog[:0], f.rangeLog[:0]
	return !f.rejected
}

// maxBatch is the length at which the logs are flushed.
const maxBatch = 1 << 11

// object returns the filter's record of an object, or nil if there is nothing to check.
func (f *Filter) object(of *engine.Object) *filterObject {
	if o := f.objects[of.Index]; o != nil || of.Space > ir.Local {
		return o
	}
	o := &filterObject{index: int32(of.Index)}
	if of.Space == ir.Local {
		o.shift = localShift(of.Var)
	} else {
		o.shift, o.global = of.Allocation.Shift, f.spec.globals[of.Index]
	}
	switch {
	case o.global != nil && !o.global.mayRace:
		f.streaming = append(f.streaming, o)
	case o.global != nil && !f.spec.repeated.has(of.Index):
		o.singleStore = true
	default:
		o.words = make([]int32, of.Size>>o.shift/64+1)
	}
	f.objects[of.Index] = o
	return o
}

// Access implements [engine.Observer].
func (f *Filter) Access(_ *engine.Group, a *engine.Access) {
	if !f.access(a) {
		f.machine.Abandon()
		f.logWrites(a)
	}
	// Rather than sleep while another filter is merged, this one goes on for a while.
	if n := len(f.wordLog) + len(f.rangeLog); n > 4*maxBatch || n > maxBatch && !f.spec.busy.Load() {
		f.Flush()
	}
}

// logWrites logs all that a suspect access may have written to global memory, for [Speculation.Undo].
func (f *Filter) logWrites(a *engine.Access) {
	for lane := range a.Lanes.All {
		p := a.Pointer(lane)
		if at := f.spec.globals[p.Object()]; at != nil && a.Instr.Op.Writes() {
			for granule := p.Offset() >> at.Shift; granule<<at.Shift < p.Offset()+a.Width; granule++ {
				f.wordLog = append(f.wordLog, oneGranule(int32(p.Object()), memory.Write, granule))
			}
		}
	}
}

// access records an access, and reports whether it is harmless within its group.
// It takes the cheapest way that the shape of the access allows.
func (f *Filter) access(a *engine.Access) bool {
	if a.Object == nil {
		return f.byScalar(a)
	}
	o := f.object(a.Object)
	if o == nil {
		return true
	}
	lo, hi := a.Lo>>o.shift, (a.Hi-1)>>o.shift+1
	if o.global == nil && f.spec.raceFreeLoad(a.Instr, a.Object) && f.allDefined(o, lo, hi) {
		return true
	}
	if a.Width != 1<<o.shift {
		return f.byScalar(a)
	}
	if a.Instr.Op.IsAtomic() && !o.safeAtomic(a.Instr) {
		return false
	}
	use := useOf(a.Instr)
	if o.words == nil && a.Pattern == nil && hi-lo <= maxScan && o.logged[use].Next(lo, hi, false) == hi {
		return true // all of it is logged already
	}
	if a.Scattered() {
		return f.byLane(o, use, a)
	}

	for _, span := range a.Spans() {
		granule, lanes := engine.Pointer(a.Base+span.Offset).Offset()>>o.shift, f.lanes[span.Lane:][:span.Lanes]
		if o.words == nil && !o.singleStore && !span.Same && (len(lanes) >= 64 || granule == o.pending[use].hi) {
			f.extendRange(o, use, granule, granule+int64(len(lanes)))
			continue
		}
		if span.Same {
			if use == memory.Write {
				return false
			}
			lanes = []laneID{manyReaders}
		}
		for len(lanes) > 0 {
			n := min(len(lanes), 64-int(granule&63))
			if !f.checkWord(o, use, granule, lanes[:n]) {
				return false
			}
			granule, lanes = granule+int64(n), lanes[n:]
		}
	}
	return true
}

// byLane is access for lanes that each use one granule, far from their neighbours'.
func (f *Filter) byLane(o *filterObject, use memory.Use, a *engine.Access) bool {
	for _, r := range a.Lanes {
		if o.singleStore {
			wordLog := f.wordLog
			for _, offset := range a.Offsets[r.Lo:r.Hi] {
				granule := engine.Pointer(a.Base+offset).Offset() >> (o.shift & 63)
				wordLog = append(wordLog, oneGranule(o.index, use, granule))
			}
			f.wordLog = wordLog
			continue
		}
		for lane := r.Lo; lane < r.Hi; lane++ {
			if next := lane + prefetch.Ahead; next < r.Hi && len(o.words) > cachedWords {
				slot := unsafe.Pointer(&o.words[a.Pointer(next).Offset()>>o.shift>>6])
				prefetch.Lines(slot, slot)
			}
			if !f.checkWord(o, use, a.Pointer(lane).Offset()>>o.shift, f.lanes[lane:lane+1]) {
				return false
			}
		}
	}
	return true
}

// cachedWords is how many words an object may have for their indices to stay in the host's cache.
const cachedWords = 1 << 12

// byScalar is access for lanes that reach several objects, or use several granules each.
func (f *Filter) byScalar(a *engine.Access) bool {
	use, atomic := useOf(a.Instr), a.Instr.Op.IsAtomic()
	for lane := range a.Lanes.All {
		p := a.Pointer(lane)
		o := f.object(f.machine.Objects[p.Object()])
		if o == nil {
			continue
		}
		if atomic && !o.safeAtomic(a.Instr) {
			return false
		}
		for at := p.Offset(); at < p.Offset()+a.Width; at += 1 << o.shift {
			if !f.checkWord(o, use, at>>o.shift, f.lanes[lane:lane+1]) {
				return false
			}
		}
	}
	return true
}

// extendRange records a use of the granules from lo up to hi, in an object that cannot be raced for.
func (f *Filter) extendRange(o *filterObject, use memory.Use, lo, hi int64) {
	last := &o.pending[use]
	if last.lo < last.hi && last.lo <= lo && lo <= last.hi {
		last.hi = max(last.hi, hi)
		return
	}
	f.logRange(last)
	*last = rangeAccess{o.index, use, lo, hi}
}

// logRange moves a pending range to the log, and leaves it empty.
func (f *Filter) logRange(r *rangeAccess) {
	if r.lo < r.hi {
		f.rangeLog = append(f.rangeLog, *r)
		r.lo = r.hi
	}
}

// safeAtomic reports whether an atomic operation cannot race with others on o.
func (o *filterObject) safeAtomic(in *ir.Instr) bool {
	if o.global == nil {
		return in.Scope >= ir.Group
	}
	return !o.global.mayRace && in.Op != ir.AtomicCAS // whose use depends on its effect
}

// allDefined reports whether the group has written the granules of a local object from lo up to hi.
func (f *Filter) allDefined(o *filterObject, lo, hi int64) bool {
	for lo < hi {
		mask, end := memory.WordMask(lo, hi)
		if mask&^f.words[o.words[lo/64]].defined != 0 {
			return false
		}
		lo = end
	}
	return true
}

// checkWord records that lanes use consecutive granules within one word, and reports whether that is harmless.
func (f *Filter) checkWord(o *filterObject, use memory.Use, granule int64, lanes []laneID) bool {
	index, first := granule>>6, granule&63
	granules := ^uint64(0) >> ((64 - len(lanes)) & 63) << first
	if o.singleStore {
		f.wordLog = append(f.wordLog, wordAccess{o.index, use, index, granules, 0})
		return true
	}
	if o.words == nil {
		fresh := granules &^ o.logged[use].AddWord(index, granules)
		if fresh != 0 {
			f.wordLog = append(f.wordLog, wordAccess{o.index, use, index, fresh, 0})
		}
		return true
	}
	w := &f.words[o.words[index]]
	if o.words[index] == 0 {
		w = f.newWord(o, index)
	}
	if w.interval != f.interval {
		w.interval, w.touched, w.wrote = f.interval, 0, 0
	}
	if use != memory.Write && granules&^w.defined != 0 { // an uninitialised read
		return false
	}
	lastLanes := w.lastLanes[first:][:len(lanes)]
	switch {
	case use.Atomic():
		for i := range lastLanes {
			if w.touched>>(first+int64(i))&1 != 0 && lastLanes[i] != atomicsOnly {
				return false
			}
			lastLanes[i] = atomicsOnly
		}
		w.wrote |= granules
	case granules&w.touched == 0 && len(lanes) == 1:
		lastLanes[0] = lanes[0]
	case granules&w.touched == 0:
		copy(lastLanes, lanes)
	case granules&^w.touched == 0 && slices.Equal(lastLanes, lanes): // each lane returns to its own granule
	default:
		for rest := granules; rest != 0; rest &= rest - 1 {
			i, bit := bits.TrailingZeros64(rest)-int(first), rest&-rest
			switch {
			case w.touched&bit == 0:
				lastLanes[i] = lanes[i]
			case lastLanes[i] == lanes[i]:
			case use == memory.Write || w.wrote&bit != 0: // a race
				return false
			default:
				lastLanes[i] = manyReaders
			}
		}
	}
	w.touched |= granules
	mine, other := &w.read, w.written
	if use == memory.Write {
		mine, other = &w.written, w.read
		w.wrote, w.defined = w.wrote|granules, w.defined|granules
	}
	if fresh := granules &^ *mine; fresh != 0 && o.global != nil {
		*mine |= fresh
		f.wordLog = append(f.wordLog, wordAccess{o.index, use, index, fresh, other})
	}
	return true
}

// newWord returns a new shadowWord for the group's first use of one.
func (f *Filter) newWord(o *filterObject, index int64) *shadowWord {
	n := len(f.words)
	f.words = slices.Grow(f.words, 1)[:n+1]
	w := &f.words[n]
	w.slot, w.defined, w.read, w.written, w.interval = &o.words[index], 0, 0, 0, 0
	o.words[index] = int32(n)
	if o.global != nil {
		w.defined = o.global.defined(index)
	}
	return w
}
