package value

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
)

// A Panic is a panic value that carries a panic of the user's code through compiled code.
type Panic interface {
	// Recover returns the user's panic value, unless the user's code could not recover it.
	Recover() (any, bool)
}

// Package fmt never asks an operand about %T and %p. In a format, these stand for them where the operand is a Box.
const (
	TypeVerb    = '\ue000'
	PointerVerb = '\ue001'
)

// Format prints b as package fmt would print the value that it holds.
func (b Box) Format(s fmt.State, verb rune) { newFormatter(b.T.Origin, s, verb).operand(b) }

func newFormatter(k Keeper, s fmt.State, verb rune) *formatter {
	if verb == 'w' {
		verb = 'v'
	}
	return &formatter{State: s, verb: verb, directive: fmt.FormatString(s, verb), goSyntax: verb == 'v' && s.Flag('#'), keeper: k}
}

// operand prints x. If that turns out to contain itself the cell ends, since package fmt would swallow a panic.
func (f *formatter) operand(x any) {
	switch f.verb {
	case TypeVerb:
		fmt.Fprintf(f.State, fmt.FormatString(f.State, 's'), NameOf(x))
	case PointerVerb:
		fmt.Fprintf(f.State, fmt.FormatString(f.State, 'p'), Bare(x))
	default:
		f.value(Of(x), 0, true)
	}
	if f.endless {
		f.keeper.Abort(errCycle)
	}
}

// maxFormatDepth ends the printing of a map or slice that contains itself, which would overflow the stack.
const maxFormatDepth = 10000

// A formatter prints one operand. It takes composite values apart, and leaves the rest to package fmt.
type formatter struct {
	fmt.State
	verb      rune
	directive string
	goSyntax  bool
	brief     bool // long lists and maps are shown by their ends
	endless   bool // the value contains itself
	keeper    Keeper
}

func (f *formatter) text(s string) { _, _ = io.WriteString(f.State, s) }
func (f *formatter) leaf(x any)    { _, _ = fmt.Fprintf(f.State, f.directive, x) }

// either returns a in Go syntax, and otherwise b.
func (f *formatter) either(a, b string) string {
	if f.goSyntax {
		return a
	}
	return b
}

// value prints v. Methods are not called on what was reached through an unexported field.
func (f *formatter) value(v Value, depth int, exported bool) {
	if f.endless = f.endless || depth > maxFormatDepth; f.endless {
		return
	}
	kind := v.V.Kind()
	if exported && kind != reflect.Interface && f.method(v) {
		return
	}
	switch kind {
	case reflect.Interface:
		if v.V.IsNil() {
			f.text(f.either(v.Name()+"(nil)", "<nil>"))
		} else {
			f.value(v.Elem(), depth+1, exported)
		}
	case reflect.Struct:
		f.fields(v, depth, exported)
	case reflect.Slice, reflect.Array, reflect.Map:
		f.collection(v, depth, exported)
	case reflect.Pointer, reflect.Chan, reflect.Func, reflect.UnsafePointer:
		f.reference(v, depth, exported)
	default:
		f.renamed(Plain(v), v.Name())
	}
}

// Plain returns a boolean, a number or a string as a value of its predeclared type.
func Plain(v Value) any { return At(basicOfKind(v.V.Kind()), v.Addr()).Interface() }

// renamed prints x, and gives its type as name in a complaint about the verb.
func (f *formatter) renamed(x any, name string) {
	s := fmt.Sprintf(f.directive, x)
	complaint := fmt.Sprintf("%%!%c(", f.verb)
	if rest, ok := strings.CutPrefix(s, fmt.Sprintf("%s%T=", complaint, x)); ok {
		s = complaint + name + "=" + rest
	}
	f.text(s)
}

func (f *formatter) fields(v Value, depth int, exported bool) {
	f.text(f.either(v.Name(), "") + "{")
	for i := range v.V.NumField() {
		if i > 0 {
			f.text(f.either(", ", " "))
		}
		x, field := v.Field(i)
		if f.goSyntax || f.verb == 'v' && f.Flag('+') {
			f.text(field.Name + ":")
		}
		f.value(x, depth+1, exported && field.Exported)
	}
	f.text("}")
}

func (f *formatter) collection(v Value, depth int, exported bool) {
	kind := v.V.Kind()
	if kind != reflect.Map && v.V.Type().Elem().Kind() == reflect.Uint8 && strings.ContainsRune("sqxX", f.verb) {
		f.leaf(Bytes(v.Data(), uintptr(v.V.Len())))
		return
	}
	if f.goSyntax && kind != reflect.Array && v.V.IsNil() {
		f.text(v.Name() + "(nil)")
		return
	}
	if t := v.V.Type(); kind == reflect.Map && v.T == nil && exported && !f.brief && Flat(t.Elem()) && (Flat(t.Key()) || t.Key().Kind() == reflect.String) {
		// No code of the user's runs, so fmt can print it under the lock, which is three times as fast.
		f.keeper.MapLock().Lock()
		defer f.keeper.MapLock().Unlock()
		f.leaf(v.V.Interface())
		return
	}
	var entries []Entry
	open, n := "[", 0
	if kind != reflect.Map {
		n = v.V.Len()
	} else {
		open, entries = "map[", v.Entries(f.keeper)
		n = len(entries)
		slices.SortFunc(entries, func(a, b Entry) int { return compare(a.Key, b.Key) })
	}
	f.text(f.either(v.Name()+"{", open))
	cut := f.brief && n > 2*edgeShown
	for i := 0; i < n; i++ {
		if i > 0 {
			f.text(f.either(", ", " "))
		}
		if cut && i == edgeShown {
			f.text("... ")
			i = n - edgeShown
		}
		if kind == reflect.Map {
			f.value(entries[i].Key, depth+1, exported)
			f.text(":")
			f.value(entries[i].Elem, depth+1, exported)
		} else {
			f.value(v.Index(i), depth+1, exported)
		}
	}
	f.text(f.either("}", "]"))
	if cut {
		f.text(fmt.Sprintf(" (len %d)", n))
	}
}

func (f *formatter) reference(v Value, depth int, exported bool) {
	if v.V.Kind() == reflect.Pointer && depth == 0 && !v.V.IsNil() {
		switch v.V.Type().Elem().Kind() {
		case reflect.Struct, reflect.Slice, reflect.Array, reflect.Map:
			f.text("&")
			f.value(v.Elem(), depth+1, exported)
			return
		}
	}
	switch {
	case !f.goSyntax:
		f.renamed(v.V.UnsafePointer(), v.Name())
	case v.V.IsNil():
		f.text("(" + v.Name() + ")(nil)")
	default:
		f.text(fmt.Sprintf("(%s)(%p)", v.Name(), v.V.UnsafePointer()))
	}
}

// method prints v by one of the methods that package fmt knows, and reports whether it did.
func (f *formatter) method(v Value) (done bool) {
	if v.T == nil && v.V.Type().NumMethod() == 0 {
		return false
	}
	x, name := v.Interface(), "Format"
	defer func() {
		if cause := recover(); cause != nil {
			f.panicked(v, name, cause)
			done = true
		}
	}()
	if format, ok := Method[func(fmt.State, rune)](x, name); ok {
		format(f.State, f.verb)
		return true
	}
	names := []string{"Error", "String"}
	if f.goSyntax {
		names = []string{"GoString"}
	} else if !strings.ContainsRune("vsxXq", f.verb) {
		return false
	}
	for _, name = range names {
		if text, ok := Method[func() string](x, name); ok {
			if f.goSyntax {
				f.text(text())
			} else {
				f.leaf(text())
			}
			return true
		}
	}
	return false
}

// panicked prints a method's panic as package fmt does. What must end the cell still ends it.
func (f *formatter) panicked(v Value, method string, cause any) {
	shown, recoverable := cause, v.T == nil
	if p, ok := cause.(Panic); ok {
		shown, recoverable = p.Recover()
	}
	switch {
	case !recoverable:
		f.keeper.Abort(cause)
	case v.V.Kind() == reflect.Pointer && v.V.IsNil():
		f.text("<nil>")
	default:
		f.text(fmt.Sprintf("%%!%c(PANIC=%s method: %v)", f.verb, method, shown))
	}
}

// compare orders two keys of a map as package fmt does.
func compare(a, b Value) int {
	x, y := a.V, b.V
	switch {
	case x.CanInt():
		return cmp.Compare(x.Int(), y.Int())
	case x.CanUint():
		return cmp.Compare(x.Uint(), y.Uint())
	case x.CanFloat():
		return cmp.Compare(x.Float(), y.Float())
	case x.CanComplex():
		p, q := x.Complex(), y.Complex()
		return cmp.Or(cmp.Compare(real(p), real(q)), cmp.Compare(imag(p), imag(q)))
	}
	order := 0
	switch x.Kind() {
	case reflect.String:
		return cmp.Compare(x.String(), y.String())
	case reflect.Bool:
		return cmp.Compare(*(*uint8)(a.Addr()), *(*uint8)(b.Addr()))
	case reflect.Struct:
		for i := 0; i < x.NumField() && order == 0; i++ {
			p, _ := a.Field(i)
			q, _ := b.Field(i)
			order = compare(p, q)
		}
	case reflect.Array:
		for i := 0; i < x.Len() && order == 0; i++ {
			order = compare(a.Index(i), b.Index(i))
		}
	case reflect.Interface:
		order = cmp.Compare(NameOf(x.Interface()), NameOf(y.Interface()))
		if p, q := a.Elem(), b.Elem(); order == 0 && !x.IsNil() && p.V.Type() == q.V.Type() {
			return compare(p, q)
		}
	default:
		return cmp.Compare(x.Pointer(), y.Pointer())
	}
	return order
}
