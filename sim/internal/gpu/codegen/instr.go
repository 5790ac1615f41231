package codegen

// This file gives each operation of the IR its instructions.

import (
	"math"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A routine is the cost of what takes many instructions: the cycles for which it keeps a scheduler busy, and its latency.
// The figures are the "pipe" lines of ../device/microbench/h100.txt, where simple arithmetic has a latency of 4.
type routine struct{ cycles, latency int }

func routines(name string) (single, double routine) {
	switch name {
	case "Div":
		return routine{17, 57}, routine{25, 125}
	case "Sqrt":
		return routine{12, 55}, routine{27, 93}
	case "Exp", "Exp2":
		return routine{9, 43}, routine{36, 151}
	case "Tanh":
		return routine{17, 58}, routine{61, 276} // not measured for a double: an exponential and a division
	case "Sin", "Cos", "Tan":
		return routine{54, 367}, routine{56, 231}
	case "Pow", "Gamma":
		return routine{69, 471}, routine{245, 795}
	}
	return routine{30, 92}, routine{100, 297} // the logarithm's, which stands for all the rest
}

// Division of integers, in two halves, of which the first depends on the divisor alone.
const (
	divideCycles, divideLatency         = 32, 139
	wideDivideCycles, wideDivideLatency = 120, 371
)

func (e *emitter) routine(r routine, t ir.Type) Op {
	op := Op{Count: r.cycles, Latency: r.latency * e.d.ArithmeticLatency / 4}
	if t == ir.F64 {
		op.Pipe, op.Count = Float64, (r.cycles+1)/2
	}
	return op
}

func (e *emitter) float(t ir.Type, r role) Op {
	if t == ir.F64 {
		return Op{Pipe: Float64, Count: 1, Latency: e.d.Float64Latency, role: r}
	}
	return Op{Pipe: Float32, Count: 1, Latency: e.d.ArithmeticLatency, role: r}
}

func (e *emitter) special() Op { return Op{Pipe: Special, Count: 1, Latency: e.d.SpecialLatency} }

func (e *emitter) instr(in *ir.Instr) value {
	switch op := in.Op; {
	case op == ir.Const && !in.Type.Float():
		return value{Offset: int64(in.Imm)}
	case op.IsLeaf(), op == ir.GlobalRange, op == ir.LocalRange, op == ir.GroupRange, op == ir.Members:
		return analysis.Of(e.placeIn(e.prog.Runs[0], &Op{Count: index(op == ir.Arg && in.Type == ir.Ptr)})) // mostly an operand as it is
	case op.IsQuery():
		k, ask := key{op: op, imm: int64(in.Scope)}, Op{Count: 1 + 2*index(op == ir.GlobalID), Latency: e.d.ArithmeticLatency}
		return analysis.Of(e.pure(k, ask, e.operands(in)...))
	case op == ir.Extract:
		return analysis.Of(e.pure(key{op: op, imm: int64(in.Imm)}, Op{}, e.operand(in.Args[0])))
	case op.IsAccess():
		return e.access(in)
	case op.IsCollective():
		return analysis.Of(e.collective(in))
	case op == ir.Fence:
		e.synchronise()
		return analysis.Of(e.keep(&Op{Count: 1, Latency: e.fenceLatency(in.Scope), Fence: true}))
	case op == ir.Print, op.IsPipe():
		return analysis.Of(e.keep(&Op{Count: 1, Args: e.operands(in)}))
	case !op.IsArithmetic() && op != ir.Select && op != ir.Math && op != ir.Offset:
		panic(op.Unhandled("the GPU model"))
	}
	if v, ok := e.fold(in); ok {
		return v
	}
	if v, ok := e.linear(in); ok {
		return v
	}
	return e.arithmetic(in)
}

// fenceLatency is a round trip to the memory that the scope shares.
func (e *emitter) fenceLatency(s ir.Scope) int {
	if s >= ir.Device {
		return e.d.L2Latency
	}
	return e.d.LocalLatency
}

func (e *emitter) operands(in *ir.Instr) []*Op {
	ops := make([]*Op, len(in.Args))
	for i, arg := range in.Args {
		ops[i] = e.operand(arg)
	}
	return ops
}

// fold evaluates what unrolling has made constant.
func (e *emitter) fold(in *ir.Instr) (value, bool) {
	if cond := e.values[in.Args[0].ID]; in.Op == ir.Select && cond.Constant() {
		return e.values[in.Args[1+index(cond.Offset == 0)].ID], true
	}
	x, ok := in.Fold(e.constant)
	if ok && in.Type.Float() {
		return analysis.Of(e.placeIn(e.prog.Runs[0], new(Op))), true
	}
	return value{Offset: int64(x)}, ok
}

// constant returns the value of an integer that has been translated, if it is a constant.
func (e *emitter) constant(in *ir.Instr) (uint64, bool) {
	return uint64(e.values[in.ID].Offset), e.essential[in.ID] && e.values[in.ID].Constant()
}

func (e *emitter) arithmetic(in *ir.Instr) value {
	t, k := in.Last().Type, key{op: in.Op, typ: in.Type}
	if in.Op.Unit() == ir.Shifter {
		t = in.Type
	}
	x, y := e.values[in.Args[0].ID], e.values[in.Last().ID]
	powerOfTwo := func(n int64) bool { return y.Constant() && bits.OnesCount64(uint64(n)) == 1 }
	cost := e.simple(Integer, t)
	switch op := in.Op; {
	case op == ir.Bitcast, op == ir.Neg, op == ir.Not && t == ir.Bool: // part of the instruction that uses it
		cost = Op{}
	case op == ir.Math:
		cost, k.text = e.math(in), in.Text
	case op == ir.Convert && (t.Float() || in.Type.Float()):
		cost = e.special()
	case op == ir.Select:
	case isRsqrt(in):
		return analysis.Of(e.pure(key{op: ir.Math, text: "Rsqrt"}, e.special(), e.operand(in.Args[1].Args[0])))
	case t.Float():
		cost = e.floatOp(in)
	case op == ir.And && powerOfTwo(y.Offset+1), op == ir.Rem && powerOfTwo(y.Offset):
		return e.low(x, bits.Len64(uint64(y.Offset)-ir.FromBool(op == ir.Rem)), t)
	case op == ir.Div && powerOfTwo(y.Offset):
	case (op == ir.Div || op == ir.Rem) && y.Constant(): // a multiplication by the reciprocal, and corrections
		cost = e.multiply(t, plain)
		cost.Count, cost.Latency = 2*cost.Count+index(op == ir.Rem), 3*cost.Latency
	case op == ir.Div || op == ir.Rem:
		half := routine{divideCycles / 2, divideLatency / 2}
		if t == ir.U64 {
			half = routine{wideDivideCycles / 2, wideDivideLatency / 2}
		}
		reciprocal := e.pure(key{op: ir.Div, text: "reciprocal"}, e.routine(half, t), e.operand(in.Args[1]))
		quotient := e.pure(key{op: ir.Div}, e.routine(half, t), e.operand(in.Args[0]), reciprocal)
		return analysis.Of(e.pure(key{op: op, text: "result"}, Op{}, quotient))
	case op.Unit() == ir.Multiplier:
		cost = e.multiply(t, product)
	case op.Unit() == ir.BitCounter, op.Unit() == ir.BitReverser:
		cost = e.special()
	}
	return analysis.Of(e.pure(k, cost, e.operands(in)...))
}

// isRsqrt reports whether in is what sim.Rsqrt makes of a float32, for which there is one instruction.
func isRsqrt(in *ir.Instr) bool {
	x, y := in.Args[0], in.Last()
	return in.Op == ir.Div && in.Type == ir.F32 && x.Op == ir.Const && ir.ToFloat(x.Type, x.Imm) == 1 && y.Op == ir.Math && y.Text == "Sqrt"
}

func (e *emitter) floatOp(in *ir.Instr) Op {
	t := in.Args[0].Type
	exponent := func(arg *ir.Instr) (int, bool) {
		fraction, n := math.Frexp(ir.ToFloat(t, arg.Imm))
		return n - 1, arg.Op == ir.Const && fraction == 0.5
	}
	scales := func(arg *ir.Instr) bool {
		n, ok := exponent(arg)
		return ok && t == ir.F32 && -3 <= n && n <= 3
	}
	switch in.Op {
	case ir.Add, ir.Sub:
		return e.float(t, sum)
	case ir.Mul:
		if slices.ContainsFunc(in.Args, scales) {
			return e.float(t, scaling)
		}
		return e.float(t, product)
	case ir.Div:
		if _, exact := exponent(in.Args[1]); exact {
			return e.float(t, product)
		}
		return e.function("Div", t)
	}
	if t == ir.F64 {
		return e.float(t, plain)
	}
	return e.simple(Integer, t)
}

func (e *emitter) math(in *ir.Instr) Op {
	switch in.Text {
	case "Abs":
		return Op{}
	case "FMA", "Max", "Min", "Dim", "Copysign":
		return e.float(in.Type, plain)
	case "Floor", "Ceil", "Trunc", "Round", "RoundToEven":
		return e.special()
	}
	return e.function(in.Text, in.Type)
}

func (e *emitter) function(name string, t ir.Type) Op {
	single, double := routines(name)
	if t == ir.F64 {
		return e.routine(double, t)
	}
	return e.routine(single, t)
}

// collective emits a barrier or a group algorithm. Sub-groups exchange values by shuffles, and meet through local memory.
func (e *emitter) collective(in *ir.Instr) *Op {
	if in.Op == ir.Barrier {
		return e.barrier(in.Scope)
	}
	x := e.operand(in.Args[0])
	switch {
	case in.Op == ir.Reduce, in.Op == ir.InclusiveScan, in.Op == ir.ExclusiveScan:
		return e.combine(x, in.Type, in.Scope)
	case in.Op != ir.Shuffle:
		panic(in.Op.Unhandled("the GPU model"))
	case in.Scope != ir.SubGroup:
		return e.exchange(x)
	}
	op := e.shuffle(x, in.Type)
	for _, t := range e.values[in.Args[1].ID].Terms { // the instruction adds a constant to the lane itself
		op.Args = append(op.Args, t.Atom)
	}
	return op
}

func (e *emitter) barrier(s ir.Scope, args ...*Op) *Op {
	if e.synchronise(); s == ir.SubGroup {
		return e.keep(&Op{Count: 1, Fence: true, Args: args})
	}
	subGroups := (e.k.Shape.GroupSize()-1)/e.k.Shape.SubGroupSize + 1
	return e.keep(&Op{Pipe: Barrier, Count: 1, Latency: e.d.BarrierLatency + subGroups*e.d.BarrierCycles, Fence: true, Args: args})
}

func (e *emitter) shuffle(x *Op, t ir.Type) *Op {
	return e.keep(&Op{Pipe: Shuffle, Count: 1 + index(t == ir.F64 || t == ir.U64), Latency: e.d.ShuffleLatency, Args: []*Op{x}})
}

// exchange passes a value through local memory.
func (e *emitter) exchange(x *Op) *Op {
	store := e.keep(&Op{Pipe: Shuffle, Count: 1, Args: []*Op{x}})
	return e.keep(&Op{Pipe: Shuffle, Count: 1, Latency: e.d.LocalLatency, Args: []*Op{e.barrier(ir.Group, store)}})
}

// combine emits a reduction or a scan, as a tree in each sub-group and then one over their results.
func (e *emitter) combine(x *Op, t ir.Type, s ir.Scope) *Op {
	tree := func(members int) {
		for range bits.Len(uint(members - 1)) {
			add := e.simple(Any, t)
			if t.Float() {
				add = e.float(t, plain)
			}
			add.Args = []*Op{x, e.shuffle(x, t)}
			x = e.place(&add)
		}
	}
	width, size := e.k.Shape.SubGroupSize, e.k.Shape.GroupSize()
	if tree(min(width, size)); s != ir.SubGroup && size > width {
		x = e.exchange(x)
		tree((size-1)/width + 1)
	}
	return x
}
