package runtime

// This file implements the Sampled option.

import (
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/engine/sample"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
)

// sample has the machine run only part of the launch. An FPGA's model needs all of it.
func (l *launch) sample() {
	if l.queue.Device.Kind != result.KindFPGA {
		l.sampler = sample.New(l.kernel.Shape, l.queue.Device.ComputeUnits, sample.Budget)
		l.machine.Observe(l.sampler)
		l.machine.Choose(l.sampler)
	}
}

// endSample leaves undefined all that the whole launch might have written,
// even if the sample happened to be all of it: a program must not come to rely on that.
func (l *launch) endSample() {
	l.profile.Sampled, l.profile.SampledGroups = true, l.profile.Groups
	if l.sampler != nil {
		l.profile.SampledGroups = l.sampler.Ran()
	}
	indirect := false // it writes through a pointer that it loaded
	for in := range l.kernel.Instrs {
		if !in.Op.Writes() {
			continue
		}
		for _, root := range in.Args[0].Roots() {
			if indirect = indirect || !root.Op.IsLeaf(); root.Op == ir.Arg {
				l.spoilParam(l.kernel.Args[root.Imm], l.machine.Param(int(root.Imm)))
			}
		}
	}
	for _, f := range l.footprints {
		if indirect && (!f.Grains[memory.Write].Empty() || !f.Grains[memory.AtomicWrite].Empty()) {
			l.spoil(f.Allocation, 0, f.Bytes)
		}
	}
}

func (l *launch) spoilParam(param *ir.Argument, p engine.Pointer) {
	a := l.machine.Objects[p.Object()].Allocation
	if a == nil || a.Freed {
		return
	}
	n := a.Bytes - p.Offset()
	switch {
	case param.Elem != nil && param.Len >= 0:
		n = min(n, param.Len*param.Elem.Size)
	case param.Elem != nil:
		n = min(n, param.Elem.Size)
	}
	l.spoil(a, p.Offset(), n)
}

// spoil makes n bytes of a undefined, and zero as fresh memory is, by which a copy on the host is known to be untouched.
func (l *launch) spoil(a *memory.Allocation, offset, n int64) {
	a.Define(offset, n, false)
	a.Spoiled.Put(offset>>a.Shift, (offset+n)>>a.Shift, true)
	a.SampledAt = l.pos
	if n > 0 && !a.Pointers {
		clear(unsafe.Slice((*byte)(unsafe.Add(a.Base(), offset)), n))
	}
}

// pages returns the pages of shared USM that the launch uses. A sample has the first and the last group,
// and the others are taken to use all that lies between.
func (l *launch) pages(f *memory.Footprint) *memory.Set {
	size := f.Allocation.PageSize
	pages := f.Pages(size)
	if l.sampler != nil && l.sampler.Ran() < l.profile.Groups {
		end := f.Bytes/size + 1
		first, last := pages.Next(0, end, true), int64(0)
		for _, hi := range pages.Runs(0, end) {
			last = hi
		}
		pages.Put(first, last, true)
	}
	return pages
}

// blameSample adds to a fault that the groups which did not run may be its cause.
func (l *launch) blameSample(d *diag.Diagnostic) {
	if l.sampler != nil && d.Code == diag.Uninitialized {
		d.Note(l.pos, "%s", partial)
	}
}

const partial = "the launch is sampled, so most work-groups do not run: leave out sim.Sampled() if one needs another's result"
