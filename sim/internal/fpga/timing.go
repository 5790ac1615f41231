package fpga

// This file turns a launch's counts into time. A nest of loops is a pipeline whose stages
// are its inner loops: it takes as long as the busiest, unless something keeps them from overlapping.

import (
	"cmp"
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// A span is the cycles for which a region is occupied over a whole launch.
type span struct {
	cycles int64
	ddr    int64 // of those, waiting for DDR's bandwidth
	cause  result.Bottleneck
}

func (s *span) atLeast(other span) {
	if other.cycles > s.cycles {
		*s = other
	}
}

func (s span) then(next span) span {
	if next.cycles > s.cycles {
		s.cause = next.cause
	}
	return span{s.cycles + next.cycles, s.ddr + next.ddr, s.cause}
}

func (m *Meter) scaled(n int64) int64 { return int64(float64(n) * m.scale) }

// iterations returns how many entered r.
func (m *Meter) iterations(r *region) int64 {
	if r.loop == nil {
		return int64(ceilDiv(m.kernel.Shape.Items(), m.lanes))
	}
	t := &m.tallies[r.loop.index]
	if m.workItems() {
		return ceilDiv(m.scaled(t.trips), t.unroll*int64(m.lanes*len(t.regions)))
	}
	return ceilDiv(t.iterations, int64(len(t.regions)))
}

// occupy returns the span of a loop in a single task.
func (m *Meter) occupy(r *region) span {
	n, entries := m.iterations(r), m.iterations(r.parent)
	each := int64(max(r.actualII, r.slowdown))
	slots := n
	if r.depth > 1 {
		// An iteration of the outer loop passes through even if it makes no trip here.
		slots += max(0, entries-m.tallies[r.loop.index].runs/int64(len(r.loop.regions)))
		if !r.flattened {
			slots += entries * int64(r.speculated)
		}
	}
	own := span{cycles: slots * each, cause: r.bottleneck}
	if r.depth > 1 && r.trips < 0 && !r.flattened {
		own.cycles += entries
	}

	var all, serial span
	for _, inner := range r.children {
		s := m.occupy(inner)
		if own.atLeast(s); inner.fusedWith == nil {
			all = all.then(s)
		}
		if slices.Contains(r.serial, inner) {
			serial = serial.then(s)
		}
	}
	all = all.then(span{cycles: n * int64(r.actualLatency), cause: r.bottleneck})
	if r.serial != nil {
		own.atLeast(serial.then(span{cycles: n * int64(r.serialPath.interval(actual)), cause: r.bottleneck}))
	}
	if limit := m.inFlight(r); limit > 0 {
		own.atLeast(span{all.cycles / limit, all.ddr / limit, cmp.Or(r.bottleneck, result.BottleneckConcurrency)})
	}
	s := m.withDDR(own, r, false)
	if r.interleave > 1 && entries > 1 {
		// Interleaved iterations take turns at each unit, which breaks up its bursts.
		shared := span{cycles: max(slots*int64(r.slowdown), own.cycles/min(int64(r.interleave), entries)), cause: own.cause}
		if shared = m.withDDR(shared, r, true); shared.cycles < s.cycles {
			return shared
		}
	}
	return s
}

// inFlight returns the most iterations or work-items that r may have under way, or 0 for no limit.
func (m *Meter) inFlight(r *region) (limit int64) {
	if !r.pipelined {
		return 1
	}
	if len(r.children) > 0 {
		limit, _ = r.attr(ir.MaxConcurrency)
	}
	for _, mem := range m.memories {
		copies := int64(mem.copies)
		if mem.owner != r || !mem.limited {
			continue
		}
		if mem.v.Space == ir.Local {
			copies *= int64(ceilDiv(m.kernel.Shape.GroupSize(), m.lanes))
		}
		if limit <= 0 || copies < limit {
			limit = copies
		}
	}
	return max(limit, 0)
}

// withDDR lengthens s to the time that DDR needs for the units within r.
func (m *Meter) withDDR(s span, r *region, scattered bool) span {
	var words, jumps, most, heavy int64
	for _, st := range m.within[r] {
		most = max(most, st.words+st.jumps)
	}
	for _, st := range m.within[r] {
		if scattered && st.cache == nil && m.movesWith(st.units[0].args[0], r.parent, 0) {
			jumps += st.requests()
		} else {
			words, jumps = words+st.words, jumps+st.jumps
		}
		if st.units[0].kind == result.LSUBurstCoalescedNonAligned {
			words += st.words // each request may straddle two words
		}
		if 8*(st.words+st.jumps) >= most {
			heavy++
		}
	}
	// Each further stream costs DDR more changes of row and of direction.
	f := m.fabric
	perMille := 1000 * (100 + int64(f.StreamPenaltyPercent)*(min(heavy, 4)-1)) / int64(f.DDREfficiencyPercent)
	wordTime := int64(m.device.DDRWidthBits/8) * 1e12 / m.device.GlobalMemBandwidth * perMille / 1000
	need := (m.scaled(words)*wordTime + m.scaled(jumps)*max(wordTime, int64(f.JumpTime))) / int64(m.period)
	if need > s.cycles {
		return span{need, s.ddr + need - s.cycles, result.BottleneckDDR}
	}
	return s
}

// elapsed returns the span of a single task until it has issued what was counted so far in the loop until, or else until its end.
func (m *Meter) elapsed(until *region) (total span) {
	var group span // of loops that are fused
	for _, r := range m.root.children {
		s := m.occupy(r)
		if r.fusedWith == nil {
			total, group = total.then(group), s
		} else {
			group.atLeast(s)
		}
		if r == until {
			break
		}
		if r.fusedWith == nil && s.cycles > 0 {
			total.cycles += int64(r.speculated * r.actualII)
		}
	}
	return total.then(group)
}

// flow returns the span of a pipeline of work-items, and the cycles that one of them spends in it.
func (m *Meter) flow() (s span, transit int64) {
	items := max(1, m.iterations(m.root))
	transit = int64(m.root.actualLatency)
	for _, r := range m.regions {
		n := m.iterations(r)
		cause := r.bottleneck
		if r.slowdown > 1 {
			cause = result.BottleneckMemoryPorts
		}
		if s.atLeast(span{cycles: n * int64(r.slowdown), cause: cause}); r != m.root {
			transit += max(0, n-m.iterations(r.parent)) * int64(r.actualLatency) / items
		}
	}
	if limit := m.inFlight(m.root); limit > 0 {
		s.atLeast(span{cycles: items * transit / limit, cause: result.BottleneckConcurrency})
	}
	return m.withDDR(s, m.root, false), transit
}

// Finish completes the profile of the launch, and returns its time.
func (m *Meter) Finish(p *result.Profile) device.Cost {
	if p.Sampled && p.SampledGroups > 0 {
		m.scale = float64(p.Groups) / float64(p.SampledGroups)
	}
	total, transit := m.elapsed(nil), int64(m.root.actualLatency)
	if m.workItems() {
		total, transit = m.flow()
	}
	total = total.then(span{cycles: m.waited(), cause: result.BottleneckPipe}).then(span{cycles: m.crowded, cause: result.BottleneckDDR})
	cycles := max(1, total.cycles+transit)
	share := func(n int64) float64 { return min(1, float64(n)/float64(cycles)) }
	if m.workItems() {
		n := m.iterations(m.root)
		p.Pipelines = append(p.Pipelines, result.Pipeline{Pos: m.kernel.Pos, WorkItems: true, Iterations: n, Occupancy: share(n), Stall: share(total.cycles - n)})
	}
	for _, t := range m.tallies {
		r := t.slowest()
		if r == nil {
			continue
		}
		n, stall := m.iterations(r), total.ddr
		if !m.workItems() {
			stall = m.occupy(r).ddr + t.stalled + n*int64(max(0, r.slowdown-r.actualII))
		}
		p.Pipelines = append(p.Pipelines, result.Pipeline{Pos: t.Pos, Iterations: n, Occupancy: share(n), Stall: share(min(stall, cycles-n))})
	}
	m.describeTraffic(p)
	m.describePipes(p)

	time := device.Picoseconds(min(cycles, math.MaxInt64/8/int64(m.period))) * m.period
	if p.Cycles, p.Bottleneck = cycles, total.cause; time < m.fabric.LaunchTime {
		p.Bottleneck = result.BottleneckLaunch
	}
	p.DDRPeak = m.device.GlobalMemBandwidth
	return device.Cost{Time: m.fabric.LaunchTime + time, Estimated: true}
}

// describeTraffic lists the traffic by unit, and counts requests as the units make them.
func (m *Meter) describeTraffic(p *result.Profile) {
	p.GlobalLoads.Requests, p.GlobalStores.Requests = 0, 0
	for _, s := range m.streams {
		u, requests := s.units[0], m.scaled(s.requests())
		p.Streams = append(p.Streams, result.Stream{
			Pos: u.instr.Pos, Text: u.text(), Store: u.op.Writes(), Kind: u.kind, WidthBits: 8 * roundUp(u.bytes), Requests: requests,
			Bytes: m.scaled(s.bytes), DDRBytes: m.scaled(s.words+s.jumps) * int64(m.device.DDRWidthBits/8), Jumps: m.scaled(s.jumps),
		})
		switch u.op {
		case ir.Load:
			p.GlobalLoads.Requests += requests
		case ir.Store:
			p.GlobalStores.Requests += requests
		}
	}
}
