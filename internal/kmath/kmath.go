// Package kmath is the maths of kernels, which gives the same bits on every machine.
//
// Package math does not: some of its functions are in assembly, and the compiler may fuse
// a product with a sum in the others. Here every inexact product is either converted to
// float64, which forbids fusing, or is an explicit [math.FMA], which is exactly specified.
// From package math we use only what has one right answer, such as Sqrt and special cases.
//
// Each function reduces its argument and sums a Taylor series with some 60 bits or more,
// then rounds once, so it is within 1 ulp, and exact where the result can be.
package kmath

import "math"

// Lookup returns the function of package math with the given name, and how many
// arguments it takes; it ignores the others. It has every function from float64s to
// one float64 but the inverse error functions and the Bessel functions.
func Lookup(name string) (f func(x, y, z float64) float64, arity int, ok bool) {
	switch name {
	case "Abs": // this and the next work on bits, even those of a NaN
		return func(x, _, _ float64) float64 { return math.Abs(x) }, 1, true
	case "Copysign":
		return func(x, y, _ float64) float64 { return math.Copysign(x, y) }, 2, true
	case "FMA":
		return func(x, y, z float64) float64 { return canonical(math.FMA(x, y, z)) }, 3, true
	}
	if g, ok := unary[name]; ok {
		return func(x, _, _ float64) float64 { return canonical(g(x)) }, 1, true
	}
	if g, ok := binary[name]; ok {
		return func(x, y, _ float64) float64 { return canonical(g(x, y)) }, 2, true
	}
	return nil, 0, false
}

var unary = map[string]func(float64) float64{
	"Exp": exp, "Exp2": exp2, "Expm1": expm1, "Log": log, "Log2": log2, "Log10": log10, "Log1p": log1p, "Cbrt": cbrt,
	"Sin": sin, "Cos": cos, "Tan": tan, "Asin": asin, "Acos": acos, "Atan": atan,
	"Sinh": sinh, "Cosh": cosh, "Tanh": tanh, "Asinh": asinh, "Acosh": acosh, "Atanh": atanh,
	"Erf": erf, "Erfc": erfc, "Gamma": gamma,

	"Sqrt": math.Sqrt, "Floor": math.Floor, "Ceil": math.Ceil, "Trunc": math.Trunc,
	"Round": math.Round, "RoundToEven": math.RoundToEven, "Logb": math.Logb,
}

var binary = map[string]func(x, y float64) float64{
	"Pow": pow, "Atan2": atan2, "Hypot": hypot,

	"Mod": math.Mod, "Remainder": math.Remainder, "Max": math.Max, "Min": math.Min, "Dim": math.Dim, "Nextafter": math.Nextafter,
}

// canonical makes all NaNs one, since processors differ in the NaNs that they make.
func canonical(x float64) float64 {
	if math.IsNaN(x) {
		return math.NaN()
	}
	return x
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// tiny is so small that a function which starts as x, or as 1, has no other term that counts.
const tiny = 0x1p-60
