package fromgo

import (
	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

// This file translates a work-item's questions about its place, and what it does together with its group.

// A sim.Group is one number: one of these, or else the size of a part of a sub-group.
const (
	workGroup     = 0
	wholeSubGroup = 1
)

// groupCode returns the number of a group, which must be known at submission. An NDItem stands for its work-group.
func (c *compiler) groupCode(group value) *ir.Instr {
	switch {
	case len(group) == 0:
		return c.Int(workGroup)
	case group[0].Op == ir.Const:
		return c.Int(int64(group[0].Imm))
	}
	return c.static(c.Convert(ir.I64, group[0]))
}

// mayBePart reports whether a group is not plainly a work-group or a sub-group.
func mayBePart(group value) bool {
	return len(group) > 0 && (group[0].Op != ir.Const || group[0].Imm > wholeSubGroup)
}

// needGroups refuses a kernel that is not launched with work-groups.
func (c *compiler) needGroups() {
	if form := c.Kernel.Shape.Form; form != ir.NDRange {
		c.Refuse("work-groups in "+form.String(), "launch the kernel with NDRange")
	}
}

func (c *compiler) query(f intrinsic.Func, args []value) *ir.Instr {
	switch f.Kind {
	case intrinsic.Query:
		dim := args[1][0]
		c.Op(ir.CheckDimension, dim, c.Int(c.dims()))
		return c.Op(f.Op, dim)
	case intrinsic.LinearID:
		return c.linearID(f.Op)
	case intrinsic.GroupOf:
		return c.Const(ir.U8, ir.FromBool(ir.Scope(f.Imm) == ir.SubGroup))
	}
	x := c.groupQuery(f.Kind, args)
	if !mayBePart(args[0]) {
		return x
	}
	code := c.Convert(ir.I64, args[0][0])
	t := c.teamOf(code)
	inPart := map[intrinsic.Kind]*ir.Instr{
		intrinsic.MemberID: t.rank, intrinsic.Leader: c.Op(ir.Eq, t.rank, c.Int(0)), intrinsic.GroupSize: t.size,
		intrinsic.GroupID:    c.Op(ir.Div, t.first, t.width),
		intrinsic.GroupCount: c.Op(ir.Div, c.Op(ir.Add, c.scoped(ir.Members, ir.SubGroup), c.Op(ir.Sub, t.width, c.Int(1))), t.width),
	}[f.Kind]
	return c.Op(ir.Select, c.Op(ir.Lt, c.Int(wholeSubGroup), code), inPart, x)
}

// groupQuery answers a question about a work-group or a whole sub-group.
func (c *compiler) groupQuery(kind intrinsic.Kind, args []value) *ir.Instr {
	dims, width := c.dims(), c.Int(int64(c.Kernel.Shape.SubGroupSize))
	switch kind {
	case intrinsic.MemberID:
		return c.within(args[0], ir.Member)
	case intrinsic.Leader:
		return c.Op(ir.Eq, c.within(args[0], ir.Member), c.Int(0))
	case intrinsic.GroupSize:
		return c.within(args[0], ir.Members)
	case intrinsic.GroupID:
		return c.Op(ir.Select, c.isSub(args[0]), c.Op(ir.Div, c.linearID(ir.LocalID), width), c.linearID(ir.GroupID))
	}
	groups := c.Int(1)
	for d := range dims {
		groups = c.Op(ir.Mul, groups, c.Op(ir.GroupRange, c.Int(d)))
	}
	roundedUp := c.Op(ir.Add, c.scoped(ir.Members, ir.Group), c.Op(ir.Sub, width, c.Int(1)))
	return c.Op(ir.Select, c.isSub(args[0]), c.Op(ir.Div, roundedUp, width), groups)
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

func (c *compiler) isSub(group value) *ir.Instr {
	return c.Op(ir.Ne, group[0], c.Const(ir.U8, workGroup))
}

// within returns Member or Members of a sim.Group.
func (c *compiler) within(group value, op ir.Op) *ir.Instr {
	return c.Op(ir.Select, c.isSub(group), c.scoped(op, ir.SubGroup), c.scoped(op, ir.Group))
}

func (c *compiler) scoped(op ir.Op, scope ir.Scope) *ir.Instr {
	in := c.Op(op)
	in.Scope = scope
	return in
}

// collective translates a barrier or a group algorithm.
func (c *compiler) collective(f intrinsic.Func, args []value) value {
	if !mayBePart(args[0]) {
		return c.inWhole(f, args)
	}
	code := c.groupCode(args[0])
	return c.either(c.Op(ir.Lt, c.Int(wholeSubGroup), code),
		func() value { return c.inPart(f, code, args) }, func() value { return c.inWhole(f, args) })
}

// inWhole is collective for a work-group or a whole sub-group.
func (c *compiler) inWhole(f intrinsic.Func, args []value) value {
	group := args[0]
	if len(group) == 0 { // an NDItem, which means its work-group
		group = value{c.Const(ir.U8, workGroup)}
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
