package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/diag"
	"lanebook/interp/internal/parse"
)

// ShowName is the name of a function without a body, func(...any), which a cell calls with its last expression.
const ShowName = "show" + mark

// A Cell is a cell that compiles. Nothing has changed until its Env takes the place of the old one.
type Cell struct {
	Env  *Env
	Vars []*Def // the variables that need memory, as Stmts knows them

	Funcs []*Def // the functions and methods that it declares, apart from generic ones
	Decls *Unit  // holds their code; nil if there are no declarations

	Main  *ssa.Function // runs the statements; nil if there are none
	Stmts *Unit         // holds Main
}

// A cellDraft is a cell that is being checked.
type cellDraft struct {
	*Checker
	Cell
	syntax *parse.Cell
	fresh  []*Def
	places map[string]token.Pos // where the cell defines each name

	before   *Env
	imported map[string]token.Pos // where it imports each name
	base     token.Pos            // where it begins
}

// Cell checks a cell, given the definitions of those before it. Its name is one from [Checker.Name].
func (c *Checker) Cell(env *Env, name, code string) (*Cell, *diag.Diagnostic) {
	base := c.Fset.Base()
	syntax, fault := parse.Parse(c.Fset, name, code)
	lease := c.lease(base)
	if fault != nil {
		return nil, fault
	}
	d := &cellDraft{Checker: c, Cell: Cell{Env: env.next()}, syntax: syntax, places: map[string]token.Pos{}}
	d.before, d.imported, d.base = env, map[string]token.Pos{}, token.Pos(base)
	for _, stage := range []func() *diag.Diagnostic{d.imports, d.declarations, d.statements, d.functions, d.screenNames} {
		if fault := stage(); fault != nil {
			return nil, fault
		}
	}
	d.hold(lease)
	return &d.Cell, nil
}

// claim records that the cell defines a name, which it may do only once.
func (d *cellDraft) claim(name string, pos token.Pos) *diag.Diagnostic {
	if first, taken := d.places[name]; taken {
		return diag.Errorf(d.Position(pos), diag.Compile, "%s redeclared in this cell", name).Note(d.Position(first), "other declaration of %s", name)
	}
	d.places[name] = pos
	return nil
}

func (d *cellDraft) imports() *diag.Diagnostic {
	for _, spec := range d.syntax.Imports {
		pkg, fault := d.importSpec(spec)
		if fault != nil {
			return fault
		}
		name := pkg.Name()
		if spec.Name != nil {
			name = spec.Name.Name
		}
		if name != "_" && name != "." {
			d.imported[name] = spec.Pos()
		}
		switch old := d.Env.defs[name]; {
		case name == "_", old != nil && old.importPath == pkg.Path():
		case name != ".":
			d.Env.define(&Def{Name: name, importPath: pkg.Path()})
		case !slices.ContainsFunc(d.Env.dots, func(s *ast.ImportSpec) bool { return s.Path.Value == spec.Path.Value }):
			d.Env.dots = append(d.Env.dots, spec)
		}
	}
	return nil
}

// declarations defines the cell's constants, types, functions and methods, and turns init and main into statements.
func (d *cellDraft) declarations() *diag.Diagnostic {
	if fault := d.bodiless(d.syntax.Decls); fault != nil {
		return fault
	}
	var inits []ast.Stmt
	for _, decl := range d.syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "init" {
			inits = append(inits, call(&ast.FuncLit{Type: fn.Type, Body: fn.Body}))
			continue
		}
		keepDefers(decl)
		d.fresh = append(d.fresh, definitions(decl)...)
	}
	for _, methods := range []bool{false, true} { // a method's receiver may be declared after it
		for i, def := range d.fresh {
			switch {
			case methods != (def.recv != ""):
				continue
			case def.Name == "_":
				def.Name = fmt.Sprint(mark, "_", i)
				continue
			case methods:
				def.recv = d.Env.unalias(def.recv)
				def.Name = def.recv + "." + def.Name
			}
			if fault := d.claim(def.Name, def.decl.Pos()); fault != nil {
				return fault
			}
			d.Env.define(def)
		}
	}
	stmts, afterVars := initOrder(d.syntax.Stmts, d.Env), 0
	for i, s := range stmts {
		if _, ok := s.(*ast.DeclStmt); ok {
			afterVars = i + 1
		}
	}
	stmts = slices.Insert(stmts, afterVars, inits...)
	if pos, ok := d.places["main"]; ok && d.Env.defs["main"].IsFunc() && !slices.Contains(mentions(&ast.BlockStmt{List: stmts}), "main") {
		stmts = append(stmts, call(&ast.Ident{NamePos: pos, Name: "main"}))
	}
	body := &ast.BlockStmt{List: stmts}
	keepDefers(&ast.FuncLit{Type: new(ast.FuncType), Body: body})
	d.syntax.Stmts = body.List
	return nil
}

func call(fun ast.Expr, args ...ast.Expr) ast.Stmt {
	c := &ast.CallExpr{Fun: fun, Lparen: fun.End(), Args: args, Rparen: fun.End()}
	if len(args) > 0 {
		c.Lparen, c.Rparen = args[0].End(), args[0].End()
	}
	return &ast.ExprStmt{X: c}
}

// functions checks the cell's declarations, now that its variables are known.
func (d *cellDraft) functions() (fault *diag.Diagnostic) {
	if len(d.fresh) == 0 {
		return nil
	}
	for _, def := range d.fresh {
		if d.policy != nil {
			def.pin(d.Env.defs)
		}
		if def.IsFunc() && d.Env.defs[def.Name] == def {
			d.Funcs = append(d.Funcs, def)
		}
	}
	d.Decls, fault = (&draft{Checker: d.Checker, env: d.Env, roots: d.fresh}).unit()
	return fault
}
