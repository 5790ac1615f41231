// Package memory keeps the books on USM and buffers.
//
// The memory itself is ordinary, typed Go memory. The books refer to it weakly,
// so that what the user's program can no longer reach is collected.
package memory

import (
	"fmt"
	"math/bits"
	"reflect"
	"runtime"
	"slices"
	"sort"
	"unsafe"
	"weak"

	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
)

// A Kind is a kind of allocation.
type Kind uint8

// The kinds.
const (
	Device Kind = iota
	Host
	Shared
	Buffer // where a buffer keeps its elements
	Plain  // a stretch of the host's ordinary memory, about which there is something to remember
)

func (k Kind) String() string {
	return [...]string{"device memory", "host USM", "shared USM", "a buffer", "ordinary memory"}[k]
}

// A DeviceID identifies a device. The zero DeviceID is the host.
type DeviceID struct {
	Name  string
	Index int
}

func (id DeviceID) String() string {
	if id.Index != 0 {
		return fmt.Sprintf("%s #%d", id.Name, id.Index)
	}
	return id.Name
}

// An Element describes the type of an allocation's elements.
type Element struct {
	Size int64

	// Shift is the logarithm of a grain: the size of the element's smallest scalar.
	// No two scalars begin in one grain, so the books need no more than a bit for each.
	Shift uint8

	Pointers bool // it holds some
}

// ElementOf describes t. If a device cannot hold a t, it also returns the kind that is in the way.
func ElementOf(t reflect.Type) (e Element, obstacle reflect.Kind) {
	grain, pointers := uintptr(8), false
	var walk func(reflect.Type)
	walk = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Struct:
			for i := range t.NumField() {
				walk(t.Field(i).Type)
			}
		case reflect.Array:
			walk(t.Elem())
		case reflect.Complex64:
			grain = min(grain, 4)
		case reflect.String, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
			obstacle = t.Kind()
		case reflect.Pointer, reflect.UnsafePointer, reflect.Slice:
			pointers = true
		default:
			grain = min(grain, t.Size())
		}
	}
	walk(t)
	return Element{int64(t.Size()), uint8(bits.TrailingZeros64(uint64(grain))), pointers}, obstacle
}

// An Allocation is the record of one block of USM, or of a buffer's elements.
type Allocation struct {
	Element
	Kind   Kind
	Name   string
	Pos    diag.Pos
	Device DeviceID
	Home   *device.Device // of USM: that device
	Bytes  int64

	Freed   bool
	FreedAt diag.Pos
	Defined Set // the grains that have been written

	Spoiled   Set      // the grains that a sampled launch left undefined, here or where they were copied from
	SampledAt diag.Pos // the last such launch

	// Shared USM of a device on which it migrates.
	PageSize int64
	Pages    Residence

	base  weak.Pointer[byte]
	start uintptr
}

// Base returns the allocation's first byte, or nil if it has been collected.
func (a *Allocation) Base() unsafe.Pointer { return unsafe.Pointer(a.base.Value()) }

// Describe names the element at a byte offset.
func (a *Allocation) Describe(offset int64) string {
	return fmt.Sprintf("%s[%d]", a.Name, offset/a.Size)
}

// Define records whether n bytes at an offset have been written.
func (a *Allocation) Define(offset, n int64, defined bool) {
	a.Defined.Put(offset>>a.Shift, (offset+n)>>a.Shift, defined)
}

// AllDefined reports whether every grain of n bytes at an offset has been written.
func (a *Allocation) AllDefined(offset, n int64) bool {
	end := (offset + n) >> a.Shift
	return a.Defined.Next(offset>>a.Shift, end, false) == end
}

// SampledRead returns the error for a read of a that finds an offset undefined, if a sampled launch is why; or nil.
// deed is such as "the host reads c[3]".
func (a *Allocation) SampledRead(at diag.Pos, offset int64, deed string) *diag.Diagnostic {
	if a == nil || !a.Spoiled.Has(offset>>a.Shift) {
		return nil
	}
	return diag.Errorf(at, diag.Uninitialized, "%s, which a sampled launch has left undefined", deed).
		Note(a.SampledAt, "this launch has sim.Sampled(), which runs only part of the work").
		Help("a sampled launch gives a Profile and no results: launch without sim.Sampled(), or write the memory again first")
}

// MovePages moves the pages from lo up to hi to a place, and returns how much had to come from elsewhere.
func (a *Allocation) MovePages(to DeviceID, lo, hi int64) (pages, bytes int64) {
	a.Pages.Fetch(to, lo, hi, func(_ DeviceID, lo, hi int64) {
		pages += hi - lo
		bytes += min(a.Bytes, hi*a.PageSize) - lo*a.PageSize
	})
	a.Pages.Claim(to, lo, hi)
	return pages, bytes
}

// CopyDefined makes n bytes of a as defined as those of src.
func (a *Allocation) CopyDefined(offset int64, src *Allocation, from, n int64) {
	a.Define(offset, n, false)
	a.Spoiled.Put(offset>>a.Shift, (offset+n)>>a.Shift, false)
	for lo, hi := range src.Spoiled.Runs(from>>src.Shift, (from+n)>>src.Shift) {
		a.Spoiled.Put((offset+lo<<src.Shift-from)>>a.Shift, (offset+hi<<src.Shift-from)>>a.Shift, true)
		a.SampledAt = src.SampledAt
	}
	for lo, hi := range src.Defined.Runs(from>>src.Shift, (from+n)>>src.Shift) {
		a.Define(offset+lo<<src.Shift-from, (hi-lo)<<src.Shift, true)
	}
}

// A Registry finds allocations by address. The zero Registry is empty.
type Registry struct {
	all   []*Allocation // by address
	sweep int           // the length at which to drop the collected ones
}

// Add registers a as the memory at base, which must be of at least one byte.
func (r *Registry) Add(a *Allocation, base unsafe.Pointer) {
	a.base, a.start = weak.Make((*byte)(base)), uintptr(base)
	if len(r.all) >= r.sweep {
		r.dropCollected()
	}
	r.Remove(base, a.Bytes) // for USM, records of memory that has been collected
	r.all = slices.Insert(r.all, r.after(a.start), a)
}

// Remove forgets the allocations that hold any of the n bytes at p.
func (r *Registry) Remove(p unsafe.Pointer, n int64) {
	end := sort.Search(len(r.all), func(i int) bool { return r.all[i].start >= uintptr(p)+uintptr(n) })
	r.all = slices.Delete(r.all, r.after(uintptr(p)), end)
}

func (r *Registry) dropCollected() {
	r.all = slices.DeleteFunc(r.all, func(a *Allocation) bool { return a.Base() == nil })
	r.sweep = 2*len(r.all) + 16
}

// after returns the index of the first allocation that ends after addr.
func (r *Registry) after(addr uintptr) int {
	return sort.Search(len(r.all), func(i int) bool { return r.all[i].start+uintptr(r.all[i].Bytes) > addr })
}

// Find returns the first allocation that holds any of the n bytes at p, or nil, and p's offset from its start.
func (r *Registry) Find(p unsafe.Pointer, n int64) (*Allocation, int64) {
	for _, a := range r.all[r.after(uintptr(p)):] {
		if a.start >= uintptr(p)+uintptr(n) {
			break
		}
		if a.Base() != nil {
			return a, int64(uintptr(p)) - int64(a.start)
		}
	}
	return nil, 0
}

// Fits reports whether n more bytes fit in a device's memory, if need be after
// collecting garbage, and returns the bytes in use there.
func (r *Registry) Fits(on DeviceID, n, capacity int64) (used int64, ok bool) {
	if used = r.used(on); used+n > capacity {
		runtime.GC()
		r.dropCollected()
		used = r.used(on)
	}
	return used, used+n <= capacity
}

func (r *Registry) used(on DeviceID) (n int64) {
	for _, a := range r.all {
		if a.Kind == Device && a.Device == on && !a.Freed {
			n += a.Bytes
		}
	}
	return n
}
