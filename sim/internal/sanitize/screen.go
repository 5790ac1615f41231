package sanitize

// This file proves that a launch has no fault, at a small part of the cost of finding one.
//
// A screen knows only three kinds of order: a work-item's own, the barriers of a work-group, and that atomics
// do not race with each other. It keeps no history, and so can explain nothing. At the first access that it cannot
// show to be harmless it abandons the trial, and the launch runs again under a [Checker].

import (
	"math/bits"
	"slices"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/prefetch"
)

// A Screen observes one machine of a [Trial]. It judges each work-group alone, and leaves the rest to the trial.
type Screen struct {
	engine.Idle
	trial   *Trial
	machine *engine.Machine

	ledgers   []*ledger // by object
	words     []word    // in use by the group; the first is none
	interval  uint64    // counts barriers and groups
	lanes     []owner   // each lane's number
	streaming []*ledger // of the objects that cannot be raced for

	// What the trial has yet to hear.
	claims    []claim
	stretches []stretch
	putOff    int
	doubt     bool // the trial has objected to one
}

// A ledger is what a screen keeps for an object in local or global memory.
type ledger struct {
	object  int32
	shift   uint8
	global  *stake  // nil for a local object
	words   []int32 // indices in Screen.words; nil if it cannot be raced for, or once is set
	once    bool    // each work-item makes at most one access, a store, so any second one to a grain is a race
	claimed [memory.NumUses]memory.Set
	stretch [memory.NumUses]stretch // the latest, which the trial has yet to hear
}

// An owner is the lane that has used a grain in an interval between barriers, or one of these.
type owner uint16

const (
	readers   owner = 1<<16 - 1 - iota // several lanes, none of which wrote
	atomicOps                          // atomic operations alone
)

// A word is what a group has done to 64 grains, with a bit for each.
type word struct {
	slot          *int32 // in a ledger
	defined       uint64
	read, written uint64

	interval       uint64
	touched, wrote uint64 // in that interval
	owners         [64]owner
}

// NewScreen returns a screen for one of the trial's machines.
func (t *Trial) NewScreen(m *engine.Machine) *Screen {
	s := &Screen{trial: t, machine: m, ledgers: make([]*ledger, len(m.Objects)), words: make([]word, 1, 64)}
	t.screens.Add(1)
	for lane := range m.Kernel.Shape.GroupSize() {
		s.lanes = append(s.lanes, owner(lane))
	}
	return s
}

// Begin implements [engine.Observer].
func (s *Screen) Begin(*engine.Group) {
	for i := 1; i < len(s.words); i++ {
		*s.words[i].slot = 0
	}
	s.words = s.words[:1]
	s.interval++
}

// Sync implements [engine.Observer].
func (s *Screen) Sync(_ *engine.Group, in *ir.Instr, _ engine.Mask) {
	if in.Op.IsCollective() && in.Scope == ir.Group {
		s.interval++
	}
}

// Flush tells the trial what the machine has done to global memory, and reports whether there is still no doubt.
// It must be called when the machine ends, and every so often before: a work-item that has read what it should not have may never end.
func (s *Screen) Flush() bool {
	for _, l := range s.streaming {
		for use := range l.stretch {
			s.close(&l.stretch[use])
		}
	}
	if len(s.claims)+len(s.stretches) > 0 && !s.trial.hear(s.claims, s.stretches) {
		s.doubt = true
		s.machine.Abandon()
	}
	s.claims, s.stretches = s.claims[:0], s.stretches[:0]
	return !s.doubt
}

// Pulse is the Flush of every so often. It is put off a few times if another screen is being heard.
func (s *Screen) Pulse() {
	if s.putOff++; s.putOff > 4 || !s.trial.busy.Load() {
		s.putOff = 0
		s.Flush()
	}
}

// mostClaims bounds the claims that a screen holds back.
const mostClaims = 1 << 11

func (s *Screen) ledger(o *engine.Object) *ledger {
	if l := s.ledgers[o.Index]; l != nil || o.Space > ir.Local {
		return l
	}
	l := &ledger{object: int32(o.Index)}
	if o.Space == ir.Local {
		l.shift = localShift(o.Var)
	} else {
		l.shift, l.global = o.Allocation.Shift, s.trial.stakes[o.Index]
	}
	switch {
	case l.global != nil && !l.global.contested:
		s.streaming = append(s.streaming, l)
	case l.global != nil && !s.trial.again.has(o.Index):
		l.once = true
	default:
		l.words = make([]int32, o.Size>>l.shift/64+1)
	}
	s.ledgers[o.Index] = l
	return l
}

// Access implements [engine.Observer].
func (s *Screen) Access(_ *engine.Group, a *engine.Access) {
	if !s.access(a) {
		s.machine.Abandon()
		s.confess(a)
	}
	// Rather than sleep while another screen is heard, this one goes on for a while.
	if n := len(s.claims) + len(s.stretches); n > 4*mostClaims || n > mostClaims && !s.trial.busy.Load() {
		s.Flush()
	}
}

// confess claims all that a doubtful access may have written to global memory, for [Trial.Undo].
func (s *Screen) confess(a *engine.Access) {
	for lane := range a.Lanes.All {
		p := a.Pointer(lane)
		if at := s.trial.stakes[p.Object()]; at != nil && a.Instr.Op.Writes() {
			for grain := p.Offset() >> at.Shift; grain<<at.Shift < p.Offset()+a.Width; grain++ {
				s.claims = append(s.claims, claim{object: int32(p.Object()), use: memory.Write, index: grain >> 6, grains: 1 << (grain & 63)})
			}
		}
	}
}

// access records an access, and reports whether it is harmless within its group.
func (s *Screen) access(a *engine.Access) bool {
	if a.Object == nil {
		for lane := range a.Lanes.All {
			p := a.Pointer(lane)
			if l := s.ledger(s.machine.Objects[p.Object()]); l != nil && !s.scalars(l, a.Instr, p.Offset(), lane) {
				return false
			}
		}
		return true
	}
	l := s.ledger(a.Object)
	if l == nil || l.global == nil && s.trial.quiet(a.Instr, a.Object) && s.allDefined(l, a.Lo>>l.shift, a.Hi>>l.shift) {
		return true
	}
	if a.Width != 1<<l.shift {
		for lane := range a.Lanes.All {
			if !s.scalars(l, a.Instr, a.Pointer(lane).Offset(), lane) {
				return false
			}
		}
		return true
	}
	use := useOf(a.Instr)
	if a.Instr.Op.IsAtomic() && !s.fits(l, a.Instr) {
		return false
	}
	if lo, hi := a.Lo>>l.shift, a.Hi>>l.shift; l.words == nil && a.Pattern == nil && hi-lo <= maxScan && l.claimed[use].Next(lo, hi, false) == hi {
		return true
	}
	if a.Scattered() {
		return s.scattered(l, use, a)
	}
	for _, span := range a.Spans() {
		grain, lanes := engine.Pointer(a.Base+span.Offset).Offset()>>l.shift, s.lanes[span.Lane:][:span.Lanes]
		if l.words == nil && !l.once && !span.Same && (len(lanes) >= 64 || grain == l.stretch[use].hi) {
			s.stretch(l, use, grain, grain+int64(len(lanes)))
			continue
		}
		if span.Same {
			if use == memory.Write {
				return false
			}
			lanes = []owner{readers}
		}
		for len(lanes) > 0 {
			n := min(len(lanes), 64-int(grain&63))
			if !s.touch(l, use, grain, lanes[:n]) {
				return false
			}
			grain, lanes = grain+int64(n), lanes[n:]
		}
	}
	return true
}

// scattered is access for lanes that each use one grain, far from their neighbours'.
func (s *Screen) scattered(l *ledger, use memory.Use, a *engine.Access) bool {
	for _, r := range a.Lanes {
		if l.once {
			claims := s.claims
			for _, offset := range a.Offsets[r.Lo:r.Hi] {
				grain := engine.Pointer(a.Base+offset).Offset() >> (l.shift & 63)
				claims = append(claims, claim{object: l.object, use: use, index: grain >> 6, grains: 1 << (grain & 63)})
			}
			s.claims = claims
			continue
		}
		for lane := r.Lo; lane < r.Hi; lane++ {
			if next := lane + prefetch.Ahead; next < r.Hi && len(l.words) > nearWords {
				slot := unsafe.Pointer(&l.words[a.Pointer(next).Offset()>>l.shift>>6])
				prefetch.Lines(slot, slot)
			}
			if !s.touch(l, use, a.Pointer(lane).Offset()>>l.shift, s.lanes[lane:lane+1]) {
				return false
			}
		}
	}
	return true
}

// nearWords is how many words a ledger may have for the host to keep their places at hand.
const nearWords = 1 << 12

// stretch records a use of the grains from lo up to hi, in an object that cannot be raced for.
func (s *Screen) stretch(l *ledger, use memory.Use, lo, hi int64) {
	switch last := &l.stretch[use]; {
	case last.lo < last.hi && last.lo <= lo && lo <= last.hi:
		last.hi = max(last.hi, hi)
	default:
		s.close(last)
		*last = stretch{l.object, use, lo, hi}
	}
}

func (s *Screen) close(last *stretch) {
	if last.lo < last.hi {
		s.stretches, last.lo = append(s.stretches, *last), last.hi
	}
}

// fits reports whether an atomic operation cannot race with others on an object.
func (s *Screen) fits(l *ledger, in *ir.Instr) bool {
	if l.global == nil {
		return in.Scope >= ir.Group
	}
	return !l.global.contested && in.Op != ir.AtomicCAS // whose use depends on its effect
}

// scalars is access for one lane, whose elements begin at an offset.
func (s *Screen) scalars(l *ledger, in *ir.Instr, offset int64, lane int) bool {
	elem, n := in.Accessed()
	for i := range n {
		if in.Op.IsAtomic() && !s.fits(l, in) || !s.touch(l, useOf(in), (offset+int64(i*elem.Size()))>>l.shift, s.lanes[lane:lane+1]) {
			return false
		}
	}
	return true
}

// allDefined reports whether the group has written the grains of a local object from lo up to hi.
func (s *Screen) allDefined(l *ledger, lo, hi int64) bool {
	for lo < hi {
		mask, end := memory.WordMask(lo, hi)
		if mask&^s.words[l.words[lo/64]].defined != 0 {
			return false
		}
		lo = end
	}
	return true
}

// touch records that lanes use one grain each, from a grain on and within its word, and reports whether that is harmless.
func (s *Screen) touch(l *ledger, use memory.Use, grain int64, lanes []owner) bool {
	index, first := grain>>6, grain&63
	grains := ^uint64(0) >> ((64 - len(lanes)) & 63) << first
	if l.once {
		s.claims = append(s.claims, claim{object: l.object, use: use, index: index, grains: grains})
		return true
	}
	if l.words == nil {
		if fresh := grains &^ l.claimed[use].AddWord(index, grains); fresh != 0 {
			s.claims = append(s.claims, claim{object: l.object, use: use, index: index, grains: fresh})
		}
		return true
	}
	w := &s.words[l.words[index]]
	if l.words[index] == 0 {
		w = s.open(l, index)
	}
	if w.interval != s.interval {
		w.interval, w.touched, w.wrote = s.interval, 0, 0
	}
	if use != memory.Write && grains&^w.defined != 0 {
		return false
	}
	switch owners := w.owners[first:][:len(lanes)]; {
	case use.Atomic():
		for i := range owners {
			if w.touched>>(first+int64(i))&1 != 0 && owners[i] != atomicOps {
				return false
			}
			owners[i] = atomicOps
		}
		w.wrote |= grains
	case grains&w.touched == 0 && len(lanes) == 1:
		owners[0] = lanes[0]
	case grains&w.touched == 0:
		copy(owners, lanes)
	case grains&^w.touched == 0 && slices.Equal(owners, lanes):
	default:
		for rest := grains; rest != 0; rest &= rest - 1 {
			switch i, bit := bits.TrailingZeros64(rest)-int(first), rest&-rest; {
			case w.touched&bit == 0:
				owners[i] = lanes[i]
			case owners[i] == lanes[i]:
			case use == memory.Write || w.wrote&bit != 0:
				return false
			default:
				owners[i] = readers
			}
		}
	}
	w.touched |= grains
	mine, other := &w.read, w.written
	if use == memory.Write {
		mine, other = &w.written, w.read
		w.wrote, w.defined = w.wrote|grains, w.defined|grains
	}
	if fresh := grains &^ *mine; fresh != 0 && l.global != nil {
		*mine |= fresh
		s.claims = append(s.claims, claim{l.object, use, index, fresh, other})
	}
	return true
}

// open returns a new word for the group's first use of one.
func (s *Screen) open(l *ledger, index int64) *word {
	n := len(s.words)
	s.words = slices.Grow(s.words, 1)[:n+1]
	w := &s.words[n]
	w.slot, w.defined, w.read, w.written, w.interval = &l.words[index], 0, 0, 0, 0
	if l.words[index] = int32(n); l.global != nil {
		w.defined = l.global.defined(index)
	}
	return w
}
