package passes

// This file folds constants, shares repeated computations, and removes what is not used.
//
// One pass in block order looks at each instruction. It is replaced by a constant or an operand if a law allows,
// or else by an equal instruction that dominates it.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

func foldAndSweep(b *ir.Builder) bool {
	changed := fold(b)
	sweep(b)
	return changed
}

// sweep removes the instructions whose value is not needed.
func sweep(b *ir.Builder) {
	needed := analysis.Needed(b.Kernel.Func, func(in *ir.Instr) bool { return !in.Op.IsPure() && !in.Optional })
	b.Remove(func(in *ir.Instr) bool { return !needed[in.ID] })
}

// fold simplifies each instruction once, and reports whether any changed.
func fold(b *ir.Builder) (changed bool) {
	earlier := make(map[analysis.Expression]*ir.Instr)
	reached := make([]bool, len(b.Kernel.Blocks))
	isReached := func(block *ir.Block) bool { return reached[block.Index] }
	for _, block := range b.Kernel.Blocks {
		// In code that this pass has cut off, a value could come to be defined by itself.
		if block.Index > 0 && !slices.ContainsFunc(block.Preds, isReached) {
			continue
		}
		reached[block.Index] = true
		for _, in := range block.Instrs {
			b.UpdateArgs(in)
			if in.Op == ir.Branch && in.Args[0].Op == ir.Const {
				decide(in)
				changed = true
				continue
			}
			by := simpler(b, in)
			if by == nil && (in.Op.IsPure() || in.Op.IsCheck()) && in.Op != ir.Phi {
				e := analysis.ExpressionOf(in, func(arg *ir.Instr) int { return arg.ID })
				if first := earlier[e]; first != nil && first.Block.Dominates(block) {
					by = first
				} else {
					earlier[e] = in
				}
			}
			if by != nil {
				b.Replace(in, by)
				changed = true
			}
		}
	}
	b.Substitute()
	return changed
}

// decide turns a branch on a constant into a jump.
func decide(branch *ir.Instr) {
	block, cond := branch.Block, branch.Args[0].Imm
	block.Succs[cond].RemovePred(block)
	block.Succs = []*ir.Block{block.Succs[1-cond]}
	branch.Op, branch.Args = ir.Jump, nil
}

// simpler returns an existing value that can stand for in, or nil. It may also rewrite in.
// A check that always passes is replaced by any leaf.
func simpler(b *ir.Builder, in *ir.Instr) *ir.Instr {
	if len(in.Args) == 0 {
		return nil
	}
	if bits, ok := in.Fold(func(arg *ir.Instr) (uint64, bool) { return arg.Imm, arg.Op == ir.Const }); ok {
		return b.Const(in.Type, bits)
	}
	x, y := in.Args[0], in.Last()
	switch op := in.Op; {
	case op == ir.Phi:
		return onlyValue(in)
	case op == ir.Select && x.Op == ir.Const:
		return in.Args[2-x.Imm]
	case op == ir.Static && (x.Op == ir.Const || x.Type == ir.Ptr):
		return x
	case op == ir.Bitcast && x.Op == ir.Bitcast && x.Args[0].Type == in.Type:
		return x.Args[0]
	case op == ir.Convert && x.Op == ir.Convert && keepsBits(x) && x.Args[0].Type == in.Type:
		return x.Args[0]
	case op == ir.Not && x.Op == ir.Eq:
		in.Op, in.Args = ir.Ne, slices.Clone(x.Args)
	case op == ir.Offset && y.Op == ir.Const:
		bytes := y.Imm * in.Imm
		if x.Op == ir.Offset && x.Args[1].Op == ir.Const {
			bytes += x.Args[1].Imm * x.Imm
			x = x.Args[0]
		}
		if bytes == 0 {
			return x
		}
		in.Args, in.Imm = []*ir.Instr{x, b.Const(ir.I64, bytes)}, 1
	case op == ir.Load && in.Imm == 1 && b.LoadConstant != nil:
		if v, offset, exact := variable(x, ir.Constant); exact {
			return b.LoadConstant(v, offset, in.Type)
		}
	case op.IsCheck() && op != ir.CheckAligned:
		if x.Op == ir.Const && y.Op == ir.Const && ir.Passes(op, x.Imm, y.Imm) {
			return x
		}
	case op.IsComparison() && x.Type == ir.Ptr:
		if apart(x, y) {
			return b.Const(ir.Bool, ir.FromBool(op == ir.Ne))
		}
	case op.IsBinary() && !x.Type.Float():
		return identity(op, x, y)
	}
	return nil
}

// keepsBits reports whether a conversion is of an integer to one of the same size.
func keepsBits(in *ir.Instr) bool {
	from := in.Args[0].Type
	return from.Integer() && in.Type.Integer() && from.Size() == in.Type.Size()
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

// apart reports whether one pointer is into a variable, and the other is nil or into another object.
func apart(p, q *ir.Instr) bool {
	p, _, _ = p.Root()
	q, _, _ = q.Root()
	return p != q && p.Op.IsLeaf() && q.Op.IsLeaf() && (p.Op == ir.Addr || q.Op == ir.Addr)
}

// identity applies the laws of 0 and 1 to integers and booleans.
func identity(op ir.Op, x, y *ir.Instr) *ir.Instr {
	if x.Op == ir.Const && op.Commutes() {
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
