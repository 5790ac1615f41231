package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks the invariants of a finished kernel. An error is a fault of the compiler.
func (k *Kernel) Verify() error {
	seen := make([]*Instr, k.NumInstrs)
	place := make([]int, k.NumInstrs)
	for i, b := range k.Blocks {
		if err := k.verifyBlock(i, b); err != nil {
			return fmt.Errorf("b%d: %w", i, err)
		}
		for j, in := range b.Instrs {
			if in.ID >= len(seen) || seen[in.ID] != nil || in.Block != b {
				return fmt.Errorf("b%d: %s has a wrong id or block", i, in.Op)
			}
			seen[in.ID], place[in.ID] = in, j
		}
	}
	for in := range k.Instrs {
		for i, arg := range in.Args {
			user := in.Block
			if in.Op == Phi {
				user = user.Preds[i]
			}
			if arg.ID >= len(seen) || seen[arg.ID] != arg || arg.Type == Void || !arg.Block.Dominates(user) ||
				in.Op != Phi && arg.Block == user && place[arg.ID] >= place[in.ID] {
				return fmt.Errorf("b%d: argument %d of %s is not defined before its use", in.Block.Index, i, in.Op)
			}
		}
		if !k.wellTyped(in) {
			return fmt.Errorf("b%d: %s has wrong operands", in.Block.Index, in.Op)
		}
	}
	return nil
}

func (k *Kernel) verifyBlock(i int, b *Block) error {
	if b.Index != i || len(b.Instrs) == 0 || (i == 0) != (len(b.Preds) == 0) {
		return errors.New("misnumbered, empty or unreachable")
	}
	phis := len(b.Phis())
	for j, in := range b.Instrs {
		switch {
		case in.Op == Invalid || in.Op > Panic:
			return fmt.Errorf("%s is left over", in.Op)
		case in.Op.IsTerminator() != (j == len(b.Instrs)-1), in.Op == Phi && j >= phis, in.Op.IsLeaf() && i > 0:
			return fmt.Errorf("%s is out of place", in.Op)
		case in.Op == Phi && len(in.Args) != len(b.Preds):
			return errors.New("phi does not match the predecessors")
		}
	}
	if op := b.Terminator().Op; len(b.Succs) != map[Op]int{Jump: 1, Branch: 2}[op] || op == Branch && b.Succs[0] == b.Succs[1] {
		return fmt.Errorf("%s has wrong successors", op)
	}
	for _, p := range b.Preds {
		if !slices.Contains(p.Succs, b) {
			return fmt.Errorf("b%d does not lead here", p.Index)
		}
	}
	for _, s := range b.Succs {
		if !slices.Contains(s.Preds, b) {
			return fmt.Errorf("missing from the predecessors of b%d", s.Index)
		}
		if s.Index <= i && (b.Loop == nil || b.Loop.Latch() != b || b.Loop.Header() != s) {
			return fmt.Errorf("goes back to b%d but is not its latch", s.Index)
		}
	}
	return nil
}

func (k *Kernel) wellTyped(in *Instr) bool {
	takes := func(types ...Type) bool {
		return slices.EqualFunc(in.Args, types, func(arg *Instr, t Type) bool { return arg.Type == t })
	}
	all := func(args []*Instr, t Type) bool {
		return !slices.ContainsFunc(args, func(arg *Instr) bool { return arg.Type != t })
	}
	t, n := in.Type, len(in.Args)
	switch op := in.Op; {
	case op == Const:
		return in.Imm == t.Wrap(in.Imm) && (t != Ptr || in.Imm == 0)
	case op == Arg:
		return in.Imm < uint64(len(k.Params)) && k.Params[in.Imm].Type == t
	case op == Addr, op == Declare:
		return in.Var.Index < len(k.Vars) && k.Vars[in.Var.Index] == in.Var
	case op == Shl, op == Shr:
		return n == 2 && in.Args[0].Type == t && in.Args[1].Type.Integer()
	case op.IsComparison():
		return n == 2 && t == Bool && all(in.Args, in.Args[0].Type)
	case op.IsBinary():
		return takes(t, t)
	case op == Neg, op == Not, op == Reverse, op == Reduce, op == InclusiveScan, op == ExclusiveScan:
		return takes(t)
	case op.IsUnary(), op == CheckDivisor, op == CheckShift:
		return n == 1
	case op == Select:
		return takes(Bool, t, t)
	case op == Math, op == Phi:
		return all(in.Args, t)
	case op == Offset:
		return t == Ptr && takes(Ptr, I64)
	case op == Member, op == Members, op == Barrier, op == Fence, op == Jump, op == Return:
		return n == 0
	case op.IsQuery():
		return t == I64 && takes(I64)
	case op == Extract:
		return n == 1 && (in.Args[0].Op == PipeRead || in.Args[0].Op == Load && in.Imm < in.Args[0].Imm)
	case op == Load:
		return takes(Ptr) && in.Imm > 0
	case op == CheckAligned, op == AtomicLoad, op == PipeRead:
		return takes(Ptr)
	case op.IsCheck():
		return takes(I64, I64)
	case op == Store, op == AtomicStore:
		return n > 1 && in.Args[0].Type == Ptr && all(in.Args[1:], in.Args[1].Type)
	case op == AtomicCAS:
		return takes(Ptr, t, t)
	case op.IsAtomic():
		return takes(Ptr, t)
	case op == Shuffle:
		return takes(t, I64)
	case op == Attribute:
		return n > 0 && in.Args[0].Op == Const && all(in.Args[1:], Ptr)
	case op == Branch:
		return takes(Bool)
	}
	return true
}
