package fromgo

// This file folds constants, shares repeated computations, and removes what cannot run or is not used.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// simplify improves the kernel until nothing changes, and leaves it arranged.
func (c *compiler) simplify() {
	for changed := true; changed; {
		c.prune()
		c.mergeBlocks()
		c.k.Arrange()
		changed = c.fold()
		c.sweep()
		changed = changed || c.promote()
	}
}

// prune removes the blocks that cannot be reached.
func (c *compiler) prune() {
	reached := make(map[*ir.Block]bool, len(c.k.Blocks))
	var visit func(*ir.Block)
	visit = func(b *ir.Block) {
		if !reached[b] {
			reached[b] = true
			for _, s := range b.Succs {
				visit(s)
			}
		}
	}
	visit(c.k.Blocks[0])
	c.k.Blocks = slices.DeleteFunc(c.k.Blocks, func(b *ir.Block) bool {
		if !reached[b] {
			for _, s := range b.Succs {
				unlink(b, s)
			}
		}
		return !reached[b]
	})
}

// mergeBlocks joins blocks that always follow each other, and bypasses empty ones.
func (c *compiler) mergeBlocks() {
	for _, b := range c.k.Blocks {
		for len(b.Succs) == 1 && len(b.Succs[0].Preds) == 1 {
			next := b.Succs[0]
			for _, phi := range next.Phis() {
				c.replace(phi, phi.Args[0])
			}
			for _, in := range next.Instrs {
				in.Block = b
			}
			b.Instrs, next.Instrs = append(b.Instrs[:len(b.Instrs)-1], next.Instrs[len(next.Phis()):]...), nil
			moveSuccs(next, b)
		}
	}
	for _, b := range c.k.Blocks {
		if len(b.Instrs) != 1 || len(b.Preds) != 1 || len(b.Succs) != 1 {
			continue
		}
		if from, to := b.Preds[0], b.Succs[0]; !slices.Contains(from.Succs, to) {
			from.Succs[slices.Index(from.Succs, b)], to.Preds[slices.Index(to.Preds, b)] = to, from
			b.Instrs = nil
		}
	}
	c.k.Blocks = slices.DeleteFunc(c.k.Blocks, func(b *ir.Block) bool { return b.Instrs == nil })
	c.substitute()
}

// An expression identifies what a pure instruction or a check computes.
type expression struct {
	op    ir.Op
	typ   ir.Type
	scope ir.Scope
	imm   uint64
	name  string
	args  [3]*ir.Instr
}

// fold simplifies each instruction once, and reports whether any changed.
func (c *compiler) fold() (changed bool) {
	earlier := make(map[expression]*ir.Instr)
	reached := make([]bool, len(c.k.Blocks))
	for in := range c.k.Instrs {
		// In code that this pass has cut off, a value could come to be defined by itself.
		if b := in.Block; in == b.Instrs[0] {
			reached[b.Index] = b.Index == 0 || slices.ContainsFunc(b.Preds, func(p *ir.Block) bool { return reached[p.Index] })
		}
		if !reached[in.Block.Index] {
			continue
		}
		c.updateArgs(in)
		if in.Op == ir.Branch && in.Args[0].Op == ir.Const {
			b, taken := in.Block, 1-in.Args[0].Imm
			unlink(b, b.Succs[1-taken])
			in.Op, in.Args, b.Succs, changed = ir.Jump, nil, []*ir.Block{b.Succs[taken]}, true
			continue
		}
		by := c.simpler(in)
		if by == nil && (in.Op.IsPure() || in.Op.IsCheck()) && in.Op != ir.Phi {
			e := expression{op: in.Op, typ: in.Type, scope: in.Scope, imm: in.Imm}
			copy(e.args[:], in.Args)
			if in.Op == ir.Math {
				e.name = in.Text
			}
			if by = earlier[e]; by == nil || !by.Block.Dominates(in.Block) {
				by, earlier[e] = nil, in
			}
		}
		if by != nil {
			c.replace(in, by)
			changed = true
		}
	}
	c.substitute()
	return changed
}

// simpler returns an existing value that can stand for in, or nil. It may also rewrite in.
// A check that always passes is replaced by any leaf.
func (c *compiler) simpler(in *ir.Instr) *ir.Instr {
	if bits, ok := compute(in, func(arg *ir.Instr) (uint64, bool) { return arg.Imm, arg.Op == ir.Const }); ok {
		return c.bits(in.Type, bits)
	}
	var x, y *ir.Instr
	if len(in.Args) > 0 {
		x, y = in.Args[0], in.Args[len(in.Args)-1]
	}
	switch op := in.Op; {
	case op == ir.Phi:
		return onlyValue(in)
	case op == ir.Select && x.Op == ir.Const:
		return in.Args[2-x.Imm]
	case op == ir.Static && (x.Op == ir.Const || x.Type == ir.Ptr):
		return x
	case op == ir.Not && x.Op == ir.Eq:
		in.Op, in.Args = ir.Ne, slices.Clone(x.Args)
	case op == ir.Offset && y.Op == ir.Const:
		bytes := y.Imm * in.Imm
		if x.Op == ir.Offset && x.Args[1].Op == ir.Const {
			x, bytes = x.Args[0], bytes+x.Args[1].Imm*x.Imm
		}
		if bytes == 0 {
			return x
		}
		in.Args, in.Imm = value{x, c.bits(ir.I64, bytes)}, 1
	case op == ir.Load && in.Imm == 1:
		if root, offset, exact := x.Root(); exact && root.Op == ir.Addr && root.Var.Space == ir.Constant {
			return c.constantAt(root.Var, offset, in.Type)
		}
	case op.IsCheck() && op != ir.CheckAligned:
		if x.Op == ir.Const && y.Op == ir.Const && ir.Passes(op, x.Imm, y.Imm) {
			return x
		}
	case op.IsComparison() && x.Type == ir.Ptr:
		return c.comparePointers(op, x, y)
	case op.IsBinary() && !x.Type.Float():
		return identity(op, x, y)
	}
	return nil
}

// compute returns the value of an arithmetic instruction if known gives that of every argument.
func compute(in *ir.Instr, known func(*ir.Instr) (uint64, bool)) (uint64, bool) {
	if !in.Op.IsBinary() && !in.Op.IsUnary() && in.Op != ir.Math {
		return 0, false
	}
	var x [3]uint64
	for i, arg := range in.Args {
		var ok bool
		if x[i], ok = known(arg); !ok {
			return 0, false
		}
	}
	if in.Op == ir.Math {
		return ir.MathFunc(in)(x[0], x[1], x[2]), true
	}
	return ir.Eval(in.Op, in.Args[0].Type, in.Type, x[0], x[1]), true
}

// onlyValue returns the one value other than itself that a phi merges, or nil.
func onlyValue(phi *ir.Instr) (only *ir.Instr) {
	for _, arg := range phi.Args {
		if arg != phi && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

// comparePointers decides comparisons of a variable's address with nil or with a place in another object.
func (c *compiler) comparePointers(op ir.Op, x, y *ir.Instr) *ir.Instr {
	a, _, _ := x.Root()
	b, _, _ := y.Root()
	if a != b && a.Op.IsLeaf() && b.Op.IsLeaf() && (a.Op == ir.Addr || b.Op == ir.Addr) {
		return c.bits(ir.Bool, ir.FromBool(op == ir.Ne))
	}
	return nil
}

// identity applies the laws of 0 and 1 to integers and booleans.
func identity(op ir.Op, x, y *ir.Instr) *ir.Instr {
	if x.Op == ir.Const && (op == ir.Add || op == ir.Mul || op == ir.And || op == ir.Or || op == ir.Xor) {
		x, y = y, x
	}
	if y.Op != ir.Const {
		return nil
	}
	switch op {
	case ir.Add, ir.Sub, ir.Or, ir.Xor, ir.AndNot, ir.Shl, ir.Shr:
		if y.Imm == 0 {
			return x
		}
	case ir.Div:
		if y.Imm == 1 {
			return x
		}
	case ir.Mul, ir.And:
		if y.Imm == 0 {
			return y
		}
		if y.Imm == ir.Identity(op, y.Type) {
			return x
		}
	}
	return nil
}

// sweep removes the instructions whose value is not needed.
func (c *compiler) sweep() {
	needed := c.k.Needed(func(in *ir.Instr) bool { return !in.Op.IsPure() && !c.optional[in] })
	c.remove(func(in *ir.Instr) bool { return !needed[in.ID] })
}
