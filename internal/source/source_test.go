package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func TestIndex(t *testing.T) {
	const text = `func() { x := (f(1)); _ = T{key: g(2)}; for range s.all { h(3); y = a[i+1]; k(4) } }`
	fn, err := parser.ParseExprFrom(token.NewFileSet(), "", text, 0)
	if err != nil {
		t.Fatal(err)
	}
	at := func(start string) token.Pos { return fn.Pos() + token.Pos(strings.Index(text, start)) }
	x := NewIndex(fn)
	for want, got := range map[string]ast.Expr{
		"f(1)":     x.Exprs[at("(1)")],
		"a[i + 1]": x.Exprs[at("[i")],
		"i + 1":    x.Exprs[at("+1")],
		"s":        x.Exprs[at("s.all")],
		"s.all":    x.Ranged[at("s.all")],
		"x":        x.Assigned[at("(1)")],
		"key":      x.Keyed[at("(2)")],
	} {
		if got == nil || types.ExprString(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
	if len(x.Loops) != 1 || x.Leading[at("(3)")] != x.Loops[0] || x.Leading[at("(4)")] != nil {
		t.Errorf("only h(3) should lead the one loop: %v", x.Leading)
	}
}
