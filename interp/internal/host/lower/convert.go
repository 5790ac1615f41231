package lower

// This file lowers conversions. Even those between numbers are ops, since yaegi would round an integer twice on its
// way to a float32.

import (
	"reflect"
	"unicode/utf8"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

type number interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// convert lowers a conversion that changes the representation.
func (l *lowering) convert(i *ssa.Convert) {
	dst, src := l.reg(i), l.reg(i.X)
	to, from := l.typeOf(dst), l.typeOf(src)
	switch k, j := to.Kind(), from.Kind(); {
	case k == j:
		l.move(dst, src)
	case evaluated(to) && evaluated(from):
		l.op(numeric(k, j, dst, src))
	case k == reflect.Complex64:
		l.op(apply1(dst, src, func(x complex128) complex64 { return complex64(x) }))
	case k == reflect.Complex128:
		l.op(apply1(dst, src, func(x complex64) complex128 { return complex128(x) }))
	case k == reflect.String && j == reflect.Slice:
		l.reserveEach(src, 1)
		elem := l.elemOf(i.X.Type())
		l.watchSlice(l.site(i.Pos()), binding.Load, src, elem)
		if elem.Size == 1 {
			l.op(apply1(dst, src, func(x []byte) string { return string(x) }))
		} else {
			l.op(apply1(dst, src, func(x []rune) string { return string(x) }))
		}
	case k == reflect.String:
		x := l.integer(src)
		l.op(func(f *frame) { *machine.At[string](f, dst) = runeString(int64(x(f))) })
	case k == reflect.Slice && l.elemOf(i.Type()).Size == 1:
		l.reserveEach(src, 1)
		l.op(apply1(dst, src, func(x string) []byte { return []byte(x) }))
	case k == reflect.Slice:
		l.reserveEach(src, 4)
		l.op(apply1(dst, src, func(x string) []rune { return []rune(x) }))
	default: // to or from unsafe.Pointer
		l.move(dst, src)
	}
}

// reserveEach adds an op that makes sure of size bytes for each element of a slice or a string.
func (l *lowering) reserveEach(r reg, size uintptr) {
	l.op(func(f *frame) { f.Machine().Reserve(uintptr(length(f, r)) * size) })
}

// runeString is string(x) for an integer.
func runeString(x int64) string {
	if x != int64(rune(x)) {
		x = utf8.RuneError
	}
	return string(rune(x))
}

// numeric returns the op that converts between two kinds of number.
func numeric(to, from reflect.Kind, dst, src reg) func(*frame) {
	return [...]func(reflect.Kind, reg, reg) func(*frame){
		reflect.Int: numericFrom[int], reflect.Int8: numericFrom[int8], reflect.Int16: numericFrom[int16],
		reflect.Int32: numericFrom[int32], reflect.Int64: numericFrom[int64],
		reflect.Uint: numericFrom[uint], reflect.Uint8: numericFrom[uint8], reflect.Uint16: numericFrom[uint16],
		reflect.Uint32: numericFrom[uint32], reflect.Uint64: numericFrom[uint64], reflect.Uintptr: numericFrom[uint],
		reflect.Float32: numericFrom[float32], reflect.Float64: numericFrom[float64],
	}[from](to, dst, src)
}

func numericFrom[S number](to reflect.Kind, dst, src reg) func(*frame) {
	return [...]func(reg, reg) func(*frame){
		reflect.Int: cast[int, S], reflect.Int8: cast[int8, S], reflect.Int16: cast[int16, S],
		reflect.Int32: cast[int32, S], reflect.Int64: cast[int64, S],
		reflect.Uint: cast[uint, S], reflect.Uint8: cast[uint8, S], reflect.Uint16: cast[uint16, S],
		reflect.Uint32: cast[uint32, S], reflect.Uint64: cast[uint64, S], reflect.Uintptr: cast[uint, S],
		reflect.Float32: cast[float32, S], reflect.Float64: cast[float64, S],
	}[to](dst, src)
}

func cast[D, S number](dst, src reg) func(*frame) {
	return func(f *frame) { *machine.At[D](f, dst) = D(*machine.At[S](f, src)) }
}

// changeType lowers a conversion that keeps the value. Between interface types, its form may still change.
func (l *lowering) changeType(result, x ssa.Value) {
	dst, src := l.reg(result), l.reg(x)
	to := l.typeOf(dst)
	if to.Kind() != reflect.Interface || to.R == l.typeOf(src).R {
		l.move(dst, src)
		return
	}
	read, write := l.dynamic(x), l.Writer(to)
	l.op(func(f *frame) { write(f.Addr(dst), read(f)) })
}

func (l *lowering) sliceToArray(i *ssa.SliceToArrayPointer) {
	dst, src, n := l.reg(i), l.reg(i.X), l.elemOf(i.Type()).R.Len()
	l.op(func(f *frame) {
		s := machine.At[value.Slice](f, src)
		if s.Len < n {
			machine.Faultf("cannot convert slice with length %d to array or pointer to array with length %d", s.Len, n)
		}
		setPointer(f, dst, s.Data)
	})
}
