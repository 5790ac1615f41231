package fpga

// This file groups accesses into load-store units, and chooses the kind of each.

import (
	"cmp"
	"fmt"
	"math/bits"
	"path"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// A unit is a load-store unit. It serves adjacent accesses of one iteration.
type unit struct {
	*access           // the first in the kernel's order
	members []*access // by address
	bytes   int64
	repeats int // how many such units SIMD needs
	kind    result.LSUKind
	reason  string
	apart   string // why it is not one with another
	cost    cost
}

func (u *unit) waitsForDDR() bool {
	return u.memory.global() && u.op.Reads() && u.kind != result.LSUPrefetching
}

// reach is the most accesses past which one is moved to join another.
const reach = 1024

// coalesce makes the units. It joins accesses whose addresses are known to be adjacent, if nothing between them is in the way.
func (d *Design) coalesce() {
	type key struct {
		op    ir.Op
		home  *region
		shape int
	}
	var keys []key
	families := make(map[key][]*access)
	for _, a := range d.accesses {
		k := key{a.op, a.home, a.shape}
		if families[k] == nil {
			keys = append(keys, k)
		}
		families[k] = append(families[k], a)
	}
	for _, k := range keys {
		family := families[k]
		slices.SortStableFunc(family, func(a, b *access) int { return cmp.Compare(a.address.Offset, b.address.Offset) })
		var u *unit
		for _, a := range family {
			why := ""
			if u != nil {
				why = d.obstacle(u, a)
			}
			if u == nil || why != "" {
				u = &unit{access: a, apart: why, repeats: 1}
				d.units = append(d.units, u)
			}
			if u.members, u.bytes, a.unit = append(u.members, a), u.bytes+a.size, u; a.index < u.index {
				u.access = a
			}
		}
	}
	slices.SortFunc(d.units, func(a, b *unit) int { return a.index - b.index })

	type neighbour struct {
		op     ir.Op
		home   *region
		memory *memory
	}
	first := make(map[neighbour]*unit)
	for _, u := range d.units {
		k := neighbour{u.op, u.home, u.memory}
		if other := first[k]; other == nil {
			first[k] = u
		} else if u.apart == "" && other.shape != u.shape {
			u.apart = fmt.Sprintf("its distance from %s is not known before the kernel runs", cite(other.access, u.access))
		}
		if stride, ok := d.itemStride(u.address); d.lanes > 1 && ok && stride == u.bytes && !u.op.IsAtomic() {
			u.bytes *= int64(d.lanes)
		} else if d.lanes > 1 && (!ok || stride != 0 || u.op.Writes()) {
			u.repeats, u.apart = d.lanes, "neighbouring work-items are not known to use neighbouring addresses"
		}
	}
}

// obstacle says why a cannot join u, or returns "".
func (d *Design) obstacle(u *unit, a *access) string {
	last := u.members[len(u.members)-1]
	widest := int64(d.device.DDRChannels * d.device.DDRWidthBits / 8)
	switch gap := a.address.Offset - last.address.Offset; {
	case a.op.IsAtomic():
		return "atomic operations are never merged"
	case gap != last.size:
		return fmt.Sprintf("it lies %d bytes from %s, which moves %d", gap, cite(last, a), last.size)
	case u.bytes+a.size > widest:
		return fmt.Sprintf("a unit is at most %d bits wide", 8*widest)
	case !a.memory.global() && modulo(a.grain, int64(roundUp(u.bytes+a.size))) != 0:
		return "on chip, a wide access must be aligned to its size"
	}
	from, to := a.index, a.index
	for _, m := range u.members {
		from, to = min(from, m.index), max(to, m.index)
	}
	if to-from > reach {
		return "it stands too far from its neighbour in the unrolled body"
	}
	// Loads move up to the first, and stores down to the last.
	passes := func(m, x *access) bool { return (m.op == ir.Load) == (x.index < m.index) && d.overlap(x, m) }
	for _, x := range d.accesses[from:to] {
		if x == a || x.unit == u {
			continue
		}
		if passes(a, x) || a.op == ir.Store && slices.ContainsFunc(u.members, func(m *access) bool { return passes(m, x) }) {
			why := fmt.Sprintf("the %s %s stands between it and its neighbour, and may touch the same bytes", verb(x), cite(x, a))
			if x.memory != a.memory && !d.options.Restrict {
				why += "; sim.Restrict would rule that out"
			}
			return why
		}
	}
	return ""
}

func verb(a *access) string {
	switch a.op {
	case ir.Load:
		return "load of"
	case ir.Store:
		return "store to"
	}
	return "atomic operation on"
}

func (a *access) text() string { return cmp.Or(a.instr.Text, a.memory.name) }

// cite names a, as seen from another access.
func cite(a, from *access) string {
	if a.instr == from.instr {
		return a.text() + " in another copy of the body"
	}
	return a.text() + " at " + line(a.instr.Pos)
}

// line names a place as the Report's tables do.
func line(at diag.Pos) string { return fmt.Sprint(path.Base(at.File), ":", at.Line) }

// roundUp returns the least power of two that is at least n.
func roundUp[N int | int64](n N) int { return 1 << bits.Len64(uint64(max(n, 1)-1)) }

// chooseUnits gives each unit its kind, and so each access its delay.
func (d *Design) chooseUnits() {
	f := d.fabric
	sharers := 0
	writers := make(map[*region][]*memory)
	for _, u := range d.units {
		if u.memory.global() {
			sharers += u.repeats
		}
		if u.op.Writes() {
			writers[u.home.nest()] = include(writers[u.home.nest()], u.memory)
		}
	}
	queueing := f.LatencyPerLSU * min(sharers, f.MaxSharers)
	d.storeLatency = f.StoreLatency + queueing
	for _, u := range d.units {
		written := slices.ContainsFunc(writers[u.home.nest()], func(m *memory) bool {
			return m == u.memory || !d.workItems() && d.mayShare(m, u.memory)
		})
		var o *device.Operator
		if u.memory.global() {
			o = d.globalUnit(u, written)
		} else {
			o = d.chipUnit(u, written)
		}
		u.cost = d.build(o, 1)
		if extra := float64(8*roundUp(u.bytes)-32) / 32; extra > 0 && u.memory.global() {
			u.cost.area, u.cost.guessedArea = plus(u.cost.area, scale(f.WiderLSU.Area, extra)), true
		} else if extra > 0 {
			u.cost.area = scale(u.cost.area, extra+1)
		}
		if u.waitsForDDR() {
			u.cost.delay = cycle * (f.LoadLatency + queueing)
		}
		for _, a := range u.members {
			a.cost = cost{name: verb(a) + " " + a.text(), pipelined: u.cost.pipelined, guessedDelay: u.cost.guessedDelay}
			if a.op.Reads() {
				a.cost.delay = u.cost.delay
			}
		}
	}
}

func (d *Design) globalUnit(u *unit, written bool) *device.Operator {
	f := d.fabric
	choose := func(kind result.LSUKind, o *device.Operator, reason string) *device.Operator {
		u.kind, u.reason = kind, reason
		return o
	}
	width := int64(roundUp(u.bytes))
	aligned := len(u.members) == 1 || modulo(gcd(u.grain, u.members[0].address.Offset), width) == 0
	inOrder, repeats := d.pattern(u)
	switch {
	case u.op.IsAtomic():
		return choose(result.LSUAtomic, &f.AtomicLSU, "it reads, changes and writes in one step")
	case u.op == ir.Load && !written && repeats:
		return choose(result.LSUBurstCoalescedCached, &f.CachedLoad, "it reads the same addresses again, and nothing in its loop writes them")
	case u.op == ir.Load && !written && inOrder && width == u.bytes:
		return choose(result.LSUPrefetching, &f.PrefetchingLoad, "it reads in order, and nothing in its loop writes there")
	case !aligned:
		return choose(result.LSUBurstCoalescedNonAligned, &f.NonAlignedLSU, "it is wide, and not known to start at a multiple of its width")
	case u.op == ir.Store:
		return choose(result.LSUBurstCoalesced, &f.BurstStore, "the default for DDR")
	case written:
		return choose(result.LSUBurstCoalesced, &f.BurstLoad, "a store in the same loop may change what it reads, so it can neither prefetch nor cache")
	case u.args[0].loaded && d.varies(u):
		return choose(result.LSUBurstCoalescedCached, &f.CachedLoad, "its address depends on data, and nothing in its loop writes there")
	}
	return choose(result.LSUBurstCoalesced, &f.BurstLoad, "its addresses are not known to be in order")
}

// varies reports whether u's address is other than a counter plus what is fixed.
func (d *Design) varies(u *unit) bool {
	if u.home == d.root {
		return d.workItems()
	}
	_, ok := d.stride(u.address, u.home)
	return !ok
}

// pattern reports whether each access of u follows the one before, and whether an outer loop brings it back to the same addresses.
func (d *Design) pattern(u *unit) (inOrder, repeats bool) {
	if d.workItems() && u.home == d.root {
		stride, ok := d.itemStride(u.address)
		return ok && stride*int64(d.lanes) == u.bytes, false
	}
	if u.home == d.root {
		return false, false
	}
	stride, ok := d.stride(u.address, u.home)
	moves := func(r *region) bool { return d.movesWith(u.args[0], r, 0) }
	repeats = d.workItems() && !u.args[0].perItem
	for r := u.home.parent; r != d.root; r = r.parent {
		repeats = repeats || !moves(r)
	}
	return ok && stride == u.bytes && !d.workItems(), repeats && moves(u.home)
}

// movesWith reports whether n may differ from one iteration of r to the next, other than through the trips of inner loops.
func (d *Design) movesWith(n *node, r *region, depth int) bool {
	switch {
	case !r.contains(n.home):
		return false
	case n.op == ir.Phi && n.home == r, depth > 8, !n.op.IsPure() && n.op != ir.Load:
		return true
	}
	return slices.ContainsFunc(n.args, func(arg *node) bool { return d.movesWith(arg, r, depth+1) })
}

func (d *Design) chipUnit(u *unit, written bool) *device.Operator {
	f, m := d.fabric, u.memory
	u.kind, u.reason = result.LSUPipelinedNeverStall, "it has a port of "+m.name+" to itself"
	switch shared := m.slowdown[d.phase(u.home)] > 1; {
	case shared:
		if u.kind, u.reason = result.LSUPipelined, "it shares a port of "+m.name+", and may have to wait"; u.op.Reads() {
			return &f.SharedPortLoad
		}
		return &f.SharedPortStore
	case !u.op.Reads():
		return &f.ChipStore
	case m.doublePumped:
		return &f.DoublePumpedLoad
	case written:
		return &f.UrgentChipLoad
	}
	return &f.ChipLoad
}

// vectorise decides whether SIMD can have its way.
func (d *Design) vectorise() {
	if d.options.SIMD == nil {
		return
	}
	n, shape := *d.options.SIMD, d.kernel.Shape
	row := shape.Global[len(shape.Global)-1]
	if shape.Form == ir.NDRange {
		row = shape.Local[len(shape.Local)-1]
	} else if required := d.options.RequiredGroupSize; len(required) > 0 {
		row = required[len(required)-1]
	}
	diverges := slices.IndexFunc(d.regions[1:], func(r *region) bool { return r.again.perItem })
	why := ""
	switch {
	case !d.workItems():
		why = "a single task has one work-item; unroll its loop instead"
	case n < 2 || n > 16 || n != roundUp(n):
		why = "it takes 2, 4, 8 or 16 lanes"
	case row%n != 0:
		why = fmt.Sprintf("work-items come in rows of %d, which is no multiple of that", row)
	case diverges >= 0:
		why = fmt.Sprintf("work-items may leave the loop at %s at different times", line(d.regions[1+diverges].loop.Pos))
	default:
		d.lanes = n
		return
	}
	d.note(d.kernel.Pos, "SIMD(%d) has no effect: %s.", n, why)
}
