package analysis

// This file finds the loads and stores that any optimising compiler leaves out.
//
// One forward pass numbers the values, and carries the places whose contents a work-item holds in registers:
// an access adds its place, a write drops those that it may overlap, and synchronisation drops all.
// A block starts with what all its predecessors agree on. Nothing is moved out of a loop.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A held place is one whose contents are in registers, since access moved them.
type held struct {
	place
	access *ir.Instr
	roots  []*ir.Instr
}

// mostHeld bounds the places that are followed, and so the time of the pass.
const mostHeld = 64

// Redundant returns, by Instr.ID, whether each instruction is a load of what the work-item has just loaded or stored,
// or a store that it overwrites before anything could see it. With restrict, the kernel's parameters do not overlap.
func Redundant(f *ir.Func, restrict bool) []bool {
	r := &redundancy{Numbering: newNumbering(f), restrict: restrict, found: make([]bool, f.NumInstrs)}
	atEnd := make([][]held, len(f.Blocks))
	for _, b := range f.Blocks {
		atEnd[b.Index] = r.block(b, r.atStart(b, atEnd))
	}
	return r.found
}

type redundancy struct {
	*Numbering
	restrict bool
	found    []bool
}

// atStart returns what is held on every way into b.
func (r *redundancy) atStart(b *ir.Block, atEnd [][]held) (all []held) {
	first := true
	for _, p := range b.Preds {
		switch {
		case p.Index >= b.Index:
		case first:
			all, first = slices.Clone(atEnd[p.Index]), false
		default:
			all = slices.DeleteFunc(all, func(h held) bool { return find(atEnd[p.Index], h.place) < 0 })
			for i, h := range all {
				if atEnd[p.Index][find(atEnd[p.Index], h.place)].access != h.access {
					all[i].access = nil
				}
			}
		}
	}
	if b.Loop == nil || b.Loop.Header() != b {
		return all
	}
	for in := range b.Loop.Instrs {
		if len(all) == 0 || synchronises(in) {
			return nil
		}
		if in.Op.Writes() || in.Op.IsAtomic() {
			roots := in.Args[0].Roots()
			all = slices.DeleteFunc(all, func(h held) bool { return MayShare(h.roots, roots, r.restrict) })
		}
	}
	return all
}

// block marks the redundant accesses of b, and returns what is held at its end.
func (r *redundancy) block(b *ir.Block, all []held) []held {
	var unseen []held // the stores of this block that nothing may have read
	for _, in := range b.Instrs {
		r.add(in)
		if synchronises(in) {
			all, unseen = nil, nil
		}
		if !in.Op.IsAccess() {
			continue
		}
		now := held{r.place(in), in, in.Args[0].Roots()}
		overlaps := func(h held) bool { return r.overlap(h, now) }
		switch i := find(all, now.place); {
		case in.Volatile, in.Async:
			all, unseen = slices.DeleteFunc(all, overlaps), nil
		case in.Op == ir.Load && i >= 0:
			r.found[in.ID] = true
			r.reuse(in, all[i].access)
		case in.Op == ir.Load:
			all = hold(all, now)
			unseen = slices.DeleteFunc(unseen, overlaps)
		case in.Op == ir.Store:
			if last := find(unseen, now.place); last >= 0 {
				r.found[unseen[last].access.ID] = true
				unseen = slices.Delete(unseen, last, last+1)
			}
			all = hold(slices.DeleteFunc(all, overlaps), now)
			unseen = hold(unseen, now)
		default:
			all = slices.DeleteFunc(all, overlaps)
			unseen = slices.DeleteFunc(unseen, overlaps)
		}
	}
	return all
}

// reuse gives a load the number of the value that an earlier access moved, if it is known which.
func (r *redundancy) reuse(load, earlier *ir.Instr) {
	switch {
	case earlier == nil:
	case earlier.Op == ir.Load:
		r.number[load.ID] = r.number[earlier.ID]
	case load.Imm == 1:
		r.number[load.ID] = r.number[earlier.Args[1].ID]
	}
}

func find(all []held, p place) int {
	return slices.IndexFunc(all, func(h held) bool { return h.place == p })
}

func hold(all []held, h held) []held {
	return append(all[max(0, len(all)+1-mostHeld):], h)
}

// synchronises reports whether others' writes may show after in, and the work-item's own must.
func synchronises(in *ir.Instr) bool {
	return in.Op == ir.Barrier || in.Op == ir.Fence || in.Op == ir.Await || in.Op == ir.Meet && in.Imm == 1 ||
		in.Op.IsCollective() && in.Scope == ir.Group ||
		in.Op.IsAtomic() && in.Order != ir.Relaxed
}

// overlap reports whether a compiler must allow for two places to have a byte in common.
func (r *redundancy) overlap(a, b held) bool {
	if a.base == b.base && a.index == b.index && a.scale == b.scale {
		return a.offset < b.offset+b.size && b.offset < a.offset+a.size
	}
	return MayShare(a.roots, b.roots, r.restrict)
}
