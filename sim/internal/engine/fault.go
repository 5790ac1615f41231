package engine

// This file words the faults that the engine finds itself: failed checks, and pointers that cannot be followed.

import (
	"cmp"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

const checkIndex = "check how the index is computed; if the range is larger than the data, guard the access with an if"

func (g *Group) failedCheck(in *ir.Instr, lane int, x, y int64) *diag.Diagnostic {
	who, what := g.Who(lane), cmp.Or(in.Text, "this expression")
	switch in.Op {
	case ir.CheckIndex:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s uses index %d in %s, but the length is %d",
			who, x, what, y).
			Help(checkIndex)
	case ir.CheckSlice:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s takes %s with a bound of %d, where the limit is %d",
			who, what, x, y).
			Help("the bounds must ascend, from 0 to the capacity")
	case ir.CheckDimension:
		return diag.Errorf(in.Pos, diag.InvalidRange, "%s asks for dimension %d, but the range has %d", what, x, y).
			Help("dimensions count from 0, and the last varies fastest")
	case ir.CheckMember:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s names member %d of a group of %d in %s", who, x, y, what).
			Help("members count from 0, and the last sub-group may be short")
	case ir.CheckAligned:
		if g.Machine.Kernel.Shape.CUDA {
			return diag.Errorf(in.Pos, diag.Misaligned, "%s moves %d bytes at once at %s, which is %d past a multiple of %[2]d",
				who, y, g.Machine.Describe(Pointer(x)), uint64(x)%uint64(y)).
				Help("cast a pointer to a wider type only at a multiple of that type's size, and handle the rest one by one")
		}
		return diag.Errorf(in.Pos, diag.Misaligned, "%s moves a vector at %s, which is %d bytes past a multiple of %d",
			who, g.Machine.Describe(Pointer(x)), x%y, y).
			Help("begin it a multiple of %d bytes from the start of the allocation, and handle the rest one by one", y)
	case ir.CheckDivisor:
		return diag.Errorf(in.Pos, diag.Panic, "%s divides an integer by zero in %s", who, what).
			Help("test the divisor first")
	}
	return diag.Errorf(in.Pos, diag.Panic, "%s shifts by %d in %s", who, x, what).
		Help("a shift count must not be negative")
}

func (g *Group) badPointer(in *ir.Instr, lane int, p Pointer) *diag.Diagnostic {
	m, verb := g.Machine, "reads"
	if in.Op.Writes() {
		verb = "writes"
	}
	o, offset := m.locate(p)
	action, what := g.Who(lane)+" "+verb, cmp.Or(in.Text, "a value")
	param, start := m.Origin(p)
	switch {
	case p.Object() == wildObject, m.Kernel.Shape.CUDA && p.Object() > 0 && o.Index == 0:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s at an address that is in no memory", action, what).
			Help("check how it is computed; an address that another launch has stored as an integer means nothing here")
	case param != nil && start.Object() != o.Index:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s far outside %s", action, param.Name).Help(checkIndex)
	case offset < 0 && o.Index > 0:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s, before the start of its memory", action, m.Describe(p)).
			Help(checkIndex)
	case o.Index == 0:
		return diag.Errorf(in.Pos, diag.NilDereference, "%s %s through a nil pointer", action, what).
			Help("test the pointer first, or make sure that it is set before the launch")
	case o.Space == ir.Global && o.Allocation == nil:
		if p.Note() != 0 {
			what = m.Describe(p)
		}
		if param != nil && param.Len < 0 {
			return diag.Errorf(in.Pos, diag.HostPointer, "%s %s, but %s points into the host's ordinary memory",
				action, what, param.Name).
				Help("a captured pointer or pointer receiver is copied, and not what it points to: " +
					"capture the value or its fields, or allocate it as USM")
		}
		return diag.Errorf(in.Pos, diag.HostPointer, "%s %s, which is in the host's ordinary memory", action, what).
			Help("a device cannot reach what make, new or & gives the host: use sim.MallocShared, " +
				"sim.MallocDevice with a copy, or a buffer; or capture a struct or array by value")
	case o.Space == ir.Constant && in.Op.Writes():
		return o.Var.Assigned(in.Pos)
	case o.Space == ir.Private && m.Kernel.Shape.CUDA:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s outside the arrays of its own", action).Help(checkIndex)
	case m.Kernel.Shape.CUDA:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s, but that memory has only %d bytes", action, m.Describe(p), o.Size).
			Help(checkIndex)
	case o.Space == ir.Private && p.Offset()/stride(o.Var) != int64(lane):
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s, which is private to another work-item",
			action, m.Describe(p)).
			Help("share data through sim.Local")
	}
	return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s, beyond the end of its memory", action, m.Describe(p)).
		Help("check how the pointer is computed")
}

func (g *Group) leakedPointer(in *ir.Instr, lane int, at, p Pointer) *diag.Diagnostic {
	m := g.Machine
	if space := m.Objects[p.Object()].Space; space != ir.Global {
		return diag.Errorf(in.Pos, diag.KernelLanguage,
			"%s stores in %s a pointer to %s memory, which global memory cannot hold",
			g.Who(lane), m.Describe(at), space).Help("store the value, or an index")
	}
	return diag.Errorf(in.Pos, diag.HostPointer, "%s stores in %s a pointer into the host's ordinary memory",
		g.Who(lane), m.Describe(at)).Help("point into USM instead")
}
