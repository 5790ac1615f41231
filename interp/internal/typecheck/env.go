package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"lanebook/internal/diag"
)

const mark = diag.Mark

// Hidden reports whether a name is none of the user's.
func Hidden(name string) bool { return strings.Contains(name, mark) }

// A Def is one definition of a name in a notebook.
type Def struct {
	Name string // "T.M" for a method

	Var *Var // if it is a variable

	decl       ast.Decl // of a constant, type, function or method
	recv       string
	importPath string
	lease      *lease // on decl
	alias      bool   // the name stands for the type of Var

	mentions     []string // the names that matter to the definition's users
	bodyMentions []string
	pinned       []*Def // the variables that it keeps in the restricted mode
}

// A Var is a package-level variable.
type Var struct {
	Type types.Type
	Addr unsafe.Pointer // set by whoever runs its cell

	Pos   token.Pos // of its declaration
	since token.Pos // where that cell begins
}

// IsFunc reports whether d is a function or a method without type parameters.
func (d *Def) IsFunc() bool {
	fn, ok := d.decl.(*ast.FuncDecl)
	return ok && !generic(fn)
}

// An Env is a notebook's definitions after some cell. It never changes.
type Env struct {
	defs    map[string]*Def
	methods map[string][]string // the names of each type's methods, as in defs
	dots    []*ast.ImportSpec   // imports into the file's scope
	leases  []*lease            // on each of those
	changed map[string]int      // the epoch in which a name last changed its meaning
	epoch   int
	locks   map[string]diag.Pos // where each locked name is defined

	implicit map[string]string
}

// NewEnv returns the definitions of an empty notebook.
func NewEnv() *Env {
	return &Env{defs: map[string]*Def{}, methods: map[string][]string{}, changed: map[string]int{}, locks: map[string]diag.Pos{}, implicit: implicitImports()}
}

// next returns a copy of e for the next cell to add to.
func (e *Env) next() *Env {
	n := e.clone()
	n.epoch++
	return n
}

func (e *Env) clone() *Env {
	n := *e
	n.defs, n.methods, n.changed, n.dots = maps.Clone(e.defs), maps.Clone(e.methods), maps.Clone(e.changed), slices.Clip(e.dots)
	return &n
}

func (e *Env) without(names []string) *Env {
	if len(names) > 0 {
		e = e.clone()
	}
	for _, name := range names {
		delete(e.defs, name)
	}
	return e
}

func (e *Env) define(d *Def) {
	if d.recv == "" {
		e.changed[d.Name] = e.epoch
	} else {
		e.changed[d.recv] = e.epoch
		if e.defs[d.Name] == nil {
			e.methods[d.recv] = append(slices.Clip(e.methods[d.recv]), d.Name)
		}
	}
	e.defs[d.Name] = d
}

// Lookup returns the newest definition of a name, or nil.
func (e *Env) Lookup(name string) *Def { return e.defs[name] }

// Stale reports whether something that u depends on has been defined since u was checked.
func (e *Env) Stale(u *Unit) bool {
	for name := range u.names {
		if e.changed[name] > u.epoch {
			return true
		}
	}
	return false
}

// Def returns the definition that a name had in u, or nil.
func (u *Unit) Def(name string) *Def { return u.defs[name] }

// InNotebook reports whether u was put together from a notebook's definitions.
func (u *Unit) InNotebook() bool { return u.names != nil }

// definitions returns what a declaration defines. The receivers of methods are left as written.
func definitions(decl ast.Decl) []*Def {
	var defs []*Def
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		d := &Def{Name: decl.Name.Name, decl: decl, mentions: mentions(decl.Type)}
		if decl.Recv != nil {
			d.mentions, d.recv = append(d.mentions, mentions(decl.Recv)...), "_"
			if len(decl.Recv.List) > 0 {
				d.recv, _ = baseName(decl.Recv.List[0].Type)
			}
		}
		if decl.Body != nil {
			d.bodyMentions = mentions(decl.Body)
		}
		defs = append(defs, d)
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				alone := &ast.GenDecl{TokPos: spec.Pos(), Tok: decl.Tok, Specs: []ast.Spec{spec}}
				defs = append(defs, &Def{Name: spec.Name.Name, decl: alone, mentions: mentions(spec)})
			case *ast.ValueSpec: // a group of constants stays whole, for iota and repeated expressions
				for _, name := range spec.Names {
					defs = append(defs, &Def{Name: name.Name, decl: decl})
				}
			}
		}
		if len(defs) > 0 && defs[0].decl == decl {
			all := mentions(decl)
			for _, d := range defs {
				d.mentions = all
			}
		}
	}
	return defs
}

// baseName returns the name of a receiver's type, and whether that has type parameters.
func baseName(e ast.Expr) (name string, generic bool) {
	for {
		switch x := ast.Unparen(e).(type) {
		case *ast.StarExpr:
			e = x.X
		case *ast.IndexExpr:
			e, generic = x.X, true
		case *ast.IndexListExpr:
			e, generic = x.X, true
		case *ast.Ident:
			return x.Name, generic
		default:
			return "_", generic
		}
	}
}

// generic reports whether fn must be checked with its body wherever it is used, so that it can be instantiated.
func generic(fn *ast.FuncDecl) bool {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return fn.Type.TypeParams != nil
	}
	_, generic := baseName(fn.Recv.List[0].Type)
	return generic
}

// unalias returns the name of the type that a name stands for.
func (e *Env) unalias(name string) string {
	for range len(e.defs) { // a cycle is left for the type checker to report
		spec := e.typeSpec(name)
		if spec == nil || !spec.Assign.IsValid() {
			break
		}
		name, _ = baseName(spec.Type)
	}
	return name
}

func (e *Env) typeSpec(name string) *ast.TypeSpec {
	if d := e.defs[name]; d != nil {
		if decl, ok := d.decl.(*ast.GenDecl); ok {
			spec, _ := decl.Specs[0].(*ast.TypeSpec)
			return spec
		}
	}
	return nil
}

// mentions returns the identifiers in n that may refer to package-level names.
func mentions(n ast.Node) []string {
	names := map[string]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			names[n.Name] = true
		case *ast.SelectorExpr:
			ast.Inspect(n.X, visit)
			return false
		case *ast.Field:
			ast.Inspect(n.Type, visit)
			return false
		}
		return true
	}
	ast.Inspect(n, visit)
	delete(names, "_")
	return slices.Sorted(maps.Keys(names))
}
