package fromgo

// This file translates what the lanes of a sub-group, or of a part of one, do together through masks,
// and the reductions and scans with an operation of the user's.

import (
	"go/types"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
)

// A team is the lanes with which a work-item shares a sub-group, or a part of one.
type team struct {
	first, rank, size *ir.Instr // the first lane, the work-item's place after that, and how many there are
	width             *ir.Instr // what size would be in a full sub-group
}

// teamOf returns the team of a group whose code is not that of a work-group.
func (c *compiler) teamOf(code *ir.Instr) team {
	lane, full := native.Lane(c.Builder), c.Int(int64(c.Kernel.Shape.SubGroupSize))
	width := c.Op(ir.Select, c.Op(ir.Le, code, c.Int(wholeSubGroup)), full, code)
	rank := c.Op(ir.Rem, lane, width)
	first := c.Op(ir.Sub, lane, rank)
	size := width
	if c.Kernel.Shape.GroupSize()%c.Kernel.Shape.SubGroupSize != 0 {
		size = c.Op(ir.Min, width, c.Op(ir.Sub, c.scoped(ir.Members, ir.SubGroup), first))
	}
	return team{first, rank, size, width}
}

// meet has a team meet, which orders its accesses as any group algorithm does.
func (c *compiler) meet(t team) {
	if c.Kernel.Shape.SubGroupSize > ir.WarpSize {
		c.Refuse("masks of lanes on a device whose sub-groups have more than 32", "use another device")
	}
	ones := c.Op(ir.Sub, c.Op(ir.Shl, c.Int(1), t.width), c.Int(1))
	if t.width.Op != ir.Const || t.width.Imm != ir.WarpSize {
		ones = c.Op(ir.Shl, ones, c.Op(ir.Select, c.Op(ir.Eq, t.width, c.Int(ir.WarpSize)), c.Int(0), t.first))
	}
	native.Meet(c.Builder, c.Convert(ir.U32, ones), true)
}

func (c *compiler) partition(group value, size *ir.Instr) *ir.Instr {
	size = c.static(size)
	isPower := c.Op(ir.Eq, c.Op(ir.OnesCount, size), c.Int(1))
	fits := c.Op(ir.And, c.Op(ir.Lt, c.Int(1), size), c.Op(ir.Le, size, c.Int(int64(c.Kernel.Shape.SubGroupSize))))
	c.require(c.Op(ir.Eq, c.groupCode(group), c.Int(wholeSubGroup)), "divides only a sub-group", "call it on it.SubGroup()")
	c.require(c.Op(ir.And, isPower, fits), "takes a power of two, from 2 to the size of a sub-group", "change the size")
	return c.Convert(ir.U8, size)
}

// masked translates Ballot, Match and ActiveLanes. In their results, bit 0 stands for the first of the group.
func (c *compiler) masked(kind intrinsic.Kind, args []value) *ir.Instr {
	code := c.groupCode(args[0])
	c.require(c.Op(ir.Ne, code, c.Int(workGroup)), "takes a sub-group or a part of one", "give it it.SubGroup()")
	t := c.teamOf(code)
	var mask *ir.Instr
	switch kind {
	case intrinsic.ActiveLanes:
		mask = native.Active(c.Builder)
	case intrinsic.Ballot:
		c.meet(t)
		mask = native.Ballot(c.Builder, args[1][0])
	default:
		c.meet(t)
		mask = native.Match(c.Builder, args[1][0])
	}
	ones := c.Op(ir.Not, c.Op(ir.Shl, c.Const(ir.U32, native.AllLanes), t.width))
	return c.Op(ir.And, c.Op(ir.Shr, mask, t.first), ones)
}

// inPart translates a barrier or a group algorithm of a part of a sub-group.
func (c *compiler) inPart(f intrinsic.Func, code *ir.Instr, args []value) value {
	t := c.teamOf(code)
	c.meet(t)
	switch f.Kind {
	case intrinsic.Barrier:
		return nil
	case intrinsic.Scan: // settle gives it its routine
		in := c.Across(nil, args[1][0].Type, 1, args[1][0], c.static(args[2][0]))[0]
		in.Combine = f.Op
		return value{in}
	case intrinsic.Vote:
		cond := args[1][0]
		if f.Combine == ir.And {
			cond = c.Op(ir.Not, cond)
		}
		some := map[bool]ir.Op{true: ir.Ne, false: ir.Eq}[f.Combine == ir.Or && f.Imm == 0]
		return value{c.Op(some, native.Ballot(c.Builder, cond), c.Const(ir.U32, 0))}
	}
	from := args[2][0]
	if f.Combine != ir.Invalid {
		from = c.Op(f.Combine, t.rank, from)
	} else if ir.Route(f.Imm) == ir.Broadcast {
		c.Op(ir.CheckMember, from, t.size)
	}
	exists := c.Op(ir.Lt, c.Convert(ir.U64, from), c.Convert(ir.U64, t.size))
	lane := c.Op(ir.Add, t.first, c.Op(ir.Select, exists, from, t.rank))
	return each(args[1], func(x *ir.Instr) *ir.Instr { return native.Shuffle(c.Builder, x, lane) })
}

// scanFunc translates a reduction or a scan with the user's operation, which need only be associative.
//
// It is the scan of Hillis and Steele: in step i each takes in what the work-item 2^i places before it has so far.
// That is done first within each sub-group, and then among those, through their last work-items.
func (c *compiler) scanFunc(f intrinsic.Func, call *libraryCall) value {
	if call.site == nil {
		c.Refuse("calling sim."+call.fn.Name()+" through a func value", "call it directly")
	}
	args, params, shape := call.args, call.fn.Signature.Params(), c.Kernel.Shape
	t, code := params.At(1).Type(), c.groupCode(args[0])
	whole := c.Op(ir.Eq, code, c.Int(workGroup))
	inner := c.Op(ir.Max, code, c.Int(wholeSubGroup))
	exchange := func(code *ir.Instr, route ir.Route, x value, from *ir.Instr) value {
		return c.collective(intrinsic.Func{Kind: intrinsic.Shuffle, Imm: uint64(route)}, []value{{c.Convert(ir.U8, code)}, x, {from}})
	}
	pos, text, frame := c.Pos, c.Text, c.Frame
	sum := c.declare("the sum", t)
	c.store(sum, t, args[1])
	steps := func(code, n, rank *ir.Instr, source func(rank *ir.Instr) *ir.Instr) {
		c.Repeat(n, func(i *ir.Instr) {
			earlier := c.Op(ir.Sub, rank, c.Op(ir.Shl, c.Int(1), i))
			own := c.load(sum, t)
			other := exchange(code, ir.Exchange, own, source(earlier))
			c.If(c.Op(ir.Le, c.Int(0), earlier), nil, func() []*ir.Instr {
				pending := &pendingCall{sig: params.At(params.Len() - 1).Type().Underlying().(*types.Signature), site: call.site.Pos(), stack: c.stack}
				c.store(sum, t, c.postpone(args[len(args)-1][0], pending, slices.Concat(other, own)))
				return nil
			})
			c.Pos, c.Text, c.Frame = pos, text, frame
		})
	}
	lanes, width := c.teamOf(inner), c.Int(int64(shape.SubGroupSize))
	logarithm := c.Op(ir.Sub, c.Int(64), c.Op(ir.LeadingZeros, c.Op(ir.Sub, lanes.width, c.Int(1))))
	steps(inner, logarithm, lanes.rank, func(rank *ir.Instr) *ir.Instr { return rank })
	member := c.scoped(ir.Member, ir.Group)
	if n := bits.Len(uint((shape.GroupSize() - 1) / shape.SubGroupSize)); n > 0 {
		c.If(whole, nil, func() []*ir.Instr {
			last := func(subGroup *ir.Instr) *ir.Instr {
				return c.Op(ir.Add, c.Op(ir.Mul, subGroup, width), c.Op(ir.Sub, width, c.Int(1)))
			}
			steps(c.Int(workGroup), c.Int(int64(n)), c.Op(ir.Div, member, width), last)
			return nil
		})
	}
	x := c.load(sum, t)
	rank, size := c.Op(ir.Select, whole, member, lanes.rank), c.Op(ir.Select, whole, c.scoped(ir.Members, ir.Group), lanes.size)
	switch f.Op {
	case ir.Reduce:
		return exchange(code, ir.Broadcast, x, c.Op(ir.Sub, size, c.Int(1)))
	case ir.ExclusiveScan:
		x = exchange(code, ir.Exchange, x, c.Op(ir.Sub, rank, c.Int(1)))
		for i := range x {
			x[i] = c.Op(ir.Select, c.Op(ir.Eq, rank, c.Int(0)), args[2][i], x[i])
		}
	}
	return x
}
