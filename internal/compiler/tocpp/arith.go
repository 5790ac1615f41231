package tocpp

// This file prints operators and conversions, with Go's meaning.
//
// C++ computes with small integers as int, and leaves the overflow of a signed one undefined. So an operation that
// may wrap round is done in an unsigned type, and a chain of them is converted back once, at its end. A shift that
// may be too wide, and a division that may overflow, call a function.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
)

var levels = map[token.Token]level{
	token.MUL: multiplicative, token.QUO: multiplicative, token.REM: multiplicative,
	token.ADD: additive, token.SUB: additive, token.SHL: shift, token.SHR: shift,
	token.LSS: relational, token.LEQ: relational, token.GTR: relational, token.GEQ: relational,
	token.EQL: relational, token.NEQ: relational,
	token.AND: bitwise, token.OR: bitwise, token.XOR: bitwise, token.LAND: conjunction, token.LOR: disjunction,
}

// infix applies an operator of C++. It adds the parentheses that a reader expects, as well as those that are needed.
func infix(x expr, op token.Token, y expr) expr {
	l := levels[op]
	left, right := l, l-1
	switch l {
	case shift, bitwise:
		left, right = unary, unary
	case relational:
		left, right = additive, additive
	case conjunction:
		left, right = conjunction, relational
	case disjunction:
		left, right = relational, relational
		if x.level == disjunction {
			left = disjunction
		}
	}
	if l == conjunction && x.level == bitwise || l == relational && x.text[0] == '!' {
		x = atom("(" + x.text + ")")
	}
	return expr{text: x.at(left) + " " + op.String() + " " + y.at(right), level: l}
}

// An operation is a binary one on numbers.
type operation struct {
	op   token.Token
	typ  types.Type
	x, y expr
	pos  token.Pos // by which the facts know it
}

// holdsFor reports whether each use of an operation has operands that pass a test.
func (p *printer) holdsFor(o operation, test func(x, y analysis.Interval) bool) bool {
	return !slices.ContainsFunc(p.kernel.Uses[o.pos], func(u fromgo.Use) bool {
		x, y := u.Operands[0], u.Operands[len(u.Operands)-1]
		return x.Type == scalar(o.typ) && !test(x.Range, y.Range)
	})
}

// mayOverflow reports whether a signed addition, subtraction, product or left shift may wrap round.
func (p *printer) mayOverflow(o operation) bool {
	if isInt(o.typ) && p.wide == "" {
		return false // or else it would be wide
	}
	op := map[token.Token]ir.Op{token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.SHL: ir.Shl}[o.op]
	return !p.holdsFor(o, func(x, y analysis.Interval) bool {
		_, exact := analysis.Apply(op, scalar(o.typ), x, y)
		return exact
	})
}

// least returns the least value of a signed type.
func (p *printer) least(t types.Type) int64 { return math.MinInt64 >> (64 - p.bits(t)) }

// unsigned returns x, which has type t, in an unsigned type of 32 bits or more.
func (p *printer) unsigned(x expr, t types.Type) expr {
	switch small := p.bits(t) < 32; {
	case x.bare != nil && !x.id && !small:
		return *x.bare
	case x.literal && x.sign > 0 && x.level == primary && x.text[0] <= '9' && p.bits(t) <= 32:
		return atom(strings.TrimSuffix(x.text, "u") + "u")
	case isInt(t):
		return cast("Uint", x)
	case small:
		x = x.implicit()
	}
	return cast(fmt.Sprintf("uint%d_t", max(32, p.bits(t))), x)
}

// helper returns the function of ours that an operation needs, or "".
func (p *printer) helper(o operation) string {
	switch signed := scalar(o.typ).Signed(); {
	case !is(o.typ, types.IsInteger):
	case o.op == token.SHL || o.op == token.SHR:
		if !p.holdsFor(o, func(_, n analysis.Interval) bool { return n.Within(analysis.Interval{Hi: int64(p.bits(o.typ) - 1)}) }) {
			return map[token.Token]string{token.SHL: "go::shl", token.SHR: "go::shr"}[o.op]
		}
	case o.op == token.QUO || o.op == token.REM:
		// A compiler warns of a divisor that it knows to be 0, even where the division cannot run.
		idle := o.pos.IsValid() && o.y.sign == 0 && p.holdsFor(o, func(_, y analysis.Interval) bool { return y.Within(analysis.Interval{}) })
		safe := p.holdsFor(o, func(x, y analysis.Interval) bool { return !x.Has(p.least(o.typ)) || !y.Has(-1) })
		if idle || signed && p.bits(o.typ) >= 32 && !safe {
			return map[token.Token]string{token.QUO: "go::div", token.REM: "go::rem"}[o.op]
		}
	}
	return ""
}

// prepare converts the operands of an operation on integers as far as it needs, and reports whether
// its result then lacks a conversion. With compound set, it leaves x as it is if it can.
func (p *printer) prepare(o *operation, compound bool) (bare bool) {
	small, signed := p.bits(o.typ) < 32, scalar(o.typ).Signed()
	wrapped := func(x expr) bool { return x.bare != nil && !x.id }
	convert := func() {
		first, second := &o.x, &o.y
		if compound || wrapped(o.y) || o.y.literal && o.y.sign > 0 && !wrapped(o.x) && p.bits(o.typ) <= 32 {
			first, second = second, first
		}
		*first = p.unsigned(*first, o.typ)
		if wrapped(*second) || second.sign < 0 {
			*second = p.unsigned(*second, o.typ)
		}
	}
	switch o.op {
	case token.SHL:
		o.x = p.exact(o.x, o.typ)
		if wrapped(o.x) || signed && p.mayOverflow(*o) || small {
			o.x = p.unsigned(o.x, o.typ)
			return true
		}
	case token.SHR:
		o.x = p.exact(o.x, o.typ)
	case token.QUO, token.REM:
	default:
		grows := levels[o.op] != bitwise
		switch {
		case small && o.op != token.MUL:
			o.x, o.y = o.x.implicit(), o.y.implicit()
		case p.bits(o.typ) == 8:
		case small, wrapped(o.x), wrapped(o.y), grows && signed && p.mayOverflow(*o):
			convert()
			return true
		}
	}
	return small
}

// arithmetic returns the result of an operation.
func (p *printer) arithmetic(o operation) expr {
	if name := p.helper(o); name != "" {
		if o.op == token.QUO || o.op == token.REM {
			o.y = p.exact(o.y, o.typ)
		}
		return p.invoke(name, p.exact(o.x, o.typ), o.y)
	}
	if o.op == token.AND_NOT {
		o.op, o.y = token.AND, p.complement(o.y, o.typ)
	}
	if !is(o.typ, types.IsInteger) {
		return infix(o.x, o.op, o.y)
	}
	if p.prepare(&o, false) {
		return p.wrap(infix(o.x, o.op, o.y), o.typ)
	}
	x, y := o.x, o.y
	natural := x.sign > 0 && y.sign > 0
	if (x.id || y.id) && (natural && o.op != token.SUB && o.op != token.SHL ||
		(o.op == token.ADD || o.op == token.MUL) && x.sign >= 0 && y.sign >= 0) {
		sum := p.wrap(infix(x.implicit(), o.op, y.implicit()), o.typ)
		sum.id, sum.sign = true, int(ir.FromBool(natural))
		return sum
	}
	return infix(x, o.op, y)
}

// wrap converts the bare result of an operation to its type.
func (p *printer) wrap(bare expr, t types.Type) expr {
	x := cast(p.typ(t), bare)
	x.bare = &bare
	return x
}

// exact returns x with the C++ type of t, which a literal may lack.
func (p *printer) exact(x expr, t types.Type) expr {
	switch k := scalar(t); {
	case x.text == "nullptr":
		return p.invoke("static_cast<"+p.typ(t)+">", x)
	case !x.literal, k == ir.I32:
		return x
	case k == ir.U32:
		return p.unsigned(x, t)
	}
	return cast(p.typ(t), x)
}

func (p *printer) complement(x expr, t types.Type) expr {
	if p.bits(t) < 32 || x.bare != nil && !x.id {
		return p.wrap(prefix("~", x.implicit()), t)
	}
	return prefix("~", p.exact(x, t))
}

func (p *printer) unary(e *ast.UnaryExpr) expr {
	t := p.typeOf(e)
	if e.Op == token.AND {
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return p.newObject(literal.Lbrace, elem(t), p.expr(literal).text)
		}
		return p.addressOf(p.place(e.X, addressed), elem(t))
	}
	switch x := p.expr(e.X); {
	case e.Op == token.ADD:
		return x
	case e.Op == token.XOR:
		return p.complement(x, t)
	case e.Op == token.NOT || !is(t, types.IsInteger):
		return prefix(e.Op.String(), x)
	case p.bits(t) < 32:
		return p.wrap(prefix("-", x.implicit()), t)
	case x.bare != nil && !x.id, scalar(t).Signed() && (!isInt(t) || p.wide != "") &&
		!p.holdsFor(operation{typ: t, pos: e.OpPos}, func(x, _ analysis.Interval) bool { return !x.Has(p.least(t)) }):
		return p.wrap(prefix("-", p.unsigned(x, t)), t)
	default:
		return prefix("-", x)
	}
}

func (p *printer) binary(e *ast.BinaryExpr) expr {
	if value, ok := p.decided(e); ok {
		return atom(fmt.Sprint(value))
	}
	switch levels[e.Op] {
	case conjunction, disjunction:
		if _, ok := p.decided(e.X); ok {
			return p.expr(e.Y)
		}
		x := p.expr(e.X)
		return infix(x, e.Op, p.alone(func() expr { return p.expr(e.Y) }))
	case relational:
		return p.compare(e.X, e.Op, e.Y)
	}
	xs := p.operands(e.X, e.Y)
	return p.arithmetic(operation{e.Op, p.typeOf(e), xs[0], xs[1], e.OpPos})
}

// operands returns the values of a list of expressions.
func (p *printer) operands(list ...ast.Expr) []expr {
	return p.ordered(len(list), func(i int) expr { return p.expr(list[i]) })
}

// decided returns the value of a condition that is plain to see, so that no more of it need be printed.
func (p *printer) decided(e ast.Expr) (value, ok bool) {
	if v := p.fn.info.Types[e].Value; v != nil {
		return v.String() == "true", true
	}
	b, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok {
		return false, false
	}
	if b.Op == token.LAND || b.Op == token.LOR {
		if value, ok = p.decided(b.X); ok && value == (b.Op == token.LAND) {
			return p.decided(b.Y)
		}
		return value, ok
	}
	x, y, below := b.X, b.Y, b.Op == token.LSS || b.Op == token.GEQ
	if p.fn.info.Types[x].Value != nil || p.isNil(x) {
		x, y, below = y, x, b.Op == token.GTR || b.Op == token.LEQ
	}
	if n, constant := p.integer(y); below && constant && n == 0 && is(p.typeOf(x), types.IsUnsigned) && !p.callsUser(x) {
		return b.Op == token.GEQ || b.Op == token.LEQ, true // and a compiler would warn of it
	}
	if target, known := p.callee(x); known {
		return target.exists() == (b.Op == token.NEQ), true
	}
	return false, false
}

func (p *printer) compare(a ast.Expr, op token.Token, b ast.Expr) expr {
	if p.isNil(a) {
		a, b = b, a
	}
	t := p.typeOf(a)
	switch {
	case erased(t):
		p.refuse("a comparison of pipes or groups", "decide it on the host, and pass the answer through sim.Const")
	case isSlice(t):
		return infix(p.view(a, 0).data, op, atom("nullptr"))
	case isA[*types.Signature](t):
		p.typ(t)
		return infix(p.expr(a).member(".code"), op, atom("0"))
	}
	xs := p.ordered(2, func(i int) expr { return p.converted([]ast.Expr{a, b}[i], t, 0) })
	x, y := xs[0], xs[1]
	switch {
	case isAggregate(t) || is(t, types.IsComplex):
		p.equality(t)
		if op == token.NEQ {
			return prefix("!", infix(x, token.EQL, y))
		}
	case x.id && x.sign > 0 && y.literal && y.sign > 0 && (y.text != "0" || op == token.EQL || op == token.NEQ):
		x = *x.bare
	}
	return infix(x, op, y)
}

// conversion returns e as a value of another type.
func (p *printer) conversion(e ast.Expr, to types.Type) expr {
	from := p.typeOf(e)
	switch {
	case isSlice(from) && isA[*types.Array](to):
		return p.access(prefix("*", p.reinterpret("const "+p.typ(to), p.view(e, 0).data, to)), used)
	case isSlice(from) && isA[*types.Pointer](to):
		return p.reinterpret(p.typ(elem(to)), p.view(e, written).data, elem(to))
	case isA[*types.Pointer](from) && p.typ(from) != p.typ(to):
		return p.reinterpret(p.typ(elem(to)), p.expr(e), elem(to))
	case !is(to, types.IsNumeric):
		return p.converted(e, to, everything)
	}
	switch x := p.expr(e); {
	case basic(types.Default(from).Underlying().(*types.Basic)) == basic(to.Underlying().(*types.Basic)):
		return x
	case is(to, types.IsComplex):
		return p.invoke(fmt.Sprintf("go::to_complex<%s>", map[int64]string{8: "float", 16: "double"}[sizeof(to)]), x)
	case is(from, types.IsFloat) && is(to, types.IsInteger):
		return p.invoke("go::saturate<"+p.typ(to)+">", x)
	case x.id && x.sign > 0, is(to, types.IsInteger) && p.bits(to) <= p.bits(from) && !isInt(to):
		return cast(p.typ(to), x.implicit())
	default:
		return cast(p.typ(to), x)
	}
}

// reinterpret returns a pointer as one to typ, which is the C++ for t.
func (p *printer) reinterpret(typ string, pointer expr, t types.Type) expr {
	if alignment(t) > 1 {
		p.flag("unaligned")
	}
	return p.invoke("reinterpret_cast<"+pointerTo(typ)+">", pointer)
}
