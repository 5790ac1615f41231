package engine

// This file runs a work-item that is alone in its group, such as a single task. It has no lanes to schedule,
// so its steps are chained into one program of acts, wherever nothing has to be decided on the way from one to the next.

import "math"

// A solo is a step as such a work-item runs it.
type solo struct {
	acts  []act // until they are chained
	start int   // in the program
}

// An exit is an edge, with the number of times that it has been taken since the talliers were told.
type exit struct {
	*edge
	from  *step
	taken int64
}

// chain makes the program.
func (p *plan) chain() {
	for _, s := range p.steps {
		if s.solo == nil {
			continue
		}
		s.solo.start, p.program = len(p.program), append(p.program, s.solo.acts...)
		switch len(s.edges) {
		case 0:
			p.program = append(p.program, act{kind: actLeave})
		case 1:
			p.exit(s, s.edges[0])
		default:
			branch := len(p.program)
			if n := len(s.solo.acts); n > 0 && s.solo.acts[n-1].kind == actLt && s.solo.acts[n-1].dst == int32(s.cond) {
				p.program[branch-1].kind = actLtUnless
			}
			p.program = append(p.program, act{kind: actUnless, x: int32(s.cond)})
			p.exit(s, s.edges[0])
			p.program[branch].dst = int32(len(p.program) - branch)
			p.exit(s, s.edges[1])
		}
		s.solo.acts = nil
	}
	for i := range p.program {
		if a := &p.program[i]; a.kind == actJump {
			a.dst = int32(p.steps[a.exit.to].solo.start - i)
		}
	}
}

func (p *plan) exit(from *step, e *edge) {
	last := act{kind: actLeave, n: uint64(len(from.ops) + 1), exit: &exit{edge: e, from: from}}
	if e.poll == nil && len(e.ops) == 0 && p.steps[e.to].solo != nil {
		last.kind = actJump
		for _, m := range e.moves {
			p.program = append(p.program, act{kind: actConvert, dst: int32(m.dst), x: int32(m.src), n: math.MaxUint64})
		}
	}
	p.program = append(p.program, last)
}

// runSolo runs from the start of s until the scheduler is needed or a pulse is due.
func (g *Group) runSolo(s *step) {
	m := g.Machine
	for _, o := range m.tracers {
		o.Enter(g, s.block, m.all)
	}
	m.ticks += 8 + len(s.ops) // or groups that take no edge would have no pulse
	var last *exit
	for a := &m.plan.program[s.solo.start]; a != nil; {
		var allowed, left int64 // each jump comes here if a tracer has to hear of it, or the launch has to stop
		if len(m.prompt) == 0 && !m.stopped {
			allowed = int64(pulseTicks - m.ticks)
		}
		a, last, left = perform(a, &g.rows[0], last, allowed)
		m.ticks += int(allowed - left)
		switch a.kind {
		case actLeave:
			if m.ticks += int(a.n); a.exit != nil {
				g.follow(a.exit.edge, m.all)
			}
			a = nil
		case actJump:
			if !g.jump(a) {
				a = nil
				break
			}
			a, last = a.on(a.dst), a.exit
		default:
			if a.op(g, m.all); g.casualty {
				a, g.casualty = nil, false
				break
			}
			a = a.on(1)
		}
	}
	g.tally(last)
}

// jump takes the exit of a, and reports whether it has done so without the scheduler.
func (g *Group) jump(a *act) bool {
	m, e := g.Machine, a.exit
	if m.ticks += int(a.n); m.ticks > pulseTicks || m.stopped {
		g.schedule(e.to, m.all)
		return false
	}
	if e.taken++; e.taken == 1 {
		g.taken = append(g.taken, e)
	}
	for _, o := range m.prompt {
		o.Enter(g, m.plan.steps[e.to].block, m.all)
	}
	return true
}

// tally tells the talliers of the exits that have been taken, and of the last one last.
func (g *Group) tally(last *exit) {
	if last == nil {
		return
	}
	m, taken := g.Machine, append(g.taken, last)
	for i, e := range taken {
		if e != last || i == len(taken)-1 {
			for _, o := range m.talliers {
				o.Tally(g, e.from.block, m.plan.steps[e.to].block, e.taken)
			}
			e.taken = 0
		}
	}
	g.taken = taken[:0]
}
