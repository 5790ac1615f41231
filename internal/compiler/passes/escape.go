package passes

// This file refuses what would go wrong because each variable has one place in memory.

import (
	"lanebook/internal/compiler/ir"
)

// checkCaptures refuses assignments to the copies of captured variables.
// The engine catches those through pointers that are chosen at run time.
func checkCaptures(b *ir.Builder) {
	for in := range b.Kernel.Instrs {
		if !in.Op.Writes() {
			continue
		}
		if v, _, _ := variable(in.Args[0], ir.Constant); v != nil {
			b.Locate(in)
			b.Fail(v.Assigned(in.Pos))
		}
	}
}

// checkEscapes refuses a pointer to a variable that outlives the iteration which declared it.
// Go would make a new variable each time, and a kernel has no heap.
func checkEscapes(b *ir.Builder) {
	home := make(map[*ir.Var]*ir.Block) // where each private variable begins its lives
	for in := range b.Kernel.Instrs {
		if in.Op == ir.Declare || in.Op == ir.Renew {
			home[in.Var] = in.Block
		}
	}
	for _, v := range b.Kernel.Vars {
		if block := home[v]; block != nil && block.Loop != nil {
			checkEscape(b, v, home)
		}
	}
}

// checkEscape follows the values that may point to v, and the variables that may hold them, until it finds no more.
func checkEscape(b *ir.Builder, v *ir.Var, home map[*ir.Var]*ir.Block) {
	escape := func(in *ir.Instr) {
		b.Locate(in)
		b.Pos = v.Pos
		b.Refuse("keeping a pointer to a variable from one iteration to the next, since they cannot allocate",
			"declare an array before the loop, and point into that")
	}
	points := map[*ir.Instr]bool{b.Addr(v): true} // the values that may point to v
	holds := make(map[*ir.Var]bool)               // the variables that may hold such a value
	for grew := true; grew; {
		n := len(points) + len(holds)
		for in := range b.Kernel.Instrs {
			switch in.Op {
			case ir.Offset, ir.Select, ir.Phi:
				for i, arg := range in.Args {
					if !points[arg] {
						continue
					}
					points[in] = true
					if in.Op == ir.Phi && in.Block.Preds[i].Index >= in.Block.Index && in.Block.Loop.Contains(home[v]) {
						escape(in)
					}
				}
			case ir.Store, ir.AtomicStore, ir.AtomicExchange, ir.AtomicCAS:
				if points[in.Last()] {
					w, _, _ := variable(in.Args[0], ir.Private)
					if w == nil || !home[v].Loop.Contains(home[w]) {
						escape(in)
					}
					holds[w] = true
				}
			case ir.Load:
				root, _, _ := in.Args[0].Root()
				if in.Type == ir.Ptr && (holds[root.Var] || !root.Op.IsLeaf() && len(holds) > 0) {
					points[in] = true
				}
			}
		}
		grew = len(points)+len(holds) > n
	}
}
