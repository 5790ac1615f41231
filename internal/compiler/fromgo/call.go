package fromgo

// This file translates calls.

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/ir"
)

func (f *body) call(v *ssa.Call) value {
	if v.Call.IsInvoke() {
		f.refuseInterfaces()
	}
	if b, ok := v.Call.Value.(*ssa.Builtin); ok {
		return f.builtin(b.Name(), v)
	}
	fn := v.Call.StaticCallee()
	if fn != nil {
		fn = f.newest(fn)
		if len(fn.Blocks) == 0 {
			return f.libraryCall(fn, v)
		}
	}
	args := f.list(v.Call.Args)
	if fn == nil {
		pending := &pendingCall{sig: v.Call.Signature(), site: v.Pos(), stack: f.stack}
		return f.postpone(f.scalar(v.Call.Value), pending, slices.Concat(args...))
	}
	// A function may be on the stack twice without recursion, if a func value led back to it.
	for a := f.stack; a != nil; a = a.caller {
		if a.fn == fn {
			f.refuseRecursion()
		}
		if a.indirect {
			break
		}
	}
	var free []value
	if closure, ok := v.Call.Value.(*ssa.MakeClosure); ok {
		free = f.list(closure.Bindings)
	}
	return f.inline(&activation{fn: fn, site: v.Pos()}, free, args)
}

func (f *body) list(vs []ssa.Value) []value {
	xs := make([]value, len(vs))
	for i, v := range vs {
		xs[i] = f.value(v)
	}
	return xs
}

// newest returns the current definition of fn.
func (c *compiler) newest(fn *ssa.Function) *ssa.Function {
	now, d := c.Newest(fn)
	if d != nil {
		panic(d)
	}
	return now
}

func (c *compiler) refuseRecursion() {
	c.Refuse("recursion", "use a loop, with an array as its stack if it needs one")
}

func (f *body) builtin(name string, v *ssa.Call) value {
	args := v.Call.Args
	switch name {
	case "len", "cap":
		switch t := args[0].Type().Underlying().(type) {
		case *types.Array:
			return value{f.Int(t.Len())}
		case *types.Map, *types.Chan:
			f.refuseOperation(t)
		}
		if name == "len" {
			return f.sequence(args[0])[1:2]
		}
		return f.sequence(args[0])[2:]
	case "min", "max":
		if is(v.Type(), types.IsString) {
			f.refuseOperation(v.Type())
		}
		op, x := ir.Min, f.scalar(args[0])
		if name == "max" {
			op = ir.Max
		}
		for _, arg := range args[1:] {
			x = f.Op(op, x, f.scalar(arg))
		}
		return value{x}
	case "real":
		return f.value(args[0])[:1]
	case "imag":
		return f.value(args[0])[1:]
	case "complex":
		return value{f.scalar(args[0]), f.scalar(args[1])}
	case "copy":
		return value{f.copy(f.value(args[0]), f.value(args[1]), elem(args[0].Type()))}
	case "clear":
		if _, ok := args[0].Type().Underlying().(*types.Slice); !ok {
			f.refuseMaps()
		}
		f.clear(f.value(args[0]), elem(args[0].Type()))
		return nil
	case "ssa:wrapnilchk":
		return f.value(args[0])
	case "ssa:deferstack":
		return value{f.Const(ir.Ptr, 0)}
	case "append":
		f.Refuse("append", "index an array that is large enough, and keep a count")
	case "delete":
		f.refuseMaps()
	case "close":
		f.refuseChannels()
	case "print", "println":
		f.Refuse(name, "use fmt.Printf or fmt.Println")
	case "recover":
		f.Refuse(name, "test for the fault first; a panic ends the launch")
	}
	f.Fail(f.Errorf("kernels do not support unsafe.%s", name).Help("use typed pointers and slices"))
	return nil
}
