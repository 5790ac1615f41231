package tocpp

// This file prints loops. The body of a range over a function is a lambda. A jump out of it notes where it is
// going and returns false, and the jump is made again after the call.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

func (p *printer) forStmt(s *ast.ForStmt, t *jumpTarget) {
	first := p.header(s.Init)
	attributes, list := p.loopAttributes(s.Body)
	var cond, post string
	if always, _ := p.decided(s.Cond); s.Cond != nil && !always {
		cond = p.alone(func() expr { return p.expr(s.Cond) }).text
	}
	if s.Post != nil {
		post = p.step(s.Post)
	}
	head := "for (" + joinSome("", first, when(first == "", ";")) + when(cond != "", " ") + cond + ";" + when(post != "", " ") + post + ") "
	if first == "" && post == "" && cond != "" {
		head = "while (" + cond + ") "
	}
	p.emit(attributes + head + p.loopBody(s.Body, list, t, func() {}))
	p.ended = cond == ""
}

// step returns the last part of a for's header.
func (p *printer) step(s ast.Stmt) string {
	n := len(p.fn.scope)
	var lines []string
	declares := false
	p.fn.frame.wrapped++
	p.scoped(func() {
		lines = p.apart(func() { p.simple(s) }).lines
		declares = len(p.fn.scope) > n
	})
	p.fn.frame.wrapped--
	if declares {
		return p.lambda() + " " + braces(lines) + "()"
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, ";")
	}
	return strings.Join(lines, ", ")
}

// loopBody returns a block of what first prints, and then of a list from the body.
func (p *printer) loopBody(body *ast.BlockStmt, list []ast.Stmt, t *jumpTarget, first func()) string {
	lines := p.block(body.Rbrace, func() {
		first()
		from := body.Lbrace
		if n := len(body.List) - len(list); n > 0 {
			from = body.List[n-1].End()
		}
		p.statements(list, from, body.Rbrace)
	})
	if t.next != "" { // the goto may not pass a declaration
		lines = []string{braces(lines), t.next + ":;"}
	}
	return braces(lines)
}

func blank(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && id.Name == "_"
}

func (p *printer) rangeStmt(s *ast.RangeStmt, t *jumpTarget) {
	over := p.typeOf(s.X)
	if sig, ok := over.Underlying().(*types.Signature); ok {
		p.rangeFunc(s, sig, t)
		return
	}
	counter := types.Type(types.Typ[types.Int])
	if is(over, types.IsInteger) {
		counter = types.Default(over)
	}
	limit, element := p.rangeLimit(s, over)
	attributes, list := p.loopAttributes(s.Body)

	// The user's variable does the counting, unless the body may change it or keep it.
	var name string
	key, _ := s.Key.(*ast.Ident)
	own := s.Tok == token.DEFINE && !blank(s.Key) && p.steady(subject{pos: key.Pos()}) && p.lifeOf(key.Pos()) == inBlock
	if own {
		v, _ := p.newVariable(p.fn.info.Defs[key])
		name = v.name
	} else {
		name = p.localName("i")
	}
	head := fmt.Sprintf("for (%s %s = 0; %s; %[2]s++) ", p.typ(counter), name, infix(atom(name), token.LSS, limit).text)
	p.emit(attributes + head + p.loopBody(s.Body, list, t, func() {
		left, right := []ast.Expr{s.Key, s.Value}, []ast.Expr{p.standIn(atom(name), counter), nil}
		if own {
			left[0] = nil
		}
		if !blank(s.Value) {
			right[1] = p.synthetic(&variable{typ: p.typeOf(s.Value), place: func(need) expr {
				return p.access(element.member("["+name+"]"), used)
			}})
		}
		p.rangeVariables(s.Tok, left, right)
	}))
}

// rangeVariables gives the variables of a range their values.
func (p *printer) rangeVariables(tok token.Token, left, right []ast.Expr) {
	for i := len(left) - 1; i >= 0; i-- {
		if blank(left[i]) {
			left, right = slices.Delete(left, i, i+1), slices.Delete(right, i, i+1)
		}
	}
	if len(left) > 0 {
		p.assign(&ast.AssignStmt{Lhs: left, Tok: tok, Rhs: right})
	}
}

// rangeLimit returns the number of iterations of a range, and what to index for its values. Neither changes in the loop.
func (p *printer) rangeLimit(s *ast.RangeStmt, t types.Type) (limit, elements expr) {
	values := !blank(s.Value)
	switch {
	case is(t, types.IsInteger):
		return p.once("count", true, func() expr { return p.expr(s.X) }), expr{}
	case isSlice(t):
		var v view
		n := length
		if !values {
			n |= lengthAlone
		}
		own := p.apart(func() { v = p.view(s.X, n) })
		p.emit(own.lines...)
		if (own.reads || own.varies) && values {
			v = p.unpack(p.temporary("elements", p.pack(v, t, length)), t, length)
		} else if own.reads || own.varies {
			v.length = p.temporary("count", v.length)
		}
		return v.length, v.indexable()
	}
	array := t
	if isA[*types.Pointer](t) {
		array = elem(t)
	}
	limit = p.number(types.Typ[types.Int], uint64(array.Underlying().(*types.Array).Len()))
	id, _ := ast.Unparen(s.X).(*ast.Ident)
	n := used
	if isA[*types.Array](elem(array)) {
		n |= whole
	}
	switch {
	case !values:
		p.discard(s.X)
	case id != nil && p.steady(p.lookup(id).subject), id != nil && array == t && !p.mayChange(p.lookup(id), s.Body):
		elements = p.array(s.X, n)
	case array == t: // Go ranges over a copy
		elements = p.temporary("elements", p.expr(s.X))
	default:
		elements = prefix("*", p.temporary("elements", p.expr(s.X)))
	}
	return limit, elements
}

// mayChange reports whether a block may assign to a variable.
func (p *printer) mayChange(v *variable, block *ast.BlockStmt) bool {
	for n := range ast.Preorder(block) {
		if id, ok := n.(*ast.Ident); ok && p.fn.vars[p.fn.info.Uses[id]] == v {
			return true
		}
	}
	return p.shared(v)
}

// A yield is the body of a range over a function.
type yield struct {
	body  *ast.BlockStmt
	state string   // the variable that says which jump has left it, if any has
	jumps []func() // each prints one
}

// escape leaves the body of y, for a jump that print makes afterwards.
func (p *printer) escape(y *yield, print func()) {
	if y.state == "" {
		y.state = p.lastingName("jump")
	}
	y.jumps = append(y.jumps, print)
	p.emit(fmt.Sprint(y.state, " = ", len(y.jumps), ";"))
	p.jump("return false;")
}

func (p *printer) rangeFunc(s *ast.RangeStmt, sig *types.Signature, t *jumpTarget) {
	yieldType := sig.Params().At(0).Type()
	if p.dynamic(yieldType) {
		p.refuse("a range over a function that is chosen at run time", "use a plain loop")
	}
	y := &yield{body: s.Body}
	t.native, t.yield = false, y
	_, list := p.loopAttributes(s.Body)
	var params []string
	lines := p.block(s.Body.Rbrace, func() {
		var values []ast.Expr
		for _, typ := range paramTypes(yieldType.Underlying().(*types.Signature)) {
			name := p.localName("yielded")
			params, values = append(params, declaration(p.typ(typ), name)), append(values, p.standIn(atom(name), typ))
		}
		p.rangeVariables(s.Tok, []ast.Expr{s.Key, s.Value}[:len(values)], values)
		p.statements(list, s.Body.Lbrace, s.Body.Rbrace)
		if !p.ended {
			p.emit("return true;")
		}
	})
	if y.state != "" {
		p.emit("int " + y.state + " = 0;")
	}
	body := p.standIn(atom(p.lambda()+"("+strings.Join(params, ", ")+") "+braces(lines)), yieldType)
	p.emit(p.call(&ast.CallExpr{Fun: s.X, Args: []ast.Expr{body}}).text + ";")
	for i, print := range y.jumps {
		p.emit(fmt.Sprintf("if (%s == %d) ", y.state, i+1) + braces(p.block(s.End(), print)))
	}
}
