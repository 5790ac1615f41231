package lower

// This file lowers the making of interface values, and type assertions. A value whose erased type is not its true
// one goes into an interface in a value.Box, so an assertion compares the Box's type, or else the value's own.

import (
	"fmt"
	"go/types"
	"reflect"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// dynamic returns a function that reads the dynamic value of v, which has an interface type.
func (l *lowering) dynamic(v ssa.Value) func(*frame) any {
	r := l.reg(v)
	read := value.Reader(l.typeOf(r).R)
	return func(f *frame) any { return read(f.Addr(r)) }
}

func (l *lowering) makeInterface(i *ssa.MakeInterface) {
	dst, src := l.reg(i), l.reg(i.X)
	t, write := l.typeOf(src), l.Writer(l.typeOf(dst))
	l.op(func(f *frame) { write(f.Addr(dst), t.At(f.Addr(src)).Interface()) })
}

func (l *lowering) typeAssert(i *ssa.TypeAssert) {
	dst, x, t, from := l.reg(i), l.dynamic(i.X), l.Type(i.AssertedType), l.Type(i.X.Type())
	var assert func(f *frame, x any) (missing string, ok bool)
	if iface, ok := i.AssertedType.Underlying().(*types.Interface); ok {
		assert = l.toInterface(dst, iface)
	} else {
		assert = func(f *frame, x any) (string, bool) {
			if b, boxed := x.(value.Box); boxed && b.T == t {
				x = b.V
			} else if !t.Exact || reflect.TypeOf(x) != t.R {
				return "", false
			}
			value.At(t.R, f.Addr(dst)).Set(reflect.ValueOf(x))
			return "", true
		}
	}
	if i.CommaOk {
		zero := t.New()
		l.op(func(f *frame) {
			_, ok := assert(f, x(f))
			*machine.At[bool](f, dst+1) = ok
			if !ok {
				t.Copy(f.Addr(dst), zero)
			}
		})
		return
	}
	l.op(func(f *frame) {
		x := x(f)
		missing, ok := assert(f, x)
		if !ok {
			machine.Throw(value.RuntimeError("interface conversion: " + assertionFailure(x, from, t, missing)))
		}
	})
}

// toInterface returns an assertion to an interface type, which names the first method that is missing.
func (l *lowering) toInterface(dst reg, iface *types.Interface) func(*frame, any) (string, bool) {
	var finders []func(any) machine.Callee
	for m := range iface.Methods() {
		finders = append(finders, l.Method(m, new(binding.Site)))
	}
	write := l.Writer(l.typeOf(dst))
	return func(f *frame, x any) (string, bool) {
		if x == nil {
			return "", false
		}
		for n, find := range finders {
			if find(x) == nil {
				return iface.Method(n).Name(), false
			}
		}
		write(f.Addr(dst), x)
		return "", true
	}
}

// assertionFailure words a failed assertion as Go does.
func assertionFailure(x any, from, to *value.Type, missing string) string {
	name := value.NameOf(x)
	switch {
	case x == nil && to.Kind() == reflect.Interface:
		return "interface is nil, not " + to.Name
	case x == nil:
		return fmt.Sprintf("%s is nil, not %s", from.Name, to.Name)
	case missing != "":
		return fmt.Sprintf("%s is not %s: missing method %s", name, to.Name, missing)
	case name == to.Name:
		return fmt.Sprintf("%s is %s, not %[2]s (types from different scopes)", from.Name, name)
	}
	return fmt.Sprintf("%s is %s, not %s", from.Name, name, to.Name)
}
