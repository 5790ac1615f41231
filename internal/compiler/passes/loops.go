package passes

// This file gives loops their final shape, their places in the source and their order.

import (
	"cmp"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// addLatches gives every loop a single way back, at its end, where work-items that parted meet again.
func addLatches(b *ir.Builder) {
	for _, l := range b.Kernel.Loops {
		head := l.Header()
		back := slices.DeleteFunc(slices.Clone(head.Preds), func(p *ir.Block) bool { return !l.Contains(p) })
		if len(back) == 1 && back[0].Loop == l {
			continue
		}
		b.Locate(back[0].Terminator())
		latch := b.NewBlock()
		b.Block, latch.Preds = latch, back
		for _, phi := range head.Phis() {
			merged := b.Emit(ir.Phi, phi.Type)
			merged.Pos, merged.Text = phi.Pos, phi.Text
			for _, p := range back {
				merged.Args = append(merged.Args, phi.Incoming(p))
			}
		}
		for _, p := range back {
			head.RemovePred(p)
			p.Succs[slices.Index(p.Succs, head)] = latch
		}
		b.Jump(head, latch.Phis()...)
	}
	b.Kernel.Arrange()
	fold(b)
}

// describeLoops gives the loops their places in the source and their attributes.
func describeLoops(b *ir.Builder) {
	for _, l := range b.Kernel.Loops {
		head := l.Header()
		mark := head.Terminator()
		if i := slices.IndexFunc(head.Instrs, func(in *ir.Instr) bool { return in.Op == ir.Header }); i >= 0 {
			mark = head.Instrs[i]
		}
		l.Pos, l.Frame = mark.Pos, mark.Frame
	}
	b.Remove(func(in *ir.Instr) bool {
		if in.Op != ir.Attribute {
			return false
		}
		// Its own loop is gone if that could never go round.
		l := in.Block.Loop
		if at, ok := b.MeantFor[in]; l == nil || ok && (l.Pos != at || l.Frame != in.Frame) {
			return true
		}
		l.Attributes = append(l.Attributes, in)
		return false
	})
}

// sortLoops puts the loops in the order of the source as it would be after inlining, outer before inner.
func sortLoops(b *ir.Builder) {
	all := b.Kernel.Loops
	paths := make(map[*ir.Loop][]diag.Pos) // the calls that lead to each, and then its own place
	for _, l := range all {
		paths[l] = []diag.Pos{l.Pos}
		for f := l.Frame; f != nil; f = f.Caller {
			paths[l] = slices.Insert(paths[l], 0, f.Call)
		}
	}
	byPlace := func(p, q diag.Pos) int { return cmp.Or(p.Line-q.Line, p.Column-q.Column) }
	slices.SortStableFunc(all, func(l, m *ir.Loop) int { return slices.CompareFunc(paths[l], paths[m], byPlace) })

	b.Kernel.Loops = nil
	var add func(parent *ir.Loop)
	add = func(parent *ir.Loop) {
		for _, l := range all {
			if l.Parent == parent {
				b.Kernel.Loops = append(b.Kernel.Loops, l)
				add(l)
			}
		}
	}
	add(nil)
}
