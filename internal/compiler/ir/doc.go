// Package ir defines the form in which kernels reach the engine and the models.
//
// A [Func] is the program of one work-item: a single control-flow graph in static single
// assignment form, with every call inlined. Its values are scalars; a struct, array, slice or
// string is as many values as it has parts. A variable whose address the program needs at
// run time is a [Var] in private, local or constant memory. Global memory is reached
// through the pointers among its [Param]s.
//
// A Func is code alone, and holds nothing of the host's. A [Kernel] is a Func with what one
// launch binds to it: a range, an argument for each parameter, and the data of constant variables.
//
// A value is held in a uint64: integers are sign- or zero-extended according to their type,
// and floats are their IEEE bits. What the bits of a pointer mean is up to the engine.
//
// Go's run-time checks are instructions of their own, so the models can leave them out.
//
// One table describes the operations (op.go) and one the types (type.go). The verifier, the printer,
// the builder, the evaluator, the engine and the models all ask the tables. A front end makes
// a kernel with a [Builder], and package passes brings it into the form that [Func.Verify] checks.
package ir
