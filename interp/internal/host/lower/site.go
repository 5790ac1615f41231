package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/internal/source"
)

// A syntax is the source of the function that is being lowered.
type syntax struct{ *source.Index }

// expr returns the expression to which go/ssa gives a position, or nil.
// A fault in an operator or a slice expression is shown at the operator, as Go does.
func (s syntax) expr(pos token.Pos) ast.Expr {
	e, ranged := s.Exprs[pos], s.Ranged[pos]
	switch e.(type) {
	case *ast.BinaryExpr, *ast.SliceExpr:
		return nil
	case nil, *ast.Ident:
		return cmp.Or(ranged, e)
	}
	return e
}

// rangesOverStar reports whether the expression at pos is the *p of "range *p".
func (s syntax) rangesOverStar(pos token.Pos) bool {
	for _, x := range s.Ranged {
		if star, ok := ast.Unparen(x).(*ast.StarExpr); ok && star.Star == pos {
			return true
		}
	}
	return false
}

// start returns where the user would say that the expression at pos is.
// That of a method call is its name, which may be lines below the receiver.
func (s syntax) start(pos token.Pos) token.Pos {
	switch e := s.expr(pos).(type) {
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

func (s syntax) pos(instr ssa.Instruction) token.Pos {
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
	site := &binding.Site{Pos: *l.at, Text: text(l.source.expr(pos))}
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
		if call, ok := l.source.expr(c.Pos()).(*ast.CallExpr); ok {
			for _, arg := range call.Args {
				site.Args = append(site.Args, text(arg))
			}
			site.Result = text(cmp.Or(l.source.Assigned[call.Lparen], l.source.Keyed[call.Lparen]))
			if site.Result == "_" {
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
