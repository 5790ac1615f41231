package assist

// This file describes a name by its declaration, its doc comment and its methods. Types are written as a cell would
// write them, so one that package sim only aliases goes by sim's name for it.

import (
	"cmp"
	"fmt"
	"go/types"
	"path"
	"regexp"
	"strings"
	"text/tabwriter"

	"lanebook/interp/internal/host/value"
	"lanebook/interp/internal/parse"
	"lanebook/interp/internal/symbols"
	"lanebook/interp/internal/typecheck"
)

// A Description says what a name is.
type Description struct {
	Declaration string // as Go
	Doc         string // its doc comment, without the slashes
	Methods     string // of a type, as Go
}

// Inspect describes the name at the cursor, or else the function in whose call the cursor is.
func (a Assistant) Inspect(code string, cursor int) (d Description, found bool) {
	try := func(code string, cursor int) {
		start, end := word(code, cursor)
		a.visit(code, cursor, cmp.Or(code[start:end], "_0"), func(p place) {
			obj := p.object(p.id)
			if id := p.callee(); obj == nil && id != nil {
				obj = p.object(id)
			}
			if obj != nil {
				d, found = a.describe(obj), true
			}
		})
	}
	if quoted, _ := parse.Quoted(code[:cursor]); !quoted {
		try(code, cursor)
	}
	if !found { // in or after a literal, or after a bracket
		if open := parse.OpenCall(code[:cursor]); open >= 0 {
			try(code[:open+1], open+1)
		}
	}
	return d, found
}

// Who returns a line for each of the notebook's definitions.
func (a Assistant) Who() string {
	var b strings.Builder
	a.Checker.CheckPartial(a.Env, "", "", func(p *typecheck.Partial) {
		table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, name := range a.Env.Names() {
			keyword, obj := "var", p.Pkg.Scope().Lookup(name)
			switch obj.(type) {
			case nil, *types.PkgName:
				continue
			case *types.Const:
				keyword = "const"
			case *types.TypeName:
				keyword = "type"
			case *types.Func:
				keyword = "func"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", keyword, name, a.brief(obj))
		}
		_ = table.Flush() // a Builder takes all
	})
	return b.String()
}

func (a Assistant) describe(obj types.Object) Description {
	d := Description{Declaration: a.declaration(obj), Doc: a.doc(obj)}
	switch obj := obj.(type) {
	case *types.Builtin:
		if obj.Pkg() == nil {
			d.Declaration, d.Doc, _ = strings.Cut(d.Doc, "\n")
		}
	case *types.TypeName:
		if named, ok := types.Unalias(obj.Type()).(*types.Named); ok && obj.IsAlias() {
			if own := a.doc(named.Obj()); len(own) > len(d.Doc) {
				d.Doc = own
			}
		}
		if s, ok := obj.Type().Underlying().(*types.Struct); ok {
			d.Declaration = "type " + a.typ(obj.Type()) + " " + a.structure(s)
		}
		var methods []string
		for _, m := range members(obj.Type(), false, true) {
			methods = append(methods, a.declaration(m))
		}
		d.Methods = strings.Join(methods, "\n")
	}
	return d
}

// structure returns a struct with the fields that a cell can name, and the first sentence of each one's comment.
func (a Assistant) structure(s *types.Struct) string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 1, ' ', 0)
	for f := range s.Fields() {
		if !visible(f) {
			continue
		}
		comment, _, _ := strings.Cut(strings.Join(strings.Fields(a.doc(f)), " "), ". ")
		if comment != "" {
			comment = "// " + comment
		}
		fmt.Fprintf(table, "    %s\t%s\t%s\n", f.Name(), a.typ(f.Type()), comment)
	}
	_ = table.Flush() // a Builder takes all
	if b.Len() == 0 {
		return "struct{ /* no exported fields */ }"
	}
	text := "struct {\n"
	for line := range strings.Lines(b.String()) {
		text += strings.TrimRight(line, " \n") + "\n"
	}
	return text + "}"
}

// qualifier names a package in a type. It gives one of our internal packages its whole path, for public to find.
func qualifier(pkg *types.Package) string {
	switch {
	case value.InNotebook(pkg):
		return ""
	case strings.HasPrefix(pkg.Path(), "lanebook/") && strings.Contains(pkg.Path(), "/internal/"):
		return pkg.Path()
	}
	return pkg.Name()
}

var internalName = regexp.MustCompile(`lanebook/[\w/]*internal/[\w/]+\.\w+`)

// public replaces the names of internal types by sim's aliases.
func (a Assistant) public(text string) string {
	return internalName.ReplaceAllStringFunc(text, func(full string) string {
		if sim, err := a.Checker.Import("lanebook/sim"); err == nil {
			for _, name := range sim.Scope().Names() {
				t, ok := sim.Scope().Lookup(name).(*types.TypeName)
				if ok && t.Exported() && t.IsAlias() && types.Unalias(t.Type()).String() == full {
					return "sim." + name
				}
			}
		}
		return path.Base(full)
	})
}

// typ writes a type as a cell would.
func (a Assistant) typ(t types.Type) string { return a.public(types.TypeString(t, qualifier)) }

// brief returns what follows the name in a list.
func (a Assistant) brief(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return obj.Imported().Path()
	case *types.Builtin, *types.Nil:
		return ""
	case *types.Func:
		return strings.TrimPrefix(a.typ(obj.Type()), "func")
	case *types.Const:
		return a.typ(obj.Type()) + " = " + obj.Val().String()
	case *types.TypeName:
		switch obj.Type().Underlying().(type) {
		case *types.Struct:
			return "struct"
		case *types.Interface:
			return "interface"
		}
		return a.typ(obj.Type().Underlying())
	}
	return a.typ(obj.Type())
}

// declaration writes the declaration of obj, without a body.
func (a Assistant) declaration(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", obj.Imported().Name(), obj.Imported().Path())
	case *types.TypeName:
		if obj.IsAlias() && obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path(), "lanebook/") {
			return "type " + a.typ(obj.Type()) + " " + a.typ(obj.Type().Underlying())
		}
	case *types.Const:
		return a.public(types.ObjectString(obj, qualifier)) + " = " + obj.Val().String()
	}
	return a.public(types.ObjectString(obj, qualifier))
}

// doc returns the doc comment of obj, or "".
func (a Assistant) doc(obj types.Object) string {
	switch name, _ := obj.(*types.PkgName); {
	case obj.Pkg() == nil:
		return symbols.Doc("builtin", obj.Name())
	case name != nil:
		if src := a.Checker.SourceOf(name.Imported()); src != nil {
			for _, pos := range src.Clauses() {
				if doc := a.comment(a.Checker.Position(pos)); doc != "" {
					return doc
				}
			}
		}
		return symbols.Doc(name.Imported().Path(), "package")
	case value.InNotebook(obj.Pkg()) || a.Checker.SourceOf(obj.Pkg()) != nil:
		if def := a.Env.Lookup(obj.Name()); def != nil && def.Var != nil && !obj.Pos().IsValid() {
			return a.comment(def.Var.Place) // an earlier cell's variable is declared anew, at no place
		}
		return a.comment(a.Checker.Position(obj.Pos()))
	case obj.Parent() == obj.Pkg().Scope():
		return symbols.Doc(obj.Pkg().Path(), obj.Name())
	}
	return symbols.Doc(obj.Pkg().Path(), owner(obj)+"."+obj.Name())
}

// owner returns the name of the type that declares a field or a method, or "".
func owner(member types.Object) string {
	switch m := member.(type) {
	case *types.Func:
		member = m.Origin()
	case *types.Var:
		member = m.Origin()
	}
	scope := member.Pkg().Scope()
	for _, name := range scope.Names() {
		t, ok := scope.Lookup(name).(*types.TypeName)
		if !ok || t.IsAlias() {
			continue
		}
		obj, index, _ := types.LookupFieldOrMethod(t.Type(), true, member.Pkg(), member.Name())
		if obj == member && len(index) == 1 && symbols.Doc(member.Pkg().Path(), name+"."+member.Name()) != "" {
			return name
		}
	}
	return ""
}
