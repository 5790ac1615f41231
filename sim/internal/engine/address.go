package engine

// This file serves kernels that hold addresses as integers, and see no types in memory.
//
// An address is a pointer with the launch's tag in place of its note. The host's memory does have types, and its
// collector relies on them. So a word that the host knows as a pointer is translated whenever it is read or written,
// and may only be made to point to a value of its type.

import (
	"reflect"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/memory"
)

// wildObject is the object of a pointer that was made from no address. No launch has so many.
const wildObject = 1<<objectBits - 1

// address returns p as an integer.
func (m *Machine) address(p Pointer) uint64 {
	if p.Address() == 0 {
		return 0
	}
	return uint64(p.Address()) | uint64(m.Kernel.Tag)<<noteShift
}

// pointer is the inverse of address. A small integer is a field of nil.
func (m *Machine) pointer(x uint64) Pointer {
	if p := Pointer(x); p.Note() == int(m.Kernel.Tag) || x < 1<<16 {
		return p.Address()
	}
	return wildObject << offsetBits
}

func (o *Object) holdsPointers() bool { return o.Allocation != nil && o.Allocation.Pointers }

// pointerAt returns the type of the host's pointer in which the byte at a valid p lies, or nil.
// For a slice that is its first word.
func (m *Machine) pointerAt(p Pointer) reflect.Type {
	o := m.Objects[p.Object()]
	if !o.holdsPointers() {
		return nil
	}
	t, within := memory.ScalarAt(o.Allocation.Type, p.Offset())
	if !memory.IsPointer(t) || within >= 8 {
		return nil
	}
	return t
}

// writeUntyped stores x at a valid p if the host has a pointer or a slice there, and reports whether it has.
func (g *Group) writeUntyped(in *ir.Instr, lane int, p Pointer, t ir.Type, x uint64) bool {
	m := g.Machine
	o := m.Objects[p.Object()]
	if !o.holdsPointers() {
		return false
	}
	word, _ := memory.ScalarAt(o.Allocation.Type, p.Offset())
	if !memory.IsPointer(word) {
		return false
	}
	to := m.pointer(x)
	target, fault := m.object(to), ""
	switch a := target.Allocation; {
	case word.Kind() == reflect.Slice:
		fault = "in a Go slice, which CUDA may only read"
	case t.Size() < 8:
		fault = "in part of a pointer"
	case x == 0:
	case a == nil || to.Offset() >= a.Bytes:
		fault = "a pointer to what is not within USM"
	case word.Kind() == reflect.Pointer && !a.Holds(to.Offset(), word.Elem()):
		fault = "a pointer to a value of another Go type than it is declared for"
	}
	switch {
	case fault != "":
		g.Fail(lane, in, func() *diag.Diagnostic {
			return diag.Errorf(in.Pos, diag.Unsupported, "%s stores at %s %s", g.Who(lane), m.Describe(p), fault).
				Help("store whole pointers to the elements of USM, or else indices")
		})
	case x == 0:
		*(*unsafe.Pointer)(g.Host(p)) = nil
	default:
		*(*unsafe.Pointer)(g.Host(p)) = g.Host(to)
	}
	return true
}
