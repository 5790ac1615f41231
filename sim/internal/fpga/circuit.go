package fpga

// This file finds a loop's longest path, and its worst recurrence by Howard's policy iteration, as in
// Cochet-Terrasson et al., "Numerical computation of spectral elements in max-plus algebra".

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A measure is one of the ways to count a delay.
type measure int

const (
	reported measure = iota // as the compiler schedules it
	rigid                   // the part that no slower clock could shorten
	actual                  // with what DDR really takes
)

type delays [3]int

// An edge says that to has its result no sooner than some delay after from had its own, distance iterations before.
type edge struct {
	from, to *node
	delays   delays
	distance int64
	memory   bool
	wait     int // the part of the reported delay that belongs to from
}

// A circuit is the nodes of a loop and of those within it, and the edges between them.
type circuit struct {
	region *region
	nodes  []*node
	into   [][]edge // by place
}

func (c *circuit) place(n *node) int { return n.id - c.region.begin }

func (c *circuit) has(n *node) bool {
	return n.live && c.region.begin <= n.id && n.id < c.region.end && c.region.contains(n.home)
}

func (c *circuit) link(e edge) {
	if c.has(e.from) {
		c.into[c.place(e.to)] = append(c.into[c.place(e.to)], e)
	}
}

func (d *Design) circuit(r *region) *circuit {
	c := &circuit{region: r, into: make([][]edge, r.end-r.begin)}
	for _, n := range d.nodes[r.begin:r.end] {
		if !c.has(n) {
			continue
		}
		c.nodes, c.into[c.place(n)] = append(c.nodes, n), make([]edge, 0, len(n.args)+1)
		for in := range n.inputs {
			c.link(d.wire(in, n))
		}
		if _, counts := d.step(n); n.op == ir.Phi && n.home == r && !counts { // a counter can always be computed ahead
			e := edge{from: n.next, to: n, distance: 1}
			if n.next.cost.pipelined && !n.next.accumulator {
				e.delays = delays{cycle, cycle, cycle} // to choose between the first value and the next
			}
			c.link(e)
		}
	}
	d.memoryEdges(c, r)
	return c
}

// wire returns the edge along which a value reaches an operator.
func (d *Design) wire(from, to *node) edge {
	delay := to.cost.delay
	switch {
	case to.chained == from && (from.op != ir.Phi || to.accumulator):
		delay = 0
	case from.cost.gate && to.cost.gate:
		delay /= 2
	case to.cost.ripple && driver(from).cost.ripple:
		delay = d.gateDelay
	}
	e := edge{from: from, to: to, delays: delays{delay, 0, delay}}
	if to.cost.pipelined {
		e.delays[rigid] = delay
	}
	if to.access != nil && to.access.unit.waitsForDDR() {
		e.delays[actual] = d.cycles(d.fabric.LoadTime)
	}
	return e
}

// driver returns the operator behind n, looking through wiring.
func driver(n *node) *node {
	for i := 0; i < 4 && n.cost.delay == 0 && (n.op == ir.Xor || n.op == ir.And || n.op == ir.Or || n.op == ir.Convert || n.op == ir.Shl); i++ {
		n = n.args[0]
	}
	return n
}

// times returns, by place, when each value is ready if every operator starts as soon as it can.
// With sources, only what depends on those counts, and the rest is -1.
func (c *circuit) times(m measure, sources func(*node) bool) []int {
	ready := make([]int, len(c.into))
	for _, n := range c.nodes {
		t := n.cost.delay
		if sources != nil && !sources(n) {
			t = -1
		} else if m == actual && n.access != nil && len(c.into[c.place(n)]) > 0 {
			t = 0
		}
		for _, e := range c.into[c.place(n)] {
			if before := ready[c.place(e.from)]; e.distance == 0 && before >= 0 {
				t = max(t, before+e.delays[m])
			}
		}
		ready[c.place(n)] = t
	}
	return ready
}

// A recurrence is a cycle of edges, each leading to the next.
type recurrence []edge

func (r recurrence) delay(m measure) (sum int64) {
	for _, e := range r {
		sum += int64(e.delays[m])
	}
	return sum
}

func (r recurrence) distance() (sum int64) {
	for _, e := range r {
		sum += e.distance
	}
	return sum
}

// interval returns the cycles between iterations that r allows.
func (r recurrence) interval(m measure) int {
	if len(r) == 0 {
		return 1
	}
	return int(max(1, ceilDiv(r.delay(m), cycle*r.distance())))
}

// maxRounds bounds the search. It needs a handful; what it has by then is a real recurrence in any case.
const maxRounds = 200

// worst returns the recurrence with the most weight for each iteration that it spans, or nil.
// It leaves out the edges whose weight is negative.
func (c *circuit) worst(weight func(*edge) int64) recurrence {
	s := c.newSearch(weight)
	for range maxRounds {
		if s.evaluate(); !s.improve() {
			break
		}
	}
	if s.best < 0 {
		return nil
	}
	var r recurrence
	for at := s.best; len(r) == 0 || at != s.best; at = s.policy[at].from {
		r = append(r, *s.policy[at].edge)
	}
	slices.Reverse(r)
	// Begin with an edge between iterations, and through memory if there is one.
	first := slices.IndexFunc(r, func(e edge) bool { return e.distance > 0 && e.memory })
	if first < 0 {
		first = slices.IndexFunc(r, func(e edge) bool { return e.distance > 0 })
		for i, e := range r {
			if e.distance > 0 && r[(i+1)%len(r)].distance == 0 {
				first = i
			}
		}
	}
	return slices.Concat(r[first:], r[:first])
}

type arc struct {
	*edge
	from   int
	weight int64
}

// A search has a policy: one edge into each node. Followed backwards, it leads every node to a cycle.
type search struct {
	active []int
	arcs   [][]arc
	policy []arc
	ratio  []int64 // of the cycle that a node leads to, in units of 1/precision
	bias   []int64
	best   int // a node on the cycle with the highest ratio, or -1
}

const precision = 1 << 10

func (c *circuit) newSearch(weight func(*edge) int64) *search {
	n := len(c.into)
	s := &search{arcs: make([][]arc, n), policy: make([]arc, n), ratio: make([]int64, n), bias: make([]int64, n), best: -1}
	// Leave out what no cycle leads to.
	open, out := make([]int, n), make([][]int, n)
	var gone []int
	for to, edges := range c.into {
		for i := range edges {
			if w := weight(&edges[i]); w >= 0 {
				from := c.place(edges[i].from)
				s.arcs[to], out[from] = append(s.arcs[to], arc{&edges[i], from, w * precision}), append(out[from], to)
			}
		}
		if open[to] = len(s.arcs[to]); open[to] == 0 {
			gone = append(gone, to)
		}
	}
	for i := 0; i < len(gone); i++ {
		for _, to := range out[gone[i]] {
			if open[to]--; open[to] == 0 {
				gone = append(gone, to)
			}
		}
	}
	for to := range n {
		if open[to] > 0 {
			s.arcs[to] = slices.DeleteFunc(s.arcs[to], func(a arc) bool { return open[a.from] == 0 })
			s.active, s.policy[to] = append(s.active, to), s.arcs[to][0]
		}
	}
	return s
}

// through returns the bias that a node would have with a as its policy.
func (s *search) through(a arc) int64 {
	return s.bias[a.from] + a.weight - s.ratio[a.from]*min(a.distance, 1<<16)
}

// evaluate finds the policy's cycles, and each node's ratio and bias.
func (s *search) evaluate() {
	seen := make([]int, len(s.policy)) // by which walk
	s.best = -1
	var path []int
	for walk, at := range s.active {
		for path = path[:0]; seen[at] == 0; at = s.policy[at].from {
			seen[at], path = walk+1, append(path, at)
		}
		anchor := -1
		if seen[at] == walk+1 {
			loop := path[slices.Index(path, at):]
			var weight, distance int64
			for _, n := range loop {
				weight, distance = weight+s.policy[n].weight, distance+s.policy[n].distance
			}
			anchor = at
			if s.ratio[at] = ceilDiv(weight, max(1, distance)); s.best < 0 || s.ratio[at] > s.ratio[s.best] {
				s.best = at
			}
		}
		for _, n := range slices.Backward(path) {
			if a := s.policy[n]; n != anchor {
				s.ratio[n], s.bias[n] = s.ratio[a.from], s.through(a)
			}
		}
	}
}

// improve gives nodes better edges, and reports whether there were any.
func (s *search) improve() (changed bool) {
	for _, n := range s.active {
		for _, a := range s.arcs[n] {
			if r := s.ratio[a.from]; r > s.ratio[n] || r == s.ratio[n] && s.through(a) > s.bias[n] {
				s.policy[n], s.ratio[n], s.bias[n], changed = a, r, s.through(a), true
			}
		}
	}
	return changed
}
