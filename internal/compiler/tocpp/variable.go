package tocpp

// This file declares variables and temporaries, and finds what an identifier stands for.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A variable is one of the user's, or something that an identifier of our own stands for.
type variable struct {
	subject
	name  string
	typ   types.Type
	owner *function
	frame *frame

	// Each of these, if set, takes the place of a plain variable.
	place    func(need) expr // returns the variable, for the given use
	view     func(need) view // returns the parts of a slice
	pointee  func(need) expr // returns what a pointer points to
	constant expr            // its value, in the names of the file's scope
}

// lookup returns what an identifier stands for, or nil if that is no variable.
func (p *printer) lookup(id *ast.Ident) *variable {
	if v := p.kernel.synthetic[id]; v != nil {
		return v
	}
	obj, ok := p.fn.info.ObjectOf(id).(*types.Var)
	if !ok {
		return nil
	}
	v := p.fn.vars[obj]
	switch {
	case v == nil:
		return p.capture(p.hostVariable(obj), obj.Name())
	case v.host != nil || erased(v.typ):
	case v.owner != p.fn: // it lives in a caller
		p.require(v.subject, captured|plain|whole|everything|used)
		p.use(&param{name: v.name, typ: p.typ(v.typ), pass: byReference, owner: v.owner})
	case v.frame != p.fn.frame:
		p.require(v.subject, captured)
	}
	return v
}

// synthetic returns an identifier that stands for v.
func (p *printer) synthetic(v *variable) *ast.Ident {
	id := &ast.Ident{NamePos: p.pos, Name: v.name}
	p.kernel.synthetic[id] = v
	return id
}

// standIn returns an identifier that stands for an expression which is already printed.
func (p *printer) standIn(x expr, t types.Type) *ast.Ident {
	return p.synthetic(&variable{typ: t, place: func(need) expr { return x }})
}

// shared reports whether a call may change v.
func (p *printer) shared(v *variable) bool {
	return v.host == nil && (p.has(v.subject, addressed) || p.has(v.subject, assigned) && p.has(v.subject, captured))
}

// steady reports whether a variable keeps its first value, so that it can be a name for that.
func (p *printer) steady(s subject) bool { return !p.has(s, assigned|addressed|plain) }

// variable returns v for the given use.
func (p *printer) variable(v *variable, n need) expr {
	if v.place != nil {
		return v.place(n)
	}
	if isA[*types.Array](v.typ) && n&indexed == 0 {
		n |= whole
	}
	if isSlice(v.typ) && n&addressed != 0 {
		n |= everything
	}
	p.require(v.subject, n&^indexed)
	if v.pointee != nil {
		return p.addressOf(v.pointee(used|addressed), elem(v.typ))
	}
	p.fx.varies = p.fx.varies || p.has(v.subject, assigned|addressed)
	p.fx.reads = p.fx.reads || p.shared(v) && n&used != 0
	return expr{text: v.name, memory: p.shared(v)}
}

// newVariable makes obj known, under a new name. It reports whether it has been declared elsewhere,
// since a pointer to it outlives its block.
func (p *printer) newVariable(obj types.Object) (v *variable, hoisted bool) {
	v = &variable{subject: subject{pos: obj.Pos()}, typ: p.concrete(obj.Type()), owner: p.fn, frame: p.fn.frame}
	p.fn.vars[obj] = v
	switch life := p.lifeOf(obj.Pos()); {
	case erased(v.typ):
		v.place = func(need) expr { return atom("go::none{}") }
	case life == inBlock:
		v.name = p.localName(obj.Name())
	default:
		p.require(v.subject, plain|whole|everything)
		pm := p.hoist(life, obj.Name(), p.typ(v.typ), p.alignas(v.typ)+p.attributes(v.subject))
		v.name, v.owner = p.use(pm).text, pm.owner
		return v, true
	}
	return v, false
}

// declarator returns the type of v, and its name with the bounds of a C array.
func (p *printer) declarator(v *variable) (typ, name string) {
	switch t := v.typ; {
	case isSlice(t):
		return p.sliceType(t, p.needs[v.subject]), v.name
	case isA[*types.Signature](t) && p.steady(v.subject) && !p.dynamic(t):
		return "auto", v.name
	case p.has(v.subject, whole):
		return p.typ(t), v.name
	}
	t, bounds := dimensions(v.typ)
	return p.typ(t), v.name + subscripts(bounds)
}

// dimensions takes an array type apart, as far as C arrays can stand for it.
func dimensions(t types.Type) (_ types.Type, bounds []string) {
	for isA[*types.Array](t) && !isVector(t) {
		bounds = append(bounds, fmt.Sprint(max(1, t.Underlying().(*types.Array).Len())))
		t = elem(t)
	}
	return t, bounds
}

func subscripts(bounds []string) string {
	return when(len(bounds) > 0, "["+strings.Join(bounds, "][")+"]")
}

// attributes returns what stands before the type of a variable.
func (p *printer) attributes(s subject) string {
	return when(!p.has(s, used|addressed), "[[maybe_unused]] ") + p.notes[s]
}

// alignas returns the alignment of an array that sim.Load4 or Store4 may be given.
func (p *printer) alignas(t types.Type) string {
	return when(p.flagged("vectors") && isA[*types.Array](t), "alignas(16) ")
}

// declare prints the declaration of obj, whose value is zero if that is nil.
func (p *printer) declare(obj types.Object, value ast.Expr) {
	s, t := subject{pos: obj.Pos()}, p.concrete(obj.Type())
	if value == nil && isA[*types.Signature](t) {
		p.require(s, plain)
	}
	if value != nil && p.steady(s) && p.declareAlias(obj, value) {
		return
	}
	first := "{}"
	switch literal, _ := ast.Unparen(value).(*ast.CompositeLit); {
	case erased(t):
		p.discard(value)
	case value == nil && isSlice(t):
		first = p.pack(p.nilView(), t, p.needs[s]).text
	case value == nil && !isAggregate(t):
		first = p.zero(t).text
	case value == nil:
	case literal != nil && isA[*types.Array](t) && !isAggregate(elem(t)) && !isVector(t) && !p.has(s, whole):
		first = folded("{", p.elements(literal), "}")
	default:
		p.require(s, whole)
		first = p.converted(value, t, p.needs[s]).implicit().text
	}
	v, hoisted := p.newVariable(obj)
	typ, name := p.declarator(v)
	switch align := when(p.has(s, addressed), p.alignas(t)); {
	case erased(t):
	case hoisted:
		p.emit(name + " = " + first + ";")
	default:
		p.emit(align + p.attributes(s) + declaration(typ, name) + " = " + first + ";")
	}
}

// declareAlias declares a variable that never changes as a name for a constant or for new memory, if it is one.
func (p *printer) declareAlias(obj types.Object, value ast.Expr) bool {
	v := &variable{subject: subject{pos: obj.Pos()}, typ: p.concrete(obj.Type()), owner: p.fn, frame: p.fn.frame}
	switch kind := p.allocator(value); {
	case kind == "Local" && !p.carved():
		v.pointee = p.local(ast.Unparen(value).(*ast.CallExpr), obj.Name())
	case kind == "LocalSlice" && !p.carved(), kind == "make":
		v.view = p.allocate(ast.Unparen(value), obj.Name(), v.subject)
	case p.usesConst(value) && p.symbolic(value):
		v.constant = p.spell(value, true)
		first := p.spell(value, false).text
		v.name = p.localName(obj.Name())
		p.emit(p.attributes(v.subject) + "constexpr " + p.typ(v.typ) + " " + v.name + " = " + first + ";")
	default:
		return false
	}
	p.fn.vars[obj] = v
	return true
}

// temporary holds the value of x in a new constant.
func (p *printer) temporary(hint string, x expr) expr {
	name := p.localName(hint)
	p.emit("const auto " + name + " = " + x.text + ";")
	return atom(name)
}

// storage declares memory that an expression at pos makes, and returns its name. bounds are those of a C array.
func (p *printer) storage(pos token.Pos, hint, typ, bounds, first string, s subject) string {
	prefix := when(p.flagged("vectors"), "alignas(16) ") + p.attributes(s)
	life := p.lifeOf(pos)
	if life == inBlock && p.fn.frame.wrapped == 0 {
		name := p.localName(hint)
		p.emit(prefix + declaration(typ, name+bounds) + " = " + first + ";")
		return name
	}
	if bounds != "" {
		typ, first = fmt.Sprintf("go::array<%s, %s>", typ, bounds[1:len(bounds)-1]), "{"+first+"}"
	}
	name := p.use(p.hoist(max(life, inFunction), hint, typ, prefix)).text
	p.emit(name + " = " + first + ";")
	p.fn.writes = p.fn.writes || life == inKernel
	return name + when(bounds != "", ".data")
}

// mergeDeclarations joins the declarations from line i on, where they have one type.
func (p *printer) mergeDeclarations(i int) {
	split := func(line string) (typ, rest string) {
		left, _, _ := strings.Cut(line, " = ")
		n := strings.LastIndex(left, " ")
		if n < 0 || strings.Contains(left, "auto") || strings.ContainsAny(left, "&(") || strings.Contains(line, "\n") {
			return "", ""
		}
		return line[:n], line[n+1:]
	}
	for ; i+1 < len(p.lines); i++ {
		typ, _ := split(p.lines[i])
		next, rest := split(p.lines[i+1])
		if typ != "" && typ == next && len(p.lines[i])+len(rest) < maxColumns-10 && !strings.ContainsAny(typ, "+-[") {
			p.lines[i] = strings.TrimSuffix(p.lines[i], ";") + ", " + rest
			p.lines = slices.Delete(p.lines, i+1, i+2)
			i--
		}
	}
}
