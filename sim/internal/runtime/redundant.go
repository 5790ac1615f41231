package runtime

// This file finds what an audited call moved without need, so that a failed check can point to it: accesses to bytes
// that it had read or written already, and copies whose values nobody needed.

import (
	"math/bits"

	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// A usage holds the granules of an allocation that the call's commands have read and written.
type usage struct {
	read, written memory.Set
	updated       bool // by an atomic operation, which reads too
}

// detail returns what has been found out about c.
func (a *Audit) detail(c *Command) *Audited {
	if a.details[c] == nil {
		a.details[c] = &Audited{Pos: c.pos, Noun: c.noun, Device: &c.queue.Device}
	}
	return a.details[c]
}

func (a *Audit) usageOf(allocation *memory.Allocation) *usage {
	if a.usage[allocation] == nil {
		a.usage[allocation] = new(usage)
	}
	return a.usage[allocation]
}

// findRepeats shares out among a launch's accesses, in the order of the program, the bytes that
// it was the first to read or to write. Whatever else an access moved is repeated.
func (a *Audit) findRepeats(l *launch) {
	type direction struct {
		memory *memory.Allocation
		loads  bool
	}
	firstUse := make(map[direction]int64)
	for _, f := range l.footprints {
		m := a.usageOf(f.Allocation)
		m.updated = m.updated || !f.Granules[memory.AtomicWrite].Empty()
		for _, use := range []memory.Use{memory.Read, memory.AtomicRead, memory.Write, memory.AtomicWrite} {
			own, before := &m.read, []*memory.Set{&m.read, &m.written}
			if use.Writes() {
				own, before = &m.written, before[1:]
			}
			for lo, hi := range f.Granules[use].All() {
				firstUse[direction{f.Allocation, use == memory.Read}] += countOutside(lo, hi, before) << f.Shift
				own.Put(lo, hi, true)
			}
		}
	}
	d := a.detail(l.Command)
	d.Repeated, d.Widths = make(map[traffic.Place]int64), make(map[traffic.Place]int64)
	for site := range l.counter.All {
		place, from := traffic.PlaceOf(&site.Access), direction{site.Allocation, site.Kind == result.AccessLoad}
		share := min(site.Bytes, firstUse[from])
		firstUse[from] -= share
		d.Repeated[place] += site.Bytes - share
		d.Widths[place] = site.Instr.Width()
	}
}

// countOutside returns how many of the numbers from lo up to hi are in none of the sets.
func countOutside(lo, hi int64, sets []*memory.Set) (n int64) {
	for lo < hi {
		outside, end := memory.WordMask(lo, hi)
		for _, s := range sets {
			outside &^= s.Word(lo / 64)
		}
		n += int64(bits.OnesCount64(outside))
		lo = end
	}
	return n
}

// auditMemcpy notes what kind of copy c is about to make.
func (c *Command) auditMemcpy(to, from span) {
	onDevice := func(s span) bool { return c.queue.place(s) == device.Global }
	for _, a := range c.rt.audits {
		a.flushMove()
		d := a.detail(c)
		computed := a.origins.any(from.base, from.bytes, func(o Origin) bool {
			return o.Source == Kernel || o.Source == Fill
		})
		if from.allocation != nil {
			from.allocation.Mark(&a.usageOf(from.allocation).read, from.offset, from.bytes, true)
		}
		switch {
		case onDevice(to) && onDevice(from):
			d.OnDevice = true
		case onDevice(to) && computed:
			d.Needless = "these values came from the device: leave them there between kernels"
		case onDevice(to):
			d.to = to
		case onDevice(from) && !computed:
			d.Needless = "no kernel has written these values, so the host has them already: leave out the copy"
		}
	}
}

// conclude returns all that is known of c at the end of the call.
func (a *Audit) conclude(c *Command) Audited {
	d := *a.detail(c)
	if to := d.to.allocation; to != nil {
		lo, hi := d.to.offset>>to.Shift, (d.to.offset+d.to.bytes)>>to.Shift
		if a.usageOf(to).read.Next(lo, hi, true) == hi && !a.usageOf(to).updated {
			d.Needless = "nothing on the device reads these values: for a result, sim.MallocDevice is enough"
		}
	}
	return d
}
