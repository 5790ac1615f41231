package sanitize

// This file works out from the IR which accesses could race at all. The others need no history.

import (
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/engine"
)

// An exposure is the set of objects that some accesses may touch.
type exposure struct {
	objects  []bool
	anything bool // there is a pointer whose object is only known at run time
}

func (e *exposure) add(m *engine.Machine, access *ir.Instr) {
	if e.objects == nil {
		e.objects = make([]bool, len(m.Objects))
	}
	for _, root := range access.Args[0].Roots() {
		switch root.Op {
		case ir.Arg:
			e.objects[m.Param(int(root.Imm)).Object()] = true
		case ir.Addr:
			e.objects[root.Var.Index+1] = true
		case ir.Const:
		default:
			e.anything = true
		}
	}
}

func (e *exposure) has(object int) bool {
	return e.anything || object < len(e.objects) && e.objects[object]
}

// A survey is what is known of a kernel's accesses before it runs.
type survey struct {
	written, plain exposure      // to any write, and to loads and stores
	atomic, narrow exposure      // to atomic operations, and to those of less than the device's scope
	reached, again exposure      // to any access, and to a second by one work-item
	beside         [][]*exposure // by ID of a load: to writes, in each interval between barriers that it is in
}

func newSurvey(m *engine.Machine) (s survey) {
	starts := []*ir.Instr{nil}
	for in := range m.Kernel.Instrs {
		if in.Op.Writes() {
			s.written.add(m, in)
		}
		if in.Op.IsAccess() {
			s.count(m, in)
		}
		switch {
		case in.Op == ir.Load, in.Op == ir.Store:
			s.plain.add(m, in)
		case in.Op.IsAtomic():
			if s.atomic.add(m, in); in.Scope < ir.Device {
				s.narrow.add(m, in)
			}
		case in.Op == ir.Barrier && in.Scope == ir.Group:
			starts = append(starts, in)
		}
	}
	// All work-items of a group leave a barrier together, so two accesses
	// to local memory can race only if one start leads to both.
	s.beside = make([][]*exposure, m.Kernel.NumInstrs)
	for _, start := range starts {
		written := new(exposure)
		interval(m.Kernel, start, func(in *ir.Instr) {
			if in.Op.Writes() {
				written.add(m, in)
			} else if in.Op == ir.Load {
				s.beside[in.ID] = append(s.beside[in.ID], written)
			}
		})
	}
	return s
}

// count adds an access to reached, and to again if it may not be the only one there, or is no store.
func (s *survey) count(m *engine.Machine, in *ir.Instr) {
	var own exposure
	own.add(m, in)
	if s.again.objects == nil {
		s.reached.objects, s.again.objects = make([]bool, len(m.Objects)), make([]bool, len(m.Objects))
	}
	s.again.anything = s.again.anything || own.anything
	for i, reaches := range own.objects {
		if reaches {
			s.again.objects[i] = s.reached.objects[i] || in.Op != ir.Store || in.Block.Loop != nil
			s.reached.objects[i] = true
		}
	}
}

// interval visits what can run after a work-group's barrier, or after the kernel's start if that is nil, and before the next.
func interval(k *ir.Kernel, start *ir.Instr, visit func(*ir.Instr)) {
	entered := make([]bool, len(k.Blocks))
	var walk func(b *ir.Block, after *ir.Instr)
	walk = func(b *ir.Block, after *ir.Instr) {
		for _, in := range b.Instrs {
			switch {
			case after != nil:
				if in == after {
					after = nil
				}
			case in.Op == ir.Barrier && in.Scope == ir.Group:
				return
			default:
				visit(in)
			}
		}
		for _, s := range b.Succs {
			if !entered[s.Index] {
				entered[s.Index] = true
				walk(s, nil)
			}
		}
	}
	if start == nil {
		walk(k.Blocks[0], nil)
	} else {
		walk(start.Block, start)
	}
}

// contested reports whether accesses to a global object could race. Relaxed atomics of the device's scope alone cannot.
func (c *Checker) contested(object int) bool {
	return c.machine.Kernel.Shape.Items() > 1 && c.written.has(object) && (c.plain.has(object) || c.order.narrow || c.publishes)
}

// quiet reports whether in is a load of a local object that nothing writes between the same barriers.
func (s *survey) quiet(in *ir.Instr, o *engine.Object) bool {
	if in.Op != ir.Load || o.Space != ir.Local {
		return false
	}
	for _, written := range s.beside[in.ID] {
		if written.has(o.Index) {
			return false
		}
	}
	return true
}
