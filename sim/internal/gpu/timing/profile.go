package timing

// This file fills in the profile.

import (
	"cmp"
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/result"
)

// lines numbers the lines of a kernel's source. Line 0 is for what has no position.
type lines struct {
	pos []result.Pos
	of  []int // by Instr.ID
}

func newLines(k *ir.Kernel) *lines {
	l, index := &lines{pos: make([]result.Pos, 1), of: make([]int, k.NumInstrs)}, make(map[result.Pos]int)
	for in := range k.Instrs {
		if in.Pos.Line == 0 || in.Op.IsLeaf() {
			continue
		}
		line := result.Pos{File: in.Pos.File, Line: in.Pos.Line}
		if index[line] == 0 {
			index[line], l.pos = len(l.pos), append(l.pos, in.Pos)
		}
		l.of[in.ID] = index[line]
	}
	return l
}

func (m *model) describe(s *solution) {
	d, p := m.Device, m.profile
	shares := m.causes(s)
	m.count(shares)
	m.levels()
	p.Waves = result.Waves{
		Count: m.groups / mul(m.perUnit, d.ComputeUnits), Tail: ratio(s.tail, s.total),
		AchievedOccupancy: min(ratio(mul(s.occupied, m.Flow.SubGroups), d.MaxSubGroupsPerUnit), p.Occupancy.Fraction),
	}
	perSecond := func(n float64) int64 { return whole(mul(mul(n, d.ComputeUnits), mul(d.ClockMHz, 1e6))) }
	array := perSecond(mul(mul(d.LocalMemBanks, d.BankWidth), ratio(d.LocalLanes, d.SubGroupSize)))
	p.Peaks = result.Peaks{
		Float32Ops: perSecond(mul(2, d.Float32Lanes)), Float64Ops: perSecond(mul(2, d.Float64Lanes)),
		LocalBytes: array, L1Bytes: array, L2Bytes: d.L2ReadBandwidth, DRAMBytes: d.GlobalMemBandwidth,
		PCIeBytes: max(d.PinnedToDevice.Bandwidth, d.DeviceToPinned.Bandwidth),
	}
}

func whole(x float64) int64 { return int64(min(math.Round(x), longest)) }

// causes lists what takes time, and returns each line's share of the bottleneck.
func (m *model) causes(s *solution) []float64 {
	type cause struct {
		result.Cause
		cycles float64
		lines  []float64
	}
	var all []cause
	add := func(b result.Bottleneck, cycles float64, byLine [][numResources]float64, parts ...resource) {
		c, sum := cause{Cause: result.Cause{Bottleneck: b, Time: device.Duration(m.picoseconds(min(cycles, s.total)))}, cycles: cycles}, 0.0
		for i := range byLine {
			c.lines = append(c.lines, 0)
			for _, part := range parts {
				c.lines[i] += byLine[i][part]
			}
			sum += c.lines[i]
		}
		most := 0.0
		for i := range c.lines {
			if c.lines[i] = ratio(c.lines[i], sum); i > 0 && c.lines[i] > most {
				most, c.Pos = c.lines[i], m.lines.pos[i]
			}
		}
		if c.Time > 0 {
			all = append(all, c)
		}
	}
	d, busy, path := m.Device, &s.shared, &s.path
	each := math.Ceil(m.groups / float64(d.ComputeUnits))
	onUnit := func(cycles float64) float64 { return mul(cycles, ratio(each, m.groups)) }

	// A pipe that takes three in four of the instructions issued is the better name for their limit.
	named := func(b result.Bottleneck, r resource) {
		cycles := busy[r]
		if cycles >= mul(0.75, busy[issue]) {
			cycles = max(cycles, busy[issue])
		}
		add(b, onUnit(cycles), s.byLine, r)
	}
	integer := integerPipe
	if busy[multiplyPipe] > busy[integer] {
		integer = multiplyPipe
	}
	named(result.BottleneckFloat32, float32Pipe)
	named(result.BottleneckFloat64, float64Pipe)
	add(result.BottleneckInteger, onUnit(busy[integer]), s.byLine, integer)
	add(result.BottleneckSpecial, onUnit(busy[specialPipe]), s.byLine, specialPipe)
	add(result.BottleneckIssue, onUnit(busy[issue]), s.byLine, issue)

	// Where several things add up, the greatest stands for their sum.
	if busy[local] > busy[l1] {
		add(result.BottleneckLocalMemory, onUnit(busy[local]+busy[l1]), s.byLine, local, l1)
		add(result.BottleneckL1, onUnit(busy[l1]), s.byLine, l1)
	} else {
		add(result.BottleneckL1, onUnit(busy[local]+busy[l1]), s.byLine, local, l1)
		add(result.BottleneckLocalMemory, onUnit(busy[local]), s.byLine, local)
	}
	near, far := busy[l2], busy[dram]
	if s.filling >= mul(0.45, near) { // L2 is busy with what streams through it
		near, far = near-s.filling, max(near, far)
	}
	add(result.BottleneckL2, max(near, onUnit(busy[port])), s.byLine, l2)
	add(result.BottleneckDRAM, far, s.byLine, dram)
	add(result.BottleneckPCIe, busy[pcie], s.byLine, pcie)
	add(result.BottleneckAtomics, busy[atomics], s.byLine, atomics)

	parts := []float64{path.parts[waiting], path.parts[meeting], path.parts[computing], m.turnover()}
	greatest := slices.Index(parts, slices.Max(parts))
	for i := range parts {
		parts[i] = mul(parts[i], s.waves)
	}
	parts[greatest] = s.latency
	add(result.BottleneckMemoryLatency, parts[0], path.byLine, waiting)
	add(result.BottleneckBarriers, max(parts[1], onUnit(busy[barrierUnit])), path.byLine, meeting)
	add(result.BottleneckLatency, parts[2], path.byLine, computing)
	add(result.BottleneckGroupStart, max(parts[3], mul(each, d.GroupStartCycles)), nil)
	add(result.BottleneckLaunch, m.cycles(d.LaunchTime), nil)

	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b cause) int { return cmp.Compare(b.cycles, a.cycles) })
	for _, c := range all {
		m.profile.Causes = append(m.profile.Causes, c.Cause)
	}
	m.profile.Bottleneck = all[0].Bottleneck
	return all[0].lines
}

// count fills in the work of the launch, and of each line.
func (m *model) count(shares []float64) {
	p, n := m.profile, len(m.lines.pos)
	rows, issued, lanes := make([]result.Line, n), make([]float64, n), make([]float64, n)
	for in := range m.Kernel.Instrs {
		b, row := &m.Flow.Blocks[in.Block.Index], &rows[m.lines.of[in.ID]]
		switch {
		case in.Op == ir.Branch:
			row.Branches += b.SubGroups
			row.DivergentBranches += b.Divergent
		case in.Op == ir.Barrier:
			row.Barriers += b.SubGroups
		case in.Type == ir.F32:
			row.Float32Ops += whole(mul(b.Items, operations(in)))
		case in.Type == ir.F64:
			row.Float64Ops += whole(mul(b.Items, operations(in)))
		}
	}
	for site := range m.Traffic.All {
		row := &rows[m.lines.of[site.Instr.ID]]
		if traffic.Add(row, &site.Access); site.Kind == result.AccessAtomic {
			elem, _ := site.Instr.Accessed()
			row.Atomics += site.Bytes / int64(elem.Size())
		}
	}
	for _, r := range m.program.Runs {
		for _, op := range r.Ops {
			issued[m.lines.of[op.Instr.ID]] += mul(op.Count, m.executions(r.Issuer))
			lanes[m.lines.of[op.Instr.ID]] += mul(op.Count, ratio(m.counts(r).Items, r.Copies))
		}
	}
	var allIssued, allLanes float64
	for i := range rows {
		row, w := &rows[i], &p.Work
		row.Instructions, row.ActiveLanes = whole(issued[i]), min(ratio(lanes[i], issued[i]), float64(p.SubGroupSize))
		allIssued, allLanes = allIssued+issued[i], allLanes+lanes[i]
		w.Float32Ops, w.Float64Ops = w.Float32Ops+row.Float32Ops, w.Float64Ops+row.Float64Ops
		w.Atomics, w.Barriers = w.Atomics+row.Atomics, w.Barriers+row.Barriers
		w.Branches, w.DivergentBranches = w.Branches+row.Branches, w.DivergentBranches+row.DivergentBranches
		if i < len(shares) {
			row.Share = shares[i]
		}
		if i > 0 && *row != (result.Line{}) {
			row.Pos = m.lines.pos[i]
			p.Lines = append(p.Lines, *row)
		}
	}
	p.Work.Instructions, p.Work.ActiveLanes = whole(allIssued), min(ratio(allLanes, allIssued), float64(p.SubGroupSize))
	slices.SortFunc(p.Lines, func(a, b result.Line) int { return traffic.ComparePos(a.Pos, b.Pos) })
}

// operations returns the floating-point operations of one work-item in an instruction that yields a float.
func operations(in *ir.Instr) int {
	switch op := in.Op; {
	case op == ir.Math && in.Text == "FMA":
		return 2
	case op == ir.Math && (in.Text == "Abs" || in.Text == "Copysign" || in.Text == "Min" || in.Text == "Max"):
	case op == ir.Add, op == ir.Sub, op == ir.Mul, op == ir.Div, op == ir.Math, in.Combine == ir.Add, in.Combine == ir.Sub:
		return 1
	}
	return 0
}

// levels fills in the traffic at each level of memory.
func (m *model) levels() {
	d, p, c := m.Device, m.profile, &m.Caches
	sectors := func(n int64) int64 { return whole(mul(n, d.SectorSize)) }
	wavefronts := func(n int64) int64 { return whole(mul(n, mul(d.LocalMemBanks, d.BankWidth))) }
	var read, written, hosted int64 // sectors
	var neededIn, neededOut float64 // likewise, of host USM
	for site := range m.Traffic.All {
		read, written = read+site.ReadSectors, written+site.WrittenSectors
		need := mul(site.IdealSectors, ratio(site.Waits[cache.Host], site.Requests))
		if site.Kind == result.AccessLoad {
			hosted += whole(hostSectors(site))
		} else {
			neededOut += need
		}
		if site.Kind != result.AccessStore {
			neededIn += need
		}
	}
	loads, stores, atomics := &p.GlobalLoads, &p.GlobalStores, &p.GlobalAtomics
	once := func(moved, needed, distinct int64) int64 {
		return sectors(min(moved, needed+atomics.IdealSectors, distinct))
	}
	p.Levels = result.Levels{
		Local: result.Level{
			Read: wavefronts(p.LocalLoads.Wavefronts), Written: wavefronts(p.LocalStores.Wavefronts + p.LocalAtomics.Wavefronts),
			IdealRead: wavefronts(p.LocalLoads.IdealWavefronts), IdealWritten: wavefronts(p.LocalStores.IdealWavefronts + p.LocalAtomics.IdealWavefronts),
		},
		L1: result.Level{
			Read: sectors(loads.Sectors), Written: sectors(stores.Sectors + atomics.Sectors),
			IdealRead: sectors(loads.IdealSectors), IdealWritten: sectors(stores.IdealSectors + atomics.IdealSectors),
			HitRate: ratio(max(loads.Sectors-read-hosted, 0), loads.Sectors),
		},
		L2: result.Level{
			Read: sectors(read), Written: sectors(written),
			IdealRead: once(read, loads.IdealSectors, c.Read.Distinct), IdealWritten: once(written, stores.IdealSectors, c.Written.Distinct),
			HitRate: ratio(max(read-c.Missed, 0), read),
		},
		DRAM: result.Level{
			Read: sectors(c.Read.Sectors), Written: sectors(c.Written.Sectors),
			IdealRead: once(c.Read.Sectors, loads.IdealSectors, c.Read.Distinct), IdealWritten: once(c.Written.Sectors, stores.IdealSectors, c.Written.Distinct),
		},
		PCIe: result.Level{
			Read: p.PCIeToDevice, Written: p.PCIeToHost,
			IdealRead: min(sectors(whole(neededIn)), p.PCIeToDevice), IdealWritten: min(sectors(whole(neededOut)), p.PCIeToHost),
		},
	}
}
