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
		return value{c.Op(ir.Not, c.equal(t, x, y))}
	case is(t, types.IsString):
		c.refuseOperation(t)
	case is(t, types.IsComplex):
		return c.complex(op, x, y)
	}
	a, b := x[0], y[0]
	if op == token.GTR || op == token.GEQ {
		a, b = b, a
	}
	code := [...]ir.Op{
		token.ADD: ir.Add, token.SUB: ir.Sub, token.MUL: ir.Mul, token.QUO: ir.Div, token.REM: ir.Rem,
		token.AND: ir.And, token.OR: ir.Or, token.XOR: ir.Xor, token.AND_NOT: ir.AndNot,
		token.SHL: ir.Shl, token.SHR: ir.Shr,
		token.LSS: ir.Lt, token.GTR: ir.Lt, token.LEQ: ir.Le, token.GEQ: ir.Le,
	}[op]
	switch {
	case (code == ir.Div || code == ir.Rem) && b.Type.Integer():
		c.Op(ir.CheckDivisor, b)
	case (code == ir.Shl || code == ir.Shr) && b.Type.Signed():
		c.Op(ir.CheckShift, b)
	}
	return value{c.Op(code, a, b)}
}

func (c *compiler) equal(t types.Type, x, y value) *ir.Instr {
	if _, slice := t.Underlying().(*types.Slice); slice {
		return c.Op(ir.Eq, x[0], y[0]) // one is nil
	}
	all := c.Const(ir.Bool, 1)
	for i, p := range c.partsOf(t) {
		switch {
		case p.blank:
		case p.opaque:
			c.refuseOperation(t)
		default:
			all = c.Op(ir.And, all, c.Op(ir.Eq, x[i], y[i]))
		}
	}
	return all
}

func (c *compiler) complex(op token.Token, x, y value) value {
	switch op {
	case token.ADD:
		return value{c.Op(ir.Add, x[0], y[0]), c.Op(ir.Add, x[1], y[1])}
	case token.SUB:
		return value{c.Op(ir.Sub, x[0], y[0]), c.Op(ir.Sub, x[1], y[1])}
	case token.QUO:
		c.Refuse("complex division", "multiply by the conjugate, and divide both parts by the squared magnitude")
	}
	// Compiled Go multiplies in float64, whatever the type.
	product := func(a, b *ir.Instr) *ir.Instr { return c.Op(ir.Mul, c.Convert(ir.F64, a), c.Convert(ir.F64, b)) }
	re := c.Op(ir.Sub, product(x[0], y[0]), product(x[1], y[1]))
	im := c.Op(ir.Add, product(x[0], y[1]), product(x[1], y[0]))
	return value{c.Convert(x[0].Type, re), c.Convert(x[0].Type, im)}
}

func (c *compiler) unary(op token.Token, x value) value {
	code := ir.Not
	switch op {
	case token.ARROW:
		c.refuseChannels()
	case token.SUB:
		code = ir.Neg
	}
	return each(x, func(part *ir.Instr) *ir.Instr { return c.Op(code, part) })
}

func (c *compiler) conversion(from, to types.Type, x value) value {
	switch {
	case is(from, types.IsString) || is(to, types.IsString):
		c.refuseOperation(types.Typ[types.String])
	case !is(from, types.IsNumeric) || !is(to, types.IsNumeric):
		c.Refuse("unsafe.Pointer", "use typed pointers; math.Float32bits and its kin reinterpret numbers")
	}
	return each(x, func(part *ir.Instr) *ir.Instr { return c.Convert(scalar(to), part) })
}

func each(x value, f func(*ir.Instr) *ir.Instr) value {
	y := make(value, len(x))
	for i, part := range x {
		y[i] = f(part)
	}
	return y
}
