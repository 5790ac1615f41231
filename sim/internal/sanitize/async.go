package sanitize

// This file checks asynchronous copies.
//
// The engine carries one out at once. On a device it may land at any time until its work-item has waited for it.
// So until then nobody may use its target, and for the race check it is written both at its start and at that wait.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
)

// copies holds the asynchronous copies of a work-group that nobody has waited for.
type copies struct {
	targets map[engine.Pointer]pendingCopy // by the address of a granule
	byLane  map[int][]pendingCopy          // oldest first
	batches map[int]int                    // how many each lane has closed
}

// A pendingCopy is the write of one granule.
type pendingCopy struct {
	scalarAccess
	batch int
}

// checkAsync reports whether the granule of t is free to use. If t is asynchronous, it then no longer is.
func (c *Checker) checkAsync(t *scalarAccess) bool {
	s := &t.state.copies
	at := t.at.Address()
	if o := c.machine.Objects[at.Object()]; o.Space == ir.Local {
		at &^= 1<<localShift(o.Var) - 1
	}
	if pending, ok := s.targets[at]; ok && (!t.in.Async || t.changes || pending.lane != t.lane) {
		c.machine.Stop(c.earlyUseError(t, pending))
		return false
	}
	if !t.in.Async {
		return true
	}
	if s.targets == nil {
		s.targets, s.byLane = make(map[engine.Pointer]pendingCopy), make(map[int][]pendingCopy)
	}
	s.targets[at] = pendingCopy{*t, s.batches[t.lane]}
	s.byLane[t.lane] = append(s.byLane[t.lane], s.targets[at])
	return true
}

// await carries out a Commit or an Await.
func (c *Checker) await(g *engine.Group, in *ir.Instr, lanes engine.Mask) {
	state := c.groups[g]
	s := &state.copies
	if s.batches == nil {
		s.batches = make(map[int]int)
	}
	state.now++
	for lane := range lanes.All {
		if in.Op == ir.Commit {
			s.batches[lane]++
			continue
		}
		for rest := s.byLane[lane]; len(rest) > 0 && rest[0].batch < s.batches[lane]-int(in.Imm); rest = rest[1:] {
			t := rest[0].scalarAccess
			s.byLane[lane] = rest[1:]
			delete(s.targets, t.at.Address())
			t.changes = true
			c.checkScalar(&t, c.object(state, c.machine.Objects[t.at.Object()]), true)
		}
	}
}

func (c *Checker) earlyUseError(t *scalarAccess, pending pendingCopy) *diag.Diagnostic {
	d := diag.Errorf(t.in.Pos, diag.Race, "%s, but %s has not waited for its asynchronous copy to there",
		c.describe(t), t.g.Who(pending.lane)).Note(pending.in.Pos, "the copy begins here")
	t.in.Frame.Explain(d)
	if pending.batch == t.state.batches[pending.lane] {
		return d.Help("a wait covers only committed copies: call sim.CommitCopies(), then sim.WaitCopies(0), " +
			"and then it.Barrier() if other work-items use the data")
	}
	return d.Help("call sim.WaitCopies(%d) first, and then it.Barrier() if other work-items use the data",
		t.state.batches[pending.lane]-pending.batch-1)
}
