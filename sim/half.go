package sim

// This file has the floats of 16 bits. They are structs, so that Go's operators cannot be used on their bits by mistake.
// Each method rounds once, to the nearest even, and gives the same bits on the host and in a kernel.

import (
	"fmt"

	"lanebook/internal/compiler/native"
	"lanebook/internal/kmath"
)

type (
	// A Half is IEEE 754's binary16: SYCL's half. It has about 3 digits, and goes up to 65,504.
	// The operator == compares its bits; to compare values, use Float32.
	Half struct{ bits uint16 }

	// A BFloat16 has the range of a float32, and about 2 digits.
	BFloat16 struct{ bits uint16 }

	// A Half2 is two Halfs, on which a GPU works with one instruction. View gives a []Half as a []Half2.
	Half2 struct{ bits uint32 }

	// A BFloat162 is two BFloat16s, on which a GPU works with one instruction.
	BFloat162 struct{ bits uint32 }

	// Narrow is any float of 16 bits.
	Narrow interface{ Half | BFloat16 }
)

// NewHalf returns the Half that is nearest to x.
func NewHalf(x float32) Half {
	return Half{uint16(kmath.Float16.Encode(float64(x), kmath.NearestEven))}
}

// NewBFloat16 returns the BFloat16 that is nearest to x.
func NewBFloat16(x float32) BFloat16 {
	return BFloat16{uint16(kmath.BFloat16.Encode(float64(x), kmath.NearestEven))}
}

// NewHalf2 packs two values. low comes first in memory.
func NewHalf2(low, high Half) Half2 { return Half2{uint32(low.bits) | uint32(high.bits)<<16} }

// NewBFloat162 packs two values. low comes first in memory.
func NewBFloat162(low, high BFloat16) BFloat162 {
	return BFloat162{uint32(low.bits) | uint32(high.bits)<<16}
}

// narrow applies an operation of package native to the bits of some values.
func narrow[B uint16 | uint32](f kmath.Format, op string, x, y, z B) B {
	pair := uint64(^B(0)) > 0xffff
	return B(native.Float{Format: f, Pair: pair}.Function(op)(uint64(x), uint64(y), uint64(z)))
}

// Float32 returns the value of x, exactly.
func (x Half) Float32() float32 { return float32(kmath.Float16.Decode(uint64(x.bits))) }

// String prints the value of x.
func (x Half) String() string { return fmt.Sprint(x.Float32()) }

// Add returns x + y.
func (x Half) Add(y Half) Half { return Half{narrow(kmath.Float16, "add", x.bits, y.bits, 0)} }

// Sub returns x - y.
func (x Half) Sub(y Half) Half { return Half{narrow(kmath.Float16, "sub", x.bits, y.bits, 0)} }

// Mul returns x * y.
func (x Half) Mul(y Half) Half { return Half{narrow(kmath.Float16, "mul", x.bits, y.bits, 0)} }

// Min returns the lesser of x and y, and passes over a NaN.
func (x Half) Min(y Half) Half { return Half{narrow(kmath.Float16, "min", x.bits, y.bits, 0)} }

// Max returns the greater of x and y, and passes over a NaN.
func (x Half) Max(y Half) Half { return Half{narrow(kmath.Float16, "max", x.bits, y.bits, 0)} }

// FMA returns x*y + z without rounding the product.
func (x Half) FMA(y, z Half) Half { return Half{narrow(kmath.Float16, "fma", x.bits, y.bits, z.bits)} }

// Float32 returns the value of x, exactly.
func (x BFloat16) Float32() float32 { return float32(kmath.BFloat16.Decode(uint64(x.bits))) }

// String prints the value of x.
func (x BFloat16) String() string { return fmt.Sprint(x.Float32()) }

// Add returns x + y.
func (x BFloat16) Add(y BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "add", x.bits, y.bits, 0)}
}

// Sub returns x - y.
func (x BFloat16) Sub(y BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "sub", x.bits, y.bits, 0)}
}

// Mul returns x * y.
func (x BFloat16) Mul(y BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "mul", x.bits, y.bits, 0)}
}

// Min returns the lesser of x and y, and passes over a NaN.
func (x BFloat16) Min(y BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "min", x.bits, y.bits, 0)}
}

// Max returns the greater of x and y, and passes over a NaN.
func (x BFloat16) Max(y BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "max", x.bits, y.bits, 0)}
}

// FMA returns x*y + z without rounding the product.
func (x BFloat16) FMA(y, z BFloat16) BFloat16 {
	return BFloat16{narrow(kmath.BFloat16, "fma", x.bits, y.bits, z.bits)}
}

// Low returns the first of the two values.
func (x Half2) Low() Half { return Half{uint16(x.bits)} }

// High returns the second of the two values.
func (x Half2) High() Half { return Half{uint16(x.bits >> 16)} }

// String prints the two values.
func (x Half2) String() string { return fmt.Sprintf("[%v %v]", x.Low(), x.High()) }

// Add returns x + y, for each of the two.
func (x Half2) Add(y Half2) Half2 { return Half2{narrow(kmath.Float16, "add", x.bits, y.bits, 0)} }

// Sub returns x - y, for each of the two.
func (x Half2) Sub(y Half2) Half2 { return Half2{narrow(kmath.Float16, "sub", x.bits, y.bits, 0)} }

// Mul returns x * y, for each of the two.
func (x Half2) Mul(y Half2) Half2 { return Half2{narrow(kmath.Float16, "mul", x.bits, y.bits, 0)} }

// Min returns the lesser of x and y, and passes over a NaN, for each of the two.
func (x Half2) Min(y Half2) Half2 { return Half2{narrow(kmath.Float16, "min", x.bits, y.bits, 0)} }

// Max returns the greater of x and y, and passes over a NaN, for each of the two.
func (x Half2) Max(y Half2) Half2 { return Half2{narrow(kmath.Float16, "max", x.bits, y.bits, 0)} }

// FMA returns x*y + z without rounding the product, for each of the two.
func (x Half2) FMA(y, z Half2) Half2 {
	return Half2{narrow(kmath.Float16, "fma", x.bits, y.bits, z.bits)}
}

// Low returns the first of the two values.
func (x BFloat162) Low() BFloat16 { return BFloat16{uint16(x.bits)} }

// High returns the second of the two values.
func (x BFloat162) High() BFloat16 { return BFloat16{uint16(x.bits >> 16)} }

// String prints the two values.
func (x BFloat162) String() string { return fmt.Sprintf("[%v %v]", x.Low(), x.High()) }

// Add returns x + y, for each of the two.
func (x BFloat162) Add(y BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "add", x.bits, y.bits, 0)}
}

// Sub returns x - y, for each of the two.
func (x BFloat162) Sub(y BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "sub", x.bits, y.bits, 0)}
}

// Mul returns x * y, for each of the two.
func (x BFloat162) Mul(y BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "mul", x.bits, y.bits, 0)}
}

// Min returns the lesser of x and y, and passes over a NaN, for each of the two.
func (x BFloat162) Min(y BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "min", x.bits, y.bits, 0)}
}

// Max returns the greater of x and y, and passes over a NaN, for each of the two.
func (x BFloat162) Max(y BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "max", x.bits, y.bits, 0)}
}

// FMA returns x*y + z without rounding the product, for each of the two.
func (x BFloat162) FMA(y, z BFloat162) BFloat162 {
	return BFloat162{narrow(kmath.BFloat16, "fma", x.bits, y.bits, z.bits)}
}
