package tocpp

// This file finds the function that an expression stands for, where that is known at submission.

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/fromgo"
)

// A target is a known function. The zero target is a nil func.
type target struct {
	code     *ssa.Function   // if it has a body
	library  *types.Func     // if it is compiled
	closure  *fromgo.Closure // of a literal that the host has evaluated
	receiver ast.Expr        // of a method value
	name     string          // may be ""
	known    string          // the parameter by which it is known, if it has no name
}

func (t target) exists() bool { return t.code != nil || t.library != nil }

// callee returns the function that e stands for: a declared one, a method, or a func value that the host has made.
func (p *printer) callee(e ast.Expr) (target, bool) {
	e = ast.Unparen(e)
	if t := p.typeOf(e); t == nil || !isA[*types.Signature](t) {
		return target{}, false
	}
	if host, offset, ok := p.hostPlace(e); ok {
		if link := linkAt(host, offset); link != nil {
			return p.hosted(link.Func, p.holder(e)), true
		}
		return target{}, true
	}
	switch generic := e.(type) {
	case *ast.IndexExpr:
		e = generic.X
	case *ast.IndexListExpr:
		e = generic.X
	}
	if id := p.identifier(e); id != nil {
		obj, ok := p.fn.info.Uses[id].(*types.Func)
		if !ok {
			return target{}, false
		}
		return p.declared(obj, p.concreteList(p.fn.info.Instances[id].TypeArgs)), true
	}
	if selector, ok := e.(*ast.SelectorExpr); ok && p.fn.info.Selections[selector].Kind() != types.FieldVal {
		return p.method(selector), true
	}
	return target{}, false
}

// holder returns the variable or field that e is, or nil.
func (p *printer) holder(e ast.Expr) *types.Var {
	if selector, ok := e.(*ast.SelectorExpr); ok {
		e = selector.Sel
	}
	id, _ := e.(*ast.Ident)
	v, _ := p.fn.info.Uses[id].(*types.Var)
	return v
}

// hostPlace returns the captured variable of which e is all or a fixed part, and the offset of that.
func (p *printer) hostPlace(e ast.Expr) (host *fromgo.Variable, offset int64, ok bool) {
	if id := p.identifier(e); id != nil {
		if v := p.lookup(id); v != nil && v.host != nil {
			return v.host, 0, true
		}
		return nil, 0, false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		s, direct := p.typeOf(e.X).Underlying().(*types.Struct)
		if selection := p.fn.info.Selections[e]; direct && selection.Kind() == types.FieldVal && len(selection.Index()) == 1 {
			host, offset, ok = p.hostPlace(e.X)
			offset += offsets(s)[selection.Index()[0]]
		}
	case *ast.IndexExpr:
		if i, constant := p.integer(e.Index); constant && isA[*types.Array](p.typeOf(e.X)) {
			host, offset, ok = p.hostPlace(e.X)
			offset += i * sizeof(p.typeOf(e))
		}
	}
	return host, offset, ok
}

// hosted returns the target of a func value that the host has made, and that a variable may hold.
// A literal is named for that, or for the function that made it, since a parameter's name says little.
func (p *printer) hosted(closure *fromgo.Closure, holder *types.Var) target {
	code, name, known := closure.Code, "", ""
	if holder != nil {
		known = holder.Name()
		name = when(holder.Kind() != types.ParamVar, known)
	}
	if code == nil {
		p.refuse("a function that compiled code made", "write it in the notebook")
	}
	if code.Parent() != nil {
		maker := functionName(code.Parent())
		return target{code: code, closure: closure, name: cmp.Or(name, when(maker != "main", maker)), known: known}
	}
	if wrapped := wrappedBy(code); wrapped != nil {
		if !types.Identical(paramTypes(wrapped.Signature)[0], slices.Concat(freeTypes(code), paramTypes(code.Signature))[0]) {
			p.refuse("this method expression", "use a func literal that calls the method")
		}
		code = wrapped
	}
	t := p.resolve(code)
	t.name, t.known = cmp.Or(t.name, name), known
	if len(closure.Free) > 0 {
		t.receiver = p.synthetic(p.capture(closure.Free[0], closure.Free[0].Name))
	}
	return t
}

func freeTypes(fn *ssa.Function) (all []types.Type) {
	for _, v := range fn.FreeVars {
		all = append(all, v.Type())
	}
	return all
}

// wrappedBy returns the method that go/ssa's function for a method value or a method expression calls, or nil.
func wrappedBy(fn *ssa.Function) *ssa.Function {
	if fn.Syntax() == nil {
		for in := range instructions(fn) {
			if call, ok := in.(*ssa.Call); ok && call.Call.StaticCallee() != nil {
				return call.Call.StaticCallee()
			}
		}
	}
	return nil
}

// resolve returns the target for the newest definition of fn.
func (p *printer) resolve(fn *ssa.Function) target {
	fn, fault := p.kernel.Newest(fn)
	if fault != nil {
		panic(fault)
	}
	if fn.Blocks == nil {
		return target{library: fn.Object().(*types.Func)}
	}
	return target{code: fn, name: functionName(fn)}
}

// declared returns the target for a function or method. It is found among those that go/ssa has made for the current
// function, and is nil if that has no use for it.
func (p *printer) declared(obj *types.Func, typeArgs []types.Type) target {
	if obj.Pkg().Path() == fromgo.SimPath {
		return target{library: obj}
	}
	for in := range instructions(p.fn.code) {
		for _, operand := range in.Operands(nil) {
			fn, ok := (*operand).(*ssa.Function)
			if !ok {
				continue
			}
			fn = cmp.Or(wrappedBy(fn), fn)
			own, _ := fn.Object().(*types.Func)
			if own != nil && own.Origin() == obj.Origin() && spellings(fn.TypeArgs()) == spellings(typeArgs) {
				return p.resolve(fn)
			}
		}
	}
	return target{}
}

// method returns the target of a method value or a method expression.
func (p *printer) method(e *ast.SelectorExpr) target {
	obj, path := p.selection(e)
	method, path := obj.(*types.Func), path[:len(path)-1]
	have, want := p.typeOf(e.X), method.Signature().Recv().Type()
	for _, i := range path {
		have = structUnder(have).Field(i).Type()
	}
	if types.IsInterface(have) {
		p.refuse("interfaces", "leave out the code that the kernel cannot reach")
	}
	named := have
	if isA[*types.Pointer](have) {
		named = elem(have)
	}
	t := p.declared(method, p.concreteList(types.Unalias(named).(*types.Named).TypeArgs()))
	adapted := len(path) > 0 || isA[*types.Pointer](have) != isA[*types.Pointer](want)
	switch {
	case p.fn.info.Selections[e].Kind() == types.MethodExpr && adapted:
		p.refuse("this method expression", "use a func literal that calls the method")
	case p.fn.info.Selections[e].Kind() == types.MethodExpr:
	case !adapted || erased(want):
		t.receiver = e.X
	case isA[*types.Pointer](want) && !isA[*types.Pointer](have):
		t.receiver = p.synthetic(&variable{typ: types.NewPointer(have), place: func(need) expr {
			x, _ := p.fields(e.X, path, addressed)
			return p.addressOf(x, have)
		}})
	case isA[*types.Pointer](have) && !isA[*types.Pointer](want):
		t.receiver = p.synthetic(&variable{typ: named, place: func(n need) expr {
			x, _ := p.fields(e.X, path, used)
			return p.access(prefix("*", x), n)
		}})
	default:
		t.receiver = p.synthetic(&variable{typ: have, place: func(n need) expr {
			x, _ := p.fields(e.X, path, n)
			return x
		}})
	}
	return t
}
