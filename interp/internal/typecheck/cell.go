package typecheck

// This file checks one cell, in stages that each add to a copy of the Env:
//
//   - imports defines the imported names;
//   - declarations defines the constants, types and functions, without checking them yet;
//   - statements finds the cell's variables, and builds the function that runs its statements;
//   - functions checks the declarations, whose bodies may use those variables;
//   - checkNames applies the restricted mode's rules for names.
//
// The first error ends the check, and the copy is dropped.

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

// A cellChecker is a cell that is being checked.
type cellChecker struct {
	*Checker
	Cell
	syntax *parse.Cell
	fresh  []*Def               // its constants, types, functions and methods
	places map[string]token.Pos // where the cell defines each name

	before   *Env                 // as the previous cell left it
	imported map[string]token.Pos // where it imports each name
	base     token.Pos            // where it begins
}

// Cell checks a cell, given the definitions of those before it. Its name is one from [Checker.Name].
func (c *Checker) Cell(env *Env, name, code string) (*Cell, *diag.Diagnostic) {
	base := c.Fset.Base()
	syntax, fault := parse.Parse(c.Fset, name, code)
	files := c.newFileRef(base)
	if fault != nil {
		return nil, fault
	}
	d := &cellChecker{
		Checker: c, Cell: Cell{Env: env.next()}, syntax: syntax, before: env, base: token.Pos(base),
		places: map[string]token.Pos{}, imported: map[string]token.Pos{},
	}
	stages := []func() *diag.Diagnostic{d.imports, d.declarations, d.statements, d.functions, d.checkNames}
	for _, stage := range stages {
		if fault := stage(); fault != nil {
			return nil, fault
		}
	}
	d.keepFiles(files)
	return &d.Cell, nil
}

// declareOnce records that the cell defines a name, which it may do only once.
func (d *cellChecker) declareOnce(name string, pos token.Pos) *diag.Diagnostic {
	if first, taken := d.places[name]; taken {
		return d.errorf(pos, "%s redeclared in this cell", name).Note(d.Position(first), "other declaration of %s", name)
	}
	d.places[name] = pos
	return nil
}

// imports defines the names that the cell imports.
func (d *cellChecker) imports() *diag.Diagnostic {
	for _, spec := range d.syntax.Imports {
		name, fault := d.defineImport(d.Env, spec)
		if fault != nil {
			return fault
		}
		if name != "_" && name != "." {
			d.imported[name] = spec.Pos()
		}
	}
	return nil
}

// declarations defines the cell's constants, types, functions and methods, and turns init and main into statements.
func (d *cellChecker) declarations() *diag.Diagnostic {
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
				d.Env.nameMethod(def)
			}
			if fault := d.declareOnce(def.Name, def.decl.Pos()); fault != nil {
				return fault
			}
			d.Env.define(def)
		}
	}
	d.arrange(inits)
	return nil
}

// arrange orders the cell's statements as Go starts a program: variables, then the calls in inits, then main.
// It adds a call of main only if the cell defines it and no statement mentions it.
func (d *cellChecker) arrange(inits []ast.Stmt) {
	stmts, afterVars := initOrder(d.syntax.Stmts, d.Env), 0
	for i, s := range stmts {
		if _, ok := s.(*ast.DeclStmt); ok {
			afterVars = i + 1
		}
	}
	body := &ast.BlockStmt{List: slices.Insert(stmts, afterVars, inits...)}
	if pos, ok := d.places["main"]; ok && d.Env.defs["main"].IsFunc() && !slices.Contains(mentions(body), "main") {
		body.List = append(body.List, call(identAt(pos, "main")))
	}
	keepDefers(&ast.FuncLit{Type: new(ast.FuncType), Body: body})
	d.syntax.Stmts = body.List
}

// functions checks the cell's declarations, now that its variables are known.
func (d *cellChecker) functions() (fault *diag.Diagnostic) {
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
	d.Decls, fault = d.builder(d.Env, d.fresh...).unit()
	return fault
}
