package timing

// This file finds how long the slowest sub-group of a work-group would take with a compute unit to itself.
//
// Each run is scheduled once, with the mean latency of each load. Going back from its end, through what each op
// waited for, divides its length among the reasons for a stall. Each run counts as often as that sub-group ran it.

import (
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/traffic"
)

// A path is the critical path of a mean work-group.
type path struct {
	breakdown             // of the three stalls
	trips         float64 // to DRAM, one after another
	barrierFree   float64 // the part of memoryStall that lies in loops without a barrier
	beforeAtomics float64 // the time before the first atomic operation in global memory
}

func (p *path) length() float64 {
	return p.sum[memoryStall] + p.sum[barrierStall] + p.sum[dependencyStall]
}

// An opTime is an op as it was scheduled.
type opTime struct {
	issued, done float64
	cause        *codegen.Op // that held it up last
	needsResult  bool        // it waited for cause to be done, and not only to be issued
	dram         float64     // the chance that it goes to DRAM
	global       bool
}

// A runTime is a run as it was scheduled.
type runTime struct {
	start, end  float64
	last        *codegen.Op // that ends it
	needsResult bool        // it ends when last is done, and not when it is issued
}

func (m *model) criticalPath() path {
	runs := m.program.Runs
	ops, times := make([]opTime, m.program.NumOps), make([]runTime, len(runs))
	now := 0.0
	for i, r := range runs {
		if m.executions(r) > 0 {
			times[i] = m.schedule(r, now, ops)
			now = times[i].end
		}
	}

	executions := func(r *codegen.Run, subGroup int) float64 { // in a mean work-group
		if m.converged {
			return ratio(m.executions(r), mul(m.profile.Groups, m.Flow.SubGroups))
		}
		return ratio(m.counts(r).By(subGroup), mul(r.Copies, m.profile.Groups))
	}
	lengths := make([]float64, m.Flow.SubGroups)
	for subGroup := range lengths {
		for i, r := range runs {
			lengths[subGroup] += mul(executions(r, subGroup), times[i].end-times[i].start)
		}
	}
	slowest := argMax(lengths)

	p, seenAtomic := path{breakdown: m.newBreakdown()}, false
	for i, r := range runs {
		for _, op := range r.Ops {
			if !seenAtomic && op.Instr.Op.IsAtomic() && ops[op.ID].global {
				seenAtomic = true
				p.beforeAtomics = p.length() + ops[op.ID].issued - times[i].start
			}
		}
		p.addRun(r, times[i], ops, mul(executions(r, slowest), m.groupShare))
	}
	return p
}

// argMax returns the index of the first of the greatest.
func argMax(list []float64) int { return slices.Index(list, slices.Max(list)) }

// schedule sets the times of the ops of r. An instruction is issued as soon as its operands are there, since the
// compiler moves loads up, but never before a branch or a barrier that precedes it. A load holds up only what uses it.
func (m *model) schedule(r *codegen.Run, start float64, ops []opTime) runTime {
	run, instructions := runTime{start: start, end: start}, 0
	var fence *codegen.Op
	for _, op := range r.Ops {
		t := &ops[op.ID]
		t.issued = start
		waitFor := func(arg *codegen.Op) {
			if arg != nil && ops[arg.ID].done > t.issued {
				t.issued, t.cause, t.needsResult = ops[arg.ID].done, arg, true
			}
		}
		waitFor(fence)
		for _, arg := range op.Args {
			waitFor(arg)
		}
		behind := op.After
		if op.Fence {
			behind = run.last
		}
		if behind != nil && ops[behind.ID].issued > t.issued {
			t.issued, t.cause, t.needsResult = ops[behind.ID].issued, behind, false
		}

		t.done = t.issued + float64(op.Latency)
		if op.Pipe == codegen.Memory {
			m.addMemoryLatency(op, t)
		} else if op.Pipe == codegen.Float64 && m.single {
			t.done = t.issued + mul(op.Latency, ratio(m.ArithmeticLatency, m.Float64Latency))
		}

		if op.Fence {
			fence = op
			run = runTime{start, max(run.end, t.done), op, true}
		} else if op.Count > 0 && t.issued >= run.end {
			run = runTime{start, t.issued, op, false}
		}
		instructions += op.Count
	}
	for _, op := range r.LiveOut {
		if done := ops[op.ID].done; done > run.end {
			run = runTime{start, done, op, true}
		}
	}
	run.end = max(run.end, start+float64(instructions))
	return run
}

// addMemoryLatency adds to t the mean time until a load has its value.
func (m *model) addMemoryLatency(op *codegen.Op, t *opTime) {
	sites := m.Traffic.Sites(op.Instr)
	site := sites[ir.Global]
	switch {
	case site == nil && sites[ir.Local] != nil:
		t.done += float64(m.LocalLatency) + m.accessCycles(op, sites[ir.Local]) - 1
		return
	case site == nil:
		t.done += float64(m.L1Latency)
		return
	}

	// Copies of a load are in flight together, and all wait for the one that goes farthest.
	var requests int64
	for _, n := range site.Waits {
		requests += n
	}
	chance := func(n float64) float64 { // that any copy is among n of the requests
		none := 1.0
		for range min(op.Copies, maxCustomers) {
			none = mul(none, 1-ratio(n, requests))
		}
		return 1 - none
	}
	toHost := float64(site.Waits[cache.Host])
	pastL1 := chance(float64(requests - site.Waits[cache.L1]))
	pastL2 := chance(toHost + m.waitsForDRAM(site))
	host := chance(toHost)
	if m.onDevice {
		host = 0
	}

	// The more lines a group asks for at once, the later the last arrives.
	lines := mul(mul(ratio(site.Lines, site.Requests), op.Copies), m.subGroups())
	dramLatency := float64(m.DRAMLatency) + mul(m.DRAMSpreadLatency, max(bits.Len(uint(lines))-1, 0))
	wait := mul(1-pastL1, m.L1Latency) + mul(pastL1-pastL2, m.L2Latency) + mul(pastL2, dramLatency) +
		mul(host, m.cycles(m.HostAccess.Latency))
	t.dram, t.global = pastL2-host, true
	if m.overlapped {
		wait, t.dram = ratio(wait, 2), ratio(t.dram, 2)
	}
	t.done += wait + max(m.accessCycles(op, site)-1, 0)
}

// waitsForDRAM returns how many of a site's requests wait for DRAM, whether they fetch a line or find it on its way.
//
// Some of a sample's misses would have been hits, had the other groups run. Those are taken to be like the hits
// that it did see, which within one wave may all have waited just as long.
func (m *model) waitsForDRAM(site *traffic.Site) float64 {
	p := m.profile
	near, far := float64(site.Waits[cache.L2]), float64(site.Waits[cache.DRAM])
	missed, seenMissed := site.DRAM, m.Caches.SeenMissed
	if p.Sampled { // a group that ran out of order only hides the miss of one that would have come first
		missed += site.Overtaken
		for other := range m.Traffic.All {
			seenMissed += other.Overtaken
		}
	}
	misses := min(mul(near+far, ratio(missed, site.ReadSectors)), far)
	hits := mul(misses, ratio(max(seenMissed-m.Caches.Missed, 0), seenMissed))
	arrived := 1 - ratio(min(mul(p.Occupancy.GroupsPerUnit, m.ComputeUnits), float64(p.Groups)), p.Groups)
	if seen := near + far - misses; seen >= 1 {
		arrived = max(arrived, ratio(near, seen))
	}
	return far - mul(hits, arrived)
}

// addRun adds n executions of a run to p, going back from its end through what each op waited for.
func (p *path) addRun(r *codegen.Run, run runTime, ops []opTime, n float64) {
	left := run.end - run.start
	for op, needsResult := run.last, run.needsResult; op != nil; {
		t := &ops[op.ID]
		if cycles := t.done - max(t.issued, run.start); needsResult && cycles > 0 {
			left -= cycles
			stall := dependencyStall
			if t.global {
				stall = memoryStall
				p.trips += mul(n, t.dram)
				if r.BarrierFree {
					p.barrierFree += mul(n, cycles)
				}
			} else if op.Pipe == codegen.Barrier {
				stall = barrierStall
			}
			p.add(stall, op.Instr, mul(n, cycles))
		}
		if t.issued <= run.start {
			break
		}
		op, needsResult = t.cause, t.needsResult
	}
	if left > 0 && run.last != nil { // it takes longer to issue than to wait for
		p.add(dependencyStall, run.last.Instr, mul(n, left))
	}
}
