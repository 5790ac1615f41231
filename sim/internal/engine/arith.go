package engine

// This file has loops for the common arithmetic. The rest goes through ir.Eval, which they must agree with.

import (
	"math"

	"lanebook/internal/ir"
)

// A loop sets d[i] from x[i] and y[i]. All three have one length.
type loop func(d, x, y []uint64)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

func (p *plan) arithmetic(in *ir.Instr) op {
	args := p.slots(in.Args)
	dst, a, b, c := p.slot[in.ID], args[0], args[min(1, len(args)-1)], args[len(args)-1]
	switch in.Op {
	case ir.Select:
		return func(g *Group, lanes Mask) {
			d, cond, x, y := g.rows[dst], g.rows[a], g.rows[b], g.rows[c]
			for i := range lanes.All {
				d[i] = y[i] ^ (x[i]^y[i])&-cond[i]
			}
		}
	case ir.Math:
		f := ir.MathFunc(in)
		return func(g *Group, lanes Mask) {
			d, x, y, z := g.rows[dst], g.rows[a], g.rows[b], g.rows[c]
			for i := range lanes.All {
				d[i] = f(x[i], y[i], z[i])
			}
		}
	}
	f := loopFor(in.Op, in.Args[0].Type, in.Type, in.Imm)
	return func(g *Group, lanes Mask) {
		d, x, y := g.rows[dst], g.rows[a], g.rows[b]
		for _, r := range lanes {
			f(d[r.Lo:r.Hi], x[r.Lo:r.Hi], y[r.Lo:r.Hi])
		}
	}
}

func loopFor(code ir.Op, from, to ir.Type, imm uint64) loop {
	var f loop
	switch {
	case from == ir.Ptr:
		return pointerLoop(code, imm)
	case code == ir.Convert && from.Integer() && to.Integer():
		f = intLoops(code, to)
	case code == ir.Convert, code == ir.Bitcast:
	case from == ir.F32:
		f = float32Loop(code)
	case from == ir.F64:
		f = float64Loop(code)
	default:
		f = intLoops(code, from)
	}
	if f != nil {
		return f
	}
	return func(d, x, y []uint64) {
		for i := range d {
			d[i] = ir.Eval(code, from, to, x[i], y[i])
		}
	}
}

func pointerLoop(code ir.Op, scale uint64) loop {
	if code == ir.Offset {
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = x[i] + y[i]*scale
			}
		}
	}
	return func(d, x, y []uint64) {
		for i := range d {
			d[i] = ir.Eval(code, ir.U64, ir.Bool, uint64(Pointer(x[i]).Address()), uint64(Pointer(y[i]).Address()))
		}
	}
}

func intLoops(code ir.Op, t ir.Type) loop {
	return [...]func(ir.Op) loop{
		ir.Bool: intLoop[uint8],
		ir.I8:   intLoop[int8], ir.I16: intLoop[int16], ir.I32: intLoop[int32], ir.I64: intLoop[int64],
		ir.U8: intLoop[uint8], ir.U16: intLoop[uint16], ir.U32: intLoop[uint32], ir.U64: intLoop[uint64],
	}[t](code)
}

func intLoop[T integer](code ir.Op) loop {
	switch code {
	case ir.Convert:
		return func(d, x, _ []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i]))
			}
		}
	case ir.Add:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i] + y[i]))
			}
		}
	case ir.Sub:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i] - y[i]))
			}
		}
	case ir.Mul:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i] * y[i]))
			}
		}
	case ir.And:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = x[i] & y[i]
			}
		}
	case ir.Xor:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = x[i] ^ y[i]
			}
		}
	case ir.Shl:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i] << y[i]))
			}
		}
	case ir.Shr:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = uint64(T(x[i]) >> y[i])
			}
		}
	case ir.Eq:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = ir.FromBool(x[i] == y[i])
			}
		}
	case ir.Lt:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = ir.FromBool(T(x[i]) < T(y[i]))
			}
		}
	}
	return nil
}

func f32(x uint64) float32     { return math.Float32frombits(uint32(x)) }
func fromF32(x float32) uint64 { return uint64(math.Float32bits(x)) }

func float32Loop(code ir.Op) loop {
	switch code {
	case ir.Add:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = fromF32(f32(x[i]) + f32(y[i]))
			}
		}
	case ir.Sub:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = fromF32(f32(x[i]) - f32(y[i]))
			}
		}
	case ir.Mul:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = fromF32(f32(x[i]) * f32(y[i]))
			}
		}
	}
	return nil
}

func float64Loop(code ir.Op) loop {
	switch code {
	case ir.Add:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = math.Float64bits(math.Float64frombits(x[i]) + math.Float64frombits(y[i]))
			}
		}
	case ir.Mul:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = math.Float64bits(math.Float64frombits(x[i]) * math.Float64frombits(y[i]))
			}
		}
	}
	return nil
}
