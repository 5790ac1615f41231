package tocpp

// This file prints func values.
//
// SYCL has no pointers to functions. A func value is a lambda, and a function that takes one is a template, as long as
// each variable of its type holds just one function. Otherwise the type is dynamic: it becomes a struct with the
// number of a function and pointers to what that captures, and a call switches on the number.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A sumType is the struct for a dynamic func type.
type sumType struct {
	name, result string
	params, args []string
	cases        []string          // the call for each number, from 1
	calls        map[*sumType]bool // what those dispatch on in turn
	pos          token.Pos
}

func signatureKey(t types.Type) string {
	sig := t.Underlying().(*types.Signature)
	key := "func"
	for _, t := range paramTypes(sig) {
		key += " " + spelling(t)
	}
	for v := range sig.Results().Variables() {
		key += ", " + spelling(v.Type())
	}
	return key
}

func (p *printer) dynamic(t types.Type) bool { return p.flagged(signatureKey(t)) }

// sumOf makes a func type dynamic, and returns its struct.
func (p *printer) sumOf(sig *types.Signature) *sumType {
	key := signatureKey(sig)
	p.flag(key)
	if sum := p.sums[key]; sum != nil {
		p.outer(sum.name)
		return sum
	}
	sum := &sumType{name: p.global("Func", key, func(string) {}), calls: make(map[*sumType]bool), pos: p.pos}
	p.sums[key] = sum
	p.defining = append(p.defining, nil)
	for i, t := range paramTypes(sig) {
		if !erased(t) {
			sum.args = append(sum.args, fmt.Sprint("a", i))
			sum.params = append(sum.params, declaration(p.pointee(t), fmt.Sprint("a", i)))
		}
	}
	sum.result = p.results(sig.Results())
	slots := 0
	for p.flagged(fmt.Sprint(key, " captures ", slots)) {
		slots++
	}
	p.types = append(p.types, commented("A value of the type "+types.TypeString(sig, func(*types.Package) string { return "" })+
		", which is chosen at run time.")+"\nstruct "+sum.name+" "+braces(slices.DeleteFunc([]string{
		"int code;",
		when(slots > 0, fmt.Sprintf("void *captures[%d];", slots)),
		folded(p.pick("__device__ ", "")+declaration(sum.result, "operator()("), sum.params, ") const;"),
	}, func(line string) bool { return line == "" }))+";")
	p.endDefinition()
	return sum
}

// dispatchers returns the definitions of the calls of dynamic func types.
func (p *printer) dispatchers() (all []string) {
	for _, key := range slices.Sorted(maps.Keys(p.sums)) {
		sum := p.sums[key]
		if !p.flagged("calls " + key) {
			continue
		}
		if sum.reaches(sum, make(map[*sumType]bool)) {
			p.fn, p.pos = p.kernel.root, sum.pos
			p.refuse("func values that are chosen at run time and call others of their own type",
				"choose the function on the host, or give the inner ones another signature")
		}
		var cases []string
		for i, call := range sum.cases {
			cases = append(cases, fmt.Sprintf("case %d: return %s;", i+1, call))
		}
		all = append(all, folded(p.pick("__device__ ", "")+"inline "+declaration(sum.result, sum.name+"::operator()("),
			sum.params, ") const ")+braces([]string{"switch (code) " + braces(append(cases, "default: go::panic();"))}))
	}
	return all
}

func (sum *sumType) reaches(other *sumType, seen map[*sumType]bool) bool {
	for next := range sum.calls {
		if first := !seen[next]; first {
			seen[next] = true
			if next == other || next.reaches(other, seen) {
				return true
			}
		}
	}
	return false
}

func (p *printer) funcLiteral(e *ast.FuncLit) expr {
	sig := p.typeOf(e).(*types.Signature)
	return p.closure(sig, "function", "", func() []string {
		params, _ := p.parameters(fieldNames(e.Type.Params), paramTypes(sig), true)
		p.body(e.Type, e.Body)
		return params
	})
}

// funcValue returns a known function as a value of type typ.
func (p *printer) funcValue(t target, typ types.Type) expr {
	sig := typ.Underlying().(*types.Signature)
	if !t.exists() {
		return p.zero(sig)
	}
	bound := ""
	if _, _, captured := p.hostPlace(t.receiver); t.receiver != nil && !captured && !erased(p.typeOf(t.receiver)) {
		if p.dynamic(sig) {
			p.refuse("a method value that is chosen at run time", "use a func literal that calls the method")
		}
		name := p.localName("receiver")
		bound = ", " + name + " = " + p.expr(t.receiver).text
		t.receiver = p.standIn(atom(name), p.typeOf(t.receiver))
	}
	return p.closure(sig, joinSome("_", t.name, "value"), bound, func() (params []string) {
		call := &ast.CallExpr{Ellipsis: p.pos}
		for _, typ := range paramTypes(sig) {
			if erased(typ) {
				call.Args = append(call.Args, p.standIn(p.zero(typ), typ))
				continue
			}
			name, spelled := p.localName("x"), "auto"
			if !isA[*types.Signature](typ) || p.dynamic(typ) {
				spelled = p.typ(typ)
			}
			params, call.Args = append(params, declaration(spelled, name)), append(call.Args, p.standIn(atom(name), typ))
		}
		p.emit("return " + p.direct(t, sig, call).text + ";")
		return params
	})
}

// closure returns a func value, given a function that prints its body and returns its parameters.
// bound is for the list of a lambda's captures.
func (p *printer) closure(sig *types.Signature, name, bound string, print func() []string) expr {
	var params, lines []string
	body := func() {
		lines = p.framed(sig.Results(), func() {
			p.fn.frame.lambda = true
			params = print()
		})
	}
	returned := p.fn.frame.results != nil && copiesCaptures(p.fn.frame.results)
	if !p.dynamic(sig) {
		fx, ended := p.fx, p.ended
		body()
		p.fx, p.ended = fx, ended
		result := p.returnType(sig.Results())
		return atom(p.lambdaCaptures(returned, lines) + bound + "](" + strings.Join(params, ", ") + ") " +
			when(result != "void" && result != "auto", "-> "+result+" ") + braces(lines))
	}
	sum, fn := p.sumOf(sig), newFunction(p.fn.source, p.pos, p.fn)
	fn.parent = p.fn
	p.inside(fn, body)
	if returned && len(fn.extras) > 0 {
		p.refuse("a closure that is chosen at run time and outlives its function", "make it in the caller")
	}
	maps.Copy(sum.calls, fn.calls)
	clear(fn.calls)
	args, captures := slices.Clone(sum.args), []string(nil)
	for i, pm := range fn.extras {
		p.flag(fmt.Sprint(signatureKey(sig), " captures ", i))
		args = append(args, fmt.Sprintf("*(%s)captures[%d]", pointerTo(pm.typ), i))
		captures = append(captures, "(void *)&"+p.use(pm).text)
	}
	call := p.defineFunction(fn, name, "", sum.result, params, lines) + "(" + strings.Join(args, ", ") + ")"
	if !slices.Contains(sum.cases, call) {
		sum.cases = append(sum.cases, call)
	}
	return atom(fmt.Sprint(sum.name, "{", slices.Index(sum.cases, call)+1,
		when(len(captures) > 0, ", {"+strings.Join(captures, ", ")+"}"), "}"))
}

// lambdaCaptures begins the captures of a lambda. One that may be returned copies all that does not change.
func (p *printer) lambdaCaptures(returned bool, lines []string) string {
	if !returned {
		return "[&"
	}
	var changing []string
	for _, v := range p.fn.vars {
		if !p.steady(v.subject) && v.host == nil && v.name != "" && p.visible(v.name) && mentions(strings.Join(lines, "\n"), v.name) {
			changing = append(changing, ", &"+v.name)
		}
	}
	slices.Sort(changing)
	return "[=" + strings.Join(slices.Compact(changing), "")
}
