package passes

// This file gives values and variables their final places and numbers.

import (
	"maps"
	"slices"

	"lanebook/internal/compiler/ir"
)

// LiveVars returns the variables that the kernel mentions, and those linked from them.
func LiveVars(k *ir.Kernel) []*ir.Var {
	var vars []*ir.Var
	seen := map[*ir.Var]bool{nil: true}
	var add func(*ir.Var)
	add = func(v *ir.Var) {
		if seen[v] {
			return
		}
		seen[v] = true
		vars = append(vars, v)
		if v.Space == ir.Constant {
			for _, l := range k.Data[v].Links {
				add(l.Var)
			}
		}
	}
	for in := range k.Instrs {
		if in.Op != ir.Reserve || in.Var.Space == ir.Local {
			add(in.Var)
		}
		for _, arg := range in.Args {
			add(arg.Var)
		}
	}
	return vars
}

// dropMarks removes the instructions that only told the compiler something, and what only they used.
func dropMarks(b *ir.Builder) {
	b.Remove(func(in *ir.Instr) bool {
		return in.Op == ir.Reserve || in.Op == ir.Renew || in.Op == ir.Header || in.Op == ir.Steer || in.Op == ir.Watch
	})
	sweep(b)
}

// placeLeaves puts the leaves that are used in the entry block, and drops the other parameters.
func placeLeaves(b *ir.Builder) {
	k := b.Kernel
	entry := k.Blocks[0]
	var leaves []*ir.Instr
	var args []*ir.Argument
	for in := range k.Instrs {
		for _, leaf := range in.Args {
			if !leaf.Op.IsLeaf() || leaf.Block != nil {
				continue
			}
			leaf.Block = entry
			leaves = append(leaves, leaf)
			if leaf.Op == ir.Arg {
				args = append(args, k.Args[leaf.Imm])
				k.Params = append(k.Params, k.Args[leaf.Imm].Param)
				leaf.Imm = uint64(len(args) - 1)
			}
		}
	}
	entry.Instrs = append(leaves, entry.Instrs...)
	k.Args = args
}

// placeVars numbers the variables, and lays out local memory with the most aligned first.
func placeVars(b *ir.Builder) {
	k := b.Kernel
	var locals []*ir.Var
	for i, v := range k.Vars {
		v.Index = i
		if v.Space == ir.Local {
			locals, v.Granule = append(locals, v), v.Layout.Smallest()
		}
	}
	for in := range k.Instrs { // a store may be of another type than the variable's
		if !in.Op.Writes() {
			continue
		}
		for _, root := range in.Args[0].Roots() {
			for _, v := range locals {
				if root.Var == v || k.Shape.CUDA && root.Op != ir.Addr && root.Op != ir.Arg && root.Op != ir.Const {
					v.Granule = min(v.Granule, in.Width())
				}
			}
		}
	}
	maps.DeleteFunc(k.Data, func(v *ir.Var, _ *ir.Data) bool { return v.Index >= len(k.Vars) || k.Vars[v.Index] != v })

	slices.SortStableFunc(locals, func(v, w *ir.Var) int { return int(alignment(w) - alignment(v)) })
	var next int64
	for _, v := range locals {
		align := alignment(v)
		v.Base = (next + align - 1) / align * align
		next = v.Base + v.Size
	}
}

// alignment is that of the widest access that could be meant for v.
func alignment(v *ir.Var) int64 {
	if v.Size >= 16 {
		return 16
	}
	return max(1, v.Size&-v.Size)
}

// renumber gives the instructions ids without gaps, in order.
func renumber(b *ir.Builder) {
	k := b.Kernel
	k.NumInstrs = 0
	for in := range k.Instrs {
		in.ID = k.NumInstrs
		k.NumInstrs++
	}
}
