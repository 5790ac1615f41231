package typecheck

import "go/ast"

// keepDefers starts each function in root that defers inside a range statement with a defer that does nothing.
// Where the range is over a function, go/ssa would not see that the enclosing function has deferred calls to run.
func keepDefers(root ast.Node) {
	ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
		if _, ok := n.(*ast.DeferStmt); ok {
			if body, inRange := enclosing(stack); inRange && !isIdleDefer(body.List[0]) {
				at := body.List[0].Pos()
				idle := &ast.FuncLit{Type: &ast.FuncType{Func: at, Params: new(ast.FieldList)}, Body: &ast.BlockStmt{Lbrace: at, Rbrace: at}}
				body.List = append([]ast.Stmt{&ast.DeferStmt{Defer: at, Call: &ast.CallExpr{Fun: idle, Lparen: at, Rparen: at}}}, body.List...)
			}
		}
		return true
	})
}

func isIdleDefer(s ast.Stmt) bool {
	d, ok := s.(*ast.DeferStmt)
	return ok && d.Defer == d.Call.Lparen
}

// enclosing returns the body of the innermost function on a stack of nodes, and whether a range statement lies within it.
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
