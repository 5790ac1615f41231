package fpga

// This file decides which accesses may touch the same bytes, within an iteration and between iterations.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// conflict reports whether the order of two accesses could matter, going by their memories alone.
func (d *Design) conflict(a, b *access) bool {
	return (a.op.Writes() || b.op.Writes()) && d.mayShare(a.memory, b.memory)
}

// overlap reports whether two accesses of one iteration must keep their order.
func (d *Design) overlap(a, b *access) bool {
	if !d.conflict(a, b) {
		return false
	}
	gap := b.address.Offset - a.address.Offset
	if a.shape == b.shape {
		return -b.size < gap && gap < a.size
	}
	if a.memory == b.memory && !a.memory.anywhere && !meet(gap, gcd(a.grain, b.grain), a.size, b.size) {
		return false
	}
	// The outermost unrolled loop in whose copies they differ may have made a promise.
	x, y := a.copy, b.copy
	var loop *sourceLoop
	var apart int64
	for x != nil && y != nil && x != y {
		switch {
		case x.depth > y.depth:
			x = x.outer
		case y.depth > x.depth:
			y = y.outer
		default:
			if loop = nil; x.loop == y.loop {
				loop, apart = x.loop, max(x.index-y.index, y.index-x.index)
			}
			x, y = x.outer, y.outer
		}
	}
	return loop == nil || apart >= loop.promised(a.instr, b.instr)
}

// meet reports whether two accesses of the given sizes can overlap, if they are gap plus any multiple of grain apart.
func meet(gap, grain, first, second int64) bool {
	if grain == 0 {
		return -second < gap && gap < first
	}
	gap = modulo(gap, grain)
	return gap < first || grain-gap < second
}

// A sweep is the bytes that an access may touch in one iteration of a loop, and how they move.
type sweep struct {
	*access
	fixed  []term // what does not change within the iteration
	lo, hi int64  // the bytes from there
	stride int64  // by how much that moves in each iteration
	pitch  term   // or by this, where the amount is an argument
	row    term   // an inner counter's coefficient, and the argument below which it stays
	moves  int64  // divides everything that changes
	opaque bool   // the rest is not known
}

func (d *Design) sweep(a *access, r *region) sweep {
	s := sweep{access: a, lo: a.address.Offset, hi: a.address.Offset + a.size}
	for _, t := range a.address.Terms {
		if !t.Atom.changesIn(r) {
			s.fixed = append(s.fixed, t)
			continue
		}
		if t.Atom.y != nil && !r.contains(t.Atom.x.home) {
			t.Atom.x, t.Atom.y = t.Atom.y, t.Atom.x
		}
		by, counts := d.step(t.Atom.x)
		inner, plain := t.Atom.x.home, counts && t.Atom.y == nil && len(by.Terms) == 0
		switch {
		case plain && inner == r:
			s.fixed, s.stride, s.moves = append(s.fixed, t), s.stride+t.Factor*by.Offset, gcd(s.moves, t.Factor*by.Offset)
			continue
		case counts && inner == r && s.pitch.Atom.x == nil && t.Atom.y != nil && !r.contains(t.Atom.y.home) && len(by.Terms) == 0 && by.Offset != 0:
			s.fixed, s.pitch = append(s.fixed, t), term{Atom: product{x: t.Atom.y}, Factor: t.Factor}
		case counts && inner == r && s.pitch.Atom.x == nil && t.Atom.y == nil:
			s.fixed, s.pitch = append(s.fixed, t), term{Atom: product{x: t.Atom.x}, Factor: t.Factor}
		case plain && t.Atom.x.args[0].constant() && inner.iterations() > 0 && inner.iterations() < 1<<31:
			first := t.Factor * int64(t.Atom.x.args[0].imm)
			last := first + t.Factor*by.Offset*(inner.iterations()-1)
			s.lo, s.hi = s.lo+min(first, last), s.hi+max(first, last)
		case plain && t.Atom.x.args[0].is(0) && inner.limit != nil && s.row.Atom.x == nil && 0 <= a.address.Offset && a.address.Offset < t.Factor*by.Offset:
			s.row = term{Atom: product{x: inner.limit}, Factor: t.Factor}
		default:
			s.opaque = true
		}
		s.moves = gcd(s.moves, t.Factor)
	}
	return s
}

// distance returns the fewest iterations of r after which b may touch what a touched, or 0 if it never does.
func (d *Design) distance(a, b *sweep, r *region) int64 {
	if a.memory.v != nil && slices.Contains(r.loop.declared, a.memory.v) {
		return 0
	}
	n := carried(a, b)
	if n == 0 {
		return 0
	}
	promised := r.loop.promised(a.instr, b.instr)
	r.relaxed = r.relaxed || promised > n
	if n = max(n, promised/r.unroll); promised == unlimited || r.iterations() >= 0 && n >= r.iterations() {
		return 0
	}
	return n
}

// carried is distance, by the addresses alone.
func carried(a, b *sweep) int64 {
	if a.memory != b.memory || !slices.Equal(a.fixed, b.fixed) {
		return 1
	}
	gap := b.address.Offset - a.address.Offset
	switch {
	case !meet(gap, gcd(a.moves, b.moves), a.size, b.size):
		return 0
	case a.opaque || b.opaque:
		return 1
	case a.pitch.Atom.x != nil:
		// Each iteration has an element or a row of its own.
		single := a.hi-a.lo == a.size && b.hi-b.lo == b.size && a.stride == 0
		if single && (gap == 0 && a.row.Atom.x == nil && b.row.Atom.x == nil || a.row == a.pitch && b.row == a.pitch) {
			return 0
		}
		return 1
	case a.row.Atom.x != nil || b.row.Atom.x != nil:
		return 1
	}
	// After n iterations, b has moved by n strides. They overlap while from < n*stride < to.
	from, to, stride := a.lo-b.hi, a.hi-b.lo, a.stride
	if stride < 0 {
		from, to, stride = -to, -from, -stride
	}
	n := int64(1)
	if stride > 0 && from >= stride {
		n = from/stride + 1
	}
	if from < n*stride && n*stride < to {
		return n
	}
	return 0
}

// maxPairs bounds the pairs of accesses that are compared in one loop. Where there are more, each is compared
// with its neighbours only, and chains through those stand for the rest.
const maxPairs = 1 << 19

// pairsPerWork is how many pairs take as long to compare as an instruction takes to elaborate.
const pairsPerWork = 8

// memoryEdges adds to c the order that the accesses within r must keep.
func (d *Design) memoryEdges(c *circuit, r *region) {
	var all []sweep
	for _, n := range c.nodes {
		if n.access != nil {
			all = append(all, d.sweep(n.access, r))
		}
	}
	window := max(8, maxPairs/(2*len(all)+1))
	d.Work += len(all) * min(len(all), 2*window) / pairsPerWork
	for i := range all {
		a := &all[i]
		for step := range min(len(all), 2*window) {
			if step >= window && len(all) > 2*window {
				step += len(all) - 2*window
			}
			j := (i + step) % len(all)
			b := &all[j]
			if !d.conflict(a.access, b.access) {
				continue
			}
			if j > i && d.overlap(a.access, b.access) {
				c.link(d.order(a.access, b.access, 0))
			}
			// A pipeline keeps the order of what stands later in its body, except that a load must see a store.
			// One unit keeps its own stores in order.
			needed := a.op.Writes() && b.op.Reads() || j < i && a.unit != b.unit
			if r.loop != nil && needed {
				if n := d.distance(a, b, r); n > 0 {
					c.link(d.order(a.access, b.access, n))
				}
			}
		}
	}
}

// order returns the edge that makes b wait for a, the given number of iterations later.
func (d *Design) order(a, b *access, distance int64) edge {
	e := d.wire(a.node, b.node)
	e.distance, e.memory = distance, true
	if !a.op.Writes() {
		return e
	}
	// What a stores must have arrived. On chip that takes a clock edge, and logic before it can use that cycle.
	wait := delays{cycle / 10, cycle, cycle / 10}
	if a.memory.global() {
		wait = delays{cycle * d.storeLatency, cycle * d.storeLatency, d.cycles(d.fabric.StoreTime)}
	} else if b.op == ir.Store {
		wait = delays{cycle, cycle, cycle}
	}
	e.wait = wait[reported]
	for i := range wait {
		e.delays[i] += wait[i]
	}
	return e
}
