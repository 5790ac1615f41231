package fromgo

// This file relates go/ssa's instructions to the user's text.

import (
	"go/ast"
	"go/printer"
	"go/token"
	"strings"

	"lanebook/internal/diag"
	"lanebook/internal/source"

	"golang.org/x/tools/go/ssa"
)

// A syntax is what the compiler needs of one function's source.
type syntax struct {
	*source.Index
	loops map[*ssa.BasicBlock]token.Pos // the statement of each loop header
	texts map[ast.Expr]string
}

func (c *compiler) sourceOf(fn *ssa.Function) *syntax {
	s := c.sources[fn]
	if s == nil {
		s = &syntax{Index: source.NewIndex(fn.Syntax()), texts: make(map[ast.Expr]string)}
		if fn.Syntax() != nil {
			s.loops = matchLoops(fn, s.Loops)
		}
		c.sources[fn] = s
		c.Info(fn) // which the snapshot then keeps
	}
	return s
}

// name returns the variable that takes the result of the call at pos, or "".
func (s *syntax) name(pos token.Pos) string {
	if to := s.Assigned[pos]; to != nil {
		return s.text(to)
	}
	return ""
}

// text returns the first line of an expression, as the user wrote it.
func (s *syntax) text(e ast.Expr) string {
	text, ok := s.texts[e]
	if !ok {
		text = exprText(e)
		s.texts[e] = text
	}
	return text
}

func exprText(e ast.Expr) string {
	if id, ok := e.(*ast.Ident); ok {
		return diag.Spelled(id.Name)
	}
	var b strings.Builder
	if err := printer.Fprint(&b, token.NewFileSet(), e); err != nil {
		return ""
	}
	text, _, cut := strings.Cut(b.String(), "\n")
	if cut {
		text += "…"
	}
	return diag.Spelled(text)
}

// matchLoops finds the statement of each of fn's loops, which go/ssa does not record: the innermost
// that spans the loop's instructions and is not that of a loop within it. stmts is in preorder.
func matchLoops(fn *ssa.Function, stmts []ast.Node) map[*ssa.BasicBlock]token.Pos {
	found := make(map[*ssa.BasicBlock]token.Pos)
	for _, head := range fn.DomPostorder() {
		body := loopBody(head)
		if body == nil {
			continue
		}
		lo, hi := token.NoPos, token.NoPos
		span := func(pos token.Pos) {
			if pos.IsValid() {
				hi = max(hi, pos)
				if !lo.IsValid() || pos < lo {
					lo = pos
				}
			}
		}
		for b := range body {
			if inner, ok := found[b]; ok {
				span(inner - 1)
			}
			for _, in := range b.Instrs {
				if !placedElsewhere(in) {
					span(in.Pos())
				}
			}
		}
		found[head] = max(lo, fn.Pos())
		// A loop made with goto has no statement; its header is named for the label.
		if strings.HasPrefix(head.Comment, "for.") || strings.HasPrefix(head.Comment, "range") {
			for _, stmt := range stmts {
				if stmt.Pos() <= lo && hi < stmt.End() {
					found[head] = stmt.Pos()
				}
			}
		}
	}
	return found
}

// placedElsewhere reports whether go/ssa gives in the position of a declaration, which may lie outside its loop.
func placedElsewhere(in ssa.Instruction) bool {
	switch in := in.(type) {
	case *ssa.Phi:
		return true
	case *ssa.Store:
		if element, ok := in.Addr.(*ssa.IndexAddr); ok {
			array, ok := element.X.(*ssa.Alloc)
			return ok && array.Comment == "varargs"
		}
	}
	return false
}

// loopBody returns the blocks of the natural loop of head, or nil if it heads none.
func loopBody(head *ssa.BasicBlock) map[*ssa.BasicBlock]bool {
	var body map[*ssa.BasicBlock]bool
	var add func(*ssa.BasicBlock)
	add = func(b *ssa.BasicBlock) {
		if !body[b] {
			body[b] = true
			for _, p := range b.Preds {
				add(p)
			}
		}
	}
	for _, p := range head.Preds {
		if head.Dominates(p) {
			if body == nil {
				body = map[*ssa.BasicBlock]bool{head: true}
			}
			add(p)
		}
	}
	return body
}

// funcName returns the name by which the user knows fn.
func funcName(fn *ssa.Function) string {
	if obj := fn.Object(); obj != nil {
		return obj.Name()
	}
	if _, body := fn.Syntax().(*ast.RangeStmt); body {
		return "the loop's body"
	}
	return "a func literal"
}
