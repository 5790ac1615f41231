package analysis

// This file finds constant trip counts.
//
// A counter that moves towards a limit gives the count in closed form. Any other loop is run, as far as
// constants decide its exit test. The caller says which values are constants, since unrolling makes more of them.

import "lanebook/internal/compiler/ir"

// maxDepth bounds the expressions that are followed.
const maxDepth = 16

// Trips returns how often an exit that [AlwaysTests] l stays in the loop before it first leaves, if that is a constant.
// known gives the values of instructions outside the loop, and those of the header's phis on entry.
// A loop that has no closed form is followed for at most limit tests.
func Trips(l *ir.Loop, exit *ir.Block, known func(*ir.Instr) (uint64, bool), limit int64) (int64, bool) {
	it := &iteration{l, known, make(map[*ir.Instr]uint64), 0}
	phis := l.Header().Phis()
	for _, phi := range phis {
		if x, ok := known(phi); ok {
			it.values[phi] = x
		}
	}
	cond, stay := exit.Terminator().Args[0], ir.FromBool(l.Contains(exit.Succs[0]))
	if n, ok := it.closedForm(cond); ok && stay == 1 {
		return n, true
	}
	for n := range limit {
		if x, ok := it.value(cond); !ok || x != stay {
			return n, ok
		}
		next := make(map[*ir.Instr]uint64)
		for _, phi := range phis {
			if x, ok := it.value(phi.Incoming(l.Latch())); ok {
				next[phi] = x
			}
		}
		it.values = next
	}
	return 0, false
}

// An iteration holds the values that constants decide in one trip of a loop.
type iteration struct {
	loop   *ir.Loop
	known  func(*ir.Instr) (uint64, bool)
	values map[*ir.Instr]uint64
	depth  int
}

func (it *iteration) value(in *ir.Instr) (uint64, bool) {
	switch x, ok := it.values[in]; {
	case in.Op == ir.Const:
		return in.Imm, true
	case !it.loop.Contains(in.Block):
		return it.known(in)
	case ok || it.depth > maxDepth:
		return x, ok
	}
	it.depth++
	x, ok := in.Fold(it.value)
	it.depth--
	if ok {
		it.values[in] = x
	}
	return x, ok
}

// closedForm returns how often cond holds, if it compares two integers of which one closes in on the other.
func (it *iteration) closedForm(cond *ir.Instr) (int64, bool) {
	if cond.Op != ir.Lt && cond.Op != ir.Le && cond.Op != ir.Ne || !cond.Args[0].Type.Integer() {
		return 0, false
	}
	x, dx, okX := it.line(cond.Args[0])
	y, dy, okY := it.line(cond.Args[1])
	gap, closing := y-x, dx-dy
	if cond.Op == ir.Le {
		gap++
	}
	if !okX || !okY || gap <= 0 || closing <= 0 || cond.Op == ir.Ne && gap%closing != 0 {
		return 0, false
	}
	n := (gap-1)/closing + 1

	// A counter that wraps round on the way does not stop there.
	t := cond.Args[0].Type
	lastX, lastY := t.Wrap(uint64(x+n*dx)), t.Wrap(uint64(y+n*dy))
	return n, ir.Eval(cond.Op, t, ir.Bool, lastX, lastY) == 0
}

// line returns the first value of in and what each iteration adds to it, if both are constants.
func (it *iteration) line(in *ir.Instr) (first, step int64, ok bool) {
	x, ok := it.value(in)
	if !ok || !it.loop.Contains(in.Block) {
		return int64(x), 0, ok
	}
	if isSum(in) && !it.loop.Contains(in.Args[1].Block) {
		in = in.Args[0]
	}
	next := Step(it.loop, in)
	if next == nil {
		return 0, 0, false
	}
	by, ok := it.value(next.Args[1])
	if next.Op == ir.Sub {
		by = -by
	}
	return int64(x), in.Type.Int(by), ok
}
