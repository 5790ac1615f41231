package fromptx

// This file translates barriers, and what the threads of a warp do together.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
)

// meet waits for the lanes of the mask that is the last operand. call is what CUDA names the instruction.
func (c *compiler) meet(call string, barrier bool) {
	c.need("sync")
	c.Text = call
	native.Meet(c.Builder, c.arg(max(0, len(c.in.Operands)-1), ir.U32), barrier)
}

func (c *compiler) barrier() {
	if c.has("warp") {
		c.meet("__syncwarp()", true)
		return
	}
	c.take("cta")
	c.take("aligned")
	kind := c.need("sync", "red", "arrive")
	if operands := len(c.in.Operands); kind == "arrive" || kind == "sync" && operands != 1 || kind == "red" && operands != 3 {
		if len(c.modifiers) == 0 || kind == "red" {
			c.refuse("barriers for part of a block (the PTX instruction "+c.opcode()+")", "use __syncthreads or __syncwarp")
		}
		c.unknown()
	}
	if kind == "sync" {
		c.Text = "__syncthreads()"
		c.Op(ir.Barrier).Scope = ir.Group
		return
	}
	op, cond := c.need("popc", "and", "or"), c.arg(2, ir.Bool)
	c.takeType()
	if op == "and" {
		cond = c.Op(ir.Not, cond)
	}
	c.Text = "__syncthreads_" + map[string]string{"popc": "count", "and": "and", "or": "or"}[op] + "()"
	n := c.Op(ir.Count, cond)
	n.Scope = ir.Group
	if op == "and" {
		n = c.Op(ir.Eq, n, c.Int(0))
	}
	c.set(c.operand(0), n)
}

func (c *compiler) shuffle() {
	mode := c.need("up", "down", "bfly", "idx")
	c.need("b32")
	low := func(x *ir.Instr) *ir.Instr { return c.Op(ir.And, x, c.Int(ir.WarpSize-1)) }
	lane, n, limits := native.Lane(c.Builder), low(c.arg(2, ir.I64)), c.arg(3, ir.I64)
	segment := low(c.Op(ir.Shr, limits, c.Int(8)))
	first := c.Op(ir.And, lane, segment)
	limit := c.Op(ir.Or, first, c.Op(ir.AndNot, low(limits), segment))
	from := c.Op(ir.Or, first, c.Op(ir.AndNot, n, segment))
	if op, ok := map[string]ir.Op{"up": ir.Sub, "down": ir.Add, "bfly": ir.Xor}[mode]; ok {
		from = c.Op(op, lane, n)
	}
	within := c.Op(ir.Le, from, limit)
	if mode == "up" {
		within = c.Op(ir.Le, limit, from)
	}
	x, from := c.arg(1, ir.I32), c.Op(ir.Select, within, from, lane)
	c.meet("__shfl"+map[string]string{"up": "_up", "down": "_down", "bfly": "_xor"}[mode]+"_sync()", false)
	c.set(c.operand(0), native.Shuffle(c.Builder, x, from), within)
}

// vote translates the instructions that give all the lanes of a mask a result about them all.
func (c *compiler) vote() {
	t := typeOf(c.takeType())
	if c.in.Op == "activemask" {
		c.set(c.operand(0), native.Active(c.Builder))
		return
	}
	mode := c.need("all", "any", "uni", "ballot", "add", "min", "max", "and", "or", "xor")
	combine := map[string]ir.Op{"add": ir.Add, "min": ir.Min, "max": ir.Max, "and": ir.And, "or": ir.Or, "xor": ir.Xor}[mode]
	if t.Float() || (combine != ir.Invalid) != (c.in.Op == "redux") {
		c.unknown()
	}
	c.meet("__"+map[string]string{"match": "match_", "redux": "reduce_"}[c.in.Op]+mode+"_sync()", false)
	none := func(cond *ir.Instr) *ir.Instr { return c.Op(ir.Eq, native.Ballot(c.Builder, cond), c.Const(ir.U32, 0)) }
	var results []*ir.Instr
	switch cond := c.arg(1, ir.Bool); c.in.Op + "." + mode {
	case "vote.ballot":
		results = append(results, native.Ballot(c.Builder, cond))
	case "vote.any":
		results = append(results, c.Op(ir.Not, none(cond)))
	case "vote.all":
		results = append(results, none(c.Op(ir.Not, cond)))
	case "vote.uni":
		results = append(results, c.Op(ir.Or, none(cond), none(c.Op(ir.Not, cond))))
	case "match.any":
		results = append(results, native.Match(c.Builder, c.arg(1, t)))
	case "match.all":
		same := native.Match(c.Builder, c.arg(1, t))
		all := c.Op(ir.Eq, same, native.Ballot(c.Builder, c.Const(ir.Bool, 1)))
		results = append(results, c.Op(ir.Select, all, same, c.Const(ir.U32, 0)), all)
	default:
		if combine == ir.Invalid {
			c.unknown()
		}
		results = c.Across(native.Scan(ir.Reduce, combine, t), t, 1, c.arg(1, t))
	}
	c.set(c.operand(0), results...)
}
