package assist

// This file finds the doc comment of a name in the user's source. The syntax trees hold no comments, so it scans
// the text again as far as the name's line.

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/interp/internal/parse"
)

// comment returns the doc comment of the name that is declared at pos, in source that the checker has read:
// the comments on the lines just above, or else the one at the end of the line.
func (a Assistant) comment(at diag.Pos) string {
	text := a.Checker.Text(at.File)
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)

	var above, beside ast.CommentGroup
	var before []token.Token // on the name's line
	code, next := 0, 0       // the last line with code, and the line after the last comment
	for {
		p, tok, lit := s.Scan()
		here := file.PositionFor(p, false)
		if tok == token.EOF || here.Line > at.Line {
			break
		}
		switch {
		case tok != token.COMMENT:
			code = here.Line
			if here.Line == at.Line && here.Column < at.Column {
				before = append(before, tok)
			}
		case here.Line == at.Line:
			beside.List = append(beside.List, &ast.Comment{Text: lit})
		case here.Line != code:
			if here.Line > next {
				above.List = nil
			}
			above.List = append(above.List, &ast.Comment{Text: lit})
			next = here.Line + strings.Count(lit, "\n") + 1
		}
	}
	switch {
	case !leads(before):
		return ""
	case next == at.Line && above.Text() != "":
		return strings.TrimSpace(above.Text())
	}
	return strings.TrimSpace(beside.Text())
}

// leads reports whether a name after these tokens is what its line declares, and not a parameter or a field of that.
func leads(before []token.Token) bool {
	depth := 0
	for _, tok := range before {
		depth += parse.Nesting(tok)
	}
	return depth == 0 && !slices.Contains(before, token.SEMICOLON)
}
