package fpga

// This file turns branches into predicates, which is known as if-conversion.
//
// Hardware runs both arms of a branch. Each arm's predicate is the one before the branch, and the condition or its
// negation. Where control joins, the predicates are joined by or, but two arms of one branch cancel to their parent.

import "lanebook/internal/compiler/ir"

// A predicate is the condition under which a block runs, within one iteration of its loop.
type predicate struct {
	value *node

	parent, sibling *predicate // of one arm of a branch
	cond            *node      // what that arm adds to its parent

	terms []*predicate // of a join whose arms did not all cancel
}

func (g *graph) always() *predicate { return &predicate{value: g.number(ir.Bool, 1)} }

// split returns the predicates of a branch's two arms.
func (g *graph) split(whole *predicate, cond *node) (yes, no *predicate) {
	arm := func(cond *node) *predicate {
		return &predicate{value: g.binary(ir.And, ir.Bool, whole.value, cond), parent: whole, cond: cond}
	}
	yes = arm(cond)
	no = arm(g.unary(ir.Not, ir.Bool, cond))
	yes.sibling = no
	no.sibling = yes
	return yes, no
}

// maxPredicateTerms bounds the parts of a predicate that are followed. Beyond it, a join costs a few more gates.
const maxPredicateTerms = 64

// join returns the predicate under which any of the flows happens.
func (g *graph) join(flows []flow) *predicate {
	if len(flows) == 1 {
		return flows[0].predicate
	}
	var order []*predicate
	present := make(map[*predicate]bool)
	var insert func(*predicate)
	insert = func(p *predicate) {
		switch {
		case p.terms != nil:
			for _, term := range p.terms {
				insert(term)
			}
		case present[p.sibling]:
			delete(present, p.sibling)
			insert(p.parent)
		default:
			present[p] = true
			order = append(order, p)
		}
	}
	for _, f := range flows {
		insert(f.predicate)
	}

	joined := &predicate{value: g.number(ir.Bool, 0)}
	for _, p := range order {
		if present[p] {
			delete(present, p)
			joined.terms = append(joined.terms, p)
			joined.value = g.binary(ir.Or, ir.Bool, joined.value, p.value)
		}
	}
	if len(joined.terms) == 1 {
		return joined.terms[0]
	}
	if len(joined.terms) > maxPredicateTerms {
		joined.terms = nil
	}
	return joined
}

// given returns the condition of p where whole is known to hold. With a nil whole, nothing is known.
func (p *predicate) given(whole *predicate) *node {
	if whole != nil && p.parent == whole {
		return p.cond
	}
	return p.value
}

// implies reports whether outer is known to hold wherever p does.
func (p *predicate) implies(outer *predicate) bool {
	for n := 0; p != nil && n < maxPredicateTerms; n++ {
		if p == outer {
			return true
		}
		p = p.parent
	}
	return outer.value.is(1)
}
