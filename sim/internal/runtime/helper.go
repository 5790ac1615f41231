package runtime

// This file has the conveniences that stand for a few calls each.

import (
	"reflect"

	"lanebook/internal/binding"
	"lanebook/internal/hostmem"
	"lanebook/sim/internal/memory"
)

// ToDevice returns new device memory with the contents of data, once they have arrived.
func (q *Queue) ToDevice(at *binding.Site, data reflect.Value) reflect.Value {
	q.rt.enter()
	defer q.rt.leave(at)
	dst := q.malloc(at, memory.Device, data.Type().Elem(), data.Len())
	q.rt.await(at, []*Command{q.memcpy(at, dst, data, "the new allocation", arg(at, 1, "the source"), new(Options))})
	return dst
}

// ToHost waits for q, and returns a copy of src in ordinary memory.
func (q *Queue) ToHost(at *binding.Site, src reflect.Value) reflect.Value {
	q.rt.enter()
	defer q.rt.leave(at)
	q.rt.await(at, q.outstanding())
	if n := int64(src.Len()) * int64(src.Type().Elem().Size()); !q.rt.room.Holds(n) {
		panic(hostmem.Refusal(n))
	}
	dst := reflect.MakeSlice(src.Type(), src.Len(), src.Len())
	q.rt.await(at, []*Command{q.memcpy(at, dst, src, "the result", arg(at, 1, "the source"), new(Options))})
	return dst
}

// Touch is Access for all of a slice or for what a pointer points to, which is argument i of the call at a site.
func (rt *Runtime) Touch(at *binding.Site, use binding.Use, v reflect.Value, i int) {
	n := int64(v.Type().Elem().Size())
	if v.Kind() == reflect.Slice {
		n *= int64(v.Len())
	}
	if n == 0 || v.IsNil() {
		return
	}
	rt.enter()
	defer rt.leave(at)
	rt.access(at, use, v.UnsafePointer(), n, arg(at, i, ""))
}
