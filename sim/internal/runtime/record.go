package runtime

// This file keeps the simulator's record its own.

import (
	"reflect"

	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
)

// detached returns a copy of a result that shares no memory with it, so that no holder can change another's.
func detached[T any](result *T) *T {
	detach(reflect.ValueOf(&result).Elem())
	return result
}

// detach replaces all that v refers to with copies.
func detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet(), (kind == reflect.Pointer || kind == reflect.Slice) && v.IsNil():
	case kind == reflect.Pointer:
		p := reflect.New(v.Type().Elem())
		p.Elem().Set(v.Elem())
		v.Set(p)
		detach(p.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		if holdsPointer(v.Type().Elem()) {
			for i := range v.Len() {
				detach(v.Index(i))
			}
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	}
}

func holdsPointer(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsPointer(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsPointer(f.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice
}

// checkName holds each name to one device in the restricted mode, so that a profile's Device says what it ran on.
func (rt *Runtime) checkName(d device.Device) {
	if !rt.restricted {
		return
	}
	if rt.named == nil {
		rt.named = map[string]device.Device{}
		for _, builtin := range device.All() {
			rt.named[builtin.Name] = builtin
		}
	}
	d.Index = 0
	if first, known := rt.named[d.Name]; known && !reflect.DeepEqual(d, first) {
		panic(diag.Errorf(diag.Pos{}, diag.Restricted, "a changed device cannot keep the name %q: tests know a device by its name", d.Name).
			Help("give it a Name of its own"))
	}
	rt.named[d.Name] = d
}
