package tocpp

// This file prints expressions, apart from operators and calls.
//
// Go evaluates calls from left to right, and C++ in any order. So operands of which one has an effect that another
// could see go through temporaries, which are declared before the statement. Where there is no place for a
// statement, as after &&, a lambda is called on the spot.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// An expr is a C++ expression. It has the value of the Go one, and unless it is a literal, its type too.
type expr struct {
	text  string
	level level

	// bare, if set, is the same without a last conversion. It has the right low bits, in a type that wraps round.
	bare *expr
	id   bool // bare is made of the work-item's ids, and is not negative unless its value is
	sign int  // 1 if it is surely not negative, and -1 if it is a negative literal

	literal  bool // of some integer type that holds its value
	memory   bool // a place that something else may point to
	readOnly bool // a place that C++ holds to be const
}

// A level says how loosely an expression binds.
type level uint8

const (
	primary level = iota
	unary
	multiplicative
	additive
	shift
	relational
	bitwise
	conjunction
	disjunction
	conditional
)

func atom(text string) expr { return expr{text: text} }

// at returns the text of x for a place that takes the given level.
func (x expr) at(l level) string {
	if x.level > l {
		return "(" + x.text + ")"
	}
	return x.text
}

// implicit returns x for a place that converts it to its own type.
func (x expr) implicit() expr {
	if x.bare != nil {
		return *x.bare
	}
	return x
}

// cast converts x to a type that is one word.
func cast(typ string, x expr) expr { return atom(typ + "(" + x.text + ")") }

func prefix(op string, x expr) expr {
	if strings.HasPrefix(x.text, op) && op == "-" {
		return expr{text: op + "(" + x.text + ")", level: unary}
	}
	return expr{text: op + x.at(unary), level: unary}
}

func conditionalOf(cond, yes, no expr) expr {
	return expr{text: cond.at(relational) + " ? " + yes.text + " : " + no.text, level: conditional}
}

// member returns a field of x, given as ".name", or an element.
func (x expr) member(suffix string) expr {
	if rest, ok := strings.CutPrefix(x.text, "*"); ok && x.level == unary && suffix[0] == '.' && rest[0] != '*' && rest[0] != '&' {
		return expr{text: rest + "->" + suffix[1:], memory: x.memory, readOnly: x.readOnly}
	}
	return expr{text: x.at(primary) + suffix, memory: x.memory, readOnly: x.readOnly}
}

// invoke returns a call.
func (p *printer) invoke(fn string, args ...expr) expr {
	return atom(p.standard(fn) + "(" + strings.Join(texts(args), ", ") + ")")
}

func texts(xs []expr) (all []string) {
	for _, x := range xs {
		all = append(all, x.text)
	}
	return all
}

// effects says what evaluating something does, and what it depends on.
type effects struct {
	writes bool // or does anything else that has an order
	reads  bool // what a call may change
	varies bool // with a variable that is assigned
}

// A piece is what has been printed apart, and is still to be placed.
type piece struct {
	lines []string
	effects
}

// apart calls f, and returns the statements that it prints instead of adding them to the block.
func (p *printer) apart(f func()) piece {
	lines, fx := p.lines, p.fx
	p.lines, p.fx = nil, effects{}
	f()
	own := piece{p.lines, p.fx}
	p.lines, p.fx = lines, effects{fx.writes || own.writes, fx.reads || own.reads, fx.varies || own.varies}
	return own
}

// ordered prints n operands so that they are evaluated from left to right.
func (p *printer) ordered(n int, operand func(i int) expr) []expr {
	xs, pieces := make([]expr, n), make([]piece, n)
	for i := range n {
		pieces[i] = p.apart(func() { xs[i] = operand(i) })
	}
	for i, own := range pieces {
		p.emit(own.lines...)
		if slices.ContainsFunc(pieces[i+1:], func(later piece) bool { return own.conflicts(later.effects) }) {
			xs[i] = p.temporary("value", xs[i])
		}
	}
	return xs
}

func (e effects) conflicts(f effects) bool {
	return e.writes && (f.writes || f.reads) || e.reads && f.writes
}

// once returns an expression that may be repeated, or with lasting set, that keeps its value.
func (p *printer) once(hint string, lasting bool, f func() expr) (x expr) {
	own := p.apart(func() { x = f() })
	p.emit(own.lines...)
	if own.writes || lasting && (own.reads || own.varies) {
		return p.temporary(hint, x)
	}
	return x
}

// alone returns an expression for a place before which no statement can stand.
func (p *printer) alone(f func() expr) (x expr) {
	p.fn.frame.wrapped++
	own := p.apart(func() { p.scoped(func() { x = f() }) })
	p.fn.frame.wrapped--
	if len(own.lines) == 0 {
		return x
	}
	return atom(p.lambda() + " " + braces(append(own.lines, "return "+x.text+";")) + "()")
}

// lambda begins one that is not the user's, and so captures variables without their knowledge.
func (p *printer) lambda() string {
	p.require(subject{pos: p.fn.pos, name: "[&]"}, used)
	return "[&]"
}

// discard evaluates e for its effects, if it may have any.
func (p *printer) discard(e ast.Expr) {
	if e == nil || !p.callsUser(e) {
		return
	}
	p.emit("(void)" + p.converted(e, p.typeOf(e), 0).at(unary) + ";")
}

// callsUser reports whether e has a call that may do more than compute its value.
func (p *printer) callsUser(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		call, ok := n.(*ast.CallExpr)
		if !ok || p.fn.info.Types[call.Fun].IsType() {
			continue
		}
		if name := p.builtinName(call); name == "copy" || name == "" && (p.simName(call) == "" || !erased(p.typeOf(call))) {
			return true
		}
	}
	return false
}

func (p *printer) typeOf(e ast.Expr) types.Type {
	if id, ok := e.(*ast.Ident); ok && p.kernel.synthetic[id] != nil {
		return p.kernel.synthetic[id].typ
	}
	return p.concrete(p.fn.info.TypeOf(e))
}

// expr returns the value of e.
func (p *printer) expr(e ast.Expr) expr { return p.converted(e, p.typeOf(e), everything) }

// converted returns e as a value of a type to which it can be assigned. A slice has the parts that n asks for.
func (p *printer) converted(e ast.Expr, to types.Type, n need) expr {
	from := p.typeOf(e)
	switch {
	case erased(to):
		p.discard(e)
		return atom("go::none{}")
	case isSlice(to):
		return p.pack(p.view(e, n), to, n)
	case p.isNil(e):
		return p.zero(to)
	}
	x := p.place(e, used)
	if isAggregate(to) && p.typ(from) != p.typ(to) {
		return p.invoke("go::bit_cast<"+p.typ(to)+">", x)
	}
	x.memory, x.readOnly = false, false
	return x
}

func (p *printer) isNil(e ast.Expr) bool { return p.fn.info.Types[ast.Unparen(e)].IsNil() }

func isAggregate(t types.Type) bool { return isA[*types.Struct](t) || isA[*types.Array](t) }

// place returns e for the given use. It is an lvalue if e is addressable.
func (p *printer) place(e ast.Expr, n need) expr {
	e = ast.Unparen(e)
	defer func(pos token.Pos) { p.pos = pos }(p.pos)
	p.pos = e.Pos()
	if value := p.fn.info.Types[e].Value; value != nil {
		return p.constant(e, value)
	}
	if target, ok := p.callee(e); ok && n&(assigned|addressed) == 0 {
		return p.funcValue(target, p.typeOf(e))
	}
	if id := p.identifier(e); id != nil {
		if v := p.lookup(id); v != nil {
			return p.variable(v, n)
		}
	}
	switch e := e.(type) {
	case *ast.SelectorExpr:
		_, path := p.selection(e)
		x, _ := p.fields(e.X, path, n)
		return x
	case *ast.IndexExpr:
		return p.index(e, n)
	case *ast.StarExpr:
		return p.deref(e.X, n)
	case *ast.UnaryExpr:
		return p.unary(e)
	case *ast.BinaryExpr:
		return p.binary(e)
	case *ast.CallExpr:
		return p.call(e)
	case *ast.CompositeLit:
		return p.composite(e)
	case *ast.FuncLit:
		return p.funcLiteral(e)
	}
	p.refuse("this expression", "leave out the code that the kernel cannot reach")
	return expr{}
}

// identifier returns the name that e is, with or without a package, or nil.
func (p *printer) identifier(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		if p.fn.info.Selections[e] == nil {
			return e.Sel
		}
	}
	return nil
}

// selection returns the field or method that e selects, and the indices of the fields on the way and of that.
func (p *printer) selection(e *ast.SelectorExpr) (types.Object, []int) {
	obj, path, _ := types.LookupFieldOrMethod(p.typeOf(e.X), true, p.fn.info.Uses[e.Sel].Pkg(), e.Sel.Name)
	return obj, path
}

// fields returns the place that a path of fields leads to from e, and its type.
func (p *printer) fields(e ast.Expr, path []int, n need) (expr, types.Type) {
	t := p.typeOf(e)
	if len(path) == 0 {
		return p.place(e, n), t
	}
	last := len(path) - 1
	for _, i := range path[:last] {
		t = structUnder(t).Field(i).Type()
	}
	var x expr
	switch n &^= indexed | whole; {
	case !isA[*types.Pointer](t):
		x, _ = p.fields(e, path[:last], n)
	case last == 0:
		x, t = p.deref(e, n), elem(t)
	default:
		x, _ = p.fields(e, path[:last], used)
		x, t = p.access(prefix("*", x), n), elem(t)
	}
	s := p.structOf(t)
	p.define(s)
	return x.member("." + s.fields[path[last]]), s.Field(path[last]).Type()
}

// structUnder returns the struct that t is or points to.
func structUnder(t types.Type) *types.Struct {
	if isA[*types.Pointer](t) {
		t = elem(t)
	}
	return t.Underlying().(*types.Struct)
}

// access notes a use of the memory that x reaches through a pointer.
func (p *printer) access(x expr, n need) expr {
	p.fx.reads = p.fx.reads || n&used != 0
	p.fn.writes = p.fn.writes || n&assigned != 0
	x.memory, x.readOnly = true, false
	return x
}

// deref returns what the pointer e points to.
func (p *printer) deref(e ast.Expr, n need) expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v := p.lookup(e); v != nil && v.pointee != nil {
			return p.access(v.pointee(n), n)
		}
	case *ast.UnaryExpr:
		if _, literal := ast.Unparen(e.X).(*ast.CompositeLit); !literal {
			return p.place(e.X, n)
		}
	}
	return p.access(prefix("*", p.expr(e)), n)
}

// addressOf returns a pointer to a place of type t.
func (p *printer) addressOf(x expr, t types.Type) expr {
	if x.readOnly {
		return p.invoke("const_cast<"+pointerTo(p.typ(t))+">", prefix("&", x))
	}
	return prefix("&", x)
}

// array returns the array that e is or points to, so that it can be indexed.
func (p *printer) array(e ast.Expr, n need) expr {
	if isA[*types.Pointer](p.typeOf(e)) {
		return p.deref(e, n|indexed)
	}
	return p.place(e, n|indexed)
}

func (p *printer) index(e *ast.IndexExpr, n need) expr {
	if !isSlice(p.typeOf(e.X)) {
		if isA[*types.Array](p.typeOf(e)) && n&indexed == 0 && !isVector(p.typeOf(e)) {
			n |= whole
		}
		return p.array(e.X, n).member("[" + p.subscript(e.Index).text + "]")
	}
	var parts need
	if n&(assigned|addressed) != 0 {
		parts = written
	}
	xs := p.ordered(2, func(i int) expr {
		if i == 0 {
			return p.view(e.X, parts).indexable()
		}
		return p.subscript(e.Index)
	})
	return p.access(xs[0].member("["+xs[1].text+"]"), n)
}

// subscript returns an index, which is known not to be negative.
func (p *printer) subscript(e ast.Expr) expr {
	x := p.expr(e)
	if x.id {
		return *x.bare
	}
	return x
}

// zero returns the zero value of t.
func (p *printer) zero(t types.Type) expr {
	switch {
	case isA[*types.Pointer](t) && !erased(t):
		return atom("nullptr")
	case scalar(t) != 0:
		return p.number(t, 0)
	}
	return atom(p.typ(t) + "{}")
}

func (p *printer) composite(e *ast.CompositeLit) expr {
	t := p.typeOf(e)
	if isA[*types.Pointer](t) && e.Type == nil { // an element that leaves out its &T
		return p.newObject(e.Lbrace, elem(t), p.compositeOf(e, elem(t)).text)
	}
	return p.compositeOf(e, t)
}

func (p *printer) compositeOf(e *ast.CompositeLit, t types.Type) expr {
	switch u := t.Underlying().(type) {
	case *types.Array:
		return atom(folded(p.typ(t)+"{"+when(len(e.Elts) > 0, "{"), p.elements(e), when(len(e.Elts) > 0, "}")+"}"))
	case *types.Struct:
		return atom(folded(p.typ(t)+"{", p.members(e, func(i int) types.Type { return u.Field(i).Type() }, func(key ast.Expr) int {
			return slices.IndexFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return f.Name() == key.(*ast.Ident).Name })
		}), "}"))
	}
	p.refuse("this literal", "leave out the code that the kernel cannot reach")
	return expr{}
}

// elements returns those of the literal of an array or a slice, up to the last that it gives.
func (p *printer) elements(e *ast.CompositeLit) []string {
	t := p.typeOf(e)
	if isA[*types.Pointer](t) {
		t = elem(t)
	}
	return p.members(e, func(int) types.Type { return elem(t) }, func(key ast.Expr) int {
		i, _ := p.integer(key)
		return int(i)
	})
}

// members returns the values of a literal by their places, given the type of each and the place of a key.
func (p *printer) members(e *ast.CompositeLit, typeAt func(int) types.Type, placeOf func(key ast.Expr) int) (all []string) {
	var places []int
	next := 0
	values := p.ordered(len(e.Elts), func(i int) expr {
		value := e.Elts[i]
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			next, value = placeOf(pair.Key), pair.Value
		}
		places = append(places, next)
		next++
		p.typ(typeAt(next - 1)) // a func value must know that it is stored
		return p.converted(value, typeAt(next-1), everything)
	})
	for i, at := range places {
		for len(all) <= at {
			all = append(all, p.zero(typeAt(len(all))).text)
		}
		all[at] = values[i].text
	}
	return all
}

// newObject returns a pointer to a new variable, which the expression at pos makes.
func (p *printer) newObject(pos token.Pos, t types.Type, first string) expr {
	s := subject{pos: pos}
	p.require(s, used)
	return prefix("&", atom(p.storage(pos, "object", p.typ(t), "", first, s)))
}
