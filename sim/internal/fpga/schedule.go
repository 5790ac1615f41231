package fpga

// This file gives each loop its II, and the kernel its clock.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// A schedule is how a region runs. Its figures are cycles.
type schedule struct {
	pipelined  bool
	ii         int
	latency    int // of one iteration, with one of each inner loop
	speculated int
	interleave int // how many of the outer loop's iterations can be in it at once
	slowdown   int // the cycles that an iteration needs for on-chip ports
	fmaxKHz    int

	// What sets II or the clock.
	bottleneck  result.Bottleneck
	critical    recurrence
	exitLatency int
	port        *node // of a pipe that is used several times
	accumulator *node
	relaxed     bool // a promise has removed or lengthened a dependency

	// With DDR's real latency in place of the scheduler's.
	actualII, actualLatency int

	serial     []*region // inner loops in which only one iteration can be
	serialPath recurrence
	flattened  bool    // into its parent, by LoopCoalesce
	fusedWith  *region // the loop before it, with which it runs
}

func (d *Design) scheduleAll() *diag.Diagnostic {
	d.fmaxKHz = 1000 * d.target
	for _, r := range d.regions[1:] {
		for _, phi := range r.phis {
			regroup(phi)
		}
	}
	for _, r := range d.regions {
		if fault := d.scheduleRegion(r); fault != nil {
			return fault
		}
		d.fmaxKHz = min(d.fmaxKHz, r.fmaxKHz)
	}
	for _, r := range d.regions {
		d.arrangeInner(r)
	}
	kHz := min(d.fmaxKHz*d.fabric.FitPercent/100, 1000*max(d.fabric.MaxMHz, d.target))
	for _, m := range d.memories {
		if !m.global() {
			d.chooseCopies(m)
		}
		if m.doublePumped {
			kHz = min(kHz, 1000*d.fabric.DoublePumpMHz)
		}
	}
	d.period = device.Picoseconds(max(1, 1e9/max(kHz, 1)))
	return nil
}

// regroup marks a chain of like operations from a phi to its next value. The compiler combines
// the other operands first, so only one operation is on the recurrence.
func regroup(phi *node) {
	op := phi.next.op
	if op == ir.Sub {
		op = ir.Add
	}
	if !phi.live || !op.Associates() {
		return
	}
	seen := make(map[*node]bool)
	var find func(n *node) bool
	find = func(n *node) bool {
		if n == phi || seen[n] || n.home != phi.home || n.op != op && (op != ir.Add || n.op != ir.Sub) {
			return n == phi
		}
		seen[n] = true
		for i, arg := range n.args {
			if (i == 0 || n.op != ir.Sub) && find(arg) {
				n.chained, n.accumulator = arg, op == ir.Add && phi.typ == ir.F32 && startsAtZero(phi)
				return true
			}
		}
		return false
	}
	if find(phi.next) && phi.next.accumulator {
		phi.home.accumulator = phi
	}
}

func startsAtZero(n *node) bool {
	for n.op == ir.Phi {
		n = n.args[0]
	}
	return n.is(0)
}

func (d *Design) scheduleRegion(r *region) *diag.Diagnostic {
	c := d.circuit(r)
	r.pipelined, r.ii, r.actualII, r.interleave, r.slowdown, r.fmaxKHz = true, 1, 1, 1, 1, 1000*d.target
	ready := c.times(reported, nil)
	for _, n := range c.nodes {
		t := ready[c.place(n)]
		if n.home == r {
			n.start, n.ready = max(0, t-n.cost.delay)/cycle, t/cycle
		}
		if n.access != nil && n.home == r && !n.access.memory.global() {
			r.slowdown = max(r.slowdown, n.access.memory.slowdown[d.phase(r)])
		}
		r.latency = max(r.latency, ceilDiv(t, cycle))
	}
	r.latency += d.fabric.ControlLatency
	r.actualLatency = ceilDiv(slices.Max(append(c.times(actual, nil), 0)), cycle) + d.fabric.ControlLatency
	_, disabled := r.attr(ir.DisablePipelining)
	switch {
	case r.loop == nil:
		return nil
	case d.workItems():
		r.pipelined, r.bottleneck = false, result.BottleneckNDRangeLoop
		return nil
	case disabled:
		r.pipelined, r.bottleneck = false, result.BottleneckAttribute
		return nil
	case r.loop.irreducible, len(r.children) > 0 && !d.plainExit(c):
		r.pipelined, r.bottleneck = false, result.BottleneckExitCondition
		return nil
	}
	least := d.recur(c)
	least = max(least, d.speculate(c), d.sharePipes(c))
	if n, _ := r.attr(ir.MaxConcurrency); n > 0 && len(r.children) == 0 {
		need := int(ceilDiv(int64(r.latency), n))
		r.raise(need, result.BottleneckAttribute)
		least, r.actualII = max(least, need), max(r.actualII, int(ceilDiv(int64(r.actualLatency), n)))
	}
	if asked, _ := r.attr(ir.InitiationInterval); asked > 0 {
		if asked < int64(least) {
			return d.unmet(r, int(asked), least)
		}
		if ii := int(min(asked, 1<<20)); ii > r.ii {
			r.ii, r.actualII, r.bottleneck = ii, max(r.actualII, ii), result.BottleneckAttribute
		} else {
			r.ii, r.actualII = ii, min(r.actualII, ii)
		}
	}
	if delay := r.critical.delay(reported); delay > 0 {
		r.fmaxKHz = int(min(int64(r.fmaxKHz), int64(r.fmaxKHz)*int64(r.ii)*cycle*min(r.critical.distance(), 1<<20)/delay))
	}
	switch {
	case r.ii > 1:
	case r.fmaxKHz < 1000*d.target:
		r.bottleneck = result.BottleneckClock
	case r.slowdown > 1:
		r.bottleneck = result.BottleneckMemoryPorts
	default:
		r.bottleneck = result.BottleneckNone
	}
	if d.serialise(c); r.serial != nil {
		r.bottleneck = result.BottleneckSerialRegion
	}
	return nil
}

func (r *region) raise(ii int, why result.Bottleneck) {
	if ii > r.ii {
		r.ii, r.bottleneck = ii, why
	}
}

// recur sets II by the loop's own recurrences, and returns the least that any clock would allow.
func (d *Design) recur(c *circuit) (least int) {
	r := c.region
	own := func(m measure) recurrence {
		return c.worst(func(e *edge) int64 {
			if e.from.home != r || e.to.home != r {
				return -1
			}
			return int64(e.delays[m])
		})
	}
	if r.critical = own(reported); r.critical.interval(reported) == 1 {
		return 1
	}
	stiffest := own(rigid)
	least = stiffest.interval(rigid)
	ii := r.critical.interval(reported)
	// What counts is II times the clock's period, so logic that could share a cycle lowers the clock instead.
	trades := d.options.TargetMHz == nil && !slices.ContainsFunc(r.critical, func(e edge) bool { return e.to.cost.pipelined && e.to.cost.delay > cycle })
	if asked, _ := r.attr(ir.InitiationInterval); trades && asked <= 0 &&
		int64(least*d.target)*cycle*r.critical.distance() >= int64(d.fabric.MinMHz)*r.critical.delay(reported) {
		ii = least
	} else if least > ii {
		ii, r.critical = least, stiffest
	}
	r.raise(ii, r.critical.kind())
	if r.actualII = r.ii; slices.ContainsFunc(r.critical, func(e edge) bool { return e.delays[actual] != e.delays[reported] }) {
		r.actualII = min(r.ii, own(actual).interval(actual))
	}
	return least
}

func (r recurrence) kind() result.Bottleneck {
	if len(r) > 0 && r[0].memory {
		return result.BottleneckMemoryDependency
	}
	return result.BottleneckDataDependency
}

// exitDelay returns how long after an iteration begins it is known whether another follows.
// That is at once if only counters decide it.
func (d *Design) exitDelay(c *circuit) int {
	r := c.region
	if !c.has(r.again) {
		return 0
	}
	at := c.place(r.again)
	slow := c.times(reported, func(n *node) bool {
		_, counts := d.step(n)
		return n.op == ir.Phi && !counts || n.op == ir.PipeRead || n.op.IsAtomic()
	})[at]
	if c.times(rigid, func(n *node) bool { return n.op == ir.Phi })[at] > 0 {
		slow = max(slow, c.times(reported, func(n *node) bool { return n.op == ir.Phi })[at])
	}
	return max(slow, 0)
}

// plainExit reports whether a loop with inner loops can start an iteration before they have ended:
// its exit must not depend on them, nor compare anything but a counter with an argument.
func (d *Design) plainExit(c *circuit) bool {
	r := c.region
	if !c.has(r.again) {
		return true
	}
	if c.times(reported, func(n *node) bool { return n.home != r })[c.place(r.again)] >= 0 {
		return false
	}
	test := r.again
	for test.op == ir.Not {
		test = test.args[0]
	}
	return !test.op.IsComparison() || slices.ContainsFunc(test.args, (*node).constant) || d.exitDelay(c) == 0
}

// speculate sets the iterations that start before the exit is known, and returns the II that those allow.
func (d *Design) speculate(c *circuit) int {
	r := c.region
	r.exitLatency = ceilDiv(d.exitDelay(c), cycle)
	aim := r.ii
	if asked, _ := r.attr(ir.InitiationInterval); asked > 0 {
		aim = int(asked)
	}
	if asked, ok := r.attr(ir.SpeculatedIterations); ok && asked >= 0 {
		r.speculated = int(min(asked, 1<<20))
	} else if r.exitLatency > aim {
		r.speculated = min(ceilDiv(r.exitLatency, aim), d.fabric.MaxSpeculated)
	} else if r.depth > 1 && !r.exact() {
		r.speculated = 1
	}
	ii := max(1, ceilDiv(r.exitLatency, max(r.speculated, 1)))
	r.raise(ii, result.BottleneckExitCondition)
	r.actualII = max(r.actualII, ceilDiv(min(r.exitLatency, r.actualLatency), max(r.speculated, 1)))
	return ii
}

// sharePipes returns the II that the loop's pipes allow, each of which moves one value in a cycle.
func (d *Design) sharePipes(c *circuit) int {
	type use struct {
		op         ir.Op
		pipe, when *node
	}
	r, most := c.region, 1
	uses := make(map[use]int)
	for _, n := range c.nodes {
		if n.home != r || n.op != ir.PipeRead && n.op != ir.PipeWrite {
			continue
		}
		u := use{n.op, n.args[0], n.when}
		if r.unroll > 1 {
			u.when = nil // the copies differ in their exit tests
		}
		if uses[u]++; uses[u] > most {
			most, r.port = uses[u], n
		}
	}
	r.raise(most, result.BottleneckPipe)
	r.actualII = max(r.actualII, most)
	return most
}

// serialise finds the recurrence that passes through the most inner loops.
func (d *Design) serialise(c *circuit) {
	r := c.region
	if len(r.children) == 0 {
		return
	}
	r.serialPath = c.worst(func(e *edge) int64 {
		if e.to.home != r && e.from.home != e.to.home || e.to.home != r && e.distance > 0 {
			return int64(e.delays[reported]) + 1<<24
		}
		return int64(e.delays[reported])
	})
	for _, child := range r.children {
		if slices.ContainsFunc(r.serialPath, func(e edge) bool { return child.contains(e.to.home) }) {
			r.serial = append(r.serial, child)
		}
	}
}

// arrangeInner flattens, interleaves and fuses the loops directly within r.
func (d *Design) arrangeInner(r *region) {
	for i, inner := range r.children {
		levels := int64(1)
		for outer := r; outer.loop != nil && len(outer.children) == 1 && !d.workItems(); outer = outer.parent {
			levels++
			if n, _ := outer.attr(ir.LoopCoalesce); n >= levels {
				inner.flattened = true
			}
		}
		if inner.ii > 1 && d.canInterleave(inner) == "" {
			inner.interleave = inner.ii
			if n, _ := inner.attr(ir.MaxInterleaving); n > 0 {
				inner.interleave = int(min(n, int64(inner.ii)))
			}
		}
		if i > 0 && d.fusible(r.children[i-1], inner) {
			inner.fusedWith = r.children[i-1]
		}
	}
}

// canInterleave says why r cannot take in other iterations of the loop around it, or returns "".
func (d *Design) canInterleave(r *region) string {
	switch outer := r.parent; {
	case outer.loop == nil:
		return "no loop is around this one"
	case !r.pipelined || !outer.pipelined:
		return "this loop or the one around it is not pipelined"
	case r.ii == 1:
		return "II is 1, which leaves no cycle idle"
	case slices.Contains(outer.serial, r):
		return "this loop is in a serial region"
	case len(r.children) > 0, r.bottleneck == result.BottleneckPipe, r.flattened:
		return "its idle cycles cannot be used"
	case !r.exact() && (r.limit == nil || r.exits > 1 || outer.contains(r.limit.home)):
		return "its trip count varies"
	}
	return ""
}

// fusible reports whether two neighbouring loops make the same trips, and neither needs anything of the other.
func (d *Design) fusible(a, b *region) bool {
	plain := func(r *region) bool {
		_, apart := r.attr(ir.NoFusion)
		return !apart && r.pipelined && len(r.children) == 0 && r.exits == 1
	}
	same := a.exact() && a.trips == b.trips || a.trips < 0 && a.limit != nil && a.limit == b.limit && a.countsFromZero() && b.countsFromZero()
	if !plain(a) || !plain(b) || !same || a.unroll != b.unroll || a.ii != b.ii || a.guard != b.guard || len(a.loop.promises) != len(b.loop.promises) {
		return false
	}
	first := a
	for first.fusedWith != nil {
		first = first.fusedWith
	}
	var earlier []*access
	for _, n := range d.nodes[first.begin:b.end] {
		switch {
		case !n.live:
		case n.id < b.begin && n.op == opExit, n.op.IsPipe(), len(earlier) > reach:
			return false
		case n.access != nil && n.id < b.begin:
			earlier = append(earlier, n.access)
		case n.access != nil && slices.ContainsFunc(earlier, func(x *access) bool { return d.conflict(x, n.access) }):
			return false
		}
	}
	return true
}

func (r *region) countsFromZero() bool {
	return slices.ContainsFunc(r.phis, func(phi *node) bool {
		return phi.args[0].is(0) && phi.next.op == ir.Add && phi.next.args[0] == phi && phi.next.args[1].is(uint64(r.unroll))
	})
}
