package traffic

// This file works out what a request costs. Most are like the last one of their instruction, which each site remembers.

import (
	"math/bits"
	"slices"

	"lanebook/internal/ir"
	"lanebook/sim/internal/cache"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/result"
)

// A shape is a request apart from where it lies, and its cost.
type shape struct {
	lanes uint32
	phase int64 // of the first lane's address, within a line or a row of banks
	width int
	apart [device.MaxSubGroupSize]uint64 // each lane's pointer less the first's

	cost, ideal         int // sectors or wavefronts
	cycles, idealCycles int
	before              int64 // bytes from the start of the lowest period touched to the first lane's address
	pieces              []cache.Piece
}

func (s *shape) matches(r *request, phase int64, width int) bool {
	if s.lanes != r.lanes || s.phase != phase || s.width != width {
		return false
	}
	first, apart := r.pointers[0], s.apart[:len(r.pointers)]
	var differ uint64
	for i, p := range r.pointers {
		differ |= p - first ^ apart[i]
	}
	return differ == 0
}

// measure sets the site's shape to that of r, whose first lane is at the given address.
func (c *Counter) measure(site *Site, r *request, first, period int64, width int) {
	s := &site.shape
	s.lanes, s.phase, s.width = r.lanes, first&(period-1), width
	var addrBuf [device.MaxSubGroupSize]uint64
	var laneBuf [device.MaxSubGroupSize]uint8
	addrs, lanes := addrBuf[:len(r.pointers)], laneBuf[:len(r.pointers)]
	skip, lowest, rest := first-engine.Pointer(r.pointers[0]).Offset(), first, r.lanes
	for i, p := range r.pointers {
		at := engine.Pointer(p).Offset() + skip
		s.apart[i], addrs[i], lanes[i] = p-r.pointers[0], uint64(at), uint8(bits.TrailingZeros32(rest))
		lowest, rest = min(lowest, at), rest&(rest-1)
	}
	origin := lowest &^ (period - 1)
	s.before = first - origin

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
	if site.Kind == result.AccessLoad {
		s.cycles, s.idealCycles = c.rules.Wavefronts(lanes, addrs, width, false)
	}
	if !slices.IsSorted(addrs) {
		slices.Sort(addrs)
	}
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
	s.pieces = s.pieces[:0]
	var p *cache.Piece
	depth := uint8(0)
	for i, a := range addrs {
		if depth++; i == 0 || a != addrs[i-1] || combined {
			depth = 1
		}
		for at, end := a-origin, a-origin+uint64(s.width); at < end; {
			sector := at >> shift
			if line := sector / cache.LineSectors; p == nil || p.Line != line {
				s.pieces = append(s.pieces, cache.Piece{Line: line})
				p = &s.pieces[len(s.pieces)-1]
			}
			j, start := sector%cache.LineSectors, sector<<shift
			to := min(end, start+1<<shift)
			if p.Sectors |= 1 << j; detail {
				lo, hi := (at-start)<<5>>shift, ((to-start)<<5+1<<shift-1)>>shift
				p.Parts[j] |= uint32(uint64(1)<<hi - 1<<lo)
				p.Depth[j] = max(p.Depth[j], depth)
			}
			at = to
		}
	}
}
