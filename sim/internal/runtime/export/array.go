package export

// This file copies the memory that launches reach. A file has an allocation's bytes as they lie, but for its pointers:
// each is the number of an array, counted from 1, times 2^40, plus an offset.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"lanebook/internal/compiler/tocpp"
	"lanebook/sim/internal/memory"
)

const (
	offsetBits = 40

	// elsewhere stands for every pointer that is not nil, and that no kernel can follow.
	elsewhere = 1
)

// A Memory is the allocations that some launches reach.
type Memory struct {
	Arrays []*Array
	Find   func(unsafe.Pointer) (*memory.Allocation, int64)
}

// An Array is one allocation.
type Array struct {
	*memory.Allocation
	Fields    []Field // of an element
	Unordered bool    // the order of atomics may change what it ends with

	number        int
	base          unsafe.Pointer // which keeps it from the collector
	input, output []byte
}

// A Field is a run of scalars in an element. Its Kind is i, u or f for a number, h or b for a Half or a BFloat16,
// p for a pointer, and s for a slice's.
type Field struct {
	Offset, Count, Size int64
	Kind                rune
}

// appendFields adds the scalars of a t at an offset.
func appendFields(all []Field, t reflect.Type, offset int64) []Field {
	f := Field{offset, 1, int64(t.Size()), 'u'}
	switch zero := reflect.Zero(t); {
	case t.String() == "sim.Half", t.String() == "sim.Half2":
		f = Field{offset, f.Size / 2, 2, 'h'}
	case t.String() == "sim.BFloat16", t.String() == "sim.BFloat162":
		f = Field{offset, f.Size / 2, 2, 'b'}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			all = appendFields(all, field.Type, offset+int64(field.Offset))
		}
		return all
	case t.Kind() == reflect.Array:
		for i := range int64(t.Len()) {
			all = appendFields(all, t.Elem(), offset+i*int64(t.Elem().Size()))
		}
		return all
	case t.Kind() == reflect.Slice:
		return append(all, Field{offset, 1, 8, 's'}, Field{offset + 8, 2, 8, 'i'})
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.UnsafePointer:
		f.Kind = 'p'
	case zero.CanInt():
		f.Kind = 'i'
	case zero.CanFloat():
		f.Kind = 'f'
	case zero.CanComplex():
		f = Field{offset, 2, f.Size / 2, 'f'}
	}
	if n := len(all) - 1; n >= 0 && all[n].Kind == f.Kind && all[n].Size == f.Size && all[n].Offset+all[n].Count*f.Size == offset {
		all[n].Count += f.Count
		return all
	}
	return append(all, f)
}

// array returns the array that p points into, if it has been added, and the allocation and the offset of p.
func (m *Memory) array(p unsafe.Pointer) (*Array, *memory.Allocation, int64) {
	a, offset := m.Find(p)
	if i := slices.IndexFunc(m.Arrays, func(own *Array) bool { return own.Allocation == a }); i >= 0 {
		return m.Arrays[i], a, offset
	}
	return nil, a, offset
}

// Reach adds the allocation of each pointer, and all that those point to, as they are now.
// It returns one that it already had, if that has changed since [Memory.Ended], or else nil.
func (m *Memory) Reach(pointers []unsafe.Pointer) (changed *Array) {
	for _, a := range m.Arrays {
		if a.output != nil && !bytes.Equal(a.output, m.copyOf(a, false)) {
			changed = a
		}
	}
	n := len(m.Arrays)
	for _, p := range pointers {
		m.encode(p, true)
	}
	for ; n < len(m.Arrays); n++ {
		m.Arrays[n].input = m.copyOf(m.Arrays[n], true)
	}
	return changed
}

// Absorb adds the arrays of a memory that has been copied apart from m, under new numbers.
// It returns one whose pointers have the old numbers, or nil.
func (m *Memory) Absorb(other *Memory) (stale *Array) {
	for _, a := range other.Arrays {
		if own, _, _ := m.array(a.base); own != nil {
			own.Unordered = own.Unordered || a.Unordered
			continue
		}
		if m.Arrays, a.number = append(m.Arrays, a), len(m.Arrays)+1; a.Pointers {
			stale = a
		}
	}
	return stale
}

// Running says that memory may change, until Ended is called.
func (m *Memory) Running() {
	for _, a := range m.Arrays {
		a.output = nil
	}
}

// Ended takes what the arrays hold now as the results.
func (m *Memory) Ended() {
	for _, a := range m.Arrays {
		a.output = m.copyOf(a, false)
	}
}

// encode returns a pointer as a file has it. With add set, a new allocation becomes an array.
func (m *Memory) encode(p unsafe.Pointer, add bool) uint64 {
	if p == nil {
		return 0
	}
	own, a, offset := m.array(p)
	if own == nil && (a == nil || a.Freed || !add) {
		return elsewhere
	}
	if own == nil {
		own = &Array{Allocation: a, Fields: appendFields(nil, a.Type, 0), number: len(m.Arrays) + 1, base: a.Base()}
		m.Arrays = append(m.Arrays, own)
	}
	return uint64(own.number)<<offsetBits | uint64(offset)
}

func (m *Memory) copyOf(a *Array, add bool) []byte {
	data := bytes.Clone(a.Slice(0, a.Bytes))
	for start := int64(0); a.Pointers && start < a.Bytes; start += a.Size {
		for _, f := range a.Fields {
			for i := int64(0); i < f.Count && (f.Kind == 'p' || f.Kind == 's'); i++ {
				at := start + f.Offset + 8*i
				binary.LittleEndian.PutUint64(data[at:], m.encode(*(*unsafe.Pointer)(unsafe.Add(a.base, at)), add))
			}
		}
	}
	return data
}

// address is a [tocpp.Address].
func (m *Memory) address(p unsafe.Pointer) string {
	a, _, offset := m.array(p)
	if a == nil {
		return "driver::elsewhere()"
	}
	return fmt.Sprintf("memory.at(%d, %d)", a.number-1, offset)
}

// OnHost reports whether kernels reach the array over PCIe.
func (a *Array) OnHost() bool { return a.Kind == memory.Host }

func (a *Array) file(extension string) string {
	const most = 40
	name := tocpp.Identifier(a.Name)
	return fmt.Sprintf("data/%d-%s.%s", a.number, name[:min(len(name), most)], extension)
}

// InputFile returns the path of the array's first contents, or "" if those are all zero.
func (a *Array) InputFile() string {
	if !slices.ContainsFunc(a.input, func(b byte) bool { return b != 0 }) {
		return ""
	}
	return a.file("in")
}

// OutputFile returns the path of the simulator's results, which is InputFile if nothing has changed.
func (a *Array) OutputFile() string {
	if bytes.Equal(a.input, a.output) {
		return a.InputFile()
	}
	return a.file("out")
}
