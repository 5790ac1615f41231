package traffic

// This file divides an access into the requests of its sub-groups, and adds up what they cost.
// Accesses with one pattern cost the same wherever they lie in step with lines and banks, so their bills are kept.

import (
	"cmp"
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A request is the part of an access that one sub-group makes in one object.
type request struct {
	object   *engine.Object
	subGroup int
	lanes    uint32
	base     uint64
	offsets  []uint64 // of those lanes, as in an engine.Access
}

func (r *request) pointer(i int) engine.Pointer { return engine.Pointer(r.base + r.offsets[i]) }

// A bill is the cost of some requests in one object.
type bill struct {
	executions, requests, bytes int64

	// On a GPU.
	served              int64 // requests, counting each object's part of one
	cost, ideal         int64 // sectors or wavefronts
	cycles, idealCycles int64
	pieces              []cache.Piece // in global memory, with lines counted from the access's origin
}

// mostKept bounds the pieces of the bills that a counter keeps, each bill counting for a few.
const mostKept = 1 << 18

// Access implements [engine.Observer].
func (c *Counter) Access(g *engine.Group, a *engine.Access) {
	if a.Object != nil && a.Object.Space == ir.Private || c.redundant[a.Instr.ID] {
		return
	}
	lanes := a.Lanes
	if a.Instr.Accumulates() {
		lanes = c.distinct(a)
	}
	if c.caches != nil && (a.Object == nil || a.Object.Space != ir.Constant) {
		c.note(g, a, lanes)
	}
	if a.Object == nil {
		c.send(g, cache.Access{Begins: true}, true)
		c.near = false
		for r := range c.requests(a, lanes) {
			c.scatter(g, a.Instr, r)
		}
		return
	}
	site, origin := c.site(a.Instr, a.Object.Space), a.Lo&^(c.period-1)
	kept := c.keptBill(site, a)
	if kept != nil && *kept != nil {
		c.pay(g, site, a.Object, origin, *kept, true)
		return
	}
	b := c.blank()
	c.origin, c.near = origin, c.sheet != nil && a.Hi-origin <= nearLines*lineWords*wordBytes && a.Scattered()
	for r := range c.requests(a, lanes) {
		c.price(g, site, r, origin, b, true)
	}
	if c.pay(g, site, a.Object, origin, b, true); kept != nil && c.kept < mostKept {
		*kept = new(*b)
		(*kept).pieces = slices.Clone(b.pieces)
		c.kept += len(b.pieces) + 4
	}
}

// distinct returns the first lane with each address. A reduction is combined within the
// work-group, which then makes one atomic operation for each place that it has a value for.
func (c *Counter) distinct(a *engine.Access) (lanes engine.Mask) {
	if first := a.Lanes[0].Lo; a.Object != nil && a.Hi-a.Lo == a.Width {
		return lanes.With(first, first+1)
	}
	if clear(c.seen); c.seen == nil {
		c.seen = make(map[uint64]bool)
	}
	for lane := range a.Lanes.All {
		if at := uint64(a.Pointer(lane).Address()); !c.seen[at] {
			c.seen[at], lanes = true, lanes.With(lane, lane+1)
		}
	}
	return lanes
}

// keptBill returns the place for the bill of an access, or nil if it has none.
func (c *Counter) keptBill(site *Site, a *engine.Access) **bill {
	if a.Pattern == nil {
		return nil
	}
	i := a.Pattern.Index
	if i >= len(site.kept) || site.kept[i] == nil {
		if c.kept >= mostKept {
			return nil
		}
		more := max(0, i+1-len(site.kept))
		site.kept = append(site.kept, make([][]*bill, more)...)
		site.kept[i], c.kept = make([]*bill, c.period), c.kept+more+int(c.period)/4
	}
	at := a.Lo
	if a.Object.Space == ir.Local {
		at += a.Object.Var.Base
	}
	return &site.kept[i][at&(c.period-1)]
}

func (c *Counter) blank() *bill {
	c.scratch = bill{pieces: c.scratch.pieces[:0]}
	return &c.scratch
}

// requests yields the request of each sub-group that has some of lanes.
func (c *Counter) requests(a *engine.Access, lanes engine.Mask) func(yield func(*request) bool) {
	return func(yield func(*request) bool) {
		width := c.kernel.Shape.SubGroupSize
		shift := bits.TrailingZeros(uint(width))
		for i, lo := 0, 0; i < len(lanes); {
			lo = max(lo, lanes[i].Lo)
			start, r := lo&^(width-1), &c.request
			*r = request{object: a.Object, subGroup: start >> shift, base: a.Base}
			for end := start + width; i < len(lanes) && lanes[i].Lo < end; i++ {
				from, to := max(lanes[i].Lo, start), min(lanes[i].Hi, end)
				if r.lanes == 0 && (to == end || i+1 == len(lanes)) {
					r.offsets = a.Offsets[from:to]
				} else {
					r.offsets = append(c.gathered[:len(r.offsets)], a.Offsets[from:to]...)
				}
				r.lanes |= uint32(uint64(1)<<(to-start) - 1<<(from-start))
				if lo = end; lanes[i].Hi > end {
					break
				}
			}
			if !yield(r) {
				return
			}
		}
	}
}

// scatter counts a request whose lanes may be in different objects. It stays one request in each space.
func (c *Counter) scatter(g *engine.Group, in *ir.Instr, all *request) {
	var counted [4]bool // by ir.Space
	var buf [device.MaxSubGroupSize]uint64
	for left := all.lanes; left != 0; {
		r := request{subGroup: all.subGroup, offsets: buf[:0]}
		lanes := all.lanes
		for i := range all.offsets {
			p := all.pointer(i)
			bit, o := lanes&-lanes, g.Machine.Objects[p.Object()]
			lanes &^= bit
			switch {
			case left&bit == 0:
			case r.object == nil, o == r.object, o.Space == ir.Local && r.object.Space == ir.Local:
				r.object = cmp.Or(r.object, o)
				if o.Space == ir.Local { // local variables share their banks
					p = engine.Pointer(p.Offset() + o.Var.Base)
				}
				r.lanes, r.offsets = r.lanes|bit, append(r.offsets, uint64(p))
			}
		}
		if left &^= r.lanes; r.object.Space == ir.Local {
			r.object = &engine.Object{Space: ir.Local, Var: new(ir.Var)}
		}
		if space := r.object.Space; space != ir.Private {
			site, b := c.site(in, space), c.blank()
			c.price(g, site, &r, 0, b, !counted[space])
			c.pay(g, site, r.object, 0, b, false)
			counted[space] = true
		}
	}
}

// price adds to b a request, or a further part of one.
func (c *Counter) price(g *engine.Group, site *Site, r *request, origin int64, b *bill, first bool) {
	// A vector takes one access where it is aligned, in pieces of up to 16 bytes.
	elem, n := site.Instr.Accessed()
	size, base := n*elem.Size(), int64(0)
	if r.object.Space == ir.Local {
		base = r.object.Var.Base
	}
	width := min(size, widest)
	for i := 0; n > 1 && i < len(r.offsets); i++ {
		if (base+r.pointer(i).Offset())%int64(width) != 0 {
			width = elem.Size()
		}
	}
	if first {
		b.executions++
	}
	for done := 0; done < size; done += width {
		if first {
			b.requests++
		}
		if b.bytes += int64(len(r.offsets) * width); c.caches != nil {
			c.serve(g, site, r, base+int64(done), width, origin, b)
		}
	}
}

// widest is the most bytes that a lane moves in one request.
const widest = 16

// pay adds a bill to its site, and sends its pieces to the caches.
func (c *Counter) pay(g *engine.Group, site *Site, o *engine.Object, origin int64, b *bill, begins bool) {
	w := g.Weight
	site.Executions += w * b.executions
	site.Requests += w * b.requests
	site.Bytes += w * b.bytes
	site.Cycles += w * b.cycles
	site.IdealCycles += w * b.idealCycles
	if !site.Global {
		site.Wavefronts += w * b.cost
		site.IdealWavefronts += w * b.ideal
		return
	}
	site.Memory = cmp.Or(site.Memory, o.Allocation)
	site.Sectors += w * b.cost
	site.IdealSectors += w * b.ideal
	site.Lines += w * int64(len(b.pieces))
	if o.Allocation.Kind != memory.Host {
		c.send(g, cache.Access{
			Begins: begins, Op: site.op, Tally: site.tally, Object: o.Index, First: uint64(origin) >> c.lineShift, Pieces: b.pieces,
		}, b != &c.scratch)
		return
	}
	c.send(g, cache.Access{Begins: begins}, true)
	moved := w * b.bytes
	if c.caches != nil {
		moved = w * b.cost * int64(c.device.SectorSize)
		site.Waits[cache.Host] += w * b.served
	}
	if site.Kind != result.AccessStore {
		c.fromHost += moved
	}
	if site.Kind != result.AccessLoad {
		c.toHost += moved
	}
}
