package runtime

// This file checks a launch in a second order, if its work-items learn of each other through atomics.
//
// Whether two accesses are ordered then depends on who came first: a missing acquire does no harm to the first holder
// of a lock. So the launch is rehearsed in reverse, on memory that is put back afterwards. Only a race counts, and
// only if the launch itself then has no fault. The same means tell whether fences would cure a race.

import (
	"cmp"
	"io"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/sanitize"
)

// A rehearsal is the world and the command of a launch's further runs, in which it prints nothing and changes none of the books.
// Its methods do nothing if it is nil.
type rehearsal struct {
	*launch
	doubles map[*memory.Allocation]*memory.Allocation
	race    *diag.Diagnostic // in the reverse order
	journal *engine.Journal  // of the launch itself, while that runs under the checker
}

// rehearse looks for a race in the reverse order, if the order may matter.
func (l *launch) rehearse() {
	if l.options.Sampled || !sanitize.OrderMatters(l.kernel) {
		return
	}
	r := &rehearsal{launch: l, doubles: make(map[*memory.Allocation]*memory.Allocation)}
	l.rehearsal = r
	if r.screened() {
		return
	}
	if checker, fault := r.run(true); fault != nil && fault.Code == diag.Race {
		r.race = r.advise(checker, fault, true).
			Note(l.pos, "this shows when the work-items reach their atomics in the reverse order, as on a device they may")
	}
}

// Find implements [engine.World]. It gives a double of each allocation, with a record of its own of what is defined.
func (r *rehearsal) Find(p unsafe.Pointer) (*memory.Allocation, int64) {
	a, offset := r.launch.Find(p)
	if a != nil && r.doubles[a] == nil {
		r.doubles[a] = new(*a)
		r.doubles[a].Defined = *a.Defined.Clone()
	}
	return r.doubles[a], offset
}

// Stdout implements [engine.World].
func (*rehearsal) Stdout() io.Writer { return io.Discard }

// Rules implements [sanitize.Command]. They are for the launch itself to break.
func (*rehearsal) Rules(*memory.Allocation) sanitize.Rules { return nil }

// Footprint implements [sanitize.Command].
func (*rehearsal) Footprint(a *memory.Allocation) *memory.Footprint { return memory.NewFootprint(a) }

// machine returns a machine for one run. Its steps are limited, but not charged.
func (r *rehearsal) machine(reverse bool) *engine.Machine {
	clear(r.doubles)
	m := r.machineIn(r)
	if reverse {
		m.Reverse()
	}
	r.limitTrial(m)
	return m
}

// screened reports whether a trial shows the reverse order to be free of faults.
func (r *rehearsal) screened() bool {
	m := r.machine(true)
	trial := sanitize.NewTrial(m, r, false)
	if trial == nil || r.rt.plain {
		return false
	}
	journal := engine.NewJournal(m, &r.rt.journals)
	defer journal.Close()
	defer trial.Undo(journal)
	screen := trial.NewScreen(m)
	m.Try(journal)
	m.Observe(screen)
	return runScreened(r.rt.Host.Context(), m, screen, func(int, int) {})
}

// run runs the launch under a checker as far as it goes, puts memory back, and returns its fault or nil.
func (r *rehearsal) run(reverse bool) (*sanitize.Checker, *diag.Diagnostic) {
	m := r.machine(reverse)
	journal := engine.NewJournal(m, &r.rt.journals)
	defer journal.Close()
	defer journal.UndoAll()
	checker := sanitize.New(m, r, false)
	m.Record(journal)
	m.Observe(checker)
	if m.Run(r.rt.Host.Context()) == engine.Interrupted {
		panic(binding.Interrupted{})
	}
	return checker, m.Fault()
}

// record makes the launch's own run one that advise can take back.
func (r *rehearsal) record(m *engine.Machine) {
	if r != nil {
		r.journal = engine.NewJournal(m, &r.rt.journals)
		m.Record(r.journal)
	}
}

// close ends that record. A launch that has had to wait for another command cannot be run again.
func (r *rehearsal) close() {
	if r != nil && r.journal != nil {
		r.launch.machine.Record(nil)
		r.journal.Close()
		r.journal = nil
	}
}

// advise returns a fault that a checker has found. If it is a race that goes away when every atomic acquires and releases, its remedy says so.
func (r *rehearsal) advise(checker *sanitize.Checker, fault *diag.Diagnostic, reverse bool) *diag.Diagnostic {
	if r == nil || fault.Code != diag.Race || !reverse && r.journal == nil {
		return fault
	}
	if !reverse {
		r.journal.UndoAll()
	}
	remedy := checker.FenceRemedy()
	for in := range r.kernel.Instrs {
		if in.Op.IsAtomic() && !in.Accumulates() {
			defer func(order ir.Order, scope ir.Scope) { in.Order, in.Scope = order, scope }(in.Order, in.Scope)
			in.Order, in.Scope = ir.AcqRel, ir.Device
		}
	}
	for _, reverse := range []bool{false, true} {
		if other, _ := r.run(reverse); other.SameRace(checker) {
			return fault
		}
	}
	fault.Remedy = cmp.Or(remedy, fault.Remedy)
	return fault
}

// conclude fails a launch that has passed, if it has a race in the reverse order.
func (r *rehearsal) conclude() {
	if r != nil && r.race != nil {
		panic(r.race)
	}
}
