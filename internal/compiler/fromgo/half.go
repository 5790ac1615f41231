package fromgo

// This file translates the floats of 16 bits. Each value is its bits, and so is each pair.

import (
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
	"lanebook/internal/kmath"
)

// narrow translates a function or a method of such a type, whose format is given.
func (c *compiler) narrow(name string, format kmath.Format, args value) *ir.Instr {
	x, single := args[0], native.Float{Format: kmath.Float32}
	f := native.Float{Format: format, Pair: x.Type == ir.U32}
	switch _, method, _ := strings.Cut(name, "."); {
	case method == "" && len(args) == 1:
		return c.Native(f.From(single), ir.U16, x)
	case method == "":
		return c.Op(ir.Or, c.Convert(ir.U32, x), c.Op(ir.Shl, c.Convert(ir.U32, args[1]), c.Int(16)))
	case method == "Float32":
		return c.Native(single.From(f), ir.F32, x)
	case method == "Low":
		return c.Convert(ir.U16, x)
	case method == "High":
		return c.Convert(ir.U16, c.Op(ir.Shr, x, c.Int(16)))
	default:
		return c.Native(f.Arithmetic(strings.ToLower(method)), x.Type, args...)
	}
}
