package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
)

// A source finds the syntax of a function by the positions that go/ssa gives to instructions.
type source struct {
	exprs   map[token.Pos]ast.Expr
	results map[*ast.CallExpr]ast.Expr // what a call is assigned to
	ranged  map[token.Pos]bool         // the stars of range *p
}

func index(syntax ast.Node) source {
	s := source{map[token.Pos]ast.Expr{}, map[*ast.CallExpr]ast.Expr{}, map[token.Pos]bool{}}
	if syntax == nil {
		return s
	}
	assigned := func(to, from ast.Expr) {
		if call, ok := ast.Unparen(from).(*ast.CallExpr); ok {
			s.results[call] = to
		}
	}
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			s.exprs[n.Lparen] = n
		case *ast.IndexExpr:
			s.exprs[n.Lbrack] = n
		case *ast.SelectorExpr:
			s.exprs[n.Sel.Pos()] = n
		case *ast.StarExpr:
			s.exprs[n.Star] = n
		case *ast.RangeStmt:
			s.exprs[n.X.Pos()] = n.X
			if star, ok := ast.Unparen(n.X).(*ast.StarExpr); ok {
				s.ranged[star.Star] = true
			}
		case *ast.Ident:
			if _, hidden := s.exprs[n.Pos()].(*ast.Ident); hidden || s.exprs[n.Pos()] == nil {
				s.exprs[n.Pos()] = n
			}
		case *ast.AssignStmt:
			for i, rhs := range n.Rhs {
				assigned(n.Lhs[i], rhs)
			}
		case *ast.ValueSpec:
			for i, rhs := range n.Values {
				assigned(n.Names[i], rhs)
			}
		case *ast.KeyValueExpr:
			if _, isField := n.Key.(*ast.Ident); isField {
				assigned(n.Key, n.Value)
			}
		}
		return true
	})
	return s
}

// start returns where the user would say that the expression at pos is.
// That of a method call is its name, which may be lines below the receiver.
func (s source) start(pos token.Pos) token.Pos {
	switch e := s.exprs[pos].(type) {
	case nil:
		return pos
	case *ast.CallExpr:
		fun := e.Fun
		if _, isLiteral := ast.Unparen(fun).(*ast.FuncLit); isLiteral {
			return pos
		}
		if sel, ok := fun.(*ast.SelectorExpr); ok {
			if _, simple := sel.X.(*ast.Ident); !simple {
				return sel.Sel.Pos()
			}
		}
		return fun.Pos()
	default:
		return e.Pos()
	}
}

func (s source) pos(instr ssa.Instruction) token.Pos {
	if _, ok := instr.(*ssa.Phi); ok {
		return token.NoPos
	}
	return s.start(instr.Pos())
}

// text returns an expression as the user wrote it, without the marks of hidden names.
func text(e ast.Expr) string {
	if e == nil {
		return ""
	}
	return diag.Spelled(types.ExprString(e))
}

func unqualified(name string) string { return name[strings.Index(name, ".")+1:] }

// site returns the site of an access at pos.
func (l *lowering) site(pos token.Pos) *binding.Site {
	site := &binding.Site{Pos: *l.at, Text: text(l.source.exprs[pos])}
	if pos.IsValid() && l.wrapped == nil {
		site.Pos = l.Position(l.source.start(pos))
	}
	return site
}

// callSite returns the site of the call c, or of a mention of fn if c is nil. fn is nil if it is not known.
func (l *lowering) callSite(c *ssa.CallCommon, fn *ssa.Function) *binding.Site {
	site := &binding.Site{Pos: *l.at}
	if l.wrapped != nil {
		site.Args, site.Result = l.wrapped.Args, l.wrapped.Result
	} else if c != nil {
		if call, ok := l.source.exprs[c.Pos()].(*ast.CallExpr); ok {
			for _, arg := range call.Args {
				site.Args = append(site.Args, text(arg))
			}
			if site.Result = text(l.source.results[call]); site.Result == "_" {
				site.Result = ""
			}
		}
	}
	if fn != nil && fn.Blocks == nil {
		for _, t := range fn.TypeArgs() {
			name := types.TypeString(t, func(p *types.Package) string {
				if p.Path() == "main" {
					return ""
				}
				return p.Name()
			})
			site.TypeArgs = append(site.TypeArgs, binding.TypeArg{Name: name, Type: l.Type(t).R})
		}
	}
	return site
}
