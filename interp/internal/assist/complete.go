package assist

// This file completes a name. After a dot it offers the members of a package or a type. Elsewhere it offers the
// fields of an enclosing struct literal, the names in scope from the innermost outward, the packages that need no
// import, and the keywords.

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/types/typeutil"

	"lanebook/internal/repl"
	"lanebook/interp/internal/host/value"
	"lanebook/interp/internal/parse"
	"lanebook/interp/internal/symbols"
	"lanebook/interp/internal/typecheck"
)

// Complete returns, in order, what may take the place of code[start:cursor].
func (a Assistant) Complete(code string, cursor int) (matches []repl.Match, start int) {
	found := map[string]repl.Match{}
	start, _ = word(code, cursor)
	add := func(m repl.Match) {
		if _, taken := found[m.Text]; !taken && strings.HasPrefix(m.Text, code[start:cursor]) {
			found[m.Text] = m
		}
	}
	first, _ := utf8.DecodeRuneInString(code[start:cursor])
	switch quoted, path := parse.Quoted(code[:cursor]); {
	case path >= 0:
		start = path
		for _, p := range symbols.Paths() {
			add(repl.Match{Text: p, Kind: "module"})
		}
	case !quoted && !unicode.IsDigit(first):
		a.visit(code, cursor, code[start:cursor], func(p place) { a.candidates(p, code[start:cursor], add) })
	}
	for _, text := range slices.Sorted(maps.Keys(found)) {
		matches = append(matches, found[text])
	}
	return matches, start
}

// candidates adds the names that can stand at p, the innermost meaning of each first.
func (a Assistant) candidates(p place, prefix string, add func(repl.Match)) {
	offer := func(obj types.Object) {
		if strings.HasPrefix(obj.Name(), prefix) && visible(obj) {
			add(repl.Match{Text: obj.Name(), Kind: kind(obj), Signature: a.brief(obj)})
		}
	}
	if x := p.selector(); x != nil {
		id, _ := x.(*ast.Ident)
		if name, ok := p.Info.Uses[id].(*types.PkgName); ok {
			for _, member := range name.Imported().Scope().Names() {
				offer(name.Imported().Scope().Lookup(member))
			}
		} else if tv, ok := p.Info.Types[x]; ok {
			for _, obj := range members(tv.Type, !tv.IsType(), tv.Addressable()) {
				offer(obj)
			}
		}
		return
	}
	for _, f := range p.keys() {
		offer(f)
	}
	inner := p.scope()
	for s := inner; s != nil; s = s.Parent() {
		if s == types.Universe {
			for name, path := range a.Env.Implicit() {
				add(repl.Match{Text: name, Kind: "module", Signature: path})
			}
		}
		for _, name := range s.Names() {
			if _, obj := inner.LookupParent(name, p.id.Pos()); obj != nil && obj.Pos() != p.id.Pos() {
				offer(obj)
			}
		}
	}
	for tok := token.BREAK; tok.IsKeyword(); tok++ {
		add(repl.Match{Text: tok.String(), Kind: "keyword"})
	}
}

// visible reports whether a cell can name obj.
func visible(obj types.Object) bool {
	return obj.Name() != "_" && !typecheck.Hidden(obj.Name()) &&
		(obj.Exported() || obj.Pkg() == nil || value.InNotebook(obj.Pkg()))
}

// keys returns the fields of the struct literal in which the identifier may be a key.
func (p place) keys() []*types.Var {
	parent := p.path[0]
	if kv, ok := parent.(*ast.KeyValueExpr); ok && kv.Key == p.id {
		parent = p.path[1]
	}
	if lit, ok := parent.(*ast.CompositeLit); ok && lit.Type != p.id && p.Info.TypeOf(lit) != nil {
		if s := structOf(p.Info.TypeOf(lit)); s != nil {
			return slices.Collect(s.Fields())
		}
	}
	return nil
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// members returns the fields, if they are wanted, and the methods that can be selected from a t, promoted ones
// included.
func members(t types.Type, fields, addressable bool) (all []types.Object) {
	var candidates []types.Object
	seen := map[*types.Struct]bool{}
	var gather func(types.Type)
	gather = func(t types.Type) {
		if s := structOf(t); s != nil && !seen[s] {
			seen[s] = true
			for f := range s.Fields() {
				candidates = append(candidates, f)
				if f.Embedded() {
					gather(f.Type())
				}
			}
		}
	}
	if fields {
		gather(t)
	}
	for _, m := range typeutil.IntuitiveMethodSet(t, nil) {
		candidates = append(candidates, m.Obj())
	}
	for _, c := range candidates {
		// This leaves out what is hidden or ambiguous, or needs a pointer.
		obj, _, _ := types.LookupFieldOrMethod(t, addressable, c.Pkg(), c.Name())
		if obj != nil && obj.Pos() == c.Pos() && visible(obj) && !slices.Contains(all, obj) {
			all = append(all, obj)
		}
	}
	return all
}

// kind returns Jupyter's word for what obj is.
func kind(obj types.Object) string {
	switch obj := obj.(type) {
	case *types.PkgName:
		return "module"
	case *types.TypeName:
		return "class"
	case *types.Func, *types.Builtin:
		return "function"
	case *types.Var:
		if obj.IsField() {
			return "property"
		}
		return "variable"
	}
	return "constant"
}
