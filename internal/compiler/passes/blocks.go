package passes

// This file simplifies the control-flow graph.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// prune removes the blocks that cannot be reached.
func prune(b *ir.Builder) {
	k := b.Kernel
	reached := make(map[*ir.Block]bool, len(k.Blocks))
	var visit func(*ir.Block)
	visit = func(block *ir.Block) {
		if !reached[block] {
			reached[block] = true
			for _, s := range block.Succs {
				visit(s)
			}
		}
	}
	visit(k.Blocks[0])
	k.Blocks = slices.DeleteFunc(k.Blocks, func(block *ir.Block) bool {
		if !reached[block] {
			for _, s := range block.Succs {
				s.RemovePred(block)
			}
		}
		return !reached[block]
	})
}

// mergeBlocks joins blocks that always follow each other, and bypasses those that only jump.
func mergeBlocks(b *ir.Builder) {
	k := b.Kernel
	for _, block := range k.Blocks {
		for len(block.Succs) == 1 && len(block.Succs[0].Preds) == 1 {
			next := block.Succs[0]
			for _, phi := range next.Phis() {
				b.Replace(phi, phi.Args[0])
			}
			block.Instrs = block.Instrs[:len(block.Instrs)-1]
			next.MoveTail(len(next.Phis()), block)
			next.Instrs = nil
		}
	}
	for _, block := range k.Blocks {
		if len(block.Instrs) != 1 || len(block.Preds) != 1 || len(block.Succs) != 1 {
			continue
		}
		if from, to := block.Preds[0], block.Succs[0]; !slices.Contains(from.Succs, to) {
			from.Succs[slices.Index(from.Succs, block)] = to
			to.Preds[slices.Index(to.Preds, block)] = from
			block.Instrs = nil
		}
	}
	k.Blocks = slices.DeleteFunc(k.Blocks, func(block *ir.Block) bool { return block.Instrs == nil })
	b.Substitute()
	k.Arrange()
}
