package main

// This file cuts lanebook's own packages down to what users can see, so that nothing else reaches the generated data.
//
// The export data of a package has every type that its declarations lead to, even through unexported fields.
// So we do not export the package itself, but a stub of it: source with only the declarations that users reach,
// in which each unexported field has a nameless type with the same layout as its own.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// own reports whether an import path is one of lanebook's.
func own(path string) bool { return strings.HasPrefix(path, "lanebook/") }

// A surface has the package-level objects that users can get at, by import path and name.
type surface map[string]map[string]types.Object

// surfaceOf returns what pkgs export, and the named types that users reach through that.
func surfaceOf(pkgs []*types.Package) surface {
	s := surface{}
	for _, p := range pkgs {
		for _, name := range p.Scope().Names() {
			// sim.NewRuntime is exported for the interpreter alone.
			if token.IsExported(name) && name != "NewRuntime" {
				s.add(p.Scope().Lookup(name))
			}
		}
	}
	return s
}

func (s surface) add(obj types.Object) {
	if obj.Pkg() == nil || s[obj.Pkg().Path()][obj.Name()] != nil {
		return
	}
	path := obj.Pkg().Path()
	if s[path] == nil {
		s[path] = map[string]types.Object{}
	}
	s[path][obj.Name()] = obj
	s.walk(obj.Type())
	if t, ok := types.Unalias(obj.Type()).(*types.Named); ok {
		s.add(t.Obj())
		s.walk(t.Underlying())
		for _, m := range exportedMethods(t) {
			s.walk(m.Type())
		}
	}
}

func (s surface) walk(t types.Type) {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if _, isParameter := t.(*types.TypeParam); !isParameter {
			s.add(t.Obj())
		}
	case interface{ Elem() types.Type }:
		s.walk(t.Elem())
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() || f.Embedded() {
				s.walk(f.Type())
			}
		}
	case *types.Signature:
		s.walk(t.Params())
		s.walk(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			s.walk(v.Type())
		}
	}
}

// exportedMethods returns them by name, so that their order in the source does not matter.
func exportedMethods(t *types.Named) []*types.Func {
	methods := slices.SortedFunc(t.Methods(), func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.DeleteFunc(methods, func(m *types.Func) bool { return !m.Exported() })
}

// A stubber is the importer of stubs. Other modules' packages stand for themselves.
type stubber struct {
	surface  surface
	packages map[string]*types.Package // the stubs made so far, and the other packages that they mention
}

// Import writes the stub of a package and type-checks it.
func (s stubber) Import(path string) (*types.Package, error) {
	if pkg := s.packages[path]; pkg != nil {
		return pkg, nil
	}
	var name, decls string
	imports := map[string]bool{}
	for _, obj := range s.surface[path] {
		name = obj.Pkg().Name()
		decls += declaration(obj, func(p *types.Package) string {
			if p.Path() == path {
				return ""
			}
			if !own(p.Path()) {
				p.MarkComplete() // it has all that the stub mentions, and go/types would refuse it otherwise
				s.packages[p.Path()] = p
			}
			imports[p.Path()] = true
			return p.Name()
		})
	}
	source := "package " + name + "\n"
	for imported := range imports {
		source += fmt.Sprintf("import %q\n", imported)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, source+decls, 0)
	if err != nil {
		return nil, err
	}
	config := types.Config{Importer: s, IgnoreFuncBodies: true}
	s.packages[path], err = config.Check(path, fset, []*ast.File{file}, nil)
	return s.packages[path], err
}

// declaration returns the source of obj in its stub, with its methods.
func declaration(obj types.Object, qualify types.Qualifier) string {
	spell := func(t types.Type) string { return types.TypeString(t, qualify) }
	switch obj := obj.(type) {
	case *types.Const:
		if basic, ok := obj.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return "const " + obj.Name() + " = " + obj.Val().ExactString() + "\n"
		}
		return types.ObjectString(obj, qualify) + " = " + obj.Val().ExactString() + "\n"
	case *types.Func:
		return types.ObjectString(obj, qualify) + " {}\n"
	case *types.TypeName:
		t, ok := obj.Type().(*types.Named)
		if !ok {
			break
		}
		underlying := t.Underlying()
		if fields, ok := underlying.(*types.Struct); ok {
			underlying = hide(fields, false)
		}
		text := fmt.Sprintln("type", spell(t), spell(underlying))
		for _, m := range exportedMethods(t) {
			signature := strings.TrimPrefix(spell(m.Type()), "func")
			text += fmt.Sprintf("func (%s) %s%s {}\n", spell(m.Signature().Recv().Type()), m.Name(), signature)
		}
		return text
	}
	return types.ObjectString(obj, qualify) + "\n"
}

// hide returns t with the type of each unexported field replaced by its layout. The field's name stays, since
// messages mention it. In a struct that is itself inside such a field, every field loses both its type and its name.
func hide(t *types.Struct, inside bool) *types.Struct {
	var fields []*types.Var
	var tags []string
	for f := range t.Fields() {
		name := f.Name()
		if inside && name != "_" {
			name = fmt.Sprint("hidden", len(fields))
		}
		if !token.IsExported(name) {
			f = types.NewField(token.NoPos, nil, name, layout(f.Type()), false)
		}
		tags = append(tags, t.Tag(len(fields)))
		fields = append(fields, f)
	}
	return types.NewStruct(fields, tags)
}

// layout returns a nameless type with the size, alignment, pointers and comparability of t.
func layout(t types.Type) types.Type {
	nothing := types.NewStruct(nil, nil)
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		if _, ok := t.Elem().(*types.TypeParam); ok { // it keeps one instance from being converted to another
			return t
		}
		return types.NewPointer(nothing)
	case *types.Slice:
		return types.NewSlice(nothing)
	case *types.Map:
		return types.NewMap(nothing, nothing)
	case *types.Chan:
		return types.NewChan(types.SendRecv, nothing)
	case *types.Signature:
		return new(types.Signature)
	case *types.Interface:
		return new(types.Interface)
	case *types.Array:
		return types.NewArray(layout(t.Elem()), t.Len())
	case *types.Struct:
		return hide(t, true)
	}
	return t.Underlying()
}
