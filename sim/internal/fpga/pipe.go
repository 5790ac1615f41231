package fpga

// This file times pipes.
//
// Each value in a pipe, and each free place, is stamped with the time from which it is there. The engine never lets
// a value be read before it is written, nor written before there is room, so the stamp for which a kernel may have
// to wait is always known already. A written value also tells the reader how busy its sources have kept DDR.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/result"
)

// A pipeEnd is a read or a write in the source.
type pipeEnd struct {
	*node
	values      int
	stall       int // cycles
	first, last device.Picoseconds
}

// Sync implements [engine.Observer].
func (m *Meter) Sync(g *engine.Group, in *ir.Instr, lanes engine.Mask) {
	if end := m.pipeEnds[in]; end != nil {
		for lane := range lanes.All {
			m.transfer(end, g.Pipe(in, lane))
		}
	}
}

// transfer times one value's passage through the end of a pipe.
func (m *Meter) transfer(end *pipeEnd, pipe *engine.Pipe) {
	// Find when the kernel gets here.
	issued := end.values / m.lanes
	if !m.workItems {
		issued = m.taskSpan(m.nest).cycles
	}
	now := m.start + m.duration(issued+m.ddrStall+m.pipeStall+min(end.start, end.region.actualLatency))
	now = max(now, end.last)
	waitUntil := func(t int64) (cycles int) {
		cycles = int(ceilDiv(max(0, device.Picoseconds(t)-now), m.period))
		now += m.duration(cycles)
		for r := end.region; r != m.root; r = r.parent {
			m.counts[r.loop.index].stall += cycles
		}
		return cycles
	}

	// DDR cannot have served this kernel and the one that feeds it in less than the sum of their needs.
	due := pipe.Due(end.op)
	if due.Origin != m.kernel && due.Busy > m.upstream.Busy {
		m.upstream = due
	}
	busy := m.duration(m.boundByDDR(span{}, m.root, false).cycles)
	own := engine.Stamp{Origin: m.kernel, Since: int64(m.start), Busy: int64(busy)}
	if m.upstream.Busy > 0 && own.Busy > 0 {
		m.ddrStall += waitUntil(min(own.Since, m.upstream.Since) + own.Busy + m.upstream.Busy)
	}

	// Wait for the value, or for room, and leave a stamp for the other end.
	stall := waitUntil(due.At)
	stamp := engine.Stamp{At: int64(now)}
	if end.op == ir.PipeWrite {
		stamp = own
		if m.upstream.Busy > own.Busy {
			stamp = m.upstream
		}
		stamp.At = int64(now + m.period)
	}
	pipe.Stamp(end.op, stamp)

	if end.values == 0 {
		end.first = now
	}
	end.last = now
	end.values++
	end.stall += stall
	m.pipeStall += stall
}

func (m *Meter) profilePipes(p *result.Profile) {
	for in := range m.kernel.Instrs {
		if end := m.pipeEnds[in]; end != nil && end.values > 0 {
			p.Pipes = append(p.Pipes, result.PipeUse{
				Pos: in.Pos, Text: in.Text, Write: in.Op == ir.PipeWrite, Values: int64(end.values),
				Stall: device.Duration(m.duration(end.stall)),
				First: device.Duration(end.first), Last: device.Duration(end.last),
			})
		}
	}
}
