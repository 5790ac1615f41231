package analysis

// This file keeps integers and addresses as sums, so that they can be compared, folded and hoisted.
// Like a C compiler, it assumes that they do not overflow.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// An Atom is a value that a sum does not look into. Each model has its own, since each unrolls loops in its own way.
type Atom[T any] interface {
	comparable
	Compare(T) int
}

// A Sum is a constant plus multiples of atoms: an affine expression.
type Sum[T Atom[T]] struct {
	Terms  []Term[T] // in the order of their atoms, and none with a factor of 0
	Offset int64
}

// A Term is a multiple of an atom.
type Term[T Atom[T]] struct {
	Atom   T
	Factor int64
}

// Of returns the sum that is x alone.
func Of[T Atom[T]](x T) Sum[T] { return Sum[T]{Terms: []Term[T]{{x, 1}}} }

// Constant reports whether s has no terms.
func (s Sum[T]) Constant() bool { return len(s.Terms) == 0 }

// Variable returns s without its constant.
func (s Sum[T]) Variable() Sum[T] { return Sum[T]{Terms: s.Terms} }

// Times returns factor*s.
func (s Sum[T]) Times(factor int64) Sum[T] { return Sum[T]{}.Plus(s, factor) }

// Plus returns s + factor*other.
func (s Sum[T]) Plus(other Sum[T], factor int64) Sum[T] {
	terms := slices.Clone(s.Terms)
	for _, t := range other.Terms {
		i, found := slices.BinarySearchFunc(terms, t.Atom, func(t Term[T], x T) int { return t.Atom.Compare(x) })
		if !found {
			terms = slices.Insert(terms, i, Term[T]{Atom: t.Atom})
		}
		terms[i].Factor += factor * t.Factor
	}
	terms = slices.DeleteFunc(terms, func(t Term[T]) bool { return t.Factor == 0 })
	return Sum[T]{terms, s.Offset + factor*other.Offset}
}

// Linear returns the result of an operation on integers or pointers, if it is a sum of multiples of its operands.
// They are x and y, and imm is the instruction's.
func Linear[T Atom[T]](op ir.Op, imm uint64, x, y Sum[T]) (Sum[T], bool) {
	switch {
	case op == ir.Offset:
		return x.Plus(y, int64(imm)), true
	case op == ir.Add:
		return x.Plus(y, 1), true
	case op == ir.Sub:
		return x.Plus(y, -1), true
	case op == ir.Neg:
		return x.Times(-1), true
	case op == ir.Shl && y.Constant():
		return x.Times(1 << uint64(y.Offset)), true
	case op == ir.Mul && x.Constant():
		return y.Times(x.Offset), true
	case op == ir.Mul && y.Constant():
		return x.Times(y.Offset), true
	}
	return Sum[T]{}, false
}
