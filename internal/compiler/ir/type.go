package ir

// This file has the table of types, and moves values in and out of the uint64s that hold them.

import (
	"math"
	"slices"
)

// A Type is the type of a value.
type Type uint8

// The types.
const (
	Void Type = iota
	Bool
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F32
	F64
	Ptr
	NumTypes
)

// A typeInfo is a row of the table.
type typeInfo struct {
	name  string
	size  int // in bytes
	class class

	// The Go types that it stands for, and a value of it as one of those, for package fmt.
	goNames []string
	goValue func(x uint64) any
}

type class uint8

const (
	other class = iota
	signed
	unsigned
	float
)

var types = [NumTypes]typeInfo{
	Void: {name: "void"},
	Bool: {"bool", 1, other, []string{"bool"}, func(x uint64) any { return x != 0 }},
	I8:   {"i8", 1, signed, []string{"int8"}, as[int8]},
	I16:  {"i16", 2, signed, []string{"int16"}, as[int16]},
	I32:  {"i32", 4, signed, []string{"int32"}, as[int32]},
	I64:  {"i64", 8, signed, []string{"int", "int64"}, as[int]},
	U8:   {"u8", 1, unsigned, []string{"uint8"}, as[uint8]},
	U16:  {"u16", 2, unsigned, []string{"uint16"}, as[uint16]},
	U32:  {"u32", 4, unsigned, []string{"uint32"}, as[uint32]},
	U64:  {"u64", 8, unsigned, []string{"uint", "uint64", "uintptr"}, as[uint64]},
	F32:  {"f32", 4, float, []string{"float32"}, func(x uint64) any { return math.Float32frombits(uint32(x)) }},
	F64:  {"f64", 8, float, []string{"float64"}, func(x uint64) any { return math.Float64frombits(x) }},
	Ptr:  {"ptr", 8, other, nil, as[uint64]},
}

func as[T int8 | int16 | int32 | int | uint8 | uint16 | uint32 | uint64](x uint64) any { return T(x) }

// GoType returns the type for the predeclared Go type with the given name, or Void if there is none.
func GoType(name string) Type {
	i := slices.IndexFunc(types[:], func(t typeInfo) bool { return slices.Contains(t.goNames, name) })
	return Type(max(i, 0))
}

// GoValue returns x as the Go value that package fmt is given to print.
func (t Type) GoValue(x uint64) any { return types[t].goValue(x) }

func (t Type) String() string { return types[t].name }

// Size returns the bytes that a t takes in memory.
func (t Type) Size() int { return types[t].size }

// Integer reports whether t is a signed or unsigned integer.
func (t Type) Integer() bool { return t.Signed() || types[t].class == unsigned }

// Signed reports whether t is a signed integer.
func (t Type) Signed() bool { return types[t].class == signed }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return types[t].class == float }

// Bits returns the unsigned integer type of t's size.
func (t Type) Bits() Type { return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size()] }

// spare returns how many bits of a uint64 a t leaves over.
func (t Type) spare() uint { return uint(64-8*t.Size()) & 63 }

// Int reads the low bits of x, as many as a t has, as a signed number.
func (t Type) Int(x uint64) int64 {
	spare := t.spare()
	return int64(x<<spare) >> spare
}

// Wrap returns the value of type t that has the low bits of x.
func (t Type) Wrap(x uint64) uint64 {
	if t.Signed() {
		return uint64(t.Int(x))
	}
	spare := t.spare() // once, which keeps Wrap small enough to inline
	return x << spare >> spare
}

// Limits returns the least and the greatest value of a number type or of Bool.
func (t Type) Limits() (lo, hi uint64) {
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
