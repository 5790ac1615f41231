package runtime

// This file finds accessors that ask for more than their kernel used, and so move data for nothing.

import (
	"fmt"
	"slices"

	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// hintAccessors adds a hint to the migrations of an ended launch, where at least a tenth could be saved.
func (l *launch) hintAccessors() {
	for _, a := range l.accessors {
		name := a.buffer.allocation.Name
		i := slices.IndexFunc(l.profile.Migrations, func(m result.Migration) bool { return m.Name == name && m.ToDevice })
		others := slices.ContainsFunc(l.accessors, func(o accessor) bool { return o != a && o.buffer.store == a.buffer.store })
		if i < 0 || others {
			continue
		}
		m := &l.profile.Migrations[i]
		if bytes, hint := a.excess(l.footprint(a.buffer.allocation)); 10*bytes >= m.Bytes {
			m.Avoidable, m.Hint = min(bytes, m.Bytes), hint
		}
	}
}

// excess returns the bytes that a moves for nothing, given what its kernel did, and how to avoid that.
func (a accessor) excess(f *memory.Footprint) (bytes int64, hint string) {
	name, size := f.Allocation.Name, f.Allocation.Size
	lo, hi := a.lo*size>>f.Shift, a.hi*size>>f.Shift
	first, end := hi, lo // the grains that were used
	var used [memory.NumUses]bool
	for use := range f.Grains {
		for from, to := range f.Grains[use].Runs(lo, hi) {
			used[use], first, end = true, min(first, from), max(end, to)
		}
	}
	whole := (a.hi - a.lo) * size
	switch {
	case first == hi:
		return whole, fmt.Sprintf("the kernel does not use %s: leave out its accessor", name)
	case used == [memory.NumUses]bool{memory.Write: true} && f.Grains[memory.Write].Next(lo, hi, false) == hi:
		return whole, fmt.Sprintf("the kernel overwrites all of %s, so its old contents need not go to the device: add sim.NoInit() to its accessor", name)
	case a.writes && !used[memory.Write] && !used[memory.AtomicWrite]:
		return whole, fmt.Sprintf("the kernel only reads %s, so it need not come back: ask for sim.Read", name)
	}
	offset := first << f.Shift / size
	count := (end<<f.Shift-1)/size + 1 - offset
	return whole - count*size, fmt.Sprintf("the kernel uses only part of %s: give its accessor sim.Ranged(%d, %d), and index from the start of that range",
		name, offset-a.buffer.lo, count)
}
