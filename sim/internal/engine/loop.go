package engine

// This file has loops for the common arithmetic. The rest goes through ir.Eval, which they must agree with.

import (
	"math"

	"lanebook/internal/compiler/ir"
)

// A loop sets d[i] from x[i] and y[i], which are at least as long.
type loop func(d, x, y []uint64)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// loops has a loop, or nil, for each operation on one type.
type loops [ir.NumOps]loop

func loopFor(code ir.Op, from, to ir.Type, imm uint64) loop {
	var f loop
	switch {
	case code == ir.Offset:
		return func(d, x, y []uint64) { offsetBy(d, x, y, imm) }
	case from == ir.Ptr:
		return func(d, x, y []uint64) {
			for i := range d {
				d[i] = ir.Eval(code, ir.U64, ir.Bool, uint64(Pointer(x[i]).Address()), uint64(Pointer(y[i]).Address()))
			}
		}
	case code == ir.Convert && from.Integer() && to.Integer():
		f = intLoop(code, to)
	case code == ir.Convert && from.Signed() && to == ir.F32:
		f = signedToF32
	case code == ir.Convert, code == ir.Bitcast:
	case from == ir.F32:
		f = loops{ir.Add: addF32, ir.Sub: subF32, ir.Mul: mulF32, ir.Div: divF32, ir.Lt: ltF32}[code]
	case from == ir.F64:
		f = loops{ir.Add: addF64, ir.Sub: subF64, ir.Mul: mulF64}[code]
	default:
		f = intLoop(code, from)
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

func intLoop(code ir.Op, t ir.Type) loop {
	signed := [...]func(ir.Op) loop{1: intLoopOf[int8], 2: intLoopOf[int16], 4: intLoopOf[int32], 8: intLoopOf[int64]}
	unsigned := [...]func(ir.Op) loop{1: intLoopOf[uint8], 2: intLoopOf[uint16], 4: intLoopOf[uint32], 8: intLoopOf[uint64]}
	if t.Signed() {
		return signed[t.Size()](code)
	}
	return unsigned[t.Size()](code)
}

func intLoopOf[T integer](code ir.Op) loop {
	return loops{
		ir.Convert: convert[T], ir.Add: add[T], ir.Sub: sub[T], ir.Mul: mul[T], ir.Div: div[T], ir.Rem: rem[T],
		ir.And: and, ir.Or: or, ir.Xor: xor, ir.Shl: shl[T], ir.Shr: shr[T], ir.Eq: eq, ir.Ne: ne, ir.Lt: lt[T], ir.Le: le[T],
	}[code]
}

func offsetBy(d, x, y []uint64, scale uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = x[i] + y[i]*scale
	}
}

func convert[T integer](d, x, _ []uint64) {
	for i, v := range x[:len(d)] {
		d[i] = uint64(T(v))
	}
}

func signedToF32(d, x, _ []uint64) {
	for i, v := range x[:len(d)] {
		d[i] = fromF32(float32(int64(v)))
	}
}

func f32(x uint64) float32     { return math.Float32frombits(uint32(x)) }
func fromF32(x float32) uint64 { return uint64(math.Float32bits(x)) }

func add[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = uint64(T(x[i] + y[i]))
	}
}

func sub[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = uint64(T(x[i] - y[i]))
	}
}

func mul[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = uint64(T(x[i] * y[i]))
	}
}

func shl[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = uint64(T(x[i] << y[i]))
	}
}

func shr[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = uint64(T(x[i]) >> y[i])
	}
}

func div[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		if d[i] = 0; y[i] != 0 {
			d[i] = uint64(T(x[i]) / T(y[i]))
		}
	}
}

func rem[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		if d[i] = 0; y[i] != 0 {
			d[i] = uint64(T(x[i]) % T(y[i]))
		}
	}
}

func and(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = x[i] & y[i]
	}
}

func or(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = x[i] | y[i]
	}
}

func xor(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = x[i] ^ y[i]
	}
}

func eq(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = ir.FromBool(x[i] == y[i])
	}
}

func ne(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = ir.FromBool(x[i] != y[i])
	}
}

func lt[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = ir.FromBool(T(x[i]) < T(y[i]))
	}
}

func le[T integer](d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = ir.FromBool(T(x[i]) <= T(y[i]))
	}
}

func addF32(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = fromF32(f32(x[i]) + f32(y[i]))
	}
}

func subF32(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = fromF32(f32(x[i]) - f32(y[i]))
	}
}

func mulF32(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = fromF32(f32(x[i]) * f32(y[i]))
	}
}

func divF32(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = fromF32(f32(x[i]) / f32(y[i]))
	}
}

func ltF32(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = ir.FromBool(f32(x[i]) < f32(y[i]))
	}
}

func addF64(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = math.Float64bits(math.Float64frombits(x[i]) + math.Float64frombits(y[i]))
	}
}

func subF64(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = math.Float64bits(math.Float64frombits(x[i]) - math.Float64frombits(y[i]))
	}
}

func mulF64(d, x, y []uint64) {
	x, y = x[:len(d)], y[:len(d)]
	for i := range d {
		d[i] = math.Float64bits(math.Float64frombits(x[i]) * math.Float64frombits(y[i]))
	}
}
