package fromgo

// This file brings a simplified kernel into its final form.

import (
	"cmp"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

func (c *compiler) finish() {
	for in := range c.k.Instrs {
		c.settle(in)
	}
	c.checkCaptures()
	c.addLatches()
	c.k.Vars = c.liveVars()
	c.checkEscapes()
	c.describeLoops()
	c.remove(func(in *ir.Instr) bool {
		return in.Op == ir.Reserve || in.Op == ir.Renew || in.Op == ir.Header || in.Op == ir.Steer
	})
	c.sweep()
	c.placeLeaves()
	c.measureCaptures()
	c.placeVars()

	c.k.NumInstrs = 0
	for in := range c.k.Instrs {
		in.ID = c.k.NumInstrs
		c.k.NumInstrs++
	}
}

// liveVars returns the variables that the kernel mentions, and those linked from them.
func (c *compiler) liveVars() []*ir.Var {
	var vars []*ir.Var
	seen := map[*ir.Var]bool{nil: true}
	var add func(*ir.Var)
	add = func(v *ir.Var) {
		if !seen[v] {
			seen[v], vars = true, append(vars, v)
			for _, l := range v.Links {
				add(l.Var)
			}
		}
	}
	for in := range c.k.Instrs {
		if in.Op != ir.Reserve || in.Var.Space == ir.Local {
			add(in.Var)
		}
		for _, arg := range in.Args {
			add(arg.Var)
		}
	}
	return vars
}

// addLatches gives every loop a single way back, at its end, where work-items that parted meet again.
func (c *compiler) addLatches() {
	for _, l := range c.k.Loops {
		head := l.Header()
		var back []*ir.Block
		for _, p := range head.Preds {
			if l.Contains(p) {
				back = append(back, p)
			}
		}
		if len(back) == 1 && back[0].Loop == l {
			continue
		}
		c.locate(back[0].Terminator())
		c.block = c.newBlock()
		var merged value
		for _, phi := range head.Phis() {
			in := c.emit(ir.Phi, phi.Type)
			in.Pos, in.Text = phi.Pos, phi.Text
			for _, p := range back {
				in.Args = append(in.Args, phi.Args[slices.Index(head.Preds, p)])
			}
			merged = append(merged, in)
		}
		for _, p := range back {
			unlink(p, head)
			p.Succs[slices.Index(p.Succs, head)] = c.block
		}
		c.block.Preds = back
		c.arrive(join{head, head.Phis()}, merged)
	}
	c.k.Arrange()
	c.fold()
}

// describeLoops gives the loops their places in the source and their attributes, and sorts them.
func (c *compiler) describeLoops() {
	for _, l := range c.k.Loops {
		mark := l.Header().Terminator()
		if i := slices.IndexFunc(l.Header().Instrs, func(in *ir.Instr) bool { return in.Op == ir.Header }); i >= 0 {
			mark = l.Header().Instrs[i]
		}
		l.Pos, l.Frame = mark.Pos, mark.Frame
	}
	c.remove(func(in *ir.Instr) bool {
		if in.Op != ir.Attribute {
			return false
		}
		// Its own loop is gone if that could never go round.
		l := in.Block.Loop
		if at, ok := c.attributes[in]; l == nil || ok && (l.Pos != at || l.Frame != in.Frame) {
			return true
		}
		l.Attributes = append(l.Attributes, in)
		return false
	})

	paths := make(map[*ir.Loop][]diag.Pos)
	for _, l := range c.k.Loops {
		path := []diag.Pos{l.Pos}
		for f := l.Frame; f != nil; f = f.Caller {
			path = append(path, f.Call)
		}
		slices.Reverse(path)
		paths[l] = path
	}
	all := c.k.Loops
	slices.SortStableFunc(all, func(a, b *ir.Loop) int {
		return slices.CompareFunc(paths[a], paths[b], func(p, q diag.Pos) int { return cmp.Or(p.Line-q.Line, p.Column-q.Column) })
	})
	c.k.Loops = nil
	var add func(parent *ir.Loop)
	add = func(parent *ir.Loop) {
		for _, l := range all {
			if l.Parent == parent {
				c.k.Loops = append(c.k.Loops, l)
				add(l)
			}
		}
	}
	add(nil)
}

// placeLeaves puts the leaves that are used in the entry block, and drops the other params.
func (c *compiler) placeLeaves() {
	entry := c.k.Blocks[0]
	var leaves []*ir.Instr
	var params []*ir.Param
	for in := range c.k.Instrs {
		for _, arg := range in.Args {
			if !arg.Op.IsLeaf() || arg.Block != nil {
				continue
			}
			arg.Block, leaves = entry, append(leaves, arg)
			if arg.Op == ir.Arg {
				params = append(params, c.k.Params[arg.Imm])
				arg.Imm = uint64(len(params) - 1)
			}
		}
	}
	entry.Instrs, c.k.Params = append(leaves, entry.Instrs...), params
}

// measureCaptures adds up the host's variables that the kernel uses. C++ would pass each whole, however little of it is read.
func (c *compiler) measureCaptures() {
	used := make(map[*ir.Var]bool)
	for _, v := range c.k.Vars {
		used[v] = true
	}
	for key, leaf := range c.params {
		used[key.v] = used[key.v] || leaf.Block != nil
	}
	for v, ok := range used {
		if ok && c.captures[v] != nil {
			c.k.CapturedBytes += v.Size
		}
	}
}

// placeVars numbers the variables, and lays out local memory with the most aligned first.
func (c *compiler) placeVars() {
	align := func(v *ir.Var) int64 {
		if v.Size >= 16 {
			return 16
		}
		return max(1, v.Size&-v.Size)
	}
	var locals []*ir.Var
	for i, v := range c.k.Vars {
		v.Index = i
		if v.Space == ir.Local {
			locals = append(locals, v)
		}
	}
	slices.SortStableFunc(locals, func(a, b *ir.Var) int { return int(align(b) - align(a)) })
	var next int64
	for _, v := range locals {
		v.Base = (next + align(v) - 1) / align(v) * align(v)
		next = v.Base + v.Size
	}
}
