package sanitize

// This file checks what the work-groups of a speculative run do to global memory, in whatever order their logs come.
//
// No order between groups is assumed. So a run passes only if no granule that one group writes is used by another,
// nothing undefined is read, and the command's rules allow every use. Each test takes 64 granules at a time.

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/prefetch"
)

// A Speculation is a run of a launch under [Filter]s. Until it is committed, it changes neither the command's
// footprints nor what is defined, and what it has written can be undone.
type Speculation struct {
	summary
	command Command

	mu      sync.Mutex
	busy    atomic.Bool // mu is held
	filters atomic.Int32
	globals []*globalObject // by object; nil for one that is not global
}

// A globalObject is what the groups have done to an object in global memory.
type globalObject struct {
	*memory.Allocation
	mayRace    bool
	allDefined bool // before the launch
	rules      Rules

	granules [memory.NumUses]memory.Set
	shared   memory.Set // read by more than one group
}

// A wordAccess is a group's first use of some granules in one word of an object.
// If the object cannot be raced for, it may be any use by any group.
type wordAccess struct {
	object   int32
	use      memory.Use
	index    int64
	granules uint64
	own      uint64 // that the group has written, if this is a read; and otherwise that it has read
}

// oneGranule returns the wordAccess for a use of a single granule.
func oneGranule(object int32, use memory.Use, granule int64) wordAccess {
	return wordAccess{object, use, granule >> 6, 1 << (granule & 63), 0}
}

// A rangeAccess is a use of the granules from lo up to hi, in an object that cannot be raced for.
type rangeAccess struct {
	object int32
	use    memory.Use
	lo, hi int64
}

// NewSpeculation returns a speculation for the launch that m is about to run, or nil if no filter could pass it.
func NewSpeculation(m *engine.Machine, command Command, restrict bool) *Speculation {
	k := m.Kernel
	if k.Shape.Items() == 1 || k.Shape.GroupSize() >= int(atomicsOnly) || !m.Simple() || restrict && sharesObjects(m) {
		return nil
	}
	untyped := func(o *engine.Object) bool { return k.Shape.CUDA && o.Allocation != nil && o.Allocation.Pointers }
	if newOrder(k).async || slices.ContainsFunc(m.Objects, untyped) {
		return nil
	}
	s := &Speculation{summary: summarize(m), command: command, globals: make([]*globalObject, len(m.Objects))}
	for i, object := range m.Objects {
		if a := object.Allocation; a != nil {
			s.globals[i] = &globalObject{
				Allocation: a, allDefined: a.AllDefined(0, a.Bytes), rules: command.Rules(a),
				mayRace: s.written.has(i) && (s.plain.has(i) || s.narrow.has(i)),
			}
		}
	}
	return s
}

// sharesObjects reports whether two of a kernel's parameters point into one object.
func sharesObjects(m *engine.Machine) bool {
	seen := make([]bool, len(m.Objects))
	for i := range m.Kernel.Params {
		if p := m.Param(i); p != 0 {
			if seen[p.Object()] {
				return true
			}
			seen[p.Object()] = true
		}
	}
	return false
}

// Divisible reports whether the groups may run in any order, and so on several machines at once.
// Those that could meet at an atomic operation may not.
func (s *Speculation) Divisible() bool {
	for i, o := range s.globals {
		if o != nil && s.atomic.has(i) {
			return false
		}
	}
	return true
}

// defined returns the granules of a word that were defined before the launch.
func (o *globalObject) defined(index int64) uint64 {
	if o.allDefined {
		return ^uint64(0)
	}
	return o.Defined.Word(index)
}

// cachedGranules is how many granules an object may have for a bit for each to stay in the host's cache.
const cachedGranules = 1 << 21

// merge records a filter's logs, and reports whether they are harmless.
func (s *Speculation) merge(wordLog []wordAccess, rangeLog []rangeAccess) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy.Store(true)
	defer s.busy.Store(false)
	harmless := true // all are recorded even if not, for Undo
	for _, a := range rangeLog {
		o := s.globals[a.object]
		harmless = harmless && (o.allDefined || o.Defined.Next(a.lo, a.hi, false) == a.hi)
		for lo := a.lo; harmless && o.rules != nil && lo < a.hi; {
			granules, end := memory.WordMask(lo, a.hi)
			harmless = o.allows(a.use, lo/64, granules&^o.granules[a.use].Word(lo/64))
			lo = end
		}
		o.granules[a.use].Put(a.lo, a.hi, true)
	}
	shared := s.filters.Load() > 1 // so another core may have the words
	for i := range wordLog {
		a := &wordLog[i]
		o := s.globals[a.object]
		if (shared || o.Bytes>>(o.Shift&63) > cachedGranules) && i+prefetch.Ahead < len(wordLog) {
			next := &wordLog[i+prefetch.Ahead]
			s.globals[next.object].granules[next.use].Prefetch(next.index)
		}
		before := o.granules[a.use].AddWord(a.index, a.granules)
		var forbidden uint64 // the granules that this access must not use
		switch {
		case !o.mayRace:
			forbidden = ^o.defined(a.index)
		case a.use == memory.Read:
			forbidden = o.granules[memory.Write].Word(a.index) &^ a.own
			if again := before & a.granules; again != 0 {
				o.shared.AddWord(a.index, again)
			}
		default:
			forbidden = before | o.shared.Word(a.index) | o.granules[memory.Read].Word(a.index)&^a.own
		}
		harmless = harmless && forbidden&a.granules == 0 &&
			(o.rules == nil || o.allows(a.use, a.index, a.granules&^before))
	}
	return harmless
}

// allows reports whether the command's rules allow a use of some granules of a word.
func (o *globalObject) allows(use memory.Use, index int64, granules uint64) bool {
	for ; granules != 0; granules &= granules - 1 {
		granule := 64*index + int64(bits.TrailingZeros64(granules))
		if o.rules(use, granule<<o.Shift, diag.Pos{}) != nil {
			return false
		}
	}
	return true
}

// Commit records the launch's footprints, and defines what it has written. Every filter must have run to its end.
func (s *Speculation) Commit() {
	for _, o := range s.globals {
		if o == nil || !slices.ContainsFunc(o.granules[:], func(set memory.Set) bool { return !set.Empty() }) {
			continue
		}
		s.command.Footprint(o.Allocation).Granules = o.granules
		if !o.allDefined {
			for lo, hi := range o.granules[memory.Write].All() {
				o.Defined.Put(lo, hi, true)
			}
		}
	}
}

// Undo has j put back what the launch has written. Every filter's run must have returned.
func (s *Speculation) Undo(j *engine.Journal) {
	for i, o := range s.globals {
		if o == nil {
			continue
		}
		for _, use := range []memory.Use{memory.Write, memory.AtomicWrite} {
			for lo, hi := range o.granules[use].Runs(0, o.Bytes>>o.Shift) {
				// The last granule may be only the first of its scalar, which lies within one element and one 8-byte word.
				end := hi << o.Shift
				j.Undo(i, lo<<o.Shift, min((end+7)&^7, (end+o.Size-1)/o.Size*o.Size))
			}
		}
	}
}
