package engine

// This file finds where values are live. A register can take a new series only if no lane that waits elsewhere needs the old one.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A stepSet is a set of steps, in which those that are 64 apart stand for each other.
type stepSet uint64

const everywhere = ^stepSet(0)

// reaches reports whether s may have a step that is not after the given one.
func (s stepSet) reaches(step int) bool { return s<<max(0, 63-step) != 0 }

// findLive sets, for each slot, the steps at whose start its value may be needed.
func (p *plan) findLive(stepOf []int) {
	k := p.m.Kernel
	p.live = make([]stepSet, p.rows)
	for _, slot := range p.rounds {
		p.live[slot] = everywhere
	}
	for _, l := range p.polls {
		for _, m := range l.state {
			p.live[m.dst], p.live[m.src] = everywhere, everywhere
		}
	}
	last := func(b *ir.Block) int { return stepOf[b.Terminator().ID] }
	uses := make([][]int, k.NumInstrs) // the steps in which each value is read
	for in := range k.Instrs {
		for i, arg := range in.Args {
			step := stepOf[in.ID]
			if in.Op == ir.Phi {
				step = last(in.Block.Preds[i])
			}
			if !arg.Op.IsLeaf() && (arg.Op == ir.Phi || step != stepOf[arg.ID]) {
				uses[arg.ID] = append(uses[arg.ID], step)
			}
		}
	}
	seen := make([]*ir.Instr, len(p.steps))
	for in := range k.Instrs {
		live, born := &p.live[p.slot[in.ID]], stepOf[in.ID]
		for work := uses[in.ID]; len(work) > 0 && *live != everywhere; {
			step := work[len(work)-1]
			if work = work[:len(work)-1]; seen[step] == in || step == born && in.Op != ir.Phi {
				continue
			}
			seen[step] = in
			*live |= 1 << (step % 64)
			switch s := p.steps[step]; {
			case step == born:
			case !s.first:
				work = append(work, step-1)
			default:
				for _, b := range s.block.Preds {
					work = append(work, last(b))
				}
			}
		}
	}
}

// survey notes the steps at which lanes wait.
func (g *Group) survey() {
	if g.others = 0; g.asleep {
		g.others = everywhere
	}
	for _, word := range g.due {
		g.others |= stepSet(word)
	}
}

// heirs returns the values that can take the slot of the phi that they feed, since they are computed after its last use.
// Going round the loop then moves nothing. A poll must see both values.
func (p *plan) heirs() map[*ir.Instr]*ir.Instr {
	k := p.m.Kernel
	heirs := make(map[*ir.Instr]*ir.Instr)
	if len(k.Loops) == 0 || p.m.plain && !p.m.solo {
		return heirs
	}
	users, place := make([][]*ir.Instr, k.NumInstrs), make([]int, k.NumInstrs)
	for _, b := range k.Blocks {
		for i, in := range b.Instrs {
			place[in.ID] = i
			for _, arg := range in.Args {
				if arg.Op == ir.Phi {
					users[arg.ID] = append(users[arg.ID], in)
				}
			}
		}
	}
	uses := analysis.CountUses(k.Func)
	for _, l := range k.Loops {
		head, latch := l.Header(), l.Latch()
		if latch.Loop != l || len(polled(l, uses)) > 0 {
			continue
		}
		for _, phi := range head.Phis() {
			next := phi.Args[slices.Index(head.Preds, latch)]
			later := func(user *ir.Instr) bool {
				return !l.Contains(user.Block) || user.Op == ir.Phi && user.Block == head || user.Block == latch && place[user.ID] > place[next.ID]
			}
			if next.Block == latch && next.Op.IsBinary() && heirs[next] == nil && uses.Any(phi) && !slices.ContainsFunc(users[phi.ID], later) {
				heirs[next] = phi
			}
		}
	}
	return heirs
}
