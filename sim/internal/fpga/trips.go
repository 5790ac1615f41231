package fpga

// This file finds constant trip counts.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A count is what is known of a loop's trips before it runs.
type count struct {
	trips int64     // at most this many, or -1
	test  *ir.Block // the exit that says so
	limit *node     // what a counter is compared with, if that does not change in the loop
	exits int
}

// exact reports whether the loop always makes c.trips trips.
func (c count) exact() bool { return c.trips >= 0 && c.exits == 1 }

// maxSteps is for how many iterations a loop that is no plain counter is followed.
const maxSteps = 1 << 10

// countTrips looks at each exit test that every iteration passes. first has the values of the header's phis on entry.
func (e *elaborator) countTrips(l *sourceLoop, first []*node) count {
	known := func(in *ir.Instr) (uint64, bool) {
		n := e.env[in.ID]
		if in.Block == l.Header() {
			n = first[slices.Index(in.Block.Instrs, in)]
		}
		if n == nil {
			return 0, false
		}
		return n.imm, n.constant()
	}
	exits := analysis.Exits(l.Loop)
	c := count{trips: -1, exits: len(exits)}
	for _, exit := range exits {
		if !analysis.AlwaysTests(l.Loop, exit) {
			continue
		}
		if cond := exit.Terminator().Args[0]; cond.Op == ir.Lt && !l.Contains(cond.Args[1].Block) {
			c.limit = e.value(cond.Args[1])
		}
		trips, ok := analysis.Trips(l.Loop, exit, known, maxSteps)
		if exit == l.Latch() {
			trips++
		}
		if ok && (c.trips < 0 || trips < c.trips) {
			c.trips, c.test = trips, exit
		}
	}
	return c
}
