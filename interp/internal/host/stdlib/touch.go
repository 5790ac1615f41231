package stdlib

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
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
		site := &binding.Site{Pos: f.Locate(c.site).Pos}
		if arg >= 0 && len(texts) > 0 {
			site.Text = texts[min(arg, len(texts)-1)]
		}
		if c.memory == read {
			value.Printable(f.Machine(), v.Interface(), func(p unsafe.Pointer, size uintptr) { c.runtime.Access(site, binding.Load, p, size) })
			return
		}
		if v.V.Kind() == reflect.Interface && c.memory == lentAny {
			v = v.Elem()
		}
		if c.decodes && v.V.Kind() == reflect.Pointer && !v.V.IsNil() && v.Elem().V.Kind() == reflect.Slice {
			v = v.Elem()
		}
		if p, size := v.Referent(); size > 0 {
			c.runtime.Access(site, binding.Lend, p, size)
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

// decodes reports whether a function fills in all that its last argument reaches.
func decodes(path, name string) bool {
	return path == "encoding/json" && (name == "Unmarshal" || name == "Decoder.Decode") || path == "encoding/binary" && (name == "Read" || name == "Decode")
}

// wrote tells the runtime of what the call may have written beyond the memory that it was lent:
// what it has decoded or appended, and the bytes of a buffer or an image.
func (c *call) wrote(f *machine.Frame, in []machine.Reg, results []reflect.Value) {
	site := &binding.Site{Pos: f.Locate(c.site).Pos}
	report := func(v value.Value) {
		if p, size := v.Referent(); size > 0 {
			c.runtime.Access(site, binding.Wrote, p, size)
		}
	}
	for i, r := range in {
		v := c.sig.In[i].At(f.Addr(r))
		if v.V.Kind() == reflect.Interface {
			v = v.Elem()
		}
		switch {
		case c.decodes && i == len(in)-1:
			decoded(v, report, make(map[reference]bool))
		case v.V.Kind() != reflect.Pointer || v.V.IsNil():
		case v.V.Type() == reflect.TypeFor[*bytes.Buffer]():
			report(value.Of((*bytes.Buffer)(v.V.UnsafePointer()).Bytes()))
		case i == 0 && c.paints:
			if pix := v.V.Elem().FieldByName("Pix"); pix.IsValid() {
				report(value.Value{V: pix})
			}
		}
	}
	for _, v := range results {
		if b, ok := reflect.TypeAssert[[]byte](v); ok {
			report(value.Of(b))
		}
	}
}

// decoded reports the slices and pointers that a decoder could have reached from v.
func decoded(v value.Value, report func(value.Value), seen map[reference]bool) {
	switch kind := v.V.Kind(); kind {
	case reflect.Interface:
		decoded(v.Elem(), report, seen)
	case reflect.Struct:
		for i := range v.V.NumField() {
			if field, about := v.Field(i); about.Exported || about.Embedded {
				decoded(field, report, seen)
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Array:
		if kind != reflect.Array {
			if v.V.IsNil() || seen[referenceOf(v)] {
				return
			}
			seen[referenceOf(v)] = true
		}
		if report(v); value.Flat(v.V.Type().Elem()) {
			return
		}
		if kind == reflect.Pointer {
			decoded(v.Elem(), report, seen)
			return
		}
		for i := range v.V.Len() {
			decoded(v.Index(i), report, seen)
		}
	}
}
