package tocpp

// This file prints blocks, branches and jumps. A jump that C++ lacks, such as a labelled break, becomes a goto.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A jumpTarget is a statement that break or continue can name.
type jumpTarget struct {
	label  types.Object // or nil
	loop   bool
	native bool   // it is a loop or a switch in C++ too
	yield  *yield // if it is a range over a function

	broken    bool
	end, next string // the labels after it and at the end of its body, once they are needed
}

// statements prints a list that stands between two positions.
func (p *printer) statements(list []ast.Stmt, from, to token.Pos) {
	after := p.position(from).Line
	for _, s := range list {
		if _, labelled := s.(*ast.LabeledStmt); p.ended && !labelled {
			p.fn.comments.take(p.position(s.End()))
			continue
		}
		p.lead(s.Pos(), after, true)
		p.pos = s.Pos()
		p.statement(s, nil)
		after = p.position(s.End()).Line
	}
	p.lead(to, after, false)
}

// block returns the statements that f prints in a new block, which ends at a position.
func (p *printer) block(end token.Pos, f func()) []string {
	frame := p.fn.frame
	defer func(end token.Pos) { frame.depth, frame.end = frame.depth-1, end }(frame.end)
	frame.depth, frame.end, p.ended = frame.depth+1, end, false
	return p.apart(func() { p.scoped(f) }).lines
}

func (p *printer) blockOf(b *ast.BlockStmt) []string {
	return p.block(b.Rbrace, func() { p.statements(b.List, b.Lbrace, b.Rbrace) })
}

// enclose emits what f prints for a statement, in braces if that is more than one statement.
func (p *printer) enclose(s ast.Stmt, f func()) {
	lines := p.block(s.End(), f)
	ended := p.ended
	if len(lines) > 1 {
		lines = []string{braces(lines)}
	}
	p.emit(lines...)
	p.ended = ended
}

// jump emits a statement after which nothing can follow.
func (p *printer) jump(line string) {
	p.emit(line)
	p.ended = true
}

func (p *printer) statement(s ast.Stmt, label types.Object) {
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		p.nested(p.blockOf(s))
	case *ast.LabeledStmt:
		obj := p.fn.info.Defs[s.Label]
		if obj != nil && p.has(subject{pos: obj.Pos()}, used) {
			p.emit(p.label(obj) + ":;")
		}
		p.statement(s.Stmt, obj)
	case *ast.DeclStmt:
		p.declarations(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.ExprStmt, *ast.ReturnStmt:
		if define, ok := s.(*ast.AssignStmt); ok && define.Tok == token.DEFINE || !p.has(subject{pos: p.fn.pos, name: "goto"}, used) {
			p.simple(s)
		} else {
			p.enclose(s, func() { p.simple(s) }) // a goto may not pass a temporary
		}
	case *ast.IfStmt:
		p.enclose(s, func() { p.ifStmt(s) })
	case *ast.SwitchStmt:
		p.breakable(s, &jumpTarget{label: label}, func(t *jumpTarget) { p.switchStmt(s, t) })
	case *ast.ForStmt:
		p.breakable(s, &jumpTarget{label: label, loop: true, native: true}, func(t *jumpTarget) { p.forStmt(s, t) })
	case *ast.RangeStmt:
		p.breakable(s, &jumpTarget{label: label, loop: true, native: true}, func(t *jumpTarget) { p.rangeStmt(s, t) })
	case *ast.BranchStmt:
		p.branch(s, len(p.fn.frame.targets))
	default:
		p.refuse("this statement", "leave out the code that the kernel cannot reach")
	}
}

// nested emits a block that has just been printed.
func (p *printer) nested(lines []string) {
	ended := p.ended
	p.emit(braces(lines))
	p.ended = ended
}

// simple prints a statement that holds no other.
func (p *printer) simple(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		p.assign(s)
	case *ast.ReturnStmt:
		p.returnStmt(s)
	case *ast.IncDecStmt:
		p.update(s.X, map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[s.Tok], nil, s.Pos())
	case *ast.ExprStmt:
		call, _ := ast.Unparen(s.X).(*ast.CallExpr)
		switch x := p.place(s.X, used); {
		case x.text == "":
		case call != nil && p.builtinName(call) == "panic":
			p.jump(x.text + ";")
		case call != nil && p.hasValueOnly(call):
			p.emit("(void)" + x.at(unary) + ";")
		default:
			p.emit(x.text + ";")
		}
	}
}

// label returns the C++ label for one of the user's.
func (p *printer) label(obj types.Object) string {
	if p.fn.vars[obj] == nil {
		p.fn.vars[obj] = &variable{name: p.lastingName(obj.Name())}
	}
	return p.fn.vars[obj].name
}

// breakable prints a loop or a switch, and the label after it.
func (p *printer) breakable(s ast.Stmt, t *jumpTarget, print func(*jumpTarget)) {
	frame := p.fn.frame
	frame.targets = append(frame.targets, t)
	p.enclose(s, func() { print(t) })
	frame.targets = frame.targets[:len(frame.targets)-1]
	p.ended = p.ended && !t.broken
	if t.end != "" {
		p.emit(t.end + ":;")
	}
}

// branch prints a break, a continue or a goto, from within the first n targets.
func (p *printer) branch(s *ast.BranchStmt, n int) {
	var label types.Object
	if s.Label != nil {
		label = p.fn.info.Uses[s.Label]
	}
	direct := true // C++'s own statement would reach it
	for i, t := range slices.Backward(p.fn.frame.targets[:n]) {
		meant := s.Tok != token.GOTO && (t.label == label && label != nil || label == nil && (t.loop || s.Tok == token.BREAK))
		switch {
		case meant:
			p.leave(t, s.Tok, direct)
			return
		case t.yield != nil && (s.Tok != token.GOTO || label.Pos() < t.yield.body.Pos() || label.Pos() > t.yield.body.End()):
			p.escape(t.yield, func() { p.branch(s, i) })
			return
		}
		direct = direct && (!t.native || !t.loop && s.Tok != token.BREAK)
	}
	p.require(subject{pos: label.Pos()}, used)
	p.require(subject{pos: p.fn.pos, name: "goto"}, used)
	p.jump("goto " + p.label(label) + ";")
}

// leave prints a break or a continue of t.
func (p *printer) leave(t *jumpTarget, tok token.Token, direct bool) {
	label, prefix := &t.next, "continue_"
	if tok == token.BREAK {
		t.broken, label, prefix = true, &t.end, "break_"
	}
	switch {
	case t.yield != nil:
		p.jump(fmt.Sprint("return ", tok == token.CONTINUE, ";"))
	case direct && t.native:
		p.jump(tok.String() + ";")
	default:
		if *label == "" && t.label != nil {
			*label = p.lastingName(prefix + t.label.Name())
		} else if *label == "" {
			*label = p.lastingName(prefix + "switch")
		}
		p.jump("goto " + *label + ";")
	}
}

func (p *printer) returnStmt(s *ast.ReturnStmt) {
	frame := p.fn.frame
	values, value := s.Results, ""
	if len(values) == 0 {
		values = frame.named
	}
	if frame.returns++; frame.returns > 1 && len(values) > 0 {
		p.results(frame.results) // two lambdas would differ in type
	}
	typeAt := func(i int) types.Type { return frame.results.At(i).Type() }
	switch n := frame.results.Len(); {
	case n == 1:
		x := p.converted(values[0], typeAt(0), everything)
		value = x.implicit().text
	case n > 1:
		p.results(frame.results)
		values = p.spread(values)
		value = "{" + strings.Join(texts(p.ordered(n, func(i int) expr { return p.converted(values[i], typeAt(i), everything) })), ", ") + "}"
	}
	p.returnFrom(len(frame.targets), value, false)
}

// returnFrom returns a value, if that is not "", from within the first n targets. held says that it is in a variable.
func (p *printer) returnFrom(n int, value string, held bool) {
	frame := p.fn.frame
	for i, t := range slices.Backward(frame.targets[:n]) {
		if t.yield == nil {
			continue
		}
		if value != "" && !held {
			name := p.lastingName("result")
			frame.hoisted = append(frame.hoisted, declaration(p.results(frame.results), name)+"{};")
			p.emit(name + " = " + value + ";")
			value = name
		}
		p.escape(t.yield, func() { p.returnFrom(i, value, true) })
		return
	}
	p.jump(joinSome(" ", "return", value) + ";")
}

// header prints the statement that may begin an if, a switch or a for. If it is one line, that is returned instead.
func (p *printer) header(s ast.Stmt) string {
	if s == nil {
		return ""
	}
	own := p.apart(func() { p.simple(s) })
	if len(own.lines) == 1 && !strings.Contains(own.lines[0], "\n") && !strings.Contains(own.lines[0], "__shared__") {
		return own.lines[0]
	}
	p.emit(own.lines...)
	return ""
}

func (p *printer) ifStmt(s *ast.IfStmt) {
	first := p.header(s.Init)
	if taken, ok := p.decided(s.Cond); ok {
		p.emit(slices.DeleteFunc([]string{first}, func(line string) bool { return line == "" })...)
		if taken {
			p.nested(p.blockOf(s.Body))
		} else if p.fn.comments.take(p.position(s.Body.End())); s.Else != nil {
			p.statement(s.Else, nil)
		}
		p.fn.comments.take(p.position(s.End()))
		return
	}
	var cond expr
	if own := p.apart(func() { cond = p.expr(s.Cond) }); len(own.lines) > 0 {
		p.emit(joinSome("\n", first, strings.Join(own.lines, "\n")))
		first = ""
	}
	text := "if (" + joinSome(" ", first, cond.text) + ") " + braces(p.blockOf(s.Body))
	ended := p.ended
	switch other := s.Else.(type) {
	case nil:
		ended = false
	case *ast.BlockStmt:
		text += " else " + braces(p.blockOf(other))
	case *ast.IfStmt:
		if lines := p.block(other.End(), func() { p.ifStmt(other) }); len(lines) == 1 && strings.HasPrefix(lines[0], "if (") {
			text += " else " + lines[0]
		} else {
			text += " else " + braces(lines)
		}
	}
	ended = ended && p.ended
	p.emit(text)
	p.ended = ended
}
