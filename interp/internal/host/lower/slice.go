package lower

// This file lowers make, slice expressions, copy, append and clear, with Go's own messages for a bound that is out
// of range. The last three tell the simulator's runtime of all their elements at once.

import (
	"fmt"
	"math/bits"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// maxSliceBytes is the size beyond which Go takes a slice's length to be out of range.
const maxSliceBytes = 1 << 48

// fits reports whether Go allows a slice of n such elements.
func fits(n int, elem *value.Type) bool {
	hi, size := bits.Mul64(uint64(n), uint64(elem.Size))
	return n >= 0 && hi == 0 && size <= maxSliceBytes
}

func (l *lowering) makeSlice(i *ssa.MakeSlice) {
	dst, elem := l.reg(i), l.elemOf(i.Type())
	length, capacity := l.integer(l.reg(i.Len)), l.integer(l.reg(i.Cap))
	r := reflect.SliceOf(elem.R)
	l.op(func(f *frame) {
		n, m := length(f), capacity(f)
		if !fits(n, elem) {
			machine.Faultf("makeslice: len out of range")
		}
		if !fits(m, elem) || m < n {
			machine.Faultf("makeslice: cap out of range")
		}
		f.Machine().Reserve(uintptr(m) * elem.Size)
		*machine.At[value.Slice](f, dst) = value.Slice{Data: reflect.MakeSlice(r, n, m).UnsafePointer(), Len: n, Cap: m}
	})
}

// A bound is one index of a slice expression.
type bound struct {
	read     func(*frame) int // nil if it is left out
	unsigned bool
}

func (l *lowering) bound(v ssa.Value) bound {
	if v == nil {
		return bound{}
	}
	r := l.reg(v)
	return bound{l.integer(r), l.typeOf(r).Kind() >= reflect.Uint}
}

func (b bound) or(f *frame, otherwise int) int {
	if b.read == nil {
		return otherwise
	}
	return b.read(f)
}

// check panics unless 0 <= i <= limit, in the words for a negative index or for one that is too large.
func (b bound) check(i, limit int, negative, large string) {
	switch {
	case uint(i) <= uint(limit):
	case i < 0 && !b.unsigned:
		machine.Faultf("slice bounds out of range %s", fmt.Sprintf(negative, i))
	default:
		machine.Faultf("slice bounds out of range %s", fmt.Sprintf(large, uint(i), limit))
	}
}

func (l *lowering) slice(i *ssa.Slice) {
	dst, src := l.reg(i), l.reg(i.X)
	low, high, limit := l.bound(i.Low), l.bound(i.High), l.bound(i.Max)
	kind, of := l.typeOf(src).Kind(), "length"
	if kind == reflect.Slice {
		of = "capacity"
	}
	tooHigh, tooLong := "[:%d] with "+of+" %d", "[::%d] with "+of+" %d"
	indices := func(f *frame, length, capacity int) (lo, hi, end int) {
		lo, hi, end = low.or(f, 0), high.or(f, length), limit.or(f, capacity)
		if limit.read == nil {
			high.check(hi, capacity, "[:%d]", tooHigh)
			low.check(lo, hi, "[%d:]", "[%d:%d]")
		} else {
			limit.check(end, capacity, "[::%d]", tooLong)
			high.check(hi, end, "[:%d:]", "[:%d:%d]")
			low.check(lo, hi, "[%d::]", "[%d:%d:]")
		}
		return lo, hi, end
	}
	if kind == reflect.String {
		l.op(func(f *frame) {
			s := *machine.At[string](f, src)
			lo, hi, _ := indices(f, len(s), len(s))
			*machine.At[string](f, dst) = s[lo:hi]
		})
		return
	}
	whole := func(f *frame) value.Slice { return *machine.At[value.Slice](f, src) }
	if kind != reflect.Slice {
		n := l.elemOf(i.X.Type()).R.Len()
		whole = func(f *frame) value.Slice { return value.Slice{Data: deref(f, src), Len: n, Cap: n} }
	}
	if array, ok := i.X.(*ssa.Alloc); ok && array.Comment == "makeslice" { // make with a constant capacity
		l.op(func(f *frame) {
			if n := high.or(f, 0); n < 0 {
				machine.Faultf("makeslice: len out of range")
			} else if n > whole(f).Cap {
				machine.Faultf("makeslice: cap out of range")
			}
		})
	}
	size := l.elemOf(i.Type()).Size
	l.op(func(f *frame) {
		s := whole(f)
		lo, hi, end := indices(f, s.Len, s.Cap)
		if lo < end { // no pointer may point past its allocation
			s.Data = unsafe.Add(s.Data, uintptr(lo)*size)
		}
		*machine.At[value.Slice](f, dst) = value.Slice{Data: s.Data, Len: hi - lo, Cap: end - lo}
	})
}

// length returns the length of a register that holds a slice or a string, which begin alike.
func length(f *frame, r reg) int { return len(*machine.At[string](f, r)) }

// copier returns a function that copies n elements, which may overlap, and tells the runtime of both sides.
func (l *lowering) copier(elem *value.Type, to, from *binding.Site) func(f *frame, dst, src unsafe.Pointer, n int) {
	load, store := l.sliceWatcher(from, binding.Move, elem), l.sliceWatcher(to, binding.Store, elem)
	return func(f *frame, dst, src unsafe.Pointer, n int) {
		load(f, src, n)
		store(f, dst, n)
		switch size := uintptr(n) * elem.Size; {
		case size == 0:
		case n == 1:
			elem.Copy(dst, src)
		case elem.Flat:
			copy(value.Bytes(dst, size), value.Bytes(src, size))
		default:
			reflect.Copy(reflect.SliceAt(elem.R, dst, n), reflect.SliceAt(elem.R, src, n))
		}
	}
}

func (l *lowering) copySlice(b builtin) func(*frame) {
	move := l.copier(l.elemOf(b.types[0].Go), b.argument(0), b.argument(1))
	return func(f *frame) {
		n := min(length(f, b.in[0]), length(f, b.in[1]))
		move(f, pointer(f, b.in[0]), pointer(f, b.in[1]), n)
		if b.used {
			*machine.At[int](f, b.out) = n
		}
	}
}

func (l *lowering) appendSlice(b builtin) func(*frame) {
	elem := l.elemOf(b.types[0].Go)
	r := reflect.SliceOf(elem.R)
	move, load := l.copier(elem, b.argument(0), b.argument(1)), l.sliceWatcher(b.argument(0), binding.Move, elem)
	return func(f *frame) {
		src, n := pointer(f, b.in[1]), length(f, b.in[1])
		s := machine.At[value.Slice](f, b.out)
		*s = *machine.At[value.Slice](f, b.in[0])
		if n > s.Cap-s.Len {
			if !fits(s.Len+n, elem) {
				machine.Faultf("growslice: len out of range")
			}
			f.Machine().Reserve(uintptr(max(s.Len+n, s.Cap+s.Cap/4)) * elem.Size)
			load(f, s.Data, s.Len)
			value.At(r, f.Addr(b.out)).Grow(n)
		}
		if n > 0 {
			move(f, unsafe.Add(s.Data, uintptr(s.Len)*elem.Size), src, n)
			s.Len += n
		}
	}
}

func (l *lowering) clearSlice(b builtin) func(*frame) {
	elem := l.elemOf(b.types[0].Go)
	r, store := reflect.SliceOf(elem.R), l.sliceWatcher(b.argument(0), binding.Store, elem)
	return func(f *frame) {
		store(f, pointer(f, b.in[0]), length(f, b.in[0]))
		value.At(r, f.Addr(b.in[0])).Clear()
	}
}
