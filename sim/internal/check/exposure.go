package check

// This file works out from the IR which accesses could race at all. The others need no history.

import (
	"lanebook/internal/ir"
	"lanebook/sim/internal/engine"
)

// An exposure is the set of objects that some accesses may touch.
type exposure struct {
	objects  map[int]bool
	anything bool // there is a pointer whose object is only known at run time
}

func (e *exposure) add(m *engine.Machine, access *ir.Instr) {
	if e.objects == nil {
		e.objects = make(map[int]bool)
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

func (e *exposure) has(object int) bool { return e.anything || e.objects[object] }

// survey sets what the checker knows of the kernel's accesses before it runs.
func (c *Checker) survey() {
	m := c.machine
	starts := []*ir.Instr{nil}
	for in := range m.Kernel.Instrs {
		if in.Op.Writes() {
			c.written.add(m, in)
		}
		if in.Op == ir.Load || in.Op == ir.Store {
			c.plain.add(m, in)
		}
		if in.Op == ir.Barrier && in.Scope == ir.Group {
			starts = append(starts, in)
		}
	}
	// All work-items of a group leave a barrier together, so two accesses
	// to local memory can race only if one start leads to both.
	c.beside = make([][]*exposure, m.Kernel.NumInstrs)
	for _, start := range starts {
		written := new(exposure)
		interval(m.Kernel, start, func(in *ir.Instr) {
			if in.Op.Writes() {
				written.add(m, in)
			} else if in.Op == ir.Load {
				c.beside[in.ID] = append(c.beside[in.ID], written)
			}
		})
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
	return c.machine.Kernel.Shape.Items() > 1 && c.written.has(object) && (c.plain.has(object) || c.narrow || c.publishes)
}

// quiet reports whether in is a load of a local object that nothing writes between the same barriers.
func (c *Checker) quiet(in *ir.Instr, o *engine.Object) bool {
	if in.Op != ir.Load || o.Space != ir.Local {
		return false
	}
	for _, written := range c.beside[in.ID] {
		if written.has(o.Index) {
			return false
		}
	}
	return true
}
