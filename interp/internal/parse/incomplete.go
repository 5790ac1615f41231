package parse

// This file reads code that is still being typed. It works on tokens and open brackets, since such code seldom
// parses. To make it parse, it tries a few endings in turn, and takes the first that the parser accepts.

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"lanebook/internal/diag"
)

// Repair returns code that is being typed, with the line up to end in its place, and if possible without a syntax
// error. To that end it closes the brackets that are open there, leaves out the rest, and blanks a few faulty lines
// before it.
func Repair(code string, end int) string {
	const tries = 4
	for range tries {
		mended, fault := closeBrackets(code, end)
		lines := strings.SplitAfter(code[:end], "\n")
		if fault == nil || fault.Line < 1 || fault.Line >= len(lines) {
			return mended
		}
		lexemes, _ := scan("", lines[fault.Line-1])
		if open, stray := brackets(lexemes); len(open) > 0 || stray != nil {
			return mended
		}
		lines[fault.Line-1] = strings.Repeat(" ", len(lines[fault.Line-1])-1) + "\n"
		code = strings.Join(lines, "") + code[end:]
	}
	mended, _ := closeBrackets(code, end)
	return mended
}

// closeBrackets returns the first way of going on from end that parses, or else the plainest with its error.
func closeBrackets(code string, end int) (string, *diag.Diagnostic) {
	lexemes, _ := scan("", code[:end])
	open, _ := brackets(lexemes)
	var closers strings.Builder
	for _, l := range slices.Backward(open) {
		closers.WriteString((l.tok - token.LPAREN + token.RPAREN).String())
	}
	head, tail := code[:end], closers.String()
	inner := len(tail) - len(strings.TrimLeft(tail, ")]"))
	for _, mended := range []string{
		code,
		head + tail[:inner] + code[end:],
		head + tail,
		head + tail[:inner] + " {}" + tail[inner:], // in the header of an if, for, switch or func
		head + tail[:inner] + ":" + tail[inner:],   // in a case
	} {
		if _, fault := Parse(token.NewFileSet(), "cell", mended); fault == nil {
			return mended, nil
		}
	}
	_, fault := Parse(token.NewFileSet(), "cell", head+tail)
	return head + tail, fault
}

// ParseLoosely returns as much of a cell's syntax as the parser can make out.
func ParseLoosely(fset *token.FileSet, name, code string) *Cell {
	lexemes, _ := scan(name, code)
	pieces := split(lexemes, len(code))
	parse := func(p part) *ast.File {
		file, _ := parser.ParseFile(fset, name, partFile(name, code, pieces, p), parser.SkipObjectResolution|parser.AllErrors)
		return file
	}
	cell := &Cell{Imports: parse(imports).Imports, Decls: parse(decls).Decls}
	if list := parse(stmts).Decls; len(list) > 0 {
		if fn, ok := list[0].(*ast.FuncDecl); ok && fn.Body != nil {
			cell.Stmts = fn.Body.List
		}
	}
	return cell
}

// Quoted reports whether code ends inside a comment or a quoted literal.
// If that is the path of an import, path is the offset of its first character, and otherwise -1.
func Quoted(code string) (quoted bool, path int) {
	lexemes, _ := scan("", code+" _") // which is a token of its own only outside them
	if slices.ContainsFunc(lexemes, func(l lexeme) bool { return l.offset == len(code)+1 }) {
		return false, -1
	}
	pieces := split(lexemes, len(code))
	for _, l := range slices.Backward(lexemes) {
		if l.tok == token.STRING && l.offset+len(l.lit) > len(code) && pieces[len(pieces)-1].part == imports {
			return true, l.offset + 1
		}
	}
	return true, -1
}

// OpenCall returns the offset of the parenthesis that the last token of code closes,
// or else of the innermost one that is open there, or -1.
func OpenCall(code string) int {
	lexemes, _ := scan("", code)
	lexemes = slices.DeleteFunc(lexemes, func(l lexeme) bool { return l.lit == "\n" })
	if n := len(lexemes); n > 0 && lexemes[n-1].tok == token.RPAREN {
		lexemes = lexemes[:n-1]
	}
	open, _ := brackets(lexemes)
	for _, l := range slices.Backward(open) {
		if l.tok == token.LPAREN {
			return l.offset
		}
	}
	return -1
}

// InName reports whether r can be part of an identifier.
func InName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// Unfinished reports whether code stops inside brackets, a comment, a raw string or an expression,
// and how many brackets are then open.
func Unfinished(code string) (unfinished bool, depth int) {
	lexemes, faults := scan("", code)
	open, stray := brackets(lexemes)
	if stray != nil {
		return false, 0
	}
	if len(faults) > 0 {
		msg := faults[0].Msg
		return msg == "comment not terminated" || msg == "raw string literal not terminated", 0
	}
	return len(open) > 0 || len(lexemes) > 0 && lexemes[len(lexemes)-1].tok != token.SEMICOLON, len(open)
}
