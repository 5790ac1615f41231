package lower

// This file lowers variables, loads, stores, fields and indexing. A pointer is a real one, and an address is found
// by the offsets of compiled Go. Before an access to memory that a kernel could share, an op tells the simulator's
// runtime, which may find a race or a use of device memory.

import (
	"go/types"
	"reflect"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// onHeap reports whether a variable gets new memory each time that it is declared. Any other lies in a register.
func (l *lowering) onHeap(i *ssa.Alloc) bool { return i.Heap || l.elemOf(i.Type()).Size > 1024 }

func (l *lowering) alloc(i *ssa.Alloc) {
	dst, t := l.reg(i), l.elemOf(i.Type())
	if l.onHeap(i) {
		variable := i.Comment != "makeslice" && i.Comment != "new" && i.Comment != "slicelit"
		l.op(func(f *frame) {
			f.Machine().Reserve(t.Size)
			if variable && pointer(f, dst) == nil { // in a loop, each takes the place of the last
				f.Hold(t.Size)
			}
			setPointer(f, dst, t.New())
		})
		return
	}
	memory, zero := l.temp(t.Go), t.New()
	l.op(func(f *frame) {
		t.Copy(f.Addr(memory), zero)
		setPointer(f, dst, f.Addr(memory))
	})
}

// shareable reports whether the runtime could know the memory at addr.
// It learns only of slices, so never of a variable without an array in it.
func shareable(addr ssa.Value) bool {
	inArray := false
	for {
		switch v := addr.(type) {
		case *ssa.FieldAddr:
			addr = v.X
		case *ssa.IndexAddr:
			if _, isSlice := v.X.Type().Underlying().(*types.Slice); isSlice {
				return true
			}
			addr, inArray = v.X, true
		case *ssa.Alloc:
			return v.Heap && v.Comment != "varargs" && v.Comment != "slicelit" && (inArray || aggregate(v.Type()))
		case *ssa.Global, *ssa.FreeVar:
			return inArray || aggregate(v.Type())
		default:
			return true
		}
	}
}

// aggregate reports whether a pointer type points to an array or a struct.
func aggregate(ptr types.Type) bool {
	switch ptr.Underlying().(*types.Pointer).Elem().Underlying().(type) {
	case *types.Array, *types.Struct:
		return true
	}
	return false
}

// watch tells the runtime of an access through the pointer addr, while it is watching.
func (l *lowering) watch(access ssa.Instruction, use binding.Use, addr ssa.Value, size uintptr) {
	if !shareable(addr) || size == 0 {
		return
	}
	pos := access.Pos()
	switch addr.(type) {
	case *ssa.IndexAddr, *ssa.FieldAddr:
		if addr.Pos().IsValid() {
			pos = addr.Pos()
		}
	}
	r, site, runtime, watching := l.reg(addr), l.site(pos), l.runtime, l.runtime.Watching()
	l.op(func(f *frame) {
		if watching.Load() {
			runtime.Access(f.Locate(site), use, deref(f, r), size)
		}
	})
}

// sliceWatcher returns a function that tells the runtime of an access to n elements at p, while it is watching.
func (l *lowering) sliceWatcher(
	site *binding.Site, use binding.Use, elem *value.Type,
) func(f *frame, p unsafe.Pointer, n int) {
	runtime, watching := l.runtime, l.runtime.Watching()
	return func(f *frame, p unsafe.Pointer, n int) {
		if size := uintptr(n) * elem.Size; size > 0 && watching.Load() {
			runtime.Access(f.Locate(site), use, p, size)
		}
	}
}

// watchSlice is watch for all the elements of a slice.
func (l *lowering) watchSlice(site *binding.Site, use binding.Use, r reg, elem *value.Type) {
	watch := l.sliceWatcher(site, use, elem)
	l.op(func(f *frame) {
		s := machine.At[value.Slice](f, r)
		watch(f, s.Data, s.Len)
	})
}

func (l *lowering) load(i *ssa.UnOp) {
	src := l.reg(i.X)
	if len(*i.Referrers()) == 0 && l.Type(i.Type()).Kind() == reflect.Array { // for i := range tile[0] reads nothing
		if _, called := i.X.(*ssa.Call); called || !l.source.rangesOverStar(i.Pos()) {
			l.watch(i, binding.Load, i.X, l.Type(i.Type()).Size)
			l.op(func(f *frame) { deref(f, src) })
		}
		return
	}
	dst := l.reg(i)
	t := l.typeOf(dst)
	l.watch(i, binding.Load, i.X, t.Size)
	move := t.Copy
	l.op(func(f *frame) { move(f.Addr(dst), deref(f, src)) })
}

func (l *lowering) store(i *ssa.Store) {
	dst, src := l.reg(i.Addr), l.reg(i.Val)
	t := l.elemOf(i.Addr.Type())
	if field, ok := i.Addr.(*ssa.FieldAddr); ok {
		if l.elemOf(field.X.Type()).Go.Underlying().(*types.Struct).Field(field.Field).Name() == "_" {
			return // a blank field stays zero, so that it never tells two map keys apart
		}
	}
	l.watch(i, binding.Store, i.Addr, t.Size)
	move := t.Copy
	l.op(func(f *frame) { move(deref(f, dst), f.Addr(src)) })
}

// offset returns the offset of a field of a struct.
// The address of one without a size may lie beyond the struct, where no pointer may point.
func offset(t *value.Type, field int) uintptr {
	if f := t.R.Field(field); f.Offset < t.Size {
		return f.Offset
	}
	return 0
}

func (l *lowering) fieldAddr(i *ssa.FieldAddr) {
	dst, src, offset := l.reg(i), l.reg(i.X), offset(l.elemOf(i.X.Type()), i.Field)
	l.op(func(f *frame) { setPointer(f, dst, unsafe.Add(deref(f, src), offset)) })
}

func (l *lowering) field(i *ssa.Field) {
	dst, src := l.reg(i), l.reg(i.X)
	offset, move := offset(l.typeOf(src), i.Field), l.typeOf(dst).Copy
	l.op(func(f *frame) { move(f.Addr(dst), unsafe.Add(f.Addr(src), offset)) })
}

// checkedIndex returns a function that reads an index and checks it against a length.
func (l *lowering) checkedIndex(index ssa.Value) func(f *frame, n int) uintptr {
	b := l.bound(index)
	read, signed := b.read, !b.unsigned
	return func(f *frame, n int) uintptr {
		i := read(f)
		if uint(i) >= uint(n) {
			if i < 0 && signed {
				machine.Faultf("index out of range [%d]", i)
			}
			machine.Faultf("index out of range [%d] with length %d", uint(i), n)
		}
		return uintptr(i)
	}
}

func (l *lowering) indexAddr(i *ssa.IndexAddr) {
	dst, src, index, size := l.reg(i), l.reg(i.X), l.checkedIndex(i.Index), l.elemOf(i.Type()).Size
	if l.typeOf(src).Kind() == reflect.Slice {
		l.op(func(f *frame) {
			s := machine.At[value.Slice](f, src)
			setPointer(f, dst, unsafe.Add(s.Data, index(f, s.Len)*size))
		})
		return
	}
	n := l.elemOf(i.X.Type()).R.Len()
	l.op(func(f *frame) { setPointer(f, dst, unsafe.Add(deref(f, src), index(f, n)*size)) })
}

func (l *lowering) index(i *ssa.Index) {
	dst, src, index := l.reg(i), l.reg(i.X), l.checkedIndex(i.Index)
	if l.typeOf(src).Kind() == reflect.String {
		l.op(func(f *frame) {
			s := *machine.At[string](f, src)
			*machine.At[byte](f, dst) = s[index(f, len(s))]
		})
		return
	}
	n, elem := l.typeOf(src).R.Len(), l.typeOf(dst)
	l.op(func(f *frame) { elem.Copy(f.Addr(dst), unsafe.Add(f.Addr(src), index(f, n)*elem.Size)) })
}
