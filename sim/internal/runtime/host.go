package runtime

// This file checks what host code does to memory, and runs host code on behalf of commands.

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/sanitize"
	"lanebook/sim/internal/sanitize/vclock"
)

// Access checks and records the host's use of size bytes at p.
func (rt *Runtime) Access(at *binding.Site, use binding.Use, p unsafe.Pointer, size uintptr) {
	if size == 0 || p == nil {
		return
	}
	rt.enter()
	defer rt.leave(at)
	rt.access(at, use, p, int64(size), at.Text)
}

// access is Access, for memory that the user knows by the given expression.
func (rt *Runtime) access(at *binding.Site, use binding.Use, p unsafe.Pointer, n int64, text string) {
	a, offset := rt.memory.Find(p, 1)
	if use == binding.Wrote {
		rt.wrote(at, a, offset, p, n)
		return
	}
	kind := memory.Read
	if use == binding.Store {
		kind = memory.Write
	}
	what := func(distance int64) string {
		switch {
		case a != nil && text == "":
			return kind.Verb() + " " + a.Describe(offset+distance)
		case text == "":
			return kind.Verb() + " memory"
		}
		return kind.Verb() + " " + text
	}
	if a != nil {
		rt.checkReach(at.Pos, a, offset, kind, what)
	}
	rt.checkUnowned(at.Pos, p, n, func() string { return "the host " + what(0) })
	task := rt.hostTask()
	if a == nil || a.Kind != memory.Buffer {
		rt.checkOrder(at, task, kind, p, n, what)
	}
	rt.auditAccess(at.Pos, use, p, n, what)
	if task != nil {
		task.remember(a, offset, kind, p, n)
	}
	if a == nil {
		if a, offset = rt.holes.Find(p, n); a == nil {
			return
		}
		// The slice may reach beyond the stretch that was copied.
		n, offset = min(offset+n, a.Bytes)-max(offset, 0), max(offset, 0)
	}
	switch use {
	case binding.Load:
		checkDefined(at.Pos, a, offset, n, what)
	case binding.Move:
		// Part of a result is often all that is meant. None of it is a mistake.
		if end := (offset + n) >> a.Shift; a.Defined.Next(offset>>a.Shift, end, true) == end {
			checkDefined(at.Pos, a, offset, n, what)
		}
	default:
		a.Define(offset, n, true)
	}
	if a.PageSize > 0 {
		rt.fault(a, offset, n)
	}
}

// wrote records that compiled code may have written the n bytes at p, which are at an offset in a if that is not nil.
func (rt *Runtime) wrote(at *binding.Site, a *memory.Allocation, offset int64, p unsafe.Pointer, n int64) {
	if a != nil && (a.Freed || a.Kind == memory.Device) {
		return
	}
	rt.auditAccess(at.Pos, binding.Store, p, n, nil)
	if a != nil {
		a.Define(offset, n, true)
	}
	if a != nil && a.PageSize > 0 {
		rt.fault(a, offset, n)
	}
}

// checkReach checks that the host has any right to a at an offset.
func (rt *Runtime) checkReach(at diag.Pos, a *memory.Allocation, offset int64, use memory.Use, what func(int64) string) {
	switch {
	case a.Freed:
		panic(freed(at, "the host "+what(0), a))
	case a.Kind == memory.Device:
		panic(diag.Errorf(at, diag.DeviceMemoryOnHost, "the host %s, which is device memory", what(0)).
			Note(a.Pos, "it is allocated here").
			Help("only kernels and commands can reach it: use sim.Memcpy, sim.ToDevice or sim.ToHost, or allocate with sim.MallocShared"))
	case a.Kind == memory.Buffer:
		var accessors []accessor
		for _, c := range rt.hosting {
			accessors = append(accessors, c.accessors...)
		}
		switch found, allowed := covering(accessors, a, offset, use); {
		case found == nil:
			panic(diag.Errorf(at, diag.BufferInUse, "the host %s through an accessor that it does not hold", what(0)).
				Note(a.Pos, "the buffer is made here").
				Help("the slice from Access is for the command group's kernel, and the one from HostAccess is good until that returns"))
		case !allowed:
			panic(found.readOnly(at, "the host "+what(0)))
		}
	}
}

// checkUnowned checks that no buffer owns any of the n bytes at p.
func (rt *Runtime) checkUnowned(at diag.Pos, p unsafe.Pointer, n int64, deed func() string) {
	for owned, _ := rt.owned.Find(p, n); owned != nil; owned, _ = rt.owned.Find(p, n) {
		if !rt.reclaim(at, owned) {
			panic(ownedByBuffer(at, deed(), owned))
		}
	}
}

func ownedByBuffer(at diag.Pos, deed string, owned *memory.Allocation) *diag.Diagnostic {
	return diag.Errorf(at, diag.BufferInUse, "%s, which the buffer %s still owns", deed, owned.Name).
		Note(owned.Pos, "the buffer takes it here").
		Help("waiting does not write a buffer back: call its Close first, or use its HostAccess, or in a command group its Access")
}

// checkOrder checks that the host, or the task that it runs, follows every command that conflicts with a use.
func (rt *Runtime) checkOrder(at *binding.Site, task *Command, use memory.Use, p unsafe.Pointer, n int64, what func(int64) string) {
	if len(rt.chains) == 0 {
		return
	}
	var past *vclock.Clock
	if task != nil {
		past = task.past
	}
	for _, r := range slices.Backward(rt.rivals(past, p, n)) {
		theirs, distance, ok := r.Conflict(use, p, n)
		switch {
		case !ok:
		case task != nil:
			panic(task.missingDependency(sanitize.Deed{Pos: at.Pos, Text: "the host task " + what(distance)}, r.command, theirs))
		case r.command.blamed && r.command.cell < rt.cell && use.Writes():
			// The cell that launched is being run again, and sets up its data. Its first attempt is beyond mending.
			rt.retire(r.command)
		default:
			rt.blame()
			panic(diag.Errorf(at.Pos, diag.MissingWait, "the host %s, which %s %s, without waiting for it", what(distance), r.command.cite(), theirs.Verb()).
				Note(r.command.pos, "%s is submitted here", r.command.noun).
				Help("commands are asynchronous, even on an in-order queue: call Wait on its event, or on the queue that took it, first"))
		}
	}
}

// blame notes that the user has been told of a missing wait, which may be missing for any command that has ended.
func (rt *Runtime) blame() {
	for _, ch := range rt.chains {
		for _, c := range ch.commands[:ch.ended()] {
			c.blamed = len(rt.recordings) == 0
		}
	}
}

// checkDefined checks that something has written each element that the host reads, at least in part.
func checkDefined(at diag.Pos, a *memory.Allocation, offset, n int64, what func(int64) string) {
	end, perElement := (offset+n)>>a.Shift, a.Size>>a.Shift
	for grain := offset >> a.Shift; ; {
		first := a.Defined.Next(grain, end, false)
		if first == end {
			return
		}
		lo, hi := max(grain, first-first%perElement), min(end, first-first%perElement+perElement)
		if grain = hi; a.Defined.Next(lo, hi, true) < hi {
			continue
		}
		place := a.Describe(first << a.Shift)
		sampled := a.SampledRead(at, first<<a.Shift, "the host "+what(first<<a.Shift-offset))
		if a.Kind != memory.Plain {
			panic(cmp.Or(sampled, diag.Errorf(at, diag.Uninitialized, "the host %s, but nothing has written %s", what(first<<a.Shift-offset), place).
				Note(a.Pos, "it is allocated here").
				Help("%s does not start at zero: write it first, and check that the kernel's range covers it", a.Kind)))
		}
		// The host can write its own variables unseen, so we make sure.
		if bytes := unsafe.Slice((*byte)(unsafe.Add(a.Base(), lo<<a.Shift)), (hi-lo)<<a.Shift); slices.Max(bytes) == 0 {
			panic(cmp.Or(sampled, diag.Errorf(at, diag.Uninitialized, "the host %s, but that is a copy of %s, which nothing has written", what(0), place).
				Note(a.Pos, "it is copied here").
				Help("memory on a device does not start at zero: check that the kernel writes every element that you read")))
		}
	}
}

// fault brings pages of shared USM back to the host, which waits for them.
func (rt *Runtime) fault(a *memory.Allocation, offset, n int64) {
	lo, hi := offset/a.PageSize, (offset+n-1)/a.PageSize+1
	if hi == lo+1 && a.Pages.Holds(memory.DeviceID{}, lo) {
		return
	}
	pages, bytes := a.MovePages(memory.DeviceID{}, lo, hi)
	rt.hostMoved(a.Name, bytes, pages, device.Migrate(a.Home, bytes))
}

// hostMoved records that the host has waited for data to come back.
func (rt *Runtime) hostMoved(name string, bytes, pages int64, cost device.Cost) {
	if cost.Time == 0 {
		return
	}
	rt.now += cost.Time
	for _, r := range rt.recordings {
		if n := len(r.HostMigrations); n == 0 || r.HostMigrations[n-1].Name != name {
			r.HostMigrations = append(r.HostMigrations, result.Migration{Name: name, TimeEstimated: cost.Estimated})
		}
		m := &r.HostMigrations[len(r.HostMigrations)-1]
		m.Bytes, m.Pages, m.Time = m.Bytes+bytes, m.Pages+pages, m.Time+device.Duration(cost.Time)
	}
}

// hostTask returns the host task that is running, or nil.
func (rt *Runtime) hostTask() *Command {
	for _, c := range slices.Backward(rt.hosting) {
		if c.queue != nil {
			return c
		}
	}
	return nil
}

// remember records a host task's use of the n bytes at p, which are at an offset in a if that is not nil.
func (c *Command) remember(a *memory.Allocation, offset int64, use memory.Use, p unsafe.Pointer, n int64) {
	if a != nil {
		c.footprint(a).Add(use, offset, n)
		return
	}
	// Ordinary memory has no known bounds, so a recent footprint grows if the use is in it or just after.
	for _, f := range c.footprints[max(0, len(c.footprints)-8):] {
		if offset := int64(uintptr(p) - uintptr(f.Base)); f.Allocation == nil && 0 <= offset && offset <= f.Bytes {
			if offset+n > f.Bytes {
				f.Bytes, f.Pins = offset+n, append(f.Pins, p)
			}
			f.Add(use, offset, n)
			return
		}
	}
	c.track(&memory.Footprint{Base: p, Bytes: n}).Add(use, 0, n)
}

// hostCode is the task of a host task, and of a host access.
type hostCode func()

func (f hostCode) advance(c *Command) (bool, bool) {
	rt := c.rt
	c.state, c.owner, rt.hosting = hosted, goroutine(), append(rt.hosting, c)
	defer func() {
		c.state = started
		rt.hosting = slices.DeleteFunc(rt.hosting, func(other *Command) bool { return other == c })
		rt.released.Broadcast()
	}()
	rt.call(f)
	return true, true
}

func (hostCode) waits(*Command) []diag.Note { return nil }

// hostTaskCommand returns a command that runs f on the host.
func (q *Queue) hostTaskCommand(at *binding.Site, f func(), o *Options) *Command {
	if f == nil {
		panic(diag.Errorf(at.Pos, diag.NilDereference, "the host task is a nil func"))
	}
	c := q.newCommand(at, "the host task", result.CommandHostTask, o)
	if o.Name != "" {
		c.noun = fmt.Sprintf("the host task %q", o.Name)
	}
	c.task = hostCode(f)
	return c
}
