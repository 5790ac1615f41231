package traffic

// This file works out what a request costs. Most are like the last one of their instruction, which each site remembers.

import (
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/result"
)

// A shape is a request apart from where it lies, and its cost.
type shape struct {
	lanes uint32
	phase int64 // of the first lane's address, within a line or a row of banks
	width int
	apart [device.MaxSubGroupSize]uint64 // each lane's offset less the first's

	cost, ideal         int // sectors or wavefronts
	cycles, idealCycles int
	before              int64 // bytes from the start of a period below all its lanes to the first lane's address
	pieces              []cache.Piece
}

func (s *shape) matches(r *request, phase int64, width int) bool {
	if s.lanes != r.lanes || s.phase != phase || s.width != width {
		return false
	}
	first, apart := r.offsets[0], s.apart[:len(r.offsets)]
	for i, offset := range r.offsets {
		if offset-first != apart[i] {
			return false
		}
	}
	return true
}

// measure sets the site's shape to that of r, whose first lane is at the given address.
func (c *Counter) measure(site *Site, r *request, first int64, width int) {
	s := &site.shape
	if c.near && site.Global && width == wordBytes && site.Kind != result.AccessLoad {
		// This takes no longer than matching would, so the shape is made to match nothing.
		s.lanes, s.before = 0, first-c.origin
		c.sheet.measureNear(s, r.offsets, uint64(s.before)-r.offsets[0], site.combined)
		c.measureWrite(s)
		return
	}
	s.lanes, s.phase, s.width = r.lanes, first&(c.period-1), width
	var addrBuf [device.MaxSubGroupSize]uint64
	var laneBuf [device.MaxSubGroupSize]uint8
	addrs, lanes := addrBuf[:len(r.offsets)], laneBuf[:len(r.offsets)]
	apart, from, base, skip := s.apart[:len(addrs)], r.offsets[0], r.base, first-r.pointer(0).Offset()
	for i, offset := range r.offsets {
		apart[i], addrs[i] = offset-from, uint64(engine.Pointer(base+offset).Offset()+skip)
	}
	if site.Constant { // the constant cache serves one address at a time
		gpu.Sort(addrs)
		s.cost, s.ideal = len(slices.Compact(addrs)), 1
		s.cycles, s.idealCycles = s.cost, s.ideal
		return
	}
	onePass := c.rules.OnePass(width) // the places of the lanes then play no part
	for i, rest := 0, r.lanes; !onePass && rest != 0; i, rest = i+1, rest&(rest-1) {
		lanes[i] = uint8(bits.TrailingZeros32(rest))
	}

	// L1 has the banks of local memory, so this is the cost of a hit too.
	d, in := c.device, site.Instr
	updates := site.Kind == result.AccessAtomic && in.Op != ir.AtomicLoad && in.Op != ir.AtomicStore
	if !site.Global {
		s.cost, s.ideal = c.rules.Wavefronts(lanes, addrs, width, site.Kind != result.AccessLoad)
		s.cycles, s.idealCycles = s.cost, s.ideal
		if updates && !site.combined {
			s.cycles = max(s.cycles, c.rules.Turns(addrs))
		}
		if in.Op == ir.AtomicUpdate && in.Type.Float() {
			s.cycles, s.idealCycles = s.cycles*d.LocalFloatAtomicCycles, s.idealCycles*d.LocalFloatAtomicCycles
		}
		return
	}
	c.measureSorted(site, lanes, addrs, first)
	if site.Kind == result.AccessLoad {
		s.cycles = max(s.cycles, (len(s.pieces)+d.L1LinesPerCycle-1)/d.L1LinesPerCycle)
		return
	}
	c.measureWrite(s)
}

// measureWrite sets the cycles of a write to global memory from its pieces.
func (c *Counter) measureWrite(s *shape) {
	d, packets := c.device, 0
	for i := range s.pieces {
		packets += s.pieces[i].Pack()
	}
	cycles := func(packets int) int { return (packets*d.SectorSize + d.UnitWriteWidth - 1) / d.UnitWriteWidth }
	s.cycles, s.idealCycles = cycles(packets), cycles(s.ideal)
}

// measureSorted sets the pieces and the sectors of a request in global memory, and the wavefronts of a load.
func (c *Counter) measureSorted(site *Site, lanes []uint8, addrs []uint64, first int64) {
	s, load := &site.shape, site.Kind == result.AccessLoad
	if !load || c.rules.OnePass(s.width) {
		gpu.Sort(addrs)
	}
	if load {
		s.cycles, s.idealCycles = c.rules.Wavefronts(lanes, addrs, s.width, false)
		gpu.Sort(addrs)
	}
	origin := int64(addrs[0]) &^ (c.period - 1)
	s.before = first - origin
	s.cost, s.ideal = c.rules.Sectors(addrs, s.width)
	s.cut(addrs, uint64(origin), uint(bits.TrailingZeros(uint(c.device.SectorSize))), !load, site.combined)
}

// cut divides ascending addresses, each a multiple of the width, into lines, counted from origin. Only a write needs the detail within a sector.
func (s *shape) cut(addrs []uint64, origin uint64, shift uint, detail, combined bool) {
	width, size := uint64(s.width), uint64(1)<<shift
	if width > size { // each lane has several sectors to itself, and none in part
		var parts []uint64
		for _, a := range addrs {
			for at := a; at < a+width; at += size {
				parts = append(parts, at)
			}
		}
		slices.Sort(parts)
		addrs, width = parts, size
	}
	clear(s.pieces) // those beyond are still empty
	s.pieces = slices.Grow(s.pieces[:0], len(addrs))[:len(addrs)]
	var part uint32 // of a sector, at its start
	if detail {
		part = uint32(uint64(1)<<max(1, width<<5>>shift) - 1)
	}
	n := fill(s.pieces, addrs, origin, shift&63, part, uint32(ir.FromBool(detail && !combined)))
	s.pieces = s.pieces[:n]
	s.pieces[n-1].Last = true
}

// fill is the loop of cut, and returns the number of pieces. Each repeat of an address adds deeper to its depth.
// What it knows of the current line and sector it keeps by masks, since branches on the addresses could not be predicted.
func fill(pieces []cache.Piece, addrs []uint64, origin uint64, shift uint, part, deeper uint32) int {
	keep := func(same bool) uint32 { return -uint32(ir.FromBool(same)) }
	n, last := -1, ^uint64(0)
	var sectors, parts, depth, deepest uint32
	for _, a := range addrs {
		a -= origin
		sector, moved := a>>(shift&63), (a^last)>>(shift&63)
		j, inLine, inSector := sector%cache.LineSectors, keep(moved < cache.LineSectors), keep(moved == 0)
		n += int(^inLine & 1)
		sectors = sectors&inLine | 1<<j
		parts = parts&inSector | part<<(a<<5>>(shift&63)&31)
		depth = (depth + deeper) & keep(a == last)
		deepest, last = max(deepest&inSector, depth+1), a
		p := &pieces[n]
		p.Line, p.Sectors, p.Parts[j], p.Depth[j] = sector/cache.LineSectors, uint8(sectors), parts, uint8(deepest)
	}
	return n + 1
}
