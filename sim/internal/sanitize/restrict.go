package sanitize

// This file checks the promise of Restrict: what is written through one of a kernel's pointers is not touched through another.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
)

// An alias holds the grains of an allocation that were touched through one parameter.
type alias struct {
	start engine.Pointer // a pointer with the parameter's note, to the start of the allocation
	sites []site
}

type site struct {
	in     *ir.Instr
	grains *memory.Set
}

func (c *Checker) alias(t *touch, o *object, grain int64) *diag.Diagnostic {
	if t.at.Note() == 0 {
		return nil
	}
	start := t.at - engine.Pointer(t.at.Offset())
	own := slices.IndexFunc(o.aliases, func(a alias) bool { return a.start == start })
	if own < 0 {
		own, o.aliases = len(o.aliases), append(o.aliases, alias{start: start})
	}
	for i, other := range o.aliases {
		for _, s := range other.sites {
			if i != own && (t.use.Writes() || s.in.Op.Writes()) && s.grains.Has(grain) {
				name := c.machine.Describe(other.start + engine.Pointer(t.at.Offset()))
				return diag.Errorf(t.in.Pos, diag.FalseRestrict, "%s, which is also %s, though sim.Restrict promises that they do not overlap",
					c.deed(t).Text, name).
					Note(s.in.Pos, "the kernel %s %s here", useOf(s.in).Verb(), name).
					Help("drop sim.Restrict, or reach this memory through one slice only")
			}
		}
	}
	a := &o.aliases[own]
	i := slices.IndexFunc(a.sites, func(s site) bool { return s.in == t.in })
	if i < 0 {
		i, a.sites = len(a.sites), append(a.sites, site{t.in, new(memory.Set)})
	}
	a.sites[i].grains.Add(grain)
	return nil
}
