package fpga

// This file writes integers and addresses as sums, so that they can be compared.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// An affine is a constant plus a sum of terms.
type (
	affine = analysis.Sum[product]
	term   = analysis.Term[product]
)

// A product is x, times y unless that is nil.
type product struct{ x, y *node }

// maxAffineTerms is the longest sum that is followed.
const maxAffineTerms = 12

// Compare orders the terms of an affine.
func (p product) Compare(q product) int { return cmp.Or(p.x.id-q.x.id, p.second()-q.second()) }

func (p product) second() int {
	if p.y == nil {
		return -1
	}
	return p.y.id
}

// changesIn reports whether p changes within r.
func (p product) changesIn(r *region) bool {
	return r.contains(p.x.home) || p.y != nil && r.contains(p.y.home)
}

// affine returns n as a sum. Like a C compiler, it assumes that indices of 32 bits or more do not overflow.
func (g *graph) affine(n *node) *affine {
	if n.form == nil {
		f, ok := g.expand(n)
		if !ok || len(f.Terms) > maxAffineTerms {
			f = analysis.Of(product{x: n})
		}
		n.form = &f
	}
	return n.form
}

// shapeOf returns a number that is equal for sums that differ only in their constants.
func (g *graph) shapeOf(f *affine) int {
	var key []byte
	for _, t := range f.Terms {
		for _, x := range []int64{int64(t.Atom.x.id), int64(t.Atom.second()), t.Factor} {
			key = binary.AppendVarint(key, x)
		}
	}
	if g.shapes[string(key)] == 0 {
		g.shapes[string(key)] = len(g.shapes) + 1
	}
	return g.shapes[string(key)]
}

func (g *graph) expand(n *node) (affine, bool) {
	if n.constant() && n.typ.Integer() {
		return affine{Offset: n.typ.Int(n.imm)}, true
	}
	if n.typ.Size() < 4 || n.typ.Float() || !n.op.IsArithmetic() && n.op != ir.Offset {
		return affine{}, false
	}
	last := n.args[len(n.args)-1]
	x, y := *g.affine(n.args[0]), *g.affine(last)
	switch {
	case n.op == ir.Mul:
		return times(x, y)
	case n.op == ir.Convert:
		from := last.typ
		meantToWrap := from == ir.U32 && x.Offset < 0 // as an unsigned difference is
		return x, from.Integer() && from.Size() >= 4 && !meantToWrap
	case n.op == ir.Shl && (!last.constant() || last.imm >= 32):
		return affine{}, false
	}
	return analysis.Linear(n.op, n.imm, x, y)
}

// times returns f*h, unless a term would have three factors.
func times(f, h affine) (affine, bool) {
	sum := f.Times(h.Offset).Plus(h.Variable(), f.Offset)
	for _, t := range f.Terms {
		for _, u := range h.Terms {
			if t.Atom.y != nil || u.Atom.y != nil {
				return affine{}, false
			}
			both := product{t.Atom.x, u.Atom.x}
			if both.x.id < both.y.id {
				both.x, both.y = both.y, both.x
			}
			sum = sum.Plus(analysis.Of(both), t.Factor*u.Factor)
		}
	}
	return sum, true
}

// step returns what each iteration adds to n, if n is a counter: a phi that moves by the same amount each time.
func (g *graph) step(n *node) (affine, bool) {
	if n.op != ir.Phi || n.typ.Float() {
		return affine{}, false
	}
	by := g.affine(n.next).Plus(*g.affine(n), -1)
	return by, !slices.ContainsFunc(by.Terms, func(t term) bool { return t.Atom.changesIn(n.home) })
}

// stride returns how far f moves in each iteration of r, if that is a constant.
func (g *graph) stride(f *affine, r *region) (int64, bool) {
	var stride int64
	for _, t := range f.Terms {
		if !t.Atom.changesIn(r) {
			continue
		}
		by, ok := g.step(t.Atom.x)
		if !ok || t.Atom.y != nil || len(by.Terms) > 0 || t.Atom.x.home != r {
			return 0, false
		}
		stride += t.Factor * by.Offset
	}
	return stride, true
}

// itemStride returns how far f moves from one work-item to the next, if that is a constant.
func (d *Design) itemStride(f *affine) (int64, bool) {
	var stride int64
	for _, t := range f.Terms {
		switch {
		case t.Atom.y == nil && d.fastestID(t.Atom.x):
			stride += t.Factor
		case t.Atom.x.perItem || t.Atom.y != nil && t.Atom.y.perItem:
			return 0, false
		}
	}
	return stride, true
}

// fastestID reports whether n grows by one from each work-item to the next.
func (d *Design) fastestID(n *node) bool {
	return n.op == ir.Member || (n.op == ir.GlobalID || n.op == ir.LocalID) && n.args[0].is(uint64(len(d.kernel.Shape.Global)-1))
}

// grain returns the greatest number that divides all that can change in an address, or 0 if nothing can.
// Base pointers are aligned, and do not count.
func (g *graph) grain(f *affine) int64 {
	var grain int64
	for _, t := range f.Terms {
		switch by, counts := g.step(t.Atom.x); {
		case t.Atom.x.typ == ir.Ptr && t.Atom.x.op != ir.Phi:
		case counts && t.Atom.y == nil && len(by.Terms) == 0 && t.Atom.x.args[0].constant():
			grain = gcd(grain, t.Factor*gcd(by.Offset, int64(t.Atom.x.args[0].imm)))
		default:
			grain = gcd(grain, t.Factor)
		}
	}
	return grain
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a, 0)
}

// modulo is a%b without negative results.
func modulo(a, b int64) int64 { return (a%b + b) % b }
