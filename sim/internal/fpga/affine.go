package fpga

// This file writes integers and addresses as sums, so that they can be compared.

import (
	"cmp"
	"encoding/binary"
	"slices"

	"lanebook/internal/compiler/ir"
)

// An affine is a constant plus a sum of terms.
type affine struct {
	terms  []term // in order
	offset int64
	shape  int // equal for equal terms
}

// A term is coef times x, and times y unless that is nil.
type term struct {
	x, y *node
	coef int64
}

// maxAffineTerms is the longest sum that is followed.
const maxAffineTerms = 12

func (t term) compare(u term) int {
	return cmp.Or(t.x.id-u.x.id, t.second()-u.second())
}

func (t term) second() int {
	if t.y == nil {
		return -1
	}
	return t.y.id
}

// changesIn reports whether t changes within r.
func (t term) changesIn(r *region) bool {
	return r.contains(t.x.home) || t.y != nil && r.contains(t.y.home)
}

// affine returns n as a sum. Like a C compiler, it assumes that indices of 32 bits or more do not overflow.
func (g *graph) affine(n *node) *affine {
	if n.form != nil {
		return n.form
	}
	f, ok := g.expand(n)
	if !ok || len(f.terms) > maxAffineTerms {
		f = affine{terms: []term{{x: n, coef: 1}}}
	}
	var key []byte
	for _, t := range f.terms {
		key = binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(key, int64(t.x.id)), int64(t.second())), t.coef)
	}
	if f.shape = g.shapes[string(key)]; f.shape == 0 {
		f.shape = len(g.shapes) + 1
		g.shapes[string(key)] = f.shape
	}
	n.form = &f
	return n.form
}

func (g *graph) expand(n *node) (affine, bool) {
	if n.constant() && n.typ.Integer() {
		return affine{offset: signed(n.typ, n.imm)}, true
	}
	if n.typ.Size() < 4 || n.typ.Float() {
		return affine{}, false
	}
	arg := func(i int) affine { return *g.affine(n.args[i]) }
	switch n.op {
	case ir.Add:
		return arg(0).plus(arg(1), 1), true
	case ir.Sub:
		return arg(0).plus(arg(1), -1), true
	case ir.Neg:
		return affine{}.plus(arg(0), -1), true
	case ir.Offset:
		return arg(0).plus(arg(1), int64(n.imm)), true
	case ir.Shl:
		if count := n.args[1]; count.constant() && count.imm < 32 {
			return affine{}.plus(arg(0), 1<<count.imm), true
		}
	case ir.Mul:
		return arg(0).times(arg(1))
	case ir.Convert:
		// An unsigned difference is meant to wrap.
		if from := n.args[0].typ; from.Integer() && from.Size() >= 4 {
			return arg(0), from != ir.U32 || arg(0).offset >= 0
		}
	}
	return affine{}, false
}

// plus returns f + scale*h.
func (f affine) plus(h affine, scale int64) affine {
	sum := affine{terms: slices.Clone(f.terms), offset: f.offset + scale*h.offset}
	for _, t := range h.terms {
		t.coef *= scale
		if i, found := slices.BinarySearchFunc(sum.terms, t, term.compare); found {
			sum.terms[i].coef += t.coef
		} else {
			sum.terms = slices.Insert(sum.terms, i, t)
		}
	}
	sum.terms = slices.DeleteFunc(sum.terms, func(t term) bool { return t.coef == 0 })
	return sum
}

// times returns f*h, unless a term would have three factors.
func (f affine) times(h affine) (affine, bool) {
	product := affine{}.plus(f, h.offset).plus(affine{terms: h.terms}, f.offset)
	for _, t := range f.terms {
		for _, u := range h.terms {
			if t.y != nil || u.y != nil {
				return affine{}, false
			}
			both := term{t.x, u.x, t.coef * u.coef}
			if both.x.id < both.y.id {
				both.x, both.y = both.y, both.x
			}
			product = product.plus(affine{terms: []term{both}}, 1)
		}
	}
	return product, true
}

// step returns what each iteration adds to n, if n is a counter: a phi that moves by the same amount each time.
func (g *graph) step(n *node) (affine, bool) {
	if n.op != ir.Phi || n.typ.Float() {
		return affine{}, false
	}
	by := g.affine(n.next).plus(*g.affine(n), -1)
	return by, !slices.ContainsFunc(by.terms, func(t term) bool { return t.changesIn(n.home) })
}

// stride returns how far f moves in each iteration of r, if that is a constant.
func (g *graph) stride(f *affine, r *region) (int64, bool) {
	var stride int64
	for _, t := range f.terms {
		if !t.changesIn(r) {
			continue
		}
		by, ok := g.step(t.x)
		if !ok || t.y != nil || len(by.terms) > 0 || t.x.home != r {
			return 0, false
		}
		stride += t.coef * by.offset
	}
	return stride, true
}

// itemStride returns how far f moves from one work-item to the next, if that is a constant.
func (d *Design) itemStride(f *affine) (int64, bool) {
	var stride int64
	for _, t := range f.terms {
		switch {
		case t.y == nil && d.fastestID(t.x):
			stride += t.coef
		case t.x.perItem || t.y != nil && t.y.perItem:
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
	for _, t := range f.terms {
		switch by, counts := g.step(t.x); {
		case t.x.typ == ir.Ptr && t.x.op != ir.Phi:
		case counts && t.y == nil && len(by.terms) == 0 && t.x.args[0].constant():
			grain = gcd(grain, t.coef*gcd(by.offset, int64(t.x.args[0].imm)))
		default:
			grain = gcd(grain, t.coef)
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
