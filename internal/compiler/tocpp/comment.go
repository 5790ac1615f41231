package tocpp

// This file carries comments over. The syntax has none, so they are found in the text, and placed by their lines.

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"lanebook/internal/diag"
)

// A comment is one of the source's.
type comment struct {
	line, column, last int
	text               string // as C++
	alone              bool   // it is first on its line
}

// commented returns text as lines of a C++ comment, none of which can run on into the next.
func commented(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = strings.Map(func(r rune) rune {
			if r != '\t' && !unicode.IsPrint(r) {
				return ' '
			}
			return r
		}, line)
		line = strings.TrimRight("// "+line, " \t")
		lines[i] = line + when(strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "??/"), ".")
	}
	return strings.Join(lines, "\n")
}

// commentsOf returns the comments of a cell or a file.
func (p *printer) commentsOf(name string) []comment {
	all, ok := p.texts[name]
	if ok {
		return all
	}
	source := p.kernel.Source(name)
	file := token.NewFileSet().AddFile(name, -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments) // a cell's magics are errors, which do no harm
	for previous := 0; ; {
		pos, tok, text := s.Scan()
		if tok == token.EOF {
			p.texts[name] = all
			return all
		}
		at := file.PositionFor(pos, false)
		if tok == token.COMMENT && !strings.HasPrefix(text, "// %%") && !strings.HasPrefix(text, "//go:") {
			words := strings.TrimPrefix(text[2:], " ")
			if text[1] == '*' {
				words = strings.TrimSpace(strings.TrimSuffix(words, "*/"))
			}
			all = append(all, comment{at.Line, at.Column, at.Line + strings.Count(text, "\n"), commented(words), previous < at.Line})
		}
		previous = at.Line
	}
}

func (p *printer) position(pos token.Pos) diag.Pos { return p.kernel.Position(p.fn.code, pos) }

// doc returns the comment that stands right above the line of pos, with a line break after it, or "".
func (p *printer) doc(pos token.Pos) string {
	at, text := p.position(pos), ""
	for _, c := range slices.Backward(p.commentsOf(at.File)) {
		if c.alone && c.last == at.Line-1 {
			text, at.Line = c.text+"\n"+text, c.line
		}
	}
	return text
}

// remark returns the comment that ends the line of pos, with a space before it, or "".
func (p *printer) remark(pos token.Pos) string {
	at := p.position(pos)
	for _, c := range p.commentsOf(at.File) {
		if !c.alone && c.line == at.Line && c.last == c.line {
			return "  " + c.text
		}
	}
	return ""
}

// A cursor has the comments of a function that are still to be printed.
type cursor struct{ rest []comment }

func (p *printer) newCursor(body token.Pos) *cursor {
	c := &cursor{p.commentsOf(p.position(body).File)}
	c.take(p.position(body))
	return c
}

// take removes the comments that begin before a place, and returns them.
func (c *cursor) take(at diag.Pos) []comment {
	n := 0
	for n < len(c.rest) && (c.rest[n].line < at.Line || c.rest[n].line == at.Line && c.rest[n].column < at.Column) {
		n++
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// lead prints the comments before pos. It keeps a blank line where the source has one after the given line.
func (p *printer) lead(pos token.Pos, after int, code bool) {
	gap := func(line int) {
		if line > after+1 && len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
			p.lines = append(p.lines, "")
		}
	}
	for _, c := range p.fn.comments.take(p.position(pos)) {
		if !c.alone && c.line == after && c.last == c.line && len(p.lines) > 0 {
			p.lines[len(p.lines)-1] += "  " + c.text
			continue
		}
		gap(c.line)
		p.lines, after = append(p.lines, c.text), max(after, c.last)
	}
	if code {
		gap(p.position(pos).Line)
	}
}
