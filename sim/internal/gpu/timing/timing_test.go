package timing

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"path/filepath"
	"testing"
)

// Some machines fuse a product with a sum, which changes its last bit.
func TestEveryProductIsRounded(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	fset, products := token.NewFileSet(), 0
	for _, name := range names {
		file, err := parser.ParseFile(fset, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			ast.Inspect(decl, func(n ast.Node) bool {
				binary, _ := n.(*ast.BinaryExpr)
				assign, _ := n.(*ast.AssignStmt)
				if binary != nil && binary.Op == token.MUL || assign != nil && assign.Tok == token.MUL_ASSIGN {
					if f, ok := decl.(*ast.FuncDecl); !ok || f.Name.Name != "mul" {
						t.Errorf("%v: multiply with mul", fset.Position(n.Pos()))
					}
					products++
				}
				return true
			})
		}
	}
	if products == 0 {
		t.Error("found not even the product in mul")
	}
}

// With one station, the idle share is given by Erlang's loss formula.
func TestQueue(t *testing.T) {
	const think, demand = 700.0, 100.0
	idle := 1.0
	for n := 1.0; n <= 40; n++ {
		idle = mul(think/demand, idle) / (n + mul(think/demand, idle))
		if got, want := queue(n, think+demand, [2]float64{demand}), mul(n, demand)/(1-idle); math.Abs(got/want-1) > 1e-9 {
			t.Errorf("%v customers take %v, want %v", n, got, want)
		}
	}
}
