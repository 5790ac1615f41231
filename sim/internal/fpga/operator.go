package fpga

// This file gives each node its delay and its area, from the device's data.

import (
	"math/bits"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// cycle is the unit of delays: they are counted in hundredths of a cycle.
const cycle = 100

// A cost is an operator as it is built for one node.
type cost struct {
	name      string
	delay     int  // at the target clock
	pipelined bool // it takes whole cycles, however slow the clock
	ripple    bool // an adder, whose carry overlaps that of the one before
	gate      bool // logic, which shares a look-up table with the logic before
	area      result.Area

	guessedDelay, guessedArea bool
}

// build returns the cost of size times an operator.
func (d *Design) build(o *device.Operator, size float64) cost {
	c := cost{
		name: o.Name, pipelined: o.Pipelined, area: scale(o.Area, size), guessedDelay: o.DelayEstimated, guessedArea: o.AreaEstimated,
		delay: min(max(o.Delay, 0), 1e6),
	}
	if scaled := c.delay * d.target / d.fabric.ReferenceMHz; c.pipelined {
		c.delay = ceilDiv(max(c.delay, scaled), cycle) * cycle
	} else {
		c.delay = scaled
	}
	return c
}

func (d *Design) price() {
	for _, n := range d.nodes {
		if n.live && n.access == nil {
			n.cost = d.operator(n)
		}
	}
}

func (d *Design) operator(n *node) cost {
	f := d.fabric
	switch op := n.op; {
	case op == ir.Select:
		c := d.build(&f.Select, float64(n.bits)/32)
		c.gate = true
		return c
	case op == ir.Offset:
		return d.address(n)
	case op.IsPipe():
		return d.build(&f.Pipe, 1)
	case op == ir.Print:
		return d.build(&f.Print, 1)
	case op.IsCollective():
		c := d.build(&f.Barrier, 1)
		if n.src.Scope == ir.Group {
			c.delay += cycle * min(d.kernel.Shape.GroupSize()/d.lanes, 1<<20)
		}
		return c
	case op == ir.Math, op.IsArithmetic() && (n.typ.Float() || n.args[0].typ.Float()):
		return d.floatOperator(n)
	case op.IsArithmetic():
		return d.integerOperator(n)
	case op.IsLeaf(), op.IsQuery(), op == ir.Phi, op == ir.Extract, op == ir.Fence, op == opExit:
		return cost{}
	}
	panic(n.op.Unhandled("the FPGA model"))
}

// address is the cost of adding an index to a pointer. On chip, and for a constant, that is only wiring.
func (d *Design) address(n *node) cost {
	base := n
	for base.op == ir.Offset {
		base = base.args[0]
	}
	if base.op == ir.Addr || n.args[1].constant() {
		return cost{}
	}
	return d.build(&d.fabric.Address, 1)
}

func (d *Design) floatOperator(n *node) cost {
	f := d.fabric
	from := n.args[0].typ
	either := func(single, double *device.Operator) cost {
		if from == ir.F64 {
			return d.build(double, 1)
		}
		return d.build(single, 1)
	}
	wider := func(o *device.Operator) cost {
		if from != ir.F64 && n.typ != ir.F64 {
			return d.build(o, 1)
		}
		c := d.build(o, 2)
		c.name, c.guessedDelay, c.guessedArea = strings.Replace(c.name, "float", "double", 1), true, true
		return c
	}
	switch op := n.op; {
	case op == ir.Add, op == ir.Sub, n.name == "Dim":
		c := either(&f.FloatAdd, &f.DoubleAdd)
		for _, arg := range n.args {
			if from == ir.F32 && arg.op == ir.Mul && arg.users == 1 && arg.home == n.home {
				c.area = result.Area{} // the multiplier's DSP has an adder too
			}
		}
		return c
	case op == ir.Mul:
		return either(&f.FloatMultiply, &f.DoubleMultiply)
	case n.name == "FMA":
		c, sum := either(&f.FloatMultiply, &f.DoubleMultiply), either(&f.FloatAdd, &f.DoubleAdd)
		if c.delay += sum.delay; from == ir.F64 {
			c.area = plus(c.area, sum.area)
		}
		return c
	case op == ir.Div:
		return either(&f.FloatDivide, &f.DoubleDivide)
	case op.IsComparison(), op == ir.Min, op == ir.Max, n.name == "Min", n.name == "Max":
		return wider(&f.FloatCompare)
	case op == ir.Convert && !from.Float():
		return wider(&f.IntToFloat)
	case op == ir.Convert && !n.typ.Float():
		return wider(&f.FloatToInt)
	case op == ir.Convert, rounds(n.name):
		return d.build(&f.FloatRound, 1)
	case n.name == "Sqrt":
		return either(&f.FloatSqrt, &f.DoubleSqrt)
	case op == ir.Math && n.name != "Abs" && n.name != "Copysign":
		return either(&f.FloatFunction, &f.DoubleFunction)
	}
	return cost{}
}

func (d *Design) integerOperator(n *node) cost {
	f := d.fabric
	x, y := n.args[0], n.args[len(n.args)-1]
	size := float64(n.bits) / 32
	switch n.op.Unit() {
	case ir.Wiring, ir.BitReverser:
	case ir.Adder:
		return d.adder(n.bits)
	case ir.Logic:
		if !y.constant() {
			c := d.build(&f.Logic, size)
			c.gate = true
			return c
		}
	case ir.Comparator:
		if y.constant() || x.constant() {
			return d.build(&f.Compare, float64(x.bits)/96)
		}
		return d.build(&f.Compare, float64(x.bits)/32)
	case ir.Selector:
		c, choice := d.build(&f.Compare, size), d.build(&f.Select, size)
		c.name, c.delay, c.area = "integer minimum or maximum", c.delay+choice.delay, plus(c.area, choice.area)
		return c
	case ir.Shifter:
		if !y.constant() {
			return d.build(&f.Shift, size)
		}
	case ir.BitCounter:
		return d.build(&f.BitCount, float64(x.bits)/32)
	case ir.Multiplier:
		if n.op == ir.MulHi {
			return d.multiplier(128, x, y)
		}
		return d.multiplier(n.bits, x, y)
	case ir.Divider:
		return d.divider(n, y)
	default:
		panic(n.op.Unhandled("the FPGA model"))
	}
	return cost{}
}

func (d *Design) adder(width int) cost {
	o := &d.fabric.Add
	if width > 32 {
		o = &d.fabric.WideAdd
	}
	c := d.build(o, float64(width)/float64(ceilDiv(width, 32)*32))
	c.ripple = true
	return c
}

// limb is the width of half a DSP's multiplier.
const limb = 18

// maxShiftedAdds is how many shifted copies may stand for a multiplication by a constant.
const maxShiftedAdds = 4

// multiplier returns the cost of the low bits of x*y. It takes half a DSP for each pair of limbs that reaches them.
func (d *Design) multiplier(width int, x, y *node) cost {
	if y.constant() {
		m := uint64(max(y.typ.Int(y.imm), -y.typ.Int(y.imm)))
		switch copies := bits.OnesCount64((m ^ 3*m) >> 1); { // the digits of its non-adjacent form
		case copies <= 1:
			return cost{}
		case copies <= maxShiftedAdds:
			c := d.adder(width)
			c.name, c.area = "multiply by shifts and adds", scale(c.area, float64(copies-1))
			c.delay += (bits.Len(uint(copies-1)) - 1) * d.build(&d.fabric.Logic, 0).delay
			return c
		}
	}
	limbs := func(n *node) int {
		switch {
		case n.constant() && int64(n.imm) > 0:
			return ceilDiv(bits.Len64(n.imm), limb)
		case n.op == ir.Convert && n.args[0].typ.Integer():
			return ceilDiv(min(8*n.args[0].typ.Size(), 8*n.typ.Size()), limb)
		}
		return ceilDiv(8*n.typ.Size(), limb)
	}
	pairs := 0
	for i := range limbs(x) {
		pairs += max(0, min(limbs(y), ceilDiv(width, limb)-i))
	}
	if width > 2*limb {
		return d.build(&d.fabric.WideMultiply, float64(pairs)/10)
	}
	return d.build(&d.fabric.Multiply, float64(pairs)/3)
}

func (d *Design) divider(n, y *node) cost {
	f := d.fabric
	o := &f.UnsignedDivide
	switch {
	case y.constant() && bits.OnesCount64(y.imm) == 1: // signed, so it needs a correction
		return d.build(&f.Logic, float64(n.bits)/32)
	case y.constant():
		o = &f.ConstantDivide
	case n.op == ir.Rem:
		o = &f.Remainder
	case n.typ.Signed():
		o = &f.SignedDivide
	}
	if n.args[0].bits <= 32 {
		return d.build(o, 1)
	}
	// Twice the steps, each twice as wide.
	c := d.build(o, 4)
	c.name, c.delay, c.guessedDelay, c.guessedArea = "64-bit "+c.name, 2*c.delay, true, true
	return c
}

func scale(a result.Area, by float64) result.Area {
	// The conversions keep a compiler from fusing these products with later sums.
	return result.Area{
		ALUTs: float64(a.ALUTs * by), FFs: float64(a.FFs * by), RAMs: float64(a.RAMs * by), MLABs: float64(a.MLABs * by), DSPs: float64(a.DSPs * by),
	}
}

func plus(a, b result.Area) result.Area {
	return result.Area{ALUTs: a.ALUTs + b.ALUTs, FFs: a.FFs + b.FFs, RAMs: a.RAMs + b.RAMs, MLABs: a.MLABs + b.MLABs, DSPs: a.DSPs + b.DSPs}
}
