// Package number reads and compares numbers of any type, as the interpreter hands them over.
package number

import (
	"fmt"
	"math"
	"reflect"

	"lanebook/internal/ir"
)

// TypeOf returns the IR's type for a number.
func TypeOf(t reflect.Type) ir.Type {
	return [...]ir.Type{
		reflect.Int: ir.I64, reflect.Int8: ir.I8, reflect.Int16: ir.I16, reflect.Int32: ir.I32, reflect.Int64: ir.I64,
		reflect.Uint: ir.U64, reflect.Uint8: ir.U8, reflect.Uint16: ir.U16, reflect.Uint32: ir.U32, reflect.Uint64: ir.U64,
		reflect.Float32: ir.F32, reflect.Float64: ir.F64,
	}[t.Kind()]
}

// BitsOf returns a number as the IR holds it.
func BitsOf(v reflect.Value) uint64 {
	switch {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	}
	return ir.FromFloat(TypeOf(v.Type()), v.Float())
}

// Mismatch returns the first element of got that is not within a tolerance of want's, and words that. If there is none, text is "".
// The slices are equally long, and the user calls got by the given name.
func Mismatch(name string, got, want reflect.Value, tolerance float64) (first int, text string) {
	wrong := 0
	for i := range got.Len() {
		if !within(got.Index(i), want.Index(i), tolerance) {
			if wrong++; wrong == 1 {
				first = i
			}
		}
	}
	if wrong == 0 {
		return 0, ""
	}
	return first, fmt.Sprintf("%s[%d] is %s, want %s (%d of %d elements differ by more than %g)",
		name, first, format(got.Index(first)), format(want.Index(first)), wrong, got.Len(), tolerance)
}

func format(v reflect.Value) string { return ir.Format(TypeOf(v.Type()), BitsOf(v)) }

func within(got, want reflect.Value, tolerance float64) bool {
	float := func(v reflect.Value) float64 {
		return ir.ToFloat(ir.F64, ir.Eval(ir.Convert, TypeOf(v.Type()), ir.F64, BitsOf(v), 0))
	}
	g, w := float(got), float(want)
	distance := math.Abs(g - w)
	switch {
	case math.IsInf(g, 0) || math.IsInf(w, 0):
		return g == w
	case !got.CanFloat() && !want.CanFloat() && (g < 0) == (w < 0): // exactly, beyond what a float64 holds
		distance = float64(max(BitsOf(got), BitsOf(want)) - min(BitsOf(got), BitsOf(want)))
	}
	return distance <= tolerance*max(1, math.Abs(w))
}
