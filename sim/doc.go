// Package sim runs Go functions as kernels on a simulated GPU or FPGA, in the vocabulary of SYCL.
//
//	q := sim.NewQueue(sim.H100())
//	a := sim.MallocShared[float32](q, 1<<20)
//	q.ParallelFor(sim.Range{len(a)}, func(it sim.Item) { a[it.ID(0)] = 1 }).Profile()
//
// A kernel is any func value that reaches a launch. It is compiled with all that it calls, and what it
// captures is copied at submission. Every launch is checked for races, uninitialised reads and
// accesses out of bounds, and every command and host access for a missing wait or dependency.
// An error ends the cell or program, unless [Record] catches it.
//
// Launches need the kernel's source, so they work in a lanebook notebook and under "lanebook run".
// Devices, queues, memory and copies also work in a compiled program, where an error is a panic.
package sim
