package codegen

// This file gives each operation of the IR its instructions.

import (
	"math"
	"math/bits"
	"slices"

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
		return value{offset: int64(in.Imm)}
	case op.IsLeaf(), op == ir.GlobalRange, op == ir.LocalRange, op == ir.GroupRange, op == ir.Members:
		return of(e.placeIn(e.prog.Runs[0], &Op{Count: index(op == ir.Arg && in.Type == ir.Ptr)})) // mostly an operand as it is
	case op.IsQuery():
		k, ask := key{op: op, imm: int64(in.Scope)}, Op{Count: 1 + 2*index(op == ir.GlobalID), Latency: e.d.ArithmeticLatency}
		return of(e.pure(k, ask, e.operands(in)...))
	case op == ir.Extract:
		return of(e.pure(key{op: op, imm: int64(in.Imm)}, Op{}, e.operand(in.Args[0])))
	case op.IsAccess():
		return e.access(in)
	case op.IsCollective():
		return of(e.collective(in))
	case op == ir.Fence:
		e.synchronise()
		return of(e.keep(&Op{Count: 1, Latency: e.fenceLatency(in.Scope), Fence: true}))
	case !op.IsPure():
		return of(e.keep(&Op{Count: 1, Args: e.operands(in)}))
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
	x, y := e.values[in.Args[0].ID], e.values[in.Args[len(in.Args)-1].ID]
	switch {
	case !x.constant():
	case in.Op == ir.Select:
		return e.values[in.Args[1+index(x.offset == 0)].ID], true
	case !y.constant() || !in.Op.IsBinary() && !in.Op.IsUnary():
	case in.Type.Float():
		return of(e.placeIn(e.prog.Runs[0], new(Op))), true
	default:
		return value{offset: int64(ir.Eval(in.Op, in.Args[0].Type, in.Type, uint64(x.offset), uint64(y.offset)))}, true
	}
	return value{}, false
}

func (e *emitter) arithmetic(in *ir.Instr) value {
	t, k := in.Args[len(in.Args)-1].Type, key{op: in.Op, typ: in.Type}
	if in.Op == ir.Shl || in.Op == ir.Shr {
		t = in.Type
	}
	x, y := e.values[in.Args[0].ID], e.values[in.Args[len(in.Args)-1].ID]
	powerOfTwo := func(n int64) bool { return y.constant() && bits.OnesCount64(uint64(n)) == 1 }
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
		return of(e.pure(key{op: ir.Math, text: "Rsqrt"}, e.special(), e.operand(in.Args[1].Args[0])))
	case t.Float():
		cost = e.floatOp(in)
	case op == ir.And && powerOfTwo(y.offset+1), op == ir.Rem && powerOfTwo(y.offset):
		return e.low(x, bits.Len64(uint64(y.offset)-ir.FromBool(op == ir.Rem)), t)
	case op == ir.Div && powerOfTwo(y.offset):
	case (op == ir.Div || op == ir.Rem) && y.constant(): // a multiplication by the reciprocal, and corrections
		cost = e.multiply(t, plain)
		cost.Count, cost.Latency = 2*cost.Count+index(op == ir.Rem), 3*cost.Latency
	case op == ir.Div || op == ir.Rem:
		half := routine{divideCycles / 2, divideLatency / 2}
		if t == ir.U64 {
			half = routine{wideDivideCycles / 2, wideDivideLatency / 2}
		}
		reciprocal := e.pure(key{op: ir.Div, text: "reciprocal"}, e.routine(half, t), e.operand(in.Args[1]))
		quotient := e.pure(key{op: ir.Div}, e.routine(half, t), e.operand(in.Args[0]), reciprocal)
		return of(e.pure(key{op: op, text: "result"}, Op{}, quotient))
	case op == ir.Mul, op == ir.MulHi:
		cost = e.multiply(t, product)
	case op == ir.OnesCount, op == ir.LeadingZeros, op == ir.TrailingZeros, op == ir.Reverse:
		cost = e.special()
	}
	return of(e.pure(k, cost, e.operands(in)...))
}

// isRsqrt reports whether in is what sim.Rsqrt makes of a float32, for which there is one instruction.
func isRsqrt(in *ir.Instr) bool {
	x, y := in.Args[0], in.Args[len(in.Args)-1]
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
	if in.Op != ir.Shuffle {
		return e.combine(x, in.Type, in.Scope)
	}
	if in.Scope != ir.SubGroup {
		return e.exchange(x)
	}
	op := e.shuffle(x, in.Type)
	for _, t := range e.values[in.Args[1].ID].terms { // the instruction adds a constant to the lane itself
		op.Args = append(op.Args, t.op)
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
