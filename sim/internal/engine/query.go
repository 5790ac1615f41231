package engine

import "lanebook/internal/ir"

// query answers a work-item's questions about its place in the launch.
func (p *plan) query(in *ir.Instr) op {
	shape, dst := p.m.Kernel.Shape, p.slot[in.ID]
	if len(in.Args) == 0 {
		return func(g *Group, lanes Mask) {
			d := g.rows[dst]
			for lane := range lanes.All {
				lo, hi := g.Team(in.Scope, lane)
				if d[lane] = uint64(lane - lo); in.Op == ir.Members {
					d[lane] = uint64(hi - lo)
				}
			}
		}
	}
	answers := make([]func(g *Group, r Run, d []uint64), len(shape.Global))
	for dim := range answers {
		answers[dim] = answer(shape, in.Op, dim)
	}
	arg, constant := p.slot[in.Args[0].ID], in.Args[0].Op == ir.Const
	return func(g *Group, lanes Mask) {
		d, dims := g.rows[dst], g.rows[arg]
		if constant {
			for _, r := range lanes {
				answers[dims[0]](g, r, d)
			}
			return
		}
		for lane := range lanes.All {
			answers[dims[lane]](g, Run{lane, lane + 1}, d)
		}
	}
}

// answer returns a function that answers one query about one dimension for a run of lanes.
func answer(shape ir.Shape, code ir.Op, dim int) func(g *Group, r Run, d []uint64) {
	// stride returns how far apart neighbours in dim are in linear order.
	stride := func(extent ir.Op) int {
		n := 1
		for d := dim + 1; d < len(shape.Global); d++ {
			n *= shape.Extent(extent, d)
		}
		return n
	}
	// count fills d with base plus the digit for dim of successive linear ids.
	count := func(d []uint64, base, linear, stride, extent int) {
		digit, rest := linear/stride%extent, linear%stride
		for i := range d {
			d[i] = uint64(base + digit)
			if rest++; rest == stride {
				if rest, digit = 0, digit+1; digit == extent {
					digit = 0
				}
			}
		}
	}
	if code >= ir.GlobalRange {
		return func(_ *Group, r Run, d []uint64) { count(d[r.Lo:r.Hi], shape.Extent(code, dim), 0, 1, 1) }
	}
	if shape.Form != ir.NDRange {
		size, apart := shape.GroupSize(), stride(ir.GlobalRange)
		return func(g *Group, r Run, d []uint64) { count(d[r.Lo:r.Hi], 0, g.Index*size+r.Lo, apart, shape.Global[dim]) }
	}
	groupsApart, lanesApart, local := stride(ir.GroupRange), stride(ir.LocalRange), shape.Local[dim]
	return func(g *Group, r Run, d []uint64) {
		group := g.Index / groupsApart % shape.Extent(ir.GroupRange, dim)
		switch code {
		case ir.GroupID:
			count(d[r.Lo:r.Hi], group, 0, 1, 1)
		case ir.LocalID:
			count(d[r.Lo:r.Hi], 0, r.Lo, lanesApart, local)
		default:
			count(d[r.Lo:r.Hi], group*local, r.Lo, lanesApart, local)
		}
	}
}
