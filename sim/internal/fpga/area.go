package fpga

// This file adds up area, line by line.

import (
	"cmp"
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// A ledger collects area by source line, and the figures that are estimates.
type ledger struct {
	lines   map[diag.Pos]result.Area
	guesses []string
}

func (l *ledger) charge(at diag.Pos, a result.Area, times float64) {
	if at.Column = 0; a != (result.Area{}) {
		l.lines[at] = plus(l.lines[at], scale(a, times))
	}
}

func (l *ledger) doubt(c cost) {
	switch {
	case c.guessedDelay && c.guessedArea:
		l.guesses = include(l.guesses, "the delay and area of "+c.name)
	case c.guessedDelay:
		l.guesses = include(l.guesses, "the delay of "+c.name)
	case c.guessedArea:
		l.guesses = include(l.guesses, "the area of "+c.name)
	}
}

// built returns how many times the hardware has what the graph has once in r.
func (r *region) built() float64 {
	n := 1.0
	for ; r != nil; r = r.parent {
		n = min(n*float64(r.scale), 1e15)
	}
	return n
}

func (d *Design) measureArea(rep *result.Report) {
	f := d.fabric
	l := &ledger{lines: make(map[diag.Pos]result.Area)}
	if d.workItems() {
		l.charge(d.kernel.Pos, f.WorkItemKernel.Area, 1)
	} else {
		l.charge(d.kernel.Pos, f.SingleTaskKernel.Area, 1)
	}
	for _, r := range d.regions[1:] {
		if !r.flattened && r.fusedWith == nil {
			l.charge(r.loop.Pos, f.LoopControl.Area, r.parent.built()*float64(min(r.interleave, 2)))
		}
	}
	lastUse := make([]int, len(d.nodes))
	for _, n := range d.nodes {
		for in := range n.inputs {
			if n.live && in.home == n.home {
				lastUse[in.id] = max(lastUse[in.id], n.start)
			}
		}
	}
	for _, n := range d.nodes {
		if !n.live || n.op.IsLeaf() {
			continue
		}
		times := n.home.built()
		if n.perItem {
			times *= float64(d.lanes)
		}
		if n.access == nil {
			l.doubt(n.cost)
		}
		l.charge(n.src.Pos, plus(n.cost.area, d.holding(n, lastUse[n.id]-n.ready)), times)
	}
	global, stores := 0, 0
	for _, u := range d.units {
		times := u.home.built() * float64(u.repeats)
		l.doubt(u.cost)
		l.charge(u.instr.Pos, u.cost.area, times)
		if u.waitsForDDR() && u.home != d.root {
			l.charge(u.instr.Pos, f.StallBuffer.Area, times)
		}
		if u.memory.global() {
			global, stores = global+u.repeats, stores+int(ir.FromBool(u.op.Writes()))
		}
	}
	for _, m := range d.memories {
		if !m.global() {
			l.charge(cmp.Or(m.v.Pos, d.kernel.Pos), d.ramArea(m), 1)
		}
	}
	for at, a := range l.lines {
		a = result.Area{ALUTs: math.Ceil(a.ALUTs), FFs: math.Ceil(a.FFs), RAMs: math.Ceil(a.RAMs), MLABs: math.Ceil(a.MLABs), DSPs: math.Round(2*a.DSPs) / 2}
		rep.Lines = append(rep.Lines, result.LineArea{Pos: at, Area: a})
	}
	slices.SortFunc(rep.Lines, func(a, b result.LineArea) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for _, line := range rep.Lines {
		rep.Area = plus(rep.Area, line.Area)
	}
	rep.Interconnect, rep.Available, rep.Estimates = interconnect(f, global, stores), f.Available, l.guesses
	rep.Fits = Shortage(rep) == ""
}

// holding returns the area that keeps n's value for some cycles, and from one iteration to the next.
func (d *Design) holding(n *node, cycles int) (a result.Area) {
	width := n.bits
	switch {
	case n.op == ir.Phi && n.next.op == ir.Phi: // a stage of a shift register
		a = result.Area{FFs: float64(width)}
	case n.op == ir.Phi:
		a = result.Area{ALUTs: float64(width), FFs: float64(width)}
	case n.home == d.root && !d.workItems():
		return a
	}
	// Only one value in II cycles is a real one.
	switch depth := cycles / n.home.ii; {
	case cycles <= 0:
	case depth <= 2:
		a.FFs += float64(width * max(depth, 1))
	case depth <= mlabWords:
		a.MLABs += float64(ceilDiv(width, mlabBits))
	default:
		a.RAMs += float64(ceilDiv(width, ramBits) * ceilDiv(depth, 512))
	}
	return a
}

// interconnect returns the area that joins units to DDR.
func interconnect(f *device.Fabric, units, stores int) result.Area {
	switch {
	case units == 0:
		return result.Area{}
	case units > 4 || stores > 1:
		return f.RingInterconnect.Area
	}
	return plus(f.Interconnect.Area, scale(f.InterconnectPerLSU.Area, float64(units-1)))
}

// Shortage names the resource that a design needs more of than the board leaves free, or returns "".
func Shortage(r *result.Report) string {
	need, have := plus(r.Area, r.Interconnect), r.Available
	for i, name := range []string{"ALUTs", "FFs", "RAMs", "MLABs", "DSPs"} {
		part := func(a result.Area) float64 { return [...]float64{a.ALUTs, a.FFs, a.RAMs, a.MLABs, a.DSPs}[i] }
		if part(need) > part(have) {
			return decimal(part(need)) + " " + name + ", and the board leaves " + decimal(part(have))
		}
	}
	return ""
}
