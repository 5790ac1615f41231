// Package sanitize finds the faults in a kernel that the engine could carry out without noticing:
// races, reads of undefined memory, uses of memory that the command has no right to, and a false Restrict.
//
// A race is two conflicting accesses of which neither happens before the other, by the rules of SYCL 2020.
// The order in which the engine ran them plays no part. See order.go for those rules, and race.go for the search.
//
// Most launches have no fault, which a [Trial] shows more quickly. Only a [Checker] reports one.
package sanitize

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
)

// A Command is the launch as the runtime knows it.
type Command interface {
	// Rules returns the judge of the command's uses of an allocation, or nil if all are allowed.
	Rules(*memory.Allocation) Rules

	// Footprint returns where to record what the command does to an allocation.
	Footprint(*memory.Allocation) *memory.Footprint
}

// Rules return the error, if any, in a use of the scalar at an offset.
type Rules func(use memory.Use, offset int64, describe func() Deed) *diag.Diagnostic

// A Deed is an access, in the words of a diagnostic.
type Deed struct {
	Pos  diag.Pos
	Text string // such as "work-item 3 reads a[3]"
}

// A Checker observes one launch.
type Checker struct {
	engine.Idle
	machine  *engine.Machine
	command  Command
	restrict bool

	order
	survey
	sites   []*ir.Instr // by ID
	uses    analysis.Uses
	objects []*object // global ones, by index
	groups  map[*engine.Group]*group

	found conflict // the race that ended the launch, if one did
}

// An object is what the checker keeps for an object in global memory, or for a group's local variable.
type object struct {
	shift   uint8
	defined *memory.Set // nil if all of it is
	shadow  *shadow     // nil if it cannot be raced for

	footprint *memory.Footprint
	rules     Rules
	aliases   []alias // under Restrict
}

// New returns a checker for a launch. If restrict is set, the launch promises that its pointers do not overlap.
func New(m *engine.Machine, command Command, restrict bool) *Checker {
	k := m.Kernel
	c := &Checker{
		machine: m, command: command, restrict: restrict, order: newOrder(k), survey: newSurvey(m),
		sites: make([]*ir.Instr, k.NumInstrs), uses: analysis.CountUses(k.Func),
		groups: make(map[*engine.Group]*group),
	}
	for in := range k.Instrs {
		c.sites[in.ID] = in
	}
	return c
}

// Refresh asks the command for its rules again, since others may have run while it was blocked.
func (c *Checker) Refresh() {
	for i, o := range c.objects {
		if o != nil {
			o.rules = c.command.Rules(c.machine.Objects[i].Allocation)
		}
	}
}

// Begin implements [engine.Observer].
func (c *Checker) Begin(g *engine.Group) {
	state := c.groups[g] // the engine reuses groups, and so do we
	if state == nil {
		state = &group{order: &c.order, locals: make([]*object, len(c.machine.Kernel.Vars))}
		c.groups[g] = state
	}
	state.begin(g)
	for _, o := range state.locals {
		if o != nil {
			*o.defined = memory.Set{}
			o.shadow.reset()
		}
	}
}

// Sync implements [engine.Observer].
func (c *Checker) Sync(g *engine.Group, in *ir.Instr, lanes engine.Mask) {
	switch state := c.groups[g]; {
	case in.Op == ir.Fence:
		for lane := range lanes.All {
			state.fence(lane, in)
		}
	case in.Op.IsCollective():
		for lo, hi := range g.Teams(in.Scope, lanes) {
			state.barrier(in.Scope, lo, hi)
		}
	}
}

// object returns the checker's record of o, or nil if there is nothing to check.
func (c *Checker) object(state *group, o *engine.Object) *object {
	switch o.Space {
	case ir.Local:
		if state.locals[o.Var.Index] == nil {
			shift := localShift(o.Var)
			state.locals[o.Var.Index] = &object{shift: shift, defined: new(memory.Set), shadow: newShadow(o.Size >> shift)}
			state.locals[o.Var.Index].shadow.local = true
		}
		return state.locals[o.Var.Index]
	case ir.Global:
		if o.Index >= len(c.objects) {
			c.objects = slices.Grow(c.objects, o.Index+1)[:o.Index+1]
		}
		if c.objects[o.Index] == nil {
			c.objects[o.Index] = c.global(o)
		}
		return c.objects[o.Index]
	}
	return nil
}

func (c *Checker) global(o *engine.Object) *object {
	a := o.Allocation
	grains := a.Bytes >> a.Shift
	state := &object{shift: a.Shift, footprint: c.command.Footprint(a), rules: c.command.Rules(a)}
	if !a.AllDefined(0, a.Bytes) {
		state.defined = &a.Defined
	}
	if c.contested(o.Index) {
		state.shadow = newShadow(grains)
	}
	return state
}

// A touch is one lane's use of one scalar.
type touch struct {
	g       *engine.Group
	state   *group
	in      *ir.Instr
	lane    int
	at      engine.Pointer
	use     memory.Use
	changes bool // the value there
}

// Access implements [engine.Observer].
func (c *Checker) Access(g *engine.Group, a *engine.Access) {
	t := touch{g: g, state: c.groups[g], in: a.Instr, use: useOf(a.Instr)}
	elem, n := a.Instr.Accessed()
	size := elem.Size()
	var o *object
	if a.Object != nil {
		if o = c.object(t.state, a.Object); o == nil {
			return
		}
	}
	lanes := a.Lanes
	if a.Instr.Op.IsAtomic() {
		lanes = c.machine.Turns(lanes)
	}
	for _, r := range lanes {
		booked := o != nil && c.book(&t, o, a.Base, a.Offsets[r.Lo:r.Hi], a.Width, n == 1)
		if booked && (o.shadow == nil || c.quiet(a.Instr, a.Object)) {
			continue
		}
		for t.lane = r.Lo; t.lane < r.Hi; t.lane++ {
			p := a.Pointer(t.lane)
			if a.Object == nil {
				if o = c.object(t.state, c.machine.Objects[p.Object()]); o == nil {
					continue
				}
			}
			if a.Instr.Op == ir.AtomicCAS {
				if t.use = memory.AtomicWrite; a.Effects[t.lane] == engine.Missed {
					t.use = memory.AtomicRead
				}
			}
			for i := range n {
				t.at, t.changes = p+engine.Pointer(i*size), a.Effects[t.lane]>>i&1 != 0
				if !c.touch(&t, o, booked) {
					return
				}
			}
		}
	}
}

func useOf(in *ir.Instr) memory.Use {
	switch in.Op {
	case ir.Load:
		return memory.Read
	case ir.Store:
		return memory.Write
	case ir.AtomicLoad:
		return memory.AtomicRead
	}
	return memory.AtomicWrite
}

// book does all but the race check at once for a run of lanes, and reports whether it could.
// It leaves anything that may be a fault to be judged lane by lane.
func (c *Checker) book(t *touch, o *object, base uint64, offsets []uint64, width int64, scalar bool) bool {
	if o.rules != nil || c.restrict || t.in.Op == ir.AtomicCAS {
		return false
	}
	first := base + offsets[0]
	lowest, highest, differ := first, first, uint64(0)
	for i, offset := range offsets {
		p := base + offset
		differ |= p - first - uint64(int64(i)*width)
		lowest, highest = min(lowest, p), max(highest, p)
	}
	from, to := engine.Pointer(lowest).Offset(), engine.Pointer(highest).Offset()+width
	if engine.Pointer(lowest).Note() != engine.Pointer(highest).Note() || differ != 0 && !scalar {
		return false
	}
	if lo, hi := from>>o.shift, to>>o.shift; o.defined != nil && o.defined.Next(lo, min(hi, lo+maxScan), false) < hi {
		if t.use != memory.Write || differ != 0 || o.shadow != nil {
			return false
		}
		o.defined.Put(lo, hi, true)
	}
	switch {
	case o.footprint == nil:
	case differ == 0:
		o.footprint.Add(t.use, from, to-from)
	default:
		grains := &o.footprint.Grains[t.use]
		for _, offset := range offsets {
			grains.Add(engine.Pointer(base+offset).Offset() >> o.shift)
		}
	}
	return true
}

// maxScan is the most grains that are worth scanning to learn that all of a run's are defined.
const maxScan = 1 << 14

// touch checks one use of one scalar, and reports whether the launch goes on.
func (c *Checker) touch(t *touch, o *object, booked bool) bool {
	grain := t.at.Offset() >> o.shift
	undefined := false
	if !booked {
		if o.footprint != nil && !c.vet(t, o, grain) {
			return false
		}
		undefined = o.defined != nil && !o.defined.Has(grain)
	}
	if o.shadow != nil {
		t.changes = t.changes || undefined
		if !c.race(t, o.shadow, grain) {
			return false
		}
	}
	switch {
	case !undefined:
	case t.in.Op.Reads() && (t.in.Op != ir.AtomicExchange || c.uses.Any(t.in)):
		t.g.Fail(t.lane, t.in, func() *diag.Diagnostic { return c.undefinedRead(t) })
	default:
		o.defined.Add(grain)
	}
	return true
}

// vet records a use of global memory, and reports whether the command is entitled to it.
func (c *Checker) vet(t *touch, o *object, grain int64) bool {
	var d *diag.Diagnostic
	if o.rules != nil {
		copied := *t // so that t itself need not be on the heap
		d = o.rules(t.use, t.at.Offset(), func() Deed { return c.deed(&copied) })
	}
	if d == nil && c.restrict {
		d = c.alias(t, o, grain)
	}
	if d != nil {
		t.in.Frame.Explain(d)
		c.machine.Stop(d)
		return false
	}
	o.footprint.Grains[t.use].Add(grain)
	return true
}

func (c *Checker) deed(t *touch) Deed {
	return Deed{t.in.Pos, t.g.Who(t.lane) + " " + t.use.Verb() + " " + c.machine.Describe(t.at)}
}

func (c *Checker) undefinedRead(t *touch) *diag.Diagnostic {
	if d := c.machine.Objects[t.at.Object()].Allocation.SampledRead(t.in.Pos, t.at.Offset(), c.deed(t).Text); d != nil {
		return d
	}
	d := diag.Errorf(t.in.Pos, diag.Uninitialized, "%s reads %s, which nothing has written", t.g.Who(t.lane), c.machine.Describe(t.at))
	switch o := c.machine.Objects[t.at.Object()]; {
	case o.Space == ir.Local:
		return d.Note(o.Var.Pos, "%s is local memory", o.Var.Name).
			Help("local memory does not start at zero: write it first, then let the work-group meet at a barrier")
	case o.Allocation.Kind == memory.Buffer:
		return d.Note(o.Allocation.Pos, "the buffer is made here").Help("write the element first; sim.NoInit discards what a buffer held")
	default:
		return d.Note(o.Allocation.Pos, "it is allocated here").Help("USM does not start at zero: write it first, with sim.Fill, a copy or a kernel")
	}
}
