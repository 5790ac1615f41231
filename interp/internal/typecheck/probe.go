package typecheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"lanebook/interp/internal/parse"
)

// probeName is the file name of the code in a [Probe].
const probeName = "probe" + mark

// A Probe is what can be told of a cell that is being typed, whatever errors it has.
type Probe struct {
	Nodes []ast.Node // its imports, declarations and statements
	Pkg   *types.Package
	Info  *types.Info
}

// Probe checks code and passes it to use. Pkg holds the definitions that the code mentions, and those
// whose names start with prefix. The checker keeps nothing of it, nor of a folder that only it imports.
func (c *Checker) Probe(env *Env, code, prefix string, use func(*Probe)) {
	base, sources := c.Fset.Base(), len(c.Sources)
	syntax := parse.ParseLoosely(c.Fset, probeName, code)
	c.texts[probeName] = code
	defer c.forget(c.filesFrom(base), sources)

	p, env := new(Probe), env.next()
	for _, spec := range syntax.Imports {
		p.Nodes = append(p.Nodes, spec)
		one := &cellDraft{Checker: c, imported: map[string]token.Pos{}, Cell: Cell{Env: env}, syntax: &parse.Cell{Imports: []*ast.ImportSpec{spec}}}
		_ = one.imports() // a faulty import defines nothing
	}
	var roots []*Def
	for _, decl := range syntax.Decls {
		p.Nodes = append(p.Nodes, decl)
		for _, def := range definitions(decl) {
			if def.recv != "" {
				def.recv = env.unalias(def.recv)
				def.Name = def.recv + "." + def.Name
			}
			env.define(def)
			roots = append(roots, def)
		}
	}
	check := func(env *Env, roots []*Def) {
		d := &draft{Checker: c, env: env, roots: roots, depth: signatures}
		d.gather(slices.DeleteFunc(env.Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })...)
		d.assemble()
		c.run(d.pkg, []*ast.File{d.file}, d.info)
		p.Pkg, p.Info = d.pkg, d.info
	}
	if len(syntax.Stmts) > 0 {
		// As in a real cell, a first check gives the variables that the functions see.
		main := wrap(syntax.Stmts)
		check(env, []*Def{main})
		outer := map[string]bool{} // an older meaning that the statements use must stay, as in x := float64(x)
		for id, obj := range p.Info.Uses {
			outer[id.Name] = outer[id.Name] || obj.Parent() == p.Pkg.Scope() || obj.Parent() == types.Universe
		}
		for _, s := range syntax.Stmts {
			p.Nodes = append(p.Nodes, s)
			for _, id := range declared(s) {
				if obj := p.Info.Defs[id]; obj != nil && !outer[id.Name] {
					env.define(variable(id.Name, obj.Type()))
				}
			}
		}
		roots = append(roots, main)
	}
	check(env, roots)
	use(p)
}

// forget removes the files of a probe, and the folders that were imported after the first n sources.
func (c *Checker) forget(files []*token.File, n int) {
	delete(c.texts, probeName)
	added := slices.Clone(c.Sources[n:])
	c.Sources = c.Sources[:n]
	for _, s := range added {
		if c.standard[c.Position(s.files[0].Pos()).File] {
			c.Sources = append(c.Sources, s)
			continue
		}
		delete(c.packages, s.Pkg.Pkg.Path())
		for _, f := range s.files {
			files = append(files, c.Fset.File(f.Pos()))
		}
	}
	for _, f := range files {
		c.Fset.RemoveFile(f)
	}
}

// Names returns the sorted names that cells have defined or imported, apart from methods.
func (e *Env) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.defs)), func(name string) bool {
		return name == "_" || Hidden(name) || e.defs[name].recv != ""
	})
}

// Implicit returns the paths of the packages that need no import, by name.
func (e *Env) Implicit() map[string]string { return maps.Clone(e.implicit) }

// Clauses returns the positions of the package clauses.
func (s *Source) Clauses() (clauses []token.Pos) {
	for _, f := range s.files {
		clauses = append(clauses, f.Package)
	}
	return clauses
}
