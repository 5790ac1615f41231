package runtime

// This file implements copies, fills and prefetches, and moves shared USM.

import (
	"fmt"
	"reflect"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/sanitize"
)

// Memcpy submits a copy of all of src to the start of dst.
func (q *Queue) Memcpy(at *binding.Site, dst, src reflect.Value, o *Options) *Command {
	q.rt.enter()
	defer q.rt.leave(at)
	return q.memcpy(at, dst, src, arg(at, 1, "the destination"), arg(at, 2, "the source"), o)
}

func (q *Queue) memcpy(at *binding.Site, dst, src reflect.Value, dstName, srcName string, o *Options) *Command {
	rt := q.rt
	if dst.Len() < src.Len() {
		panic(diag.Errorf(at.Pos, diag.OutOfBounds, "the copy takes %d elements from %s, but %s has room for %d", src.Len(), srcName, dstName, dst.Len()).
			Help("slice the source to the length that you mean"))
	}
	dst = dst.Slice(0, src.Len())
	elem := element(at, dst.Type().Elem())
	to, from := rt.spanOf(dst, dstName), rt.spanOf(src, srcName)
	if uintptr(to.base) < uintptr(from.base)+uintptr(from.bytes) && uintptr(from.base) < uintptr(to.base)+uintptr(to.bytes) {
		panic(diag.Errorf(at.Pos, diag.Race, "the copy writes %s while it reads %s, and they overlap", dstName, srcName).
			Help("a device copies in no order: go through a second allocation"))
	}
	rt.chargeCopy(to.bytes)
	c := q.newCommand(at, "the copy", result.CommandCopy, o)
	c.task = once(func(c *Command) {
		c.use(from, elem, memory.Read)
		c.use(to, elem, memory.Write)
		c.auditMemcpy(to, from)
		reflect.Copy(dst, src)
		rt.copyDefined(to, from, elem, at.Pos)
		c.priceCopy(to, from)
	})
	return rt.submit(c)
}

// Fill submits a command that sets each element of dst to v.
func (q *Queue) Fill(at *binding.Site, dst, v reflect.Value, o *Options) *Command {
	rt := q.rt
	rt.enter()
	defer rt.leave(at)
	elem, to := element(at, dst.Type().Elem()), rt.spanOf(dst, arg(at, 1, "the destination"))
	value := reflect.New(dst.Type().Elem()).Elem()
	value.Set(v)
	rt.chargeCopy(to.bytes)
	if to.allocation == nil && to.bytes > 0 {
		rt.warn(notPortable(at.Pos, "%s is in the host's ordinary memory, but a queue fills only USM (SYCL 2020, 4.9.4.3)", to.name).Help("use sim.FillHost"))
	}
	c := q.newCommand(at, "the fill", result.CommandFill, o)
	c.task = once(func(c *Command) {
		c.use(to, elem, memory.Write)
		Spread(dst, value)
		rt.copyDefined(to, span{}, elem, at.Pos)
		c.profile.Bytes = to.bytes
		if a := to.allocation; a != nil && a.PageSize > 0 {
			c.migrate(a, pageRun(a, to), device.Migrate)
		}
		c.costs(device.Fill(&q.Device, q.place(to), to.bytes))
		if q.place(to) == device.Pinned && c.length > 0 {
			c.profile.PCIeToHost = to.bytes
		}
		c.unit = unit{device: q.id(), part: compute}
	})
	return rt.submit(c)
}

// Spread sets each element of s to v.
func Spread(s, v reflect.Value) {
	if s.Len() > 0 {
		s.Index(0).Set(v)
	}
	for n := 1; n < s.Len(); n *= 2 {
		reflect.Copy(s.Slice(n, s.Len()), s.Slice(0, n))
	}
}

// Prefetch submits a command that brings shared USM to the device.
func (q *Queue) Prefetch(at *binding.Site, s reflect.Value, o *Options) *Command {
	rt := q.rt
	rt.enter()
	defer rt.leave(at)
	sp := rt.spanOf(s, arg(at, 1, "the slice"))
	if sp.allocation == nil && sp.bytes > 0 {
		panic(diag.Errorf(at.Pos, diag.HostPointer, "%s is in the host's ordinary memory, which cannot be prefetched", sp.name).
			Help("allocate it with sim.MallocShared"))
	}
	c := q.newCommand(at, "the prefetch", result.CommandPrefetch, o)
	c.task = once(func(c *Command) {
		c.profile.Bytes, c.unit = sp.bytes, unit{device: q.id(), part: inbound}
		if a := sp.allocation; a != nil {
			if barred := q.barred(a); barred != nil {
				panic(barred(c.pos, "the prefetch moves "+sp.name))
			}
			if a.PageSize > 0 {
				c.migrate(a, pageRun(a, sp), device.Prefetch)
			}
		}
	})
	return rt.submit(c)
}

// use checks and records that c reads or writes all of a span.
func (c *Command) use(s span, elem memory.Element, use memory.Use) {
	if s.bytes == 0 {
		return
	}
	rt, deed := c.rt, fmt.Sprintf("%s %s %s", c.noun, use.Verb(), s.name)
	if a := s.allocation; a != nil {
		if barred := c.queue.barred(a); barred != nil {
			panic(barred(c.pos, deed))
		}
		if a.Kind == memory.Buffer {
			panic(strayAccessor(c.pos, deed, a))
		}
	}
	rt.checkUnowned(c.pos, s.base, s.bytes, func() string { return deed })
	for _, r := range rt.rivals(c.past, s.base, s.bytes) {
		if theirs, _, ok := r.Conflict(use, s.base, s.bytes); ok {
			panic(c.missingDependency(sanitize.Deed{Pos: c.pos, Text: deed}, r.command, theirs))
		}
	}
	c.track(&memory.Footprint{Base: s.base, Bytes: s.bytes, Shift: elem.Shift}).Add(use, 0, s.bytes)
}

// copyDefined makes dst as defined as src, which a copy at the given place has filled it from.
// To copy undefined memory is no error, but to read the copy is.
func (rt *Runtime) copyDefined(dst, src span, elem memory.Element, at diag.Pos) {
	if dst.bytes == 0 {
		return
	}
	rt.auditCopy(at, dst, src)
	from := src.allocation
	whole := from == nil || from.AllDefined(src.offset, src.bytes)
	to, offset := dst.allocation, dst.offset
	if to == nil {
		if rt.holes.Remove(dst.base, dst.bytes); whole {
			return
		}
		to = &memory.Allocation{Element: elem, Kind: memory.Plain, Name: src.name, Pos: at, Bytes: dst.bytes}
		rt.holes.Add(to, dst.base)
	}
	if whole {
		to.Define(offset, dst.bytes, true)
	} else {
		to.CopyDefined(offset, from, src.offset, src.bytes)
	}
}

// place says where a span lies, for the cost of a copy. Shared USM is taken to be where its first page is.
func (q *Queue) place(s span) device.Place {
	switch a := s.allocation; {
	case a == nil:
		return device.Pageable
	case a.Kind == memory.Host:
		return device.Pinned
	case a.PageSize > 0 && a.Pages.Holds(memory.DeviceID{}, s.offset/a.PageSize):
		return device.Pageable
	}
	return device.Global
}

func (c *Command) priceCopy(to, from span) {
	q, p := c.queue, c.profile
	dst, src := q.place(to), q.place(from)
	if a := to.allocation; a != nil && a.PageSize > 0 { // pages that had no contents yet stay where they are first written
		place := memory.DeviceID{}
		if dst == device.Global {
			place = q.id()
		}
		a.Pages.Claim(place, to.offset/a.PageSize, (to.offset+to.bytes-1)/a.PageSize+1)
	}
	p.Bytes = to.bytes
	switch c.costs(device.Copy(&q.Device, dst, src, to.bytes)); {
	case c.length == 0:
	case dst == device.Global && src == device.Global:
		c.unit = unit{device: q.id(), part: compute}
	case dst == device.Global:
		c.unit, p.PCIeToDevice = unit{device: q.id(), part: inbound}, to.bytes
	default:
		c.unit, p.PCIeToHost = unit{device: q.id(), part: outbound}, to.bytes
	}
}

// pageRun returns the pages of a that a span touches.
func pageRun(a *memory.Allocation, s span) *memory.Set {
	pages := new(memory.Set)
	pages.Put(s.offset/a.PageSize, (s.offset+s.bytes-1)/a.PageSize+1, true)
	return pages
}

// migrate moves pages of shared USM to c's device.
func (c *Command) migrate(a *memory.Allocation, pages *memory.Set, price func(*device.Device, int64) device.Cost) {
	var n, bytes int64
	for lo, hi := range pages.Runs(0, a.Bytes/a.PageSize+1) {
		more, size := a.MovePages(c.queue.id(), lo, hi)
		n, bytes = n+more, bytes+size
	}
	c.moved(a.Name, true, bytes, n, price(&c.queue.Device, bytes))
}
