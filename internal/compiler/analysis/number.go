package analysis

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// This file finds which values are equal, which are uniform, and which pointers may meet.
//
// Values are numbered in one pass, so that equal expressions of equal values get equal numbers.

// A place is the bytes that an access moves.
type place struct {
	base, index int // the numbers of a pointer and of what is added to it, or -1
	scale       uint64
	offset      int64
	size        int64
}

// A Numbering gives equal numbers to values that are computed alike.
type Numbering struct {
	number []int // by Instr.ID
	known  map[Expression]int
}

// An Expression identifies what a pure instruction or a check computes.
type Expression struct {
	op    ir.Op
	typ   ir.Type
	scope ir.Scope
	args  [3]int
	imm   uint64
	text  string
}

// ExpressionOf returns the expression of in, given a number for each argument.
func ExpressionOf(in *ir.Instr, number func(arg *ir.Instr) int) Expression {
	e := Expression{op: in.Op, typ: in.Type, scope: in.Scope, imm: in.Imm}
	for i, arg := range in.Args {
		e.args[i] = number(arg)
	}
	if in.Op == ir.Math {
		e.text = in.Text
	} else if in.Routine != nil {
		e.text = in.Routine.Name
	}
	return e
}

// Number numbers the values of f, as if no load gave another value than the last of its place.
func Number(f *ir.Func) *Numbering {
	n := newNumbering(f)
	loads := make(map[place]int)
	for in := range f.Instrs {
		n.add(in)
		if in.Op != ir.Load {
			continue
		}
		if first, ok := loads[n.place(in)]; ok {
			n.number[in.ID] = first
		} else {
			loads[n.place(in)] = in.ID
		}
	}
	return n
}

func newNumbering(f *ir.Func) *Numbering {
	return &Numbering{number: make([]int, f.NumInstrs), known: make(map[Expression]int)}
}

// add numbers in, whose arguments have their numbers.
func (n *Numbering) add(in *ir.Instr) {
	n.number[in.ID] = in.ID
	if !in.Op.IsPure() || in.Op == ir.Phi || in.Op == ir.Addr {
		return
	}
	e := ExpressionOf(in, func(arg *ir.Instr) int { return n.number[arg.ID] })
	switch in.Op {
	case ir.Add, ir.Mul, ir.And, ir.Or, ir.Xor:
		slices.Sort(e.args[:2])
	}
	if first, ok := n.known[e]; ok {
		n.number[in.ID] = first
	} else {
		n.known[e] = in.ID
	}
}

// Same reports whether two values are computed alike.
func (n *Numbering) Same(x, y *ir.Instr) bool { return n.number[x.ID] == n.number[y.ID] }

// SamePlace reports whether a work-item moves the same bytes in two accesses.
func (n *Numbering) SamePlace(a, b *ir.Instr) bool { return n.place(a) == n.place(b) }

// place takes an access's address apart, into a base, at most one scaled index, and a constant.
func (n *Numbering) place(access *ir.Instr) place {
	at := place{index: -1, size: access.Width()}
	p := access.Args[0]
	for ; p.Op == ir.Offset && at.index < 0; p = p.Args[0] {
		index := p.Args[1]
		if index.Op == ir.Const {
			at.offset += int64(index.Imm * p.Imm)
			continue
		}
		for index.Op == ir.Add {
			i := slices.IndexFunc(index.Args, func(x *ir.Instr) bool { return x.Op == ir.Const })
			if i < 0 {
				break
			}
			at.offset += int64(index.Args[i].Imm * p.Imm)
			index = index.Args[1-i]
		}
		at.index, at.scale = n.number[index.ID], p.Imm
	}
	at.base = n.number[p.ID]
	return at
}

// MayShare reports whether a compiler must allow for pointers with the given [ir.Instr.Roots] to reach one object.
// With restrict, the kernel's parameters do not overlap.
func MayShare(a, b []*ir.Instr, restrict bool) bool {
	for _, x := range a {
		for _, y := range b {
			if x == y || !x.Op.IsLeaf() || !y.Op.IsLeaf() || x.Op == ir.Arg && y.Op == ir.Arg && !restrict {
				return true
			}
		}
	}
	return false
}

// Uniform reports whether a value is plainly the same throughout a work-group.
func Uniform(in *ir.Instr) bool {
	atom := func(in *ir.Instr) bool { return in.Op.IsUniform() }
	return madeOf(in, 8, atom, func(op ir.Op) bool { return op.IsArithmetic() || op == ir.Offset })
}
