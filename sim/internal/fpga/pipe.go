package fpga

// This file times pipes. The engine never lets a value be read before it is written, nor written before
// there is room, so the moment for which a kernel may have to wait is always known already.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/result"
)

// A pipeEnd is a read or a write in the source.
type pipeEnd struct {
	*node
	values      int64
	stalled     int64 // cycles
	first, last device.Picoseconds
}

// waited returns the cycles that the kernel has spent waiting for pipes.
func (m *Meter) waited() (cycles int64) {
	for _, end := range m.ends {
		cycles += end.stalled
	}
	return cycles
}

// Sync implements [engine.Observer].
func (m *Meter) Sync(g *engine.Group, in *ir.Instr, lanes engine.Mask) {
	end := m.ends[in]
	if end == nil {
		return
	}
	for lane := range lanes.All {
		issued := end.values / int64(m.lanes)
		if !m.workItems() {
			issued = m.elapsed(m.nest).cycles
		}
		now := m.start + m.fabric.LaunchTime + m.period*device.Picoseconds(issued+m.crowded+m.waited()+int64(min(end.start, end.home.actualLatency)))
		if end.values > 0 {
			now = max(now, end.last)
		}
		pipe := g.Pipe(in, lane)
		due := pipe.Due(in.Op)
		if due.Origin != m.kernel && due.Busy > m.upstream.Busy {
			m.upstream = due
		}
		// DDR cannot have served this kernel and the one that feeds it in less than the sum of their needs.
		own := engine.Stamp{Origin: m.kernel, Since: int64(m.start + m.fabric.LaunchTime), Busy: m.withDDR(span{}, m.root, false).cycles * int64(m.period)}
		var crowded int64
		if m.upstream.Busy > 0 && own.Busy > 0 {
			crowded = m.await(&now, min(own.Since, m.upstream.Since)+own.Busy+m.upstream.Busy)
		}
		wait := m.await(&now, due.At)
		stamp := engine.Stamp{At: int64(now)}
		if in.Op == ir.PipeWrite {
			if stamp = own; m.upstream.Busy > own.Busy {
				stamp = m.upstream
			}
			stamp.At = int64(now + m.period)
		}
		pipe.Stamp(in.Op, stamp)
		m.crowded += crowded
		if end.values == 0 {
			end.first = now
		}
		end.values, end.stalled, end.last = end.values+1, end.stalled+wait, now
		for r := end.home; r.loop != nil; r = r.parent {
			m.tallies[r.loop.index].stalled += wait + crowded
		}
	}
}

// await moves now on to the first cycle that is not before a time, and returns the cycles that took.
func (m *Meter) await(now *device.Picoseconds, until int64) int64 {
	cycles := ceilDiv(max(0, until-int64(*now)), int64(m.period))
	*now += device.Picoseconds(cycles) * m.period
	return cycles
}

func (m *Meter) describePipes(p *result.Profile) {
	for in := range m.kernel.Instrs {
		if end := m.ends[in]; end != nil && end.values > 0 {
			p.Pipes = append(p.Pipes, result.PipeUse{
				Pos: in.Pos, Text: in.Text, Write: in.Op == ir.PipeWrite, Values: end.values,
				Stall: device.Duration(device.Picoseconds(end.stalled) * m.period),
				First: device.Duration(end.first), Last: device.Duration(end.last),
			})
		}
	}
}
