package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/interp/internal/host/value"
)

// statements checks the cell's statements twice. First they are the body of a function, as written, which gives
// the types of the variables that they declare. Then those are package-level, and their declarations are assignments.
func (d *cellDraft) statements() *diag.Diagnostic {
	stmts, result := d.syntax.Stmts, d.syntax.Result
	if len(stmts) == 0 {
		return nil
	}
	body, inlined := d.withConstants(stmts)
	probe := &draft{Checker: d.Checker, env: d.Env.without(inlined), roots: []*Def{wrap(body)}, fresh: d.fresh, depth: signatures}
	if fault := probe.check(func(e types.Error) bool {
		return result != nil && result.Pos() <= e.Pos && e.Pos < result.End() && strings.HasSuffix(e.Msg, "is not used")
	}); fault != nil {
		return fault
	}
	env, renamed, fault := d.hoist(probe)
	if fault != nil {
		return fault
	}
	literals := map[*ast.FuncLit]bool{}
	for i, s := range stmts {
		if len(renamed) == 0 {
			outerLiterals(s, literals)
		}
		if e, ok := s.(*ast.ExprStmt); ok && e.X == result && shown(result, probe.info) {
			stmts[i] = call(&ast.Ident{NamePos: result.Pos(), Name: ShowName}, result)
			continue
		}
		stmts[i] = assignment(s)
	}
	env.defs[ShowName] = showDef()
	main := wrap(stmts)
	if d.Stmts, fault = (&draft{Checker: d.Checker, env: env, roots: []*Def{main}, fresh: d.fresh}).unit(); fault != nil {
		return fault
	}
	for _, id := range renamed { // from here on, the syntax is only quoted
		id.Name = strings.TrimSuffix(id.Name, mark)
	}
	d.Main, d.Stmts.literals = d.Stmts.Func(main), literals
	return nil
}

// wrap returns a function whose body is stmts.
func wrap(stmts []ast.Stmt) *Def {
	start, end := stmts[0].Pos(), stmts[0].End()
	for _, s := range stmts {
		start, end = min(start, s.Pos()), max(end, s.End())
	}
	return definitions(&ast.FuncDecl{
		Name: &ast.Ident{NamePos: start, Name: "cell" + mark},
		Type: &ast.FuncType{Func: start, Params: new(ast.FieldList)},
		Body: &ast.BlockStmt{Lbrace: start, List: stmts, Rbrace: end},
	})[0]
}

func showDef() *Def {
	values := &ast.Field{Type: &ast.Ellipsis{Elt: &ast.InterfaceType{Methods: new(ast.FieldList)}}}
	return definitions(&ast.FuncDecl{Name: ast.NewIdent(ShowName), Type: &ast.FuncType{Params: &ast.FieldList{List: []*ast.Field{values}}}})[0]
}

// declared returns the identifiers that a top-level statement may declare.
func declared(s ast.Stmt) []*ast.Ident {
	var ids []*ast.Ident
	switch s := s.(type) {
	case *ast.LabeledStmt:
		return declared(s.Stmt)
	case *ast.AssignStmt:
		for _, lhs := range s.Lhs {
			if id, ok := lhs.(*ast.Ident); ok && s.Tok == token.DEFINE {
				ids = append(ids, id)
			}
		}
	case *ast.DeclStmt:
		if decl := s.Decl.(*ast.GenDecl); decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				ids = append(ids, spec.(*ast.ValueSpec).Names...)
			}
		}
	}
	return slices.DeleteFunc(ids, func(id *ast.Ident) bool { return id.Name == "_" })
}

// withConstants returns stmts with those of the cell's constants that depend on its variables, as in
// const n = len(array), each in its place. The first check can see them nowhere else.
func (d *cellDraft) withConstants(stmts []ast.Stmt) (all []ast.Stmt, inlined []string) {
	var local []string
	decls := d.syntax.Decls
	for _, s := range stmts {
		for ; len(decls) > 0 && d.Position(decls[0].Pos()).Line <= d.Position(s.Pos()).Line; decls = decls[1:] {
			group, ok := decls[0].(*ast.GenDecl)
			if ok && group.Tok == token.CONST && slices.ContainsFunc(mentions(group), func(n string) bool { return slices.Contains(local, n) }) {
				all = append(all, &ast.DeclStmt{Decl: group})
				for _, def := range definitions(group) {
					local, inlined = append(local, def.Name), append(inlined, def.Name)
				}
			}
		}
		all = append(all, s)
		for _, id := range declared(s) {
			local = append(local, id.Name)
		}
	}
	return all, inlined
}

// hoist defines the cell's variables, and returns the definitions that its statements see.
// A variable with the type of an older one is that one, except in the restricted mode. Where the statements also use
// another meaning of a variable's name, as in x := float64(x), they know the new one by a hidden name.
func (d *cellDraft) hoist(probe *draft) (env *Env, renamed []*ast.Ident, fault *diag.Diagnostic) {
	outer := map[string]bool{}
	for id, obj := range probe.info.Uses {
		if obj.Parent() == probe.pkg.Scope() || obj.Parent() == types.Universe {
			outer[id.Name] = outer[id.Name] || slices.ContainsFunc(d.syntax.Stmts, func(s ast.Stmt) bool { return s.Pos() <= id.Pos() && id.Pos() < s.End() })
		}
	}
	env = d.Env.clone()
	var keys value.Keys
	for _, s := range d.syntax.Stmts {
		for _, id := range declared(s) {
			obj := probe.info.Defs[id]
			if obj == nil {
				continue // an earlier statement declared it
			}
			if fault := d.claim(id.Name, id.Pos()); fault != nil {
				return nil, nil, fault
			}
			if old := d.Env.defs[id.Name]; d.policy == nil && old != nil && old.Var != nil && keys.Of(old.Var.Type) == keys.Of(obj.Type()) {
				continue
			}
			def := variable(id.Name, obj.Type())
			def.Var.Pos, def.Var.since = id.Pos(), d.base
			d.Env.define(def)
			if outer[id.Name] {
				renamed, id.Name = append(renamed, id), id.Name+mark
				for use, used := range probe.info.Uses {
					if used == obj {
						renamed, use.Name = append(renamed, use), id.Name
					}
				}
				def = &Def{Name: id.Name, Var: def.Var, mentions: def.mentions}
			}
			env.defs[def.Name], d.Vars = def, append(d.Vars, def)
		}
	}
	return env, renamed, nil
}

// assignment returns a top-level statement with its declarations turned into assignments.
func assignment(s ast.Stmt) ast.Stmt {
	switch s := s.(type) {
	case *ast.LabeledStmt:
		s.Stmt = assignment(s.Stmt)
	case *ast.AssignStmt:
		if s.Tok == token.DEFINE {
			s.Tok = token.ASSIGN
		}
	case *ast.DeclStmt:
		decl := s.Decl.(*ast.GenDecl)
		if decl.Tok != token.VAR {
			break
		}
		// var x T = e becomes { var tmp T = e; x = tmp }
		block := &ast.BlockStmt{Lbrace: s.Pos(), Rbrace: s.End()}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			block.List = append(block.List, &ast.DeclStmt{Decl: &ast.GenDecl{TokPos: spec.Pos(), Tok: token.VAR, Specs: []ast.Spec{spec}}})
			for i, id := range spec.Names {
				if id.Name != "_" {
					spec.Names[i] = &ast.Ident{NamePos: id.Pos(), Name: mark + id.Name}
					block.List = append(block.List, &ast.AssignStmt{Lhs: []ast.Expr{id}, TokPos: id.Pos(), Tok: token.ASSIGN, Rhs: []ast.Expr{new(*spec.Names[i])}})
				}
			}
		}
		return block
	}
	return s
}

// shown reports whether a cell's last expression has a value to show.
func shown(e ast.Expr, info *types.Info) bool {
	if info.Types[e].IsVoid() {
		return false
	}
	if c, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		id, _ := ast.Unparen(c.Fun).(*ast.Ident)
		if sel, ok := ast.Unparen(c.Fun).(*ast.SelectorExpr); ok {
			id = sel.Sel
		}
		if fn, ok := info.Uses[id].(*types.Func); ok {
			return !strings.HasPrefix(fn.FullName(), "fmt.Print") && !strings.HasPrefix(fn.FullName(), "fmt.Fprint")
		}
	}
	return true
}

// outerLiterals adds to set the func literals of a top-level statement that can see no local names.
func outerLiterals(s ast.Stmt, set map[*ast.FuncLit]bool) {
	switch s.(type) {
	case *ast.AssignStmt, *ast.DeclStmt, *ast.ExprStmt:
		ast.Inspect(s, func(n ast.Node) bool {
			lit, ok := n.(*ast.FuncLit)
			if ok {
				set[lit] = true
			}
			return !ok
		})
	}
}
