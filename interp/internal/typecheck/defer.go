package typecheck

// This file works around a gap in go/ssa. The body of a range over a function becomes a function of its own, and if
// only that body defers, go/ssa does not see that the enclosing function has deferred calls to run. A defer that
// does nothing, at the top of the enclosing function, makes it see them.

import (
	"go/ast"
	"go/token"
	"slices"
)

// keepDefers starts each function in root that defers inside a range statement with a defer that does nothing.
func keepDefers(root ast.Node) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if _, ok := n.(*ast.DeferStmt); ok {
			if body, inRange := enclosing(stack); inRange && !isIdleDefer(body.List[0]) {
				body.List = slices.Insert(body.List, 0, idleDefer(body.List[0].Pos()))
			}
		}
		return true
	})
}

// idleDefer returns defer func() {}(), with every token at one position, by which it can be told from the user's.
func idleDefer(at token.Pos) ast.Stmt {
	idle := &ast.FuncLit{
		Type: &ast.FuncType{Func: at, Params: new(ast.FieldList)},
		Body: &ast.BlockStmt{Lbrace: at, Rbrace: at},
	}
	return &ast.DeferStmt{Defer: at, Call: &ast.CallExpr{Fun: idle, Lparen: at, Rparen: at}}
}

func isIdleDefer(s ast.Stmt) bool {
	d, ok := s.(*ast.DeferStmt)
	return ok && d.Defer == d.Call.Lparen
}

// enclosing returns the body of the innermost function on a stack of nodes, and whether a range statement lies
// within it.
func enclosing(stack []ast.Node) (body *ast.BlockStmt, inRange bool) {
	for _, n := range stack {
		switch n := n.(type) {
		case *ast.FuncDecl:
			body, inRange = n.Body, false
		case *ast.FuncLit:
			body, inRange = n.Body, false
		case *ast.RangeStmt:
			inRange = true
		}
	}
	return body, inRange
}
