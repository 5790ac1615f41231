package fromptx

// This file translates arithmetic on integers and predicates.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
)

// integerArithmetic returns the result of an instruction whose first type is t.
func (c *compiler) integerArithmetic(t ir.Type) *ir.Instr {
	op, bits := c.in.Op, held(t)
	binary := func(code ir.Op, t ir.Type) *ir.Instr { return c.Op(code, c.arg(1, t), c.arg(2, t)) }
	switch op {
	case "and", "or", "xor":
		return binary(map[string]ir.Op{"and": ir.And, "or": ir.Or, "xor": ir.Xor}[op], bits)
	case "not":
		return c.Op(ir.Not, c.arg(1, bits))
	}
	if t == ir.Bool {
		c.unknown()
	}
	switch op {
	case "add", "addc", "sub", "subc":
		return c.sum(op[0] == 's', c.arg(1, bits), c.arg(2, bits))
	case "mul", "mad", "madc", "mul24", "mad24":
		return c.product(t)
	case "div", "rem":
		c.Text = "a division"
		c.Op(ir.CheckDivisor, c.arg(2, t))
		return binary(map[string]ir.Op{"div": ir.Div, "rem": ir.Rem}[op], t)
	case "min":
		return binary(ir.Min, t)
	case "max":
		return binary(ir.Max, t)
	case "neg":
		return c.Op(ir.Neg, c.arg(1, bits))
	case "abs":
		return c.Op(ir.Max, c.arg(1, t), c.Op(ir.Neg, c.arg(1, t)))
	case "sad":
		return c.Op(ir.Add, c.Op(ir.Sub, binary(ir.Max, t), binary(ir.Min, t)), c.arg(3, t))
	case "cnot":
		return c.Op(ir.Eq, c.arg(1, t), c.Const(t, 0))
	case "shl":
		return c.Op(ir.Shl, c.arg(1, bits), c.arg(2, ir.U32))
	case "shr":
		if c.in.Modifiers[0][0] == 'b' {
			t = t.Bits()
		}
		return c.Op(ir.Shr, c.arg(1, t), c.arg(2, ir.U32))
	}
	return c.bitArithmetic(t)
}

// bitArithmetic is integerArithmetic for the instructions that count and move bits.
func (c *compiler) bitArithmetic(t ir.Type) *ir.Instr {
	ternary := func(r *ir.Routine) *ir.Instr {
		return c.Native(r, ir.I32, c.arg(1, ir.I32), c.arg(2, ir.I32), c.arg(3, ir.I32))
	}
	field := func(i int) *ir.Instr { return c.Op(ir.And, c.arg(i, ir.I32), c.Const(ir.I32, 0xff)) }
	switch c.in.Op {
	case "popc":
		return c.Op(ir.OnesCount, c.arg(1, t))
	case "clz":
		return c.Op(ir.LeadingZeros, c.arg(1, t))
	case "brev":
		return c.Op(ir.Reverse, c.arg(1, t))
	case "bfind":
		x, top := c.arg(1, t), c.Int(int64(8*t.Size()-1))
		if t.Signed() {
			x = c.Op(ir.Xor, x, c.Op(ir.Shr, x, top))
		}
		zeros := c.Op(ir.LeadingZeros, x)
		if c.has("shiftamt") {
			return c.Op(ir.Select, c.Op(ir.Lt, top, zeros), c.Int(-1), zeros)
		}
		return c.Op(ir.Sub, top, zeros)
	case "bfe":
		return c.Native(native.Extract(t), t, c.arg(1, t), field(2), field(3))
	case "bfi":
		from := field(3)
		mask := c.Op(ir.Shl, c.Op(ir.Not, c.Op(ir.Shl, c.Const(t, ^uint64(0)), field(4))), from)
		return c.Op(ir.Or, c.Op(ir.AndNot, c.arg(2, t), mask), c.Op(ir.And, c.Op(ir.Shl, c.arg(1, t), from), mask))
	case "shf":
		return ternary(native.Funnel(c.need("l", "r") == "l", c.need("clamp", "wrap") == "clamp"))
	case "prmt":
		return ternary(native.Permute())
	case "lop3":
		return ternary(native.Logic(uint8(c.constant(4))))
	case "fns":
		return ternary(native.NthSet())
	case "dp4a", "dp2a":
		narrow := func(t ir.Type, size int) ir.Type {
			part := [...]ir.Type{1: ir.I8, 2: ir.I16}[size]
			if t.Signed() {
				return part
			}
			return part.Bits()
		}
		first := 2 * int(ir.FromBool(c.take("lo", "hi") == "hi"))
		return ternary(native.Dot(narrow(t, 4/int(c.in.Op[2]-'0')), narrow(typeOf(c.takeType()), 1), first))
	}
	c.unknown()
	return nil
}

// sum returns x + y or x - y. It takes the carry in and gives it out if the instruction asks.
func (c *compiler) sum(subtract bool, x, y *ir.Instr) *ir.Instr {
	t, code := x.Type, ir.Add
	if subtract {
		code = ir.Sub
	}
	if t == ir.I32 && c.has("sat") {
		wide := c.Op(code, c.Convert(ir.I64, x), c.Convert(ir.I64, y))
		return c.clamp(wide, t)
	}
	partial := c.Op(code, x, y)
	total := partial
	if op := c.in.Op; op[len(op)-1] == 'c' {
		total = c.Op(code, partial, c.as(t, c.read(c.carry)))
	}
	if c.has("cc") {
		wrapped := func(after, before *ir.Instr) *ir.Instr {
			if subtract {
				after, before = before, after
			}
			return c.Op(ir.Lt, c.Convert(t.Bits(), after), c.Convert(t.Bits(), before))
		}
		c.write(c.carry, c.Op(ir.Or, wrapped(partial, x), wrapped(total, partial)))
	}
	return total
}

// clamp returns the value of the integer type t that is nearest to x.
func (c *compiler) clamp(x *ir.Instr, t ir.Type) *ir.Instr {
	lo, hi := t.Limits()
	least, most := x.Type.Limits()
	if int64(least) < int64(lo) {
		x = c.Op(ir.Max, x, c.Const(x.Type, lo))
	}
	if most > hi {
		x = c.Op(ir.Min, x, c.Const(x.Type, hi))
	}
	return c.Convert(t, x)
}

func (c *compiler) product(t ir.Type) *ir.Instr {
	op, half := c.in.Op, c.need("lo", "hi", "wide")
	if len(op) > 4 && half != "lo" || half == "wide" && t.Size() == 8 {
		c.unknown()
	}
	widened := func() *ir.Instr { return c.Op(ir.Mul, c.Convert(ir.I64, c.arg(1, t)), c.Convert(ir.I64, c.arg(2, t))) }
	var p *ir.Instr
	switch {
	case len(op) > 4: // of 24 bits
		low := func(i int) *ir.Instr { return c.Op(ir.Shr, c.Op(ir.Shl, c.arg(i, t), c.Int(8)), c.Int(8)) }
		p = c.Op(ir.Mul, low(1), low(2))
	case half == "lo" && t.Size() == 8: // the GPU model takes an I64 for an index, which has one word
		p = c.Op(ir.Mul, c.arg(1, ir.U64), c.arg(2, ir.U64))
	case half == "lo":
		p = c.Op(ir.Mul, c.arg(1, held(t)), c.arg(2, held(t)))
	case half == "wide":
		p = c.Convert([...]ir.Type{1: ir.I16, 2: ir.I32, 4: ir.I64}[t.Size()], widened())
	case t == ir.U64:
		p = c.Op(ir.MulHi, c.arg(1, t), c.arg(2, t))
	case t == ir.I64:
		p = c.Native(native.SignedHigh(), t, c.arg(1, t), c.arg(2, t))
	default:
		p = c.Convert(t, c.Op(ir.Shr, widened(), c.Int(int64(8*t.Size()))))
	}
	if op[1] == 'u' {
		return p
	}
	return c.sum(false, c.as(held(p.Type), p), c.arg(3, held(p.Type)))
}
