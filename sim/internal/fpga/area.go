package fpga

// This file adds up the area of a design, by source line.
//
// The parts are the kernel's fixed cost, the control of each loop, each operator with the registers that delay its
// value until its last use, each LSU, and each on-chip memory. The interconnect to DDR is counted apart.

import (
	"cmp"
	"math"
	"slices"

	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// plus returns a + times*b.
func plus(a, b result.Area, times float64) result.Area {
	// The conversions keep a compiler from fusing a product with its sum, which would round differently.
	a.ALUTs += float64(times * b.ALUTs)
	a.FFs += float64(times * b.FFs)
	a.RAMs += float64(times * b.RAMs)
	a.MLABs += float64(times * b.MLABs)
	a.DSPs += float64(times * b.DSPs)
	return a
}

func scale(a result.Area, times float64) result.Area { return plus(result.Area{}, a, times) }

// instances returns how many times the hardware has what the graph has once in r.
func (r *region) instances() float64 {
	n := 1.0
	for ; r != nil; r = r.parent {
		n = min(n*float64(r.areaCopies), 1e15)
	}
	return n
}

// reportArea fills in the Report's area, and whether the design fits.
func (d *Design) reportArea() {
	rep := d.Report
	for at, a := range d.areaByLine() {
		rep.Lines = append(rep.Lines, result.LineArea{Pos: at, Area: result.Area{
			ALUTs: math.Ceil(a.ALUTs), FFs: math.Ceil(a.FFs), RAMs: math.Ceil(a.RAMs), MLABs: math.Ceil(a.MLABs),
			DSPs: math.Round(2*a.DSPs) / 2,
		}})
	}
	slices.SortFunc(rep.Lines, func(a, b result.LineArea) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	for _, line := range rep.Lines {
		rep.Area = plus(rep.Area, line.Area, 1)
	}
	rep.Interconnect = d.interconnect()
	rep.Available = d.fabric.Available
	rep.Fits = Shortage(rep) == ""
}

// areaByLine returns the area of each source line, and lists in the Report the figures that were estimates.
func (d *Design) areaByLine() map[diag.Pos]result.Area {
	f := d.fabric
	lines := make(map[diag.Pos]result.Area)
	add := func(at diag.Pos, a result.Area, times float64) {
		at.Column = 0
		if a != (result.Area{}) {
			lines[at] = plus(lines[at], a, times)
		}
	}

	fixed := f.SingleTaskKernel
	if d.workItems {
		fixed = f.WorkItemKernel
	}
	add(d.kernel.Pos, fixed.Area, 1)
	for _, r := range d.regions[1:] {
		if !r.coalesced && r.fusedWith == nil { // interleaving doubles the control
			add(r.loop.Pos, f.LoopControl.Area, r.parent.instances()*float64(min(r.interleaving, 2)))
		}
	}

	lastUse := make([]int, len(d.nodes))
	for _, n := range d.liveNodes {
		for _, in := range n.inputs() {
			if in.region == n.region {
				lastUse[in.id] = max(lastUse[in.id], n.start)
			}
		}
	}
	for _, n := range d.liveNodes {
		if n.op.IsLeaf() {
			continue
		}
		times := n.region.instances()
		if n.perItem {
			times *= float64(d.lanes)
		}
		if n.access == nil {
			d.listEstimate(n.cost)
		}
		add(n.src.Pos, plus(n.cost.area, d.registerArea(n, lastUse[n.id]-n.ready), 1), times)
	}

	for _, u := range d.lsus {
		times := u.region.instances() * float64(u.copies)
		d.listEstimate(u.cost)
		add(u.instr.Pos, u.cost.area, times)
		if u.waitsForDDR() && u.region != d.root {
			add(u.instr.Pos, f.StallBuffer.Area, times)
		}
	}
	for _, m := range d.memories {
		add(cmp.Or(m.v.Pos, d.kernel.Pos), d.memoryArea(m), 1)
	}
	return lines
}

// listEstimate says in the Report which of an operator's figures were never published.
func (d *Design) listEstimate(c cost) {
	var what string
	switch {
	case c.delayEstimated && c.areaEstimated:
		what = "the delay and area of "
	case c.delayEstimated:
		what = "the delay of "
	case c.areaEstimated:
		what = "the area of "
	default:
		return
	}
	d.Report.Estimates = include(d.Report.Estimates, what+c.name)
}

// maxRegisterDepth is the longest delay line that is made of flip-flops, and not of RAM. It is our own choice.
const maxRegisterDepth = 2

// registerArea returns the area that keeps n's value for some cycles, and from one iteration to the next.
func (d *Design) registerArea(n *node, cycles int) (a result.Area) {
	if n.isPhi() {
		a.FFs = float64(n.bits)
		if !n.next.isPhi() { // a stage of a shift register needs no multiplexer
			a.ALUTs = a.FFs
		}
	}
	f := d.fabric
	// Only one value in II cycles is a real one.
	switch depth := cycles / n.region.ii; {
	case cycles <= 0, n.region == d.root && !d.workItems:
	case depth <= maxRegisterDepth:
		a.FFs += float64(n.bits * max(depth, 1))
	case depth <= f.MLABWords:
		a.MLABs = float64(ceilDiv(n.bits, f.MLABBits))
	default:
		a.RAMs = float64(ceilDiv(n.bits, f.RAMBits) * ceilDiv(depth, f.RAMWords))
	}
	return a
}

// In the published reports, the compiler joins LSUs to DDR by a ring once a design has more than these.
const maxTreeLSUs, maxTreeStores = 4, 1

// interconnect returns the area that joins the LSUs to DDR.
func (d *Design) interconnect() result.Area {
	f := d.fabric
	lsus, stores := d.globalLSUs(), 0
	for _, u := range d.lsus {
		if u.memory.global() && u.op.Writes() {
			stores++
		}
	}
	switch {
	case lsus == 0:
		return result.Area{}
	case lsus > maxTreeLSUs || stores > maxTreeStores:
		return f.RingInterconnect.Area
	}
	return plus(f.Interconnect.Area, f.InterconnectPerLSU.Area, float64(lsus-1))
}

// Shortage names the resource that a design needs more of than the board leaves free, or returns "".
func Shortage(r *result.Report) string {
	list := func(a result.Area) []float64 { return []float64{a.ALUTs, a.FFs, a.RAMs, a.MLABs, a.DSPs} }
	need, have := list(plus(r.Area, r.Interconnect, 1)), list(r.Available)
	for i, name := range []string{"ALUTs", "FFs", "RAMs", "MLABs", "DSPs"} {
		if need[i] > have[i] {
			return decimal(need[i]) + " " + name + ", and the board leaves " + decimal(have[i])
		}
	}
	return ""
}
