package fpga

// This file builds loops: as copies of their body, as a region of their own, or both.

import (
	"maps"

	"lanebook/internal/compiler/ir"
)

// A region is a loop that is left in the hardware, or else the kernel's outermost level.
type region struct {
	loop       *sourceLoop // nil at the root
	parent     *region
	children   []*region
	depth      int
	begin, end int // its nodes, and those of inner loops, are among graph.nodes[begin:end]

	count
	unroll int64
	scale  int64 // the copies that were asked for, if they were too many to build
	phis   []*node
	guard  *node // whether it is entered
	again  *node // whether another iteration follows

	schedule
}

// contains reports whether inner is r or lies within it.
func (r *region) contains(inner *region) bool {
	for inner.depth > r.depth {
		inner = inner.parent
	}
	return inner == r
}

// nest returns the outermost loop around r, or the root.
func (r *region) nest() *region {
	for r.depth > 1 {
		r = r.parent
	}
	return r
}

// iterations returns the most that r makes after unrolling, or -1.
func (r *region) iterations() int64 {
	if r.trips < 0 {
		return -1
	}
	return ceilDiv(r.trips, r.unroll)
}

// An unrolling says which copy of a loop's body is being built.
type unrolling struct {
	loop  *sourceLoop
	index int64
	outer *unrolling
	depth int
}

// loop builds l, and returns what leaves it.
func (e *elaborator) loop(l *sourceLoop, entries []arrival) []arrival {
	var entry arrival
	if l.irreducible {
		entry = e.enterAnywhere(l, entries)
	} else {
		entry = e.merge(entries)
	}
	c := e.countTrips(l, entry.phis)
	factor, _ := l.attr(ir.Unroll)
	if _, fully := l.attr(ir.UnrollFully); c.trips >= 0 && (fully || factor > 1 && factor >= c.trips) {
		if factor = c.trips; !l.oversized {
			return e.unrollFully(l, entry, c)
		}
	}
	r := &region{loop: l, parent: e.region, depth: e.region.depth + 1, count: c, unroll: max(1, factor), scale: 1, guard: entry.guard.value}
	if l.oversized {
		r.unroll, r.scale = 1, r.unroll
	} else if l.irreducible {
		r.unroll = 1
	}
	return e.roll(r, entry)
}

// enterAnywhere stands for the several ways into l by one at its header, with values that are not known.
func (e *elaborator) enterAnywhere(l *sourceLoop, entries []arrival) arrival {
	entry := arrival{to: l.Header(), state: entries[0].state}
	var guards []*guard
	for _, a := range entries {
		guards = append(guards, a.guard)
	}
	entry.guard = e.join(guards)
	for _, phi := range l.Header().Phis() {
		entry.phis = append(entry.phis, e.add(e.root, ir.Arg, phi.Type))
	}
	return entry
}

// copies builds up to n copies of l's body, one after the other.
func (e *elaborator) copies(l *sourceLoop, entry arrival, n int64, skip func(index int64) *ir.Block) (back *arrival, exits []arrival) {
	outer, repeating := e.copy, e.repeating
	defer func() { e.copy, e.repeating = outer, repeating }()
	e.repeating = n > 1
	back = &entry
	for i := int64(0); i < n && back != nil && e.overrun == nil; i++ {
		if e.copy = (&unrolling{loop: l, index: i, outer: outer}); outer != nil {
			e.copy.depth = outer.depth + 1
		}
		var left []arrival
		back, left = e.walk(l, l.Blocks, []arrival{*back}, skip(i))
		exits = append(exits, left...)
	}
	return back, exits
}

func (e *elaborator) unrollFully(l *sourceLoop, entry arrival, c count) []arrival {
	_, exits := e.copies(l, entry, min(c.trips, maxWork)+1, func(int64) *ir.Block { return nil })
	l.unrolled = max(l.unrolled, 1, int(min(c.trips, maxWork)))
	return e.gather(l, exits, func(x *node) *node { return x })
}

// gather merges the exits of l that lead to the same block, and defines l's outputs.
// Each value that leaves goes through out.
func (e *elaborator) gather(l *sourceLoop, exits []arrival, out func(*node) *node) (merged []arrival) {
	var targets []*ir.Block
	ways := make(map[*ir.Block][]arrival)
	for _, a := range exits {
		targets, ways[a.to] = include(targets, a.to), append(ways[a.to], a)
	}
	for i, in := range l.outputs {
		e.at = in
		e.env[in.ID] = out(e.pick(exits, nil, func(a arrival) *node { return a.outputs[i] }))
	}
	for _, to := range targets {
		a := e.merge(ways[to])
		for i, x := range a.phis {
			a.phis[i] = out(x)
		}
		for _, v := range l.written {
			for _, s := range e.slots[v] {
				a.state[s] = out(e.read(a.state, s))
			}
		}
		merged = append(merged, a)
	}
	return merged
}

// roll builds r, with a phi for each value that one iteration hands to the next.
func (e *elaborator) roll(r *region, entry arrival) []arrival {
	l, outer := r.loop, r.parent
	outer.children, l.regions, e.regions = append(outer.children, r), append(l.regions, r), append(e.regions, r)
	e.region, r.begin = r, len(e.nodes)
	clear(e.cached)

	carry := func(first *node, name string) *node {
		phi := e.add(r, ir.Phi, first.typ, first)
		phi.name, phi.next, r.phis = name, phi, append(r.phis, phi)
		return phi
	}
	top := arrival{to: l.Header(), guard: e.always(), state: maps.Clone(entry.state), phis: make([]*node, len(entry.phis))}
	for i, phi := range l.Header().Phis() {
		if e.at = phi; entry.phis[i] != nil {
			top.phis[i] = carry(entry.phis[i], phi.Text)
		}
	}
	var slots []slot
	for _, v := range l.written {
		for _, s := range e.slots[v] {
			e.at = l.Header().Terminator()
			slots, top.state[s] = append(slots, s), carry(e.read(entry.state, s), v.Name+v.Layout.Path(s.offset))
		}
	}
	e.work += len(slots)

	// Where the factor divides the trips, only one copy needs the exit test.
	back, exits := e.copies(l, top, r.unroll, func(i int64) *ir.Block {
		if r.trips < 0 || r.trips%r.unroll != 0 || r.test == l.Latch() && i == r.unroll-1 || r.test != l.Latch() && i == 0 {
			return nil
		}
		return r.test
	})
	if r.again = e.truth(false); back != nil {
		r.again = back.guard.value
		for i, phi := range top.phis {
			if phi != nil && back.phis[i] != nil {
				phi.next = back.phis[i]
			}
		}
		for i, s := range slots {
			r.phis[len(r.phis)-len(slots)+i].next = e.read(back.state, s)
		}
	}

	outside := make(map[*node]*node)
	out := func(x *node) *node {
		if x == nil || !r.contains(x.home) {
			return x
		}
		if outside[x] == nil {
			outside[x] = e.add(outer, opExit, x.typ, x, r.again)
		}
		return outside[x]
	}
	exits = e.gather(l, exits, out)
	rest := entry.guard
	for i := range exits {
		if i == len(exits)-1 {
			exits[i].guard = rest
		} else {
			exits[i].guard, rest = e.split(rest, out(exits[i].guard.value))
		}
	}
	e.region, r.end = outer, len(e.nodes)
	clear(e.cached)
	return exits
}

func ceilDiv[N int | int64](a, b N) N { return (a + b - 1) / b }
