package analysis

// This file finds which values are used, needed and live.

import (
	"maps"
	"slices"

	"lanebook/internal/compiler/ir"
)

// Uses has, by Instr.ID, how many arguments of instructions are each value.
type Uses []int

// CountUses counts the uses of the values of f.
func CountUses(f *ir.Func) Uses {
	uses := make(Uses, f.NumInstrs)
	for in := range f.Instrs {
		for _, arg := range in.Args {
			uses[arg.ID]++
		}
	}
	return uses
}

// Any reports whether any instruction reads the value of in.
func (u Uses) Any(in *ir.Instr) bool { return u[in.ID] > 0 }

// Needed returns, by Instr.ID, whether each instruction is a root or computes a value for one.
func Needed(f *ir.Func, root func(*ir.Instr) bool) []bool {
	needed := make([]bool, f.NumInstrs)
	var mark func(*ir.Instr)
	mark = func(in *ir.Instr) {
		if !needed[in.ID] {
			needed[in.ID] = true
			for _, arg := range in.Args {
				mark(arg)
			}
		}
	}
	for in := range f.Instrs {
		if root(in) {
			mark(in)
		}
	}
	return needed
}

// Essential returns, by Instr.ID, whether hardware would execute each instruction.
// That leaves out run-time checks, zeroing, loop attributes, and what only they use.
func Essential(f *ir.Func) []bool {
	return Needed(f, func(in *ir.Instr) bool {
		return !in.Op.IsPure() && !in.Op.IsCheck() && in.Op != ir.Declare && in.Op != ir.Attribute && in.Op != ir.Panic
	})
}

// MostLive returns the greatest sum of the weights of the essential values that are live at one point.
// It is the usual backward data flow, repeated until the values that are live into each block stop changing.
func MostLive(f *ir.Func, weight func(*ir.Instr) int) (most int) {
	essential := Essential(f)
	entering := make([]map[*ir.Instr]bool, len(f.Blocks))
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			live, total := make(map[*ir.Instr]bool), 0
			use := func(in *ir.Instr) {
				if !live[in] && weight(in) > 0 {
					live[in] = true
					total += weight(in)
				}
			}
			for _, s := range b.Succs {
				for in := range entering[s.Index] {
					use(in)
				}
				for _, phi := range s.Phis() {
					if essential[phi.ID] {
						use(phi.Incoming(b))
					}
				}
			}
			for _, in := range slices.Backward(b.Instrs) {
				most = max(most, total)
				if live[in] {
					delete(live, in)
					total -= weight(in)
				}
				if essential[in.ID] && in.Op != ir.Phi {
					for _, arg := range in.Args {
						use(arg)
					}
				}
			}
			if !maps.Equal(live, entering[b.Index]) {
				entering[b.Index] = live
				changed = true
			}
		}
	}
	return most
}
