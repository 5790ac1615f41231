// Package traffic counts the memory accesses of a launch.
package traffic

import (
	"cmp"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A Counter observes one launch. It counts requests and bytes on any device, and all that a GPU's model needs on one.
type Counter struct {
	engine.Idle
	device    *device.Device
	kernel    *ir.Kernel
	sites     [][4]*Site // by Instr.ID and by ir.Space; but see staged
	redundant []bool     // by Instr.ID: accesses that a compiler would leave out

	fromHost, toHost int64 // bytes of host USM

	period   int64 // moving a request by a multiple of these bytes changes nothing of its cost
	kept     int   // see mostKept
	scratch  bill
	request  request
	gathered [device.MaxSubGroupSize]uint64
	log      *cache.Log      // of a fork
	seen     map[uint64]bool // scratch space of distinct
	places   []uint64        // and of Sync

	// On a GPU.
	rules     *gpu.Rules
	caches    *cache.Model
	lineShift int
	sheet     *tallySheet   // nil if the device has other sectors, or short cuts are off
	origin    int64         // of the access being priced
	near      bool          // all of it fits the sheet
	tallies   []cache.Tally // by Instr.ID, until Fill. The caches write them, and so forks share them
	groups    map[*engine.Group]*group
	last      *group
	most      int64 // accesses by one work-item
	touches   []touch
	objects   []*engine.Object // of the machine
	crowded   bool             // there are too many touches to keep
}

// A Site is the traffic of one instruction in one space. All but its Access is for a GPU.
type Site struct {
	result.Access
	cache.Tally
	Instr      *ir.Instr
	Memory     *memory.Allocation // the first that it reached in global memory
	Executions int64              // by a sub-group; one of a wide vector is several requests
	Lines      int64              // of the cache, that its requests touched

	// The cycles for which it keeps the unit's L1 and local memory busy, and what they would be at best.
	Cycles, IdealCycles int64

	// Merged[i] is the wavefronts of a local load's example if it were widened to 8<<i bytes.
	Merged [2]int

	combined bool // lanes that share an address make one atomic operation
	shape    shape
	op       cache.Op
	tally    *cache.Tally

	kept [][]*bill // by Pattern.Index, and by where the access begins within a period
}

// New returns a counter for a launch of k. With restrict, the launch promises that its pointers do not overlap.
func New(d *device.Device, k *ir.Kernel, restrict bool) *Counter {
	return newCounter(d, k, analysis.Redundant(k.Func, restrict))
}

func newCounter(d *device.Device, k *ir.Kernel, redundant []bool) *Counter {
	return &Counter{device: d, kernel: k, sites: make([][4]*Site, k.NumInstrs), redundant: redundant, period: widest}
}

// Sites returns the traffic of an instruction in global and in local memory. Either may be nil.
func (c *Counter) Sites(in *ir.Instr) [2]*Site { return [2]*Site(c.sites[in.ID][:]) }

// staged is the index of the site at which a group algorithm stores to local memory. No other has it, since private memory is not counted.
const staged = ir.Private

func (c *Counter) site(in *ir.Instr, space ir.Space) *Site {
	site := &c.sites[in.ID][space]
	if *site == nil {
		kind := result.AccessAtomic
		switch {
		case in.Op == ir.Store, space == staged:
			kind = result.AccessStore
		case in.Op == ir.Load, in.Op.IsCollective():
			kind = result.AccessLoad
		}
		*site = &Site{Instr: in}
		(*site).Access = result.Access{Pos: in.Pos, Text: in.Text, Kind: kind, Global: space == ir.Global, Constant: space == ir.Constant}
		if c.caches != nil {
			(*site).combined, (*site).op, (*site).tally = gpu.Combined(c.kernel, in, space), cacheOp(in), &c.tallies[in.ID]
		}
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
	Text             string
	Kind             result.AccessKind
	Global, Constant bool
}

// PlaceOf returns the place of a.
func PlaceOf(a *result.Access) Place { return Place{a.Pos, a.Text, a.Kind, a.Global, a.Constant} }

// ComparePos orders positions as the source has them: cell 9 comes before cell 10.
func ComparePos(a, b result.Pos) int {
	return cmp.Or(len(a.File)-len(b.File), cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
}

// Fill completes the sites, and sets the traffic in p. The copies of an access that inlining made, and those of a struct's fields, are added up.
func (c *Counter) Fill(p *result.Profile) {
	index := make(map[Place]int)
	for _, site := range slices.SortedStableFunc(c.All, func(a, b *Site) int { return ComparePos(a.Pos, b.Pos) }) {
		i, ok := index[PlaceOf(&site.Access)]
		if !ok {
			i, p.Accesses = len(p.Accesses), append(p.Accesses, result.Access{Pos: site.Pos, Text: site.Text, Kind: site.Kind, Global: site.Global, Constant: site.Constant})
			index[PlaceOf(&site.Access)] = i
		}
		a := &p.Accesses[i]
		addAccess(a, &site.Access)
		if e := site.Example; e != nil && (a.Example == nil || excess(e) > excess(a.Example)) {
			a.Example = e
		}
		if site.Global && site.tally != nil {
			site.tally.Waits[cache.Host] = site.Waits[cache.Host]
			site.Tally = *site.tally
		}
	}
	var all result.Line
	for i := range p.Accesses {
		Add(&all, &p.Accesses[i])
	}
	p.GlobalLoads, p.GlobalStores, p.GlobalAtomics = all.GlobalLoads, all.GlobalStores, all.GlobalAtomics
	p.LocalLoads, p.LocalStores, p.LocalAtomics = all.LocalLoads, all.LocalStores, all.LocalAtomics
	p.ConstantLoads = all.ConstantLoads
	if device.Timed(c.device) {
		p.PCIeToDevice, p.PCIeToHost = c.fromHost, c.toHost
	}
	p.MostAccesses = c.most
	if !c.crowded && !p.Sampled {
		p.Touches = slices.Grow(p.Touches, len(c.touches))
		for _, t := range c.touches {
			a := c.objects[t.at.Object()].Allocation
			first := result.Touch{
				Item: c.kernel.Shape.Linear(int(t.group), int(t.lane)), Group: int(t.group), Memory: a.Name, Element: t.at.Offset() / a.Size,
				Access: index[PlaceOf(&c.sites[t.instr][ir.Global].Access)],
			}
			for e := first; e.Element*a.Size < t.at.Offset()+int64(t.width); e.Element++ {
				p.Touches = append(p.Touches, e)
			}
		}
		if len(p.Touches) > maxTouches {
			p.Touches = nil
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
	if a.Constant {
		local = &l.ConstantLoads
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
