package tocpp

// This file turns the host's variables into the kernel's parameters, and prints their values for the driver.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// maxParamBytes is CUDA's limit on a kernel's parameters, from its programming guide.
const maxParamBytes = 32764

// hostVariable returns the copy of a variable that the current function does not declare.
func (p *printer) hostVariable(obj *types.Var) *fromgo.Variable {
	code := p.fn.code
	if i := slices.IndexFunc(code.FreeVars, func(v *ssa.FreeVar) bool { return v.Pos() == obj.Pos() }); i >= 0 {
		return p.fn.closure.Free[i]
	}
	if pkg := code.Prog.Package(obj.Pkg()); pkg != nil && obj.Parent() == obj.Pkg().Scope() {
		if host := p.kernel.Global(pkg.Var(obj.Name())); host != nil {
			return host
		}
	}
	p.refuse("the variable "+diag.Spelled(obj.Name()), "leave out the code that the kernel cannot reach")
	return nil
}

// capture returns the variable for a copy of the host's. Its parameters are made when they are first used.
func (p *printer) capture(host *fromgo.Variable, name string) *variable {
	v := p.kernel.captures[host]
	if v != nil {
		return v
	}
	v = &variable{subject: subject{host: host}, name: name, typ: host.Type}
	p.kernel.captures[host] = v
	var own *param
	v.place = func(n need) expr {
		p.require(v.subject, n&addressed)
		switch t := v.typ; {
		case erased(t):
			return p.zero(t)
		case isSlice(t) || isA[*types.Signature](t):
			p.refuse("a pointer to the captured variable "+diag.Spelled(v.name), "copy it to a variable of the kernel first")
		case p.has(v.subject, fixed) && !p.has(v.subject, addressed):
			return atom(p.declareConstant(v.name, p.typ(t), atom(p.literal(host, 0, t)), token.NoPos))
		case own == nil:
			own = p.newParam(v)
		}
		return p.use(own)
	}
	if isSlice(v.typ) {
		v.view = p.capturedSlice(v)
	}
	return v
}

// newParam returns the parameter for a captured variable that is no slice.
func (p *printer) newParam(v *variable) *param {
	t := v.typ
	pm := &param{name: p.paramName(v.name), typ: p.typ(t), arg: func() string { return p.literal(v.host, 0, t) }}
	if isAggregate(t) {
		pm.pass = byConstReference
	}
	if p.kernel.bytes += sizeof(t); p.kernel.bytes > maxParamBytes {
		p.refuse(fmt.Sprintf("a kernel that captures more than %d bytes", maxParamBytes), "put "+diag.Spelled(v.name)+" in USM")
	}
	if !holds(t, p.patched) {
		return pm
	}
	// The host cannot give a func value or a string, so the kernel puts those in a copy.
	given := *pm
	given.name, pm.arg = p.paramName(v.name+"_data"), nil
	p.kernel.patches = append(p.kernel.patches, func() {
		p.emit(pm.typ + " " + pm.name + " = " + p.use(&given).text + ";")
		p.patch(atom(pm.name), v.host, 0, t)
	})
	return pm
}

// patched reports whether t is a func type that the kernel calls, or a string and it reads some from structs or arrays.
func (p *printer) patched(t types.Type) bool {
	return isA[*types.Signature](t) && p.flagged(signatureKey(t)) || is(t, types.IsString) && p.flagged("strings")
}

// patch assigns the func values and strings in the part x of a captured variable.
func (p *printer) patch(x expr, host *fromgo.Variable, offset int64, t types.Type) {
	if !holds(t, p.patched) {
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, at := range offsets(u) {
			p.patch(x.member("."+p.structOf(t).fields[i]), host, offset+at, u.Field(i).Type())
		}
	case *types.Array:
		for i := range u.Len() {
			p.patch(x.member(fmt.Sprintf("[%d]", i)), host, offset+i*sizeof(u.Elem()), u.Elem())
		}
	default:
		switch link := linkAt(host, offset); {
		case link == nil:
		case link.Text != nil:
			p.emit(x.text + " = " + p.pack(p.textView(*link.Text), t, 0).text + ";")
		case p.flagged("calls " + signatureKey(t)):
			p.emit(x.text + " = " + p.funcValue(p.hosted(link.Func, nil), t).text + ";")
		default:
			p.emit(x.text + ".code = -1;")
		}
	}
}

func linkAt(host *fromgo.Variable, offset int64) *fromgo.Link {
	if i := slices.IndexFunc(host.Links, func(l fromgo.Link) bool { return l.Offset == offset }); i >= 0 {
		return &host.Links[i]
	}
	return nil
}

// capturedSlice returns the function that views a captured slice. Each part is a parameter of its own.
func (p *printer) capturedSlice(v *variable) func(need) view {
	var params [3]*param
	part := func(i int) expr {
		if link := linkAt(v.host, 0); i == 0 && p.dialect == CUDA && link != nil && p.kernel.Constant(link.Host) {
			return p.table(v, link)
		}
		if params[i] == nil && i == 0 {
			typ := p.sliceType(v.typ, p.needs[v.subject]&written)
			params[0] = &param{name: p.paramName(v.name), typ: typ, arg: func() string { return p.pointer(v.host, 0, typ, v.typ) }}
		} else if params[i] == nil {
			params[i] = &param{name: p.paramName(v.name + [...]string{1: "_len", 2: "_cap"}[i]), typ: "Int", arg: func() string {
				return p.literal(v.host, 8*int64(i), types.Typ[types.Int])
			}}
		}
		return atom(p.use(params[i]).text)
	}
	return func(n need) (parts view) {
		p.require(v.subject, n&written)
		if n&lengthAlone == 0 {
			parts.data = part(0)
		}
		if n&length != 0 {
			parts.length = part(1)
		}
		if n&capacity != 0 {
			parts.capacity = part(2)
		}
		return parts
	}
}

// table returns the __constant__ array for a captured slice of constant memory.
func (p *printer) table(v *variable, link *fromgo.Link) expr {
	t, n := elem(v.typ), ir.Decode(ir.I64, v.host.Bytes[16:])
	p.inMemory(t, make(map[string]bool))
	typ := p.typ(t)
	return atom(p.global(v.name, fmt.Sprint(typ, link.Host, n), func(name string) {
		p.sharedVars = append(p.sharedVars, fmt.Sprintf("// Fill it with cudaMemcpyToSymbol before the launch.\nalignas(16) __constant__ %s;",
			declaration(typ, fmt.Sprintf("%s[%d]", name, max(n, 1)))))
		p.kernel.tables = append(p.kernel.tables, Table{name, p.address(link.Host)})
	}))
}

// pointer returns the value of a pointer, or of a slice's, whose Go type is t.
func (p *printer) pointer(host *fromgo.Variable, offset int64, typ string, t types.Type) string {
	link := linkAt(host, offset)
	if link == nil {
		return "nullptr"
	}
	if isA[*types.Pointer](t) && alignment(elem(t)) > 1 {
		p.flag("unaligned")
	}
	p.inMemory(elem(t), make(map[string]bool))
	return "(" + typ + ")" + p.address(link.Host)
}

// literal returns the value of type t at an offset in a captured variable, as the host's C++.
func (p *printer) literal(host *fromgo.Variable, offset int64, t types.Type) string {
	if k := scalar(t); k != ir.Void {
		return p.number(t, ir.Decode(k, host.Bytes[offset:])).text
	}
	zero := !slices.ContainsFunc(host.Bytes[offset:][:sizeof(t)], func(b byte) bool { return b != 0 })
	if erased(t) || isA[*types.Signature](t) || is(t, types.IsString) || zero && !pointers(t) {
		return "{}"
	}
	var parts []string
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return p.pointer(host, offset, p.typ(t), t)
	case *types.Slice:
		parts = []string{p.pointer(host, offset, p.sliceType(t, written), t)}
		for _, at := range []int64{8, 16} {
			parts = append(parts, p.literal(host, offset+at, types.Typ[types.Int]))
		}
	case *types.Struct:
		for i, at := range offsets(u) {
			parts = append(parts, p.literal(host, offset+at, u.Field(i).Type()))
		}
	case *types.Array:
		for i := range u.Len() {
			parts = append(parts, p.literal(host, offset+i*sizeof(u.Elem()), u.Elem()))
		}
		return folded("{{", parts, "}}")
	default:
		half := map[int64]types.Type{8: types.Typ[types.Float32], 16: types.Typ[types.Float64]}[sizeof(t)]
		parts = []string{p.literal(host, offset, half), p.literal(host, offset+sizeof(half), half)}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// bind makes a parameter of the kernel's function stand for a captured variable.
func (p *printer) bind(id *ast.Ident, v *variable) {
	obj := p.fn.info.Defs[id]
	s := subject{pos: obj.Pos()}
	if !p.steady(s) && !erased(v.typ) {
		p.declare(obj, p.synthetic(v))
		return
	}
	v.name = obj.Name()
	alias := *v
	alias.place = func(n need) expr {
		p.require(s, n&(assigned|addressed))
		return v.place(n)
	}
	p.fn.vars[obj] = &alias
}
