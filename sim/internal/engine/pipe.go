package engine

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// A Pipe is a FIFO between kernels.
type Pipe struct {
	Depth int // at least 1

	values []uint64 // the scalars of each element in turn
	count  int

	// For a model of time: when each element became ready, and when each place that has been used became free.
	ready, freed []Stamp
}

// A Stamp is what a model of time records of a pipe operation.
type Stamp struct {
	At int64

	// The kernel up the chain that has used memory the most, when it started, and how long it has kept memory busy.
	Origin      *ir.Kernel
	Since, Busy int64
}

// Len returns the number of elements in p.
func (p *Pipe) Len() int { return p.count }

// Empty discards what p holds.
func (p *Pipe) Empty() { *p = Pipe{Depth: p.Depth} }

// Due returns the time before which a read or a write that has just succeeded could not have, going by [Pipe.Stamp].
func (p *Pipe) Due(op ir.Op) Stamp {
	switch {
	case op == ir.PipeRead && len(p.ready) > 0:
		return p.ready[0]
	case op == ir.PipeWrite && len(p.freed) > 0 && len(p.ready)+len(p.freed) >= p.Depth:
		return p.freed[0]
	}
	return Stamp{}
}

// Stamp records the time at which that read freed its place, or that write made its element ready.
func (p *Pipe) Stamp(op ir.Op, at Stamp) {
	if op == ir.PipeRead {
		p.ready, p.freed = p.ready[min(1, len(p.ready)):], append(p.freed, at)
	} else {
		p.ready = append(p.ready, at)
	}
	p.freed = p.freed[min(len(p.freed), max(0, len(p.ready)+len(p.freed)-p.Depth)):]
	p.ready = p.ready[max(0, len(p.ready)-p.Depth):]
}

// Pipe returns the pipe on which a lane has just carried out in.
func (g *Group) Pipe(in *ir.Instr, lane int) *Pipe {
	pipe, _ := g.Machine.world.Pipe(g.Machine.Objects[Pointer(g.Value(in.Args[0], lane)).Object()].base, in)
	return pipe
}

// pipe tries a pipe operation for one lane after another. Its value says which succeeded.
func (p *plan) pipe(in *ir.Instr) op {
	args, dst := p.slots(in.Args), p.slot[in.ID]
	parts := p.parts[in]
	return func(g *Group, lanes Mask) {
		m, ok := g.Machine, g.target(dst)
		for _, arg := range args {
			g.source(arg, lanes)
		}
		var passed Mask
		for lane := range lanes.All {
			pipe, d := m.world.Pipe(m.Objects[Pointer(g.regs[args[0]].row[lane]).Object()].base, in)
			if ok[lane] = 0; d != nil {
				g.Fail(lane, in, func() *diag.Diagnostic { return d })
				continue
			}
			for _, part := range parts {
				g.target(p.slot[part.ID])[lane] = 0
			}
			switch {
			case in.Op == ir.PipeWrite && pipe.count < pipe.Depth:
				for _, arg := range args[1:] {
					pipe.values = append(pipe.values, g.regs[arg].row[lane])
				}
				pipe.count++
			case in.Op == ir.PipeRead && pipe.count > 0:
				for _, part := range parts {
					g.target(p.slot[part.ID])[lane] = pipe.values[part.Imm]
				}
				pipe.values = pipe.values[len(pipe.values)/pipe.count:]
				pipe.count--
			default:
				continue
			}
			ok[lane], passed = 1, passed.With(lane, lane+1)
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
		g.others = everywhere // some of these lanes may have to wait
		try(g, lanes)
		lanes, g.casualty = g.survivors(lanes), false
		g.masks[4], g.masks[2] = g.split(dst, lanes, g.masks[4][:0], g.masks[2][:0])
		g.park(step, g.masks[2])
		return g.masks[4]
	}
}
