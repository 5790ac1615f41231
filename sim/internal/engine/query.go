package engine

// This file answers a work-item's questions about its place in the launch. Every id and every extent is a base, which
// depends on the group alone, plus one digit of a linear id written in the mixed radix of the range.
// So the answers of a group are mostly a series.

import "lanebook/internal/compiler/ir"

// memberQuery returns the handler of a question about the work-item's team.
func (p *plan) memberQuery(in *ir.Instr) handler {
	m, dst, cache := p.m, p.slot[in.ID], &memo{m: p.m}
	return func(g *Group, lanes Mask) {
		answer := func(lane int) uint64 {
			lo, hi := g.Team(in.Scope, lane)
			if in.Op == ir.Members {
				return uint64(hi - lo)
			}
			return uint64(lane - lo)
		}
		s := cache.get(m.uniform(uint64(g.Size)), series{}, answer)
		if s.table != nil && !m.plain {
			g.assign(dst, lanes, s)
			return
		}
		d := g.target(dst)
		for lane := range lanes.All {
			d[lane] = answer(lane)
		}
	}
}

// dimensionQuery returns the handler of a question about one dimension of the range.
func (p *plan) dimensionQuery(in *ir.Instr) handler {
	m, dst := p.m, p.slot[in.ID]
	axes := make([]*axis, len(m.Kernel.Shape.Global))
	for dim := range axes {
		axes[dim] = newAxis(m, in.Op, dim)
	}
	arg := p.slot[in.Args[0].ID]
	return func(g *Group, lanes Mask) {
		if dim := g.regs[arg].series; dim.uniform() {
			s := axes[dim.base].series(g)
			if s.table != nil {
				g.assign(dst, lanes, s)
			} else {
				axes[dim.base].fill(g, g.target(dst), lanes)
			}
			return
		}
		dims, d := g.source(arg, lanes), g.target(dst)
		for lane := range lanes.All {
			axes[dims[lane]].fill(g, d, Mask{{lane, lane + 1}})
		}
	}
}

// An axis answers one query about one dimension. The answer is the group's base plus a digit of a linear id.
type axis struct {
	stride, extent int // of that digit
	size           int // how far a group's first linear id is from the last group's

	fixed, perGroup     int // the base is fixed, plus perGroup times a digit of the group's index
	groupStride, groups int

	cache memo
}

func newAxis(m *Machine, code ir.Op, dim int) *axis {
	shape := m.Kernel.Shape
	// stride returns how far apart neighbours in dim are in linear order.
	stride := func(extent ir.Op) int {
		n := 1
		for d := dim + 1; d < len(shape.Global); d++ {
			n *= shape.Extent(extent, d)
		}
		return n
	}
	x := &axis{stride: 1, extent: 1, groupStride: 1, groups: 1, cache: memo{m: m}}
	switch {
	case code == ir.GlobalRange, code == ir.LocalRange, code == ir.GroupRange:
		x.fixed = shape.Extent(code, dim)
	case shape.Form != ir.NDRange:
		x.stride, x.extent, x.size = stride(ir.GlobalRange), shape.Global[dim], shape.GroupSize()
	default:
		x.groupStride, x.groups, x.perGroup = stride(ir.GroupRange), shape.Extent(ir.GroupRange, dim), 1
		if code != ir.GroupID {
			x.stride, x.extent, x.perGroup = stride(ir.LocalRange), shape.Local[dim], 0
		}
		if code == ir.GlobalID {
			x.perGroup = shape.Local[dim]
		}
	}
	return x
}

// origin returns a group's base, and the linear id of its first lane.
func (x *axis) origin(g *Group) (base, start int) {
	return x.fixed + g.Index/x.groupStride%x.groups*x.perGroup, g.Index * x.size
}

// fill puts the answers of some lanes in a row.
func (x *axis) fill(g *Group, row []uint64, lanes Mask) {
	base, start := x.origin(g)
	for _, r := range lanes {
		digit, rest := (start+r.Lo)/x.stride%x.extent, (start+r.Lo)%x.stride
		for lane := r.Lo; lane < r.Hi; lane++ {
			row[lane] = uint64(base + digit)
			rest++
			if rest == x.stride {
				rest, digit = 0, digit+1
			}
			if digit == x.extent {
				digit = 0
			}
		}
	}
}

// series returns the answers of a group, or no series.
func (x *axis) series(g *Group) series {
	m := g.Machine
	base, start := x.origin(g)
	// Groups share a table if they start alike, but for whole digits where the digit does not wrap round.
	start %= x.stride * x.extent
	if start+len(m.zeros.offsets) <= x.stride*x.extent {
		base, start = base+start/x.stride, start%x.stride
		if start+len(m.zeros.offsets) <= x.stride {
			return m.uniform(uint64(base))
		}
	}
	s := x.cache.get(m.uniform(uint64(start)), series{}, func(lane int) uint64 {
		return uint64((start + lane) / x.stride % x.extent)
	})
	s.base += uint64(base)
	return s
}
