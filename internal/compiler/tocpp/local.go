package tocpp

// This file prints local memory. Each variable is a __shared__ one in CUDA and a local_accessor in SYCL, unless those
// cannot give it the size or the alignment that it needs. Then all are carved from one block of bytes.

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"lanebook/internal/compiler/ir"
)

// maxStaticShared is CUDA's limit on __shared__ variables, less room for those of our group algorithms.
const maxStaticShared = 47 << 10

// A local is the memory of one call of sim.Local or LocalSlice.
type local struct {
	name  string
	param *param // in SYCL
}

type localKey struct {
	pos token.Pos
	v   *ir.Var
}

func (p *printer) carved() bool {
	return p.flagged("carved") || p.dialect == SYCL && p.flagged("vectors") ||
		p.dialect == CUDA && p.kernel.Kernel.LocalBytes() > maxStaticShared
}

// carve returns a pointer to the place of a call's variable in the block.
func (p *printer) carve(e *ast.CallExpr) expr {
	k, t := p.kernel, elem(p.typeOf(e))
	p.inMemory(t, make(map[string]bool))
	var start expr
	if p.dialect == CUDA {
		start = atom(p.global("shared", "", func(name string) {
			p.sharedVars = append(p.sharedVars, "extern __shared__ __align__(16) char "+name+"[];")
		}))
	} else {
		if k.pool == nil {
			k.pool = p.accessor("shared", "go::vec<uint32_t, 4>", []string{fmt.Sprint(max(1, (k.Kernel.LocalBytes()+15)/16))})
		}
		start = atom("reinterpret_cast<char *>(&" + p.use(k.pool).text + "[0])")
	}
	if o, _ := p.fact(e, -1); o.Var != nil && o.Var.Base > 0 {
		start = infix(start, token.ADD, p.small(int(o.Var.Base)))
	}
	return p.invoke("reinterpret_cast<"+pointerTo(p.typ(t))+">", start)
}

// accessor returns a new local_accessor.
func (p *printer) accessor(name, typ string, bounds []string) *param {
	pm := &param{name: p.paramName(name), pass: byConstReference}
	pm.typ = "sycl::local_accessor<" + typ + when(len(bounds) > 1, fmt.Sprint(", ", len(bounds))) + ">"
	pm.setup = fmt.Sprintf("%s %s(sycl::range<%d>(%s)", pm.typ, pm.name, len(bounds), strings.Join(bounds, ", "))
	return pm
}

// localMemory declares the memory of a call, unless it has been, and returns the function that names it.
// It is an array with the given bounds, or without any a single value.
func (p *printer) localMemory(e *ast.CallExpr, name, typ string, bounds []string) func() expr {
	p.inMemory(elem(p.typeOf(e)), make(map[string]bool))
	o, _ := p.fact(e, -1)
	key := localKey{e.Lparen, o.Var}
	l, s := p.kernel.locals[key], subject{pos: e.Lparen}
	cuda := func(name string) string {
		return when(p.flagged("vectors"), "alignas(16) ") + p.attributes(s) + "__shared__ " + declaration(typ, name+subscripts(bounds)) + ";"
	}
	switch {
	case o.Var != nil && p.steering(o.Var) != "":
		return p.steeredLocal(name, p.steering(o.Var)+declaration(typ, "value"+subscripts(bounds))+";", key)
	case p.dialect == CUDA && p.fn.kernel:
		name = p.localName(name)
		p.emit(cuda(name))
		return func() expr { return atom(name) }
	case l != nil:
	case p.dialect == CUDA: // however many copies its function has, they share it
		l = &local{name: p.global(name, fmt.Sprint(key), func(name string) { p.sharedVars = append(p.sharedVars, cuda(name)) })}
	case len(bounds) == 0:
		l = &local{param: p.accessor(name, typ, []string{"1"})}
	default:
		l = &local{param: p.accessor(name, typ, bounds)}
	}
	p.kernel.locals[key] = l
	return func() expr {
		if l.param == nil {
			return atom(p.outer(l.name))
		}
		return atom(p.use(l.param).text + when(len(bounds) == 0, "[0]"))
	}
}

// local returns the function that gives the variable of a call of sim.Local.
func (p *printer) local(e *ast.CallExpr, name string) func(need) expr {
	s, t := subject{pos: e.Lparen}, elem(p.typeOf(e))
	element, bounds := dimensions(t)
	if p.has(s, whole) || len(bounds) > 3 && p.dialect != CUDA {
		element, bounds = t, nil
	}
	place := p.localMemory(e, name, p.typ(element), bounds)
	return func(n need) expr {
		if n&indexed == 0 {
			n |= whole
		}
		p.require(s, n&^indexed)
		return place()
	}
}

// localSlice returns the function that views the memory of a call of sim.LocalSlice.
func (p *printer) localSlice(e *ast.CallExpr, name string) func(need) view {
	t := elem(p.typeOf(e))
	if p.carved() {
		n := p.small(int(p.static(e, 0)))
		data := p.carve(e)
		return func(need) view { return view{data: data, length: n, capacity: n} }
	}
	size, n := p.size(e, 1, 0, true)
	room := size
	if o, _ := p.fact(e, -1); o.Var != nil && o.Var.Size != n*sizeof(t) { // another call asks for more, or none can run
		room = p.small(int(o.Var.Size / max(1, sizeof(t))))
	}
	place := p.localMemory(e, name, p.typ(t), []string{atLeastOne(room)})
	return func(n need) view {
		p.require(subject{pos: e.Lparen}, use(n))
		if n&lengthAlone != 0 {
			return view{length: size, capacity: size}
		}
		v := view{data: place(), length: size, capacity: size}
		if p.dialect != CUDA {
			v.self, v.data = v.data, prefix("&", v.data.member("[0]"))
		}
		return v
	}
}
