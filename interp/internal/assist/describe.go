package assist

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
			if found = obj != nil; found {
				d = a.describe(obj)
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
	a.Checker.Probe(a.Env, "", "", func(p *typecheck.Probe) {
		w, table := a.writer(), tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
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
			fmt.Fprintf(table, "%s\t%s\t%s\n", keyword, name, w.brief(obj))
		}
		_ = table.Flush() // a Builder takes all
	})
	return b.String()
}

func (a Assistant) describe(obj types.Object) Description {
	w := a.writer()
	d := Description{Declaration: w.declaration(obj), Doc: a.doc(obj)}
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
			d.Declaration = "type " + w.typ(obj.Type()) + " " + a.structure(w, s)
		}
		var methods []string
		for _, m := range members(obj.Type(), false, true) {
			methods = append(methods, w.declaration(m))
		}
		d.Methods = strings.Join(methods, "\n")
	}
	return d
}

// structure returns a struct with the fields that a cell can name, and the first sentence of each one's comment.
func (a Assistant) structure(w writer, s *types.Struct) string {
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
		fmt.Fprintf(table, "    %s\t%s\t%s\n", f.Name(), w.typ(f.Type()), comment)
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

func inNotebook(pkg *types.Package) bool { return pkg.Path() == value.NotebookPath }

// A writer spells types as a cell would.
type writer struct {
	checker  *typecheck.Checker
	internal *regexp.Regexp
}

func (a Assistant) writer() writer {
	return writer{a.Checker, regexp.MustCompile(`lanebook/[\w/]*internal/[\w/]+\.\w+`)}
}

func qualifier(pkg *types.Package) string {
	switch {
	case inNotebook(pkg):
		return ""
	case strings.HasPrefix(pkg.Path(), "lanebook/") && strings.Contains(pkg.Path(), "/internal/"):
		return pkg.Path()
	}
	return pkg.Name()
}

// public replaces the names of internal types by sim's aliases.
func (w writer) public(text string) string {
	return w.internal.ReplaceAllStringFunc(text, func(full string) string {
		if sim, err := w.checker.Import("lanebook/sim"); err == nil {
			for _, name := range sim.Scope().Names() {
				if t, ok := sim.Scope().Lookup(name).(*types.TypeName); ok && t.Exported() && t.IsAlias() && types.Unalias(t.Type()).String() == full {
					return "sim." + name
				}
			}
		}
		return path.Base(full)
	})
}

func (w writer) typ(t types.Type) string { return w.public(types.TypeString(t, qualifier)) }

// brief returns what follows the name in a list.
func (w writer) brief(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return obj.Imported().Path()
	case *types.Builtin, *types.Nil:
		return ""
	case *types.Func:
		return strings.TrimPrefix(w.typ(obj.Type()), "func")
	case *types.Const:
		return w.typ(obj.Type()) + " = " + obj.Val().String()
	case *types.TypeName:
		switch obj.Type().Underlying().(type) {
		case *types.Struct:
			return "struct"
		case *types.Interface:
			return "interface"
		}
		return w.typ(obj.Type().Underlying())
	}
	return w.typ(obj.Type())
}

func (w writer) declaration(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return fmt.Sprintf("package %s // import %q", obj.Imported().Name(), obj.Imported().Path())
	case *types.TypeName:
		if obj.IsAlias() && obj.Pkg() != nil && strings.HasPrefix(obj.Pkg().Path(), "lanebook/") {
			return "type " + w.typ(obj.Type()) + " " + w.typ(obj.Type().Underlying())
		}
	case *types.Const:
		return w.public(types.ObjectString(obj, qualifier)) + " = " + obj.Val().String()
	}
	return w.public(types.ObjectString(obj, qualifier))
}

// doc returns the doc comment of obj, or "".
func (a Assistant) doc(obj types.Object) string {
	switch name, _ := obj.(*types.PkgName); {
	case obj.Pkg() == nil:
		return symbols.Doc("builtin", obj.Name())
	case name != nil:
		if src := a.Checker.SourceOf(name.Imported()); src != nil {
			for _, pos := range src.Clauses() {
				if doc := a.comment(pos); doc != "" {
					return doc
				}
			}
		}
		return symbols.Doc(name.Imported().Path(), "package")
	case inNotebook(obj.Pkg()) || a.Checker.SourceOf(obj.Pkg()) != nil:
		return a.comment(obj.Pos())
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
