package value

import (
	"reflect"
	"unsafe"
)

// Same reports whether x == y for two interfaces, and panics where Go does.
func Same(x, y any) bool {
	x, y = Unwrap(x), Unwrap(y)
	a, boxed := x.(Box)
	if !boxed {
		return x == y
	}
	if b, _ := y.(Box); a.T != b.T {
		return false
	}
	if !a.T.R.Comparable() {
		panic(RuntimeError("runtime error: comparing uncomparable type " + a.T.Name))
	}
	return Equal(Of(x), Of(y))
}

// Equal reports whether x == y for two values of one comparable type.
func Equal(x, y Value) bool {
	switch x.V.Kind() {
	case reflect.Interface:
		return Same(x.V.Interface(), y.V.Interface())
	case reflect.Array:
		return elements(x, y, Equal)
	case reflect.Struct:
		for i := range x.V.NumField() {
			a, f := x.Field(i)
			if b, _ := y.Field(i); f.Name != "_" && !Equal(a, b) {
				return false
			}
		}
		return true
	}
	return x.V.Equal(y.V)
}

func elements(x, y Value, equal func(x, y Value) bool) bool {
	for i := range x.V.Len() {
		if !equal(x.Index(i), y.Index(i)) {
			return false
		}
	}
	return true
}

// DeepEqual is reflect.DeepEqual for values that may be boxed.
func DeepEqual(k Keeper, x, y any) bool {
	k.MapLock().Lock()
	defer k.MapLock().Unlock()
	return make(visits).equal(Of(x), Of(y))
}

// visits holds the pairs of references under comparison, which count as equal when they are met again.
type visits map[visit]bool

type visit struct {
	x, y unsafe.Pointer
	len  int
	r    reflect.Type
}

func (seen visits) equal(x, y Value) bool {
	if !x.V.IsValid() || !y.V.IsValid() {
		return x.V.IsValid() == y.V.IsValid()
	}
	if x.T != y.T || x.V.Type() != y.V.Type() {
		return false
	}
	switch x.V.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return seen.references(x, y)
	case reflect.Func:
		return x.V.IsNil() && y.V.IsNil()
	case reflect.Interface:
		return seen.equal(x.Elem(), y.Elem())
	case reflect.Array:
		return elements(x, y, seen.equal)
	case reflect.Struct:
		for i := range x.V.NumField() {
			a, _ := x.Field(i)
			if b, _ := y.Field(i); !seen.equal(a, b) {
				return false
			}
		}
		return true
	}
	return x.V.Equal(y.V)
}

func (seen visits) references(x, y Value) bool {
	if x.V.IsNil() || y.V.IsNil() {
		return x.V.IsNil() == y.V.IsNil()
	}
	v := visit{x: x.V.UnsafePointer(), y: y.V.UnsafePointer(), r: x.V.Type()}
	if x.V.Kind() != reflect.Pointer {
		if v.len = x.V.Len(); v.len != y.V.Len() {
			return false
		}
	}
	if v.x == v.y || seen[v] {
		return true
	}
	seen[v] = true
	switch x.V.Kind() {
	case reflect.Pointer:
		return seen.equal(x.Elem(), y.Elem())
	case reflect.Slice:
		return elements(x, y, seen.equal)
	}
	for it := x.V.MapRange(); it.Next(); {
		other := y.V.MapIndex(it.Key())
		if !other.IsValid() || !seen.equal(x.mapElem(it.Value()), y.mapElem(other)) {
			return false
		}
	}
	return true
}
