package sanitize

// This file checks the variables of sim.Accumulate. In SYCL a kernel has only a reducer, which it can neither read
// nor set: the variable gets its value at some time up to the kernel's end. So each instruction's offsets in such
// an object are recorded, and one that meets those of another kind of instruction gets a warning.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
)

// reductions is the observer of a kernel that accumulates.
type reductions struct {
	engine.NopObserver
	accumulated objectSet
	uses        map[int][]*reductionUse // by object
}

// A reductionUse is the bytes of an object at which one instruction's scalars begin.
type reductionUse struct {
	in      *ir.Instr
	offsets memory.Set
}

// Reductions has m warn of any other use of what its kernel accumulates in, if it does.
func Reductions(m *engine.Machine) {
	r := &reductions{uses: make(map[int][]*reductionUse)}
	for in := range m.Kernel.Instrs {
		if in.Accumulates() {
			r.accumulated.add(m, in)
		}
	}
	if r.accumulated.objects != nil {
		m.Observe(r)
	}
}

// Access implements [engine.Observer].
func (r *reductions) Access(g *engine.Group, a *engine.Access) {
	if a.Object != nil && !r.accumulated.has(a.Object.Index) {
		return
	}
	elem, n := a.Instr.Accessed()
	for lane := range a.Lanes.All {
		for i := range n {
			r.check(g.Machine, a.Instr, a.Pointer(lane)+engine.Pointer(i*elem.Size()))
		}
		if a.Object != nil && a.Hi-a.Lo == a.Width { // all lanes have one address
			return
		}
	}
}

// check records an instruction's use of the scalar at p, and warns if it clashes with an earlier one.
func (r *reductions) check(m *engine.Machine, in *ir.Instr, p engine.Pointer) {
	if m.Objects[p.Object()].Space != ir.Global { // the engine warns of those
		return
	}
	var own *reductionUse
	for _, u := range r.uses[p.Object()] {
		if u.in == in {
			own = u
		} else if clash(u.in, in) && u.offsets.Has(p.Offset()) {
			warnOfClash(m, u.in, in, p)
		}
	}
	if own == nil {
		own = &reductionUse{in: in}
		r.uses[p.Object()] = append(r.uses[p.Object()], own)
	}
	own.offsets.Add(p.Offset())
}

// clash reports whether two instructions must not use one scalar.
func clash(a, b *ir.Instr) bool {
	return a.Accumulates() != b.Accumulates() || a.Accumulates() && a.Combine != b.Combine
}

func warnOfClash(m *engine.Machine, reduction, other *ir.Instr, p engine.Pointer) {
	if !reduction.Accumulates() {
		reduction, other = other, reduction
	}
	m.Warn(other, func() *diag.Diagnostic {
		what := useOf(other).Verb()
		remedy := "set it before the launch and read it in a later one; or use an atomic operation throughout"
		if other.Accumulates() {
			what, remedy = "applies another operation to", "give each operation a variable of its own"
		}
		return diag.Warnf(other.Pos, diag.NotPortable, "the kernel %s %s, which it accumulates in; "+
			"on a device that has no defined value until the kernel has ended (SYCL 2020, 4.9.2)",
			what, m.Describe(p)).Note(reduction.Pos, "it is accumulated in here").Help("%s", remedy)
	})
}
