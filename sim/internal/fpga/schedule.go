package fpga

// This file schedules each region, and chooses the kernel's clock.
//
// Every node has hardware of its own, so it starts as soon as its inputs are ready, and an iteration's latency is
// the longest path through the region. If the region is a loop that can be pipelined, ii.go then chooses its II.

import (
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// maxCycles bounds the numbers that users give, so that products of them cannot overflow.
const maxCycles = 1 << 20

// A schedule is how a region runs. Its times are in cycles.
type schedule struct {
	pipelined  bool
	ii         int
	leastII    int // that any clock would allow
	latency    int // of one iteration, with one of each inner loop
	speculated int // iterations that start before it is known whether they should
	portCycles int // that an iteration needs for the ports of on-chip memory
	fmaxKHz    int

	// With DDR's real latency in place of the scheduler's.
	actualII, actualLatency int

	// What sets II or the clock.
	bottleneck  result.Bottleneck
	critical    recurrence // the slowest of its own
	exitLatency int
	busiestPipe *node // an operation on a pipe that an iteration uses several times
	accumulator *node // a phi that a DSP keeps by itself
	ivdepHelps  bool  // an IVDep or SafeLen has removed or lengthened a dependence

	// Its place in its nest.
	serial       []*region  // inner loops in which only one of its iterations can be
	serialPath   recurrence // the one that makes them so
	coalesced    bool       // with its parent, by LoopCoalesce
	interleaving int        // how many of its parent's iterations can be in it at once
	fusedWith    *region    // the loop before it, with which it runs
}

// chooseTargetClock sets the clock at which the scheduler aims.
func (d *Design) chooseTargetClock() *diag.Diagnostic {
	d.targetMHz = d.device.ClockMHz
	if d.options.TargetMHz == nil {
		return nil
	}
	d.targetMHz = *d.options.TargetMHz
	if d.targetMHz < 1 || d.targetMHz > d.fabric.MaxMHz {
		return diag.Errorf(diag.Pos{}, diag.Unsupported,
			"%s takes a clock of 1 to %d MHz, not %d", d.device.Name, d.fabric.MaxMHz, d.targetMHz).
			Help("leave out sim.TargetClock to aim at %d MHz", d.device.ClockMHz)
	}
	return nil
}

// regroupReductions marks each chain of like operations from a phi to its next value. The compiler combines
// the other operands first, so only one operation is on the recurrence.
//
// A float32 sum that starts at zero needs none: see "Single-Cycle Floating-Point Accumulator" in Intel's guide.
func (d *Design) regroupReductions() {
	for _, phi := range d.liveNodes {
		if !phi.isPhi() {
			continue
		}
		op := phi.next.reduction()
		if op.Associates() && markChain(phi.next, phi, op, make(map[*node]bool)) && phi.next.accumulator {
			phi.region.accumulator = phi
		}
	}
}

// reduction returns the operation of n, with a subtraction counted as an addition.
func (n *node) reduction() ir.Op {
	if n.op == ir.Sub {
		return ir.Add
	}
	return n.op
}

// markChain reports whether n is computed from phi by op alone, and marks the nodes on the way.
func markChain(n, phi *node, op ir.Op, seen map[*node]bool) bool {
	if n == phi || seen[n] || n.region != phi.region || n.reduction() != op {
		return n == phi
	}
	seen[n] = true
	for i, arg := range n.args {
		subtracted := n.op == ir.Sub && i > 0
		if !subtracted && markChain(arg, phi, op, seen) {
			n.running = arg
			n.accumulator = op == ir.Add && phi.typ == ir.F32 && startsAtZero(phi)
			return true
		}
	}
	return false
}

func startsAtZero(n *node) bool {
	for n.isPhi() {
		n = n.args[0]
	}
	return n.is(0)
}

// scheduleRegions gives each region its latency, and each loop that can be pipelined its II.
func (d *Design) scheduleRegions() *diag.Diagnostic {
	for _, r := range d.regions {
		r.ii, r.actualII, r.portCycles, r.interleaving = 1, 1, 1, 1
		r.fmaxKHz = 1000 * d.targetMHz
		g := d.dependences(r)
		d.scheduleNodes(g)
		switch {
		case r == d.root:
			r.pipelined = true
		case d.workItems:
			r.bottleneck = result.BottleneckNDRangeLoop
		case r.loop.has(ir.DisablePipelining):
			r.bottleneck = result.BottleneckAttribute
		case r.loop.irreducible, !r.innermost() && !g.exitIsSimple():
			r.bottleneck = result.BottleneckExitCondition
		default:
			r.pipelined = true
			if fault := d.chooseII(g); fault != nil {
				return fault
			}
			g.findSerialRegion()
		}
	}
	return nil
}

// scheduleNodes sets when each node of a region starts and ends, and how long an iteration takes.
func (d *Design) scheduleNodes(g *dependenceGraph) {
	r := g.region
	ready := g.readyTimes(scheduled, nil)
	for _, n := range g.nodes {
		if n.region != r {
			continue
		}
		t := ready[g.index(n)]
		n.start = max(0, t-n.cost.delay) / cycle
		n.ready = t / cycle
		if n.access != nil {
			r.portCycles = max(r.portCycles, n.access.memory.portCycles[d.phase(r)])
		}
	}
	latency := func(ready []int) int { return ceilDiv(slices.Max(append(ready, 0)), cycle) + d.fabric.ControlLatency }
	r.latency = latency(ready)
	r.actualLatency = latency(g.readyTimes(actual, nil))
}

// exitIsSimple reports whether a loop with inner loops can start an iteration before they have ended:
// its exit must not depend on them, nor compare anything but a counter with an argument.
func (g *dependenceGraph) exitIsSimple() bool {
	if g.delayToExit(scheduled, func(n *node) bool { return n.region != g.region }) >= 0 {
		return false
	}
	test := g.region.continues
	for test.op == ir.Not {
		test = test.args[0]
	}
	return !test.op.IsComparison() || slices.ContainsFunc(test.args, (*node).constant) || g.exitDelay() == 0
}

// chooseClock gives the kernel the clock of its slowest loop, and estimates that after place and route.
func (d *Design) chooseClock() {
	f := d.fabric
	fmaxKHz := d.root.fmaxKHz
	for _, r := range d.regions {
		fmaxKHz = min(fmaxKHz, r.fmaxKHz)
	}
	fittedKHz := min(fmaxKHz*f.FitPercent/100, 1000*max(f.MaxMHz, d.targetMHz))
	for _, m := range d.memories {
		if m.doublePumped {
			fittedKHz = min(fittedKHz, 1000*f.DoublePumpMHz)
		}
	}
	d.period = device.Picoseconds(max(1, 1e9/max(fittedKHz, 1)))
	d.Report.FmaxMHz = float64(fmaxKHz/10) / 100
	d.Report.ClockMHz = math.Round(1e6 / float64(d.period))
}
