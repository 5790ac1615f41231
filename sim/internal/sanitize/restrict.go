package sanitize

// This file checks the promise of Restrict: what is written through one of a kernel's pointers is not touched through
// another. Each pointer carries a note of its parameter, and the granules of each parameter are recorded apart.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/memory"
)

// An alias holds the granules of an allocation that were touched through one parameter.
type alias struct {
	start engine.Pointer // a pointer with the parameter's note, to the start of the allocation
	sites []site
}

// A site holds the granules that one instruction has touched.
type site struct {
	in       *ir.Instr
	granules *memory.Set
}

// checkRestrict records an access, and returns the error if it breaks the promise. Its message is as for [Rules].
func (c *Checker) checkRestrict(t *scalarAccess, o *object, granule int64) *diag.Diagnostic {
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
			if i != own && (t.use.Writes() || s.in.Op.Writes()) && s.granules.Has(granule) {
				name := c.machine.Describe(other.start + engine.Pointer(t.at.Offset()))
				return diag.Errorf(t.in.Pos, diag.FalseRestrict,
					", which is also %s, though sim.Restrict promises that they do not overlap", name).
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
	a.sites[i].granules.Add(granule)
	return nil
}
