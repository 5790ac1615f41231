package fpga

// This file builds loads and stores, and does without those that hardware would not have.
//
// A private array whose indices are all constant after unrolling becomes registers, whose values travel with
// the flows. An element of a captured array at a constant index is an argument. And a load of an address whose
// contents are known, from an earlier load or store, takes that value.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A memory is what accesses reach: an on-chip variable, or the part of DDR behind one argument.
type memory struct {
	name     string
	v        *ir.Var // nil in DDR
	anywhere bool    // it is behind a pointer whose origin is not known
	accesses []*access
	layout
}

func (m *memory) global() bool { return m.v == nil }

// An access is a load, a store or an atomic operation on one scalar.
type access struct {
	*node
	instr    *ir.Instr
	memory   *memory
	size     int64
	bodyCopy *bodyCopy

	address     affine
	terms       termsID // of its address
	granularity int64   // of its address

	index int // in graph.accesses
	lsu   *lsu
}

// A register is one scalar of a variable, at a constant offset.
type register struct {
	v      *ir.Var
	offset int64
	typ    ir.Type
}

func (r register) name() string { return r.v.Name + r.v.Layout.Path(r.offset) }

// registerValues has the value of each register that is not zero.
type registerValues map[register]*node

// A knownValue is what an address holds wherever a predicate does.
type knownValue struct {
	value     *node
	predicate *predicate
}

// registerAt returns the scalar of type t to which p points, if that is a fixed place in a variable.
func (d *Design) registerAt(p *node, t ir.Type) (register, bool) {
	if s := p.affine(); len(s.Terms) == 1 && s.Terms[0].Atom.x.op == ir.Addr {
		return register{d.kernel.Vars[s.Terms[0].Atom.x.imm], s.Offset, t}, true
	}
	return register{}, false
}

// findRegisters returns the scalars of the private arrays that unrolling has left with constant indices only.
func (d *Design) findRegisters() map[*ir.Var][]register {
	registers := make(map[*ir.Var][]register)
	seen := make(map[register]bool)
	needRAM := make(map[*ir.Instr]bool) // pointers that are stored, or are used in some other way
	for _, a := range d.accesses {
		elem, _ := a.instr.Accessed()
		reg, fixed := d.registerAt(a.args[0], elem)
		if !fixed || reg.v.Space != ir.Private || a.op.IsAtomic() || reg.v.Steering != (ir.Steering{}) {
			needRAM[a.instr.Args[0]] = true
		} else if !seen[reg] {
			seen[reg] = true
			registers[reg.v] = append(registers[reg.v], reg)
		}
		for _, stored := range a.instr.Args[1:] {
			needRAM[stored] = true
		}
	}
	for p := range needRAM {
		for _, v := range variables(p) {
			delete(registers, v)
		}
	}
	return registers
}

// registersOf returns the registers of all the given variables.
func (d *Design) registersOf(vars []*ir.Var) (all []register) {
	for _, v := range vars {
		all = append(all, d.registers[v]...)
	}
	return all
}

func (e *elaborator) read(state registerValues, reg register) *node {
	if x := state[reg]; x != nil {
		return x
	}
	return e.number(reg.typ, 0)
}

func (g *graph) addressOf(v *ir.Var) *node { return g.pure(ir.Addr, ir.Ptr, uint64(v.Index)) }

// declare makes v zero again, which costs no hardware.
func (e *elaborator) declare(v *ir.Var) {
	for _, reg := range e.registers[v] {
		delete(e.state, reg)
	}
	e.work += len(e.registers[v]) / registersPerWork
	delete(e.contents, e.memoryOf[e.addressOf(v)])
}

// element returns the address of scalar number i of those that in moves.
func (e *elaborator) element(in *ir.Instr, i int) *node {
	p := e.value(in.Args[0])
	if i == 0 {
		return p
	}
	elem, _ := in.Accessed()
	return e.pure(ir.Offset, ir.Ptr, uint64(elem.Size()), p, e.number(ir.I64, uint64(i)))
}

// load returns scalar number i of those that in reads.
func (e *elaborator) load(in *ir.Instr, i int) *node {
	p := e.element(in, i)
	reg, fixed := e.registerAt(p, in.Type)
	if fixed && e.registers[reg.v] != nil {
		return e.read(e.state, reg)
	}
	if fixed && reg.v.Space == ir.Constant {
		// The number only has to differ from those of other elements, and of the kernel's parameters.
		n := e.pure(ir.Arg, in.Type, uint64(reg.v.Index+1)<<40+uint64(reg.offset))
		n.name = reg.name()
		return n
	}
	m := e.memoryAt(p, in)
	if known, ok := e.contents[m][p]; ok && known.value.typ == in.Type && e.predicate.implies(known.predicate) {
		return known.value
	}
	n := e.predicated(ir.Load, in.Type, p)
	if !m.global() {
		n.enable = nil // reading on chip is harmless, so it need not wait for its predicate
	}
	e.addAccess(n, in)
	e.remember(m, p, n)
	return n
}

// store writes x as scalar number i of those that in writes.
func (e *elaborator) store(in *ir.Instr, i int, x *node) {
	p := e.element(in, i)
	if reg, fixed := e.registerAt(p, x.typ); fixed && e.registers[reg.v] != nil {
		e.state[reg] = x
		return
	}
	n := e.predicated(ir.Store, ir.Void, p, x)
	e.addAccess(n, in)
	m := n.access.memory
	for other := range e.contents {
		if e.mayAlias(m, other) {
			delete(e.contents, other)
		}
	}
	e.remember(m, p, x)
}

// remember records that the address p holds x.
func (e *elaborator) remember(m *memory, p, x *node) {
	if e.contents[m] == nil {
		e.contents[m] = make(map[*node]knownValue)
	}
	e.contents[m][p] = knownValue{x, e.predicate}
}

// addAccess records that n moves one of the scalars of in.
func (e *elaborator) addAccess(n *node, in *ir.Instr) {
	p := n.args[0]
	elem, _ := in.Accessed()
	n.access = &access{
		node: n, instr: in, memory: e.memoryAt(p, in), size: int64(elem.Size()), bodyCopy: e.bodyCopy,
		address: p.affine(), terms: identify(p.affine().Terms),
	}
	e.accesses = append(e.accesses, n.access)
}

// memoryAt returns the memory into which p, the pointer of in, points.
func (e *elaborator) memoryAt(p *node, in *ir.Instr) *memory {
	base := p.base()
	if !base.op.IsLeaf() {
		base = e.soleRoot(in.Args[0])
	}
	m := e.memoryOf[base]
	if m != nil {
		return m
	}
	switch {
	case base != nil && base.op == ir.Addr:
		v := e.kernel.Vars[base.imm]
		m = &memory{name: v.Name, v: v}
		e.memories = append(e.memories, m)
	case base != nil && base.name != "":
		m = &memory{name: base.name}
	case base != nil && base.src.Op == ir.Arg:
		m = &memory{name: e.kernel.Params[base.src.Imm].Name}
	default:
		m = &memory{name: "memory behind a computed pointer", anywhere: true}
	}
	e.memoryOf[base] = m
	return m
}

// soleRoot returns the one parameter or variable from which p is derived unless it is nil, or else nil.
// A pointer that may lead to any of several variables counts as leading to the first.
func (e *elaborator) soleRoot(p *ir.Instr) *node {
	roots := slices.DeleteFunc(p.Roots(), func(root *ir.Instr) bool { return root.Op == ir.Const })
	if len(roots) == 1 && roots[0].Op == ir.Arg || len(roots) > 0 && len(variables(p)) == len(roots) {
		return e.value(roots[0])
	}
	return nil
}
