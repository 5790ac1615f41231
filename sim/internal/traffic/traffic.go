// Package traffic counts the memory accesses of a launch.
package traffic

import (
	"cmp"
	"slices"

	"lanebook/internal/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A Counter observes one launch. It counts requests and bytes on any device, and sectors and wavefronts on a GPU.
type Counter struct {
	engine.Idle
	device *device.Device
	rules  *gpu.Rules
	sites  [][2]*result.Access // by Instr.ID and by ir.Global or ir.Local

	weight           int64 // of the group being counted
	fromHost, toHost int64 // bytes of host USM

	requests [2]request // likewise by space
}

// A request is the part of an access that one sub-group makes in one space.
type request struct {
	lanes  []uint8
	addrs  []uint64
	pinned bool // in host USM
}

// New returns a counter for a launch of k.
func New(d *device.Device, k *ir.Kernel) *Counter {
	c := &Counter{device: d, sites: make([][2]*result.Access, k.NumInstrs)}
	if d.Kind == result.KindGPU {
		c.rules = new(gpu.NewRules(d))
	}
	return c
}

// Access implements [engine.Observer].
func (c *Counter) Access(g *engine.Group, a *engine.Access) {
	if a.Object != nil && a.Object.Space > ir.Local {
		return
	}
	lanes := a.Lanes
	c.weight = g.Weight
	if a.Instr.Op == ir.AtomicUpdate && a.Instr.Imm == 1 {
		// A reduction is combined within the work-group, which then makes one atomic operation.
		lanes = engine.Mask{{Lo: lanes[0].Lo, Hi: lanes[0].Lo + 1}}
	}
	start, end := 0, 0
	for _, r := range lanes {
		for lo := r.Lo; lo < r.Hi; {
			if lo >= end {
				c.count(a.Instr)
				start, end = g.Team(ir.SubGroup, lo)
			}
			hi := min(end, r.Hi)
			if a.Object != nil {
				c.gather(a.Object, lo-start, a.Pointers[lo:hi])
				lo = hi
			}
			for ; lo < hi; lo++ {
				c.gather(g.Machine.Objects[engine.Pointer(a.Pointers[lo]).Object()], lo-start, a.Pointers[lo:lo+1])
			}
		}
	}
	c.count(a.Instr)
}

// gather adds consecutive lanes to the request for o's space.
func (c *Counter) gather(o *engine.Object, lane int, pointers []uint64) {
	if o.Space > ir.Local {
		return
	}
	r := &c.requests[o.Space]
	shift := uint64(0)
	if o.Space == ir.Local {
		shift = uint64(o.Var.Base) - uint64(engine.Pointer(pointers[0]).Address()) + uint64(engine.Pointer(pointers[0]).Offset())
	} else if o.Allocation.Kind == memory.Host {
		r.pinned = true
	}
	for i, p := range pointers {
		r.lanes = append(r.lanes, uint8(lane+i))
		r.addrs = append(r.addrs, uint64(engine.Pointer(p).Address())+shift)
	}
}

// count counts the requests that have been gathered.
func (c *Counter) count(in *ir.Instr) {
	for space := range c.requests {
		r := &c.requests[space]
		if len(r.addrs) == 0 {
			continue
		}
		// A vector takes one access where it is aligned, in pieces of up to 16 bytes.
		elem, n := in.Accessed()
		size := n * elem.Size()
		width := min(size, 16)
		if n > 1 && slices.ContainsFunc(r.addrs, func(addr uint64) bool { return addr%uint64(width) != 0 }) {
			width = elem.Size()
		}
		site := c.site(in, ir.Space(space))
		for done := width; ; done += width {
			c.request(site, r, width)
			if done == size {
				break
			}
			for i := range r.addrs {
				r.addrs[i] += uint64(width)
			}
		}
		*r = request{lanes: r.lanes[:0], addrs: r.addrs[:0]}
	}
}

func (c *Counter) request(site *result.Access, r *request, width int) {
	moved := c.weight * int64(len(r.addrs)*width)
	site.Requests += c.weight
	site.Bytes += moved
	switch {
	case c.rules == nil:
	case site.Global:
		n, ideal := c.rules.Sectors(r.addrs, width)
		site.Sectors += c.weight * int64(n)
		site.IdealSectors += c.weight * int64(ideal)
		moved = c.weight * int64(n*c.device.SectorSize)
	default:
		n, ideal := c.rules.Wavefronts(r.lanes, r.addrs, width, site.Kind != result.AccessLoad)
		site.Wavefronts += c.weight * int64(n)
		site.IdealWavefronts += c.weight * int64(ideal)
	}
	if r.pinned && site.Kind != result.AccessStore {
		c.fromHost += moved
	}
	if r.pinned && site.Kind != result.AccessLoad {
		c.toHost += moved
	}
}

func (c *Counter) site(in *ir.Instr, space ir.Space) *result.Access {
	site := &c.sites[in.ID][space]
	if *site == nil {
		kind := result.AccessAtomic
		switch in.Op {
		case ir.Load:
			kind = result.AccessLoad
		case ir.Store:
			kind = result.AccessStore
		}
		*site = &result.Access{Pos: in.Pos, Text: in.Text, Kind: kind, Global: space == ir.Global}
	}
	return *site
}

// Fill sets the traffic in p. The copies of an access that inlining made, and those of a struct's fields, are added up.
func (c *Counter) Fill(p *result.Profile) {
	for _, spaces := range c.sites {
		for _, site := range spaces {
			if site != nil {
				add(p, site)
			}
		}
	}
	slices.SortStableFunc(p.Accesses, func(a, b result.Access) int {
		return cmp.Or(len(a.File)-len(b.File), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	if device.Timed(c.device) {
		p.PCIeToDevice, p.PCIeToHost = c.fromHost, c.toHost
	}
}

func add(p *result.Profile, site *result.Access) {
	i := slices.IndexFunc(p.Accesses, func(a result.Access) bool {
		return a.Pos == site.Pos && a.Text == site.Text && a.Kind == site.Kind && a.Global == site.Global
	})
	if i < 0 {
		i, p.Accesses = len(p.Accesses), append(p.Accesses, result.Access{Pos: site.Pos, Text: site.Text, Kind: site.Kind, Global: site.Global})
	}
	a := &p.Accesses[i]
	a.Requests += site.Requests
	a.Bytes += site.Bytes
	a.Sectors += site.Sectors
	a.IdealSectors += site.IdealSectors
	a.Wavefronts += site.Wavefronts
	a.IdealWavefronts += site.IdealWavefronts

	global, local := &p.GlobalLoads, &p.LocalLoads
	if site.Kind == result.AccessStore {
		global, local = &p.GlobalStores, &p.LocalStores
	}
	switch {
	case site.Kind == result.AccessAtomic:
	case site.Global:
		global.Requests += site.Requests
		global.Bytes += site.Bytes
		global.Sectors += site.Sectors
		global.IdealSectors += site.IdealSectors
	default:
		local.Requests += site.Requests
		local.Wavefronts += site.Wavefronts
		local.IdealWavefronts += site.IdealWavefronts
	}
}
