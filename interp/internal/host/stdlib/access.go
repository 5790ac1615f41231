package stdlib

// This file tells the simulator's runtime which memory a compiled function uses, since that may be a kernel's. The
// function cannot be watched while it runs, so its accesses are inferred from its package, its name and its
// arguments: reads before the call, and writes after it.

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

// An access says what a compiled function does with the memory that its arguments refer to.
type access int

const (
	noAccess  access = iota // or it tells the runtime itself
	mayUse                  // it may use the slices and pointers that are passed as such
	mayUseAny               // and those passed in interfaces
	readsAll                // it reads all that printing its arguments would
)

func accessOf(path, name string) access {
	name = member(name)
	switch {
	case path == SimPath, path == SimPath+"/grade", path == SimPath+"/cuda", strings.HasPrefix(path, SimPath+"/internal/"),
		path == "runtime", path == "reflect" && name != "DeepEqual":
		return noAccess
	case scans(path, name), path == "sort":
		return mayUseAny
	case among(path, "fmt log reflect"), name == "Write", strings.HasPrefix(name, "Marshal"),
		path == "strings" && !strings.HasPrefix(name, "Read"),
		path == "encoding/json" && name == "Encode", path == "bytes" && name == "Equal":
		return readsAll
	case strings.HasPrefix(path, "encoding/"):
		return mayUseAny
	}
	return mayUse
}

// ArgumentSite returns the site at which a call reads its argument i, or its receiver if i is -1.
func ArgumentSite(call *binding.Site, i int) *binding.Site {
	site := &binding.Site{Pos: call.Pos}
	if i >= 0 && len(call.Args) > 0 {
		site.Text = call.Args[min(i, len(call.Args)-1)]
	}
	return site
}

// reportArgument tells the runtime of the memory that the call is about to use through v, its argument i.
func (c *call) reportArgument(f *machine.Frame, v value.Value, i int) {
	site := ArgumentSite(f.Locate(c.site), i)
	if c.access == readsAll {
		load := func(p unsafe.Pointer, size uintptr) { c.runtime.Access(site, binding.Load, p, size) }
		value.Printable(f.Machine(), v.Interface(), load)
		return
	}
	if c.access == mayUseAny {
		v = v.Dynamic()
	}
	if c.decodes && v.Points() && v.Elem().Kind() == reflect.Slice {
		v = v.Elem()
	}
	if p, size := v.Referent(); size > 0 {
		c.runtime.Access(site, binding.Lend, p, size)
	}
}

// reportAccesses tells the runtime of the memory that the call is about to use.
func (c *call) reportAccesses(f *machine.Frame, in []machine.Reg) {
	first := 0
	if c.method {
		first = -1
	}
	for i, r := range in {
		v := c.sig.In[i].At(f.Addr(r))
		if i < len(in)-1 || !c.fn.Type().IsVariadic() || v.Type() != reflect.TypeFor[[]any]() {
			// A function that prints does not print its receiver, or an argument such as an io.Writer.
			printed := i+first >= 0 && (v.Kind() != reflect.Interface || v.Type().NumMethod() == 0)
			if c.access != readsAll || printed {
				c.reportArgument(f, v, i+first)
			}
			continue
		}
		var unread []int
		if c.style == formatted {
			unread = unreadOperands(*machine.At[string](f, in[i-1]))
		}
		for n := range v.Len() {
			if !slices.Contains(unread, n) {
				c.reportArgument(f, v.Index(n), i+first+n)
			}
		}
	}
}

// decodes reports whether a function fills in all that its last argument reaches.
func decodes(path, name string) bool {
	return path == "encoding/json" && among(name, "Unmarshal Decoder.Decode") ||
		path == "encoding/binary" && among(name, "Read Decode")
}

// reportWrites tells the runtime of what the call may have written beyond the memory that it was lent:
// what it has decoded or appended, and the bytes of a buffer or an image.
func (c *call) reportWrites(f *machine.Frame, in []machine.Reg, results []reflect.Value) {
	site := &binding.Site{Pos: f.Locate(c.site).Pos}
	report := func(v value.Value) {
		if p, size := v.Referent(); size > 0 {
			c.runtime.Access(site, binding.Wrote, p, size)
		}
	}
	for i, r := range in {
		v := c.sig.In[i].At(f.Addr(r)).Dynamic()
		switch {
		case c.decodes && i == len(in)-1:
			decoded(v, report, map[value.Ref]bool{})
		case !v.Points():
		case v.Type() == reflect.TypeFor[*bytes.Buffer]():
			report(value.Of((*bytes.Buffer)(v.UnsafePointer()).Bytes()))
		case i == 0 && c.setsPixels:
			if pix := v.Value.Elem().FieldByName("Pix"); pix.IsValid() {
				report(value.Value{Value: pix})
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
func decoded(v value.Value, report func(value.Value), seen map[value.Ref]bool) {
	switch kind := v.Kind(); kind {
	case reflect.Interface:
		decoded(v.Elem(), report, seen)
	case reflect.Struct:
		for i := range v.NumField() {
			if field, about := v.Field(i); about.Exported || about.Embedded {
				decoded(field, report, seen)
			}
		}
	case reflect.Pointer, reflect.Slice, reflect.Array:
		if kind != reflect.Array {
			if v.IsNil() || seen[v.Ref()] {
				return
			}
			seen[v.Ref()] = true
		}
		report(v)
		if value.Flat(v.Type().Elem()) {
			return
		}
		if kind == reflect.Pointer {
			decoded(v.Elem(), report, seen)
			return
		}
		for i := range v.Len() {
			decoded(v.Index(i), report, seen)
		}
	}
}
