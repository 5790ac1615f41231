package ir

import (
	"math"
	"math/bits"

	"lanebook/internal/kmath"
)

// Eval returns the result of a unary or binary operation whose first operand has type from
// and whose result has type to. It is the definition of the IR's arithmetic.
//
// It never fails: where a check would have stopped the work-item, the result is 0.
func Eval(op Op, from, to Type, x, y uint64) uint64 {
	switch {
	case op == Convert:
		return convert(from, to, x)
	case op == Bitcast:
		return to.Wrap(x)
	case from == F32:
		r, cond := evalFloat(op, math.Float32frombits(uint32(x)), math.Float32frombits(uint32(y)))
		return uint64(math.Float32bits(r)) | FromBool(cond)
	case from == F64:
		r, cond := evalFloat(op, math.Float64frombits(x), math.Float64frombits(y))
		return math.Float64bits(r) | FromBool(cond)
	case op == Shl:
		return to.Wrap(x << y)
	case op == Shr && from.Signed():
		return uint64(int64(x) >> y)
	case op == Shr:
		return x >> y
	case op == Not && from == Bool:
		return x ^ 1
	case op == MulHi || Reverse <= op && op <= TrailingZeros:
		return evalBits(op, 8*from.Size(), from.Bits().Wrap(x), y)
	case from.Signed():
		return to.Wrap(uint64(evalInt(op, int64(x), int64(y))))
	}
	return to.Wrap(evalInt(op, x, y))
}

// evalFloat returns a number or a condition, and zero for the other.
func evalFloat[T float32 | float64](op Op, x, y T) (T, bool) {
	switch op {
	case Add:
		return x + y, false
	case Sub:
		return x - y, false
	case Mul:
		return x * y, false
	case Div:
		return x / y, false
	case Min:
		return min(x, y), false
	case Max:
		return max(x, y), false
	case Neg:
		return -x, false
	}
	return 0, compare(op, x, y)
}

func evalInt[T int64 | uint64](op Op, x, y T) T {
	if y == 0 && (op == Div || op == Rem) {
		return 0
	}
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Rem:
		return x % y
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case AndNot:
		return x &^ y
	case Min:
		return min(x, y)
	case Max:
		return max(x, y)
	case Neg:
		return -x
	case Not:
		return ^x
	}
	return T(FromBool(compare(op, x, y)))
}

func compare[T int64 | uint64 | float32 | float64](op Op, x, y T) bool {
	switch op {
	case Eq:
		return x == y
	case Ne:
		return x != y
	case Lt:
		return x < y
	case Le:
		return x <= y
	}
	panic("ir: cannot evaluate " + op.String())
}

func evalBits(op Op, width int, x, y uint64) uint64 {
	switch op {
	case MulHi:
		hi, _ := bits.Mul64(x, y)
		return hi
	case Reverse:
		return bits.Reverse64(x) >> (64 - width)
	case OnesCount:
		return uint64(bits.OnesCount64(x))
	case LeadingZeros:
		return uint64(width - bits.Len64(x))
	}
	return uint64(min(width, bits.TrailingZeros64(x)))
}

// convert is Go's conversion. Go leaves open what a float too large for the integer type
// gives; here it saturates, and NaN gives 0, on every machine.
func convert(from, to Type, x uint64) uint64 {
	switch {
	case from.Float() && to.Float():
		return FromFloat(to, ToFloat(from, x))
	case from.Float():
		f := ToFloat(from, x)
		lo, hi := to.limits()
		switch {
		case math.IsNaN(f):
			return 0
		case f >= float64(hi):
			return hi
		case f <= float64(int64(lo)):
			return lo
		case to.Signed():
			return uint64(int64(f))
		}
		return uint64(f)
	case to == F32 && from.Signed(): // directly, since two roundings can differ from one
		return uint64(math.Float32bits(float32(int64(x))))
	case to == F32:
		return uint64(math.Float32bits(float32(x)))
	case to == F64 && from.Signed():
		return math.Float64bits(float64(int64(x)))
	case to == F64:
		return math.Float64bits(float64(x))
	}
	return to.Wrap(x)
}

// limits returns the least and the greatest value of a number type.
func (t Type) limits() (lo, hi uint64) {
	switch {
	case t.Float():
		return FromFloat(t, math.Inf(-1)), FromFloat(t, math.Inf(1))
	case t.Signed():
		hi = 1<<(8*t.Size()-1) - 1
		return ^hi, hi
	case t == Bool:
		return 0, 1
	}
	return 0, t.Wrap(math.MaxUint64)
}

// Identity returns the value of type t that op leaves others unchanged by.
func Identity(op Op, t Type) uint64 {
	lo, hi := t.limits()
	switch op {
	case Min:
		return hi
	case Max:
		return lo
	case Mul:
		return convert(I64, t, 1)
	case And:
		return lo | hi
	}
	return 0
}

// MathFunc returns the function that a Math instruction computes.
// An F32 is computed in float64 and then rounded.
func MathFunc(in *Instr) func(x, y, z uint64) uint64 {
	f, _, _ := kmath.Lookup(in.Text)
	t := in.Type
	return func(x, y, z uint64) uint64 { return FromFloat(t, f(ToFloat(t, x), ToFloat(t, y), ToFloat(t, z))) }
}

// Passes reports whether a check passes. For CheckAligned, x is the address and y is Imm.
func Passes(op Op, x, y uint64) bool {
	switch op {
	case CheckSlice:
		return x <= y && int64(y) >= 0
	case CheckDivisor:
		return x != 0
	case CheckShift:
		return int64(x) >= 0
	case CheckAligned:
		return x%y == 0
	}
	return x < y
}

// ToFloat returns the number that a value of a float type holds.
func ToFloat(t Type, x uint64) float64 {
	if t == F32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// FromFloat returns f as a value of a float type.
func FromFloat(t Type, f float64) uint64 {
	if t == F32 {
		return uint64(math.Float32bits(float32(f)))
	}
	return math.Float64bits(f)
}

// FromBool returns b as a value.
func FromBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Decode returns the value of type t at the start of b.
func Decode(t Type, b []byte) uint64 {
	var x uint64
	for i := range t.Size() {
		x |= uint64(b[i]) << (8 * i)
	}
	return t.Wrap(x)
}

// Encode puts a value of type t at the start of b.
func Encode(t Type, b []byte, x uint64) {
	for i := range t.Size() {
		b[i] = byte(x >> (8 * i))
	}
}

// Combiner returns the operation for a value of sim.Op, and whether there is one that applies to t.
func Combiner(op uint64, t Type) (Op, bool) {
	ops := []Op{Add, Min, Max, Mul, And, Or, Xor}
	if t.Float() {
		ops = ops[:4]
	}
	if op >= uint64(len(ops)) {
		return Invalid, false
	}
	return ops[op], true
}

// CombinerHelp is the remedy for an operation that [Combiner] refuses.
const CombinerHelp = "use sim.Plus, Minimum, Maximum or Multiplies, or on integers BitAnd, BitOr or BitXor"
