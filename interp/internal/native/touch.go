package native

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"lanebook/internal/seam"
	"lanebook/interp/internal/machine"
	"lanebook/interp/internal/value"
)

// A memory says what a compiled function does with the memory that its arguments refer to.
type memory int

const (
	untouched memory = iota // or it tells the runtime itself
	lent                    // it may use the slices and pointers that are passed as such
	lentAny                 // and those passed in interfaces
	read                    // it reads all that printing its arguments would
)

func memoryOf(path, name string) memory {
	name = member(name)
	switch {
	case path == SimPath && name == "Expect":
		return untouched // it prints its arguments only if it fails
	case path == SimPath, path == SimPath+"/grade", strings.HasPrefix(path, SimPath+"/internal/"), path == "runtime", path == "reflect" && name != "DeepEqual":
		return untouched
	case path == "fmt" && strings.Contains(strings.ToLower(name), "scan"), path == "sort":
		return lentAny
	case path == "fmt", path == "log", path == "reflect", path == "strings" && !strings.HasPrefix(name, "Read"), strings.HasPrefix(name, "Marshal"),
		name == "Write", name == "Encode" && path == "encoding/json", path == "bytes" && name == "Equal":
		return read
	case strings.HasPrefix(path, "encoding/"):
		return lentAny
	}
	return lent
}

// touch tells the runtime of the memory that the call is about to use.
func (c *call) touch(f *machine.Frame, in []machine.Reg) {
	texts := c.site.Args
	visit := func(v value.Value, arg int) {
		site := &seam.Site{Pos: f.Locate(c.site).Pos}
		if arg >= 0 && len(texts) > 0 {
			site.Text = texts[min(arg, len(texts)-1)]
		}
		if c.memory == read {
			printed(v, func(p unsafe.Pointer, size uintptr) { c.runtime.Access(site, seam.Load, p, size) })
			return
		}
		if v.V.Kind() == reflect.Interface && c.memory == lentAny {
			v = v.Elem()
		}
		if p, size := referent(v); size > 0 {
			c.runtime.Access(site, seam.Lend, p, size)
		}
	}
	first := 0
	if c.method {
		first = -1
	}
	for i, r := range in {
		v := c.sig.In[i].At(f.Addr(r))
		if i < len(in)-1 || !c.fn.Type().IsVariadic() || v.V.Type() != reflect.TypeFor[[]any]() {
			if k := v.V.Kind(); c.memory != read || i+first >= 0 && (k != reflect.Interface || v.V.Type().NumMethod() == 0) {
				visit(v, i+first)
			}
			continue
		}
		var unread []int
		if c.style == formatted {
			unread = unreadOperands(*machine.At[string](f, in[i-1]))
		}
		for n := range v.V.Len() {
			if !slices.Contains(unread, n) {
				visit(v.Index(n), i+first+n)
			}
		}
	}
}

// referent returns the memory that a slice or a pointer refers to.
func referent(v value.Value) (unsafe.Pointer, uintptr) {
	switch k := v.V.Kind(); {
	case k == reflect.Slice && v.V.Len() > 0:
		return v.Data(), uintptr(v.V.Len()) * v.Index(0).V.Type().Size()
	case k == reflect.Pointer && !v.V.IsNil():
		return v.V.UnsafePointer(), v.Elem().V.Type().Size()
	}
	return nil, 0
}

// printed calls load for the memory beyond v itself that package fmt reads to print v.
func printed(v value.Value, load func(p unsafe.Pointer, size uintptr)) {
	if v.V.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.V.Kind() == reflect.Pointer && !v.V.IsNil() && !printsItself(v) {
		switch v.V.Type().Elem().Kind() {
		case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map:
			if p, size := referent(v); size > 0 {
				load(p, size)
			}
			v = v.Elem()
		}
	}
	printedParts(v, load, 0)
}

func printsItself(v value.Value) bool {
	if v.T == nil {
		return v.V.Type().NumMethod() > 0 && v.V.Kind() != reflect.Slice
	}
	_, stringer := value.Method[func() string](v.Interface(), "String")
	_, isError := value.Method[func() string](v.Interface(), "Error")
	return stringer || isError
}

// maxPrintedDepth ends the walk of a value that contains itself.
const maxPrintedDepth = 16

func printedParts(v value.Value, load func(unsafe.Pointer, uintptr), depth int) {
	kind := v.V.Kind()
	if kind < reflect.Array || depth > maxPrintedDepth || kind != reflect.Interface && printsItself(v) {
		return
	}
	switch kind {
	case reflect.Interface:
		printedParts(v.Elem(), load, depth+1)
	case reflect.Struct:
		for i := range v.V.NumField() {
			field, _ := v.Field(i)
			printedParts(field, load, depth+1)
		}
	case reflect.Map:
		for _, e := range v.Entries() {
			printedParts(e.Elem, load, depth+1)
		}
	case reflect.Slice, reflect.Array:
		if p, size := referent(v); size > 0 {
			load(p, size)
		}
		if !value.Flat(v.V.Type().Elem()) {
			for i := range v.V.Len() {
				printedParts(v.Index(i), load, depth+1)
			}
		}
	}
}

// Sprint returns values as fmt.Println prints them, without the newline. It first calls load as printed does.
func Sprint(values []any, load func(p unsafe.Pointer, size uintptr)) string {
	for _, x := range values {
		printed(value.Of(x), load)
	}
	return strings.TrimSuffix(fmt.Sprintln(values...), "\n")
}
