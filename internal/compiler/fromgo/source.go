package fromgo

// This file relates go/ssa's instructions to the user's text.

import (
	"go/ast"
	"go/printer"
	"go/token"
	"strings"

	"lanebook/internal/diag"

	"golang.org/x/tools/go/ssa"
)

// A source is what the compiler needs of one function's syntax.
type source struct {
	exprs map[token.Pos]ast.Expr        // by the position that go/ssa gives their instructions
	names map[token.Pos]string          // the variable that takes the result of the call there
	first map[token.Pos]ast.Node        // the loop of each call that stands first in its body
	loops map[*ssa.BasicBlock]token.Pos // the statement of each loop header
	texts map[ast.Expr]string
}

func (c *compiler) sourceOf(fn *ssa.Function) *source {
	s := c.sources[fn]
	if s == nil {
		s = newSource(fn)
		c.sources[fn] = s
	}
	return s
}

func newSource(fn *ssa.Function) *source {
	s := &source{
		exprs: make(map[token.Pos]ast.Expr),
		names: make(map[token.Pos]string),
		first: make(map[token.Pos]ast.Node),
		texts: make(map[ast.Expr]string),
	}
	root := fn.Syntax()
	if root == nil {
		return s
	}
	var loops []ast.Node
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return n == root
		case *ast.IndexExpr:
			s.exprs[n.Lbrack] = n
		case *ast.SliceExpr:
			s.exprs[n.Lbrack] = n
		case *ast.SelectorExpr:
			s.exprs[n.Sel.Pos()] = n
		case *ast.StarExpr:
			s.exprs[n.Star] = n
		case *ast.BinaryExpr:
			s.exprs[n.OpPos] = n
		case *ast.CallExpr:
			s.exprs[n.Lparen] = n
		case *ast.Ident:
			if s.exprs[n.Pos()] == nil {
				s.exprs[n.Pos()] = n
			}
		case *ast.AssignStmt:
			for i, rhs := range n.Rhs {
				s.name(rhs, n.Lhs[i])
			}
		case *ast.ValueSpec:
			for i, rhs := range n.Values {
				s.name(rhs, n.Names[i])
			}
		case *ast.ForStmt:
			loops = append(loops, n)
			s.leading(n, n.Body)
		case *ast.RangeStmt:
			loops = append(loops, n)
			s.leading(n, n.Body)
		}
		return true
	})
	s.loops = matchLoops(fn, loops)
	return s
}

func (s *source) name(rhs, lhs ast.Expr) {
	if call, ok := rhs.(*ast.CallExpr); ok {
		s.names[call.Lparen] = exprText(lhs)
	}
}

// leading records the calls with which the body of a loop begins.
func (s *source) leading(loop ast.Node, body *ast.BlockStmt) {
	for _, stmt := range body.List {
		e, ok := stmt.(*ast.ExprStmt)
		if !ok {
			return
		}
		call, ok := e.X.(*ast.CallExpr)
		if !ok {
			return
		}
		s.first[call.Lparen] = loop
	}
}

func (s *source) text(e ast.Expr) string {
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
