package ir

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Verify checks the invariants of a finished function: that blocks and edges agree, that each value is defined
// before its uses, and that each instruction fits its row of the table. An error is a fault of the compiler.
func (f *Func) Verify() error {
	seen := make([]*Instr, f.NumInstrs)
	place := make([]int, f.NumInstrs)
	for i, b := range f.Blocks {
		if err := f.verifyBlock(i, b); err != nil {
			return fmt.Errorf("b%d: %w", i, err)
		}
		for j, in := range b.Instrs {
			if in.ID >= len(seen) || seen[in.ID] != nil || in.Block != b {
				return fmt.Errorf("b%d: %s has a wrong id or block", i, in.Op)
			}
			seen[in.ID], place[in.ID] = in, j
		}
	}
	for in := range f.Instrs {
		for i, arg := range in.Args {
			user := in.UseBlock(i)
			defined := arg.ID < len(seen) && seen[arg.ID] == arg && arg.Type != Void
			if !defined || !arg.Block.Dominates(user) || in.Op != Phi && arg.Block == user && place[arg.ID] >= place[in.ID] {
				return fmt.Errorf("b%d: argument %d of %s is not defined before its use", in.Block.Index, i, in.Op)
			}
		}
		if !wellTyped(in) || !f.wellFormed(in) {
			return fmt.Errorf("b%d: %s has wrong operands", in.Block.Index, in.Op)
		}
	}
	return nil
}

func (f *Func) verifyBlock(i int, b *Block) error {
	if b.Index != i || len(b.Instrs) == 0 || (i == 0) != (len(b.Preds) == 0) {
		return errors.New("misnumbered, empty or unreachable")
	}
	phis := len(b.Phis())
	for j, in := range b.Instrs {
		switch {
		case in.Op.IsTransient():
			return fmt.Errorf("%s is left over", in.Op)
		case in.Op.IsTerminator() != (j == len(b.Instrs)-1), in.Op == Phi && j >= phis, in.Op.IsLeaf() && i > 0:
			return fmt.Errorf("%s is out of place", in.Op)
		case in.Op == Phi && len(in.Args) != len(b.Preds):
			return errors.New("phi does not match the predecessors")
		}
	}
	op := b.Terminator().Op
	if len(b.Succs) != map[Op]int{Jump: 1, Branch: 2}[op] || op == Branch && b.Succs[0] == b.Succs[1] {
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

// fixedType returns the one type for which a letter of a signature stands, or else Void.
func fixedType(letter byte) Type {
	return ['z']Type{'b': Bool, 'i': I64, 'w': U32, 'p': Ptr}[letter]
}

// wellTyped reports whether an instruction has the types that its signature asks for.
func wellTyped(in *Instr) bool {
	var shared Type // of the Ts
	matches := func(letter byte, t Type) bool {
		switch letter {
		case '?':
			return true
		case 'n':
			return t.Integer()
		case 'T':
			shared = cmp.Or(shared, t)
			return t == shared
		}
		return t == fixedType(letter)
	}
	letters, result := in.Op.Signature()
	letters, repeats := strings.CutSuffix(letters, "*")
	if len(in.Args) != len(letters) && (!repeats || len(in.Args) < len(letters)-1) {
		return false
	}
	for i, arg := range in.Args {
		if !matches(letters[min(i, len(letters)-1)], arg.Type) {
			return false
		}
	}
	return matches(result[0], in.Type)
}

// wellFormed reports whether an instruction's other fields make sense.
func (f *Func) wellFormed(in *Instr) bool {
	switch in.Op {
	case Const:
		return in.Imm == in.Type.Wrap(in.Imm) && (in.Type != Ptr || in.Imm == 0)
	case Arg:
		return in.Imm < uint64(len(f.Params)) && f.Params[in.Imm].Type == in.Type
	case Addr, Declare:
		return in.Var.Index < len(f.Vars) && f.Vars[in.Var.Index] == in.Var
	case Extract:
		from := in.Args[0]
		return from.Op == PipeRead || (from.Op == Load || from.Op == Across) && in.Imm < from.Imm
	case Load:
		return in.Imm > 0
	case Native:
		return in.Routine.Eval != nil && len(in.Args) <= 3
	case Across:
		return in.Routine.Exchange != nil && in.Imm > 0
	case Attribute:
		return in.Args[0].Op == Const
	}
	return true
}
