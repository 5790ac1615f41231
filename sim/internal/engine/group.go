package engine

// This file schedules the lanes of one work-group.

import (
	"math/bits"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// A Group is a work-group that is under way. Its lanes are its work-items, by linear local id.
type Group struct {
	Machine *Machine
	Index   int // its linear id
	Size    int
	Weight  int64 // how many groups it stands for: 1 unless a [Chooser] says otherwise

	regs  []register       // by slot
	rows  []uint64         // theirs, one after another
	bases []unsafe.Pointer // of its local and private variables, by object

	// Each lane that has not ended is in one of these, at the step that it runs next.
	ready    []Mask
	waiting  []Mask   // for the rest of a team
	parked   []Mask   // for memory or a pipe to change
	due      []uint64 // a bit for each step with ready lanes
	tired    bool     // lanes were parked after a whole stint
	asleep   bool     // lanes may be waiting or parked
	others   stepSet  // where the lanes are that do not run now
	running  int      // lanes that have not returned
	released int      // the step of the atomic operation whose turn it is, or 0; see Reverse

	failed   []uint64 // by lane: 1 after a fault
	casualty bool     // a lane has just failed
	culprit  int      // the lane of the machine's fault, if it is in this group; or -1

	access  Access
	effects []Effect
	masks   [5]Mask // buffers
	printed []printed
	taken   []*exit // see runSolo
}

func newGroup(m *Machine) *Group {
	size, steps := m.Kernel.Shape.GroupSize(), len(m.plan.steps)
	g := &Group{
		Machine: m, regs: make([]register, m.plan.rows),
		ready: make([]Mask, steps), waiting: make([]Mask, steps), parked: make([]Mask, steps),
		due: make([]uint64, (steps+63)/64), failed: make([]uint64, size), effects: make([]Effect, size),
	}
	g.access.Effects = g.effects
	g.rows = make([]uint64, len(g.regs)*size)
	for i := range g.regs {
		g.regs[i].row = g.rows[i*size:][:size:size]
	}
	for i, live := range m.plan.live {
		g.regs[i].live = live
	}
	for i, leaf := range m.plan.leaves {
		if leaf.table != nil {
			g.assign(i, m.all, leaf)
		}
	}
	g.allocate()
	return g
}

func (g *Group) begin(index int) {
	full := g.Machine.all[0].Hi
	g.Index, g.Size = index, min(full, g.Machine.items-index*full)
	g.running, g.culprit = g.Size, -1
	for i := range g.ready {
		g.ready[i], g.waiting[i], g.parked[i] = g.ready[i][:0], g.waiting[i][:0], g.parked[i][:0]
	}
	clear(g.due)
	if g.asleep = false; g.Machine.fault != nil {
		clear(g.failed)
	}
	g.masks[1] = append(g.masks[1][:0], Run{0, g.Size})
	g.schedule(0, g.masks[1])
}

// Who names the work-item of a lane.
func (g *Group) Who(lane int) string { return g.Machine.Kernel.Shape.Who(g.Index, lane) }

// Value returns a lane's value of an argument of the instruction that is running.
func (g *Group) Value(in *ir.Instr, lane int) uint64 {
	r := &g.regs[g.Machine.plan.slot[in.ID]]
	if r.table != nil {
		return r.base + r.offsets[lane]
	}
	return r.row[lane]
}

// Fail ends a lane because of a fault at in. The other lanes go on as far as they
// can without it, and the launch reports the lowest; so describe is called only if need be.
func (g *Group) Fail(lane int, in *ir.Instr, describe func() *diag.Diagnostic) {
	if g.failed[lane] == 1 {
		return
	}
	g.failed[lane], g.casualty = 1, true
	if m := g.Machine; m.fault == nil || lane < g.culprit && !m.stopped {
		m.fault, g.culprit = describe(), lane
		in.Frame.Explain(m.fault)
	}
}

// survivors returns the lanes that have not just failed.
func (g *Group) survivors(lanes Mask) Mask {
	if !g.casualty {
		return lanes
	}
	_, alive := lanes.split(g.failed, nil, nil)
	return alive
}

// add moves lanes into one of the group's masks.
func (g *Group) add(to *Mask, lanes Mask) {
	if len(*to) == 0 {
		*to = append(*to, lanes...)
		return
	}
	*to, g.masks[0] = g.masks[0][:0].union(*to, lanes), *to
}

func (g *Group) schedule(step int, lanes Mask) {
	g.add(&g.ready[step], lanes)
	g.due[step/64] |= 1 << (step % 64)
}

func (g *Group) park(step int, lanes Mask) {
	if len(lanes) > 0 {
		g.add(&g.parked[step], lanes)
		g.asleep = true
	}
}

// next takes the earliest step that has ready lanes.
func (g *Group) next() (step int, lanes Mask, ok bool) {
	for i, word := range g.due {
		if word != 0 {
			step = 64*i + bits.TrailingZeros64(word)
			g.due[i] &= word - 1
			g.ready[step], g.masks[1] = g.masks[1][:0], g.ready[step]
			return step, g.masks[1], true
		}
	}
	if g.Machine.backward && g.release() {
		return g.next()
	}
	return 0, nil, false
}

// pulseTicks is the work between one look at the context and the next.
const pulseTicks = 1 << 16

// patience is how often a group retries its parked lanes in one turn.
const patience = 1 << 11

// run runs the group, and reports whether it has ended. If not, it waits for something outside itself.
func (g *Group) run() (ended bool) {
	m := g.Machine
	// A group whose spinning changes something, if only a count of spins, must still let others run.
	for range patience {
		before, parked := m.progress, false
		g.tired = false
		for i, lanes := range g.parked {
			if len(lanes) > 0 {
				g.schedule(i, lanes)
				g.parked[i] = lanes[:0]
			}
		}
		for step, lanes, ok := g.next(); ok; step, lanes, ok = g.next() {
			if s := m.plan.steps[step]; s.solo != nil {
				g.runSolo(s)
			} else {
				g.step(s, lanes)
			}
			if m.ticks > pulseTicks {
				m.ticks = 0
				m.pulse()
				if m.ctx.Err() != nil {
					return false
				}
			}
			if m.stopped {
				return false
			}
		}
		for _, lanes := range g.parked {
			parked = parked || len(lanes) > 0
		}
		switch {
		case !parked:
			if g.running > 0 && m.fault == nil {
				m.Stop(g.stranded())
			}
			return true
		case m.progress == before, m.fault != nil, g.tired:
			return false
		}
	}
	return false
}

// step runs lanes from the start of s, and on for as long as they are together and the earliest.
func (g *Group) step(s *step, lanes Mask) {
	for m := g.Machine; ; {
		if s.first {
			for _, o := range m.tracers {
				o.Enter(g, s.block, lanes)
			}
		} else if lanes = s.admit(g, lanes); len(lanes) == 0 {
			return
		}
		if g.asleep && lanes.Count() == g.running {
			g.asleep = false
		}
		g.survey()
		m.ticks += (len(s.ops) + 1) * (8 + lanes[len(lanes)-1].Hi - lanes[0].Lo)
		for _, f := range s.ops {
			if f(g, lanes); g.casualty {
				lanes, g.casualty = g.survivors(lanes), false
				if len(lanes) == 0 {
					return
				}
			}
		}
		e := g.branch(s, lanes)
		if e == nil {
			return
		}
		if e.poll != nil || g.others.reaches(e.to) || m.ticks > pulseTicks || m.stopped || m.plain {
			g.follow(e, lanes)
			return
		}
		if len(e.moves)+len(e.ops) > 0 {
			g.cross(e, lanes)
		}
		if s = m.plan.steps[e.to]; !s.first && &lanes[0] != &g.masks[1][0] { // a gate uses the buffer that these may be in
			lanes = append(g.masks[1][:0], lanes...)
			g.masks[1] = lanes
		}
	}
}

// branch returns the edge by which all of lanes leave s. If they part, it sends them on their ways and returns nil.
func (g *Group) branch(s *step, lanes Mask) *edge {
	switch len(s.edges) {
	case 0:
		return nil
	case 1:
		return s.edges[0]
	}
	if cond := g.regs[s.cond].series; cond.uniform() {
		return s.edges[1-cond.base]
	}
	yes, no := g.split(s.cond, lanes, g.masks[2][:0], g.masks[3][:0])
	switch g.masks[2], g.masks[3] = yes, no; {
	case len(no) == 0:
		return s.edges[0]
	case len(yes) == 0:
		return s.edges[1]
	}
	for _, o := range g.Machine.splitters {
		o.Split(g, s.block, yes, no)
	}
	g.others = everywhere
	g.follow(s.edges[0], yes)
	g.survey()
	g.follow(s.edges[1], no)
	return nil
}

// cross gives lanes the values with which they arrive by e.
func (g *Group) cross(e *edge, lanes Mask) {
	for _, m := range e.moves {
		g.move(m.dst, m.src, lanes)
	}
	for _, f := range e.ops {
		f(g, lanes)
	}
}

// follow takes lanes along e, and leaves them to the scheduler.
func (g *Group) follow(e *edge, lanes Mask) {
	if e.poll != nil {
		e.poll.noteChanges(g, lanes)
	}
	g.cross(e, lanes)
	if e.poll != nil {
		var spinning Mask
		spinning, lanes = e.poll.judge(g, lanes)
		g.park(e.to, spinning)
	}
	if len(lanes) > 0 {
		g.schedule(e.to, lanes)
	}
}

func (g *Group) sync(in *ir.Instr, lanes Mask) {
	for _, o := range g.Machine.observers {
		o.Sync(g, in, lanes)
	}
}
