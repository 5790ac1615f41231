package value

// This file makes a value safe to print. Package fmt ends the process on one that contains itself,
// and on a map that another goroutine writes; and a front end cannot take a very long one.

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

const errCycle = RuntimeError("a value contains itself")

// Shown values are shortened as NumPy's are: with more than mostShown parts, each list keeps edgeShown at either end.
const (
	mostShown = 1000
	edgeShown = 3
	mostText  = 100_000 // bytes
	edgeText  = 1000
)

// A survey goes through all that printing a value would.
type survey struct {
	keeper Keeper
	load   func(p unsafe.Pointer, size uintptr)
	within map[visit]bool // the maps and slices on the way to the current part
	parts  int
	maps   bool
}

// Printable returns what package fmt may be given in place of x. It panics if x contains itself.
// If load is not nil, it is called for the memory beyond x itself that printing reads.
func Printable(k Keeper, x any, load func(p unsafe.Pointer, size uintptr)) any {
	if s := newSurvey(k, x, load); s.maps && Of(x).T == nil {
		return Guarded{x, k, false}
	}
	return x
}

// Show returns x as a cell shows it: as fmt.Print does, but shortened if it is large. load is as for [Printable].
func Show(k Keeper, x any, load func(p unsafe.Pointer, size uintptr)) string {
	if s := newSurvey(k, x, load); s.maps || s.parts > mostShown {
		x = Guarded{x, k, s.parts > mostShown}
	}
	text := fmt.Sprint(x)
	if len(text) <= mostText {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:edgeText], ""), strings.ToValidUTF8(text[len(text)-edgeText:], "")
	return fmt.Sprintf("%s ... %s (%d bytes)", head, tail, len(text))
}

// A Guarded value is printed by a formatter of ours. Like a Box it knows TypeVerb and PointerVerb.
type Guarded struct {
	x      any
	keeper Keeper
	brief  bool
}

// Format implements [fmt.Formatter].
func (g Guarded) Format(s fmt.State, verb rune) {
	f := newFormatter(g.keeper, s, verb)
	f.brief = g.brief
	f.operand(g.x)
}

func newSurvey(k Keeper, x any, load func(unsafe.Pointer, uintptr)) (s survey) {
	if t := reflect.TypeOf(x); t == nil || t.Kind() < reflect.Array || t.Kind() == reflect.String {
		return s
	}
	s.keeper, s.load = k, load
	v := Of(x)
	if v.V.Kind() == reflect.Pointer && !v.V.IsNil() && !printsItself(v) {
		switch v.V.Type().Elem().Kind() {
		case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map:
			s.read(v)
			v = v.Elem()
		}
	}
	s.value(v, 0)
	return s
}

func (s *survey) read(v Value) {
	if p, size := v.Referent(); size > 0 && s.load != nil {
		s.load(p, size)
	}
}

// Referent returns the memory that a slice or a pointer refers to.
func (v Value) Referent() (unsafe.Pointer, uintptr) {
	switch k := v.V.Kind(); {
	case k == reflect.Slice && v.V.Len() > 0:
		return v.Data(), uintptr(v.V.Len()) * v.Index(0).V.Type().Size()
	case k == reflect.Pointer && !v.V.IsNil():
		return v.V.UnsafePointer(), v.Elem().V.Type().Size()
	}
	return nil, 0
}

func printsItself(v Value) bool {
	if v.T == nil {
		return v.V.Type().NumMethod() > 0 && v.V.Kind() != reflect.Slice
	}
	x := v.Interface()
	_, stringer := Method[func() string](x, "String")
	_, isError := Method[func() string](x, "Error")
	_, formats := Method[func(fmt.State, rune)](x, "Format")
	return stringer || isError || formats
}

func (s *survey) value(v Value, depth int) {
	kind := v.V.Kind()
	if kind < reflect.Array || kind != reflect.Interface && printsItself(v) {
		s.parts++
		return
	}
	if depth > maxFormatDepth {
		panic(RuntimeError(fmt.Sprintf("a value is nested more than %d deep", maxFormatDepth)))
	}
	switch kind {
	case reflect.Interface:
		s.value(v.Elem(), depth+1)
	case reflect.Struct:
		for i := range v.V.NumField() {
			field, _ := v.Field(i)
			s.value(field, depth+1)
		}
	case reflect.Map:
		s.maps = true
		if elem := v.V.Type().Elem(); Flat(elem) {
			s.keeper.MapLock().Lock()
			defer s.keeper.MapLock().Unlock()
			s.parts += v.V.Len() * scalars(elem)
			return
		}
		defer s.enter(v, 0)()
		for _, e := range v.Entries(s.keeper) {
			s.value(e.Elem, depth+1)
		}
	case reflect.Slice, reflect.Array:
		s.read(v)
		if elem := v.V.Type().Elem(); Flat(elem) {
			s.parts += v.V.Len() * scalars(elem)
			return
		}
		if kind == reflect.Slice {
			defer s.enter(v, v.V.Len())()
		}
		for i := range v.V.Len() {
			s.value(v.Index(i), depth+1)
		}
	default:
		s.parts++
	}
}

// enter notes that the survey is within a map, or a slice of the given length.
func (s *survey) enter(v Value, n int) (leave func()) {
	at := visit{x: v.V.UnsafePointer(), len: n, r: v.V.Type()}
	if s.within[at] {
		panic(errCycle)
	}
	if s.within == nil {
		s.within = make(map[visit]bool)
	}
	s.within[at] = true
	return func() { delete(s.within, at) }
}

// scalars returns the number of parts of a flat type, which is at least 1.
func scalars(t reflect.Type) (n int) {
	switch t.Kind() {
	case reflect.Array:
		n = t.Len() * scalars(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			n += scalars(f.Type)
		}
	}
	return max(n, 1)
}
