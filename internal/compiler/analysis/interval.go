package analysis

// This file finds the least and the greatest value of each integer, for one launch that has no fault.
//
// It is abstract interpretation over intervals (Cousot and Cousot, 1977). The blocks are evaluated in order until
// nothing grows, and a loop's phi that does grow jumps to the next of a few bounds. Two more rounds then narrow what
// that has overshot. Each use of a value is cut to what the branches and the checks that dominate it allow.

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
)

// An Interval has the integers from Lo to Hi, both included. The upper half of a U64 counts as negative.
type Interval struct{ Lo, Hi int64 }

// Whole returns the interval of all values of an integer type.
func Whole(t ir.Type) Interval {
	if !t.Integer() || t == ir.U64 {
		t = ir.I64
	}
	lo, hi := t.Limits()
	return Interval{int64(lo), int64(hi)}
}

func point(x int64) Interval { return Interval{x, x} }

func nothing() Interval { return Interval{math.MaxInt64, math.MinInt64} }

func (r Interval) empty() bool { return r.Lo > r.Hi }

// Within reports whether all of r is in s.
func (r Interval) Within(s Interval) bool { return r.empty() || s.Lo <= r.Lo && r.Hi <= s.Hi }

// Has reports whether x is in r.
func (r Interval) Has(x int64) bool { return point(x).Within(r) }

func (r Interval) union(s Interval) Interval { return Interval{min(r.Lo, s.Lo), max(r.Hi, s.Hi)} }

func (r Interval) meet(s Interval) Interval {
	if r = (Interval{max(r.Lo, s.Lo), min(r.Hi, s.Hi)}); r.empty() {
		return nothing()
	}
	return r
}

// Apply returns the interval of a binary operation on integers of type t, and whether it surely does not wrap round.
// A shift by the type's width or more counts as wrapping, as does a division that may overflow.
func Apply(op ir.Op, t ir.Type, x, y Interval) (r Interval, exact bool) {
	whole := Whole(t)
	switch natural := x.Lo >= 0 && y.Lo >= 0; {
	case x.empty() || y.empty():
		return nothing(), true
	case op == ir.And && (x.Lo >= 0 || y.Lo >= 0):
		return Interval{0, int64(min(bound(x), bound(y)))}, true
	case op == ir.AndNot && x.Lo >= 0:
		return Interval{0, x.Hi}, true
	case (op == ir.Or || op == ir.Xor) && natural:
		return Interval{0, 1<<bits.Len64(uint64(x.Hi|y.Hi)) - 1}, true
	case op == ir.Rem && y.Lo > 0 && (x.Lo >= 0 || !t.Signed()):
		return Interval{0, int64(min(bound(x), uint64(y.Hi-1)))}, true
	case op == ir.Shr && x.Lo < 0 && t == ir.U64 && y.Lo > 0:
		return Interval{0, int64(uint64(math.MaxUint64) >> y.Lo)}, y.Hi < 64
	case t == ir.U64 && !natural:
		return whole, false
	}
	switch op {
	case ir.Min:
		return Interval{min(x.Lo, y.Lo), min(x.Hi, y.Hi)}, true
	case ir.Max:
		return Interval{max(x.Lo, y.Lo), max(x.Hi, y.Hi)}, true
	case ir.Div, ir.Rem:
		switch {
		case x.Lo == whole.Lo && y.Has(-1):
			return whole, false
		case op == ir.Div && y.Lo >= 0:
			return corners(t, x, Interval{max(1, y.Lo), max(1, y.Hi)}, (*big.Int).Quo)
		case op == ir.Div:
			return x.union(Interval{-x.Hi, -max(x.Lo, -math.MaxInt64)}), true
		case y.Lo >= 0:
			return x.union(point(0)).meet(Interval{-y.Hi, y.Hi}), true
		}
		return x.union(point(0)), true
	case ir.Shr:
		r = Interval{min(x.Lo, 0), max(x.Hi, 0)}
		if y.Lo >= 0 {
			r = Interval{min(x.Lo>>y.Lo, x.Lo>>y.Hi), max(x.Hi>>y.Lo, x.Hi>>y.Hi)}
		}
		return r, y.Within(Interval{0, int64(8*t.Size() - 1)})
	case ir.Shl:
		if y.Within(Interval{0, int64(8*t.Size() - 1)}) {
			return corners(t, x, y, func(z, x, n *big.Int) *big.Int { return z.Lsh(x, uint(n.Int64())) })
		}
	case ir.Add:
		return corners(t, x, y, (*big.Int).Add)
	case ir.Sub:
		return corners(t, x, y, (*big.Int).Sub)
	case ir.Mul:
		return corners(t, x, y, (*big.Int).Mul)
	}
	return whole, false
}

// bound returns the greatest of r, taken as unsigned.
func bound(r Interval) uint64 {
	if r.Lo < 0 {
		return math.MaxUint64
	}
	return uint64(r.Hi)
}

// corners is [Apply] for an operation that is monotonic in each operand.
func corners(t ir.Type, x, y Interval, op func(z, x, y *big.Int) *big.Int) (Interval, bool) {
	r := nothing()
	for _, a := range []int64{x.Lo, x.Hi} {
		for _, b := range []int64{y.Lo, y.Hi} {
			z := op(new(big.Int), big.NewInt(a), big.NewInt(b))
			if !z.IsInt64() || !Whole(t).Has(z.Int64()) {
				return Whole(t), false
			}
			r = r.union(point(z.Int64()))
		}
	}
	return r, true
}

// Intervals has the interval of each integer of a kernel.
type Intervals struct {
	kernel *ir.Kernel
	of     map[*ir.Instr]Interval
	limits map[*ir.Instr][]limit
}

// A limit says that lo + gap <= hi in the blocks that one dominates, or else along one edge.
type limit struct {
	lo, hi   *ir.Instr
	gap      int64
	natural  bool // lo is not negative
	from, to *ir.Block
}

// FindIntervals analyses a simplified kernel for its arguments and its range.
func FindIntervals(k *ir.Kernel) *Intervals {
	a := &Intervals{k, make(map[*ir.Instr]Interval), make(map[*ir.Instr][]limit)}
	for in := range k.Instrs {
		a.addLimits(in)
	}
	for grew := true; grew; {
		grew = false
		for in := range k.Instrs {
			old := a.value(in)
			if r := old.union(a.evaluate(in)); r != old {
				if in.Op == ir.Phi && !old.empty() {
					r = widen(old, r).meet(Whole(in.Type))
				}
				a.of[in], grew = r, true
			}
		}
	}
	for range 2 {
		for in := range k.Instrs {
			a.of[in] = a.evaluate(in).meet(a.value(in))
		}
	}
	return a
}

// widen moves each end of r that has left old out to the next bound.
func widen(old, r Interval) Interval {
	bounds := []int64{math.MinInt64, -1 << 40, -1 << 30, -1 << 16, -1, 0, 1 << 12, 1 << 20, 1 << 30, 1 << 40, math.MaxInt64}
	if i, found := slices.BinarySearch(bounds, r.Lo); r.Lo < old.Lo && !found {
		r.Lo = bounds[i-1]
	}
	if i, _ := slices.BinarySearch(bounds, r.Hi); r.Hi > old.Hi {
		r.Hi = bounds[i]
	}
	return r
}

// addLimits notes what a branch or a check says of its operands.
func (a *Intervals) addLimits(in *ir.Instr) {
	add := func(l limit) {
		a.limits[l.lo] = append(a.limits[l.lo], l)
		a.limits[l.hi] = append(a.limits[l.hi], l)
	}
	switch in.Op {
	case ir.CheckIndex, ir.CheckSlice:
		add(limit{in.Args[0], in.Args[1], int64(ir.FromBool(in.Op == ir.CheckIndex)), true, nil, in.Block})
	case ir.Branch:
		cond, succs := in.Args[0], in.Block.Succs
		if cond.Op != ir.Lt && cond.Op != ir.Le || !cond.Args[0].Type.Integer() {
			return
		}
		strict := int64(ir.FromBool(cond.Op == ir.Lt))
		add(limit{cond.Args[0], cond.Args[1], strict, false, in.Block, succs[0]})
		add(limit{cond.Args[1], cond.Args[0], 1 - strict, false, in.Block, succs[1]})
	}
}

func (a *Intervals) value(in *ir.Instr) Interval {
	switch r, ok := a.of[in]; {
	case !in.Type.Integer():
		return Whole(in.Type)
	case in.Op == ir.Const:
		return point(int64(in.Imm))
	case in.Op == ir.Arg:
		return point(int64(a.kernel.Args[in.Imm].Bits))
	case ok:
		return r
	}
	return nothing()
}

// At returns the interval of a value where a block uses it.
func (a *Intervals) At(in *ir.Instr, b *ir.Block) Interval { return a.along(in, b, nil) }

// along is At, for a value that goes on from b to next, if that is not nil.
func (a *Intervals) along(in *ir.Instr, b, next *ir.Block) Interval {
	r := a.value(in)
	if in.Op.IsLeaf() {
		return r
	}
	for _, l := range a.limits[in] {
		entered := l.from == nil || len(l.to.Preds) == 1
		if (!entered || !l.to.Dominates(b)) && (l.from != b || l.to != next || next == nil) {
			continue
		}
		lo, hi := a.value(l.lo), a.value(l.hi)
		switch {
		case lo.empty() || hi.empty():
			return nothing()
		case in.Type == ir.U64 && (lo.Lo < 0 || hi.Lo < 0):
		case in == l.hi:
			r = r.meet(Interval{min(lo.Lo, math.MaxInt64-1) + l.gap, math.MaxInt64})
		case l.natural:
			r = r.meet(Interval{0, max(hi.Hi, 0) - l.gap})
		default:
			r = r.meet(Interval{math.MinInt64, max(hi.Hi, math.MinInt64+1) - l.gap})
		}
	}
	return r
}

func (a *Intervals) evaluate(in *ir.Instr) Interval {
	arg := func(i int) Interval { return a.At(in.Args[i], in.Block) }
	whole := Whole(in.Type)
	switch op := in.Op; {
	case !in.Type.Integer():
	case op.IsLeaf():
		return a.value(in)
	case op == ir.Phi:
		r := nothing()
		for i, pred := range in.Block.Preds {
			r = r.union(a.along(in.Args[i], pred, in.Block))
		}
		return r
	case op == ir.Select:
		return arg(1).union(arg(2))
	case op == ir.Convert && in.Args[0].Type.Integer():
		if arg(0).Within(whole) {
			return arg(0)
		}
	case op == ir.Neg:
		r, _ := Apply(ir.Sub, in.Type, point(0), arg(0))
		return r
	case op.Unit() == ir.BitCounter:
		return Interval{0, 64}
	case op.IsBinary():
		r, _ := Apply(op, in.Type, arg(0), arg(1))
		return r
	case op.IsQuery():
		return a.query(in)
	}
	return whole
}

// query returns the interval of an id or a range.
func (a *Intervals) query(in *ir.Instr) Interval {
	shape := a.kernel.Shape
	if in.Op == ir.Member || in.Op == ir.Members {
		n := int64(shape.GroupSize())
		if in.Scope == ir.SubGroup {
			n = min(n, int64(shape.SubGroupSize))
		}
		return Interval{0, n - int64(ir.FromBool(in.Op == ir.Member))}
	}
	extents := map[ir.Op]ir.Op{ir.GlobalID: ir.GlobalRange, ir.LocalID: ir.LocalRange, ir.GroupID: ir.GroupRange}
	r := nothing()
	for dim := range shape.Global {
		if !a.value(in.Args[0]).Has(int64(dim)) {
			continue
		}
		if extent, id := extents[in.Op]; id {
			r = r.union(Interval{0, max(0, int64(shape.Extent(extent, dim))-1)})
		} else {
			r = r.union(point(int64(shape.Extent(in.Op, dim))))
		}
	}
	return r
}
