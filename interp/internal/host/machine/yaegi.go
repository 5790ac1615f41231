package machine

// This file is the only use of yaegi. It wraps a body in a function New, which declares the body's variables, hands
// their addresses to compiled code, and returns the body as a closure. Yaegi evaluates that text once for each
// function, and New is called once for each frame.

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"

	yaegi "github.com/traefik/yaegi/interp"

	"lanebook/internal/diag"
)

// An activator makes yaegi's variables for a new frame, enters their addresses as the frame's
// registers, and returns the function's body, which may be run again and again.
type activator func(*Frame) (body func())

// A step is the ops that one statement of a body runs, with the frame that they work on.
type step struct {
	f   *Frame
	ops []Op
}

// A body runs a step by converting it from a stepRef to a stepRun. Yaegi hands a conversion
// straight to a hook, in a quarter of the time that it takes to call a function through reflect.
type (
	stepRef unsafe.Pointer
	stepRun uintptr
	stepTry uintptr
)

// hook tells yaegi how to convert between two types, or returns nil for a conversion that is not of a step.
func hook(from, to reflect.Type) func(src, dst reflect.Value) {
	switch {
	case from != reflect.TypeFor[stepRef]():
		return nil
	case to == reflect.TypeFor[stepTry]():
		return func(src, _ reflect.Value) {
			s := (*step)(src.UnsafePointer())
			s.f.caught = try(func() { s.f.run(s.ops) })
			*At[bool](s.f, s.f.code.Failed) = s.f.caught != nil
		}
	}
	return func(src, _ reflect.Value) {
		s := (*step)(src.UnsafePointer())
		s.f.run(s.ops)
	}
}

// Source returns the Go file that yaegi evaluates for c.
func (c *Code) Source() string {
	var vars, addrs strings.Builder
	for i := range c.Steps {
		fmt.Fprintf(&vars, "\tvar s%d Step\n", i)
		fmt.Fprintf(&addrs, "&s%d, ", i)
	}
	for r, reg := range c.Regs {
		if reg.Inline {
			fmt.Fprintf(&vars, "\tvar v%d %s\n", r, reg.Type.Kind())
			fmt.Fprintf(&addrs, "&v%d, ", r)
		}
	}
	const form = `package main

import . "rt"

func New(bind Bind) func() {
%s	bind(%s)
	return func() {
%s	}
}
`
	return fmt.Sprintf(form, &vars, strings.TrimSuffix(addrs.String(), ", "), c.Body)
}

// evaluate gives c to an instance of yaegi of its own, which is freed with it.
func evaluate(c *Code) activator {
	type binder = func(addrs ...any)
	in := yaegi.New(yaegi.Options{Stdout: io.Discard, Stderr: io.Discard, Args: []string{}})
	err := in.Use(yaegi.Exports{
		"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(hook)},
		"rt/rt": {
			"Step": reflect.ValueOf((*stepRef)(nil)),
			"Run":  reflect.ValueOf((*stepRun)(nil)),
			"Try":  reflect.ValueOf((*stepTry)(nil)),
			"Bind": reflect.ValueOf((*binder)(nil)),
		},
	})
	if err == nil {
		_, err = in.Eval(c.Source())
	}
	var v reflect.Value
	if err == nil {
		v, err = in.Eval("New")
	}
	if err != nil {
		panic(diag.Errorf(diag.Pos{}, diag.UnsupportedGo, "cannot evaluate %s: %v", c.Name, err))
	}
	instantiate := v.Interface().(func(binder) func())
	return func(f *Frame) func() {
		return instantiate(func(addrs ...any) { f.bind(addrs) })
	}
}

// bind takes the addresses of yaegi's variables, in the order of [Code.Source].
func (f *Frame) bind(addrs []any) {
	steps := make([]step, len(f.code.Steps))
	for i, ops := range f.code.Steps {
		steps[i] = step{f, ops}
		*addrs[i].(*stepRef) = stepRef(&steps[i])
	}
	addrs = addrs[len(steps):]
	for r, reg := range f.code.Regs {
		if reg.Inline {
			f.regs[r] = reflect.ValueOf(addrs[0]).UnsafePointer()
			addrs = addrs[1:]
			if reg.Const != nil {
				reg.Type.Copy(f.regs[r], reg.Const)
			}
		}
	}
}
