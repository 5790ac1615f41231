package typecheck

// This file carries the type of a variable from the check that declared it into a later one. Each check has its own
// objects for the notebook's named types, so the type is written out as syntax again. A named type that is still
// current is written by its name, and so gains the newest methods. Any other part is kept as it was, under a hidden
// alias.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"lanebook/interp/internal/host/value"
)

// variable returns the definition of a variable.
func variable(name string, t types.Type) *Def {
	d := &Def{Name: name, Var: &Var{Type: t}}
	eachNamed(t, func(n *types.Named) { d.mentions = append(d.mentions, n.Obj().Name()) })
	return d
}

// eachNamed calls visit for each of the notebook's named types that the spelling of t mentions.
func eachNamed(t types.Type, visit func(*types.Named)) {
	eachPart(t, func(t types.Type) {
		if n, ok := t.(*types.Named); ok && value.InNotebook(n.Obj().Pkg()) {
			visit(n.Origin())
		}
	})
}

// eachPart calls visit for t and for each type in its spelling.
func eachPart(t types.Type, visit func(types.Type)) {
	var open []*types.Interface
	var walk func(types.Type)
	walk = func(t types.Type) {
		t = types.Unalias(t)
		visit(t)
		switch t := t.(type) {
		case *types.Named:
			for arg := range t.TypeArgs().Types() {
				walk(arg)
			}
		case *types.Map:
			walk(t.Key())
			walk(t.Elem())
		case interface{ Elem() types.Type }:
			walk(t.Elem())
		case *types.Struct:
			for f := range t.Fields() {
				walk(f.Type())
			}
		case *types.Signature:
			walk(t.Params())
			walk(t.Results())
		case *types.Tuple:
			for v := range t.Variables() {
				walk(v.Type())
			}
		case *types.Interface:
			if !slices.Contains(open, t) {
				open = append(open, t)
				for m := range t.Methods() {
					walk(m.Type())
				}
			}
		}
	}
	walk(t)
}

// currentTypes returns those of the named types in ts that their names still stand for.
func (c *Checker) currentTypes(env *Env, ts ...types.Type) map[*types.Named]bool {
	var all []*types.Named
	var names []string
	for _, t := range ts {
		eachNamed(t, func(n *types.Named) { all, names = append(all, n), append(names, n.Obj().Name()) })
	}
	if len(all) == 0 {
		return nil
	}
	b := c.builder(env)
	b.depth = typesOnly
	b.checkOnce(names) // a type with an error equals no other
	var keys value.Keys
	current := map[*types.Named]bool{}
	for _, n := range all {
		if now, ok := b.pkg.Scope().Lookup(n.Obj().Name()).(*types.TypeName); ok && !now.IsAlias() {
			current[n] = keys.Of(now.Type()) == keys.Of(n)
		}
	}
	return current
}

// Current reports whether t mentions no type that has since been defined differently, or that is local to a function.
func (c *Checker) Current(env *Env, t types.Type) bool {
	current, all := c.currentTypes(env, t), true
	eachNamed(t, func(n *types.Named) { all = all && current[n] })
	return all
}

// A typeWriter writes a type from an earlier check as syntax for a new one.
type typeWriter struct {
	scope   *types.Scope
	current map[*types.Named]bool
}

// declaration returns the syntax of a variable, or of a hidden alias of its type.
func (s typeWriter) declaration(def *Def) ast.Decl {
	name, typ := ast.NewIdent(def.Name), s.expr(def.Var.Type)
	if def.alias {
		// Any valid position of "=" will do. Package types expects a bare name there to have a declaration.
		return genDecl(token.TYPE, &ast.TypeSpec{Name: name, Assign: 1, Type: &ast.ParenExpr{X: typ}})
	}
	return genDecl(token.VAR, &ast.ValueSpec{Names: []*ast.Ident{name}, Type: typ})
}

// alias declares a hidden name for t, and returns it.
func (s typeWriter) alias(t types.Type) ast.Expr {
	name := mark + strconv.Itoa(s.scope.Len())
	s.scope.Insert(types.NewTypeName(token.NoPos, nil, name, t))
	return ast.NewIdent(name)
}

// expr returns the syntax of t. It takes t apart only as far as there is a current type in it.
func (s typeWriter) expr(t types.Type) ast.Expr {
	renamed := false
	eachNamed(t, func(n *types.Named) { renamed = renamed || s.current[n] })
	if !renamed {
		return s.alias(t)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.named(t)
	case *types.Pointer:
		return &ast.StarExpr{X: s.expr(t.Elem())}
	case *types.Slice:
		return &ast.ArrayType{Elt: s.expr(t.Elem())}
	case *types.Array:
		return &ast.ArrayType{Len: &ast.BasicLit{Kind: token.INT, Value: fmt.Sprint(t.Len())}, Elt: s.expr(t.Elem())}
	case *types.Map:
		return &ast.MapType{Key: s.expr(t.Key()), Value: s.expr(t.Elem())}
	case *types.Chan:
		dirs := [...]ast.ChanDir{
			types.SendRecv: ast.SEND | ast.RECV, types.SendOnly: ast.SEND, types.RecvOnly: ast.RECV,
		}
		return &ast.ChanType{Dir: dirs[t.Dir()], Value: s.expr(t.Elem())}
	case *types.Signature:
		return s.signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.methods(t)
	}
	return s.alias(t)
}

func (s typeWriter) named(t *types.Named) ast.Expr {
	var origin ast.Expr = ast.NewIdent(t.Obj().Name())
	if !s.current[t.Origin()] {
		origin = s.alias(t.Origin())
	}
	if t.TypeArgs().Len() == 0 {
		return origin
	}
	instance := &ast.IndexListExpr{X: origin}
	for arg := range t.TypeArgs().Types() {
		instance.Indices = append(instance.Indices, s.expr(arg))
	}
	return instance
}

func (s typeWriter) signature(t *types.Signature) *ast.FuncType {
	list := func(vars *types.Tuple, variadic bool) *ast.FieldList {
		fields := new(ast.FieldList)
		for i := range vars.Len() {
			typ := vars.At(i).Type()
			field := new(ast.Field)
			if variadic && i == vars.Len()-1 {
				field.Type = &ast.Ellipsis{Elt: s.expr(typ.(*types.Slice).Elem())}
			} else {
				field.Type = s.expr(typ)
			}
			fields.List = append(fields.List, field)
		}
		return fields
	}
	return &ast.FuncType{Params: list(t.Params(), t.Variadic()), Results: list(t.Results(), false)}
}

func (s typeWriter) structure(t *types.Struct) ast.Expr {
	fields := new(ast.FieldList)
	for i := range t.NumFields() {
		f := t.Field(i)
		field := &ast.Field{Type: s.expr(f.Type())}
		if !f.Embedded() {
			field.Names = []*ast.Ident{ast.NewIdent(f.Name())}
		} else if name, _ := baseName(field.Type); name != f.Name() { // an alias would rename the field
			return s.alias(t)
		}
		if t.Tag(i) != "" {
			field.Tag = &ast.BasicLit{Kind: token.STRING, Value: strconv.Quote(t.Tag(i))}
		}
		fields.List = append(fields.List, field)
	}
	return &ast.StructType{Fields: fields}
}

func (s typeWriter) methods(t *types.Interface) ast.Expr {
	fields := new(ast.FieldList)
	for embedded := range t.EmbeddedTypes() {
		fields.List = append(fields.List, &ast.Field{Type: s.expr(embedded)})
	}
	for m := range t.ExplicitMethods() {
		names := []*ast.Ident{ast.NewIdent(m.Name())}
		fields.List = append(fields.List, &ast.Field{Names: names, Type: s.signature(m.Signature())})
	}
	return &ast.InterfaceType{Methods: fields}
}
