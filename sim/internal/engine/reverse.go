package engine

import "slices"

// This file runs a launch in another order, in which the work-items that came first to an atomic operation come last.
//
// Groups start from the last of each wave. Within a group, lanes stop at each atomic operation until none
// can go on, and the operation with the highest lane then goes first, from that lane down.

// Reverse has m take the other order. It must be called before Run.
func (m *Machine) Reverse() { m.reversed = true }

// AtomicOrder returns the lanes of an atomic operation as runs, in the order in which they carry it out.
// They need not ascend.
func (m *Machine) AtomicOrder(lanes Mask) (turns []Run) {
	if !m.reversed {
		return lanes
	}
	for lane := range lanes.All {
		turns = append(turns, Run{lane, lane + 1})
	}
	slices.Reverse(turns)
	return turns
}

// mirror returns the group that starts in place of another. It is of the same wave,
// so that a group which waits for earlier ones never keeps them from starting.
func (m *Machine) mirror(index int) int {
	first := index - index%m.resident
	last := min(first+m.resident, m.groups) - 1
	return first + last - index
}

// atomicGate returns the gate of an atomic operation. It holds lanes back until [Group.release] picks their step.
func atomicGate(step int) gate {
	return func(g *Group, lanes Mask) Mask {
		if g.released == step {
			g.released = 0
			return lanes
		}
		g.add(&g.waiting[step], lanes)
		g.anyBlocked = true
		return nil
	}
}

// release makes ready the lanes of the atomic operation at which the highest lane waits.
// It reports whether there is one.
func (g *Group) release() bool {
	highest := 0
	for step, lanes := range g.waiting {
		if len(lanes) > 0 && g.Machine.plan.steps[step].gate.Op.IsAtomic() && lanes[len(lanes)-1].Hi > highest {
			g.released, highest = step, lanes[len(lanes)-1].Hi
		}
	}
	if highest > 0 {
		g.schedule(g.released, g.waiting[g.released])
		g.waiting[g.released] = g.waiting[g.released][:0]
	}
	return highest > 0
}
