package tocpp

// This file prints constants: Go's own, and the values that sim.Const fixes at submission.
// Each keeps its names where C++ would compute the same value from them, and is otherwise a literal.

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/ir"
)

// number returns the literal for the bits of a boolean or a real number.
func (p *printer) number(t types.Type, bits uint64) expr {
	k := scalar(t)
	switch {
	case k == ir.Bool:
		return atom(fmt.Sprint(bits != 0))
	case k.Float():
		return p.float(k, ir.ToFloat(k, bits))
	}
	n := int64(bits)
	x := expr{text: fmt.Sprint(n), literal: true, sign: 1}
	if n != int64(int32(n)) || n < 0 && !k.Signed() {
		if isInt(t) && (k.Signed() || bits > math.MaxUint32) {
			p.widen(fmt.Sprint("the kernel has the value ", k.GoValue(bits)))
		}
		x.text = fmt.Sprint(k.GoValue(bits), when(!k.Signed(), "u"), when(p.bits(t) == 64, "ll"))
	}
	if n < 0 && k.Signed() {
		x.level, x.sign = unary, -1
		if n == math.MinInt32 || n == math.MinInt64 {
			x.text, x.level = fmt.Sprint(n+1, when(n == math.MinInt64, "ll"), " - 1"), additive
		}
	}
	return x
}

func (p *printer) float(k ir.Type, f float64) expr {
	text := strconv.FormatFloat(math.Abs(f), 'g', -1, 8*k.Size())
	switch {
	case math.IsNaN(f):
		text = map[ir.Type]string{ir.F32: "NAN", ir.F64: "double(NAN)"}[k]
	case math.IsInf(f, 0):
		text = map[ir.Type]string{ir.F32: "INFINITY", ir.F64: "double(INFINITY)"}[k]
	default:
		text += when(!strings.ContainsAny(text, ".e"), ".0") + when(k == ir.F32, "f")
	}
	if math.Signbit(f) {
		return prefix("-", atom(text))
	}
	return atom(text)
}

// value returns the literal for one of Go's constants.
func (p *printer) value(t types.Type, v constant.Value) expr {
	switch k := scalar(t); {
	case is(t, types.IsComplex):
		half := types.Typ[map[int64]types.BasicKind{8: types.Float32, 16: types.Float64}[sizeof(types.Default(t))]]
		return atom(p.typ(t) + "{" + p.value(half, constant.Real(v)).text + ", " + p.value(half, constant.Imag(v)).text + "}")
	case k == ir.Bool:
		return atom(v.String())
	case k == ir.F32:
		f, _ := constant.Float32Val(constant.ToFloat(v))
		return p.float(k, float64(f))
	case k == ir.F64:
		f, _ := constant.Float64Val(constant.ToFloat(v))
		return p.float(k, f)
	case k.Signed():
		if n, fits := constant.Int64Val(constant.ToInt(v)); fits {
			return p.number(t, uint64(n))
		}
		t = types.Typ[types.Uint64] // an untyped count of a shift
	}
	n, _ := constant.Uint64Val(constant.ToInt(v))
	return p.number(t, n)
}

// constant returns the constant expression e.
func (p *printer) constant(e ast.Expr, v constant.Value) expr {
	t := p.typeOf(e)
	x := p.value(t, v)
	if literal, ok := e.(*ast.BasicLit); ok && x.literal && strings.HasPrefix(literal.Value, "0x") && literal.Kind == token.INT {
		x.text = strings.ReplaceAll(literal.Value, "_", "") + strings.TrimLeft(x.text, "0123456789")
	}
	obj := p.namedConstant(e)
	switch {
	case x.literal && p.smallConstant(e) && !isLiteral(e):
		own := p.spell(e, false)
		x.text, x.level = own.text, own.level
	case obj != nil && scalar(t) != ir.Void: // an untyped constant has a declaration for each type that it is used as
		x = expr{text: p.declareConstant(obj.Name(), p.typ(t), x, obj.Pos()), sign: x.sign}
	}
	return x
}

func isLiteral(e ast.Expr) bool {
	_, ok := e.(*ast.BasicLit)
	return ok
}

// namedConstant returns the constant of the user's that e names, or nil.
func (p *printer) namedConstant(e ast.Expr) *types.Const {
	if id, ok := e.(*ast.Ident); ok {
		if obj, ok := p.fn.info.Uses[id].(*types.Const); ok && obj.Pkg() != nil {
			return obj
		}
	}
	return nil
}

// declareConstant returns the name of a constant at the file's scope. Its comments are those at pos.
func (p *printer) declareConstant(name, typ string, x expr, pos token.Pos) string {
	return p.global(name, typ+x.text, func(name string) {
		p.constants = append(p.constants, p.doc(pos)+"constexpr "+typ+" "+name+" = "+x.text+";"+p.remark(pos))
	})
}

// integer returns the value of e, if it is a constant that an int64 holds.
func (p *printer) integer(e ast.Expr) (int64, bool) {
	if v := p.fn.info.Types[e].Value; v != nil && constant.ToInt(v).Kind() == constant.Int {
		return constant.Int64Val(constant.ToInt(v))
	}
	return 0, false
}

// smallConstant reports whether e is made of the user's constants and of literals, by operators that C++ has,
// and each part of it is a natural number that an int holds.
func (p *printer) smallConstant(e ast.Expr) bool {
	if n, ok := p.integer(e); !ok || n < 0 || n > math.MaxInt32 {
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		return e.Kind == token.INT
	case *ast.BinaryExpr:
		n, _ := p.integer(e.Y)
		return levels[e.Op] != primary && (levels[e.Op] != shift || n < 31) && p.smallConstant(e.X) && p.smallConstant(e.Y)
	}
	obj := p.namedConstant(ast.Unparen(e))
	return obj != nil && obj.Val().Kind() == constant.Int
}

// usesConst reports whether e has a call of sim.Const.
func (p *printer) usesConst(e ast.Expr) bool {
	return slices.ContainsFunc(slices.Collect(ast.Preorder(e)), func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && p.simName(call) == "Const"
	})
}

// symbolic reports whether e is an int or a bool that C++ can compute as it compiles,
// once the captured variables in it are constants.
func (p *printer) symbolic(e ast.Expr) bool {
	if t := p.typeOf(e); !isInt(t) && scalar(t) != ir.Bool {
		return false
	}
	if p.fn.info.Types[e].Value != nil {
		return p.smallConstant(e)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v := p.lookup(e)
		return v.constant.text != "" || v.host != nil && !p.has(v.subject, addressed)
	case *ast.BinaryExpr:
		if (e.Op == token.QUO || e.Op == token.REM) && p.fn.info.Types[e.Y].Value == nil {
			return false // it may be 0, behind a guard
		}
		return levels[e.Op] >= multiplicative && levels[e.Op] <= additive && p.wide == "" && p.symbolic(e.X) && p.symbolic(e.Y)
	case *ast.CallExpr:
		return p.simName(e) == "Const" && p.symbolic(e.Args[0])
	}
	return false
}

// spell returns an expression that is symbolic. With global set, it uses only names of the file's scope.
func (p *printer) spell(e ast.Expr, global bool) expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return infix(p.spell(e.X, global), e.Op, p.spell(e.Y, global))
	case *ast.CallExpr:
		return p.spell(e.Args[0], global)
	case *ast.Ident:
		if v := p.lookup(e); v != nil && v.host != nil {
			p.require(v.subject, fixed)
		} else if v != nil && global {
			return v.constant
		}
		obj := p.namedConstant(e)
		if obj == nil {
			return p.expr(e)
		}
		return atom(p.declareConstant(obj.Name(), "int", p.value(types.Typ[types.Int32], obj.Val()), obj.Pos()))
	}
	return p.value(types.Typ[types.Int32], p.fn.info.Types[e].Value)
}

// uses returns those of a call, as the printer has reached it.
func (p *printer) uses(call *ast.CallExpr) (all []fromgo.Use) {
	for _, use := range p.kernel.Uses[call.Lparen] {
		if p.fn.leadsTo(use.Calls) {
			all = append(all, use)
		}
	}
	return all
}

// fact returns what is known of an operand of a call, counted from the end if i is negative.
// It fails if the call cannot run.
func (p *printer) fact(call *ast.CallExpr, i int) (o fromgo.Operand, ok bool) {
	for _, use := range p.uses(call) {
		own := use.Operands[(i+len(use.Operands))%len(use.Operands)]
		if ok {
			own.Known = own.Known && o.Known && own.Bits == o.Bits
			own.Range.Lo, own.Range.Hi = min(own.Range.Lo, o.Range.Lo), max(own.Range.Hi, o.Range.Hi)
			if own.Var != o.Var || own.Arg != o.Arg {
				own.Var, own.Arg = nil, nil
			}
		}
		o, ok = own, true
	}
	return o, ok
}

// static returns an operand of a call that must be one constant. It is 0 if the call cannot run.
func (p *printer) static(call *ast.CallExpr, i int) uint64 {
	o, ok := p.fact(call, i)
	if ok && !o.Known {
		p.pos = call.Pos()
		p.refuse("a call whose group, size or operation differs from one time to the next",
			"write the call once for each, or move it from the func literal to a named function")
	}
	return o.Bits
}

// size returns an argument that is the number of elements of a C array, and its value.
func (p *printer) size(call *ast.CallExpr, arg, operand int, global bool) (expr, int64) {
	n, ok := p.integer(call.Args[arg])
	if !ok {
		n = int64(p.static(call, operand))
	}
	x := p.number(types.Typ[types.Int], uint64(n))
	if n > 0 && p.symbolic(call.Args[arg]) {
		own := p.spell(call.Args[arg], global)
		x.text, x.level = own.text, own.level
	}
	return x, n
}
