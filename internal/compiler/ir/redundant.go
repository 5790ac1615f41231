package ir

// This file finds the loads and stores that any optimising compiler leaves out.
//
// Values are numbered so that equal expressions get equal numbers. One forward pass then carries the places whose
// contents a work-item holds in registers: an access adds its place, a write drops those that it may overlap, and
// synchronisation drops all. A block starts with what all its predecessors agree on. Nothing is moved out of a loop.

import "slices"

// A place is the bytes that an access moves.
type place struct {
	base, index int // the numbers of a pointer and of what is added to it, or -1
	scale       uint64
	offset      int64
	size        int64
}

// A Numbering gives equal numbers to values that are computed alike.
type Numbering struct {
	number []int // by Instr.ID
	known  map[expression]int
}

type expression struct {
	op    Op
	typ   Type
	args  [3]int
	imm   uint64
	scope Scope
	text  string
}

// Number numbers the values of k, as if no load gave another value than the last of its place.
func (k *Kernel) Number() *Numbering {
	n := newNumbering(k)
	loads := make(map[place]int)
	for in := range k.Instrs {
		n.add(in)
		if in.Op != Load {
			continue
		}
		if first, ok := loads[n.place(in)]; ok {
			n.number[in.ID] = first
		} else {
			loads[n.place(in)] = in.ID
		}
	}
	return n
}

func newNumbering(k *Kernel) *Numbering {
	return &Numbering{number: make([]int, k.NumInstrs), known: make(map[expression]int)}
}

// add numbers in, whose arguments have their numbers.
func (n *Numbering) add(in *Instr) {
	n.number[in.ID] = in.ID
	if !in.Op.IsPure() || in.Op == Phi || in.Op == Addr {
		return
	}
	e := expression{op: in.Op, typ: in.Type, imm: in.Imm, scope: in.Scope}
	for i, arg := range in.Args {
		e.args[i] = n.number[arg.ID]
	}
	switch in.Op {
	case Math:
		e.text = in.Text
	case Add, Mul, And, Or, Xor:
		slices.Sort(e.args[:2])
	}
	if first, ok := n.known[e]; ok {
		n.number[in.ID] = first
	} else {
		n.known[e] = in.ID
	}
}

// Same reports whether two values are computed alike.
func (n *Numbering) Same(x, y *Instr) bool { return n.number[x.ID] == n.number[y.ID] }

// SamePlace reports whether a work-item moves the same bytes in two accesses.
func (n *Numbering) SamePlace(a, b *Instr) bool { return n.place(a) == n.place(b) }

func (n *Numbering) place(access *Instr) place {
	elem, count := access.Accessed()
	at := place{index: -1, size: int64(count * elem.Size())}
	p := access.Args[0]
	for ; p.Op == Offset && at.index < 0; p = p.Args[0] {
		index := p.Args[1]
		if index.Op == Const {
			at.offset += int64(index.Imm * p.Imm)
			continue
		}
		for index.Op == Add {
			i := slices.IndexFunc(index.Args, func(x *Instr) bool { return x.Op == Const })
			if i < 0 {
				break
			}
			at.offset += int64(index.Args[i].Imm * p.Imm)
			index = index.Args[1-i]
		}
		at.index, at.scale = n.number[index.ID], p.Imm
	}
	at.base = n.number[p.ID]
	return at
}

// A held place is one whose contents are in registers, since access moved them.
type held struct {
	place
	access *Instr
	roots  []*Instr
}

// mostHeld bounds the places that are followed, and so the time of the pass.
const mostHeld = 64

// Redundant returns, by Instr.ID, whether each instruction is a load of what the work-item has just loaded or stored,
// or a store that it overwrites before anything could see it. With restrict, the kernel's parameters do not overlap.
func (k *Kernel) Redundant(restrict bool) []bool {
	r := &redundancy{Numbering: newNumbering(k), restrict: restrict, found: make([]bool, k.NumInstrs)}
	atEnd := make([][]held, len(k.Blocks))
	for _, b := range k.Blocks {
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
func (r *redundancy) atStart(b *Block, atEnd [][]held) (all []held) {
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
	for _, c := range b.Loop.Blocks {
		for _, in := range c.Instrs {
			if len(all) == 0 || synchronises(in) {
				return nil
			}
			if in.Op.Writes() || in.Op.IsAtomic() {
				roots := in.Args[0].Roots()
				all = slices.DeleteFunc(all, func(h held) bool { return r.mayShare(h.roots, roots) })
			}
		}
	}
	return all
}

// block marks the redundant accesses of b, and returns what is held at its end.
func (r *redundancy) block(b *Block, all []held) []held {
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
		case in.Op == Load && i >= 0:
			r.found[in.ID] = true
			r.reuse(in, all[i].access)
		case in.Op == Load:
			all, unseen = hold(all, now), slices.DeleteFunc(unseen, overlaps)
		case in.Op == Store:
			if last := find(unseen, now.place); last >= 0 {
				r.found[unseen[last].access.ID] = true
				unseen = slices.Delete(unseen, last, last+1)
			}
			all, unseen = hold(slices.DeleteFunc(all, overlaps), now), hold(unseen, now)
		default:
			all, unseen = slices.DeleteFunc(all, overlaps), slices.DeleteFunc(unseen, overlaps)
		}
	}
	return all
}

// reuse gives a load the number of the value that an earlier access moved, if it is known which.
func (r *redundancy) reuse(load, earlier *Instr) {
	switch {
	case earlier == nil:
	case earlier.Op == Load:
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
func synchronises(in *Instr) bool {
	return in.Op == Barrier || in.Op == Fence || in.Op.IsCollective() && in.Scope == Group || in.Op.IsAtomic() && in.Order != Relaxed
}

// overlap reports whether a compiler must allow for two places to have a byte in common.
func (r *redundancy) overlap(a, b held) bool {
	if a.base == b.base && a.index == b.index && a.scale == b.scale {
		return a.offset < b.offset+b.size && b.offset < a.offset+a.size
	}
	return r.mayShare(a.roots, b.roots)
}

func (r *redundancy) mayShare(a, b []*Instr) bool { return MayShare(a, b, r.restrict) }

// MayShare reports whether a compiler must allow for pointers with the given [Instr.Roots] to reach one object.
// With restrict, the kernel's parameters do not overlap.
func MayShare(a, b []*Instr, restrict bool) bool {
	for _, x := range a {
		for _, y := range b {
			if x == y || !x.Op.IsLeaf() || !y.Op.IsLeaf() || x.Op == Arg && y.Op == Arg && !restrict {
				return true
			}
		}
	}
	return false
}
