package engine

// This file implements barriers and group algorithms. Each is for a team, which is a work-group or a sub-group.
//
// A collective begins a step, whose gate holds lanes back until their whole team has arrived. The gate also checks
// that they are in the same iteration of every loop around it. The handler then sees only whole teams.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// Team returns the bounds of the work-group or sub-group of a lane.
func (g *Group) Team(scope ir.Scope, lane int) (lo, hi int) {
	if scope != ir.SubGroup {
		return 0, g.Size
	}
	width := g.Machine.Kernel.Shape.SubGroupSize
	lo = lane - lane%width
	return lo, min(lo+width, g.Size)
}

// Teams yields the bounds of each team in lanes, which must hold only whole ones.
func (g *Group) Teams(scope ir.Scope, lanes Mask) func(yield func(lo, hi int) bool) {
	return func(yield func(lo, hi int) bool) {
		for _, r := range lanes {
			for lo, hi := r.Lo, 0; lo < r.Hi; lo = hi {
				_, hi = g.Team(scope, lo)
				if !yield(lo, hi) {
					return
				}
			}
		}
	}
}

func teamName(scope ir.Scope) string {
	if scope == ir.SubGroup {
		return "sub-group"
	}
	return "work-group"
}

// collectiveGate returns the gate of a collective that begins a step.
func (p *plan) collectiveGate(in *ir.Instr, step int) gate {
	if p.m.Kernel.Shape.CUDA {
		return blockGate(step)
	}
	var counters []int
	for l := in.Block.Loop; l != nil; l = l.Parent {
		counters = append(counters, p.iteration[l])
	}
	return func(g *Group, lanes Mask) Mask {
		if lanes[0] != (Run{0, g.Size}) {
			lanes = g.takeWholeTeams(in.Scope, step, lanes)
		}
		for _, slot := range counters {
			if len(lanes) > 0 && !g.regs[slot].uniform() && !g.sameIteration(in, g.source(slot, lanes), lanes) {
				return nil
			}
		}
		return lanes
	}
}

// sameIteration reports whether the lanes of each team are in one iteration of a loop. If not, it stops the launch.
func (g *Group) sameIteration(in *ir.Instr, iteration []uint64, lanes Mask) bool {
	for lo, hi := range g.Teams(in.Scope, lanes) {
		for lane := lo; lane < hi; lane++ {
			if iteration[lane] != iteration[lo] {
				g.Machine.Stop(g.diverged(in, lo, lane, "reaches it in another iteration of the loop"))
				return false
			}
		}
	}
	return true
}

// takeWholeTeams adds lanes to those that wait at a step, and takes out the teams that are now whole.
func (g *Group) takeWholeTeams(scope ir.Scope, step int, lanes Mask) Mask {
	g.add(&g.waiting[step], lanes)
	whole, rest := g.admitted[:0], g.spare[:0]
	for _, r := range g.waiting[step] {
		lo, hi := r.Lo, r.Hi
		if start, end := g.Team(scope, lo); start < lo {
			lo = min(end, hi)
		}
		if start, end := g.Team(scope, hi-1); end > hi {
			hi = max(start, lo)
		}
		whole, rest = whole.With(lo, hi), rest.With(r.Lo, lo).With(hi, r.Hi)
	}
	g.admitted = whole
	g.spare, g.waiting[step] = g.waiting[step], rest
	if len(rest) > 0 {
		g.anyBlocked = true
	}
	return whole
}

// explainDeadlock explains why lanes still wait when no other can run.
func (g *Group) explainDeadlock() *diag.Diagnostic {
	steps := g.Machine.plan.steps
	at := make([]*ir.Instr, g.Size) // where each lane waits
	first := g.Size
	for i, lanes := range g.waiting {
		for lane := range lanes.All {
			at[lane], first = steps[i].gate, min(first, lane)
		}
	}
	in := at[first]
	if in.Op == ir.Meet || g.Machine.Kernel.Shape.CUDA {
		return g.explainMeeting(at, first)
	}
	other, _ := g.Team(in.Scope, first)
	for at[other] == in {
		other++
	}
	if at[other] == nil {
		return g.diverged(in, first, other, "has ended without reaching it")
	}
	d := g.diverged(in, first, other, "waits elsewhere").Note(at[other].Pos, "%s waits here", g.Who(other))
	at[other].Frame.Explain(d)
	return d
}

func (g *Group) diverged(in *ir.Instr, lane, other int, how string) *diag.Diagnostic {
	d := diag.Errorf(in.Pos, diag.BarrierDivergence, "%s waits at %s, but %s of the same %s %s",
		g.Who(lane), in.Text, g.Who(other), teamName(in.Scope), how).
		Help("every work-item of the %s must make this same call: move it out of the branch, "+
			"and guard the work rather than returning early", teamName(in.Scope))
	in.Frame.Explain(d)
	return d
}

// collective returns the handler of a barrier or a group algorithm.
func (p *plan) collective(in *ir.Instr) handler {
	args, dst := p.slots(in.Args), p.slot[in.ID]
	var combine loop
	if in.Op != ir.Barrier && in.Op != ir.Shuffle && in.Op != ir.Count {
		combine = portableLoop(in.Combine, in.Type, in.Type, 0)
	}
	return func(g *Group, lanes Mask) {
		if in.Scope == ir.Group {
			g.flush()
			g.sync(in, g.everyone) // with those that have ended
		} else {
			g.sync(in, lanes)
		}
		switch in.Op {
		case ir.Barrier:
			return
		case ir.Count:
			yes, _ := g.split(args[0], lanes, nil, nil)
			g.assign(dst, lanes, g.Machine.uniform(uint64(yes.Count())))
			return
		}
		xs, sources, d := g.source(args[0], lanes), g.source(args[len(args)-1], lanes), g.target(dst)
		for lo, hi := range g.Teams(in.Scope, lanes) {
			if in.Op == ir.Shuffle {
				g.checkRoute(in, lo, sources[lo:hi])
				shuffle(d[lo:hi], xs[lo:hi], sources[lo:hi])
			} else {
				scan(in, combine, d[lo:hi], xs[lo:hi])
			}
		}
	}
}

// checkRoute checks that the team which begins at a lane gives a shuffle one argument, where it must.
func (g *Group) checkRoute(in *ir.Instr, lane int, from []uint64) {
	route := ir.Route(in.Imm)
	if route == ir.SelectFrom || route == ir.Exchange {
		return
	}
	const help = "work out the source, and use sim.SelectFrom"
	first := route.Argument(0, from[0])
	if int64(first) < 0 {
		g.Machine.Warn(in, func() *diag.Diagnostic {
			return diag.Warnf(in.Pos, diag.NotPortable, "%s is given %d, but takes no negative number (SYCL 2020, 4.17.3)",
				in.Text, int64(first)).Help(help)
		})
	}
	for i, source := range from {
		switch own := route.Argument(uint64(i), source); {
		case own == first:
			continue
		case route == ir.Broadcast:
			g.Machine.Stop(g.diverged(in, lane, lane+i, "names another source").
				Help("a broadcast has one source: for one each, use sim.SelectFrom"))
		default:
			g.Machine.Warn(in, func() *diag.Diagnostic {
				return diag.Warnf(in.Pos, diag.NotPortable,
					"%s gives %s %d and %s gives it %d, but the whole group must give the same (SYCL 2020, 4.17.3)",
					g.Who(lane), in.Text, int64(first), g.Who(lane+i), int64(own)).Help(help)
			})
		}
		return
	}
}

// shuffle gives each lane of one team the x of the lane that it names, or its own if there is none.
func shuffle(d, x, from []uint64) {
	for i := range d {
		d[i] = x[i]
		if from[i] < uint64(len(x)) {
			d[i] = x[from[i]]
		}
	}
}

// scan computes the results d of a scan or a reduction for one team. Floats are combined in the order of the lanes.
func scan(in *ir.Instr, combine loop, d, x []uint64) {
	d[0] = x[0]
	combine(d[1:], d, x[1:]) // each lane reads the result of the one before
	switch in.Op {
	case ir.Reduce:
		sum := d[len(d)-1]
		for i := range d {
			d[i] = sum
		}
	case ir.ExclusiveScan:
		copy(d[1:], d)
		d[0] = ir.Identity(in.Combine, in.Type)
	case ir.InclusiveScan:
	default:
		panic(in.Op.Unhandled("the engine"))
	}
}
