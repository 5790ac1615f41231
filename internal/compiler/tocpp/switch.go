package tocpp

// This file prints switches. One on an integer with constant cases stays a switch, and any other is a chain of ifs.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (p *printer) switchStmt(s *ast.SwitchStmt, t *jumpTarget) {
	if s.Init != nil {
		p.simple(s.Init)
	}
	var clauses []*ast.CaseClause
	t.native = s.Tag != nil && is(p.typeOf(s.Tag), types.IsInteger)
	for _, clause := range s.Body.List {
		clauses = append(clauses, clause.(*ast.CaseClause))
		variable := func(e ast.Expr) bool { return p.fn.info.Types[e].Value == nil }
		t.native = t.native && !slices.ContainsFunc(clause.(*ast.CaseClause).List, variable)
	}
	if t.native {
		p.nativeSwitch(s, clauses)
	} else {
		p.chain(s, clauses)
	}
}

// clause returns the statements of clause i without any fallthrough, and whether it has one.
func (p *printer) clause(s *ast.SwitchStmt, i int) (lines []string, falls bool) {
	c, end := s.Body.List[i].(*ast.CaseClause), s.Body.Rbrace
	list := c.Body
	if n := len(list) - 1; n >= 0 {
		if branch, ok := list[n].(*ast.BranchStmt); ok && branch.Tok == token.FALLTHROUGH {
			list, falls = list[:n], true
		}
	}
	if i+1 < len(s.Body.List) {
		end = s.Body.List[i+1].Pos()
	}
	lines = p.block(end, func() { p.statements(list, c.Colon, end) })
	return lines, falls && !p.ended
}

func hasDefault(clauses []*ast.CaseClause) bool {
	return slices.ContainsFunc(clauses, func(c *ast.CaseClause) bool { return c.List == nil })
}

func (p *printer) nativeSwitch(s *ast.SwitchStmt, clauses []*ast.CaseClause) {
	tag, ended := p.expr(s.Tag), hasDefault(clauses)
	var cases []string
	for i, c := range clauses {
		head := when(c.List == nil, "default: ")
		for _, value := range c.List {
			head += "case " + p.expr(value).text + ": "
		}
		lines, falls := p.clause(s, i)
		if falls {
			lines = append(lines, "[[fallthrough]];")
		} else if !p.ended {
			lines, ended = append(lines, "break;"), false
		}
		cases = append(cases, head+braces(lines))
	}
	p.emit("switch (" + tag.text + ") " + braces(cases))
	p.ended = ended
}

func (p *printer) chain(s *ast.SwitchStmt, clauses []*ast.CaseClause) {
	var tag ast.Expr
	if len(clauses) == 0 || len(clauses) == 1 && hasDefault(clauses) {
		p.discard(s.Tag)
	} else if s.Tag != nil {
		tag = p.hold(s.Tag, "tag")
	}
	var arms []string
	last, entry, ended := "", "", hasDefault(clauses)
	for i, c := range clauses {
		var cond expr
		for j, value := range c.List {
			test := p.alone(func() expr {
				if tag == nil {
					return p.expr(value)
				}
				return p.compare(tag, token.EQL, value)
			})
			if j > 0 {
				test = infix(cond, token.LOR, test)
			}
			cond = test
		}
		lines, falls := p.clause(s, i)
		if entry != "" {
			lines = slices.Insert(lines, 0, entry+":;")
		}
		if entry = ""; falls {
			entry = p.lastingName("next_case")
			lines = append(lines, "goto "+entry+";")
		}
		ended = ended && (falls || p.ended)
		if c.List == nil {
			last = braces(lines)
		} else {
			arms = append(arms, "if ("+cond.text+") "+braces(lines))
		}
	}
	if text := joinSome(" else ", strings.Join(arms, " else "), last); text != "" {
		p.emit(text)
	}
	p.ended = ended
}
