package fpga

// This file turns branches into conditions.

import "lanebook/internal/compiler/ir"

// A guard is the condition under which a block runs, within one iteration of its loop.
// It remembers how it came about, so that the arms of a branch join to what was there before.
type guard struct {
	value *node

	parent, sibling *guard // of one arm of a branch
	cond            *node  // what that adds to its parent

	terms []*guard // of a join that did not come out whole
}

func (g *graph) always() *guard { return &guard{value: g.truth(true)} }

// split returns the guards of a branch's two arms.
func (g *graph) split(whole *guard, cond *node) (yes, no *guard) {
	arm := func(cond *node) *guard {
		return &guard{value: g.binary(ir.And, ir.Bool, whole.value, cond), parent: whole, cond: cond}
	}
	yes, no = arm(cond), arm(g.unary(ir.Not, ir.Bool, cond))
	yes.sibling, no.sibling = no, yes
	return yes, no
}

// maxTerms bounds the parts that a guard remembers. Beyond it joins are still right, but cost a few gates.
const maxTerms = 64

// join returns the guard of a block that is reached under any of the given ones.
func (g *graph) join(guards []*guard) *guard {
	if len(guards) == 1 {
		return guards[0]
	}
	var order []*guard
	present := make(map[*guard]bool)
	var insert func(*guard)
	insert = func(t *guard) {
		for _, part := range t.terms {
			insert(part)
		}
		switch {
		case t.terms != nil:
		case present[t.sibling]:
			delete(present, t.sibling)
			insert(t.parent)
		default:
			present[t], order = true, append(order, t)
		}
	}
	for _, t := range guards {
		insert(t)
	}
	joined := &guard{value: g.truth(false)}
	for _, t := range order {
		if present[t] {
			delete(present, t)
			joined.terms, joined.value = append(joined.terms, t), g.binary(ir.Or, ir.Bool, joined.value, t.value)
		}
	}
	switch {
	case len(joined.terms) == 1:
		return joined.terms[0]
	case len(joined.terms) > maxTerms:
		joined.terms = nil
	}
	return joined
}

// given returns the condition of t where whole is known to hold.
func (t *guard) given(whole *guard) *node {
	if t.parent == whole {
		return t.cond
	}
	return t.value
}

// covers reports whether t is known to hold wherever inner does.
func (t *guard) covers(inner *guard) bool {
	for n := 0; inner != nil && n < maxTerms; inner, n = inner.parent, n+1 {
		if inner == t {
			return true
		}
	}
	return t.value.is(1)
}
