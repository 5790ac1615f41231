package traffic

// This file works out what a request costs. Most are like the last one of their instruction, which each site remembers.

import (
	"math/bits"
	"slices"

	"lanebook/internal/ir"
	"lanebook/sim/internal/cache"
	"lanebook/sim/internal/device"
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
	before              int64 // bytes from the start of the lowest period touched to the first lane's address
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
	s.lanes, s.phase, s.width = r.lanes, first&(c.period-1), width
	var addrBuf [device.MaxSubGroupSize]uint64
	var laneBuf [device.MaxSubGroupSize]uint8
	addrs, lanes := addrBuf[:len(r.offsets)], laneBuf[:len(r.offsets)]
	skip, rest := first-r.pointer(0).Offset(), r.lanes
	for i, offset := range r.offsets {
		s.apart[i], addrs[i], lanes[i] = offset-r.offsets[0], uint64(r.pointer(i).Offset()+skip), uint8(bits.TrailingZeros32(rest))
		rest &= rest - 1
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
	if site.Kind != result.AccessLoad || c.rules.OnePass(width) { // the order of the lanes then plays no part
		c.rules.Sort(addrs)
	}
	if site.Kind == result.AccessLoad {
		s.cycles, s.idealCycles = c.rules.Wavefronts(lanes, addrs, width, false)
		c.rules.Sort(addrs)
	}
	origin := int64(addrs[0]) &^ (c.period - 1)
	s.before = first - origin
	s.cost, s.ideal = c.rules.Sectors(addrs, width)
	s.cut(addrs, uint64(origin), uint(bits.TrailingZeros(uint(d.SectorSize))), site.Kind != result.AccessLoad, site.combined)
	if site.Kind == result.AccessLoad {
		s.cycles = max(s.cycles, (len(s.pieces)+d.L1LinesPerCycle-1)/d.L1LinesPerCycle)
		return
	}
	packets := 0
	for i := range s.pieces {
		packets += int(cache.Packets(&s.pieces[i]))
	}
	cycles := func(packets int) int { return (packets*d.SectorSize + d.UnitWriteWidth - 1) / d.UnitWriteWidth }
	s.cycles, s.idealCycles = cycles(packets), cycles(s.ideal)
}

// cut divides ascending addresses into lines, counted from origin. Only a write needs the detail within a sector.
func (s *shape) cut(addrs []uint64, origin uint64, shift uint, detail, combined bool) {
	shift &= 63
	width, size := uint64(s.width), uint64(1)<<shift
	pieces := slices.Grow(s.pieces[:0], len(addrs)*int(width>>shift+2))
	pieces = pieces[:cap(pieces)]
	clear(pieces[:min(len(s.pieces), len(pieces))]) // the rest are still empty
	n, last := -1, ^uint64(0)
	depth, previous := uint8(0), ^uint64(0)
	for _, a := range addrs {
		if depth++; a != previous || combined {
			depth = 1
		}
		previous = a
		for at, end := a-origin, a-origin+width; at < end; {
			sector := at >> shift
			line, j, start := sector/cache.LineSectors, sector%cache.LineSectors, sector<<shift
			if line != last {
				n++
			}
			p, to := &pieces[n], min(end, start+size)
			p.Line, p.Sectors, last = line, p.Sectors|1<<j, line
			if detail {
				lo, hi := (at-start)<<5>>shift, ((to-start)<<5+size-1)>>shift
				p.Parts[j] |= uint32(uint64(1)<<(hi&63) - 1<<(lo&63))
				p.Depth[j] = max(p.Depth[j], depth)
			}
			at = to
		}
	}
	s.pieces, pieces[n].Last = pieces[:n+1], true
}
