// Package grading carries out package grade. It checks the runtime's record of one call of a student's function.
//
// [Run] makes the record and checks that the call had no fault. [Computed] checks that kernels made the result.
// The methods of [Result] measure the call's cost, and compare that with a limit.
//
// A check that fails is a panic with a *diag.Diagnostic at the student's line.
// One without a position is given that of the test's call.
package grading

import (
	"fmt"
	"reflect"
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/number"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/runtime"
)

// A Result is a run that had no fault.
type Result struct{ sealed *record } // a copy or an assignment can only swap one whole record for another

type record struct {
	*runtime.Audit
	name   string
	at     diag.Pos
	device *device.Device
	inputs []string // as the test calls them
}

// Run audits f, and fails unless it runs clean on q's device.
func Run(at *binding.Site, q *runtime.Queue, name string, f func(), inputs []reflect.Value) *Result {
	const firstInput = 3 // among the call's arguments
	r := &record{name: name, at: at.Pos, device: &q.Device}
	for i, s := range inputs {
		r.inputs = append(r.inputs, fmt.Sprintf("input %d", i+1))
		if len(at.Args) == firstInput+len(inputs) {
			r.inputs[i] = at.Args[firstInput+i]
		}
		if s.Kind() != reflect.Slice {
			panic(diag.Errorf(at.Pos, diag.Unsupported, "%s is not a slice", r.inputs[i]).
				Help("give the slices that hold the problem, and leave out its sizes"))
		}
	}
	r.Audit = q.Runtime().Audit(at, f, inputs)
	var faults []*diag.Diagnostic
	for _, d := range r.Diagnostics {
		if d.Code == diag.NotPortable { // the result is right, and the counts have its cost
			q.Runtime().Warn(d)
		} else {
			faults = append(faults, d)
		}
	}
	if len(faults) > 0 {
		d := *faults[max(0, slices.IndexFunc(faults, func(d *diag.Diagnostic) bool { return !d.Warning }))]
		d.Warning, d.Notes = false, slices.Clone(d.Notes)
		panic(d.Note(at.Pos, "in the test of %s", name))
	}
	if w := r.Unwaited; w != nil {
		panic(diag.Errorf(w.Pos, diag.MissingWait, "%s: the function returns without waiting for %s", name, w.Message).
			Help("its caller will use the results at once: call Wait on the last event, or on the queue"))
	}
	if c := r.Earlier; c != nil {
		panic(r.fail(c.Pos, "%s was submitted before the test, and works during it", c.Message).
			Help("submit every command from the function that is tested, so that its cost counts"))
	}
	for _, c := range r.Commands {
		if !reflect.DeepEqual(c.Device, r.device) {
			panic(r.fail(c.Pos, "%s is not on the test's %s, but on another or a changed device", c.Noun, r.device.Name).
				Help("use the queue that you are given, or make one for its Device()"))
		}
	}
	return &Result{r}
}

func (r *Result) open() *record {
	if r == nil || r.sealed == nil {
		panic(diag.Errorf(diag.Pos{}, diag.NilDereference, "this result is not from grade.Run"))
	}
	return r.sealed
}

// fail returns the error for a check that failed, at a line of the student's if there is one.
func (r *record) fail(at diag.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(at, diag.Expectation, "%s: %s", r.name, fmt.Sprintf(format, args...))
}

func isKernel(p *result.Profile) bool {
	c := p.Command
	return c == result.CommandSingleTask || c == result.CommandParallelFor || c == result.CommandNDRange
}

// lastKernel returns where the last kernel was launched. It fails if there was none.
func (r *record) lastKernel() diag.Pos {
	for i, p := range slices.Backward(r.Profiles) {
		if isKernel(p) {
			return r.Commands[i].Pos
		}
	}
	d := r.fail(r.at, "no kernel ran").Help("the device must do the work: launch a kernel on the queue")
	if peek := r.Peek(); peek != nil {
		d.Pos, d.Message = peek.Pos, d.Message+", and the host "+peek.Message
	}
	panic(d)
}

// Computed fails unless kernels made got from the run's inputs, and it is close to want.
func Computed(at *binding.Site, result *Result, got, want reflect.Value, tolerance float64) {
	computed(at, result, got, want, number.Close(tolerance))
}

// ComputedWithin is Computed with a relative and an absolute tolerance.
func ComputedWithin(at *binding.Site, result *Result, got, want reflect.Value, relative, absolute float64) {
	computed(at, result, got, want, number.Within(at.Pos, relative, absolute))
}

func computed(at *binding.Site, result *Result, got, want reflect.Value, tolerance number.Tolerance) {
	r, name := result.open(), "got"
	if len(at.Args) > 1 {
		name = at.Args[1]
	}
	if got.Len() != want.Len() {
		panic(r.fail(at.Pos, "%s has %d elements, want %d", name, got.Len(), want.Len()))
	}
	r.Runtime().Touch(at, binding.Load, want, 2)
	r.Inspect(at, got, 1)
	if got.Len() == 0 {
		return
	}
	last := r.lastKernel()
	for i := range got.Len() {
		r.checkOrigin(r.Origin(got, i), name, i, last)
	}
	if i, text := number.Mismatch(name, got, want, tolerance); text != "" {
		switch o := r.Origin(got, i); o.Source {
		case runtime.Kernel:
			panic(r.fail(o.Pos, "%s; this kernel wrote it last", text))
		case runtime.Fill:
			panic(r.fail(o.Pos, "%s; no kernel wrote it after this fill", text))
		}
		panic(r.fail(last, "%s; it still has the input's value", text).Help(cover))
	}
	if i := slices.Index(r.Read, false); i >= 0 {
		panic(r.fail(last, "no kernel reads %s, or a copy of it", r.inputs[i]).
			Help("kernels must compute the result from the inputs"))
	}
}

const cover = "check that the range covers every element, and that the results are copied back if they must be"

// checkOrigin fails unless element i of a result is the device's own work. last is where the last kernel was launched.
func (r *record) checkOrigin(o runtime.Origin, name string, i int, last diag.Pos) {
	switch {
	case o.Source == runtime.Host && o.Pos != diag.Pos{}:
		panic(r.fail(o.Pos, "%s[%d] has a value that the host writes here, not a kernel's", name, i).
			Help("kernels must write the result; to bring it back, use sim.Memcpy or copy"))
	case o.Source == runtime.Host:
		panic(r.fail(last, "no kernel's result reached %s[%d]", name, i).Help(cover))
	case o.Source == runtime.Input && o.Moved != 0:
		panic(r.fail(last, "%s[%d] is a mere copy from %s, which no kernel wrote", name, i, r.inputs[o.Input]).Help(cover))
	case o.Peek != nil && len(r.inputs) > 0:
		panic(r.fail(o.Peek.Pos,
			"the host %s before %s[%d] is computed, so the work may be the host's", o.Peek.Message, name, i).
			Note(o.Pos, "%s[%d] is written by this command", name, i).
			Help("leave the data to kernels: move it with sim.Memcpy or copy, and take out any printing of it"))
	}
}
