// Package compilertest compiles kernels for the tests of the passes, the analyses, the engine and the models.
package compilertest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
	"unsafe"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// Kernel compiles the func kernel of a source that has no package clause. Its variables are all zero.
//
// The source is taken to be part of package sim, so a function that it declares without a body is
// the intrinsic of that name: "func (NDItem) GlobalID(int) int", or "func AtomicAdd(*int32, int32) int32".
func Kernel(t testing.TB, source string, shape ir.Shape) *ir.Kernel {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "k.go", "package sim;"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	sim := types.NewPackage("lanebook/sim", "")
	pkg, _, err := ssautil.BuildPackage(new(types.Config), fset, sim, []*ast.File{file}, ssa.InstantiateGenerics)
	if err != nil {
		t.Fatal(err)
	}
	prog := program{pkg, make(map[*ssa.Global]unsafe.Pointer)}
	k, refusal := fromgo.NewSnapshot(prog, diag.Pos{}, unsafe.Pointer(pkg), shape).Compile()
	if refusal != nil {
		t.Fatal(refusal)
	}
	return k
}

type program struct {
	pkg     *ssa.Package
	globals map[*ssa.Global]unsafe.Pointer
}

func (p program) Closure(unsafe.Pointer) (*ssa.Function, []unsafe.Pointer, bool) {
	return p.pkg.Func("kernel"), nil, true
}

func (program) Newest(fn *ssa.Function) (*ssa.Function, *diag.Diagnostic) { return fn, nil }

func (p program) Global(g *ssa.Global) unsafe.Pointer {
	if p.globals[g] == nil {
		p.globals[g] = unsafe.Pointer(new([1024]uint64))
	}
	return p.globals[g]
}

func (p program) Position(_ *ssa.Function, pos token.Pos) diag.Pos {
	at := p.pkg.Prog.Fset.Position(pos)
	return diag.Pos{File: at.Filename, Line: at.Line, Column: at.Column}
}

func (program) Check(*ssa.Function) fromgo.Check { return nil }

func (program) Text(string) string { return "" }
