package fromgo

import (
	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

// This file translates a work-item's questions about its place, and what it does together with its group.
// A sim.Group is one boolean: whether it is a sub-group.

// needGroups refuses a kernel that is not launched with work-groups.
func (c *compiler) needGroups() {
	if form := c.Kernel.Shape.Form; form != ir.NDRange {
		c.Refuse("work-groups in "+form.String(), "launch the kernel with NDRange")
	}
}

func (c *compiler) query(f intrinsic.Func, args []value) *ir.Instr {
	dims, width := c.dims(), c.Int(int64(c.Kernel.Shape.SubGroupSize))
	switch f.Kind {
	case intrinsic.Query:
		dim := args[1][0]
		c.Op(ir.CheckDimension, dim, c.Int(dims))
		return c.Op(f.Op, dim)
	case intrinsic.LinearID:
		return c.linearID(f.Op)
	case intrinsic.GroupOf:
		return c.Const(ir.Bool, ir.FromBool(ir.Scope(f.Imm) == ir.SubGroup))
	case intrinsic.MemberID:
		return c.within(args[0], ir.Member)
	case intrinsic.Leader:
		return c.Op(ir.Eq, c.within(args[0], ir.Member), c.Int(0))
	case intrinsic.GroupSize:
		return c.within(args[0], ir.Members)
	case intrinsic.GroupID:
		return c.Op(ir.Select, args[0][0], c.Op(ir.Div, c.linearID(ir.LocalID), width), c.linearID(ir.GroupID))
	}
	groups := c.Int(1)
	for d := range dims {
		groups = c.Op(ir.Mul, groups, c.Op(ir.GroupRange, c.Int(d)))
	}
	roundedUp := c.Op(ir.Add, c.scoped(ir.Members, ir.Group), c.Op(ir.Sub, width, c.Int(1)))
	return c.Op(ir.Select, args[0][0], c.Op(ir.Div, roundedUp, width), groups)
}

func (c *compiler) dims() int64 { return int64(len(c.Kernel.Shape.Global)) }

// linearID returns an id with all dimensions taken as one.
func (c *compiler) linearID(id ir.Op) *ir.Instr {
	extent := ir.GlobalRange
	switch id {
	case ir.LocalID:
		return c.scoped(ir.Member, ir.Group)
	case ir.GroupID:
		extent = ir.GroupRange
	}
	x := c.Op(id, c.Int(0))
	for d := int64(1); d < c.dims(); d++ {
		x = c.Op(ir.Mul, x, c.Op(extent, c.Int(d)))
		x = c.Op(ir.Add, x, c.Op(id, c.Int(d)))
	}
	return x
}

// within returns Member or Members of a sim.Group.
func (c *compiler) within(group value, op ir.Op) *ir.Instr {
	return c.Op(ir.Select, group[0], c.scoped(op, ir.SubGroup), c.scoped(op, ir.Group))
}

func (c *compiler) scoped(op ir.Op, scope ir.Scope) *ir.Instr {
	in := c.Op(op)
	in.Scope = scope
	return in
}

// collective translates a barrier or a group algorithm.
func (c *compiler) collective(f intrinsic.Func, args []value) value {
	group := args[0]
	if len(group) == 0 { // an NDItem, which means its work-group
		group = value{c.Const(ir.Bool, 0)}
	}
	together := func(op ir.Op, operands ...*ir.Instr) *ir.Instr {
		return c.Op(op, append(operands, c.static(group[0]))...)
	}
	switch f.Kind {
	case intrinsic.Barrier:
		together(ir.Barrier)
		return nil
	case intrinsic.Scan:
		return value{together(f.Op, args[1][0], c.static(args[2][0]))}
	case intrinsic.Vote:
		vote := together(ir.Reduce, args[1][0])
		vote.Combine = f.Combine
		if f.Imm == 1 {
			vote = c.Op(ir.Not, vote)
		}
		return value{vote}
	}
	from := args[2][0]
	if f.Combine != ir.Invalid {
		from = c.Op(f.Combine, c.within(group, ir.Member), from)
	} else if ir.Route(f.Imm) == ir.Broadcast {
		c.Op(ir.CheckMember, from, c.within(group, ir.Members))
	}
	return each(args[1], func(x *ir.Instr) *ir.Instr {
		in := together(ir.Shuffle, x, from)
		in.Imm = f.Imm
		return in
	})
}
