package sim

// This file has vectors, which move in one access, and views of memory as another type.

import (
	"reflect"

	"lanebook/internal/binding"
)

type (
	// Scalar is any type that a vector can hold.
	Scalar interface{ Number | Narrow }

	// A Vec2 has Go's layout, and takes one access where its address is aligned to its size.
	Vec2[T Scalar] [2]T

	// A Vec4 has Go's layout, and takes one access where its address is aligned to its size.
	// No access is wider than 16 bytes.
	Vec4[T Scalar] [4]T

	// A Vec8 is a Vec4 of eight elements.
	Vec8[T Scalar] [8]T
)

// Load2 is Load4 for two elements.
func Load2[T Scalar](s []T, i int) Vec2[T] { return Vec2[T](s[i:]) }

// Load4 reads s[i:i+4] in one access. In a kernel, an address that is not aligned for it is an error.
func Load4[T Scalar](s []T, i int) Vec4[T] { return Vec4[T](s[i:]) }

// Load8 is Load4 for eight elements.
func Load8[T Scalar](s []T, i int) Vec8[T] { return Vec8[T](s[i:]) }

// Store2 is Store4 for two elements.
func Store2[T Scalar](s []T, i int, v Vec2[T]) { *(*Vec2[T])(s[i:]) = v }

// Store4 writes s[i:i+4] in one access. In a kernel, an address that is not aligned for it is an error.
func Store4[T Scalar](s []T, i int, v Vec4[T]) { *(*Vec4[T])(s[i:]) = v }

// Store8 is Store4 for eight elements.
func Store8[T Scalar](s []T, i int, v Vec8[T]) { *(*Vec8[T])(s[i:]) = v }

// View returns the memory of s as a slice of another type, with as many elements as fit: C++'s reinterpret_cast.
// Neither type may hold pointers or booleans, and s must be aligned for the new one. It works in kernels and on the host.
func View[To, From any](s []From) []To {
	return sliceOf[To](standard.view(callerFor[To](), reflect.ValueOf(s)))
}

func (n notebook) view(at *binding.Site, s reflect.Value) reflect.Value {
	return n.rt.View(at, at.TypeArgs[0].Type, s)
}

func (n notebook) loadVector(size int) func(*binding.Site, reflect.Value, int) reflect.Value {
	return func(at *binding.Site, s reflect.Value, i int) reflect.Value {
		part := s.Slice3(0, s.Len(), s.Len()).Slice(i, i+size)
		n.rt.Touch(at, binding.Load, part, 0)
		return part.Convert(reflect.ArrayOf(size, s.Type().Elem()))
	}
}

func (n notebook) storeVector(at *binding.Site, s reflect.Value, i int, v reflect.Value) {
	part := s.Slice3(0, s.Len(), s.Len()).Slice(i, i+v.Len())
	n.rt.Touch(at, binding.Store, part, 0)
	reflect.Copy(part, v)
}
