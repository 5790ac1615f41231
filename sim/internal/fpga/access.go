package fpga

// This file builds loads and stores, and does without those whose value is known.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A memory is what accesses reach: an on-chip variable, or the part of DDR behind one argument.
type memory struct {
	name     string
	v        *ir.Var // nil in DDR
	anywhere bool    // behind a pointer whose origin is not known
	accesses []*access
	geometry
}

func (m *memory) global() bool { return m.v == nil }

// An access is a load, a store or an atomic operation on one scalar.
type access struct {
	*node
	instr   *ir.Instr
	memory  *memory
	address *affine
	shape   int // of its address; see shapeOf
	size    int64
	grain   int64 // of its address
	copy    *unrolling
	index   int // in graph.accesses
	unit    *unit
}

// A slot is one scalar of a private array that lives in registers.
type slot struct {
	v      *ir.Var
	offset int64
	typ    ir.Type
}

// registers has the value of each slot that is not zero.
type registers map[slot]*node

// A remembered value is what an address is known to hold wherever guard does.
type remembered struct {
	value *node
	guard *guard
}

func (e *elaborator) read(state registers, s slot) *node {
	if x := state[s]; x != nil {
		return x
	}
	return e.number(s.typ, 0)
}

func (e *elaborator) declare(v *ir.Var) {
	for _, s := range e.slots[v] {
		delete(e.state, s)
	}
	e.work += len(e.slots[v]) / 4
	delete(e.cached, e.places[e.pure(ir.Addr, ir.Ptr, uint64(v.Index))])
}

// element returns the address of the scalar number i of those that in moves.
func (e *elaborator) element(in *ir.Instr, i int64) *node {
	p := e.value(in.Args[0])
	if elem, _ := in.Accessed(); i > 0 {
		return e.pure(ir.Offset, ir.Ptr, uint64(elem.Size()), p, e.number(ir.I64, uint64(i)))
	}
	return p
}

// fixedSlot returns the place of a variable to which p is known to point.
func (e *elaborator) fixedSlot(p *node, t ir.Type) (slot, bool) {
	if f := e.affine(p); len(f.Terms) == 1 && f.Terms[0].Atom.x.op == ir.Addr {
		return slot{e.kernel.Vars[f.Terms[0].Atom.x.imm], f.Offset, t}, true
	}
	return slot{}, false
}

func (e *elaborator) load(in *ir.Instr, i int64) *node {
	p := e.element(in, i)
	switch s, fixed := e.fixedSlot(p, in.Type); {
	case fixed && e.slots[s.v] != nil:
		return e.read(e.state, s)
	case fixed && s.v.Space == ir.Constant: // an element of a captured array is an argument like any other
		n := e.pure(ir.Arg, in.Type, uint64(s.v.Index+1)<<40+uint64(s.offset))
		n.name = s.v.Name + s.v.Layout.Path(s.offset)
		return n
	}
	m := e.memoryAt(p, in)
	if known, ok := e.cached[m][p]; ok && known.value.typ == in.Type && known.guard.covers(e.guard) {
		return known.value
	}
	n := e.effect(ir.Load, in.Type, p)
	if !m.global() {
		n.when = nil // reading on chip is harmless, so it need not wait
	}
	e.record(n, in, in.Type)
	e.remember(m, p, n)
	return n
}

func (e *elaborator) store(in *ir.Instr, i int64, x *node) {
	p := e.element(in, i)
	if s, fixed := e.fixedSlot(p, x.typ); fixed && e.slots[s.v] != nil {
		e.state[s] = x
		return
	}
	m := e.record(e.effect(ir.Store, ir.Void, p, x), in, x.typ)
	for other := range e.cached {
		if e.mayShare(m, other) {
			delete(e.cached, other)
		}
	}
	e.remember(m, p, x)
}

func (e *elaborator) remember(m *memory, p, x *node) {
	if e.cached[m] == nil {
		e.cached[m] = make(map[*node]remembered)
	}
	e.cached[m][p] = remembered{x, e.guard}
}

func (e *elaborator) record(n *node, in *ir.Instr, t ir.Type) *memory {
	m := e.memoryAt(n.args[0], in)
	n.access = &access{node: n, instr: in, memory: m, address: e.affine(n.args[0]), size: int64(t.Size()), copy: e.copy}
	n.access.shape = e.shapeOf(n.access.address)
	e.accesses = append(e.accesses, n.access)
	return m
}

// mayShare reports whether the compiler must assume that two memories overlap.
func (d *Design) mayShare(a, b *memory) bool {
	return a == b || a.global() && b.global() && (!d.options.Restrict || a.anywhere || b.anywhere)
}

// memoryAt returns the memory into which p, the pointer of in, points.
// A pointer that may lead to any of several variables counts as leading to the first.
func (e *elaborator) memoryAt(p *node, in *ir.Instr) *memory {
	for p.op == ir.Offset {
		p = p.args[0]
	}
	if !p.op.IsLeaf() {
		roots := in.Args[0].Roots()
		roots = slices.DeleteFunc(roots, func(root *ir.Instr) bool { return root.Op == ir.Const })
		if p = nil; len(roots) == 1 && roots[0].Op == ir.Arg || len(roots) > 0 && len(variables(in.Args[0])) == len(roots) {
			p = e.value(roots[0])
		}
	}
	m := e.places[p]
	if m == nil {
		m = &memory{name: "memory behind a computed pointer", anywhere: true}
		switch {
		case p == nil:
		case p.op == ir.Addr:
			m = &memory{name: e.kernel.Vars[p.imm].Name, v: e.kernel.Vars[p.imm]}
		case p.name != "":
			m = &memory{name: p.name}
		case p.src.Op == ir.Arg:
			m = &memory{name: e.kernel.Params[p.src.Imm].Name}
		}
		e.places[p], e.memories = m, append(e.memories, m)
	}
	return m
}

// promotable returns the slots of the private arrays that unrolling has left with constant indices only.
func (e *elaborator) promotable() map[*ir.Var][]slot {
	slots, pinned, seen := make(map[*ir.Var][]slot), make(map[*ir.Var]bool), make(map[slot]bool)
	pin := func(p *ir.Instr) {
		for _, v := range variables(p) {
			pinned[v] = true
		}
	}
	for _, a := range e.accesses {
		elem, _ := a.instr.Accessed()
		s, fixed := e.fixedSlot(a.args[0], elem)
		if !fixed || s.v.Space != ir.Private || a.op.IsAtomic() || s.v.Steering != (ir.Steering{}) {
			pin(a.instr.Args[0])
		} else if !seen[s] {
			seen[s], slots[s.v] = true, append(slots[s.v], s)
		}
		for _, stored := range a.instr.Args[1:] {
			pin(stored)
		}
	}
	for v := range pinned {
		delete(slots, v)
	}
	return slots
}
