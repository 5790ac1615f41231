package stdlib

import (
	"reflect"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// errorOverrides replaces the functions of package errors that look for methods, which a proxy lacks.
func errorOverrides() map[string]any {
	return map[string]any{
		"errors.Unwrap": func(err error) error {
			if unwrap, ok := value.Method[func() error](err, "Unwrap"); ok {
				return unwrap()
			}
			return nil
		},
		"errors.Is": is,
		"errors.As": func(err error, target any) bool {
			p := value.Of(target)
			if p.V.Kind() != reflect.Pointer || p.V.IsNil() {
				machine.Throw("errors: target must be a non-nil pointer")
			}
			return as(err, p.Elem(), target)
		},
		"errors.AsType": intrinsic(func(_ *machine.Frame, in, out []value.Value) {
			err, _ := reflect.TypeAssert[error](in[0].V)
			target, _ := out[0].Pointer()
			out[1].V.SetBool(as(err, out[0], target))
		}),
	}
}

// search reports whether match holds for err or for any error that it wraps.
func search(err error, match func(error) bool) bool {
	if err == nil {
		return false
	}
	if match(err) {
		return true
	}
	if unwrap, ok := value.Method[func() error](err, "Unwrap"); ok {
		return search(unwrap(), match)
	}
	if unwrap, ok := value.Method[func() []error](err, "Unwrap"); ok {
		for _, inner := range unwrap() {
			if search(inner, match) {
				return true
			}
		}
	}
	return false
}

func is(err, target error) bool {
	if err == nil || target == nil {
		return value.Same(err, target)
	}
	comparable := reflect.TypeOf(value.Bare(target)).Comparable()
	return search(err, func(err error) bool {
		if comparable && value.Same(err, target) {
			return true
		}
		is, ok := value.Method[func(error) bool](err, "Is")
		return ok && is(target)
	})
}

// as is errors.As for the variable dst, to which target points.
func as(err error, dst value.Value, target any) bool {
	return search(err, func(err error) bool {
		if assign(dst, err) {
			return true
		}
		as, ok := value.Method[func(any) bool](err, "As")
		return ok && as(target)
	})
}

// assign sets dst to the dynamic value of err if its type allows that.
func assign(dst value.Value, err error) bool {
	x, r := value.Unwrap(err), dst.V.Type()
	switch {
	case r.Kind() != reflect.Interface:
		src := value.Of(x)
		if src.T != dst.T || src.V.Type() != r {
			return false
		}
		dst.V.Set(src.V)
	case dst.T != nil && !dst.T.Origin.Implements(x, dst.T), !reflect.TypeOf(err).Implements(r):
		return false
	case r.NumMethod() == 0:
		dst.V.Set(reflect.ValueOf(x))
	default:
		dst.V.Set(reflect.ValueOf(err))
	}
	return true
}
