package ir

// A Type is the type of a value.
type Type uint8

// The types. Go's int, uint and uintptr have 64 bits.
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
)

func (t Type) String() string {
	return [...]string{"void", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "ptr"}[t]
}

// Size returns the bytes that a t takes in memory.
func (t Type) Size() int { return [...]int{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8}[t] }

// Integer reports whether t is a signed or unsigned integer.
func (t Type) Integer() bool { return I8 <= t && t <= U64 }

// Signed reports whether t is a signed integer.
func (t Type) Signed() bool { return I8 <= t && t <= I64 }

// Float reports whether t is a floating-point type.
func (t Type) Float() bool { return t == F32 || t == F64 }

// Bits returns the unsigned integer type of t's size.
func (t Type) Bits() Type { return [...]Type{1: U8, 2: U16, 4: U32, 8: U64}[t.Size()] }

// Wrap returns the value of type t that has the low bits of x.
func (t Type) Wrap(x uint64) uint64 {
	spare := uint(64-8*t.Size()) & 63
	if t.Signed() {
		return uint64(int64(x<<spare) >> spare)
	}
	return x << spare >> spare
}

// An Order is a memory order.
type Order uint8

// The orders.
const (
	Relaxed Order = iota
	Acquire
	Release
	AcqRel
	SeqCst
)

func (o Order) String() string {
	return [...]string{"Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"}[o]
}

// Acquires reports whether o includes Acquire.
func (o Order) Acquires() bool { return o == Acquire || o >= AcqRel }

// Releases reports whether o includes Release.
func (o Order) Releases() bool { return o >= Release }

// A Scope is a set of work-items that synchronise. Each includes those before it.
type Scope uint8

// The scopes.
const (
	SubGroup Scope = iota
	Group
	Device
	System
)

func (s Scope) String() string {
	return [...]string{"SubGroupScope", "GroupScope", "DeviceScope", "SystemScope"}[s]
}
