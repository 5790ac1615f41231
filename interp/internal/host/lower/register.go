package lower

// This file gives each SSA value a register at its first mention, and has the helpers with which ops read and write
// registers. A constant, a function and the address of a package-level variable are registers that never change.

import (
	"go/constant"
	"go/types"
	"reflect"
	"strconv"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

func (l *lowering) add(r machine.Register) reg {
	l.code.Regs = append(l.code.Regs, r)
	return reg(len(l.code.Regs) - 1)
}

// temp returns a new register.
func (l *lowering) temp(t types.Type) reg { return l.add(machine.Register{Type: l.Type(t)}) }

func (l *lowering) typeOf(r reg) *value.Type { return l.code.Regs[r].Type }

// reg returns the register of v, or the first of a tuple's.
func (l *lowering) reg(v ssa.Value) reg {
	r, ok := l.regs[v]
	if ok {
		return r
	}
	constant := func(p unsafe.Pointer) reg { return l.add(machine.Register{Type: l.Type(v.Type()), Const: p}) }
	switch v := v.(type) {
	case *ssa.Extract:
		return l.reg(v.Tuple) + reg(v.Index)
	case *ssa.Function: // each mention has its own site
		t := l.Type(v.Type())
		c := &machine.Closure{Callee: l.Callee(v, l.callSite(nil, v)), Source: v}
		return constant(unsafe.Pointer(new(l.m.FuncValue(t.R, c))))
	case *ssa.Const:
		r = constant(l.constant(v))
	case *ssa.Global:
		r = constant(unsafe.Pointer(new(l.Global(v))))
	default:
		r = reg(len(l.code.Regs))
		if tuple, ok := v.Type().(*types.Tuple); ok {
			for part := range tuple.Variables() {
				l.temp(part.Type())
			}
		} else {
			l.temp(v.Type())
		}
	}
	l.regs[v] = r
	return r
}

func (l *lowering) regsOf(values []ssa.Value) []reg {
	regs := make([]reg, len(values))
	for i, v := range values {
		regs[i] = l.reg(v)
	}
	return regs
}

// name returns the variable that stands for a register in the body.
func (l *lowering) name(r reg) string {
	l.code.Regs[r].Inline = true
	return "v" + strconv.Itoa(int(r))
}

// evaluated reports whether yaegi computes with values of type t: booleans, integers and floats.
func evaluated(t *value.Type) bool { return t.Kind() <= reflect.Float64 }

// constant returns the address of the value of c.
func (l *lowering) constant(c *ssa.Const) unsafe.Pointer {
	t := l.Type(c.Type())
	p := t.New()
	if c.Value == nil {
		return p
	}
	// Each is rounded once, and a constant is never a negative zero.
	part := func(x constant.Value, single bool) float64 {
		f, _ := constant.Float64Val(x)
		if single {
			f32, _ := constant.Float32Val(x)
			f = float64(f32)
		}
		if f == 0 {
			return 0
		}
		return f
	}
	switch v := value.At(t.R, p); {
	case v.CanInt():
		v.SetInt(c.Int64())
	case v.CanUint():
		v.SetUint(c.Uint64())
	case v.CanFloat():
		v.SetFloat(part(constant.ToFloat(c.Value), t.Size == 4))
	case v.CanComplex():
		v.SetComplex(complex(part(constant.Real(c.Value), t.Size == 8), part(constant.Imag(c.Value), t.Size == 8)))
	case v.Kind() == reflect.Bool:
		v.SetBool(constant.BoolVal(c.Value))
	case v.Kind() == reflect.UnsafePointer:
		*(*uintptr)(p) = uintptr(c.Uint64())
	case c.Value.Kind() == constant.Int:
		v.SetString(runeString(c.Int64()))
	default:
		v.SetString(constant.StringVal(c.Value))
	}
	return p
}

// integer returns a function that reads a register of any integer type as an int.
// An unsigned value too large for that comes out negative.
func (l *lowering) integer(r reg) func(*frame) int {
	switch l.typeOf(r).Kind() {
	case reflect.Int8:
		return widen[int8](r)
	case reflect.Int16:
		return widen[int16](r)
	case reflect.Int32:
		return widen[int32](r)
	case reflect.Uint8:
		return widen[uint8](r)
	case reflect.Uint16:
		return widen[uint16](r)
	case reflect.Uint32:
		return widen[uint32](r)
	}
	return widen[int](r)
}

func widen[T number](r reg) func(*frame) int {
	return func(f *frame) int { return int(*machine.At[T](f, r)) }
}

// pointer returns the value of a register of a pointer, map, channel or func type, or the data of a slice or a string.
func pointer(f *frame, r reg) unsafe.Pointer { return *machine.At[unsafe.Pointer](f, r) }

// deref is pointer for one that must not be nil.
func deref(f *frame, r reg) unsafe.Pointer {
	p := pointer(f, r)
	if p == nil {
		machine.FaultNil()
	}
	return p
}

// move copies a register.
func (l *lowering) move(dst, src reg) {
	move := l.typeOf(dst).Copy
	l.op(func(f *frame) { move(f.Addr(dst), f.Addr(src)) })
}

// elemOf returns the type of what a pointer, slice, array, map or channel holds.
func (l *lowering) elemOf(t types.Type) *value.Type {
	return l.Type(t.Underlying().(interface{ Elem() types.Type }).Elem())
}

func setPointer(f *frame, r reg, p unsafe.Pointer) { *machine.At[unsafe.Pointer](f, r) = p }
