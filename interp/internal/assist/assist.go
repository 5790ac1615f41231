// Package assist completes and describes the names in a cell that is being typed, and reads the values of
// parameters. It runs nothing and defines nothing. Offsets are in bytes.
//
// Each request repairs the cell so that it parses, has go/types check it whatever errors it has, and finds the
// identifier at the cursor. The answer comes from what go/types knows of that place.
package assist

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"lanebook/interp/internal/parse"
	"lanebook/interp/internal/typecheck"
)

// An Assistant answers for the definitions of one notebook.
type Assistant struct {
	Checker *typecheck.Checker
	Env     *typecheck.Env
}

// word returns the bounds of the name around an offset. They are equal if there is none.
func word(code string, at int) (start, end int) {
	start = len(strings.TrimRightFunc(code[:at], parse.InName))
	return start, len(code) - len(strings.TrimLeftFunc(code[at:], parse.InName))
}

// A place is an identifier in a checked cell.
type place struct {
	*typecheck.Partial
	id   *ast.Ident
	path []ast.Node // the nodes around it, innermost first
}

// visit checks code, and calls use with the name at the cursor. Where there is none it writes one, so that the code
// parses.
func (a Assistant) visit(code string, cursor int, prefix string, use func(place)) {
	start, end := word(code, cursor)
	if name := code[start:end]; name == "" || token.IsKeyword(name) {
		code, end = code[:end]+"_0"+code[end:], end+len("_0")
	}
	want := parse.Position("", code, start)
	a.Checker.CheckPartial(a.Env, parse.Repair(code, end), prefix, func(p *typecheck.Partial) {
		found := place{Partial: p}
		for _, root := range p.Nodes {
			ast.PreorderStack(root, nil, func(n ast.Node, stack []ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok && found.id == nil {
					if at := a.Checker.Position(id.Pos()); at.Line == want.Line && at.Column == want.Column {
						found.id, found.path = id, slices.Clone(stack)
					}
				}
				return found.id == nil
			})
		}
		if found.id != nil {
			slices.Reverse(found.path)
			use(found)
		}
	})
}

// selector returns what stands before the dot, if the identifier follows one.
func (p place) selector() ast.Expr {
	if s, ok := p.path[0].(*ast.SelectorExpr); ok && s.Sel == p.id {
		return s.X
	}
	return nil
}

// scope returns the innermost scope around the identifier.
func (p place) scope() *types.Scope {
	var inner *types.Scope
	for n, s := range p.Info.Scopes {
		if _, file := n.(*ast.File); file || !s.Contains(p.id.Pos()) {
			continue
		}
		if inner == nil || depth(s) > depth(inner) {
			inner = s
		}
	}
	if inner == nil {
		return p.Pkg.Scope().Child(0) // the file's
	}
	return inner
}

func depth(s *types.Scope) (n int) {
	for ; s != nil; s = s.Parent() {
		n++
	}
	return n
}

// object returns what an identifier means, or nil.
func (p place) object(id *ast.Ident) types.Object {
	if obj := p.Info.Uses[id]; obj != nil {
		return obj
	}
	if obj := p.Info.Defs[id]; obj != nil || id != p.id || p.selector() != nil {
		return obj
	}
	_, obj := p.scope().LookupParent(id.Name, id.Pos()) // in code that the checker gave up on
	return obj
}

// callee returns the name of the function whose arguments hold the identifier, or nil.
func (p place) callee() *ast.Ident {
	for _, n := range p.path {
		call, ok := n.(*ast.CallExpr)
		if !ok || p.id.Pos() < call.Lparen {
			continue
		}
		for fun := call.Fun; fun != nil; {
			switch f := ast.Unparen(fun).(type) {
			case *ast.Ident:
				return f
			case *ast.SelectorExpr:
				return f.Sel
			case *ast.IndexExpr:
				fun = f.X
			case *ast.IndexListExpr:
				fun = f.X
			default:
				fun = nil
			}
		}
	}
	return nil
}

// Defined reports whether the name at an offset can start an operand there.
// That of a package, a type or a function needs a dot or a bracket after it.
func (a Assistant) Defined(code string, at int) (defined bool) {
	start, end := word(code, at)
	a.visit(code, at, code[start:end], func(p place) {
		switch p.object(p.id).(type) {
		case nil:
		case *types.Var, *types.Const:
			defined = true
		default:
			defined = strings.IndexAny(code[end:], ".([{") == 0
		}
	})
	return defined
}
