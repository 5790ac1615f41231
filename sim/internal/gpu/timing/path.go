package timing

// This file finds how long the slowest sub-group of a work-group would take with a compute unit to itself.

import (
	"math/bits"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/codegen"
)

// A path is the critical path of a mean work-group.
type path struct {
	parts  [numResources]float64 // waiting, meeting and computing
	byLine [][numResources]float64

	trips         float64 // to DRAM, one after another
	freeWaits     float64 // the part of waiting that lies in loops without a barrier
	beforeAtomics float64 // the time before the first atomic operation in global memory
}

func (p *path) length() float64 { return p.parts[waiting] + p.parts[meeting] + p.parts[computing] }

// A step is an op as it was scheduled.
type step struct {
	issued, done float64
	cause        *codegen.Op // whose result it waited for last
	behind       *codegen.Op // or the store that it could not pass
	dram         float64     // the chance that it goes to DRAM
	global       bool
}

// A stretch is a run as it was scheduled.
type stretch struct {
	start, end float64
	last       *codegen.Op // that ends it
	drained    bool        // with its result
}

// criticalPath schedules each run once. An instruction is issued as soon as its operands are there, since the compiler
// moves loads up, but never before a branch or a barrier that precedes it. A load holds up only what uses it.
func (m *model) criticalPath() path {
	runs, steps := m.program.Runs, make([]step, m.program.NumOps)
	stretches, now := make([]stretch, len(runs)), 0.0
	for i, r := range runs {
		if m.executions(r) > 0 {
			stretches[i] = m.schedule(r, now, steps)
			now = stretches[i].end
		}
	}
	times := func(r *codegen.Run, subGroup int) float64 {
		if m.converged {
			return ratio(m.executions(r), mul(m.profile.Groups, m.Flow.SubGroups))
		}
		return ratio(m.counts(r).By(subGroup), mul(r.Copies, m.profile.Groups))
	}
	slowest, most := 0, 0.0
	for subGroup := range m.Flow.SubGroups {
		sum := 0.0
		for i, r := range runs {
			sum += mul(times(r, subGroup), stretches[i].end-stretches[i].start)
		}
		if sum > most {
			slowest, most = subGroup, sum
		}
	}

	p, atomic := path{byLine: make([][numResources]float64, len(m.lines.pos))}, false
	for i, r := range runs {
		for _, op := range r.Ops {
			if !atomic && op.Instr.Op.IsAtomic() && steps[op.ID].global {
				atomic, p.beforeAtomics = true, p.length()+steps[op.ID].issued-stretches[i].start
			}
		}
		m.trace(&p, r, stretches[i], steps, mul(times(r, slowest), m.thinned))
	}
	return p
}

func (m *model) schedule(r *codegen.Run, start float64, steps []step) stretch {
	s, slots := stretch{start: start, end: start}, 0.0
	var fence *codegen.Op
	for _, op := range r.Ops {
		t := step{issued: start}
		wait := func(arg *codegen.Op) {
			if arg != nil && steps[arg.ID].done > t.issued {
				t.issued, t.cause = steps[arg.ID].done, arg
			}
		}
		wait(fence)
		for _, arg := range op.Args {
			wait(arg)
		}
		behind := op.After
		if op.Fence {
			behind = s.last
		}
		if behind != nil && steps[behind.ID].issued > t.issued {
			t.issued, t.cause, t.behind = steps[behind.ID].issued, nil, behind
		}
		t.done = t.issued + float64(op.Latency)
		if op.Pipe == codegen.Memory {
			m.access(op, &t)
		} else if op.Pipe == codegen.Float64 && m.single {
			t.done = t.issued + mul(op.Latency, ratio(m.Device.ArithmeticLatency, m.Device.Float64Latency))
		}
		if steps[op.ID] = t; op.Fence {
			fence, s.end, s.last, s.drained = op, max(s.end, t.done), op, true
		} else if op.Count > 0 && t.issued >= s.end {
			s.end, s.last, s.drained = t.issued, op, false
		}
		slots += float64(op.Count)
	}
	for _, op := range r.Drain {
		if steps[op.ID].done > s.end {
			s.end, s.last, s.drained = steps[op.ID].done, op, true
		}
	}
	s.end = max(s.end, start+slots)
	return s
}

// access adds to t the mean time until a load has its value.
func (m *model) access(op *codegen.Op, t *step) {
	d, sites := m.Device, m.Traffic.Sites(op.Instr)
	site := sites[ir.Global]
	switch {
	case site == nil && sites[ir.Local] != nil:
		t.done += float64(d.LocalLatency) + m.passes(op, sites[ir.Local]) - 1
		return
	case site == nil:
		t.done += float64(d.L1Latency)
		return
	}

	// Copies of a load are in flight together, and all wait for the one that goes farthest.
	var all int64
	for _, n := range site.Waits {
		all += n
	}
	beyond := func(n float64) float64 {
		none := 1.0
		for range min(op.Copies, mostCustomers) {
			none = mul(none, 1-ratio(n, all))
		}
		return 1 - none
	}
	toHost := float64(site.Waits[cache.Host])
	toDRAM := m.waitsForDRAM(&site.Tally)
	host, far, missed := beyond(toHost), beyond(toHost+toDRAM), beyond(float64(all-site.Waits[cache.L1]))
	if m.onDevice {
		host = 0
	}
	lines := mul(mul(ratio(site.Lines, site.Requests), op.Copies), m.subGroups())
	slowest := mul(d.DRAMSpreadLatency, max(bits.Len(uint(lines))-1, 0))
	wait := mul(1-missed, d.L1Latency) + mul(missed-far, d.L2Latency) + mul(far, float64(d.DRAMLatency)+slowest) + mul(host, m.cycles(d.HostAccess.Latency))
	if t.dram, t.global = far-host, true; m.overlapped {
		wait, t.dram = ratio(wait, 2), ratio(t.dram, 2)
	}
	t.done += wait + max(m.passes(op, site)-1, 0)
}

// waitsForDRAM returns how many of an access's requests wait for DRAM, whether they fetch a line or find it on its way.
//
// Some of a sample's misses would have been hits, had the other groups run. Those are taken to be like the hits
// that it did see, which within one wave may all have waited just as long.
func (m *model) waitsForDRAM(t *cache.Tally) float64 {
	near, far := float64(t.Waits[cache.L2]), float64(t.Waits[cache.DRAM])
	missed, seenMissed := t.DRAM, m.Caches.SeenMissed
	if m.profile.Sampled { // a scout only hides the miss of a group that would have come first
		missed += t.Overtaken
		for site := range m.Traffic.All {
			seenMissed += site.Overtaken
		}
	}
	misses := min(mul(near+far, ratio(missed, t.ReadSectors)), far)
	hits := mul(misses, ratio(max(seenMissed-m.Caches.Missed, 0), seenMissed))
	arrived := 1 - ratio(min(mul(m.profile.Occupancy.GroupsPerUnit, m.Device.ComputeUnits), float64(m.profile.Groups)), m.profile.Groups)
	if seen := near + far - misses; seen >= 1 {
		arrived = max(arrived, ratio(near, seen))
	}
	return far - mul(hits, arrived)
}

// trace adds n executions of a run to p, going back from its end through what each op waited for.
func (m *model) trace(p *path, r *codegen.Run, s stretch, steps []step, n float64) {
	add := func(part resource, op *codegen.Op, cycles float64) {
		p.parts[part] += mul(n, cycles)
		p.byLine[m.lines.of[op.Instr.ID]][part] += mul(n, cycles)
	}
	left := s.end - s.start
	for op, whole := s.last, s.drained; op != nil; {
		t := &steps[op.ID]
		if cycles := t.done - max(t.issued, s.start); whole && cycles > 0 {
			switch left -= cycles; {
			case t.global:
				add(waiting, op, cycles)
				if p.trips += mul(n, t.dram); r.Free {
					p.freeWaits += mul(n, cycles)
				}
			case op.Pipe == codegen.Barrier:
				add(meeting, op, cycles)
			default:
				add(computing, op, cycles)
			}
		}
		if t.issued <= s.start {
			break
		}
		if op, whole = t.cause, true; op == nil {
			op, whole = t.behind, false
		}
	}
	if left > 0 && s.last != nil { // it takes longer to issue than to wait for
		add(computing, s.last, left)
	}
}
