package traffic

// This file counts what group algorithms move through local memory, the only way from one sub-group to another.
//
// In a shuffle each work-item stores its value at its own index, and loads that of its source. In a reduction, a scan
// or a vote, each sub-group stores its part, and loads those of all. In a broadcast one work-item stores, and all load.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
)

// Sync implements [engine.Observer].
func (c *Counter) Sync(g *engine.Group, in *ir.Instr, all engine.Mask) {
	width := c.kernel.Shape.SubGroupSize
	if !in.Op.IsCollective() || in.Op == ir.Barrier || in.Op == ir.Count || in.Scope != ir.Group || g.Size <= width {
		return
	}
	own := func(lane int) int { return lane }
	switch {
	case in.Op != ir.Shuffle:
		var leaders engine.Mask
		for lane := 0; lane < g.Size; lane += width {
			leaders = leaders.With(lane, lane+1)
		}
		c.exchange(g, in, collectiveStore, leaders, func(lane int) int { return lane / width })
		c.exchange(g, in, ir.Local, all, func(lane int) int { return lane % width % ((g.Size-1)/width + 1) })
	case ir.Route(in.Imm) == ir.Broadcast:
		c.exchange(g, in, collectiveStore, engine.Mask{{Hi: 1}}, own)
		c.exchange(g, in, ir.Local, all, func(int) int { return 0 })
	default:
		c.exchange(g, in, collectiveStore, all, own)
		c.exchange(g, in, ir.Local, all, func(lane int) int {
			if from := g.Value(in.Args[1], lane); from < uint64(g.Size) {
				return int(from)
			}
			return lane
		})
	}
}

// exchange counts an access by lanes, each to an element of an array in local memory.
func (c *Counter) exchange(g *engine.Group, in *ir.Instr, space ir.Space, lanes engine.Mask, element func(int) int) {
	if c.offsets == nil {
		c.offsets = make([]uint64, c.kernel.Shape.GroupSize())
	}
	for lane := range lanes.All {
		c.offsets[lane] = uint64(element(lane) * in.Type.Size())
	}
	c.count(g, c.site(in, space), &engine.Access{Object: allLocal(), Offsets: c.offsets}, lanes, false)
}
