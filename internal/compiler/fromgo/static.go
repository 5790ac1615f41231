package fromgo

// This file evaluates at submission what the kernel needs as constants.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// zeroIfUnreached is the Imm of a Static that is 0 where this launch cannot reach it.
const zeroIfUnreached = 1

// maxVarSize is beyond every device's private and local memory, and keeps sizes from overflowing.
const maxVarSize = 1 << 36

func (c *compiler) static(x *ir.Instr) *ir.Instr { return c.op(ir.Static, x) }

// An evaluation holds what the captured values and the launch's shape decide.
type evaluation struct {
	*compiler
	known map[*ir.Instr]uint64
	taken map[[2]*ir.Block]bool // the edges that may be taken
}

// evaluateStatics replaces each Static that can be known by a constant, and reports whether there were any.
func (c *compiler) evaluateStatics() (changed bool) {
	e := &evaluation{c, make(map[*ir.Instr]uint64), make(map[[2]*ir.Block]bool)}
	for _, b := range c.k.Blocks {
		reached := b.Index == 0 || slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return e.mayTake(p, b) })
		for _, in := range b.Instrs {
			x, ok := e.evaluate(in)
			if in.Op == ir.Static && !reached && in.Imm == zeroIfUnreached {
				x, ok = 0, true
			}
			if ok {
				e.known[in] = x
			}
			if ok && in.Op == ir.Static {
				c.replace(in, c.bits(in.Type, x))
				changed = true
			}
		}
		for i, s := range b.Succs {
			e.taken[[2]*ir.Block{b, s}] = reached
			if end := b.Terminator(); end.Op == ir.Branch {
				if cond, ok := e.value(end.Args[0]); ok && cond == uint64(i) {
					e.taken[[2]*ir.Block{b, s}] = false
				}
			}
		}
	}
	c.substitute()
	return changed
}

// mayTake reports whether an edge may be taken. One that goes back has not been judged yet;
// it counts only where it does not come from within a loop that was entered here.
func (e *evaluation) mayTake(from, to *ir.Block) bool {
	if from.Index >= to.Index {
		return !to.Dominates(from)
	}
	return e.taken[[2]*ir.Block{from, to}]
}

func (e *evaluation) value(in *ir.Instr) (uint64, bool) {
	switch {
	case in.Op == ir.Const:
		return in.Imm, true
	case in.Op == ir.Arg && in.Type != ir.Ptr:
		return e.k.Params[in.Imm].Bits, true
	}
	x, ok := e.known[in]
	return x, ok
}

func (e *evaluation) evaluate(in *ir.Instr) (uint64, bool) {
	shape := e.k.Shape
	switch in.Op {
	case ir.Static:
		return e.value(in.Args[0])
	case ir.Select:
		if cond, ok := e.value(in.Args[0]); ok {
			return e.value(in.Args[2-cond])
		}
	case ir.Phi:
		return e.phi(in)
	case ir.GlobalRange, ir.LocalRange, ir.GroupRange:
		if dim, ok := e.value(in.Args[0]); ok && dim < uint64(len(shape.Global)) {
			return uint64(shape.Extent(in.Op, int(dim))), true
		}
	case ir.Members:
		if in.Scope == ir.Group {
			return uint64(shape.GroupSize()), true
		}
		return uint64(shape.SubGroupSize), shape.GroupSize()%shape.SubGroupSize == 0
	case ir.Load:
		return e.load(in)
	}
	return compute(in, e.value)
}

func (e *evaluation) phi(in *ir.Instr) (x uint64, ok bool) {
	for i, pred := range in.Block.Preds {
		if pred.Index < in.Block.Index && !e.mayTake(pred, in.Block) {
			continue
		}
		y, known := e.value(in.Args[i])
		if !known || ok && x != y {
			return 0, false
		}
		x, ok = y, true
	}
	return x, ok
}

// load evaluates an element of a captured array.
func (e *evaluation) load(in *ir.Instr) (uint64, bool) {
	p, offset := in.Args[0], uint64(0)
	for ; p.Op == ir.Offset; p = p.Args[0] {
		i, ok := e.value(p.Args[1])
		if !ok {
			return 0, false
		}
		offset += i * p.Imm
	}
	if p.Op != ir.Addr || p.Var.Space != ir.Constant || in.Type == ir.Ptr || offset >= uint64(p.Var.Size) {
		return 0, false
	}
	return ir.Decode(in.Type, p.Var.Data[offset:]), true
}

// settle moves the constants that an instruction needs from its arguments to its fields.
func (c *compiler) settle(in *ir.Instr) {
	c.locate(in)
	pop := func() uint64 {
		last := in.Args[len(in.Args)-1]
		in.Args = in.Args[:len(in.Args)-1]
		return last.Imm
	}
	switch op := in.Op; {
	case op == ir.Static:
		c.fail(diag.Errorf(in.Pos, diag.KernelLanguage, "%s needs a value that is known when the kernel is submitted", in.Text).
			Help("use constants, captured numbers and the launch's ranges, but no work-item's id, loop counter or memory"))
	case op == ir.Steer:
		c.settleSteering(in)
	case op == ir.Reserve:
		c.reserve(in.Var, in.Args[0])
	case op.IsCollective():
		if in.Scope = ir.Group; pop() == 1 {
			in.Scope = ir.SubGroup
		}
		if op != ir.Barrier && op != ir.Shuffle && in.Combine == ir.Invalid {
			in.Combine = c.combiner(pop(), in.Type)
		}
	case in.Accumulates():
		in.Combine, in.Scope = c.combiner(pop(), in.Type), ir.Device
	case op.IsAtomic(), op == ir.Fence:
		operands := map[ir.Op]int{ir.AtomicLoad: 1, ir.AtomicStore: 2, ir.AtomicExchange: 2, ir.AtomicUpdate: 2, ir.AtomicCAS: 3}[op]
		c.synchronise(in, in.Args[operands:])
		in.Args = in.Args[:operands]
	}
}

func (c *compiler) reserve(v *ir.Var, count *ir.Instr) {
	if count.Op != ir.Const {
		c.refuse("make with a size that is only known at run time",
			"write the size as sim.Const(n) if it is known at submission; otherwise make the largest that you need and slice it")
	}
	n, size := int64(count.Imm), v.Layout.Elem.Size
	if n < 0 || size > 0 && n > maxVarSize/size {
		code := diag.OutOfMemory
		if v.Space == ir.Local {
			code = diag.LocalMemorySize
		}
		c.fail(diag.Errorf(c.at, code, "%s asks for %d elements", c.text, n).Help("check the length, which is evaluated at submission"))
	}
	v.Size = max(v.Size, n*size)
}

// combiner returns the operation for a value of sim.Op.
func (c *compiler) combiner(op uint64, t ir.Type) ir.Op {
	combine, ok := ir.Combiner(op, t)
	if !ok {
		c.fail(diag.Errorf(c.at, diag.KernelLanguage, "%s has an operation that does not apply", c.text).Help("%s", ir.CombinerHelp))
	}
	return combine
}

// synchronise sets the order and scope of in from values of sim.Sync: the orders, then the scopes.
func (c *compiler) synchronise(in *ir.Instr, syncs []*ir.Instr) {
	const firstScope = uint64(ir.SeqCst) + 1
	wrong := func(why string) {
		c.fail(diag.Errorf(c.at, diag.KernelLanguage, "%s %s", c.text, why).
			Help("give at most one order and one scope; a load can acquire, a store can release, and sim.AcqRel does both"))
	}
	in.Order, in.Scope = ir.Relaxed, ir.Device
	if in.Op == ir.Fence {
		in.Order = ir.AcqRel
	}
	var orders, scopes int
	for _, s := range syncs {
		switch {
		case s.Imm < firstScope:
			in.Order = ir.Order(s.Imm)
			orders++
		case s.Imm <= firstScope+uint64(ir.System):
			in.Scope = ir.Scope(s.Imm - firstScope)
			scopes++
		default:
			wrong("has a sim.Sync that is neither an order nor a scope")
		}
	}
	switch {
	case orders > 1:
		wrong("has two orders")
	case scopes > 1:
		wrong("has two scopes")
	case in.Op == ir.AtomicLoad && in.Order == ir.Release:
		wrong("only loads, so it cannot release")
	case in.Op == ir.AtomicStore && in.Order == ir.Acquire:
		wrong("only stores, so it cannot acquire")
	}
}
