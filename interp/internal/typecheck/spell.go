package typecheck

import (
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
		if n, ok := t.(*types.Named); ok && n.Obj().Pkg() != nil && n.Obj().Pkg().Path() == value.NotebookPath {
			visit(n.Origin())
		}
	})
}

// eachPart calls visit for t and for each type in its spelling.
func eachPart(t types.Type, visit func(types.Type)) {
	var open []*types.Interface
	var walk func(types.Type)
	walk = func(t types.Type) {
		visit(types.Unalias(t))
		switch t := types.Unalias(t).(type) {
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
			for _, v := range append(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())...) {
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
	d := &draft{Checker: c, env: env, depth: typesOnly}
	d.gather(names...)
	d.assemble()
	c.run(d.pkg, []*ast.File{d.file}, nil) // a type with an error equals no other
	var keys value.Keys
	current := map[*types.Named]bool{}
	for _, n := range all {
		if now, ok := d.pkg.Scope().Lookup(n.Obj().Name()).(*types.TypeName); ok && !now.IsAlias() {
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

// A speller writes a type from an earlier check as syntax for a new one.
// A type that is current goes by its name, so that it is the new check's. Any other goes by a hidden alias.
type speller struct {
	scope   *types.Scope
	current map[*types.Named]bool
}

func (s speller) alias(t types.Type) ast.Expr {
	name := mark + strconv.Itoa(s.scope.Len())
	s.scope.Insert(types.NewTypeName(token.NoPos, nil, name, t))
	return ast.NewIdent(name)
}

func (s speller) expr(t types.Type) ast.Expr {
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
		return &ast.ArrayType{Len: &ast.BasicLit{Kind: token.INT, Value: strconv.FormatInt(t.Len(), 10)}, Elt: s.expr(t.Elem())}
	case *types.Map:
		return &ast.MapType{Key: s.expr(t.Key()), Value: s.expr(t.Elem())}
	case *types.Chan:
		dirs := [...]ast.ChanDir{types.SendRecv: ast.SEND | ast.RECV, types.SendOnly: ast.SEND, types.RecvOnly: ast.RECV}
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

func (s speller) named(t *types.Named) ast.Expr {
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

func (s speller) signature(t *types.Signature) *ast.FuncType {
	list := func(vars *types.Tuple, variadic bool) *ast.FieldList {
		fields := new(ast.FieldList)
		for i := range vars.Len() {
			if typ := vars.At(i).Type(); variadic && i == vars.Len()-1 {
				fields.List = append(fields.List, &ast.Field{Type: &ast.Ellipsis{Elt: s.expr(typ.(*types.Slice).Elem())}})
			} else {
				fields.List = append(fields.List, &ast.Field{Type: s.expr(typ)})
			}
		}
		return fields
	}
	return &ast.FuncType{Params: list(t.Params(), t.Variadic()), Results: list(t.Results(), false)}
}

func (s speller) structure(t *types.Struct) ast.Expr {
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

func (s speller) methods(t *types.Interface) ast.Expr {
	fields := new(ast.FieldList)
	for embedded := range t.EmbeddedTypes() {
		fields.List = append(fields.List, &ast.Field{Type: s.expr(embedded)})
	}
	for m := range t.ExplicitMethods() {
		fields.List = append(fields.List, &ast.Field{Names: []*ast.Ident{ast.NewIdent(m.Name())}, Type: s.signature(m.Signature())})
	}
	return &ast.InterfaceType{Methods: fields}
}
