// Package grade checks a student's function by the simulator's own record of what it did.
//
//	r := grade.Run(q, "n = 1000", func() { double(q, y, x); q.Wait() }, x)
//	grade.Computed(r, y, want, 1e-6)
//	r.AtMost(grade.Sectors, 250)
//
// A check that fails ends the cell with an error at the student's line. One that passes prints nothing.
// Like launches, the package needs a notebook or "lanebook run".
package grade

// The interpreter replaces Run and Computed, to learn the place and the names in each call; see package sim's bind.go.

import (
	"lanebook/internal/diag"
	"lanebook/sim"
	"lanebook/sim/internal/grading"
)

// A Result is the simulator's record of one call of Run. It cannot be built or edited.
type Result grading.Result

// Run calls f, and records every command that it submits, to any queue. name tells the student which case failed.
// inputs are the slices that hold the problem: USM or ordinary ones.
//
// It fails
//
//   - if f causes any error or a same-value-race, even one that sim.Record catches;
//   - if f does not wait for all its commands, or one of them is on another device than q's;
//   - if a command from before the call does any work during it.
func Run(q *sim.Queue, name string, f func(), inputs ...any) *Result { panic(needsSource()) }

// Computed checks that kernels of r's run computed got from its inputs, and that it is as close to want as
// sim.ExpectClose asks. got may be device memory. It fails
//
//   - if the host wrote an element, or nothing did. Copies pass values on, a fill counts as a kernel,
//     and an element of an input may stay as it was;
//   - if no kernel read one of the inputs;
//   - if an element was made after host code had read an input, or anything that a kernel wrote. Go's copy is no read.
//
// If Run was given no inputs only the first applies, which suits a host loop that steers kernels by their results.
func Computed[G, W sim.Number](r *Result, got []G, want []W, tolerance float64) { panic(needsSource()) }

// ComputedWithin is Computed with the tolerances of sim.ExpectWithin, which suit values far below 1.
func ComputedWithin[G, W sim.Number](r *Result, got []G, want []W, relative, absolute float64) {
	panic(needsSource())
}

func needsSource() *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Unsupported,
		"package grade follows the host's accesses, which a compiled program does not report").
		Help("run the program with `lanebook run`, or in a notebook")
}

// A Figure is something to measure in a Result.
// Counts are sums over all its commands, so work cannot be hidden in another.
// It is an error to ask for a figure that the device does not have, or for one of kernels if none ran.
type Figure int

// The figures of any device. An emulator and a CPU have only Kernels and GlobalBytes.
const (
	Kernels      = Figure(grading.Kernels)      // launches
	GlobalBytes  = Figure(grading.GlobalBytes)  // that kernels and copies within the device move in global memory
	Transferred  = Figure(grading.Transferred)  // bytes between host and device: copies, migrations and host USM
	Microseconds = Figure(grading.Microseconds) // of modelled time, from the call until the end of its last wait
)

// The figures of a GPU.
const (
	Sectors   = Figure(grading.Sectors)   // of all requests to global memory, and of copies within it
	Conflicts = Figure(grading.Conflicts) // wavefronts in local memory beyond the ideal
	Atomics   = Figure(grading.Atomics)   // operations, by work-item
	Occupancy = Figure(grading.Occupancy) // the lowest of any kernel, from 0 to 1
)

// The figures of an FPGA.
const (
	// II is the highest of any loop. It is infinite if a loop is not pipelined, or if a kernel is no single task.
	II     = Figure(grading.II)
	Cycles = Figure(grading.Cycles) // of all kernels, whether or not they overlap
	DSPs   = Figure(grading.DSPs)   // of all launches
)

// Value returns a figure.
// Microseconds and Occupancy are an error if a launch claims fewer sim.Registers than the estimate.
func (r *Result) Value(f Figure) float64 { return (*grading.Result)(r).Value(grading.Figure(f)) }

// AtMost fails if a figure is above limit, and names the line that adds most to it beyond what is needed.
func (r *Result) AtMost(f Figure, limit float64) {
	(*grading.Result)(r).AtMost(grading.Figure(f), limit)
}

// AtLeast fails if a figure is below limit.
func (r *Result) AtLeast(f Figure, limit float64) {
	(*grading.Result)(r).AtLeast(grading.Figure(f), limit)
}

// Credit returns a share of the marks: 1 if a figure is at full or better, falling evenly to 0 at none,
// and rounded down to hundredths. Below 1 it prints why, and at 0 it fails.
// nbgrader takes a number with which a test cell ends as its points.
func (r *Result) Credit(f Figure, full, none float64) float64 {
	return (*grading.Result)(r).Credit(grading.Figure(f), full, none)
}
