package runtime

// This file implements buffers and their accessors.

import (
	"reflect"
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A Buffer is a whole buffer or a sub-buffer: the elements of a store from lo up to hi.
// Commands are ordered by the buffers that they use, whatever the ranges of their accessors (SYCL 2020, 4.7.6.8).
type Buffer struct {
	*store
	lo, hi int64
	sub    bool
	closed *diag.Pos // of a sub-buffer
}

// A store keeps a copy of a slice of the host's, and orders the commands that use it.
type store struct {
	rt            *Runtime
	data, storage reflect.Value
	allocation    *memory.Allocation // of storage
	claim         *memory.Allocation // on data

	valid   memory.Residence // by element
	devices map[memory.DeviceID]*device.Device
	uses    []bufferUse // those that a later one could have to wait for
	dirty   bool
}

type bufferUse struct {
	command *Command
	buffer  *Buffer
	writes  bool
}

// overlaps reports whether two buffers of one store are ordered with each other.
func (b *Buffer) overlaps(other *Buffer) bool {
	return !b.sub || !other.sub || b == other || b.lo < other.hi && other.lo < b.hi
}

// conflicts reports whether a must wait for u.
func (u bufferUse) conflicts(a accessor) bool {
	return (u.writes || a.writes) && u.buffer.overlaps(a.buffer)
}

// Access says how a buffer is to be used.
type Access struct {
	Writes        bool
	NoInit        bool
	Ranged        bool
	Offset, Count int
}

// An accessor is a command's right to the elements of a buffer's store from lo up to hi.
type accessor struct {
	buffer         *Buffer
	pos            diag.Pos
	lo, hi         int64
	writes, noInit bool
}

// NewBuffer returns a buffer that owns data. If noInit is set, it does not take data's contents.
func (rt *Runtime) NewBuffer(at *binding.Site, data reflect.Value, noInit bool) *Buffer {
	rt.enter()
	defer rt.leave(at)
	elem := data.Type().Elem()
	a := describe(at, memory.Buffer, elem, data.Len())
	b := &Buffer{hi: int64(data.Len())}
	b.store = &store{rt: rt, data: data.Slice(0, data.Len()), allocation: a, devices: make(map[memory.DeviceID]*device.Device)}
	b.storage = rt.allocate(a, elem, data.Len())
	from := rt.spanOf(data, arg(at, 0, "its slice"))
	if from.bytes == 0 {
		return b
	}
	deed := "the new buffer takes " + from.name
	rt.checkUnowned(at.Pos, from.base, from.bytes, func() string { return deed })
	what := func(int64) string { return "gives " + from.name + " to a buffer" }
	if from.allocation != nil {
		rt.checkReach(at.Pos, from.allocation, from.offset, memory.Write, what)
	}
	rt.checkOrder(at, rt.hostTask(), memory.Write, from.base, from.bytes, what)
	if !noInit {
		reflect.Copy(b.storage, data)
		rt.copyDefined(rt.spanOf(b.storage, a.Name), from, a.Element, at.Pos)
		b.valid.Claim(memory.DeviceID{}, 0, int64(data.Len()))
	}
	b.claim = &memory.Allocation{Kind: memory.Plain, Name: a.Name, Pos: at.Pos, Bytes: from.bytes}
	rt.owned.Add(b.claim, from.base)
	rt.fresh = append(rt.fresh, b)
	return b
}

// Runtime returns the runtime of b.
func (b *Buffer) Runtime() *Runtime { return b.rt }

// Len returns the number of elements.
func (b *Buffer) Len() int { return int(b.hi - b.lo) }

// Sub returns a sub-buffer of count elements from an offset.
func (b *Buffer) Sub(at *binding.Site, offset, count int) *Buffer {
	b.rt.enter()
	defer b.rt.leave(at)
	if b.sub {
		panic(diag.Errorf(at.Pos, diag.Unsupported, "a sub-buffer cannot have sub-buffers (SYCL 2020, 4.7.2.1)").Help("make it from the whole buffer"))
	}
	b.checkRange(at, "the sub-buffer", offset, count)
	return &Buffer{store: b.store, lo: int64(offset), hi: int64(offset + count), sub: true}
}

// checkRange checks that b is open, and has count elements from an offset.
func (b *Buffer) checkRange(at *binding.Site, who string, offset, count int) {
	a := b.allocation
	switch {
	case a.Freed:
		panic(freed(at.Pos, "the host asks for access to "+a.Name, a))
	case b.closed != nil:
		panic(diag.Errorf(at.Pos, diag.UseAfterFree, "the host asks for access to a sub-buffer of %s that has been closed", a.Name).
			Note(*b.closed, "it is closed here").Help("use the whole buffer, or make a new sub-buffer"))
	case offset < 0 || count < 0 || offset > b.Len()-count:
		panic(diag.Errorf(at.Pos, diag.InvalidRange, "%s asks for %d elements from index %d, but %s has %d", who, count, offset, b.name(), b.Len()).
			Help("give an offset and a count"))
	}
}

func (b *Buffer) name() string {
	if b.sub {
		return "the sub-buffer of " + b.allocation.Name
	}
	return b.allocation.Name
}

// accessor returns a right to b, and the slice through which it is used.
func (b *Buffer) accessor(at *binding.Site, how Access) (accessor, reflect.Value) {
	if !how.Ranged {
		how.Count = b.Len()
	}
	b.checkRange(at, "the accessor", how.Offset, how.Count)
	if how.NoInit && !how.Writes {
		panic(diag.Errorf(at.Pos, diag.Unsupported, "an accessor that only reads cannot discard what it would read").Help("leave out sim.NoInit, or use sim.Write"))
	}
	start := int(b.lo) + how.Offset
	end := start + how.Count
	return accessor{b, at.Pos, int64(start), int64(end), how.Writes, how.NoInit}, b.storage.Slice3(start, end, end)
}

// enlist makes c depend on the earlier uses of b that conflict with its accessor.
func (b *Buffer) enlist(c *Command, a accessor) {
	b.uses = slices.DeleteFunc(b.uses, func(u bufferUse) bool {
		if u.command != c && u.conflicts(a) {
			c.after = append(c.after, u.command)
		}
		waitedFor := u.command != c && !u.command.pending() && u.command.past == nil
		return waitedFor || a.writes && (!b.sub || u.buffer == b)
	})
	b.uses = append(b.uses, bufferUse{c, b, a.writes})
}

// prepare brings what c's accessor covers to where c runs.
func (b *Buffer) prepare(c *Command, a accessor) {
	var place memory.DeviceID
	if !c.onHost() {
		place = c.queue.id()
		b.devices[place] = &c.queue.Device
	}
	// Another accessor of the same command may want the contents.
	discards := a.noInit && !slices.ContainsFunc(c.accessors, func(o accessor) bool { return o.buffer.store == b.store && !o.noInit && o.lo < a.hi && a.lo < o.hi })
	if size := b.allocation.Size; discards {
		b.allocation.Define(a.lo*size, (a.hi-a.lo)*size, false)
		b.storage.Slice(int(a.lo), int(a.hi)).Clear()
	} else {
		b.fetch(place, a.lo, a.hi, func(toDevice bool, bytes int64, cost device.Cost) {
			if c.queue == nil {
				b.rt.hostMoved(b.allocation.Name, bytes, 0, cost)
			} else {
				c.moved(b.allocation.Name, toDevice, bytes, 0, cost)
			}
		})
	}
	if a.writes {
		b.valid.Claim(place, a.lo, a.hi)
		b.dirty = true
	}
}

// fetch brings elements to a place, through the host if they are on another device, and reports each copy.
func (b *Buffer) fetch(place memory.DeviceID, lo, hi int64, copied func(toDevice bool, bytes int64, cost device.Cost)) {
	b.valid.Fetch(place, lo, hi, func(from memory.DeviceID, lo, hi int64) {
		bytes := (hi - lo) * b.allocation.Size
		if d := b.devices[from]; d != nil {
			copied(false, bytes, device.Copy(d, device.Pageable, device.Global, bytes))
		}
		if d := b.devices[place]; d != nil {
			copied(true, bytes, device.Copy(d, device.Global, device.Pageable, bytes))
		}
	})
}

// HostAccess waits for the commands that conflict, and holds back later ones while use runs.
func (b *Buffer) HostAccess(at *binding.Site, how Access, use func(reflect.Value)) {
	rt := b.rt
	rt.enter()
	defer rt.leave(at)
	rt.checkCaller(at.Pos, "asks for access to a buffer")
	a, slice := b.accessor(at, how)
	c := &Command{rt: rt, pos: at.Pos, noun: "the host access", accessors: []accessor{a}, profile: new(result.Profile)}
	c.task = hostCode(func() { use(slice) })
	var conflicting []*Command
	for _, u := range b.uses {
		// Host accesses within each other are the host's own affair.
		if u.conflicts(a) && u.command.queue != nil {
			conflicting = append(conflicting, u.command)
		}
	}
	rt.await(at, conflicting)
	c.times.Submit = rt.now
	rt.order(c)
	rt.queued, b.uses = append(rt.queued, c), append(b.uses, bufferUse{c, b, a.writes})
	rt.advance(c)
	rt.await(at, []*Command{c})
}

// Close waits for the commands that use b. If it is a whole buffer, it then writes its contents back and gives up its slice.
func (b *Buffer) Close(at *binding.Site) {
	b.rt.enter()
	defer b.rt.leave(at)
	b.close(at)
}

// reclaim closes the buffer with the given claim if an error left it open, and reports whether it did.
// The user may have no way to reach it any more; in C++ the exception would have destroyed it.
func (rt *Runtime) reclaim(at diag.Pos, claim *memory.Allocation) bool {
	i := slices.IndexFunc(rt.stranded, func(b *Buffer) bool { return b.claim == claim })
	if i >= 0 {
		rt.stranded[i].close(&binding.Site{Pos: at})
	}
	return i >= 0
}

func (b *Buffer) close(at *binding.Site) {
	rt, a := b.rt, b.allocation
	if a.Freed {
		return
	}
	var users []*Command
	for _, u := range b.uses {
		if u.buffer.overlaps(b) {
			users = append(users, u.command)
		}
	}
	rt.await(at, users)
	if b.sub {
		b.closed = &at.Pos
		return
	}
	to := rt.spanOf(b.data, a.Name)
	if to.bytes > 0 {
		rt.owned.Remove(to.base, to.bytes)
	}
	if b.dirty {
		b.fetch(memory.DeviceID{}, 0, int64(b.Len()), func(_ bool, bytes int64, cost device.Cost) { rt.hostMoved(a.Name, bytes, 0, cost) })
		reflect.Copy(b.data, b.storage)
		rt.copyDefined(to, rt.spanOf(b.storage, a.Name), a.Element, at.Pos)
	}
	a.Freed, a.FreedAt, b.uses = true, at.Pos, nil
	this := func(other *Buffer) bool { return other == b }
	rt.fresh, rt.stranded = slices.DeleteFunc(rt.fresh, this), slices.DeleteFunc(rt.stranded, this)
}

// covering returns an accessor that covers the byte of a at an offset, or nil, and whether it allows a use.
func covering(accessors []accessor, a *memory.Allocation, offset int64, use memory.Use) (found *accessor, allowed bool) {
	for i := range accessors {
		if acc := &accessors[i]; acc.buffer.allocation == a && acc.lo*a.Size <= offset && offset < acc.hi*a.Size {
			if found = acc; acc.writes || !use.Writes() {
				return acc, true
			}
		}
	}
	return found, false
}

func (a *accessor) readOnly(at diag.Pos, deed string) *diag.Diagnostic {
	return diag.Errorf(at, diag.KernelLanguage, "%s through an accessor that may only read", deed).
		Note(a.pos, "the accessor is made here").Help("ask for sim.Write or sim.ReadWrite")
}

func strayAccessor(at diag.Pos, deed string, a *memory.Allocation) *diag.Diagnostic {
	return diag.Errorf(at, diag.BufferInUse, "%s through an accessor that belongs to another command", deed).
		Note(a.Pos, "the buffer is made here").
		Help("call Access in the command group that uses the buffer: that is how the runtime learns of the dependency")
}
