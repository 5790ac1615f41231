package traffic

// This file serves requests as a GPU would.

import (
	"math/bits"

	"lanebook/internal/ir"
	"lanebook/sim/internal/cache"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/result"
)

// maxTouches is the most that a profile keeps.
const maxTouches = 4096

// A group is what the counter keeps for a work-group that is under way.
type group struct {
	of     *engine.Group
	client cache.Client
	steps  []int64 // by lane: how many more accesses it has made than the lane before
}

type touch struct {
	result.Touch
	instr *ir.Instr
}

// UseCaches makes c count as a GPU does, and send its requests to caches. It must be called before the launch runs.
func (c *Counter) UseCaches(caches *cache.Model) {
	c.rules, c.caches, c.groups = gpu.NewRules(c.device), caches, make(map[*engine.Group]*group)
}

func (c *Counter) group(g *engine.Group) *group {
	if c.last == nil || c.last.of != g {
		if c.last = c.groups[g]; c.last == nil { // the engine reuses groups, and so do we
			c.last = &group{of: g, steps: make([]int64, c.kernel.Shape.GroupSize()+1)}
			c.groups[g] = c.last
		}
	}
	return c.last
}

// Begin implements [engine.Observer].
func (c *Counter) Begin(g *engine.Group) {
	if c.caches != nil {
		c.group(g).client = c.caches.Client(g.Index, g.Weight)
	}
}

// End implements [engine.Observer].
func (c *Counter) End(g *engine.Group) {
	if c.caches == nil {
		return
	}
	steps, n, most := c.group(g).steps, int64(0), c.most
	for _, step := range steps {
		n += step
		most = max(most, n)
	}
	c.most = most
	clear(steps)
}

// note records which work-items make an access.
func (c *Counter) note(g *engine.Group, a *engine.Access, lanes engine.Mask) {
	state := c.group(g)
	if a.Object == nil || a.Object.Space == ir.Global {
		c.caches.Step(&state.client)
	}
	if a.Object != nil {
		for _, r := range lanes {
			state.steps[r.Lo]++
			state.steps[r.Hi]--
		}
		if c.crowded || a.Object.Space != ir.Global {
			return
		}
	}
	elem, n := a.Instr.Accessed()
	for lane := range lanes.All {
		p := engine.Pointer(a.Pointers[lane])
		o := g.Machine.Objects[p.Object()]
		if a.Object == nil && o.Space <= ir.Local {
			state.steps[lane]++
			state.steps[lane+1]--
		}
		if c.crowded || o.Space != ir.Global {
			continue
		}
		item := 0
		for dim, id := range c.kernel.Shape.Item(g.Index, lane) {
			item = item*c.kernel.Shape.Global[dim] + id
		}
		for e, size := p.Offset()/o.Allocation.Size, o.Allocation.Size; e*size < p.Offset()+int64(n*elem.Size()); e++ {
			c.touches = append(c.touches, touch{result.Touch{Item: item, Group: g.Index, Memory: o.Allocation.Name, Element: e}, a.Instr})
		}
		if len(c.touches) > maxTouches {
			c.touches, c.crowded = nil, true
		}
	}
}

// serve counts a request whose lanes each move width bytes, at skip bytes beyond their pointers. It returns its sectors.
func (c *Counter) serve(g *engine.Group, site *Site, r *request, skip int64, width int, pinned bool) int {
	// Moving a request by whole lines, or by whole rows of banks, changes nothing of its cost.
	d, s := c.device, &site.shape
	period := int64(max(cache.LineSectors*d.SectorSize, d.LocalMemBanks*d.BankWidth))
	first := engine.Pointer(r.pointers[0]).Offset() + skip
	if !s.matches(r, first&(period-1), width) {
		c.measure(site, r, first, period, width)
		if e := site.Example; e == nil || s.cost-s.ideal > e.Cost-e.Ideal {
			c.keepExample(g, site, r, skip, width)
		}
	}
	w := g.Weight
	site.Cycles += w * int64(s.cycles)
	site.IdealCycles += w * int64(s.idealCycles)
	if !site.Global {
		site.Wavefronts += w * int64(s.cost)
		site.IdealWavefronts += w * int64(s.ideal)
		return 0
	}
	site.Sectors += w * int64(s.cost)
	site.IdealSectors += w * int64(s.ideal)
	site.Lines += w * int64(len(s.pieces))

	client, object := &c.group(g).client, r.object.Index
	line := uint64(first-s.before) >> bits.TrailingZeros(uint(cache.LineSectors*d.SectorSize))
	switch op := site.Instr.Op; {
	case pinned:
		site.Waits[cache.Host] += w
	case op == ir.Load:
		c.caches.Load(client, &site.Tally, object, line, s.pieces)
	case op == ir.AtomicLoad:
		c.caches.Fetch(client, &site.Tally, object, line, s.pieces)
	case op == ir.Store, op == ir.AtomicStore:
		c.caches.Store(client, &site.Tally, object, line, s.pieces)
	default:
		c.caches.Update(client, &site.Tally, object, line, s.pieces, op == ir.AtomicUpdate && site.Instr.Type.Float())
	}
	return s.cost
}

func (c *Counter) keepExample(g *engine.Group, site *Site, r *request, skip int64, width int) {
	d := c.device
	e := &result.Request{Group: g.Index, SubGroup: r.subGroup, Width: width, Cost: site.shape.cost, Ideal: site.shape.ideal}
	lanes, indices := r.lanes, make([]uint8, 0, len(r.pointers))
	for _, p := range r.pointers {
		l := result.Lane{Index: bits.TrailingZeros32(lanes), Offset: engine.Pointer(p).Offset() + skip}
		if site.Global {
			l.Sector = l.Offset / int64(d.SectorSize)
		} else {
			l.Word = l.Offset / int64(d.BankWidth)
			l.Bank = int(l.Word % int64(d.LocalMemBanks))
		}
		e.Lanes, indices, lanes = append(e.Lanes, l), append(indices, uint8(l.Index)), lanes&(lanes-1)
	}
	if site.Example = e; site.Global || site.Kind != result.AccessLoad {
		return
	}
	addrs := make([]uint64, len(indices))
	for i := range site.Merged {
		for j, l := range e.Lanes {
			addrs[j] = uint64(l.Offset) &^ (8<<i - 1)
		}
		site.Merged[i], _ = c.rules.Wavefronts(indices, addrs, 8<<i, false)
	}
}
