package parse

import (
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
)

// A Section is a stretch of a cell: a magic, a shell command, or the Go between them.
type Section struct {
	Magic      string // as in "%who" or "!"; "" for Go
	Start, End int    // of the whole section
	Body       int    // the offset of what follows Magic
}

// Sections divides a cell at its magics and commands. Each starts a line where a statement could, and ends with that line.
// The exception is %time, which takes the whole statement on its line, or else all the Go up to the next magic.
//
// A line such as !done is Go if it is an expression, and defined reports that the name at its offset
// in text means something. That text is the cell so far, as [Blank] leaves it.
func Sections(code string, defined func(text string, name int) bool) []Section {
	var sections []Section
	for at := 0; at < len(code); {
		start := nextMagic(code, at, false, func(bang int) bool {
			line := code[bang:lineEnd(code, bang)]
			_, err := parser.ParseExpr(line)
			if unfinished, _ := Unfinished(line); err != nil && !unfinished {
				return false
			}
			l, _ := scan("", line)
			if len(l) < 2 || l[1].tok != token.IDENT {
				return len(l) > 1 && (l[1].tok == token.LPAREN || l[1].tok == token.NOT || l[1].tok == token.MUL || l[1].tok == token.ARROW)
			}
			return defined(Blank(code[:bang+len(line)], sections), bang+l[1].offset)
		})
		if n := len(sections); n > 0 && sections[n-1].Magic == "%time" && empty(code[sections[n-1].Body:at]) {
			sections[n-1].End = start
		} else if !empty(code[at:start]) {
			sections = append(sections, Section{Start: at, Body: at, End: start})
		}
		if start == len(code) {
			break
		}
		s := Section{Magic: "!", Start: start, Body: start + 1, End: lineEnd(code, start)}
		if code[start] == '%' {
			s.Body = start + len(strings.Fields(code[start:s.End])[0])
			s.Magic = "%" + strings.TrimLeft(code[start:s.Body], "%")
		}
		if s.Magic == "%time" && !empty(code[s.Body:s.End]) {
			s.End = nextMagic(code, s.Body, true, nil)
		}
		sections, at = append(sections, s), s.End
	}
	return sections
}

// nextMagic returns the offset of the first magic or command from an offset on, or the length of code.
// With oneLine it returns instead the end of the first line that ends a statement.
func nextMagic(code string, from int, oneLine bool, isGo func(bang int) bool) int {
	if !oneLine && !strings.ContainsAny(code[from:], "%!") {
		return len(code)
	}
	file := token.NewFileSet().AddFile("", -1, len(code)-from)
	var s scanner.Scanner
	s.Init(file, []byte(code[from:]), nil, 0)
	for depth, between := 0, true; ; {
		pos, tok, lit := s.Scan()
		at := from + file.Offset(pos)
		switch {
		case tok == token.EOF:
			return len(code)
		case oneLine:
			if tok == token.SEMICOLON && depth <= 0 && (lit == "\n" || empty(code[at+1:lineEnd(code, at)])) {
				return lineEnd(code, at)
			}
		case between && (tok == token.REM || tok == token.NOT):
			if strings.Trim(code[strings.LastIndex(code[:at], "\n")+1:at], " \t\ufeff") == "" && (tok == token.REM || !isGo(at)) {
				return at
			}
		}
		depth += nesting(tok)
		between = tok == token.SEMICOLON && depth == 0
	}
}

func lineEnd(code string, at int) int {
	line, _, _ := strings.Cut(code[at:], "\n")
	return at + len(line)
}

// empty reports whether code has nothing but space and whole comments.
func empty(code string) bool {
	lexemes, faults := scan("", code)
	return len(lexemes) == 0 && len(faults) == 0
}

// Go returns the Go of a section, on the lines and in the columns where it stands in code.
func (s Section) Go(code string) string {
	before := code[:s.Body]
	return strings.Repeat("\n", strings.Count(before, "\n")) + strings.Repeat(" ", len(before)-strings.LastIndex(before, "\n")-1) + code[s.Body:s.End]
}

// Blank returns code with spaces in place of all that is not Go.
func Blank(code string, sections []Section) string {
	text := []byte(code)
	for _, s := range sections {
		end := s.End
		if s.Magic == "" || s.Magic == "%time" {
			end = s.Body
		}
		for i := s.Start; i < end; i++ {
			text[i] = ' '
		}
	}
	return string(text)
}
