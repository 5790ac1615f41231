package memory

// This file finds the Go types of an allocation's bytes, for kernels that do not know them.

import "reflect"

// IsPointer reports whether a value of type t begins with a pointer. t may be nil.
func IsPointer(t reflect.Type) bool {
	return t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.UnsafePointer || t.Kind() == reflect.Slice)
}

// part returns the element or the field of t in which the byte at an offset lies, and the offset in it; or nil.
func part(t reflect.Type, offset int64) (reflect.Type, int64) {
	switch t.Kind() {
	case reflect.Array:
		return t.Elem(), offset % int64(t.Elem().Size())
	case reflect.Struct:
		for f := range t.Fields() {
			if within := offset - int64(f.Offset); within >= 0 && within < int64(f.Type.Size()) {
				return f.Type, within
			}
		}
	}
	return nil, 0
}

// ScalarAt returns the type of the scalar or the slice at an offset in an array of elem, and the offset within it.
// In padding it returns nil.
func ScalarAt(elem reflect.Type, offset int64) (t reflect.Type, within int64) {
	t, within = elem, offset%int64(elem.Size())
	for t != nil && (t.Kind() == reflect.Array || t.Kind() == reflect.Struct) {
		t, within = part(t, within)
	}
	return t, within
}

// Holds reports whether the host may take the bytes of a at an offset for a value of type want.
func (a *Allocation) Holds(offset int64, want reflect.Type) bool {
	if e, obstacle := ElementOf(want); !a.Pointers && !e.Pointers && obstacle == reflect.Invalid {
		return offset+e.Size <= a.Bytes
	}
	for t, within := a.Type, offset%a.Size; t != nil; t, within = part(t, within) {
		if t == want && within == 0 {
			return true
		}
	}
	return false
}

// IsRaw reports whether any bytes are a value of type t, and it has some.
func IsRaw(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && IsRaw(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !IsRaw(f.Type) {
				return false
			}
		}
		return t.Size() > 0
	}
	return reflect.Int <= t.Kind() && t.Kind() <= reflect.Complex128
}
