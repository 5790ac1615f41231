package runtime

// This file warns of what the simulator runs, but SYCL or the hardware would refuse. Each warning names its source.
// What shows only while a kernel runs is found by the engine, and by [sanitize.Reductions].

import (
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/memory"
)

func notPortable(at diag.Pos, format string, args ...any) *diag.Diagnostic {
	return diag.Warnf(at, diag.NotPortable, format, args...)
}

// checkPortable warns of what is known of a launch at its submission.
func (l *launch) checkPortable() {
	if l.kernel.Shape.Form == ir.NDRange {
		l.checkGrid()
		l.checkBarrierGroup()
	}
	if d, n := &l.queue.Device, l.kernel.CapturedBytes; exceeds(int(n), d.MaxParameterBytes) {
		l.rt.warn(notPortable(l.pos, "the kernel captures %d bytes, but %s takes %d as parameters (its MaxParameterBytes)",
			n, d.Name, d.MaxParameterBytes).
			Help("put large arrays in USM, with sim.ToDevice"))
	}
	for in := range l.kernel.Instrs {
		if d := refusedBySYCL(in); d != nil {
			in.Frame.Explain(d)
			l.rt.warn(d)
		}
	}
	l.connectPipes()
}

// exceeds reports whether n is beyond a limit, of which 0 is none.
func exceeds(n, limit int) bool { return limit > 0 && n > limit }

// checkGrid warns of a range that is beyond CUDA's limits in some dimension.
func (l *launch) checkGrid() {
	d, s := &l.queue.Device, l.kernel.Shape
	for dim := range s.Global {
		limit, field := d.MaxGroupsYZ, "MaxGroupsYZ"
		if dim == len(s.Global)-1 {
			limit, field = d.MaxGroupsX, "MaxGroupsX"
		}
		if n := s.Extent(ir.GroupRange, dim); exceeds(n, limit) {
			l.rt.warn(notPortable(l.pos,
				"the range has %d work-groups in dimension %d, but %s allows %d (its %s, CUDA's maxGridSize)",
				n, dim, d.Name, limit, field).
				Help("put the large count in the last dimension, or let each work-group loop over several parts"))
		}
	}
	if len(s.Local) == 3 && exceeds(s.Local[0], d.MaxGroupSizeZ) {
		l.rt.warn(notPortable(l.pos,
			"the local range %v has %d work-items in dimension 0, but %s allows %d (its MaxGroupSizeZ, CUDA's maxThreadsDim)",
			s.Local, s.Local[0], d.Name, d.MaxGroupSizeZ).Help("put the large size in a later dimension"))
	}
}

// checkBarrierGroup warns of a work-group that is larger than an FPGA's barriers are built for.
func (l *launch) checkBarrierGroup() {
	d, s := &l.queue.Device, l.kernel.Shape
	if l.options.RequiredGroupSize != nil || !exceeds(s.GroupSize(), d.MaxBarrierGroupSize) {
		return
	}
	for in := range l.kernel.Instrs {
		if in.Op.IsCollective() && in.Scope == ir.Group {
			l.rt.warn(notPortable(l.pos, "a work-group has %d work-items, but %s builds barriers for %d unless it is told "+
				"(its MaxBarrierGroupSize, from Intel's programming guide)",
				s.GroupSize(), d.Name, d.MaxBarrierGroupSize).
				Note(in.Pos, "the work-group meets here").Help("launch with sim.RequiredGroupSize of the local range"))
			return
		}
	}
}

// refusedBySYCL returns the warning for an operation that SYCL does not have, or nil.
func refusedBySYCL(in *ir.Instr) *diag.Diagnostic {
	if in.Op == ir.Shuffle && in.Scope == ir.Group && ir.Route(in.Imm) != ir.Broadcast && ir.Route(in.Imm) != ir.Exchange {
		return notPortable(in.Pos,
			"%s exchanges values across a work-group, but SYCL has that only for a sub-group (SYCL 2020, 4.17.3)", in.Text).
			Help("give it it.SubGroup(), or go through sim.Local with a barrier")
	}
	if !in.Op.IsAtomic() || in.Accumulates() {
		return nil
	}
	elem, _ := in.Accessed()
	switch {
	case elem.Size() < 4:
		return notPortable(in.Pos, "%s works on %d bits, but atomics take 32 or 64 (SYCL 2020, 4.15.3)",
			in.Text, 8*elem.Size()).
			Help("use int32 or uint32")
	case in.Op == ir.AtomicLoad && in.Order == ir.AcqRel:
		return notPortable(in.Pos, "%s only loads, so it cannot have sim.AcqRel (SYCL 2020, 4.15.3)", in.Text).
			Help("use sim.Acquire")
	case in.Op == ir.AtomicStore && in.Order == ir.AcqRel:
		return notPortable(in.Pos, "%s only stores, so it cannot have sim.AcqRel (SYCL 2020, 4.15.3)", in.Text).
			Help("use sim.Release")
	}
	return nil
}

// checkContexts warns if an ended command has used the USM of another vendor's device. No context holds both.
func (c *Command) checkContexts() {
	for _, f := range c.footprints {
		a, d := f.Allocation, &c.queue.Device
		if a == nil {
			a, _ = c.rt.memory.Find(f.Base, 1)
		}
		if a != nil && a.Kind != memory.Buffer && a.Home.Vendor != d.Vendor {
			c.rt.warn(notPortable(c.pos,
				"%s on %s uses %s, which is %s of %s, but USM serves only its own context (SYCL 2020, 4.8.2)",
				c.noun, d.Name, a.Name, a.Kind, a.Device).
				Note(a.Pos, "it is allocated here").Help("allocate with the queue that uses the memory, or use a buffer"))
			return
		}
	}
}

// checkCaller warns of a call of the runtime from a host task.
func (rt *Runtime) checkCaller(at diag.Pos, what string) {
	if task := rt.hostTask(); task != nil && task.goroutine == goroutine() {
		rt.warn(notPortable(at, "a host task %s, but may use no queue, event or buffer (SYCL 2020, 4.10.1)", what).
			Note(task.pos, "the host task is submitted here").
			Help("do that outside the task, and order the two with sim.After"))
	}
}
