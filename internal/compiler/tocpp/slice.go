package tocpp

// This file prints slices and strings. C++ checks no bounds, so most need only their pointer. One whose length is
// asked for is a go::span, and one whose capacity is, or that lies in a struct or in memory, is a go::slice.

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// A view has the parts of a slice that were asked for. Each may be used any number of times.
type view struct {
	data, length, capacity expr

	self     expr   // the span or slice that has them, or anything else that can be indexed in place of data
	selfType string // if it is a span or a slice
}

func (v view) indexable() expr {
	if v.self.text != "" {
		return v.self
	}
	return v.data
}

// sliceParts returns the needs of n that concern a slice of type t, with those that they imply.
func sliceParts(t types.Type, n need) need {
	switch {
	case is(t, types.IsString):
		return length
	case n&capacity != 0:
		return everything
	}
	return n & everything
}

// element returns the type of a slice's elements, which is const unless they may be written.
func (p *printer) element(t types.Type, n need) string {
	typ := p.pointee(elem(t))
	if strings.HasSuffix(typ, "*") {
		return typ + when(n&written == 0, "const")
	}
	return when(n&written == 0, "const ") + typ
}

// sliceType returns the plainest type for a slice that meets the needs.
func (p *printer) sliceType(t types.Type, n need) string {
	switch n = sliceParts(t, n); {
	case n&capacity != 0:
		return p.typ(t)
	case n&length != 0:
		return "go::span<" + p.element(t, n) + ">"
	}
	return pointerTo(p.element(t, n))
}

// pack returns a view as a value of the type that sliceType gives.
func (p *printer) pack(v view, t types.Type, n need) expr {
	switch typ := p.sliceType(t, n); {
	case typ == v.selfType:
		return v.self
	case sliceParts(t, n)&capacity != 0:
		return atom(typ + "{" + v.data.text + ", " + v.length.text + ", " + v.capacity.text + "}")
	case sliceParts(t, n)&length != 0:
		return atom(typ + "{" + v.data.text + ", " + v.length.text + "}")
	}
	return v.data
}

// unpack returns the view of a value that pack has made.
func (p *printer) unpack(x expr, t types.Type, n need) view {
	x.memory, x.readOnly = false, false
	if sliceParts(t, n)&length == 0 {
		return view{data: x}
	}
	return view{x.member(".data"), x.member(".len"), x.member(".cap"), x, p.sliceType(t, n)}
}

func (p *printer) nilView() view {
	zero := p.zero(types.Typ[types.Int])
	return view{data: atom("nullptr"), length: zero, capacity: zero}
}

func (p *printer) textView(text string) view {
	n := p.number(types.Typ[types.Int], uint64(len(text)))
	return view{data: atom("reinterpret_cast<const uint8_t *>(" + Quote(text) + ")"), length: n, capacity: n}
}

// view returns the parts of a slice, a string, or a slice of an array.
func (p *printer) view(e ast.Expr, n need) view {
	e = ast.Unparen(e)
	if p.isNil(e) {
		return p.nilView()
	}
	t := p.typeOf(e)
	n = sliceParts(t, n) | n&lengthAlone
	if text, ok := p.knownText(e); ok {
		return p.textView(text)
	}
	if id := p.identifier(e); id != nil {
		switch v := p.lookup(id); {
		case v.view != nil:
			return v.view(n)
		case v.place == nil:
			p.require(v.subject, n&^lengthAlone)
			return p.unpack(p.variable(v, used), t, p.needs[v.subject])
		}
	}
	switch e := e.(type) {
	case *ast.SliceExpr:
		return p.slice(e, n)
	case *ast.CallExpr:
		if p.simName(e) == "View" {
			return p.reinterpreted(e, n)
		}
		if p.fn.info.Types[e.Fun].IsType() && p.isNil(e.Args[0]) {
			return p.unpack(p.zero(t), t, everything)
		}
		if p.fn.info.Types[e.Fun].IsType() {
			return p.view(e.Args[0], n)
		}
	}
	if p.allocator(e) != "" {
		return p.allocate(e, "elements", subject{pos: e.End()})(n)
	}
	if is(t, types.IsString) {
		p.flag("strings")
	}
	return p.unpack(p.once("slice", false, func() expr { return p.place(e, used) }), t, everything)
}

// knownText returns a string that is a constant or a captured variable.
func (p *printer) knownText(e ast.Expr) (string, bool) {
	if v := p.fn.info.Types[e].Value; v != nil && v.Kind() == constant.String {
		return constant.StringVal(v), true
	}
	if id := p.identifier(e); id != nil && is(p.typeOf(e), types.IsString) {
		if v := p.lookup(id); v.host != nil {
			return *v.host.Links[0].Text, true
		}
	}
	return "", false
}

// slice returns the parts of a slice expression. A bound that none of them needs is left out.
func (p *printer) slice(e *ast.SliceExpr, n need) (v view) {
	t := p.typeOf(e.X)
	if isSlice(t) {
		parts := n & written
		if n&length != 0 && e.High == nil {
			parts |= length
		}
		if n&capacity != 0 && e.Max == nil {
			parts |= capacity
		}
		v = p.view(e.X, parts)
	} else {
		v = p.arrayView(e.X)
	}
	bound := func(e ast.Expr, needed bool, otherwise expr) expr {
		if e == nil || !needed {
			p.discard(e)
			return otherwise
		}
		return p.once("bound", false, func() expr { return p.conversion(e, types.Typ[types.Int]) })
	}
	low := bound(e.Low, true, expr{})
	v = view{data: v.data, length: bound(e.High, n&length != 0, v.length), capacity: bound(e.Max, n&capacity != 0, v.capacity)}
	if e.Low != nil {
		v.data = infix(v.data, token.ADD, low)
		if n&length != 0 {
			v.length = infix(v.length, token.SUB, low)
		}
		if n&capacity != 0 {
			v.capacity = infix(v.capacity, token.SUB, low)
		}
	}
	return v
}

// arrayView returns all of the array that e is or points to.
func (p *printer) arrayView(e ast.Expr) view {
	t, n := p.typeOf(e), addressed
	if isA[*types.Pointer](t) {
		t = elem(t)
	}
	if isA[*types.Array](elem(t)) {
		n |= whole
	}
	size := p.number(types.Typ[types.Int], uint64(t.Underlying().(*types.Array).Len()))
	first := p.once("elements", false, func() expr { return p.addressOf(p.array(e, n).member("[0]"), elem(t)) })
	return view{data: first, length: size, capacity: size}
}

// allocator returns "make" for that and for the literal of a slice, the name of sim.Local or LocalSlice, or else "".
func (p *printer) allocator(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return when(isSlice(p.typeOf(e)), "make")
	case *ast.CallExpr:
		if name := p.simName(e); name == "Local" || name == "LocalSlice" {
			return name
		}
		return when(p.builtinName(e) == "make" && isSlice(p.typeOf(e)), "make")
	}
	return ""
}

// allocate declares the memory of a new slice, whose needs are those of s, and returns the function that views it.
func (p *printer) allocate(e ast.Expr, name string, s subject) func(need) view {
	var v view
	first, pos := "{}", e.Pos()
	switch e := e.(type) {
	case *ast.CompositeLit:
		all := p.elements(e)
		first, pos = folded("{", all, "}"), e.Lbrace
		v.length = p.number(types.Typ[types.Int], uint64(len(all)))
		v.capacity = v.length
	case *ast.CallExpr:
		if p.simName(e) != "" {
			return p.localSlice(e, name)
		}
		pos = e.Lparen
		v.capacity, _ = p.size(e, len(e.Args)-1, 1, p.lifeOf(pos) != inBlock || p.fn.frame.wrapped > 0)
		v.length = v.capacity
		if len(e.Args) == 3 && p.has(s, length) {
			v.length = p.once(name+"_len", true, func() expr { return p.conversion(e.Args[1], types.Typ[types.Int]) })
		}
	}
	v.data = atom(p.storage(pos, name, p.typ(elem(p.typeOf(e))), "["+atLeastOne(v.capacity)+"]", first, s))
	return func(n need) view {
		p.require(s, n&length|use(n))
		return v
	}
}

// use returns what a view with the given parts does to the memory behind it. Elements that are only written are unused.
func use(parts need) need {
	if parts == written || parts&lengthAlone != 0 {
		return 0
	}
	return used
}

// atLeastOne returns a size for a C array, which cannot be empty.
func atLeastOne(size expr) string {
	if size.text == "0" {
		return "1"
	}
	return size.text
}
