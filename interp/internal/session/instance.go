package session

// This file keeps the instances of a notebook's generics up to date. go/ssa builds an instance inside the unit that
// mentions it. Once that unit is stale, the newest definition is instantiated with the same type arguments, and
// takes the old one's place if its signature is the same.

import (
	"sync/atomic"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/diag"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
	"lanebook/interp/internal/typecheck"
)

// An instance is to a generic function or method of the notebook, with type arguments, what a slot is to a plain one.
// Each unit has its own copy of the code, which serves until something that it depends on is defined again.
type instance struct {
	unit    *unit
	ssa     *ssa.Function // has no body if its receiver's type is from an earlier check
	current atomic.Pointer[version]
}

// An instanceCache holds the instances that have been made again since the last cell, so that recursion finds them.
type instanceCache struct {
	keys  value.Keys
	funcs map[string]*function
}

// key is equal for the instances of one name that can stand for each other.
func (c *instanceCache) key(fn *ssa.Function) string {
	key := fn.Object().Name() + " " + c.keys.Of(fn.Signature)
	if recv := fn.Signature.Recv(); recv != nil {
		key += " " + c.keys.Of(recv.Type())
	}
	return key
}

func (c *instanceCache) keyWithArgs(fn *ssa.Function) string {
	key := c.key(fn)
	for _, t := range fn.TypeArgs() {
		key += ";" + c.keys.Of(t)
	}
	return key
}

func (in *instance) newest() (*function, *diag.Diagnostic) {
	s := in.unit.s
	var fn *function
	if v := in.current.Load(); v != nil {
		fn = v.function
		if v.epoch == s.epoch.Load() {
			return fn, nil
		}
	} else if in.ssa.Blocks != nil {
		fn = in.unit.function(in.ssa)
	}
	if fn == nil || s.env.Stale(fn.unit.Unit) {
		key := s.instances.keyWithArgs(in.ssa)
		if s.instances.funcs[key] == nil {
			again, fault := in.instantiate(fn)
			if fault != nil {
				return nil, fault
			}
			s.instances.funcs[key] = again
		}
		fn = s.instances.funcs[key]
	}
	in.current.Store(&version{fn, s.epoch.Load()})
	return fn, nil
}

// instantiate instantiates the newest definition. last is the code that has served so far, or nil.
func (in *instance) instantiate(last *function) (*function, *diag.Diagnostic) {
	s, env := in.unit.s, in.unit.s.env
	if recv := value.Receiver(in.ssa.Signature); recv != nil && !s.checker.Current(env, recv.Origin()) {
		env = s.genericEnvs.Of(recv)
		if last != nil && !env.Stale(last.unit.Unit) {
			return last, nil
		}
	}
	checked, fn, fault := s.checker.Instance(env, in.ssa)
	if fault != nil {
		return nil, typecheck.Broken(typecheck.InstanceName(in.ssa), fault)
	}
	if fn == nil || s.instances.key(fn) != s.instances.key(in.ssa) {
		return nil, typeChanged(typecheck.InstanceName(in.ssa))
	}
	u := s.newUnit(checked)
	u.scope.ShareLocals(in.unit.scope)
	return u.function(fn), nil
}

func (in *instance) Call(f *machine.Frame, free []unsafe.Pointer, args, out []machine.Reg) {
	in.unit.s.versioned(in, in.current.Load()).Call(f, free, args, out)
}
