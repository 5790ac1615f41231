package tocpp

// This file finds the variables to which a pointer outlives their block or their function.
//
// In Go such a variable lives on, and in C++ it does not. The search follows the pointer through go/ssa's values,
// through the variables that come to hold it, and into the functions that are given it.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A life says where memory must be declared.
type life uint8

const (
	inBlock    life = iota // where Go has it
	inFunction             // at the top of its function
	inKernel               // at the top of the kernel, which passes it down. Each call has its own, since none recurs
)

// lifeOf returns the life of the memory that is made at pos.
func (p *printer) lifeOf(pos token.Pos) (l life) {
	for _, origin := range p.fn.allocations[pos] {
		f := &flow{printer: p, home: origin.Parent(), seen: make(map[holder]bool)}
		f.follow(origin, 0, nil)
		switch {
		case f.escapes && (!p.fn.kernel || p.fn.frame != p.kernel.top):
			l = inKernel
		case (f.escapes || f.kept || f.last > p.fn.frame.end) && p.fn.frame.depth > 0:
			l = max(l, inFunction)
		}
	}
	for fn := p.fn; l == inKernel && fn != nil; fn = fn.caller {
		if fn.frame.lambda { // whose calls would share it
			p.pos = pos
			p.refuse("memory that outlives its function, under a func literal", "return the value, or let the caller pass the memory in")
		}
	}
	return l
}

// hoist declares memory that does not live in its block, and returns it as a parameter of those who use it.
// Its declaration has the given attributes.
func (p *printer) hoist(l life, hint, typ, attributes string) *param {
	pm, top := &param{typ: typ, pass: byReference, owner: p.fn}, p.fn.frame
	if l == inKernel {
		pm.name, pm.owner, top = p.paramName(hint), p.kernel.root, p.kernel.top
		p.require(subject{pos: pm.owner.pos, name: pm.name}, used)
	} else {
		pm.name = p.lastingName(hint)
	}
	top.hoisted = append(top.hoisted, attributes+declaration(typ, pm.name)+";")
	return pm
}

// allocations returns the memory that fn and its literals make and may point to, by position.
func allocations(fn *ssa.Function) map[token.Pos][]ssa.Value {
	all := make(map[token.Pos][]ssa.Value)
	for in := range instructions(fn) {
		switch v := in.(type) {
		case *ssa.Alloc:
			all[v.Pos()] = append(all[v.Pos()], v)
		case *ssa.MakeSlice:
			all[v.Pos()] = append(all[v.Pos()], v)
		}
	}
	return all
}

// instructions yields those of fn and of its literals.
func instructions(fn *ssa.Function) func(func(ssa.Instruction) bool) {
	return func(yield func(ssa.Instruction) bool) {
		for todo := []*ssa.Function{fn}; len(todo) > 0; todo = append(todo[1:], todo[0].AnonFuncs...) {
			for _, b := range todo[0].Blocks {
				if slices.ContainsFunc(b.Instrs, func(in ssa.Instruction) bool { return !yield(in) }) {
					return
				}
			}
		}
	}
}

// A flow is the search for one allocation.
type flow struct {
	*printer
	home *ssa.Function
	seen map[holder]bool

	last    token.Pos // of its uses in home
	kept    bool      // it is stored, or chosen at run time
	escapes bool
}

// A holder is a value that reaches the allocation after a number of loads, within a call.
type holder struct {
	ssa.Value
	loads int
	call  *ssa.Call
}

// maxLoads bounds the chains of variables that hold pointers to each other.
const maxLoads = 4

// follow goes on from a value, which is in the function that the last of calls has entered, if there are any.
func (f *flow) follow(v ssa.Value, loads int, calls []*ssa.Call) {
	h := holder{v, loads, nil}
	if len(calls) > 0 {
		h.call = calls[len(calls)-1]
	}
	if f.seen[h] || loads < 0 || loads > maxLoads || !pointers(v.Type()) || v.Referrers() == nil {
		return
	}
	f.seen[h] = true
	for _, user := range *v.Referrers() {
		if user.Parent() == f.home {
			f.last = max(f.last, user.Pos())
		}
		switch user := user.(type) {
		case *ssa.Store:
			if user.Val == v {
				f.store(user.Addr, loads+1, calls)
			}
		case *ssa.Return:
			if h.call != nil && h.call.Parent() != user.Parent() {
				f.follow(h.call, loads, calls[:len(calls)-1])
			}
			f.escapes = f.escapes || user.Parent() == f.home
		case *ssa.UnOp:
			f.follow(user, loads-1, calls)
		case *ssa.Call:
			f.call(user, v, loads, calls)
		case *ssa.MakeClosure:
			if user.Parent() != f.home || !copiesCaptures(f.home.Signature.Results()) || !f.steady(subject{pos: v.Pos()}) || loads > 0 {
				f.follow(user, loads, calls)
			}
			f.follow(user.Fn.(*ssa.Function).FreeVars[slices.Index(user.Bindings, v)], loads, calls)
		case *ssa.Phi:
			f.kept = f.kept || user.Parent() == f.home
			f.follow(user, loads, calls)
		case ssa.Value:
			f.follow(user, loads, calls)
		}
	}
}

// store goes on from the memory that the pointer p leads to.
func (f *flow) store(p ssa.Value, loads int, calls []*ssa.Call) {
	f.kept = true
	switch p := p.(type) {
	case *ssa.Alloc, *ssa.MakeSlice:
		f.follow(p, loads, calls)
	case *ssa.FieldAddr:
		f.store(p.X, loads, calls)
	case *ssa.IndexAddr:
		f.store(p.X, loads, calls)
	case *ssa.Slice:
		f.store(p.X, loads, calls)
	case *ssa.Parameter:
		if n := len(calls) - 1; n >= 0 && p.Parent().Parent() == nil {
			f.store(calls[n].Call.Args[slices.Index(p.Parent().Params, p)], loads, calls[:n])
			return
		}
		f.escapes = true
	case *ssa.FreeVar:
		f.escapes = f.escapes || p.Parent() == f.home
		f.follow(p, loads, calls)
	default: // memory that is chosen at run time
		f.escapes = true
	}
}

// call goes on from a call that has v among its operands.
func (f *flow) call(call *ssa.Call, v ssa.Value, loads int, calls []*ssa.Call) {
	callee := call.Call.StaticCallee()
	if callee != nil {
		callee, _ = f.kernel.Newest(callee) // a fault is reported when the call is printed
	}
	if callee == nil || callee.Blocks == nil || call.Call.Value == v || slices.Contains(calls, call) {
		f.follow(call, loads, calls)
		return
	}
	for i, arg := range call.Call.Args {
		if arg == v {
			f.follow(callee.Params[i], loads, append(slices.Clip(calls), call))
		}
	}
}

// pointers reports whether a value of type t may point to something.
func pointers(t types.Type) bool {
	return holds(t, func(t types.Type) bool { return isA[*types.Pointer](t) || isSlice(t) || isA[*types.Signature](t) })
}

// holds reports whether t, or a field or an element of it, is of a kind.
func holds(t types.Type, kind func(types.Type) bool) bool {
	part := func(v *types.Var) bool { return holds(v.Type(), kind) }
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), part)
	case *types.Tuple:
		return slices.ContainsFunc(slices.Collect(u.Variables()), part)
	case *types.Array:
		return kind(t) || holds(u.Elem(), kind)
	}
	return kind(t)
}

// copiesCaptures reports whether the lambdas of a function capture by value, since it may return them.
func copiesCaptures(results *types.Tuple) bool { return holds(results, isA[*types.Signature]) }
