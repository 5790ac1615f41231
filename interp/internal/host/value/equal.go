package value

// This file compares values as == and reflect.DeepEqual do. Go's own comparison would take two types with one
// erased form for the same, and would compare a proxy and not the value that it stands for.

import (
	"reflect"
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
	switch x.Kind() {
	case reflect.Interface:
		return Same(x.Value.Interface(), y.Value.Interface())
	case reflect.Array:
		return elements(x, y, Equal)
	case reflect.Struct:
		for i := range x.NumField() {
			a, f := x.Field(i)
			if b, _ := y.Field(i); f.Name != "_" && !Equal(a, b) {
				return false
			}
		}
		return true
	}
	return x.Equal(y.Value)
}

// elements reports whether equal holds for each pair of elements of two lists of one length.
func elements(x, y Value, equal func(x, y Value) bool) bool {
	for i := range x.Len() {
		if !equal(x.Index(i), y.Index(i)) {
			return false
		}
	}
	return true
}

// DeepEqual is reflect.DeepEqual for values that may be boxed.
func DeepEqual(vm Machine, x, y any) bool {
	vm.MapLock().Lock()
	defer vm.MapLock().Unlock()
	return make(visits).equal(Of(x), Of(y))
}

// visits holds the pairs of references under comparison, which count as equal when they are met again.
type visits map[[2]Ref]bool

func (seen visits) equal(x, y Value) bool {
	if !x.IsValid() || !y.IsValid() {
		return x.IsValid() == y.IsValid()
	}
	if x.T != y.T || x.Type() != y.Type() {
		return false
	}
	switch x.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return seen.references(x, y)
	case reflect.Func:
		return x.IsNil() && y.IsNil()
	case reflect.Interface:
		return seen.equal(x.Elem(), y.Elem())
	case reflect.Array:
		return elements(x, y, seen.equal)
	case reflect.Struct:
		for i := range x.NumField() {
			a, _ := x.Field(i)
			if b, _ := y.Field(i); !seen.equal(a, b) {
				return false
			}
		}
		return true
	}
	return x.Equal(y.Value)
}

// references compares two pointers, slices or maps of one type.
func (seen visits) references(x, y Value) bool {
	if x.IsNil() || y.IsNil() {
		return x.IsNil() == y.IsNil()
	}
	if x.Kind() != reflect.Pointer && x.Len() != y.Len() {
		return false
	}
	pair := [2]Ref{x.Ref(), y.Ref()}
	if pair[0] == pair[1] || seen[pair] {
		return true
	}
	seen[pair] = true
	switch x.Kind() {
	case reflect.Pointer:
		return seen.equal(x.Elem(), y.Elem())
	case reflect.Slice:
		return elements(x, y, seen.equal)
	}
	for it := x.MapRange(); it.Next(); {
		other := y.MapIndex(it.Key())
		if !other.IsValid() || !seen.equal(x.mapElem(it.Value()), y.mapElem(other)) {
			return false
		}
	}
	return true
}
