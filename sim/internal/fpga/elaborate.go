package fpga

// This file builds the graph from the IR: it follows the blocks in order, with a guard for each.

import (
	"maps"
	"slices"

	"lanebook/internal/compiler/ir"
)

// An elaborator holds the state of one attempt to build the graph.
type elaborator struct {
	*graph
	*Design
	slots map[*ir.Var][]slot // of the private arrays that are to be registers

	env    []*node // by Instr.ID
	region *region
	guard  *guard
	copy   *unrolling
	state  registers
	cached map[*memory]map[*node]remembered
	places map[*node]*memory

	work    int
	overrun *sourceLoop // the unrolled loop in which work ran out
}

// maxWork is how many instructions unrolling may add. The chip has room for fewer than 30,000 adders.
const maxWork = 150_000

// An arrival is control that reaches a block, with the values that it brings.
type arrival struct {
	from, to *ir.Block
	guard    *guard
	phis     []*node
	state    registers
	outputs  []*node // if it leaves a loop: that loop's outputs, or nil where one is not yet defined
}

// elaborate builds the graph. It tries again with less unrolling while that overruns the budget,
// and once more if it finds arrays that can be registers.
func (d *Design) elaborate() {
	var slots map[*ir.Var][]slot
	for overruns := 0; ; {
		e := d.attempt(slots)
		switch {
		case e.overrun != nil:
			overruns, slots = overruns+1, nil
			for _, l := range d.loops {
				l.oversized = l.oversized || l == e.overrun || overruns > 8
			}
			continue
		case slots == nil:
			if slots = e.promotable(); len(slots) > 0 {
				continue
			}
		}
		d.graph, d.registers = e.graph, slots
		return
	}
}

func (d *Design) attempt(slots map[*ir.Var][]slot) *elaborator {
	for _, l := range d.loops {
		l.regions, l.unrolled = nil, 0
	}
	k := d.kernel
	g := &graph{root: &region{unroll: 1, scale: 1}, at: k.Blocks[0].Terminator(), shared: make(map[expression]*node), shapes: make(map[string]int)}
	g.regions = []*region{g.root}
	e := &elaborator{
		graph: g, Design: d, slots: slots, region: g.root, work: -k.NumInstrs,
		env: make([]*node, k.NumInstrs), cached: make(map[*memory]map[*node]remembered), places: make(map[*node]*memory),
	}
	e.walk(nil, k.Blocks, []arrival{{to: k.Blocks[0], guard: g.always(), state: registers{}}}, nil)
	g.root.end = len(g.nodes)
	d.Work += e.work + k.NumInstrs
	return e
}

// walk builds one copy of the blocks of l, which is nil for the whole kernel.
// It returns what goes round again, if anything does, and what leaves. The exit test in skip is known to pass.
func (e *elaborator) walk(l *sourceLoop, blocks []*ir.Block, entries []arrival, skip *ir.Block) (back *arrival, exits []arrival) {
	pending := make(map[*ir.Block][]arrival)
	for _, a := range entries {
		pending[a.to] = append(pending[a.to], a)
	}
	send := func(a arrival) {
		switch {
		case l != nil && a.to == l.Header():
			back = &a
		case l != nil && !l.Contains(a.to):
			a.outputs = make([]*node, len(l.outputs))
			for i, out := range l.outputs {
				if out.Block.Dominates(a.from) {
					a.outputs[i] = e.env[out.ID]
				}
			}
			e.work += len(l.outputs)
			exits = append(exits, a)
		default:
			pending[a.to] = append(pending[a.to], a)
		}
	}
	for i := 0; i < len(blocks) && e.overrun == nil; i++ {
		b := blocks[i]
		if inner := e.loops[b.Loop]; inner != l {
			var ways []arrival
			for _, b := range inner.Blocks {
				ways = append(ways, pending[b]...)
			}
			if i += len(inner.Blocks) - 1; len(ways) > 0 {
				for _, a := range e.loop(inner, ways) {
					send(a)
				}
			}
		} else if len(pending[b]) > 0 {
			e.block(e.merge(pending[b]))
			e.leave(b, func(to *ir.Block) bool { return !to.Panics() && (b != skip || l.Contains(to)) }, send)
		}
	}
	return back, exits
}

func (e *elaborator) block(a arrival) {
	e.guard, e.state = a.guard, a.state
	for i, in := range a.to.Instrs {
		switch e.at = in; {
		case in.Op == ir.Phi:
			e.env[in.ID] = a.phis[i]
		case in.Op == ir.Declare:
			e.declare(in.Var)
		case e.essential[in.ID] && !in.Op.IsTerminator():
			e.env[in.ID] = e.instruction(in)
		}
	}
	if e.work += len(a.to.Instrs); e.work > maxWork {
		for c := e.copy; c != nil; c = c.outer {
			if c.index > 0 {
				e.overrun = c.loop
			}
		}
	}
}

// leave sends control on from b, along the edges that are possible.
func (e *elaborator) leave(b *ir.Block, possible func(*ir.Block) bool, send func(arrival)) {
	targets := slices.DeleteFunc(slices.Clone(b.Succs), func(to *ir.Block) bool { return !possible(to) })
	guards := [2]*guard{e.guard}
	if len(targets) == 2 {
		if cond := e.value(b.Terminator().Args[0]); cond.constant() {
			targets = targets[1-cond.imm:][:1]
		} else {
			guards[0], guards[1] = e.split(e.guard, cond)
		}
	}
	for i, to := range targets {
		a := arrival{from: b, to: to, guard: guards[i], state: e.state}
		if i > 0 {
			a.state = maps.Clone(e.state)
			e.work += len(e.state) / 4
		}
		edge := slices.Index(to.Preds, b)
		for _, phi := range to.Phis() {
			var x *node
			if e.essential[phi.ID] {
				x = e.value(phi.Args[edge])
			}
			a.phis = append(a.phis, x)
		}
		send(a)
	}
}

// merge makes one arrival of several at the same block.
func (e *elaborator) merge(all []arrival) arrival {
	if len(all) == 1 {
		return all[0]
	}
	var guards []*guard
	for _, a := range all {
		guards = append(guards, a.guard)
	}
	e.at = all[0].to.Instrs[0]
	m := arrival{from: all[0].from, to: all[0].to, guard: e.join(guards), state: registers{}}
	for i, phi := range m.to.Phis() {
		e.at = phi
		m.phis = append(m.phis, e.pick(all, m.guard, func(a arrival) *node { return a.phis[i] }))
	}
	for _, v := range e.kernel.Vars {
		for _, s := range e.slots[v] {
			m.state[s] = e.pick(all, m.guard, func(a arrival) *node { return e.read(a.state, s) })
		}
	}
	return m
}

// pick returns the value of whichever arrival happens, among those that have one.
func (e *elaborator) pick(all []arrival, whole *guard, value func(arrival) *node) (x *node) {
	for _, a := range slices.Backward(all) {
		if y := value(a); x == nil {
			x = y
		} else if y != nil {
			x = e.choose(a.guard.given(whole), y, x)
		}
	}
	return x
}

// value returns the node of in. Only a goto into a loop can lead to one that has none.
func (e *elaborator) value(in *ir.Instr) *node {
	if e.env[in.ID] == nil {
		e.env[in.ID] = e.add(e.root, ir.Arg, in.Type)
	}
	return e.env[in.ID]
}

func (e *elaborator) instruction(in *ir.Instr) *node {
	args := make([]*node, len(in.Args))
	for i, arg := range in.Args {
		args[i] = e.value(arg)
	}
	known := func(arg *ir.Instr) (uint64, bool) { return e.env[arg.ID].imm, e.env[arg.ID].constant() }
	if x, ok := in.Fold(known); ok {
		return e.number(in.Type, x)
	}
	switch op := in.Op; {
	case op == ir.Addr:
		return e.pure(op, in.Type, uint64(in.Var.Index))
	case op.IsBinary():
		return e.binary(op, in.Type, args[0], args[1])
	case op.IsUnary():
		return e.unary(op, in.Type, args[0])
	case op == ir.Select:
		return e.choose(args[0], args[1], args[2])
	case op == ir.LocalRange && args[0].constant() && args[0].imm < uint64(len(e.options.RequiredGroupSize)):
		return e.number(in.Type, uint64(e.options.RequiredGroupSize[args[0].imm]))
	case op == ir.Extract && in.Args[0].Op == ir.Load:
		return e.load(in.Args[0], int64(in.Imm))
	case op == ir.Load:
		return e.load(in, 0)
	case op == ir.Store:
		for i, x := range args[1:] {
			e.store(in, int64(i), x)
		}
		return nil
	case op.IsPure():
		return e.pure(op, in.Type, in.Imm+uint64(in.Scope), args...)
	}
	n := e.effect(in.Op, in.Type, args...)
	if in.Op.IsAtomic() {
		elem, _ := in.Accessed()
		e.record(n, in, elem)
	}
	if in.Op != ir.Print && !in.Op.IsPipe() {
		clear(e.cached)
	}
	return n
}

// effect adds a node that happens only under the current guard.
func (e *elaborator) effect(op ir.Op, t ir.Type, args ...*node) *node {
	n := e.add(e.region, op, t, args...)
	if !e.guard.value.constant() {
		n.when = e.guard.value
	}
	return n
}
