package tocpp

// This file prints declarations and assignments.
//
// Go evaluates both sides of a multiple assignment before it stores anything. It is printed as a plain sequence where
// no store could change what follows, and otherwise goes through temporaries.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

func tupleField(i int) string { return fmt.Sprint(".r", i) }

// declarations prints those of variables. Constants and types are printed where they are used.
func (p *printer) declarations(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		p.fn.comments.take(p.position(decl.End()))
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		names := make([]ast.Expr, len(spec.Names))
		for i, id := range spec.Names {
			names[i] = id
		}
		p.declareAll(names, spec.Values)
	}
}

// fresh returns the variable that e declares, or nil.
func (p *printer) fresh(e ast.Expr) types.Object {
	if id, ok := e.(*ast.Ident); ok && id.Name != "_" {
		return p.fn.info.Defs[id]
	}
	return nil
}

// declareAll prints the declaration of names that are all new or blank. values may be empty.
func (p *printer) declareAll(names, values []ast.Expr) {
	if len(values) == 1 && len(names) > 1 && p.destructure(names, values[0]) {
		return
	}
	values, start := p.spread(values), len(p.lines)
	for i, name := range names {
		var value ast.Expr
		if values != nil {
			value = values[i]
		}
		if obj := p.fresh(name); obj != nil {
			p.declare(obj, value)
		} else if value != nil {
			p.drop(value)
		}
	}
	p.mergeDeclarations(start)
}

// destructure declares names for the results of a call by a structured binding, if it can.
func (p *printer) destructure(names []ast.Expr, call ast.Expr) bool {
	// In C++17 no lambda can capture such a name.
	if p.has(subject{pos: p.fn.pos, name: "[&]"}, used) || slices.ContainsFunc(names, func(e ast.Expr) bool {
		obj := p.fresh(e)
		return obj != nil && (p.has(subject{pos: obj.Pos()}, captured|addressed|plain) || p.lifeOf(obj.Pos()) != inBlock || erased(p.typeOf(e)))
	}) {
		return false
	}
	value, unused := p.expr(call), false
	var list []string
	for _, name := range names {
		if obj := p.fresh(name); obj != nil {
			v, _ := p.newVariable(obj)
			p.require(v.subject, whole|everything)
			list, unused = append(list, v.name), unused || !p.has(v.subject, used)
		} else {
			list, unused = append(list, p.localName("unused")), true
		}
	}
	p.emit(when(unused, "[[maybe_unused]] ") + "auto [" + strings.Join(list, ", ") + "] = " + value.text + ";")
	return true
}

// drop prints the assignment of e to the blank identifier.
func (p *printer) drop(e ast.Expr) {
	if kind := p.allocator(e); kind == "Local" || kind == "LocalSlice" {
		p.flag("carved") // so that it takes its room, although nothing uses it
		return
	}
	p.discard(e)
}

// hold returns an identifier for the value that e has now.
func (p *printer) hold(e ast.Expr, hint string) ast.Expr {
	if p.fn.info.Types[e].Value != nil || p.isNil(e) || erased(p.typeOf(e)) {
		return e
	}
	return p.standIn(p.once(hint, true, func() expr { return p.expr(e) }), p.typeOf(e))
}

func (p *printer) assign(s *ast.AssignStmt) {
	old := func(e ast.Expr) bool { return !blank(e) && p.fresh(e) == nil }
	switch {
	case s.Tok != token.ASSIGN && s.Tok != token.DEFINE:
		p.update(s.Lhs[0], s.Tok+token.ADD-token.ADD_ASSIGN, s.Rhs[0], s.Pos())
	case !slices.ContainsFunc(s.Lhs, old):
		p.declareAll(s.Lhs, s.Rhs)
	case s.Tok == token.DEFINE:
		values := slices.Clone(p.spread(s.Rhs))
		for i, e := range values {
			values[i] = p.hold(e, "value")
		}
		for i := range values {
			p.assign(&ast.AssignStmt{Lhs: s.Lhs[i : i+1], Tok: token.ASSIGN, Rhs: values[i : i+1]})
		}
	default:
		p.parallel(s.Lhs, p.spread(s.Rhs))
	}
}

// A store is one place of an assignment, and its value.
type store struct {
	place, value expr
	left, right  piece
	simple       bool // the place is a variable
	root, rest   string
}

var firstName = regexp.MustCompile(`[A-Za-z_]\w*`)

// parallel assigns values to places.
func (p *printer) parallel(places, values []ast.Expr) {
	var stores []*store
	for i, e := range places {
		if blank(e) || erased(p.typeOf(e)) {
			stores = append(stores, &store{simple: true, right: p.apart(func() { p.drop(values[i]) })})
			continue
		}
		st, t, n := new(store), p.typeOf(e), everything
		if id, ok := ast.Unparen(e).(*ast.Ident); ok {
			st.simple, n = true, p.needs[p.lookup(id).subject]
		}
		if isA[*types.Signature](t) {
			p.typ(t) // which is now dynamic
		}
		st.left = p.apart(func() { st.place = p.place(e, assigned) })
		st.right = p.apart(func() { st.value = p.converted(values[i], t, n) })
		st.root = firstName.FindString(st.place.text)
		st.rest = strings.Replace(st.place.text, st.root, "", 1)
		stores = append(stores, st)
	}
	for j, st := range stores {
		p.emit(st.left.lines...)
		moved := slices.ContainsFunc(stores[:j], func(earlier *store) bool {
			return earlier.changes(st.rest, st.left.effects) || earlier.simple && earlier.root == st.root
		})
		if !st.simple && (moved || slices.ContainsFunc(stores, func(other *store) bool { return st.left.conflicts(other.right.effects) }) ||
			st.left.writes && len(stores) > 1) {
			st.place = p.reference(st.place)
		}
	}
	for j, st := range stores {
		p.emit(st.right.lines...)
		changed := slices.ContainsFunc(stores[:j], func(earlier *store) bool { return earlier.changes(st.value.text, st.right.effects) })
		ordered := slices.ContainsFunc(stores, func(other *store) bool { return other.right.writes }) && (st.right.writes || st.right.reads)
		if st.value.text != "" && (changed || ordered && len(stores) > 1) {
			st.value = p.temporary("value", st.value)
		}
	}
	for _, st := range stores {
		if st.place.text != "" {
			p.emit(st.place.text + " = " + st.value.implicit().text + ";")
		}
	}
}

// changes reports whether st may change the value of some code.
func (st *store) changes(code string, fx effects) bool {
	return st.place.memory && fx.reads || mentions(code, st.root)
}

// reference names a place, so that it is found only once.
func (p *printer) reference(x expr) expr {
	name := p.localName("place")
	p.emit("auto &" + name + " = " + x.text + ";")
	return expr{text: name, memory: true}
}

// update prints place op= value, or with a nil value place++ or place--.
func (p *printer) update(place ast.Expr, op token.Token, value ast.Expr, pos token.Pos) {
	o := operation{op: op, typ: p.typeOf(place), pos: pos}
	left := p.apart(func() { o.x = p.place(place, assigned|used) })
	right := p.apart(func() {
		if value != nil {
			o.y = p.expr(value)
		} else {
			o.y = p.value(o.typ, constant.MakeInt64(1))
		}
	})
	p.emit(left.lines...)
	if _, simple := ast.Unparen(place).(*ast.Ident); !simple && (left.writes || right.writes && p.moves(place)) {
		o.x = p.reference(o.x)
	}
	p.emit(right.lines...)
	short := o
	if op == token.AND_NOT {
		short.op, short.y = token.AND, p.complement(o.y, o.typ)
	}
	bare := is(o.typ, types.IsInteger) && p.prepare(&short, true)
	switch x := o.x.at(unary); {
	case p.helper(o) != "" || short.x.text != o.x.text || is(o.typ, types.IsComplex):
		if right.writes && o.x.memory {
			o.y = p.temporary("value", o.y)
		}
		p.emit(x + " = " + p.arithmetic(o).implicit().text + ";")
	case value == nil && (!bare || p.bits(o.typ) < 32):
		p.emit(o.x.at(primary) + op.String() + op.String() + ";")
	case short.y.id && op == token.ADD:
		p.emit(x + " += " + short.y.implicit().text + ";")
	default:
		p.emit(x + " " + short.op.String() + "= " + short.y.text + ";")
	}
}

// moves reports whether a call might change which place e is.
func (p *printer) moves(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		switch n := n.(type) {
		case *ast.Ident:
			if v := p.fn.vars[p.fn.info.Uses[n]]; v != nil && p.shared(v) && !isAggregate(v.typ) {
				return true
			}
		case *ast.IndexExpr, *ast.SelectorExpr, *ast.StarExpr, *ast.CallExpr:
			if t := p.fn.info.TypeOf(n.(ast.Expr)); n != e && !isAggregate(p.concrete(t)) {
				return true
			}
		}
	}
	return false
}
