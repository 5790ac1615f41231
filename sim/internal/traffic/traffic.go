// Package traffic counts the memory accesses of a launch.
package traffic

import (
	"cmp"
	"math/bits"
	"slices"

	"lanebook/internal/ir"
	"lanebook/sim/internal/cache"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A Counter observes one launch. It counts requests and bytes on any device, and all that a GPU's model needs on one.
type Counter struct {
	engine.Idle
	device *device.Device
	kernel *ir.Kernel
	sites  [][2]*Site // by Instr.ID and by ir.Global or ir.Local

	fromHost, toHost int64 // bytes of host USM

	// On a GPU.
	rules   gpu.Rules
	caches  *cache.Model
	groups  map[*engine.Group]*group
	last    *group
	most    int64 // accesses by one work-item
	touches []touch
	crowded bool // there are too many touches to keep
}

// A Site is the traffic of one instruction in one space. All but its Access is for a GPU.
type Site struct {
	result.Access
	cache.Tally
	Instr      *ir.Instr
	Executions int64 // by a sub-group; one of a wide vector is several requests
	Lines      int64 // of the cache, that its requests touched

	// The cycles for which it keeps the unit's L1 and local memory busy, and what they would be at best.
	Cycles, IdealCycles int64

	// Merged[i] is the wavefronts of a local load's example if it were widened to 8<<i bytes.
	Merged [2]int

	combined bool // lanes that share an address make one atomic operation
	shape    shape
}

// A request is the part of an access that one sub-group makes in one object.
type request struct {
	object   *engine.Object
	subGroup int
	lanes    uint32
	pointers []uint64 // of those lanes
}

// New returns a counter for a launch of k.
func New(d *device.Device, k *ir.Kernel) *Counter {
	return &Counter{device: d, kernel: k, sites: make([][2]*Site, k.NumInstrs)}
}

// Sites returns the traffic of an instruction in global and in local memory. Either may be nil.
func (c *Counter) Sites(in *ir.Instr) [2]*Site { return c.sites[in.ID] }

// Access implements [engine.Observer].
func (c *Counter) Access(g *engine.Group, a *engine.Access) {
	if a.Object != nil && a.Object.Space > ir.Local {
		return
	}
	lanes := a.Lanes
	if a.Instr.Op == ir.AtomicUpdate && a.Instr.Imm == 1 {
		// A reduction is combined within the work-group, which then makes one atomic operation.
		lanes = engine.Mask{{Lo: lanes[0].Lo, Hi: lanes[0].Lo + 1}}
	}
	if c.caches != nil {
		c.note(g, a, lanes)
	}
	width := c.kernel.Shape.SubGroupSize
	shift := bits.TrailingZeros(uint(width))
	var buf [device.MaxSubGroupSize]uint64
	for i, lo := 0, 0; i < len(lanes); {
		lo = max(lo, lanes[i].Lo)
		start := lo &^ (width - 1)
		r := request{object: a.Object, subGroup: start >> shift}
		for end := start + width; i < len(lanes) && lanes[i].Lo < end; i++ {
			from, to := max(lanes[i].Lo, start), min(lanes[i].Hi, end)
			if r.lanes == 0 && (to == end || i+1 == len(lanes)) {
				r.pointers = a.Pointers[from:to]
			} else {
				r.pointers = append(buf[:len(r.pointers)], a.Pointers[from:to]...)
			}
			r.lanes |= uint32(uint64(1)<<(to-start) - 1<<(from-start))
			if lo = end; lanes[i].Hi > end {
				break
			}
		}
		if a.Object != nil {
			c.count(g, a.Instr, &r, true)
		} else {
			c.scatter(g, a.Instr, r)
		}
	}
}

// scatter counts a request whose lanes may be in different objects. It stays one request in each space.
func (c *Counter) scatter(g *engine.Group, in *ir.Instr, all request) {
	var counted [2]bool
	var buf [device.MaxSubGroupSize]uint64
	for left := all.lanes; left != 0; {
		r := request{subGroup: all.subGroup, pointers: buf[:0]}
		lanes := all.lanes
		for _, p := range all.pointers {
			bit, o := lanes&-lanes, g.Machine.Objects[engine.Pointer(p).Object()]
			lanes &^= bit
			switch {
			case left&bit == 0:
			case r.object == nil, o == r.object, o.Space == ir.Local && r.object.Space == ir.Local:
				r.object = cmp.Or(r.object, o)
				if o.Space == ir.Local { // local variables share their banks
					p = uint64(engine.Pointer(p).Offset() + o.Var.Base)
				}
				r.lanes, r.pointers = r.lanes|bit, append(r.pointers, p)
			}
		}
		if left &^= r.lanes; r.object.Space == ir.Local {
			r.object = &engine.Object{Space: ir.Local, Var: new(ir.Var)}
		}
		if space := r.object.Space; space <= ir.Local {
			c.count(g, in, &r, !counted[space])
			counted[space] = true
		}
	}
}

// count counts a request, or a further part of one.
func (c *Counter) count(g *engine.Group, in *ir.Instr, r *request, first bool) {
	site := c.site(in, r.object.Space)

	// A vector takes one access where it is aligned, in pieces of up to 16 bytes.
	elem, n := in.Accessed()
	size, base := n*elem.Size(), int64(0)
	if r.object.Space == ir.Local {
		base = r.object.Var.Base
	}
	width := min(size, 16)
	if n > 1 && slices.ContainsFunc(r.pointers, func(p uint64) bool { return (base+engine.Pointer(p).Offset())%int64(width) != 0 }) {
		width = elem.Size()
	}
	if first {
		site.Executions += g.Weight
	}
	for done := 0; done < size; done += width {
		if first {
			site.Requests += g.Weight
		}
		moved := g.Weight * int64(len(r.pointers)*width)
		site.Bytes += moved
		pinned := site.Global && r.object.Allocation.Kind == memory.Host
		if c.caches != nil {
			moved = g.Weight * int64(c.device.SectorSize*c.serve(g, site, r, base+int64(done), width, pinned))
		}
		if pinned && site.Kind != result.AccessStore {
			c.fromHost += moved
		}
		if pinned && site.Kind != result.AccessLoad {
			c.toHost += moved
		}
	}
}

func (c *Counter) site(in *ir.Instr, space ir.Space) *Site {
	site := &c.sites[in.ID][space]
	if *site == nil {
		kind := result.AccessAtomic
		switch in.Op {
		case ir.Load:
			kind = result.AccessLoad
		case ir.Store:
			kind = result.AccessStore
		}
		*site = &Site{Access: result.Access{Pos: in.Pos, Text: in.Text, Kind: kind, Global: space == ir.Global}, Instr: in}
		(*site).combined = c.caches != nil && gpu.Combined(c.kernel, in, space)
	}
	return *site
}

// All yields the sites, in the order of their instructions' ids.
func (c *Counter) All(yield func(*Site) bool) {
	for _, spaces := range c.sites {
		for _, site := range spaces {
			if site != nil && !yield(site) {
				return
			}
		}
	}
}

// A Place identifies an access in the source.
type Place struct {
	result.Pos
	Text   string
	Kind   result.AccessKind
	Global bool
}

// PlaceOf returns the place of a.
func PlaceOf(a *result.Access) Place { return Place{a.Pos, a.Text, a.Kind, a.Global} }

// ComparePos orders positions as the source has them: cell 9 comes before cell 10.
func ComparePos(a, b result.Pos) int {
	return cmp.Or(len(a.File)-len(b.File), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
}

// Fill sets the traffic in p. The copies of an access that inlining made, and those of a struct's fields, are added up.
func (c *Counter) Fill(p *result.Profile) {
	index := make(map[Place]int)
	for _, site := range slices.SortedStableFunc(c.All, func(a, b *Site) int { return ComparePos(a.Pos, b.Pos) }) {
		i, ok := index[PlaceOf(&site.Access)]
		if !ok {
			i, p.Accesses = len(p.Accesses), append(p.Accesses, result.Access{Pos: site.Pos, Text: site.Text, Kind: site.Kind, Global: site.Global})
			index[PlaceOf(&site.Access)] = i
		}
		a := &p.Accesses[i]
		a.Requests += site.Requests
		a.Bytes += site.Bytes
		a.Sectors += site.Sectors
		a.IdealSectors += site.IdealSectors
		a.Wavefronts += site.Wavefronts
		a.IdealWavefronts += site.IdealWavefronts
		if e := site.Example; e != nil && (a.Example == nil || e.Cost-e.Ideal > a.Example.Cost-a.Example.Ideal) {
			a.Example = e
		}
	}
	var all result.Line
	for i := range p.Accesses {
		Add(&all, &p.Accesses[i])
	}
	p.GlobalLoads, p.GlobalStores, p.GlobalAtomics = all.GlobalLoads, all.GlobalStores, all.GlobalAtomics
	p.LocalLoads, p.LocalStores, p.LocalAtomics = all.LocalLoads, all.LocalStores, all.LocalAtomics
	if device.Timed(c.device) {
		p.PCIeToDevice, p.PCIeToHost = c.fromHost, c.toHost
	}
	p.MostAccesses = c.most
	if !c.crowded && !p.Sampled {
		for _, t := range c.touches {
			t.Access = index[PlaceOf(&c.sites[t.instr.ID][ir.Global].Access)]
			p.Touches = append(p.Touches, t.Touch)
		}
	}
}

// Add adds an access to the traffic of its kind in l.
func Add(l *result.Line, a *result.Access) {
	global, local := &l.GlobalLoads, &l.LocalLoads
	switch a.Kind {
	case result.AccessStore:
		global, local = &l.GlobalStores, &l.LocalStores
	case result.AccessAtomic:
		global, local = &l.GlobalAtomics, &l.LocalAtomics
	}
	if a.Global {
		global.Requests += a.Requests
		global.Bytes += a.Bytes
		global.Sectors += a.Sectors
		global.IdealSectors += a.IdealSectors
	} else {
		local.Requests += a.Requests
		local.Wavefronts += a.Wavefronts
		local.IdealWavefronts += a.IdealWavefronts
	}
}
