package fpga

// This file checks IVDep and SafeLen against the accesses that run.
//
// A broken promise is one that a pipeline would get wrong: a load of what a near iteration stored, or a store
// that stands earlier in the body than a near iteration's access to the same place, and so could overtake it.

import (
	"fmt"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
)

// A promiseChecker has, by Instr.ID, the watches that each access is under. It is nil if there are none.
type promiseChecker struct {
	watches map[*sourceLoop]*watch
	under   [][]*watch
}

// A watch remembers the latest iteration of one loop to read and to write each place.
type watch struct {
	*sourceLoop
	first, now int64 // iterations are numbered through all runs of the loop
	pages      map[engine.Pointer]*[pageSize]history
	distances  map[[2]*ir.Instr]int64
}

const pageSize = 64

type history struct{ read, write visit }

type visit struct {
	in        *ir.Instr
	iteration int64
}

func (d *Design) newPromiseChecker() *promiseChecker {
	if d.workItems() {
		return nil // where the attributes have no effect
	}
	var c *promiseChecker
	for _, a := range d.accesses {
		for l := a.instr.Block.Loop; l != nil; l = l.Parent {
			loop := d.loops[l]
			if len(loop.promises) == 0 || a.op.IsAtomic() || slices.Contains(loop.declared, a.memory.v) {
				continue
			}
			if c == nil {
				c = &promiseChecker{make(map[*sourceLoop]*watch), make([][]*watch, d.kernel.NumInstrs)}
			}
			if c.watches[loop] == nil {
				c.watches[loop] = &watch{sourceLoop: loop, pages: make(map[engine.Pointer]*[pageSize]history), distances: make(map[[2]*ir.Instr]int64)}
			}
			c.under[a.instr.ID] = include(c.under[a.instr.ID], c.watches[loop])
		}
	}
	return c
}

// begin records the start of an iteration, which may be the first of a run.
func (c *promiseChecker) begin(l *sourceLoop, first bool) {
	if c == nil || len(l.promises) == 0 {
		return
	}
	if w := c.watches[l]; w != nil {
		if w.now++; first {
			w.first = w.now
		}
	}
}

func (c *promiseChecker) access(g *engine.Group, a *engine.Access) {
	if c == nil {
		return
	}
	elem, n := a.Instr.Accessed()
	for _, w := range c.under[a.Instr.ID] {
		for i := range n {
			if fault := w.visit(g, a.Instr, a.Pointer(0)+engine.Pointer(i*elem.Size()), elem.Size()); fault != nil {
				g.Machine.Stop(fault)
				return
			}
		}
	}
}

func (w *watch) visit(g *engine.Group, in *ir.Instr, p engine.Pointer, size int) *diag.Diagnostic {
	// A page holds scalars of one size, which its key has in the low bits.
	span := engine.Pointer(pageSize * size)
	key := p.Address()/span*span + engine.Pointer(size)
	if w.pages[key] == nil {
		w.pages[key] = new([pageSize]history)
	}
	h := &w.pages[key][int(p.Address()%span)/size]
	for _, before := range [...]visit{h.write, h.read} {
		if before.in == nil || before.iteration < w.first || before.iteration == w.now {
			continue
		}
		hazard := in.Op == ir.Load && before.in.Op == ir.Store || in.Op == ir.Store && in.ID < before.in.ID
		if hazard && w.now-before.iteration < w.distance(before.in, in) {
			return w.broken(g.Machine.Describe(p), before, in)
		}
	}
	if in.Op == ir.Store {
		h.write = visit{in, w.now}
	} else {
		h.read = visit{in, w.now}
	}
	return nil
}

func (w *watch) distance(a, b *ir.Instr) int64 {
	pair := [2]*ir.Instr{a, b}
	if w.distances[pair] == 0 {
		w.distances[pair] = w.promised(a, b)
	}
	return w.distances[pair]
}

func (w *watch) broken(place string, before visit, in *ir.Instr) *diag.Diagnostic {
	apart, promised := w.now-before.iteration, w.distance(before.in, in)
	p := w.promises[slices.IndexFunc(w.promises, func(p promise) bool { return p.distance == promised })]
	claim := "sim.IVDep promises that no iteration depends on another"
	if promised != unlimited {
		claim = fmt.Sprintf("sim.SafeLen promises at least %d between dependent iterations", promised)
	}
	does, did := map[ir.Op]string{ir.Load: "reads", ir.Store: "writes"}[in.Op], map[ir.Op]string{ir.Load: "read", ir.Store: "wrote"}[before.in.Op]
	fault := diag.Errorf(in.Pos, diag.FalseIVDep, "iteration %d %s %s, which iteration %d %s, though %s",
		w.now-w.first, does, place, before.iteration-w.first, did, claim)
	if diag.Cite(before.in.Pos) != diag.Cite(in.Pos) {
		fault.Note(before.in.Pos, "iteration %d %s it here", before.iteration-w.first, did)
	}
	in.Frame.Explain(fault.Note(p.Pos, "the promise is made here"))
	if apart == 1 {
		return fault.Help("drop the attribute: an emulator would pass this loop, but a board would compute with stale values")
	}
	return fault.Help("promise no more than sim.SafeLen(%d): an emulator would pass this loop, but a board would compute with stale values", apart)
}
