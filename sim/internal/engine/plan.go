package engine

// This file turns a kernel into steps that are ready to dispatch.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// An op carries out one instruction for some lanes.
type op func(g *Group, lanes Mask)

// A step is a stretch of a block that lanes run without waiting.
type step struct {
	block *ir.Block
	first bool      // of its block
	gate  *ir.Instr // the operation with which it begins, if lanes may have to wait for it
	admit func(g *Group, lanes Mask) Mask
	ops   []op
	cond  int // the slot of a branch's condition
	edges []*edge
	solo  *solo // if a group is one work-item, and the step has no gate
}

// An edge leads lanes to another step.
type edge struct {
	to    int
	moves []move // in order
	ops   []op   // after the moves
	poll  *poll  // of the loop whose back edge this is
}

type move struct{ dst, src int }

// A plan is a kernel laid out for a machine. Each value has a slot, which is the number of its register.
type plan struct {
	m      *Machine
	steps  []*step
	entry  []int // the first step of each block
	slot   []int // by Instr.ID
	rows   int
	leaves []series         // by slot, as far as they go
	live   []stepSet        // by slot, but for temps
	anew   []bool           // by Instr.ID; see findAnew
	temps  []int            // slots for moving phis that read each other
	rounds map[*ir.Loop]int // the slot that counts iterations, in loops with a collective
	polls  map[*ir.Loop]*poll

	// For solos.
	program []act
	zero    int // a slot that is never written
	uses    analysis.Uses
	latest  *ir.Instr // whose acts came last

	parts map[*ir.Instr][]*ir.Instr // the Extracts of each instruction
}

func newPlan(m *Machine) *plan {
	k := m.Kernel
	p := &plan{
		m: m, entry: make([]int, len(k.Blocks)), slot: make([]int, k.NumInstrs),
		rounds: make(map[*ir.Loop]int), polls: make(map[*ir.Loop]*poll), parts: make(map[*ir.Instr][]*ir.Instr),
	}
	stepOf := make([]int, k.NumInstrs)
	for _, b := range k.Blocks {
		p.entry[b.Index] = len(p.steps)
		s := &step{block: b, first: true}
		if p.steps = append(p.steps, s); m.solo {
			s.solo = new(solo)
		}
		for _, in := range b.Instrs {
			if in.Op.IsCollective() || in.Waits() || m.backward && in.Op.IsAtomic() {
				p.steps = append(p.steps, &step{block: b, gate: in})
			}
			if in.Op == ir.Extract {
				p.parts[in.Args[0]] = append(p.parts[in.Args[0]], in)
			}
			stepOf[in.ID] = len(p.steps) - 1
		}
	}
	p.assignSlots(stepOf)
	for in := range k.Instrs {
		for l := in.Block.Loop; l != nil && in.Op.IsCollective() && p.rounds[l] == 0; l = l.Parent {
			p.rounds[l] = p.newSlot()
		}
	}
	p.findPolls()
	p.findLive(stepOf)
	p.findAnew()
	if m.solo {
		p.zero, p.uses = p.newSlot(), analysis.CountUses(k.Func)
	}
	for in := range k.Instrs {
		p.place(p.steps[stepOf[in.ID]], stepOf[in.ID], in)
	}
	p.chain()
	return p
}

// scratch is the slot of values that nothing reads.
const scratch = 0

func (p *plan) newSlot() int {
	p.rows++
	return p.rows - 1
}

// assignSlots gives leaves the first slots, and lets values that never leave their step share.
func (p *plan) assignSlots(stepOf []int) {
	k := p.m.Kernel
	p.rows = scratch + 1
	p.leaves = make([]series, p.rows)
	lastUse, kept := make([]*ir.Instr, k.NumInstrs), make([]bool, k.NumInstrs)
	for in := range k.Instrs {
		if in.Op.IsLeaf() {
			p.slot[in.ID] = p.newSlot()
			p.leaves = append(p.leaves, p.m.leaf(in))
		}
		for _, arg := range in.Args {
			lastUse[arg.ID] = in
			kept[arg.ID] = kept[arg.ID] || arg.Op.IsLeaf() || arg.Op == ir.Phi || in.Op == ir.Phi || stepOf[arg.ID] != stepOf[in.ID]
		}
	}
	var free []int
	heirs := p.heirs()
	assign := func(in *ir.Instr) {
		switch {
		case heirs[in] != nil:
			p.slot[in.ID] = p.slot[heirs[in].ID]
		case lastUse[in.ID] == nil:
			p.slot[in.ID] = scratch
		case kept[in.ID] || len(free) == 0:
			p.slot[in.ID] = p.newSlot()
		default:
			p.slot[in.ID], free = free[len(free)-1], free[:len(free)-1]
		}
	}
	for in := range k.Instrs {
		if !in.Op.IsLeaf() && in.Op != ir.Extract {
			assign(in)
			for _, part := range p.parts[in] {
				assign(part)
			}
		}
		for _, arg := range in.Args {
			if lastUse[arg.ID] == in && !kept[arg.ID] {
				free, lastUse[arg.ID] = append(free, p.slot[arg.ID]), nil
			}
		}
	}
}

// slots returns the slots of values.
func (p *plan) slots(values []*ir.Instr) []int {
	slots := make([]int, len(values))
	for i, v := range values {
		slots[i] = p.slot[v.ID]
	}
	return slots
}

// place adds in to step number i.
func (p *plan) place(s *step, i int, in *ir.Instr) {
	if in == s.gate {
		p.steps[i-1].edges = []*edge{{to: i}}
		switch {
		case in.Op.IsCollective():
			s.admit = p.rendezvous(in, i)
		case in.Op.IsAtomic():
			s.admit = turnstile(i)
		default:
			s.admit = p.blockingPipe(in, i)
			return
		}
	}
	if in.Op == ir.Branch {
		s.cond = p.slot[in.Args[0].ID]
	}
	if in.Op.IsTerminator() {
		for _, to := range in.Block.Succs {
			s.edges = append(s.edges, p.edge(in.Block, to))
		}
	}
	f := p.op(in)
	if f == nil {
		return
	}
	watches := p.watch(in)
	s.ops = append(append(s.ops, f), watches...)
	if s.solo != nil {
		s.solo.acts = p.fuse(s.solo.acts, in, p.acts(in, f))
		for _, f := range watches {
			s.solo.acts = append(s.solo.acts, act{op: f})
		}
	}
}

func (p *plan) op(in *ir.Instr) op {
	switch code := in.Op; {
	case code.IsArithmetic(), code == ir.Offset, code == ir.Select, code == ir.Math:
		return p.arithmetic(in)
	case code.IsQuery():
		return p.query(in)
	case code.IsCheck():
		return p.check(in)
	case code == ir.Declare:
		return func(g *Group, lanes Mask) { g.zero(in.Var, lanes) }
	case code == ir.Load:
		return p.load(in)
	case code == ir.Store:
		return p.store(in)
	case code.IsAtomic():
		return p.atomic(in)
	case code == ir.Fence:
		return func(g *Group, lanes Mask) { g.sync(in, lanes) }
	case code.IsCollective():
		return p.collective(in)
	case code.IsPipe():
		return p.pipe(in)
	case code == ir.Print:
		return p.print(in)
	case code == ir.Panic:
		return p.panic(in)
	case code == ir.Return:
		return func(g *Group, lanes Mask) {
			g.running -= lanes.Count()
			g.Machine.progress++
		}
	case code.IsLeaf(), code == ir.Phi, code == ir.Extract, code == ir.Attribute, code == ir.Jump, code == ir.Branch:
		return nil // slots and edges see to these
	}
	panic(in.Op.Unhandled("the engine"))
}

func (p *plan) edge(from, to *ir.Block) *edge {
	e := &edge{to: p.entry[to.Index]}
	pred := slices.Index(to.Preds, from)
	var late []move
	for _, phi := range to.Phis() {
		src := phi.Args[pred]
		m := move{p.slot[phi.ID], p.slot[src.ID]}
		switch {
		case m.dst == m.src:
		case src.Op == ir.Phi && src.Block == to: // save it before any is overwritten
			if len(late) == len(p.temps) {
				p.temps = append(p.temps, p.newSlot())
			}
			temp := p.temps[len(late)]
			e.moves, late = slices.Insert(e.moves, 0, move{temp, m.src}), append(late, move{m.dst, temp})
		default:
			e.moves = append(e.moves, m)
		}
	}
	e.moves = append(e.moves, late...)

	for l := to.Loop; l != nil; l = l.Parent {
		entering, again := !l.Contains(from), from == l.Latch() && to == l.Header()
		if slot, ok := p.rounds[l]; ok && (entering || again) {
			e.ops = append(e.ops, func(g *Group, lanes Mask) {
				if round := g.regs[slot].series; entering || round.uniform() {
					g.assign(slot, lanes, g.Machine.same((round.base+1)*ir.FromBool(again)))
					return
				}
				row := g.amend(slot, lanes)
				for lane := range lanes.All {
					row[lane]++
				}
			})
		}
		if poll := p.polls[l]; poll != nil && entering {
			e.ops = append(e.ops, poll.reset)
		} else if again {
			e.poll = poll
		}
	}
	return e
}
