package typecheck

// This file makes the syntax that the checker adds to the user's.

import (
	"go/ast"
	"go/token"
)

func identAt(pos token.Pos, name string) *ast.Ident { return &ast.Ident{NamePos: pos, Name: name} }

// fieldList returns a list of one parameter or result without a name.
func fieldList(typ ast.Expr) *ast.FieldList { return &ast.FieldList{List: []*ast.Field{{Type: typ}}} }

// emptyInterface returns interface{}. A cell may have given the name any another meaning.
func emptyInterface() ast.Expr { return &ast.InterfaceType{Methods: new(ast.FieldList)} }

// genDecl returns a declaration with one specification.
func genDecl(keyword token.Token, spec ast.Spec) *ast.GenDecl {
	return &ast.GenDecl{TokPos: spec.Pos(), Tok: keyword, Specs: []ast.Spec{spec}}
}

// call returns the statement fun(args...), for at most one argument.
func call(fun ast.Expr, args ...ast.Expr) *ast.ExprStmt {
	end := fun.End()
	if len(args) > 0 {
		end = args[0].End()
	}
	return &ast.ExprStmt{X: &ast.CallExpr{Fun: fun, Lparen: end, Args: args, Rparen: end}}
}

// funcDef returns the definition of a function.
func funcDef(name *ast.Ident, typ *ast.FuncType, body *ast.BlockStmt) *Def {
	return definitions(&ast.FuncDecl{Name: name, Type: typ, Body: body})[0]
}

// bodyDef returns a function whose body is stmts.
func bodyDef(stmts []ast.Stmt) *Def {
	start, end := stmts[0].Pos(), stmts[0].End()
	for _, s := range stmts {
		start, end = min(start, s.Pos()), max(end, s.End())
	}
	typ := &ast.FuncType{Func: start, Params: new(ast.FieldList)}
	return funcDef(identAt(start, "cell"+mark), typ, &ast.BlockStmt{Lbrace: start, List: stmts, Rbrace: end})
}
