package traffic

// This file serves requests as a GPU would.

import (
	"math/bits"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/result"
)

// maxTouches is the most that a profile keeps.
const maxTouches = 4096

// A group is what the counter keeps for a work-group that is under way.
type group struct {
	of     *engine.Group
	client cache.Client

	// The accesses of each lane are those that all made, plus the sum of steps up to its own.
	all   int64
	steps []int64
	reach int // the last lane with a step
}

// A touch is one lane's access to global memory.
type touch struct {
	group, lane, instr, width uint32
	at                        engine.Pointer
}

// UseCaches makes c count as a GPU does, and send its requests to caches. It must be called before the launch runs.
func (c *Counter) UseCaches(caches *cache.Model) {
	d := c.device
	c.rules, c.caches, c.groups = gpu.NewRules(d), caches, make(map[*engine.Group]*group)
	c.tallies = make([]cache.Tally, c.kernel.NumInstrs)
	c.period = int64(max(cache.LineSectors*d.SectorSize, d.LocalMemBanks*d.BankWidth, widest))
	if d.SectorSize == sectorWords*wordBytes && !caches.Plain {
		c.sheet = newTallySheet()
	}
	c.lineShift = bits.TrailingZeros(uint(cache.LineSectors * d.SectorSize))
}

func cacheOp(in *ir.Instr) cache.Op {
	switch {
	case in.Op == ir.Load:
		return cache.Load
	case in.Op == ir.AtomicLoad:
		return cache.Fetch
	case in.Op == ir.Store, in.Op == ir.AtomicStore:
		return cache.Store
	case in.Op == ir.AtomicUpdate && in.Type.Float():
		return cache.UpdateFloat
	}
	return cache.Update
}

// send passes an access on to the caches, if there are any. Its pieces are lasting if they will not be overwritten.
func (c *Counter) send(g *engine.Group, a cache.Access, lasting bool) {
	switch {
	case c.caches == nil:
	case c.log != nil:
		c.log.Add(g.Index, a, lasting)
	default:
		c.caches.Serve(&c.group(g).client, &a)
	}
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
	if c.caches != nil && c.log == nil {
		c.group(g).client = c.caches.Client(g.Index, g.Weight)
	}
}

// End implements [engine.Observer].
func (c *Counter) End(g *engine.Group) {
	if c.caches == nil {
		return
	}
	state := c.group(g)
	n, most := state.all, max(c.most, state.all)
	if state.reach > 0 {
		for _, step := range state.steps[:state.reach] {
			n += step
			most = max(most, n)
		}
		clear(state.steps[:state.reach+1])
	}
	c.most, state.all, state.reach = most, 0, 0
}

func (s *group) count(lo, hi int) {
	s.steps[lo]++
	s.steps[hi]--
	s.reach = max(s.reach, hi)
}

// note records which work-items make an access.
func (c *Counter) note(g *engine.Group, a *engine.Access, lanes engine.Mask) {
	state := c.group(g)
	if a.Object != nil {
		if lanes[0] == (engine.Run{Hi: g.Size}) {
			state.all++
		} else {
			for _, r := range lanes {
				state.count(r.Lo, r.Hi)
			}
		}
		if c.crowded || a.Object.Space != ir.Global {
			return
		}
	}
	c.objects = g.Machine.Objects
	if c.touches == nil && !c.crowded {
		c.touches = make([]touch, 0, min(maxTouches+1, 4*c.kernel.Shape.Items()))
	}
	for lane := range lanes.All {
		p := a.Pointer(lane)
		o := g.Machine.Objects[p.Object()]
		if a.Object == nil && o.Space <= ir.Local {
			state.count(lane, lane+1)
		}
		if c.crowded || o.Space != ir.Global {
			continue
		}
		c.touches = append(c.touches, touch{uint32(g.Index), uint32(lane), uint32(a.Instr.ID), uint32(a.Width), p})
		if len(c.touches) > maxTouches {
			c.touches, c.crowded = nil, true
		}
	}
}

// serve adds to b a request whose lanes each move width bytes, at skip bytes beyond their pointers.
func (c *Counter) serve(g *engine.Group, site *Site, r *request, skip int64, width int, origin int64, b *bill) {
	s, first := &site.shape, r.pointer(0).Offset()+skip
	if !s.matches(r, first&(c.period-1), width) {
		c.measure(site, r, first, width)
		if e := site.Example; !site.Constant && (e == nil || s.cost-s.ideal > excess(e)) {
			c.keepExample(g, site, r, skip, width)
		}
	}
	b.served++
	b.cycles += int64(s.cycles)
	b.idealCycles += int64(s.idealCycles)
	b.cost += int64(s.cost)
	b.ideal += int64(s.ideal)
	n, line := len(b.pieces), uint64(first-s.before-origin)>>c.lineShift
	b.pieces = append(b.pieces, s.pieces...)
	for i := n; line != 0 && i < len(b.pieces); i++ {
		b.pieces[i].Line += line
	}
}

func (c *Counter) keepExample(g *engine.Group, site *Site, r *request, skip int64, width int) {
	d := c.device
	e := &result.Request{Group: g.Index, SubGroup: r.subGroup, Width: width, Cost: site.shape.cost, Ideal: site.shape.ideal}
	lanes, indices := r.lanes, make([]uint8, 0, len(r.offsets))
	for i := range r.offsets {
		l := result.Lane{Index: bits.TrailingZeros32(lanes), Offset: r.pointer(i).Offset() + skip}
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
