package sanitize

// This file judges what the work-groups of a trial do to global memory, in whatever order it hears of them.

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/prefetch"
)

// A Trial is a run of a launch under [Screen]s. It changes none of the books until it is committed.
type Trial struct {
	survey
	command Command

	mu      sync.Mutex
	busy    atomic.Bool // mu is held
	screens atomic.Int32
	stakes  []*stake // by object; nil for one that is not global
}

// A stake is what the groups have done to an object in global memory.
type stake struct {
	*memory.Allocation
	contested bool
	whole     bool // all of it is defined
	rules     Rules

	grains [memory.NumUses]memory.Set
	shared memory.Set // read by more than one group
}

// A claim is a group's first use of some grains in one word of an object.
// If the object is not contested, it may be any use by any group.
type claim struct {
	object int32
	use    memory.Use
	index  int64
	grains uint64
	own    uint64 // that the group has written, if this is a read; and otherwise that it has read
}

// A stretch is a use of the grains from lo up to hi, in an object that is not contested.
type stretch struct {
	object int32
	use    memory.Use
	lo, hi int64
}

// NewTrial returns a trial of the launch that m is about to run, or nil if a screen could not pass it.
func NewTrial(m *engine.Machine, command Command, restrict bool) *Trial {
	k := m.Kernel
	if k.Shape.Items() == 1 || k.Shape.GroupSize() >= int(atomicOps) || !m.Simple() || restrict && sharesObjects(m) {
		return nil
	}
	t := &Trial{survey: newSurvey(m), command: command, stakes: make([]*stake, len(m.Objects))}
	for i, o := range m.Objects {
		if a := o.Allocation; a != nil {
			t.stakes[i] = &stake{
				Allocation: a, whole: a.AllDefined(0, a.Bytes), rules: command.Rules(a),
				contested: t.written.has(i) && (t.plain.has(i) || t.narrow.has(i)),
			}
		}
	}
	return t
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
func (t *Trial) Divisible() bool {
	for i, s := range t.stakes {
		if s != nil && t.atomic.has(i) {
			return false
		}
	}
	return true
}

// defined returns the grains of a word that were defined before the launch.
func (s *stake) defined(index int64) uint64 {
	if s.whole {
		return ^uint64(0)
	}
	return s.Defined.Word(index)
}

// nearGrains is how many grains an object may have for the host to keep a bit for each at hand.
const nearGrains = 1 << 21

// hear records claims and stretches, and reports whether they are harmless.
func (t *Trial) hear(claims []claim, stretches []stretch) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.busy.Store(true)
	defer t.busy.Store(false)
	harmless := true // all are recorded even if not, for Undo
	for _, c := range stretches {
		s := t.stakes[c.object]
		harmless = harmless && (s.whole || s.Defined.Next(c.lo, c.hi, false) == c.hi)
		for lo := c.lo; harmless && s.rules != nil && lo < c.hi; {
			grains, end := memory.WordMask(lo, c.hi)
			harmless, lo = s.allows(c.use, lo/64, grains&^s.grains[c.use].Word(lo/64)), end
		}
		s.grains[c.use].Put(c.lo, c.hi, true)
	}
	shared := t.screens.Load() > 1 // so another core may have the words
	for i := range claims {
		c := &claims[i]
		s := t.stakes[c.object]
		if (shared || s.Bytes>>(s.Shift&63) > nearGrains) && i+prefetch.Ahead < len(claims) {
			next := &claims[i+prefetch.Ahead]
			t.stakes[next.object].grains[next.use].Prefetch(next.index)
		}
		before := s.grains[c.use].AddWord(c.index, c.grains)
		var doubtful uint64
		switch {
		case !s.contested:
			doubtful = ^s.defined(c.index)
		case c.use == memory.Read:
			doubtful = s.grains[memory.Write].Word(c.index) &^ c.own
			if again := before & c.grains; again != 0 {
				s.shared.AddWord(c.index, again)
			}
		default:
			doubtful = before | s.shared.Word(c.index) | s.grains[memory.Read].Word(c.index)&^c.own
		}
		harmless = harmless && doubtful&c.grains == 0 && (s.rules == nil || s.allows(c.use, c.index, c.grains&^before))
	}
	return harmless
}

func (s *stake) allows(use memory.Use, index int64, grains uint64) bool {
	for ; grains != 0; grains &= grains - 1 {
		if s.rules(use, (64*index+int64(bits.TrailingZeros64(grains)))<<s.Shift, func() Deed { return Deed{} }) != nil {
			return false
		}
	}
	return true
}

// Commit enters in the books what the launch has done. Every machine must be done, and its screen flushed.
func (t *Trial) Commit() {
	for _, s := range t.stakes {
		if s == nil || !slices.ContainsFunc(s.grains[:], func(set memory.Set) bool { return !set.Empty() }) {
			continue
		}
		t.command.Footprint(s.Allocation).Grains = s.grains
		if !s.whole {
			for lo, hi := range s.grains[memory.Write].Runs(0, s.Bytes>>s.Shift) {
				s.Defined.Put(lo, hi, true)
			}
		}
	}
}

// Undo has j put back what the launch has written. Every machine must have stopped, and its screen be flushed.
func (t *Trial) Undo(j *engine.Journal) {
	for i, s := range t.stakes {
		if s == nil {
			continue
		}
		for _, use := range []memory.Use{memory.Write, memory.AtomicWrite} {
			for lo, hi := range s.grains[use].Runs(0, s.Bytes>>s.Shift) {
				// The last grain may be only the first of its scalar, which lies within one element and one 8-byte word.
				end := hi << s.Shift
				j.Undo(i, lo<<s.Shift, min((end+7)&^7, (end+s.Size-1)/s.Size*s.Size))
			}
		}
	}
}

// localShift returns the logarithm of a local variable's grain.
func localShift(v *ir.Var) uint8 { return uint8(bits.TrailingZeros64(uint64(v.Layout.Smallest()))) }
