package typecheck

// This file finds generic code that would be instantiated without end, such as a func F[T] that calls F[[]T].
// Package types looks for that only in a package without errors, and a unit has the errors that a notebook allows.
//
// In a graph of type parameters, an edge leads from each one to those whose arguments mention it. An edge grows if
// the argument is more than the parameter itself. Instantiation is endless if a growing edge lies on a cycle.

import (
	"go/token"
	"go/types"
)

// A flowGraph leads from each type parameter to those whose arguments mention it.
type flowGraph map[*types.TypeParam][]*types.TypeParam

// endlessInstantiation returns the place of an instantiation that leads to ever larger type arguments, if there is one.
func endlessInstantiation(info *types.Info) token.Pos {
	flows := flowGraph{}
	type growth struct {
		pos      token.Pos
		from, to *types.TypeParam
	}
	var growths []growth
	for id, instance := range info.Instances {
		generic, ok := info.Uses[id].Type().(interface{ TypeParams() *types.TypeParamList })
		for i := 0; ok && i < generic.TypeParams().Len(); i++ {
			to, arg := generic.TypeParams().At(i), types.Unalias(instance.TypeArgs.At(i))
			eachPart(arg, func(part types.Type) {
				if from, ok := part.(*types.TypeParam); ok {
					flows[from] = append(flows[from], to)
					if part != arg {
						growths = append(growths, growth{id.Pos(), from, to})
					}
				}
			})
		}
	}
	for _, obj := range info.Defs { // a method is instantiated with its type
		if fn, ok := obj.(*types.Func); ok && fn.Signature().RecvTypeParams().Len() > 0 {
			eachNamed(fn.Signature().Recv().Type(), func(n *types.Named) {
				for i := range n.TypeParams().Len() {
					from := n.TypeParams().At(i)
					flows[from] = append(flows[from], fn.Signature().RecvTypeParams().At(i))
				}
			})
		}
	}
	first := token.NoPos
	for _, g := range growths {
		if (!first.IsValid() || g.pos < first) && flows.reaches(g.to, g.from, map[*types.TypeParam]bool{}) {
			first = g.pos
		}
	}
	return first
}

func (flows flowGraph) reaches(from, to *types.TypeParam, seen map[*types.TypeParam]bool) bool {
	seen[from] = true
	for _, next := range flows[from] {
		if !seen[next] {
			flows.reaches(next, to, seen)
		}
	}
	return seen[to]
}
