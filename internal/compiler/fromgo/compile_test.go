package fromgo_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"
	"golang.org/x/tools/txtar"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the IR in testdata")

// A program is one file whose func kernel is launched. Its variables are all zero.
type program struct{ pkg *ssa.Package }

func (p program) Closure(unsafe.Pointer) (*ssa.Function, []unsafe.Pointer, bool) {
	return p.pkg.Func("kernel"), nil, true
}
func (program) Newest(fn *ssa.Function) (*ssa.Function, *diag.Diagnostic) { return fn, nil }
func (program) Global(*ssa.Global) unsafe.Pointer                         { return unsafe.Pointer(new([1024]uint64)) }

func (p program) Position(_ *ssa.Function, pos token.Pos) diag.Pos {
	at := p.pkg.Prog.Fset.Position(pos)
	return diag.Pos{File: at.Filename, Line: at.Line, Column: at.Column}
}

func build(t *testing.T, name, source string) *ir.Kernel {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, "package main;"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, _, err := ssautil.BuildPackage(new(types.Config), fset, types.NewPackage("main", ""), []*ast.File{file}, ssa.InstantiateGenerics)
	if err != nil {
		t.Fatal(err)
	}
	shape := ir.Shape{Global: []int{1}, Local: []int{1}, SubGroupSize: 1}
	k, refusal := fromgo.Kernel(program{pkg}, diag.Pos{}, unsafe.Pointer(t), shape)
	if refusal != nil {
		t.Fatal(refusal)
	}
	return k
}

// TestIR compares the printed IR of each file of an archive with the file that follows it.
func TestIR(t *testing.T) {
	const path = "testdata/ir.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		source, want := archive.Files[i], &archive.Files[i+1]
		if got := build(t, source.Name, string(source.Data)).String(); *update {
			want.Data = []byte(got)
		} else if got != string(want.Data) {
			t.Errorf("%s:\n%swant:\n%s", source.Name, got, want.Data)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoopsAreInSourceOrder(t *testing.T) {
	k := build(t, "loops.go", `var a []int
func inner() {
	for i := range a { a[i]++ }
}
func kernel() {
	for range 3 {
		if a[0] > 0 {
			for a[1] > 0 { a[1]-- }
		} else {
			inner()
		}
	}
	for range 2 {
		for range 2 {
			a[0]++
		}
	}
}`)
	var got []string
	for _, l := range k.Loops {
		depth := ""
		for p := l.Parent; p != nil; p = p.Parent {
			depth += ">"
		}
		got = append(got, depth+strings.TrimPrefix(diag.Cite(l.Pos), "loops.go:"))
	}
	if want := "6 >8 >3 13 >14"; strings.Join(got, " ") != want {
		t.Errorf("loops %v, want %s", got, want)
	}
}

func TestVerifierRejectsDamage(t *testing.T) {
	find := func(k *ir.Kernel, op ir.Op) *ir.Instr {
		for in := range k.Instrs {
			if in.Op == op {
				return in
			}
		}
		panic("no " + op.String())
	}
	for want, damage := range map[string]func(*ir.Kernel){
		"wrong operands":             func(k *ir.Kernel) { find(k, ir.Add).Type = ir.F32 },
		"not defined before its use": func(k *ir.Kernel) { find(k, ir.Lt).Args[0] = find(k, ir.Load) },
		"does not match":             func(k *ir.Kernel) { find(k, ir.Phi).Args = nil },
		"left over":                  func(k *ir.Kernel) { find(k, ir.Store).Op = ir.Call },
		"wrong successors":           func(k *ir.Kernel) { find(k, ir.Branch).Op = ir.Jump },
		"not its latch":              func(k *ir.Kernel) { k.Loops[0].Latch().Loop = nil },
	} {
		k := build(t, "k.go", "var a []int; func kernel() { for i := 0; i < len(a); i++ { a[i]++ } }")
		damage(k)
		if err := k.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Verify = %v, want %q", err, want)
		}
	}
}
