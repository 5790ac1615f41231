package fpga

// This file gives each node its delay and its area.
//
// The device's data has an operator of each kind, for 32 or 64 bits at a reference clock. Its area is scaled to the
// bits that a node needs, and its delay to the target clock. What is only wiring, such as a constant shift, is free.

import (
	"math/bits"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// cycle is the delay of one cycle: delays are counted in hundredths, since several operators can share a cycle.
const cycle = 100

// A cost is an operator as it is built for one node.
type cost struct {
	name      string
	delay     int  // at the target clock
	pipelined bool // it takes whole cycles, however slow the clock
	ripple    bool // it is an adder, whose carry overlaps that of an adder before it
	gate      bool // it is logic, which shares a look-up table with logic before it
	area      result.Area

	delayEstimated, areaEstimated bool
}

// scaledCost returns the cost of an operator that has size times the area of o.
func (d *Design) scaledCost(o device.Operator, size float64) cost {
	reference := min(max(o.Delay, 0), 1e6)
	delay := reference * d.targetMHz / d.fabric.ReferenceMHz
	if o.Pipelined {
		delay = ceilDiv(max(reference, delay), cycle) * cycle
	}
	return cost{
		name: o.Name, delay: delay, pipelined: o.Pipelined, area: scale(o.Area, size),
		delayEstimated: o.DelayEstimated, areaEstimated: o.AreaEstimated,
	}
}

func (d *Design) costOf(o device.Operator) cost { return d.scaledCost(o, 1) }

// bitwiseCost returns the cost of o, which has 32 bits, at the width of n.
func (d *Design) bitwiseCost(o device.Operator, n *node) cost {
	return d.scaledCost(o, float64(n.bits)/32)
}

// chooseOperators gives a cost to each node but the accesses, which get theirs from their LSUs.
func (d *Design) chooseOperators() {
	d.gateDelay = d.costOf(d.fabric.Logic).delay
	for _, n := range d.liveNodes {
		if n.access == nil {
			n.cost = d.operator(n)
		}
	}
}

func (d *Design) operator(n *node) cost {
	f := d.fabric
	switch op := n.op; {
	case op == ir.Select:
		return d.gate(f.Select, n)
	case op == ir.Offset && n.base().op != ir.Addr && !n.args[1].constant():
		return d.costOf(f.Address) // on chip, and for a constant, an offset is only wiring
	case op.IsPipe():
		return d.costOf(f.Pipe)
	case op == ir.Print:
		return d.costOf(f.Print)
	case op == ir.Native:
		return d.costOf(f.FloatAdd)
	case op == ir.Across && n.src.Routine.Work != ir.MatrixWork:
		return d.gate(f.Select, n)
	case op == ir.Across:
		return d.costOf(f.FloatFunction)
	case op == ir.Address, op == ir.Pointer, op == ir.Commit, op == ir.Await:
		return cost{}
	case op.IsCollective(), op == ir.Meet:
		c := d.costOf(f.Barrier)
		if n.src.Scope == ir.Group {
			c.delay += cycle * min(d.kernel.Shape.GroupSize()/d.lanes, maxCycles)
		}
		return c
	case op == ir.Math, op.IsArithmetic() && (n.typ.Float() || n.args[0].typ.Float()):
		return d.floatOperator(n)
	case op.IsArithmetic():
		return d.integerOperator(n)
	case op.IsLeaf(), op.IsQuery(), op == ir.Offset, op == ir.Phi, op == ir.Extract, op == ir.Fence, op == opExit:
		return cost{}
	}
	panic(n.op.Unhandled("the FPGA model"))
}

func (d *Design) floatOperator(n *node) cost {
	f := d.fabric
	from := n.args[0].typ
	add, mul, div, sqrt, function := f.FloatAdd, f.FloatMultiply, f.FloatDivide, f.FloatSqrt, f.FloatFunction
	if from == ir.F64 {
		add, mul, div, sqrt, function = f.DoubleAdd, f.DoubleMultiply, f.DoubleDivide, f.DoubleSqrt, f.DoubleFunction
	}
	switch op := n.op; {
	case op == ir.Add, op == ir.Sub, n.name == "Dim":
		c := d.costOf(add)
		for _, arg := range n.args {
			if from == ir.F32 && arg.op == ir.Mul && len(arg.users) == 1 && arg.region == n.region {
				c.area = result.Area{} // the multiplier's DSP has an adder too
			}
		}
		return c
	case op == ir.Mul:
		return d.costOf(mul)
	case n.name == "FMA":
		c := d.costOf(mul)
		c.delay += d.costOf(add).delay
		if from == ir.F64 {
			c.area = plus(c.area, add.Area, 1)
		}
		return c
	case op == ir.Div:
		return d.costOf(div)
	case op.IsComparison(), op == ir.Min, op == ir.Max, n.name == "Min", n.name == "Max":
		return d.floatOrDouble(f.FloatCompare, n)
	case op == ir.Convert && !from.Float():
		return d.floatOrDouble(f.IntToFloat, n)
	case op == ir.Convert && !n.typ.Float():
		return d.floatOrDouble(f.FloatToInt, n)
	case op == ir.Convert, rounds(n.name):
		return d.costOf(f.FloatRound)
	case n.name == "Sqrt":
		return d.costOf(sqrt)
	case op == ir.Math && n.name != "Abs" && n.name != "Copysign":
		return d.costOf(function)
	}
	return cost{} // it only touches the sign, or reads the bits as another type
}

// floatOrDouble returns the cost of an operator that the data has for float32 only. For float64 it is twice as large.
func (d *Design) floatOrDouble(o device.Operator, n *node) cost {
	if n.args[0].typ != ir.F64 && n.typ != ir.F64 {
		return d.costOf(o)
	}
	return d.estimatedCost(o, 2, strings.Replace(o.Name, "float", "double", 1))
}

// estimatedCost returns the cost of an operator that the data lacks, as a multiple of one that it has.
func (d *Design) estimatedCost(o device.Operator, size float64, name string) cost {
	o.Name = name
	o.DelayEstimated = true
	o.AreaEstimated = true
	return d.scaledCost(o, size)
}

func (d *Design) integerOperator(n *node) cost {
	f := d.fabric
	x, y := n.args[0], n.last()
	switch n.op.Unit() {
	case ir.Wiring, ir.BitReverser:
	case ir.Adder:
		return d.adder(n.bits)
	case ir.Logic:
		if !y.constant() {
			return d.gate(f.Logic, n)
		}
	case ir.Comparator:
		if x.constant() || y.constant() {
			return d.scaledCost(f.Compare, float64(x.bits)/float64(32*f.ConstantCompareRatio))
		}
		return d.bitwiseCost(f.Compare, x)
	case ir.Selector:
		c, choice := d.bitwiseCost(f.Compare, n), d.bitwiseCost(f.Select, n)
		c.name = "integer minimum or maximum"
		c.delay += choice.delay
		c.area = plus(c.area, choice.area, 1)
		return c
	case ir.Shifter:
		if !y.constant() {
			return d.bitwiseCost(f.Shift, n)
		}
	case ir.BitCounter:
		return d.bitwiseCost(f.BitCount, x)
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

// gate returns the cost of one level of logic.
func (d *Design) gate(o device.Operator, n *node) cost {
	c := d.bitwiseCost(o, n)
	c.gate = true
	return c
}

func (d *Design) adder(width int) cost {
	o := d.fabric.Add
	if width > 32 {
		o = d.fabric.WideAdd
	}
	c := d.scaledCost(o, float64(width)/float64(ceilDiv(width, 32)*32))
	c.ripple = true
	return c
}

// maxShiftedAdds is how many shifted copies may stand for a multiplication by a constant. It is our own choice.
const maxShiftedAdds = 4

// multiplier returns the cost of the low bits of x*y. It is built by long multiplication, from digits as wide
// as the chip's multipliers, and needs one of those for each pair of digits whose product reaches the low bits.
func (d *Design) multiplier(width int, x, y *node) cost {
	if y.constant() {
		signed := y.typ.Int(y.imm)
		m := uint64(max(signed, -signed))
		copies := bits.OnesCount64((m ^ 3*m) >> 1) // the digits of its non-adjacent form
		if copies <= 1 {
			return cost{}
		}
		if copies <= maxShiftedAdds {
			c := d.adder(width)
			c.name = "multiply by shifts and adds"
			c.area = scale(c.area, float64(copies-1))
			c.delay += (bits.Len(uint(copies-1)) - 1) * d.gateDelay
			return c
		}
	}
	digits := func(width int) int { return ceilDiv(width, d.fabric.MultiplierBits) }
	products := func(xBits, yBits, width int) (n float64) {
		for i := range digits(xBits) {
			n += float64(max(0, min(digits(yBits), digits(width)-i)))
		}
		return n
	}
	o, full := d.fabric.Multiply, 32
	if digits(width) > digits(full) {
		o, full = d.fabric.WideMultiply, 64
	}
	return d.scaledCost(o, products(x.significantBits(), y.significantBits(), width)/products(full, full, full))
}

// significantBits returns how many bits of an integer are more than a copy of its sign.
func (n *node) significantBits() int {
	switch {
	case n.constant() && int64(n.imm) > 0:
		return bits.Len64(n.imm)
	case n.op == ir.Convert && n.args[0].typ.Integer():
		return 8 * min(n.args[0].typ.Size(), n.typ.Size())
	}
	return 8 * n.typ.Size()
}

func (d *Design) divider(n, divisor *node) cost {
	f := d.fabric
	o := f.UnsignedDivide
	switch {
	case divisor.constant() && bits.OnesCount64(divisor.imm) == 1: // it is signed, so the shift needs a correction
		return d.bitwiseCost(f.Logic, n)
	case divisor.constant():
		o = f.ConstantDivide
	case n.op == ir.Rem:
		o = f.Remainder
	case n.typ.Signed():
		o = f.SignedDivide
	}
	if n.args[0].bits <= 32 {
		return d.costOf(o)
	}
	// It takes twice the steps, each twice as wide.
	c := d.estimatedCost(o, 4, "64-bit "+o.Name)
	c.delay *= 2
	return c
}
