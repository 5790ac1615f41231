package runtime

// This file charges the simulator's work to the cell's budget of steps. A kernel pays as it enters each block.

import (
	"lanebook/internal/budget"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
)

// A step is one instruction of one work-item. Other work is priced by how long it takes beside that.
const (
	dispatchSteps = 8       // for an instruction, however few work-items run it
	accessSteps   = 8       // more for each work-item's access to memory
	commandSteps  = 20_000  // for submitting any command
	waitingSteps  = 200     // more for each earlier command that has not ended
	launchSteps   = 200_000 // for compiling a kernel and setting up its model
	compileSteps  = 2_000   // more for each of its instructions
	modelSteps    = 800     // more for each instruction that its model works on, after unrolling
	bytesPerStep  = 4       // of a copy or a fill
)

// charge spends steps of the cell's budget, and panics if there are not enough.
func (rt *Runtime) charge(steps int) { rt.meter.Spend(budget.Steps, int64(steps)) }

// A stepCounter ends a launch when the budget of steps is spent.
type stepCounter struct {
	engine.NopObserver
	meter  *budget.Meter
	launch diag.Pos
	prices map[*ir.Block]int64 // for one work-item
}

// limit has the steps of one of the launch's machines counted, if there is a meter.
func (l *launch) limit(m *engine.Machine, meter *budget.Meter) {
	if meter == nil {
		return
	}
	c := &stepCounter{meter: meter, launch: l.pos, prices: map[*ir.Block]int64{}}
	for _, b := range l.kernel.Blocks {
		c.prices[b] = 1
		for _, in := range b.Instrs {
			c.prices[b]++
			if in.Op.IsAccess() {
				c.prices[b] += accessSteps
			}
		}
	}
	m.Observe(c)
}

// limitSpeculative has the steps of a run that may be undone counted apart. Only commit charges them to the cell.
func (l *launch) limitSpeculative(m *engine.Machine) (commit func()) {
	if l.rt.meter == nil {
		return func() {}
	}
	left := max(1, l.rt.meter.Left(budget.Steps))
	own := budget.New(budget.Limits{budget.Steps: left})
	l.limit(m, own)
	return func() { l.rt.meter.Spend(budget.Steps, left-own.Left(budget.Steps)) }
}

// Enter implements [engine.Tracer].
func (c *stepCounter) Enter(g *engine.Group, b *ir.Block, lanes engine.Mask) {
	if c.meter.Take(budget.Steps, c.prices[b]*int64(dispatchSteps+lanes.Count())) {
		return
	}
	d := c.meter.Spent()
	if d.File == "" {
		d.Pos = c.launch
		if b.Loop != nil && b.Loop.Pos.File != "" {
			d.Pos = b.Loop.Pos
			d.Note(c.launch, "the kernel is launched here")
		}
		c.meter.Place(d)
	}
	g.Machine.Stop(d)
}
