package codegen

// This file keeps integers and pointers as sums, and makes instructions of them only where they are used.

import (
	"cmp"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
)

// A value is a constant plus multiples of the results of ops. Any other value is one op, once.
type value struct {
	terms  []term // by ascending Op.ID
	offset int64
}

type term struct {
	op     *Op
	factor int64
}

// A masked is the low bits of a value.
type masked struct {
	value
	bits int
}

// maxTerms is the most that a sum has before it is computed.
const maxTerms = 8

func of(op *Op) value { return value{terms: []term{{op, 1}}} }

func (v value) constant() bool { return len(v.terms) == 0 }

// variable returns v without its constant.
func (v value) variable() value { return value{terms: v.terms} }

// plus returns v + factor*w.
func (v value) plus(w value, factor int64) value {
	all := slices.Clone(v.terms)
	for _, t := range w.terms {
		i, found := slices.BinarySearchFunc(all, t.op.ID, func(t term, id int) int { return t.op.ID - id })
		if !found {
			all = slices.Insert(all, i, term{op: t.op})
		}
		all[i].factor += factor * t.factor
	}
	return value{slices.DeleteFunc(all, func(t term) bool { return t.factor == 0 }), v.offset + factor*w.offset}
}

func (e *emitter) operand(in *ir.Instr) *Op { return e.register(e.values[in.ID], in.Type) }

// register returns an op that computes v. It adds the terms that vary least first, so that their sum can leave a loop.
func (e *emitter) register(v value, t ir.Type) *Op {
	if v.constant() {
		return e.pure(key{op: ir.Const, imm: v.offset}, Op{})
	}
	terms := slices.Clone(v.terms)
	slices.SortStableFunc(terms, func(a, b term) int {
		return cmp.Or(a.op.level().depth-b.op.level().depth, index(a.factor != 1)-index(b.factor != 1))
	})
	total, fresh := terms[0].op, false
	if f := terms[0].factor; f != 1 {
		total, fresh = e.pure(key{op: ir.Mul, imm: f}, e.scaled(t, f), total), true
	}
	for _, next := range terms[1:] {
		total, fresh = e.pure(key{op: ir.Add, imm: next.factor}, e.scaled(t, next.factor), total, next.op), true
	}
	if v.offset == 0 {
		return total
	}
	add := e.scaled(t, 1)
	if fresh { // the last instruction has room for a constant
		add = Op{}
	}
	return e.pure(key{op: ir.Offset, imm: v.offset}, add, total)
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
	x, y := e.values[in.Args[0].ID], e.values[in.Args[len(in.Args)-1].ID]
	switch op := in.Op; {
	case op == ir.Offset:
		v = x.plus(y, int64(in.Imm))
	case !in.Type.Integer() || !in.Args[0].Type.Integer() || in.Type.Size() < 4 && in.Args[0].Type != in.Type:
		return v, false
	case op == ir.Convert, op == ir.Bitcast:
		// The halves of a true 64-bit integer are computed as such.
		if v = x; (in.Type == ir.U64) != (in.Args[0].Type == ir.U64) {
			v = of(e.operand(in.Args[0]))
		}
	case op == ir.Add:
		v = x.plus(y, 1)
	case op == ir.Sub:
		v = x.plus(y, -1)
	case op == ir.Neg:
		v = v.plus(x, -1)
	case op == ir.Shl && y.constant():
		v = v.plus(x, 1<<uint64(y.offset))
	case op == ir.Mul && x.constant():
		v = v.plus(y, x.offset)
	case op == ir.Mul && y.constant():
		v = v.plus(x, y.offset)
	case op == ir.Mul && in.Type.Signed():
		// Multiplying out lets the copies of an unrolled index share one product.
		a, b := e.register(x.variable(), in.Type), e.register(y.variable(), in.Type)
		v = of(e.pure(key{op: ir.Mul}, e.multiply(in.Type, product), a, b)).plus(of(a), y.offset).plus(of(b), x.offset)
		v.offset = x.offset * y.offset
	default:
		return v, false
	}
	if len(v.terms) > maxTerms {
		offset := v.offset
		v = of(e.register(v.variable(), in.Type))
		v.offset = offset
	}
	return v, true
}

// low returns the low n bits of x. Masks within x that keep at least as many change nothing of those, and go.
func (e *emitter) low(x value, n int, t ir.Type) value {
	inner := value{offset: x.offset}
	for _, next := range x.terms {
		if m := next.op.masked; m != nil && m.bits >= n && len(m.terms) == 1 {
			inner = inner.plus(m.value, next.factor)
		} else {
			inner = inner.plus(of(next.op), next.factor)
		}
	}
	mask := e.simple(Integer, ir.U32) // one word keeps all its bits, or none
	mask.masked = &masked{inner, n}
	return of(e.pure(key{op: ir.And, imm: int64(n)}, mask, e.register(inner, t)))
}
