package sanitize

// This file chooses and words the remedy for a race, from what the two accesses are for and what lies between them.
// Following it must not only end the race, but keep the program's meaning. So it is the first of these that fits:
//
//   - an atomic operation, where both work-items update one element, test and set it, or use it as a flag;
//   - a barrier, where one work-item uses what another of its group has made, and all can reach the place;
//   - another array or another launch, where no barrier can order the two.
//
// Where atomics order the two already, fences are enough. The runtime finds that out by running the launch again,
// and then asks for [Checker.FenceRemedy].

import (
	"fmt"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
)

// A conflict is two accesses that race, in the order in which they ran.
type conflict struct {
	first, second *ir.Instr
	distance      ir.Scope // between their work-items
	object        *engine.Object
}

// SameRace reports whether the launches of two checkers of one kernel ended at the same two accesses.
func (c *Checker) SameRace(other *Checker) bool {
	a, b := c.found, other.found
	return a.first == b.first && a.second == b.second || a.first == b.second && a.second == b.first
}

// An advisor holds what is known of a kernel with a race.
type advisor struct {
	conflict
	*analysis.Numbering
	kernel *ir.Kernel
	uses   analysis.Uses
	all    []*ir.Instr // the accesses that may reach the object
}

// bothAtomic reports whether the two accesses race only for want of a wider scope.
func (c conflict) bothAtomic() bool { return c.first.Op.IsAtomic() && c.second.Op.IsAtomic() }

// remedy returns the remedy for the race that c has found.
func (c *Checker) remedy() string {
	k := c.machine.Kernel
	a := &advisor{conflict: c.found, Numbering: analysis.Number(k.Func), kernel: k, uses: c.uses}
	for in := range k.Instrs {
		if in.Op.IsAccess() {
			var reach objectSet
			reach.add(c.machine, in)
			if reach.has(a.object.Index) {
				a.all = append(a.all, in)
			}
		}
	}
	if a.bothAtomic() {
		return "give both operations a scope that includes both work-items: sim." + a.distance.String()
	}
	for _, choose := range []func() string{a.update, a.testAndSet, a.flag, a.barrier} {
		if remedy := choose(); remedy != "" {
			return remedy
		}
	}
	return a.separate()
}

// dependsOn reports whether x is computed from a value for which ok holds. It does not look through memory.
func dependsOn(k *ir.Kernel, x *ir.Instr, ok func(*ir.Instr) bool) bool {
	from := analysis.Needed(k.Func, func(in *ir.Instr) bool { return in == x })
	for in := range k.Instrs {
		if from[in.ID] && ok(in) {
			return true
		}
	}
	return false
}

// varies reports whether a value may differ among the work-items of a work-group.
func (a *advisor) varies(x *ir.Instr) bool {
	return dependsOn(a.kernel, x, func(in *ir.Instr) bool {
		return in.Op == ir.GlobalID || in.Op == ir.LocalID || in.Op == ir.Member || in.Op.IsAtomic()
	})
}

// readBy returns the load of its own place from which a store's value is computed, or nil.
func (a *advisor) readBy(store *ir.Instr) (load *ir.Instr) {
	dependsOn(a.kernel, store.Args[1], func(in *ir.Instr) bool {
		if in.Op == ir.Load && a.SamePlace(in, store) && in.Block.Loop == store.Block.Loop {
			load = in
		}
		return load != nil
	})
	return load
}

// updateOf returns the store of which an access is the reading or the writing half, or nil.
func (a *advisor) updateOf(access *ir.Instr) *ir.Instr {
	for _, in := range a.all {
		if in.Op == ir.Store && a.SamePlace(in, access) {
			if load := a.readBy(in); load != nil && (access == in || access == load) {
				return in
			}
		}
	}
	return nil
}

// update is the remedy if both work-items change the element, each by reading and then writing it.
func (a *advisor) update() string {
	var store *ir.Instr
	for _, in := range []*ir.Instr{a.first, a.second} {
		switch own := a.updateOf(in); {
		case own != nil && (store == nil || own.Args[1].Op == store.Args[1].Op):
			store = own
		case in.Op != ir.AtomicUpdate:
			return ""
		}
	}
	x := store.Args[1]
	name := map[ir.Op]string{
		ir.Add: "Add", ir.Sub: "Sub", ir.Min: "Min", ir.Max: "Max", ir.And: "And", ir.Or: "Or", ir.Xor: "Xor",
	}[x.Op]
	if name == "" || !slices.Contains(x.Args, a.readBy(store)) {
		return "both work-items update the element: work out the new value from sim.AtomicLoad, " +
			"and store it with sim.AtomicCompareExchange, in a loop until that succeeds"
	}
	return fmt.Sprintf(
		"both work-items update the element: do that in one step, with sim.Atomic%s, or give each an element of its own",
		name)
}

// guard returns the comparison of its own place's old value under which a store is made, or nil.
func (a *advisor) guard(store *ir.Instr) *ir.Instr {
	old := func(x *ir.Instr) bool { return x.Op == ir.Load && a.SamePlace(x, store) }
	for b := store.Block; b.Idom != nil; b = b.Idom {
		end := b.Idom.Terminator()
		if end.Op != ir.Branch || len(b.Preds) > 1 {
			continue
		}
		test := end.Args[0]
		if test.Op == ir.Not {
			test = test.Args[0]
		}
		if (test.Op.IsComparison() && slices.ContainsFunc(test.Args, old)) || old(test) {
			return test
		}
	}
	return nil
}

// stores returns the plain stores to the object that no barrier separates from the race.
func (a *advisor) stores() []*ir.Instr {
	return slices.DeleteFunc(slices.Clone(a.all), func(in *ir.Instr) bool { return in.Op != ir.Store || a.separated(in) })
}

// testAndSet is the remedy if a work-item tests the element and then sets it, and no store does otherwise.
func (a *advisor) testAndSet() string {
	var test, store *ir.Instr
	for _, store = range a.stores() {
		test = a.guard(store)
		if test == nil || a.readBy(store) != nil {
			return ""
		}
	}
	if store == nil {
		return ""
	}
	value := store.Args[1]
	copies := slices.Contains(a.all, value) // another element of the object, as in a sort or a tree of maxima
	isValue := func(x *ir.Instr) bool { return a.Same(x, value) }
	operation := "sim.AtomicCompareExchange"
	switch {
	case copies && !a.SamePlace(a.first, a.second):
		return ""
	case (test.Op == ir.Lt || test.Op == ir.Le) && slices.ContainsFunc(test.Args, isValue):
		operation = "sim.AtomicMin or sim.AtomicMax"
	case a.oneValue():
		return a.flag()
	}
	return "another work-item may come between the test and the store: do both in one step, with " + operation +
		", and read it elsewhere in the kernel with sim.AtomicLoad"
}

// separated reports whether the work-group always meets between an access and both of those that race.
func (a *advisor) separated(in *ir.Instr) bool {
	apart := func(other *ir.Instr) bool {
		return in != other && !a.reaches(in, other) && !a.reaches(other, in) &&
			(in.Block.Dominates(other.Block) || in.Block.Index < other.Block.Index)
	}
	return apart(a.first) && apart(a.second)
}

// reaches reports whether a work-item can get from one instruction to another with no barrier of its work-group.
func (a *advisor) reaches(from, to *ir.Instr) (found bool) {
	interval(a.kernel, from, func(in *ir.Instr) { found = found || in == to })
	return found
}

// oneValue reports whether all stores that matter write one value, which is the same throughout a work-group.
func (a *advisor) oneValue() bool {
	var value *ir.Instr
	for _, in := range a.stores() {
		if x := in.Args[1]; a.varies(x) || value != nil && !a.Same(x, value) || a.readBy(in) != nil {
			return false
		}
		value = in.Args[1]
	}
	return true
}

// flag is the remedy if the element is a signal: a work-item waits for it, or it is only set to one value and tested.
func (a *advisor) flag() string {
	load, store := a.first, a.second
	if load.Op.Writes() {
		load, store = store, load
	}
	if load.Op.Writes() {
		return ""
	}
	if a.awaited(load) {
		return "a work-item waits for this flag: set it with sim.AtomicStore and sim.Release, " +
			"and read it with sim.AtomicLoad and sim.Acquire, which also orders the data that it announces"
	}
	// Within a work-group, a store that simply comes first is waiting for a barrier.
	sets := store.Op == ir.Store && a.oneValue() && (a.distance == ir.Device || a.guard(store) != nil)
	if !sets || !a.onlyTested(load) {
		return ""
	}
	return "the element is a flag: read it with sim.AtomicLoad and set it with sim.AtomicStore, " +
		"or with sim.AtomicCompareExchange if only one work-item may. " +
		"If it announces other data, give the load sim.Acquire and the store sim.Release"
}

// awaited reports whether a load is in a loop that only a change of what it reads can end.
func (a *advisor) awaited(load *ir.Instr) bool {
	l := load.Block.Loop
	inLoop := func(in *ir.Instr) bool { return in.Op == ir.Phi && l.Contains(in.Block) }
	if l == nil || dependsOn(a.kernel, load.Args[0], inLoop) {
		return false
	}
	return !anyExit(l, func(test *ir.Instr) bool { return !a.needs(test, load) })
}

// needs reports whether x is computed from y.
func (a *advisor) needs(x, y *ir.Instr) bool {
	return dependsOn(a.kernel, x, func(in *ir.Instr) bool { return in == y })
}

// anyExit reports whether ok holds for any condition on which a loop is left.
func anyExit(l *ir.Loop, ok func(test *ir.Instr) bool) bool {
	return slices.ContainsFunc(analysis.Exits(l), func(b *ir.Block) bool { return ok(b.Terminator().Args[0]) })
}

// onlyTested reports whether nothing but comparisons and branches use a value.
func (a *advisor) onlyTested(x *ir.Instr) bool {
	for in := range a.kernel.Instrs {
		if slices.Contains(in.Args, x) && !in.Op.IsComparison() && in.Op != ir.Branch && in.Op != ir.Not {
			return false
		}
	}
	return a.uses.Any(x)
}

// loop returns the innermost loop around both accesses, or nil.
func (a *advisor) loop() *ir.Loop {
	l := a.first.Block.Loop
	for l != nil && !l.Contains(a.second.Block) {
		l = l.Parent
	}
	return l
}

// barrier is the remedy if the two work-items are of one work-group, all of which could meet between the accesses.
func (a *advisor) barrier() string {
	if a.distance == ir.Device || a.first == a.second {
		return ""
	}
	for l := a.loop(); l != nil; l = l.Parent {
		if anyExit(l, a.varies) {
			return "work-items go round the loop at " + diag.Cite(l.Pos) +
				" different numbers of times, so no barrier can stand in it: " +
				"write to a second array, or give the two accesses a loop each, with it.Barrier() between the loops"
		}
	}
	const where = ", outside any if, so that every work-item of the group reaches it"
	l := a.loop()
	remedy := "put it.Barrier() between " + cite(a.first) + " and " + cite(a.second) + where
	switch {
	case l != nil && a.second.ID < a.first.ID: // the first was in the round before
		remedy = "the next round begins before all have ended this one: " +
			"put it.Barrier() at the end of the body of the loop at " + diag.Cite(l.Pos) + where
		l = nil
	case !a.first.Op.Writes() && a.needs(a.second, a.first):
		remedy = "read into a variable, meet at it.Barrier(), and then write. The barrier goes" + where[1:]
	}
	if l != nil && a.reaches(a.second, a.first) {
		remedy += "; put another at the end of the body of the loop at " + diag.Cite(l.Pos)
	}
	if a.distance == ir.SubGroup {
		remedy += ". Even a sub-group does not run in lock step"
	}
	if a.object.Space == ir.Global && a.kernel.Shape.Groups() > 1 {
		remedy += ". If other work-groups use these elements too, no barrier is enough: " + a.acrossGroups()
	}
	return remedy
}

// cite names an access, such as "the read at cell[2]:7".
func cite(access *ir.Instr) string {
	noun := "read"
	switch {
	case access.Op.IsAtomic():
		noun = "atomic operation"
	case access.Op.Writes():
		noun = "write"
	}
	return "the " + noun + " at " + diag.Cite(access.Pos)
}

// separate is the remedy if nothing can order the two within the launch.
func (a *advisor) separate() string {
	switch {
	case a.first == a.second:
		return "several work-items write one element: let only one of them do so, " +
			"or give each an element of its own; if any of their values will do, use sim.AtomicStore"
	case a.kernel.Shape.Form != ir.NDRange:
		return "work-items run in no order: " + a.acrossGroups()
	}
	remedy := "a barrier orders only one work-group: " + a.acrossGroups()
	if signal, wait := a.handOver(a.kernel, a.uses); signal != nil && wait != nil {
		remedy += ". To hand data on through an atomic instead, " +
			"all who wrote it must meet at it.Barrier() before one releases, and all who read it after one has acquired"
	}
	return remedy
}

// acrossGroups says how to part two different accesses without a barrier.
func (a *advisor) acrossGroups() string {
	early, late := a.first, a.second
	if late.ID < early.ID {
		early, late = late, early
	}
	switch {
	case !early.Op.Writes():
		return "write to a second array, so that the old values stay as they are for those who read them"
	case early.Op == ir.Store && late.Op == ir.Store:
		return "give each work-item elements of its own"
	}
	return "end the kernel after " + cite(early) + ", and do " + cite(late) + " in a second launch"
}

// handOver returns the atomics by which the first work-item may hand data to the second: the first write after the
// first access, and the last read before the second whose value is used. Either may be nil.
func (c conflict) handOver(k *ir.Kernel, uses analysis.Uses) (signal, wait *ir.Instr) {
	for in := range k.Instrs {
		if !in.Op.IsAtomic() {
			continue
		}
		if signal == nil && in.Op.Writes() && !in.Accumulates() && in.ID > c.first.ID {
			signal = in
		}
		if uses.Any(in) && in.ID < c.second.ID {
			wait = in
		}
	}
	return signal, wait
}

// FenceRemedy returns the remedy for the race that c has found, supposing that it lacks only acquires and releases.
// It returns "" if fences cannot be the remedy.
func (c *Checker) FenceRemedy() string {
	race := c.found
	if race.bothAtomic() {
		return ""
	}
	after, before := "each atomic that takes a lock or sees a signal", "each that gives one"
	if signal, wait := race.handOver(c.machine.Kernel, c.uses); signal != nil && wait != nil {
		after, before = "the atomic at "+diag.Cite(wait.Pos), "the one at "+diag.Cite(signal.Pos)
		if signal == wait {
			before = "it"
		}
	}
	remedy := "the atomics put the two work-items in order, but not their data: that takes an acquire and a release. " +
		"Have every work-item call sim.Fence() after " + after + ", if it goes on to use the data, " +
		"and before " + before + ", if it has used the data"
	tooNarrow := func(in *ir.Instr) bool { return (in.Op.IsAtomic() || in.Op == ir.Fence) && in.Scope < race.distance }
	if slices.ContainsFunc(c.sites, tooNarrow) {
		remedy += ". The atomics and the fences need sim." + race.distance.String()
	}
	return remedy
}
