package engine

// This file carries out atomic operations, for one lane after another. A machine runs on one goroutine,
// so for its own lanes a plain read and a plain write are atomic.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// atomic returns the handler of an atomic operation.
func (p *plan) atomic(in *ir.Instr) handler {
	s, args, dst := p.site(in), p.slots(in.Args), p.slot[in.ID]
	t, add := s.elem, adder(in)
	return func(g *Group, lanes Mask) {
		a := g.validate(s, lanes)
		expected, operand := g.source(args[min(1, len(args)-1)], lanes), g.source(args[len(args)-1], lanes)
		d := g.target(dst)
		g.checkSpace(a)
		if add != nil && a.Object != nil && g.Machine.speculative && !g.Machine.reversed {
			for _, r := range a.Lanes {
				add(d[r.Lo:r.Hi], operand[r.Lo:r.Hi], a.Offsets[r.Lo:r.Hi], place{g.base(a.Object), a.Base})
			}
			g.observe(a)
			return
		}
		for lane := range Mask(g.Machine.AtomicOrder(a.Lanes)).All {
			at := a.Pointer(lane)
			old, x := g.read(at, t), operand[lane]
			if in.Routine != nil {
				x = t.Wrap(in.Routine.Eval(old, x, 0))
			} else if in.Op == ir.AtomicUpdate {
				x = ir.Eval(in.Combine, t, t, old, x)
			}
			if in.Op == ir.AtomicLoad || in.Op == ir.AtomicCAS && !sameValue(t, old, expected[lane]) {
				a.Effects[lane] = Missed
			} else {
				a.Effects[lane] = g.write(in, lane, at, t, x)
			}
			d[lane] = old
		}
		g.observe(a)
	}
}

// checkSpace warns of an atomic operation or a reduction in a kind of memory that SYCL does not have it for.
func (g *Group) checkSpace(a *Access) {
	in, nearest := a.Instr, ir.Local
	if in.Accumulates() {
		nearest = ir.Global
	}
	if a.Object != nil && a.Object.Space <= nearest {
		return
	}
	for lane := range a.Lanes.All {
		p := a.Pointer(lane)
		space := g.Machine.Objects[p.Object()].Space
		if space <= nearest {
			continue
		}
		g.Machine.Warn(in, func() *diag.Diagnostic {
			rule := "atomics work only on global and local memory (SYCL 2020, 4.15.3)"
			help := "use plain arithmetic, or keep the value in USM or sim.Local if it is meant to be shared"
			if in.Accumulates() {
				rule = "a reduction's variable is in USM or a buffer (SYCL 2020, 4.9.2)"
				help = "within a work-group use sim.Reduce, and within a work-item plain arithmetic"
			}
			name := g.Machine.Describe(p)
			return diag.Warnf(in.Pos, diag.NotPortable, "%s is in %s memory, but %s", name, space, rule).Help("%s", help)
		})
		return
	}
}

// adder returns a loop for in if it adds integers, which is the common case, or else nil.
func adder(in *ir.Instr) func(old, x, offsets []uint64, to place) {
	if in.Op != ir.AtomicUpdate || in.Combine != ir.Add || in.Routine != nil {
		return nil
	}
	return [ir.NumTypes]func(old, x, offsets []uint64, to place){
		ir.I32: addTo[int32], ir.I64: addTo[int64], ir.U32: addTo[uint32], ir.U64: addTo[uint64],
	}[in.Type]
}

func addTo[T integer](old, x, offsets []uint64, to place) {
	for i, offset := range offsets {
		at := (*T)(to.at(offset))
		old[i] = uint64(*at)
		*at += T(x[i])
	}
}
