// Package parse parses a cell, which mixes imports, declarations and statements.
package parse

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"lanebook/internal/diag"
)

// A Cell is the syntax of a cell, with positions as the user sees them.
type Cell struct {
	Imports []*ast.ImportSpec
	Decls   []ast.Decl // constants, types, functions and methods
	Stmts   []ast.Stmt // with the declarations of variables
	Result  ast.Expr   // the last statement, if it is an expression that ends the cell without a semicolon
}

// A part is the kind of a top-level piece of a cell.
type part int

const (
	clause part = iota // package main
	imports
	decls
	stmts
)

type lexeme struct {
	offset int
	tok    token.Token
	lit    string
}

// A piece is one top-level declaration or statement, or a fragment of a statement's header.
type piece struct {
	part       part
	start, end int
	semicolon  bool // ends with a written one
}

// Parse parses the cell with the given name.
func Parse(fset *token.FileSet, name, code string) (*Cell, *diag.Diagnostic) {
	if rest, ok := strings.CutPrefix(code, "\ufeff"); ok {
		code = "   " + rest
	}
	lexemes, faults := scan(name, code)
	if len(faults) > 0 {
		return nil, SyntaxError(faults)
	}
	if d := balance(name, code, lexemes); d != nil {
		return nil, d
	}
	pieces := cut(lexemes, len(code))
	var cell Cell
	for _, p := range []part{imports, decls, stmts} {
		if !slices.ContainsFunc(pieces, func(x piece) bool { return x.part == p }) {
			continue
		}
		file, err := parser.ParseFile(fset, name, frame(name, code, pieces, p), parser.SkipObjectResolution)
		if err != nil {
			return nil, clamp(SyntaxError(err), code)
		}
		switch p {
		case imports:
			cell.Imports = file.Imports
		case decls:
			cell.Decls = file.Decls
		default:
			if fn, ok := file.Decls[0].(*ast.FuncDecl); ok {
				cell.Stmts = fn.Body.List
			}
		}
	}
	if n := len(cell.Stmts); n > 0 {
		last := pieces[len(pieces)-1]
		if s, ok := cell.Stmts[n-1].(*ast.ExprStmt); ok && last.part == stmts && !last.semicolon {
			cell.Result = s.X
		}
	}
	return &cell, nil
}

// SyntaxError returns the first of a parser's errors as a diagnostic.
func SyntaxError(err error) *diag.Diagnostic {
	if list, ok := errors.AsType[scanner.ErrorList](err); ok && len(list) > 0 {
		at := list[0].Pos
		return diag.Errorf(diag.Pos{File: at.Filename, Line: at.Line, Column: at.Column}, diag.Compile, "%s", list[0].Msg)
	}
	return diag.Errorf(diag.Pos{}, diag.Compile, "%v", err)
}

// clamp moves an error in the text that follows the cell to the cell's end.
func clamp(d *diag.Diagnostic, code string) *diag.Diagnostic {
	lines := strings.Split(strings.TrimRight(code, " \t\r\n"), "\n")
	if d.Line > len(lines) {
		d.Line, d.Column = len(lines), len(lines[len(lines)-1])+1
		d.Message = strings.Replace(d.Message, "found '}'", "found the end of the cell", 1)
	}
	return d
}

func scan(name, code string) (lexemes []lexeme, faults scanner.ErrorList) {
	file := token.NewFileSet().AddFile(name, -1, len(code))
	var s scanner.Scanner
	s.Init(file, []byte(code), faults.Add, 0)
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			return lexemes, faults
		}
		lexemes = append(lexemes, lexeme{file.Offset(pos), tok, lit})
	}
}

// nesting returns 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func nesting(tok token.Token) int {
	switch tok {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		return 1
	case token.RPAREN, token.RBRACK, token.RBRACE:
		return -1
	}
	return 0
}

// balance reports a bracket without a partner, which would pair with one of those that frame adds.
func balance(name, code string, lexemes []lexeme) *diag.Diagnostic {
	fault := func(l lexeme, format string) *diag.Diagnostic {
		before := code[:l.offset]
		at := diag.Pos{File: name, Line: strings.Count(before, "\n") + 1, Column: l.offset - strings.LastIndex(before, "\n")}
		return diag.Errorf(at, diag.Compile, format, l.tok)
	}
	open, stray := brackets(lexemes)
	if stray != nil {
		return fault(*stray, "unexpected '%s'")
	}
	if len(open) > 0 {
		return fault(open[len(open)-1], "'%s' is never closed")
	}
	return nil
}

// brackets returns the brackets that stay open, or the first one that closes none of its kind.
func brackets(lexemes []lexeme) (open []lexeme, stray *lexeme) {
	for _, l := range lexemes {
		switch nesting(l.tok) {
		case 1:
			open = append(open, l)
		case -1:
			if len(open) == 0 || open[len(open)-1].tok-token.LPAREN != l.tok-token.RPAREN {
				return nil, &l
			}
			open = open[:len(open)-1]
		}
	}
	return open, nil
}

// cut divides a cell at the semicolons outside brackets.
func cut(lexemes []lexeme, size int) []piece {
	var pieces []piece
	for len(lexemes) > 0 {
		n, depth := 0, 0
		for ; n < len(lexemes) && (depth > 0 || lexemes[n].tok != token.SEMICOLON); n++ {
			depth += nesting(lexemes[n].tok)
		}
		p := piece{part: classify(lexemes[:n], len(pieces) == 0), start: lexemes[0].offset, end: size}
		if n < len(lexemes) {
			p.semicolon = lexemes[n].lit == ";"
			n++
		}
		if lexemes = lexemes[n:]; len(lexemes) > 0 {
			p.end = lexemes[0].offset
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func classify(l []lexeme, first bool) part {
	switch {
	case len(l) == 0:
		return stmts
	case l[0].tok == token.PACKAGE && first && len(l) == 2:
		return clause
	case l[0].tok == token.IMPORT:
		return imports
	case l[0].tok == token.CONST, l[0].tok == token.TYPE, l[0].tok == token.FUNC && declaresFunc(l):
		return decls
	}
	return stmts
}

// declaresFunc tells a function or method from a statement that starts with a func literal.
func declaresFunc(l []lexeme) bool {
	if len(l) > 1 && l[1].tok == token.IDENT {
		return true
	}
	depth := 0
	for i := 1; i+2 < len(l); i++ {
		if depth += nesting(l[i].tok); depth == 0 {
			return l[i+1].tok == token.IDENT && l[i+2].tok == token.LPAREN
		}
	}
	return false
}

// frame returns a Go file with the pieces of one part in their places, and blanks for the others.
func frame(name, code string, pieces []piece, keep part) []byte {
	head, tail := "package main;", ""
	if keep == stmts {
		head, tail = "package main;func _() {", "\n}"
	}
	head += fmt.Sprintf("/*line %s:1:1*/", name)
	text := []byte(head + code + tail)
	for _, p := range pieces {
		for i := p.start; p.part != keep && i < p.end; i++ {
			if code[i] != '\n' {
				text[len(head)+i] = ' '
			}
		}
	}
	return text
}
