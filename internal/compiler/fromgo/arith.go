package fromgo

// This file translates operators and conversions.

import (
	"go/token"
	"go/types"

	"lanebook/internal/compiler/ir"
)

// binary translates x op y, where x has type t.
func (c *compiler) binary(op token.Token, t types.Type, x, y value) value {
	switch {
	case op == token.EQL:
		return value{c.equal(t, x, y)}
	case op == token.NEQ:
		return value{c.op(ir.Not, c.equal(t, x, y))}
	case is(t, types.IsString):
		c.refuseOperation(t)
	case is(t, types.IsComplex):
		return c.complex(op, x, y)
	}
	a, b := x[0], y[0]
	var code ir.Op
	switch op {
	case token.ADD:
		code = ir.Add
	case token.SUB:
		code = ir.Sub
	case token.MUL:
		code = ir.Mul
	case token.QUO:
		code = ir.Div
	case token.REM:
		code = ir.Rem
	case token.AND:
		code = ir.And
	case token.OR:
		code = ir.Or
	case token.XOR:
		code = ir.Xor
	case token.AND_NOT:
		code = ir.AndNot
	case token.SHL:
		code = ir.Shl
	case token.SHR:
		code = ir.Shr
	case token.LSS:
		code = ir.Lt
	case token.LEQ:
		code = ir.Le
	case token.GTR:
		code, a, b = ir.Lt, b, a
	case token.GEQ:
		code, a, b = ir.Le, b, a
	}
	switch {
	case (code == ir.Div || code == ir.Rem) && b.Type.Integer():
		c.op(ir.CheckDivisor, b)
	case (code == ir.Shl || code == ir.Shr) && b.Type.Signed():
		c.op(ir.CheckShift, b)
	}
	return value{c.op(code, a, b)}
}

func (c *compiler) equal(t types.Type, x, y value) *ir.Instr {
	if _, slice := t.Underlying().(*types.Slice); slice {
		return c.op(ir.Eq, x[0], y[0]) // one is nil
	}
	all := c.bits(ir.Bool, 1)
	for i, p := range c.partsOf(t) {
		switch {
		case p.blank:
		case p.opaque:
			c.refuseOperation(t)
		default:
			all = c.op(ir.And, all, c.op(ir.Eq, x[i], y[i]))
		}
	}
	return all
}

func (c *compiler) complex(op token.Token, x, y value) value {
	switch op {
	case token.ADD:
		return value{c.op(ir.Add, x[0], y[0]), c.op(ir.Add, x[1], y[1])}
	case token.SUB:
		return value{c.op(ir.Sub, x[0], y[0]), c.op(ir.Sub, x[1], y[1])}
	case token.QUO:
		c.refuse("complex division", "multiply by the conjugate, and divide both parts by the squared magnitude")
	}
	// Compiled Go multiplies in float64, whatever the type.
	product := func(a, b *ir.Instr) *ir.Instr { return c.op(ir.Mul, c.convert(ir.F64, a), c.convert(ir.F64, b)) }
	re := c.op(ir.Sub, product(x[0], y[0]), product(x[1], y[1]))
	im := c.op(ir.Add, product(x[0], y[1]), product(x[1], y[0]))
	return value{c.convert(x[0].Type, re), c.convert(x[0].Type, im)}
}

func (c *compiler) unary(op token.Token, x value) value {
	code := ir.Not
	switch op {
	case token.ARROW:
		c.refuseChannels()
	case token.SUB:
		code = ir.Neg
	}
	return each(x, func(part *ir.Instr) *ir.Instr { return c.op(code, part) })
}

func (c *compiler) conversion(from, to types.Type, x value) value {
	switch {
	case is(from, types.IsString) || is(to, types.IsString):
		c.refuseOperation(types.Typ[types.String])
	case !is(from, types.IsNumeric) || !is(to, types.IsNumeric):
		c.refuse("unsafe.Pointer", "use typed pointers; math.Float32bits and its kin reinterpret numbers")
	}
	return each(x, func(part *ir.Instr) *ir.Instr { return c.convert(scalar(to), part) })
}

func each(x value, f func(*ir.Instr) *ir.Instr) value {
	y := make(value, len(x))
	for i, part := range x {
		y[i] = f(part)
	}
	return y
}
