package export

// This file finds the results that the order of atomics may change, since real hardware has another.
//
// What an atomic returns depends on that order, as does a pipe operation that does not wait. So does memory that atomics
// update, unless all use one operation that can be regrouped exactly. From there the doubt spreads to all that is
// computed from it or stored with it. Once it reaches a branch, any result may differ.

import (
	"lanebook/internal/compiler/ir"
)

// A doubt is the search in one kernel.
type doubt struct {
	*Memory
	kernel *ir.Kernel
	values map[*ir.Instr]bool
	places map[place]bool
	all    bool
}

// A place is a variable or an array. The zero place is any that a pointer from memory may reach.
type place struct {
	v *ir.Var
	a *Array
}

// MarkUnordered marks the arrays that k may leave otherwise on real hardware.
func (m *Memory) MarkUnordered(k *ir.Kernel) {
	d := &doubt{Memory: m, kernel: k, values: make(map[*ir.Instr]bool), places: make(map[place]bool)}
	d.seed(k.Shape.Items() > 1)
	for n := -1; n != len(d.values)+len(d.places) && !d.all; {
		n = len(d.values) + len(d.places)
		for in := range k.Instrs {
			d.spread(in)
		}
	}
	written := make(map[place]bool)
	for in := range k.Instrs {
		d.all = d.all || in.Op == ir.PipeWrite && len(d.values) > 0
		for _, at := range d.placesOf(in) {
			written[at] = written[at] || in.Op.Writes()
		}
	}
	for _, a := range m.Arrays {
		own := place{a: a}
		reached := written[own] || written[place{}] || hasPipes(k)
		a.Unordered = a.Unordered || reached && (d.all || d.places[own] || d.places[place{}])
	}
}

func hasPipes(k *ir.Kernel) bool {
	for in := range k.Instrs {
		if in.Op.IsPipe() {
			return true
		}
	}
	return false
}

// seed marks what depends on an order directly. Atomics do so only if there are several work-items.
func (d *doubt) seed(several bool) {
	combiners := make(map[place]ir.Op)
	for in := range d.kernel.Instrs {
		if in.Op.IsAtomic() && several || in.Op.IsPipe() && !in.Waits() {
			d.values[in] = true
		}
		if !in.Op.IsAtomic() || !in.Op.Writes() || !several {
			continue
		}
		op := in.Combine
		if op == ir.Sub {
			op = ir.Add
		}
		for _, at := range d.placesOf(in) {
			other, seen := combiners[at]
			if in.Op != ir.AtomicUpdate || seen && other != op || in.Type.Float() && op != ir.Min && op != ir.Max {
				d.places[at] = true
			}
			combiners[at] = op
		}
	}
}

func (d *doubt) spread(in *ir.Instr) {
	doubtful := false
	for _, arg := range in.Args {
		doubtful = doubtful || d.values[arg]
	}
	for _, at := range d.placesOf(in) {
		if in.Op.Writes() && doubtful {
			d.places[at] = true
		}
		doubtful = doubtful || in.Op == ir.Load && (d.places[at] || d.places[place{}] || at == place{} && len(d.places) > 0)
	}
	if doubtful {
		d.values[in], d.all = true, d.all || in.Op == ir.Branch
	}
}

// placesOf returns what an access may touch.
func (d *doubt) placesOf(in *ir.Instr) (all []place) {
	if !in.Op.IsAccess() {
		return nil
	}
	for _, root := range in.Args[0].Roots() {
		at := place{v: root.Var}
		if root.Op == ir.Arg {
			at.a, _, _ = d.array(d.kernel.Args[root.Imm].Host)
		}
		all = append(all, at)
	}
	return all
}
