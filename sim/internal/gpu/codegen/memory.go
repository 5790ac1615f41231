package codegen

// This file translates accesses, and drops those that a compiler can.

import (
	"maps"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A slot is one scalar of a private variable that is kept in registers.
type slot struct {
	v      *ir.Var
	offset int64
}

// lookBack is how many stores a load may be moved past.
const lookBack = 64

func (e *emitter) rootsOf(access *ir.Instr) []*ir.Instr {
	roots, ok := e.roots[access]
	if !ok {
		roots = access.Args[0].Roots()
		e.roots[access] = roots
	}
	return roots
}

// space returns where an access goes. One that may go to several counts as global.
func (e *emitter) space(access *ir.Instr) ir.Space {
	space := ir.Global
	for i, root := range e.rootsOf(access) {
		if root.Op != ir.Addr || i > 0 && root.Var.Space != space {
			return ir.Global
		}
		space = root.Var.Space
	}
	return space
}

func (e *emitter) forget(v *ir.Var) {
	if !e.inMemory[v] {
		maps.DeleteFunc(e.slots, func(s slot, _ *Op) bool { return s.v == v })
	}
}

// synchronise notes that others may have written memory.
func (e *emitter) synchronise() { clear(e.loaded) }

func (e *emitter) access(in *ir.Instr) value {
	at := e.values[in.Args[0].ID]
	var direct *ir.Var // whose address it is, but for a constant
	if len(at.Terms) == 1 && at.Terms[0].Atom.Instr.Op == ir.Addr {
		direct = at.Terms[0].Atom.Instr.Var
	}
	switch {
	case direct != nil && direct.Space == ir.Constant:
		return analysis.Of(e.pure(key{op: ir.Load, imm: at.Offset}, Op{}, at.Terms[0].Atom))
	case direct != nil && !e.inMemory[direct]:
		return e.inRegisters(in, slot{direct, at.Offset})
	}
	for _, root := range e.rootsOf(in) {
		if root.Op == ir.Addr && !e.inMemory[root.Var] {
			e.inMemory[root.Var], e.again = true, true
		}
	}

	// The instruction adds the constant itself.
	base := e.register(at.Variable(), ir.Ptr)
	op := &Op{Pipe: Memory, Count: 1, Args: []*Op{base}, address: at}
	for _, arg := range in.Args[1:] {
		op.Args = append(op.Args, e.operand(arg))
	}
	elem, n := in.Accessed()
	k := key{op: ir.Load, typ: elem, args: [3]*Op{base}, imm: at.Offset<<3 | int64(n&7)}
	if in.Op == ir.Load {
		return analysis.Of(e.load(op, k))
	}
	if in.Accumulates() {
		op.Args[1] = e.combine(op.Args[1], elem, ir.Group)
	}
	if in.Op.IsAtomic() && in.Order != ir.Relaxed {
		e.synchronise()
		op.Latency, op.Fence = e.fenceLatency(in.Scope), true
	}
	op.Instr = in
	op.After = e.lastAlias(op)
	e.keep(op)
	maps.DeleteFunc(e.loaded, func(_ key, known *Op) bool { return e.alias(op, known) })
	if e.stores = append(e.stores, op); in.Op == ir.Store && n == 1 && len(e.loaded) < wholeSize {
		e.loaded[k] = op
	}
	return analysis.Of(op)
}

func (e *emitter) load(op *Op, k key) *Op {
	if known := e.loaded[k]; known != nil && e.available(known) {
		if known.Instr.Op == ir.Store {
			return known.Args[1]
		}
		return known
	}
	// A load leaves the loops that cannot change its value, unless a branch guards it.
	r, space := e.run, e.space(e.in)
	home := e.home(op.Args)
	for s := e.scope; r != home && r == s.first && (space == ir.Constant || space <= ir.Local && !s.writes[space]); s = s.parent {
		r = s.before
	}
	if op.Instr = e.in; r == e.run {
		op.After = e.lastAlias(op)
	}
	if len(e.loaded) < wholeSize {
		e.loaded[k] = op
	}
	return e.placeIn(r, op)
}

func (e *emitter) lastAlias(op *Op) *Op {
	for i, store := range slices.Backward(e.stores) {
		if len(e.stores)-i > lookBack || e.alias(store, op) {
			return store
		}
	}
	return nil
}

// alias reports whether the compiler must allow for two accesses to overlap.
func (e *emitter) alias(a, b *Op) bool {
	if slices.Equal(a.address.Terms, b.address.Terms) {
		return a.address.Offset < b.address.Offset+b.Instr.Width() && b.address.Offset < a.address.Offset+a.Instr.Width()
	}
	return analysis.MayShare(e.rootsOf(a.Instr), e.rootsOf(b.Instr), e.Restrict)
}

// inRegisters translates an access to a private variable that needs no memory.
func (e *emitter) inRegisters(in *ir.Instr, s slot) value {
	elem, n := in.Accessed()
	got := new(Op)
	for i := range n {
		if at := (slot{s.v, s.offset + int64(i*elem.Size())}); in.Op.Writes() {
			e.slots[at] = e.keep(&Op{Args: []*Op{e.operand(in.Args[len(in.Args)-n+i])}})
		} else if op := e.slots[at]; op != nil {
			got.Args = append(got.Args, op)
		}
	}
	return analysis.Of(e.place(got))
}
