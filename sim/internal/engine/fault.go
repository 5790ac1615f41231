package engine

// This file makes Go's run-time checks, and words the faults that the engine finds itself.

import (
	"fmt"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

func (p *plan) check(in *ir.Instr) op {
	a, b := p.slot[in.Args[0].ID], p.slot[in.Last().ID]
	return func(g *Group, lanes Mask) {
		if g.surelyPasses(in, g.regs[a].series, g.regs[b].series, lanes) {
			return
		}
		xs, ys := g.source(a, lanes), g.source(b, lanes)
		if length := g.regs[b].series; in.Op == ir.CheckIndex && length.uniform() {
			if _, most := extremes(lanes, 0, xs); most < length.base {
				return
			}
		}
		for _, r := range lanes {
			if in.Op == ir.CheckIndex && allBelow(xs[r.Lo:r.Hi], ys[r.Lo:r.Hi]) {
				continue
			}
			for lane := r.Lo; lane < r.Hi; lane++ {
				x, y := xs[lane], ys[lane]
				if in.Op == ir.CheckAligned {
					y = in.Imm
				}
				if !ir.Passes(in.Op, x, y) {
					g.Fail(lane, in, func() *diag.Diagnostic { return g.failedCheck(in, lane, int64(x), int64(y)) })
				}
			}
		}
	}
}

// surelyPasses reports whether the series of a check's operands show that it passes for all of lanes.
func (g *Group) surelyPasses(in *ir.Instr, x, y series, lanes Mask) bool {
	switch {
	case x.table == nil || !y.uniform() || in.Op == ir.CheckAligned:
		return false
	case x.flat:
		return ir.Passes(in.Op, x.base, y.base)
	}
	// The values that pass are a range, so its ends decide.
	lo, hi, ok := x.bounds()
	passes := func() bool {
		return lo >= 0 && ir.Passes(in.Op, uint64(lo), y.base) && ir.Passes(in.Op, uint64(hi), y.base)
	}
	if !ok || passes() {
		return ok
	}
	p := g.Machine.pattern(x.table, lanes)
	if p == nil {
		return false
	}
	lo, hi = int64(x.base)+p.lo, int64(x.base)+p.hi
	return passes()
}

func allBelow(xs, ys []uint64) bool {
	ys = ys[:len(xs)]
	for i, x := range xs {
		if x >= ys[i] {
			return false
		}
	}
	return true
}

func (g *Group) failedCheck(in *ir.Instr, lane int, x, y int64) *diag.Diagnostic {
	who, what := g.Who(lane), in.Text
	if what == "" {
		what = "this expression"
	}
	switch in.Op {
	case ir.CheckIndex:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s uses index %d in %s, but the length is %d", who, x, what, y).
			Help("check how the index is computed; if the range is larger than the data, guard the access with an if")
	case ir.CheckSlice:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s takes %s with a bound of %d, where the limit is %d", who, what, x, y).
			Help("the bounds must ascend, from 0 to the capacity")
	case ir.CheckDimension:
		return diag.Errorf(in.Pos, diag.InvalidRange, "%s asks for dimension %d, but the range has %d", what, x, y).
			Help("dimensions count from 0, and the last varies fastest")
	case ir.CheckMember:
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s names member %d of a group of %d in %s", who, x, y, what).
			Help("members count from 0, and the last sub-group may be short")
	case ir.CheckAligned:
		return diag.Errorf(in.Pos, diag.Misaligned, "%s moves a vector at %s, which is %d bytes past a multiple of %d",
			who, g.Machine.Describe(Pointer(x)), x%y, y).
			Help("use an index that is a multiple of 4 from the start of the allocation, and handle the rest one by one")
	case ir.CheckDivisor:
		return diag.Errorf(in.Pos, diag.Panic, "%s divides an integer by zero in %s", who, what).Help("test the divisor first")
	}
	return diag.Errorf(in.Pos, diag.Panic, "%s shifts by %d in %s", who, x, what).Help("a shift count must not be negative")
}

func (g *Group) badPointer(in *ir.Instr, lane int, p Pointer) *diag.Diagnostic {
	m, who, verb := g.Machine, g.Who(lane), "reads"
	if in.Op.Writes() {
		verb = "writes"
	}
	o, what := m.Objects[p.Object()], in.Text
	if what == "" {
		what = "a value"
	}
	switch {
	case o.Index == 0:
		return diag.Errorf(in.Pos, diag.NilDereference, "%s %s %s through a nil pointer", who, verb, what).
			Help("test the pointer first, or make sure that it is set before the launch")
	case o.Space == ir.Global && o.Allocation == nil:
		if p.Note() != 0 {
			what = m.Describe(p)
		}
		if param, _ := m.Origin(p); param != nil && param.Len < 0 {
			return diag.Errorf(in.Pos, diag.HostPointer, "%s %s %s, but %s points into the host's ordinary memory", who, verb, what, param.Name).
				Help("a captured pointer or pointer receiver is copied, and not what it points to: capture the value or its fields, or allocate it as USM")
		}
		return diag.Errorf(in.Pos, diag.HostPointer, "%s %s %s, which is in the host's ordinary memory", who, verb, what).
			Help("a device cannot reach what make, new or & gives the host: use sim.MallocShared, " +
				"sim.MallocDevice with a copy, or a buffer; or capture a struct or array by value")
	case o.Space == ir.Constant && in.Op.Writes():
		return o.Var.Assigned(in.Pos)
	case o.Space == ir.Private && p.Offset()/stride(o.Var) != int64(lane):
		return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s %s, which is private to another work-item", who, verb, m.Describe(p)).
			Help("share data through sim.Local")
	}
	return diag.Errorf(in.Pos, diag.OutOfBounds, "%s %s %s, beyond the end of its memory", who, verb, m.Describe(p)).
		Help("check how the pointer is computed")
}

func (g *Group) leakedPointer(in *ir.Instr, lane int, at, p Pointer) *diag.Diagnostic {
	m := g.Machine
	if space := m.Objects[p.Object()].Space; space != ir.Global {
		return diag.Errorf(in.Pos, diag.KernelLanguage, "%s stores in %s a pointer to %s memory, which global memory cannot hold",
			g.Who(lane), m.Describe(at), space).Help("store the value, or an index")
	}
	return diag.Errorf(in.Pos, diag.HostPointer, "%s stores in %s a pointer into the host's ordinary memory", g.Who(lane), m.Describe(at)).
		Help("point into USM instead")
}

func tooManyObjects(at diag.Pos, n int) *diag.Diagnostic {
	return diag.Errorf(at, diag.Unsupported, "the launch reaches more than %d allocations", n).Help("allocate the elements together, as one slice")
}

func crowded(groups, resident int) string {
	return fmt.Sprintf("%d more work-groups cannot start, since the device holds only %d of this kernel's at once", groups, resident)
}
