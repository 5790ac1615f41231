package codegen

// This file keeps integers and pointers as sums, and makes instructions of them only where they are used.

import (
	"cmp"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A value is a constant plus multiples of the results of ops. Any other value is one op, once.
type value = analysis.Sum[*Op]

// Compare orders the terms of a value.
func (op *Op) Compare(other *Op) int { return op.ID - other.ID }

// A masked is the low bits of a value.
type masked struct {
	value
	bits int
}

// maxTerms is the most that a sum has before it is computed.
const maxTerms = 8

func (e *emitter) operand(in *ir.Instr) *Op { return e.register(e.values[in.ID], in.Type) }

// register returns an op that computes v. It adds the terms that vary least first, so that their sum can leave a loop.
func (e *emitter) register(v value, t ir.Type) *Op {
	if v.Constant() {
		return e.pure(key{op: ir.Const, imm: v.Offset}, Op{})
	}
	terms := slices.Clone(v.Terms)
	slices.SortStableFunc(terms, func(a, b analysis.Term[*Op]) int {
		return cmp.Or(a.Atom.level().depth-b.Atom.level().depth, index(a.Factor != 1)-index(b.Factor != 1))
	})
	total, fresh := terms[0].Atom, false
	if f := terms[0].Factor; f != 1 {
		total, fresh = e.pure(key{op: ir.Mul, imm: f}, e.scaled(t, f), total), true
	}
	for _, next := range terms[1:] {
		total, fresh = e.pure(key{op: ir.Add, imm: next.Factor}, e.scaled(t, next.Factor), total, next.Atom), true
	}
	if v.Offset == 0 {
		return total
	}
	add := e.scaled(t, 1)
	if fresh { // the last instruction has room for a constant
		add = Op{}
	}
	return e.pure(key{op: ir.Offset, imm: v.Offset}, add, total)
}

// scaled returns the cost of adding a multiple of an integer to another.
func (e *emitter) scaled(t ir.Type, factor int64) Op {
	if bits.OnesCount64(uint64(max(factor, -factor))) != 1 {
		return e.multiply(t, sum)
	}
	op := e.simple(Any, t)
	op.role = sum
	return op
}

func (e *emitter) multiply(t ir.Type, r role) Op {
	op := Op{Pipe: Multiply, Count: 1, Latency: e.d.ArithmeticLatency, role: r}
	if t == ir.U64 {
		op.Count, op.Latency = 4, 4*op.Latency
	}
	return op
}

// simple returns the cost of an instruction for each word of t.
func (e *emitter) simple(p Pipe, t ir.Type) Op {
	n := 1 + index(t == ir.U64)
	return Op{Pipe: p, Count: n, Latency: n * e.d.ArithmeticLatency}
}

// linear returns the value of an operation on integers, if it is a sum of theirs.
func (e *emitter) linear(in *ir.Instr) (v value, ok bool) {
	x, y := e.values[in.Args[0].ID], e.values[in.Last().ID]
	v, ok = analysis.Linear(in.Op, in.Imm, x, y)
	integers := in.Type.Integer() && in.Args[0].Type.Integer() && (in.Type.Size() >= 4 || in.Args[0].Type == in.Type)
	switch op := in.Op; {
	case !integers && op != ir.Offset:
		return v, false
	case ok:
	case op == ir.Convert, op == ir.Bitcast:
		// The halves of a true 64-bit integer are computed as such.
		if v = x; (in.Type == ir.U64) != (in.Args[0].Type == ir.U64) {
			v = analysis.Of(e.operand(in.Args[0]))
		}
	case op == ir.Mul && in.Type.Signed():
		// Multiplying out lets the copies of an unrolled index share one product.
		a, b := e.register(x.Variable(), in.Type), e.register(y.Variable(), in.Type)
		v = analysis.Of(e.pure(key{op: ir.Mul}, e.multiply(in.Type, product), a, b)).Plus(analysis.Of(a), y.Offset).Plus(analysis.Of(b), x.Offset)
		v.Offset = x.Offset * y.Offset
	default:
		return v, false
	}
	if len(v.Terms) > maxTerms {
		offset := v.Offset
		v = analysis.Of(e.register(v.Variable(), in.Type))
		v.Offset = offset
	}
	return v, true
}

// low returns the low n bits of x. Masks within x that keep at least as many change nothing of those, and go.
func (e *emitter) low(x value, n int, t ir.Type) value {
	inner := value{Offset: x.Offset}
	for _, next := range x.Terms {
		if m := next.Atom.masked; m != nil && m.bits >= n && len(m.Terms) == 1 {
			inner = inner.Plus(m.value, next.Factor)
		} else {
			inner = inner.Plus(analysis.Of(next.Atom), next.Factor)
		}
	}
	mask := e.simple(Integer, ir.U32) // one word keeps all its bits, or none
	mask.masked = &masked{inner, n}
	return analysis.Of(e.pure(key{op: ir.And, imm: int64(n)}, mask, e.register(inner, t)))
}
