package typecheck

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/diag"
	"lanebook/interp/internal/host/value"
)

// Receiver returns the named type that fn is a method of, or nil.
func Receiver(fn *ssa.Function) *types.Named {
	if fn.Signature.Recv() == nil {
		return nil
	}
	t := types.Unalias(fn.Signature.Recv().Type())
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	return t.(*types.Named)
}

// InstanceName returns an instance of a generic function or method as the user would write it.
func InstanceName(fn *ssa.Function) string {
	var args []string
	for _, t := range fn.TypeArgs() {
		args = append(args, types.TypeString(t, func(pkg *types.Package) string {
			if pkg.Path() == value.NotebookPath {
				return ""
			}
			return pkg.Name()
		}))
	}
	list := "[" + strings.Join(args, ", ") + "]"
	if recv := Receiver(fn); recv != nil {
		return recv.Obj().Name() + list + "." + fn.Object().Name()
	}
	return fn.Object().Name() + list
}

// Instance instantiates env's definition of a generic function or method with the type arguments of old,
// which is from an earlier check. It returns nothing if the name no longer stands for a generic.
func (c *Checker) Instance(env *Env, old *ssa.Function) (*Unit, *ssa.Function, *diag.Diagnostic) {
	name, recv := old.Object().Name(), Receiver(old)
	def, index := env.defs[name], &ast.IndexListExpr{X: ast.NewIdent(name)}
	var use ast.Expr = index
	if recv != nil {
		def, index.X = env.defs[recv.Obj().Name()+"."+name], ast.NewIdent(recv.Obj().Name())
		use = &ast.SelectorExpr{X: &ast.ParenExpr{X: &ast.StarExpr{X: index}}, Sel: ast.NewIdent(name)}
	}
	if def == nil || !def.isGeneric() {
		return nil, nil, nil
	}
	d := &draft{Checker: c, env: env, roots: []*Def{def}}
	for i, t := range old.TypeArgs() {
		arg := variable(fmt.Sprint("arg", mark, i), t)
		arg.alias = true
		d.roots, index.Indices = append(d.roots, arg), append(index.Indices, ast.NewIdent(arg.Name))
	}
	// func instance·() interface{} { return F[arg·0] }, or (*T[arg·0]).M
	result := &ast.Field{Type: &ast.InterfaceType{Methods: new(ast.FieldList)}}
	user := definitions(&ast.FuncDecl{
		Name: ast.NewIdent("instance" + mark),
		Type: &ast.FuncType{Params: new(ast.FieldList), Results: &ast.FieldList{List: []*ast.Field{result}}},
		Body: &ast.BlockStmt{List: []ast.Stmt{&ast.ReturnStmt{Results: []ast.Expr{use}}}},
	})[0]
	d.roots = append(d.roots, user)
	u, fault := d.unit()
	if fault != nil {
		if fault.File == "" {
			fault.Pos = c.Position(def.decl.(*ast.FuncDecl).Name.Pos())
		}
		for i, t := range old.TypeArgs() {
			fault.Message = strings.ReplaceAll(fault.Message, fmt.Sprint("arg", i), types.TypeString(t, (*types.Package).Name))
		}
		return nil, nil, fault
	}
	if sel, ok := use.(*ast.SelectorExpr); ok {
		method := d.info.Selections[sel].Obj().(*types.Func)
		return u, u.Pkg.Prog.LookupMethod(method.Signature().Recv().Type(), d.pkg, name), nil
	}
	return u, u.Func(user).Blocks[0].Instrs[0].(*ssa.MakeInterface).X.(*ssa.Function), nil
}

func (d *Def) isGeneric() bool {
	fn, ok := d.decl.(*ast.FuncDecl)
	return ok && generic(fn)
}

// homes returns the home of each generic type in the draft that has methods.
func (d *draft) homes() Homes {
	homes := Homes{}
	var keys value.Keys
	for _, def := range d.defs {
		spec := d.env.typeSpec(def.Name)
		if spec == nil || spec.TypeParams == nil || len(d.env.methods[def.Name]) == 0 {
			continue
		}
		part := &draft{env: d.env, depth: instances}
		part.gather(def.Name)
		home := *d.env
		home.defs, home.methods, home.changed = map[string]*Def{}, map[string][]string{}, map[string]int{}
		for _, reached := range part.defs {
			home.defs[reached.Name] = reached
		}
		for name := range part.names {
			home.methods[name], home.changed[name] = d.env.methods[name], d.env.changed[name]
		}
		homes[keys.Of(d.pkg.Scope().Lookup(def.Name).Type())] = &home
	}
	return homes
}

// Homes holds, for each generic type that there has been, the last definitions of its methods and of what they reach.
// Those can still be instantiated after the type has been defined differently.
type Homes map[string]*Env

// Add records the generic types of u, unless later definitions are known.
func (h Homes) Add(u *Unit) {
	for key, home := range u.homes {
		if h[key] == nil || h[key].epoch <= home.epoch {
			h[key] = home
		}
	}
	u.homes = nil
}

// Of returns the home of the generic type that t is an instance of.
func (h Homes) Of(t *types.Named) *Env { return h[new(value.Keys).Of(t.Origin())] }

// declaration returns the syntax of a variable or a hidden alias, given that of its type.
func (d *Def) declaration(typ ast.Expr) ast.Decl {
	name := ast.NewIdent(d.Name)
	if d.alias {
		// Any valid position of "=" will do. Package types expects a bare name there to have a declaration.
		return &ast.GenDecl{Tok: token.TYPE, Specs: []ast.Spec{&ast.TypeSpec{Name: name, Assign: 1, Type: &ast.ParenExpr{X: typ}}}}
	}
	return &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{&ast.ValueSpec{Names: []*ast.Ident{name}, Type: typ}}}
}
