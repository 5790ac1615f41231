// Package compile is the device compiler: it translates a kernel from go/ssa to the IR.
package compile

import (
	"go/token"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/diag"
	"lanebook/internal/ir"
)

// A Program is the user's running program, as the compiler sees it.
//
// Its functions are built with ssa.InstantiateGenerics and keep their Syntax. They may belong to
// different ssa.Programs: the compiler goes by layout, and never by the identity of types.
type Program interface {
	// Closure returns the code of a non-nil func value, given the pointer that a func variable holds,
	// and for each of that function's FreeVars the address of memory that holds its value.
	// It fails for a func value that compiled code made.
	Closure(fn unsafe.Pointer) (code *ssa.Function, free []unsafe.Pointer, ok bool)

	// Newest returns the current definition of a function that is called or referred to,
	// with its body unless it is compiled code. It fails if that no longer compiles.
	Newest(*ssa.Function) (*ssa.Function, *diag.Diagnostic)

	// Global returns the address of a package-level variable, or nil if it has none.
	Global(*ssa.Global) unsafe.Pointer

	// Position returns the place in the user's source of a position in fn.
	Position(fn *ssa.Function, pos token.Pos) diag.Pos
}

// Kernel compiles the func value fn for a launch of the given shape at the given place.
func Kernel(prog Program, at diag.Pos, fn unsafe.Pointer, shape ir.Shape) (*ir.Kernel, *diag.Diagnostic) {
	return nil, diag.Errorf(at, diag.Unsupported, "the device compiler is not built yet")
}
