package fpga

// This file finds constant trip counts.

import (
	"slices"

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
	c := count{trips: -1}
	for _, b := range l.Blocks {
		leaves := slices.IndexFunc(b.Succs, func(s *ir.Block) bool { return !l.Contains(s) && !panics(s) })
		if leaves < 0 {
			continue
		}
		if c.exits++; b.Loop != l.Loop || !b.Dominates(l.Latch()) || len(b.Succs) != 2 || l.irreducible {
			continue
		}
		cond := b.Terminator().Args[0]
		if cond.Op == ir.Lt && !l.Contains(cond.Args[1].Block) {
			c.limit = e.value(cond.Args[1])
		}
		t := &trial{elaborator: e, loop: l, values: make(map[*ir.Instr]uint64)}
		for i, phi := range l.Header().Phis() {
			if first[i] != nil && first[i].constant() {
				t.values[phi] = first[i].imm
			}
		}
		trips, ok := t.passes(cond, uint64(leaves))
		if b == l.Latch() {
			trips++
		}
		if ok && (c.trips < 0 || trips < c.trips) {
			c.trips, c.test = trips, b
		}
	}
	return c
}

// A trial runs the part of a loop that constants decide.
type trial struct {
	*elaborator
	loop   *sourceLoop
	values map[*ir.Instr]uint64
	depth  int
}

// passes returns how often cond has the value stay before it first has not.
func (t *trial) passes(cond *ir.Instr, stay uint64) (int64, bool) {
	if n, ok := t.counted(cond, stay); ok {
		return n, true
	}
	head := t.loop.Header()
	back := slices.Index(head.Preds, t.loop.Latch())
	for n := range int64(maxSteps) {
		if x, ok := t.evaluate(cond); !ok || x != stay {
			return n, ok
		}
		next := make(map[*ir.Instr]uint64)
		for _, phi := range head.Phis() {
			if x, ok := t.evaluate(phi.Args[back]); ok {
				next[phi] = x
			}
		}
		t.values = next
	}
	return 0, false
}

// counted is passes in closed form, for a counter that moves by a constant towards a constant.
func (t *trial) counted(cond *ir.Instr, stay uint64) (int64, bool) {
	if cond.Op != ir.Lt && cond.Op != ir.Le && cond.Op != ir.Ne || !cond.Args[0].Type.Integer() || stay != 1 {
		return 0, false
	}
	x, okX := t.evaluate(cond.Args[0])
	y, okY := t.evaluate(cond.Args[1])
	dx, movesX := t.step(cond.Args[0])
	dy, movesY := t.step(cond.Args[1])
	gap, closing := int64(y-x), dx-dy
	if cond.Op == ir.Le {
		gap++
	}
	if !okX || !okY || !movesX || !movesY || gap <= 0 || closing <= 0 || cond.Op == ir.Ne && gap%closing != 0 {
		return 0, false
	}
	return (gap-1)/closing + 1, true
}

// step returns by how much in grows in each iteration, if that is a constant.
func (t *trial) step(in *ir.Instr) (int64, bool) {
	fixed := func(in *ir.Instr) bool { return !t.loop.Contains(in.Block) }
	if fixed(in) {
		return 0, true
	}
	if (in.Op == ir.Add || in.Op == ir.Sub) && fixed(in.Args[1]) {
		in = in.Args[0]
	}
	head := t.loop.Header()
	if in.Op != ir.Phi || in.Block != head {
		return 0, false
	}
	next := in.Args[slices.Index(head.Preds, t.loop.Latch())]
	if next.Op != ir.Add && next.Op != ir.Sub || next.Args[0] != in || !fixed(next.Args[1]) {
		return 0, false
	}
	by, ok := t.evaluate(next.Args[1])
	if next.Op == ir.Sub {
		by = -by
	}
	return signed(in.Type, by), ok
}

// signed reads the bits of a t as a signed number.
func signed(t ir.Type, x uint64) int64 {
	spare := uint(64-8*t.Size()) & 63
	return int64(x<<spare) >> spare
}

func (t *trial) evaluate(in *ir.Instr) (uint64, bool) {
	if !t.loop.Contains(in.Block) {
		n := t.env[in.ID]
		if n == nil {
			return 0, false
		}
		return n.imm, n.constant()
	}
	if x, ok := t.values[in]; ok || !in.Op.IsBinary() && !in.Op.IsUnary() || t.depth > 16 {
		return x, ok
	}
	t.depth++
	defer func() { t.depth-- }()
	var args [2]uint64
	for i, arg := range in.Args {
		var ok bool
		if args[i], ok = t.evaluate(arg); !ok {
			return 0, false
		}
	}
	t.values[in] = ir.Eval(in.Op, in.Args[0].Type, in.Type, args[0], args[1])
	return t.values[in], true
}

// panics reports whether b only leads to a panic, for which hardware has no circuit.
func panics(b *ir.Block) bool { return b.Terminator().Op == ir.Panic }
