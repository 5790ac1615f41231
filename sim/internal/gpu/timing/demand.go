package timing

// This file adds up what a launch asks of each resource.

import (
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/flow"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/result"
)

// A resource is something that takes time.
type resource uint8

const (
	// Each compute unit has these.
	issue resource = iota
	float32Pipe
	float64Pipe
	integerPipe
	multiplyPipe
	specialPipe
	barrierUnit
	local // local memory and L1 are one array
	l1
	port // from L2 to the unit

	// All units share these.
	l2
	dram
	pcie
	atomics

	// These are the parts of a critical path.
	waiting // for global memory
	meeting // at barriers
	computing

	numResources
)

// demands gives the cycles for which the whole launch keeps each resource busy.
type demands struct {
	shared   [numResources]float64 // of those that each unit has, the sum over the units
	byLine   [][numResources]float64
	dramRead float64 // bytes
	filling  float64 // the part of the demand on L2 that comes from DRAM
}

func (d *demands) add(r resource, line int, cycles float64) {
	d.shared[r] += cycles
	d.byLine[line][r] += cycles
}

// core returns the demand on the busiest of the schedulers and the pipes, which work side by side.
func (d *demands) core() (most float64) {
	for _, cycles := range d.shared[:local] {
		most = max(most, cycles)
	}
	return most
}

// memory returns the demand on a unit's way to memory.
func (d *demands) memory() float64 { return max(d.shared[local]+d.shared[l1], d.shared[port]) }

// counts returns the executions of r's block.
func (m *model) counts(r *codegen.Run) *flow.Block {
	if r.Entry {
		return &m.Flow.Entries[r.Block.Index]
	}
	return &m.Flow.Blocks[r.Block.Index]
}

// executions returns how often sub-groups ran r.
func (m *model) executions(r *codegen.Run) float64 {
	b := m.counts(r)
	if m.converged {
		return mul(ratio(b.Items, r.Copies), ratio(m.Flow.SubGroups, m.profile.GroupSize))
	}
	return ratio(b.SubGroups, r.Copies)
}

// pipe returns the resource that op needs beside a scheduler, and for how many cycles.
func (m *model) pipe(op *codegen.Op) (resource, float64) {
	d := m.Device
	lanes := mul(op.Count, d.SubGroupSize)
	switch op.Pipe {
	case codegen.Float64:
		if !m.single {
			return float64Pipe, ratio(lanes, d.Float64Lanes)
		}
		fallthrough
	case codegen.Float32:
		return float32Pipe, ratio(lanes, d.Float32Lanes)
	case codegen.Integer:
		return integerPipe, ratio(lanes, d.IntegerLanes)
	case codegen.Multiply:
		return multiplyPipe, ratio(lanes, d.IntegerLanes)
	case codegen.Special:
		return specialPipe, ratio(lanes, d.SpecialLanes)
	case codegen.Shuffle:
		return local, ratio(lanes, d.LocalLanes)
	case codegen.Barrier:
		return barrierUnit, float64(d.BarrierCycles)
	}
	return issue, 0
}

// passes returns the cycles of L1 or local memory that one execution of an access takes in a site.
func (m *model) passes(op *codegen.Op, site *traffic.Site) float64 {
	n := ratio(site.Cycles, site.Executions)
	if op.Width > 0 && !site.Global {
		n = float64(site.Merged[op.Width/16])
	}
	if m.ideal(site) {
		n = mul(n, ratio(site.IdealCycles, site.Cycles))
	}
	return mul(n, ratio(m.Device.SubGroupSize, m.Device.LocalLanes))
}

func (m *model) demands() demands {
	d := m.Device
	all := demands{byLine: make([][numResources]float64, len(m.lines.pos))}
	for _, r := range m.program.Runs {
		n, issued := m.executions(r), m.executions(r.Issuer)
		for _, op := range r.Ops {
			line := m.lines.of[op.Instr.ID]
			all.add(issue, line, mul(issued, ratio(op.Count, d.Schedulers)))
			if op.Pipe != codegen.Memory {
				pipe, cycles := m.pipe(op)
				all.add(pipe, line, mul(issued, cycles))
				continue
			}
			sites := m.Traffic.Sites(op.Instr)
			if sites == [2]*traffic.Site{} { // a captured array, a private one in memory, or a repeated load: L1 has it
				all.add(l1, line, n)
			}
			for _, site := range sites {
				if site == nil {
					continue
				}
				share := min(ratio(site.Executions, m.Flow.Blocks[op.Instr.Block.Index].SubGroups), 1)
				if cycles := mul(mul(n, share), m.passes(op, site)); site.Global {
					all.add(l1, line, cycles)
				} else {
					all.add(local, line, cycles)
				}
			}
		}
	}
	// The program has one pass for each request to a captured array and each of a group algorithm.
	for site := range m.Traffic.All {
		line, further := m.lines.of[site.Instr.ID], float64(site.Cycles-site.IdealCycles)
		if site.Constant {
			all.add(l1, line, further)
		} else if site.Instr.Op.IsCollective() {
			all.add(local, line, further)
		}
	}
	m.beyondL1(&all)
	return all
}

// beyondL1 adds the demands of the traffic that leaves the compute units.
func (m *model) beyondL1(all *demands) {
	d, p := m.Device, m.profile
	sector := float64(d.SectorSize)
	var seen, kept, updates, hosted float64 // sectors of DRAM, as they were and after the change; atomic operations; sectors of host USM
	for site := range m.Traffic.All {
		seen += float64(site.DRAM)
		updates += float64(site.Atomics)
		hosted += hostSectors(site)
	}
	read, written := m.dramBytes(m.Caches.Read), m.dramBytes(m.Caches.Written)
	peak := ratio(mul(d.GlobalMemBandwidth, d.DRAMPercent), 100)
	mixed := mul(min(m.Caches.Read.Sectors, m.Caches.Written.Sectors), mul(sector, max(ratio(d.DRAMPercent, d.DRAMMixedPercent)-1, 0)))
	dramTime := m.at(read+written+mul(mixed, 2), peak)
	fillTime := m.at(mul(m.Caches.Read.Sectors, sector), float64(d.L2WriteBandwidth))
	contention := m.cycles(max(device.Picoseconds(mul(m.Caches.BusiestSlice, d.AtomicTime)), device.Picoseconds(mul(m.Caches.LongestChain, d.FloatAtomicTime))))
	if m.spread {
		contention = m.cycles(device.Picoseconds(ratio(mul(updates, d.AtomicTime), d.L2Slices)))
	}
	link := m.cycles(device.HostAccess(d, p.PCIeToDevice, p.PCIeToHost).Time)

	for site := range m.Traffic.All {
		if !site.Global {
			continue
		}
		line, t, need := m.lines.of[site.Instr.ID], m.tally(site), 1.0
		if m.ideal(site) {
			need = ratio(site.IdealSectors, site.Sectors)
		}
		kept += float64(t.DRAM)
		share := ratio(t.DRAM, seen)
		all.add(dram, line, mul(dramTime, share))

		// A read costs L2 a look-up and its bytes, of which those that it has to fetch cost as a write does.
		bytes := mul(t.ReadSectors, sector)
		hits := mul(bytes, max(1-ratio(t.DRAM, t.ReadSectors), 0))
		reads := max(m.at(float64(t.ReadLines), float64(d.L2ReadRate)), m.at(hits, float64(d.L2ReadBandwidth))+mul(fillTime, share))
		all.filling += mul(fillTime, share)
		packet := m.at(sector, float64(d.L2WriteBandwidth))
		all.add(l2, line, reads+mul(t.Packets-t.LonePackets, packet)+mul(t.LonePackets, max(packet, m.at(1, float64(d.L2WriteRate)))))
		all.add(port, line, max(float64(t.ReadLines), ratio(bytes, d.UnitReadWidth)))
		all.add(atomics, line, mul(contention, ratio(t.Atomics, updates)))
		if far := mul(hostSectors(site), need); m.onDevice {
			all.add(dram, line, m.at(mul(far, sector), peak))
		} else {
			all.add(pcie, line, mul(link, ratio(far, hosted)))
		}
	}
	all.dramRead = mul(read, ratio(kept, seen))
}

func hostSectors(site *traffic.Site) float64 {
	return mul(site.Sectors, ratio(site.Waits[cache.Host], site.Requests))
}

// dramBytes returns the bytes that would keep DRAM as busy as t does.
func (m *model) dramBytes(t cache.Traffic) float64 {
	d := m.Device
	return max(mul(t.Sectors, d.SectorSize), mul(t.Opened, d.DRAMFirstLineBytes)+mul(t.Lines-t.Opened, d.DRAMNextLineBytes))
}

// tally returns what a site asks of the caches, or would if its requests were whole, adjacent sectors.
func (m *model) tally(site *traffic.Site) cache.Tally {
	t := site.Tally
	if m.ideal(site) && site.Kind != result.AccessAtomic {
		t.ReadSectors, t.DRAM, t.LonePackets = min(t.ReadSectors, site.IdealSectors), min(t.DRAM, site.IdealSectors), 0
		t.ReadLines, t.Packets = min(t.ReadLines, max(t.ReadSectors/cache.LineSectors, site.Requests)), min(t.Packets, site.IdealSectors)
	}
	return t
}
