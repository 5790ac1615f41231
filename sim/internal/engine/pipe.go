package engine

import (
	"lanebook/internal/diag"
	"lanebook/internal/ir"
)

// A Pipe is a FIFO between kernels.
type Pipe struct {
	Depth int // at least 1

	values []uint64 // the scalars of each element in turn
	count  int
}

// Empty discards what p holds.
func (p *Pipe) Empty() { p.values, p.count = nil, 0 }

// pipe tries a pipe operation for one lane after another. Its value says which succeeded.
func (p *plan) pipe(in *ir.Instr) op {
	args, dst := p.slots(in.Args), p.slot[in.ID]
	parts := p.parts[in]
	return func(g *Group, lanes Mask) {
		m, ok := g.Machine, g.rows[dst]
		var passed Mask
		for lane := range lanes.All {
			pipe, d := m.world.Pipe(m.Objects[Pointer(g.rows[args[0]][lane]).Object()].base, in)
			if ok[lane] = 0; d != nil {
				g.Fail(lane, in, func() *diag.Diagnostic { return d })
				continue
			}
			for _, part := range parts {
				g.Value(part)[lane] = 0
			}
			switch {
			case in.Op == ir.PipeWrite && pipe.count < pipe.Depth:
				for _, arg := range args[1:] {
					pipe.values = append(pipe.values, g.rows[arg][lane])
				}
				pipe.count++
			case in.Op == ir.PipeRead && pipe.count > 0:
				for _, part := range parts {
					g.Value(part)[lane] = pipe.values[part.Imm]
				}
				pipe.values = pipe.values[len(pipe.values)/pipe.count:]
				pipe.count--
			default:
				continue
			}
			ok[lane], passed = 1, passed.with(lane, lane+1)
			m.progress++
		}
		if len(passed) > 0 {
			g.sync(in, passed)
		}
	}
}

// blockingPipe returns the gate of a pipe operation that waits. It parks the lanes that cannot go on.
func (p *plan) blockingPipe(in *ir.Instr, step int) func(*Group, Mask) Mask {
	try, dst := p.pipe(in), p.slot[in.ID]
	return func(g *Group, lanes Mask) Mask {
		try(g, lanes)
		lanes, g.casualty = g.survivors(lanes), false
		g.masks[4], g.masks[2] = lanes.split(g.rows[dst], g.masks[4][:0], g.masks[2][:0])
		g.add(&g.parked[step], g.masks[2])
		return g.masks[4]
	}
}
