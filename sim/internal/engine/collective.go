package engine

// This file implements barriers and group algorithms.

import (
	"slices"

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
				if _, hi = g.Team(scope, lo); !yield(lo, hi) {
					return
				}
			}
		}
	}
}

func team(scope ir.Scope) string {
	if scope == ir.SubGroup {
		return "sub-group"
	}
	return "work-group"
}

// rendezvous returns the gate of a collective. It holds lanes back until their whole team has arrived.
func (p *plan) rendezvous(in *ir.Instr, step int) func(*Group, Mask) Mask {
	var rounds []int
	for l := in.Block.Loop; l != nil; l = l.Parent {
		rounds = append(rounds, p.rounds[l])
	}
	return func(g *Group, lanes Mask) Mask {
		if lanes[0] != (Run{0, g.Size}) {
			lanes = g.assemble(in.Scope, step, lanes)
		}
		for _, slot := range rounds {
			if len(lanes) > 0 && !g.regs[slot].uniform() && !g.inStep(in, g.source(slot, lanes), lanes) {
				return nil
			}
		}
		return lanes
	}
}

// inStep reports whether the lanes of each team are in the same round of a loop, and otherwise stops the launch.
func (g *Group) inStep(in *ir.Instr, rounds []uint64, lanes Mask) bool {
	for lo, hi := range g.Teams(in.Scope, lanes) {
		if i := slices.IndexFunc(rounds[lo:hi], func(round uint64) bool { return round != rounds[lo] }); i >= 0 {
			g.Machine.Stop(g.diverged(in, lo, lo+i, "reaches it in another iteration of the loop"))
			return false
		}
	}
	return true
}

// assemble adds lanes to those that wait at a step, and takes out the teams that are now whole.
func (g *Group) assemble(scope ir.Scope, step int, lanes Mask) Mask {
	g.add(&g.waiting[step], lanes)
	whole, rest := g.masks[4][:0], g.masks[0][:0]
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
	g.masks[4], g.masks[0], g.waiting[step] = whole, g.waiting[step], rest
	if len(rest) > 0 {
		g.asleep = true
	}
	return whole
}

// stranded explains why lanes still wait when no other can run.
func (g *Group) stranded() *diag.Diagnostic {
	steps := g.Machine.plan.steps
	at := make([]*ir.Instr, g.Size) // where each lane waits
	first := g.Size
	for i, lanes := range g.waiting {
		for lane := range lanes.All {
			at[lane], first = steps[i].gate, min(first, lane)
		}
	}
	in := at[first]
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
		g.Who(lane), in.Text, g.Who(other), team(in.Scope), how).
		Help("every work-item of the %s must make this same call: move it out of the branch, "+
			"and guard the work rather than returning early", team(in.Scope))
	in.Frame.Explain(d)
	return d
}

// collective computes a group algorithm for whole teams.
func (p *plan) collective(in *ir.Instr) op {
	args, dst := p.slots(in.Args), p.slot[in.ID]
	return func(g *Group, lanes Mask) {
		if in.Scope == ir.Group {
			g.flush()
		}
		g.sync(in, lanes)
		if in.Op == ir.Barrier {
			return
		}
		xs, sources, d := g.source(args[0], lanes), g.source(args[len(args)-1], lanes), g.target(dst)
		for lo, hi := range g.Teams(in.Scope, lanes) {
			if in.Op == ir.Shuffle {
				g.checkRoute(in, lo, sources[lo:hi])
			}
			share(in, d[lo:hi], xs[lo:hi], sources[lo:hi])
		}
	}
}

// checkRoute checks that the team which begins at a lane gives a shuffle one argument, where it must.
func (g *Group) checkRoute(in *ir.Instr, lane int, from []uint64) {
	route := ir.Route(in.Imm)
	if route == ir.SelectFrom {
		return
	}
	warn := func(format string, args ...any) {
		g.Machine.Warn(in, func() *diag.Diagnostic {
			return diag.Warnf(in.Pos, diag.NotPortable, format, args...).Help("work out the source, and use sim.SelectFrom")
		})
	}
	first := route.Argument(0, from[0])
	if int64(first) < 0 && !g.Machine.warned[in.ID] {
		warn("%s is given %d, but takes no negative number (SYCL 2020, 4.17.3)", in.Text, int64(first))
	}
	for i, source := range from {
		switch own := route.Argument(uint64(i), source); {
		case own == first:
			continue
		case route == ir.Broadcast:
			g.Machine.Stop(g.diverged(in, lane, lane+i, "names another source").Help("a broadcast has one source: for one each, use sim.SelectFrom"))
		case !g.Machine.warned[in.ID]:
			warn("%s gives %s %d and %s gives it %d, but the whole group must give the same (SYCL 2020, 4.17.3)",
				g.Who(lane), in.Text, int64(first), g.Who(lane+i), int64(own))
		}
		return
	}
}

// share computes the results d of one team. Floats are combined in the order of the lanes.
func share(in *ir.Instr, d, x, from []uint64) {
	if in.Op == ir.Shuffle {
		for i := range d {
			if d[i] = x[i]; from[i] < uint64(len(x)) {
				d[i] = x[from[i]]
			}
		}
		return
	}
	sum := x[0]
	d[0] = sum
	for i := 1; i < len(d); i++ {
		sum = ir.Eval(in.Combine, in.Type, in.Type, sum, x[i])
		d[i] = sum
	}
	switch in.Op {
	case ir.Reduce:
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
