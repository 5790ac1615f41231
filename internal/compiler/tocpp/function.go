package tocpp

// This file prints functions and their calls. A method becomes a function whose first parameter is its receiver.

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/diag"
)

// A function is one that is being printed.
type function struct {
	*source
	pos    token.Pos
	caller *function
	site   token.Pos // the parenthesis of that call
	parent *function // of a literal that has become a function of its own
	kernel bool

	scope         []string        // the names that its open blocks declare
	lasting, ever map[string]bool // those at its top, and all that it has had

	frame  *frame
	extras []*param          // what it uses of its callers'
	calls  map[*sumType]bool // the func types that it dispatches on
	writes bool              // to memory that is not its own
}

// A source is a function of the user's, with its literals.
type source struct {
	code        *ssa.Function
	closure     *fromgo.Closure // if the host made it
	info        *types.Info
	typeArgs    []types.Type
	localTypes  map[*types.Named]*types.Named
	allocations map[token.Pos][]ssa.Value
	vars        map[types.Object]*variable
	comments    *cursor
}

// A frame is the body of a function or of a lambda.
type frame struct {
	results *types.Tuple
	named   []ast.Expr // the results, if they have names
	returns int
	lambda  bool
	hoisted []string // declarations for its top

	targets []*jumpTarget // innermost last
	depth   int           // of the current block
	end     token.Pos     // of that block
	wrapped int           // counts the lambdas around an expression; see [printer.alone]
}

// A param is something that a function is given besides its own arguments.
type param struct {
	name, typ string
	pass      passing
	owner     *function // of which it is a variable; nil if it is the kernel's

	arg   func() string // its value, if the host gives it to the kernel
	setup string        // its declaration, if a SYCL handler makes it
}

type passing uint8

const (
	byValue passing = iota
	byConstReference
	byReference
)

func (pm *param) declaration() string {
	return when(pm.pass == byConstReference, "const ") + declaration(pm.typ, when(pm.pass != byValue, "&")+pm.name)
}

// use notes that the current function needs pm, and returns it.
func (p *printer) use(pm *param) expr {
	fn := p.fn
	if pm.owner != fn && !slices.ContainsFunc(fn.extras, func(other *param) bool { return other.name == pm.name }) {
		fn.extras = append(fn.extras, pm)
		p.require(subject{pos: fn.pos, name: pm.name}, used)
	}
	return expr{text: pm.name, readOnly: pm.owner == nil}
}

func (s *source) within(pos token.Pos) bool {
	return s.code.Syntax().Pos() <= pos && pos < s.code.Syntax().End()
}

// leadsTo reports whether calls has each that led the printer to fn.
func (fn *function) leadsTo(calls []token.Pos) bool {
	return fn == nil || (!fn.site.IsValid() || slices.Contains(calls, fn.site)) && fn.caller.leadsTo(calls)
}

// syntax returns the parts of a function. Its parameters begin with any receiver, and are nil if they have no name.
func (s *source) syntax() (params []*ast.Ident, typ *ast.FuncType, body *ast.BlockStmt) {
	switch f := s.code.Syntax().(type) {
	case *ast.FuncDecl:
		return append(fieldNames(f.Recv), fieldNames(f.Type.Params)...), f.Type, f.Body
	case *ast.FuncLit:
		return fieldNames(f.Type.Params), f.Type, f.Body
	}
	panic("no syntax for " + s.code.String())
}

func fieldNames(list *ast.FieldList) (names []*ast.Ident) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		names = append(names, field.Names...)
		if field.Names == nil {
			names = append(names, nil)
		}
	}
	return names
}

// paramTypes returns those of a signature, the receiver's first.
func paramTypes(sig *types.Signature) (all []types.Type) {
	if sig.Recv() != nil {
		all = append(all, sig.Recv().Type())
	}
	for v := range sig.Params().Variables() {
		all = append(all, v.Type())
	}
	return all
}

func newFunction(s *source, pos token.Pos, caller *function) *function {
	return &function{
		source: s, pos: pos, caller: caller,
		lasting: make(map[string]bool), ever: make(map[string]bool), calls: make(map[*sumType]bool),
	}
}

// open returns the function for a call of t.
func (p *printer) open(t target, site token.Pos) *function {
	for fn := p.fn; fn != nil; fn = fn.caller {
		if fn.code == t.code && fn.closure == t.closure {
			p.refuse("recursion", "use a loop")
		}
	}
	fn := newFunction(&source{
		code: t.code, closure: t.closure, info: p.kernel.Info(t.code), typeArgs: t.code.TypeArgs(),
		localTypes: make(map[*types.Named]*types.Named), allocations: allocations(t.code),
		vars: make(map[types.Object]*variable),
	}, t.code.Syntax().Pos(), p.fn)
	fn.site = site
	return fn
}

// inside calls f with fn as the current function.
func (p *printer) inside(fn *function, f func()) {
	outer, pos, fx, ended := p.fn, p.pos, p.fx, p.ended
	p.fn, p.fx = fn, effects{}
	if fn.comments == nil {
		_, _, body := fn.syntax()
		fn.comments = p.newCursor(body.Lbrace)
	}
	f()
	fn.writes = fn.writes || p.fx.writes
	p.fn, p.pos, p.fx, p.ended = outer, pos, fx, ended
}

// framed returns the statements that f prints, as those of a function or a lambda.
func (p *printer) framed(results *types.Tuple, f func()) []string {
	outer := p.fn.frame
	p.fn.frame = &frame{results: results}
	own := p.apart(func() { p.scoped(f) })
	lines := append(p.fn.frame.hoisted, own.lines...)
	p.fn.frame = outer
	return lines
}

// body prints the statements of a function whose parameters are known.
func (p *printer) body(typ *ast.FuncType, block *ast.BlockStmt) {
	f := p.fn.frame
	f.end = block.Rbrace
	for i, id := range fieldNames(typ.Results) {
		switch t := f.results.At(i).Type(); {
		case id == nil:
		case id.Name == "_":
			f.named = append(f.named, p.standIn(p.zero(t), t))
		default:
			p.declare(p.fn.info.Defs[id], nil)
			f.named = append(f.named, id)
		}
	}
	p.ended = false
	p.statements(block.List, block.Lbrace, block.Rbrace)
}

// parameters declares those of a function, and returns them with the names of any types that a template must deduce.
// With uniform set, each has the form that a caller expects who knows only its Go type.
func (p *printer) parameters(names []*ast.Ident, typs []types.Type, uniform bool) (params, deduced []string) {
	for i, id := range names {
		v := &variable{typ: typs[i]}
		if id != nil && id.Name != "_" {
			var hoisted bool
			v, hoisted = p.newVariable(p.fn.info.Defs[id])
			p.require(v.subject, whole)
			if hoisted {
				given := p.localName(id.Name + "_given")
				p.emit(v.name + " = " + given + ";")
				v = &variable{subject: v.subject, name: given, typ: v.typ}
			}
		}
		if erased(v.typ) {
			continue
		}
		typ := p.paramType(v, uniform)
		if typ == "auto" && !uniform {
			typ = p.localName("F")
			deduced = append(deduced, "class "+typ)
		}
		idle := p.has(v.subject, assigned) && !p.has(v.subject, used|addressed)
		params = append(params, when(idle, "[[maybe_unused]] ")+declaration(typ, v.name))
	}
	return params, deduced
}

func (p *printer) paramType(v *variable, uniform bool) string {
	switch {
	case uniform && isSlice(v.typ):
		p.require(v.subject, everything)
	case isA[*types.Array](v.typ):
		return p.typ(v.typ)
	}
	typ, _ := p.declarator(v)
	return typ
}

// returnType returns the type of a function's results, which is auto for a lambda's.
func (p *printer) returnType(results *types.Tuple) string {
	if results.Len() == 1 && isA[*types.Signature](results.At(0).Type()) && !p.dynamic(results.At(0).Type()) {
		return "auto"
	}
	return p.results(results)
}

// defineFunction adds a function to the file unless that has its like, and returns its name.
func (p *printer) defineFunction(fn *function, name, head, result string, params, lines []string) string {
	for _, pm := range fn.extras {
		params = append(params, pm.declaration())
	}
	text := func(name string) string {
		return head + folded(p.pick("__device__ ", "")+declaration(result, name)+"(", params, ") ") + braces(lines)
	}
	for sum := range fn.calls {
		p.fn.calls[sum] = true
	}
	return p.global(name, text(""), func(name string) { p.functions = append(p.functions, text(name)) })
}

// function prints the function that a call of t reaches, and returns its name.
func (p *printer) function(t target, site token.Pos) (fn *function, name string) {
	fn = p.open(t, site)
	names, typ, block := fn.syntax()
	var params, deduced, lines []string
	var head, result string
	p.inside(fn, func() {
		sig := t.code.Signature
		lines = p.framed(sig.Results(), func() {
			params, deduced = p.parameters(names, paramTypes(sig), false)
			p.body(typ, block)
		})
		head = p.doc(fn.pos) + when(len(deduced) > 0, "template <"+strings.Join(deduced, ", ")+">\n")
		result = p.returnType(sig.Results())
	})
	return fn, p.defineFunction(fn, cmp.Or(t.name, t.known, "function"), head, result, params, lines)
}

func (p *printer) call(e *ast.CallExpr) expr {
	switch fun := p.fn.info.Types[e.Fun]; {
	case fun.IsType():
		return p.conversion(e.Args[0], p.typeOf(e))
	case fun.IsBuiltin():
		return p.builtin(e)
	}
	sig := p.typeOf(e.Fun).Underlying().(*types.Signature)
	if t, ok := p.callee(e.Fun); ok && t.exists() {
		return p.direct(t, sig, e)
	}
	args := p.arguments(e, sig)
	typs := slices.Insert(paramTypes(sig), 0, types.Type(sig))
	xs := p.pass(slices.Insert(args, 0, e.Fun), typs, func(int) need { return everything })
	if p.dynamic(sig) {
		p.fn.calls[p.sumOf(sig)] = true
		p.flag("calls " + signatureKey(sig))
	}
	p.fx = effects{true, true, true}
	return atom(xs[0].at(primary) + "(" + strings.Join(texts(xs[1:]), ", ") + ")")
}

// direct returns a call of a known function. sig is that of the call, without a receiver.
func (p *printer) direct(t target, sig *types.Signature, e *ast.CallExpr) expr {
	if t.library != nil {
		return p.library(t, sig, e)
	}
	args := p.arguments(e, sig)
	if t.receiver != nil {
		args = slices.Insert(args, 0, t.receiver)
	}
	fn, name := p.function(t, e.Lparen)
	names, _, _ := fn.syntax()
	xs := p.pass(args, paramTypes(t.code.Signature), func(i int) need {
		if names[i] == nil {
			return 0
		}
		return p.needs[subject{pos: names[i].Pos()}]
	})
	for _, pm := range fn.extras {
		xs = append(xs, p.use(pm))
	}
	p.fx.reads, p.fx.writes = true, p.fx.writes || fn.writes
	return atom(name + "(" + strings.Join(texts(xs), ", ") + ")")
}

// pass returns the arguments that are not erased, given each parameter's type and needs.
func (p *printer) pass(args []ast.Expr, typs []types.Type, needs func(int) need) []expr {
	var kept []int
	for i, arg := range args {
		if erased(typs[i]) {
			p.discard(arg)
		} else {
			kept = append(kept, i)
		}
	}
	xs := p.ordered(len(kept), func(i int) expr { return p.converted(args[kept[i]], typs[kept[i]], needs(kept[i])) })
	for i, x := range xs {
		xs[i] = x.implicit()
	}
	return xs
}

// arguments returns one for each parameter of a call, apart from its receiver.
func (p *printer) arguments(e *ast.CallExpr, sig *types.Signature) []ast.Expr {
	args := p.spread(e.Args)
	if !sig.Variadic() || e.Ellipsis.IsValid() {
		return slices.Clone(args)
	}
	n := sig.Params().Len() - 1
	t, rest := sig.Params().At(n).Type(), args[n:]
	packed := p.synthetic(&variable{typ: t, view: func(need) view {
		if len(rest) == 0 {
			return p.nilView()
		}
		s, size := subject{pos: e.Rparen}, p.number(types.Typ[types.Int], uint64(len(rest)))
		p.require(s, used)
		values := p.ordered(len(rest), func(i int) expr { return p.converted(rest[i], elem(t), everything) })
		name := p.storage(e.Rparen, "arguments", p.typ(elem(t)), "["+size.text+"]", folded("{", texts(values), "}"), s)
		return view{data: atom(name), length: size, capacity: size}
	}})
	return append(slices.Clone(args[:n]), packed)
}

// spread returns a list of values, or the results of the call that is its one element.
func (p *printer) spread(list []ast.Expr) (values []ast.Expr) {
	if len(list) != 1 || !isA[*types.Tuple](p.typeOf(list[0])) {
		return list
	}
	all := p.temporary("results", p.expr(list[0]))
	for i, v := range slices.Collect(p.typeOf(list[0]).(*types.Tuple).Variables()) {
		values = append(values, p.standIn(all.member(tupleField(i)), v.Type()))
	}
	return values
}

// functionName returns the name for the code of a function, or "" if that is a literal.
func functionName(fn *ssa.Function) string {
	obj, _ := fn.Object().(*types.Func)
	if obj == nil || strings.Contains(obj.Name(), diag.Mark) {
		return ""
	}
	name := obj.Name()
	if recv := fn.Signature.Recv(); recv != nil {
		name = receiverName(recv.Type()) + "_" + name
	}
	return withTypeArgs(name, fn.TypeArgs())
}

func receiverName(t types.Type) string {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t).(*types.Named).Obj().Name()
}
