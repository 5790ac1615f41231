package value

// This file keeps the true type of a value that is in an interface, and lets compiled code call its methods.

import (
	"reflect"
	"unsafe"
)

// A Box is a value in an interface whose type is not [Type.Exact].
// Boxes are equal when the values are, so they serve as map keys.
//
// In an interface type of a compiled package, such as error, a Box is embedded in a proxy that has that type's methods.
type Box struct {
	T *Type
	V any // of type T.R
}

// Unproxy returns what a proxy stands for.
func (b Box) Unproxy() any { return b }

// Unwrap returns what x stands for if it is a proxy, and otherwise x.
func Unwrap(x any) any {
	if _, plain := x.(Box); !plain {
		if p, ok := x.(interface{ Unproxy() any }); ok {
			return p.Unproxy()
		}
	}
	return x
}

// Bare returns x without its Box.
func Bare(x any) any {
	if b, ok := Unwrap(x).(Box); ok {
		return b.V
	}
	return x
}

// NameOf returns the name of the dynamic type of x.
func NameOf(x any) string {
	switch x := Unwrap(x).(type) {
	case nil:
		return "<nil>"
	case Box:
		return x.T.Name
	default:
		return reflect.TypeOf(x).String()
	}
}

// Method returns the method of x that has the given name and the func type F.
func Method[F any](x any, name string) (fn F, ok bool) {
	var m reflect.Value
	switch x := Unwrap(x).(type) {
	case nil:
	case Box:
		m, _ = x.T.Origin.Bind(x, name, reflect.TypeFor[F]())
	default:
		m = reflect.ValueOf(x).MethodByName(name)
	}
	if !m.IsValid() {
		return fn, false
	}
	return reflect.TypeAssert[F](m)
}

// Proxied returns the method that a proxy stands in for.
func Proxied[F any](b Box, name string) F {
	m, ok := b.T.Origin.Bind(b, name, reflect.TypeFor[F]())
	if !ok {
		panic(RuntimeError(b.T.Name + " no longer has the method " + name))
	}
	fn, _ := reflect.TypeAssert[F](m)
	return fn
}

// ErrorProxy is the proxy for the type error.
type ErrorProxy struct{ Box }

func (p ErrorProxy) Error() string { return Proxied[func() string](p.Box, "Error")() }

// A RuntimeError is a fault that compiled Go reports with a runtime.Error. It is the whole message.
type RuntimeError string

func (e RuntimeError) Error() string { return string(e) }

// RuntimeError makes e a runtime.Error.
func (RuntimeError) RuntimeError() {}

// Reader returns a function that reads a variable of the interface type r, and unwraps a proxy.
func Reader(r reflect.Type) func(unsafe.Pointer) any {
	switch {
	case r.NumMethod() == 0:
		return func(p unsafe.Pointer) any { return Unwrap(*(*any)(p)) }
	case r == reflect.TypeFor[error]():
		return func(p unsafe.Pointer) any { return Unwrap(*(*error)(p)) }
	}
	return func(p unsafe.Pointer) any { return Unwrap(At(r, p).Interface()) }
}
