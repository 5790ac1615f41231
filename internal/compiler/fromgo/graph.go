package fromgo

// This file makes and edits instructions and blocks.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

type leafKey struct {
	op  ir.Op
	typ ir.Type
	imm uint64
	v   *ir.Var
}

// newInstr returns an instruction that is in no block yet.
func (c *compiler) newInstr(op ir.Op, t ir.Type, args ...*ir.Instr) *ir.Instr {
	if c.k.NumInstrs > maxInstrs {
		c.fail(diag.Errorf(c.at, diag.KernelLanguage, "the kernel has over %d instructions once its calls are inlined", maxInstrs).
			Help("replace repeated calls by a loop, and copy large arrays element by element"))
	}
	in := &ir.Instr{ID: c.k.NumInstrs, Op: op, Type: t, Args: args, Pos: c.at, Text: c.text, Frame: c.act.callFrame()}
	c.k.NumInstrs++
	c.replaced = append(c.replaced, nil)
	return in
}

// leaf returns the one leaf with the given key. Leaves join the entry block when the kernel is finished.
func (c *compiler) leaf(key leafKey) *ir.Instr {
	in := c.leaves[key]
	if in == nil {
		in = c.newInstr(key.op, key.typ)
		in.Imm, in.Var, in.Text, in.Frame = key.imm, key.v, "", nil
		c.leaves[key] = in
	}
	return in
}

func (c *compiler) bits(t ir.Type, x uint64) *ir.Instr {
	return c.leaf(leafKey{op: ir.Const, typ: t, imm: t.Wrap(x)})
}

func (c *compiler) int(x int64) *ir.Instr { return c.bits(ir.I64, uint64(x)) }

func (c *compiler) float(t ir.Type, x float64) *ir.Instr { return c.bits(t, ir.FromFloat(t, x)) }

func (c *compiler) addr(v *ir.Var) *ir.Instr { return c.leaf(leafKey{op: ir.Addr, typ: ir.Ptr, v: v}) }

// emit appends an instruction to the current block.
func (c *compiler) emit(op ir.Op, t ir.Type, args ...*ir.Instr) *ir.Instr {
	in := c.newInstr(op, t, slices.Clone(args)...)
	in.Block = c.block
	c.block.Instrs = append(c.block.Instrs, in)
	return in
}

// op emits arithmetic whose type follows from its operands.
func (c *compiler) op(op ir.Op, args ...*ir.Instr) *ir.Instr {
	switch {
	case op.IsComparison():
		return c.emit(op, ir.Bool, args...)
	case op == ir.Select:
		return c.emit(op, args[1].Type, args...)
	case op.IsCheck():
		return c.emit(op, ir.Void, args...)
	}
	return c.emit(op, args[0].Type, args...)
}

func (c *compiler) convert(t ir.Type, x *ir.Instr) *ir.Instr {
	if x.Type == t {
		return x
	}
	return c.emit(ir.Convert, t, x)
}

// offset returns p + index*scale.
func (c *compiler) offset(p, index *ir.Instr, scale int64) *ir.Instr {
	if index.Op == ir.Const && index.Imm == 0 {
		return p
	}
	in := c.emit(ir.Offset, ir.Ptr, p, index)
	in.Imm = uint64(scale)
	return in
}

func (c *compiler) extract(from *ir.Instr, t ir.Type, i int) *ir.Instr {
	in := c.emit(ir.Extract, t, from)
	in.Imm = uint64(i)
	return in
}

func (c *compiler) newBlock() *ir.Block {
	b := &ir.Block{Index: len(c.k.Blocks)}
	c.k.Blocks = append(c.k.Blocks, b)
	return b
}

func link(from, to *ir.Block) {
	from.Succs = append(from.Succs, to)
	to.Preds = append(to.Preds, from)
}

// unlink removes from among the predecessors of to, and from its phis.
func unlink(from, to *ir.Block) {
	i := slices.Index(to.Preds, from)
	to.Preds = slices.Delete(to.Preds, i, i+1)
	for _, phi := range to.Phis() {
		phi.Args = slices.Delete(phi.Args, i, i+1)
	}
}

// moveSuccs gives the outgoing edges of one block to another.
func moveSuccs(from, to *ir.Block) {
	to.Succs, from.Succs = from.Succs, nil
	for _, s := range to.Succs {
		s.Preds[slices.Index(s.Preds, from)] = to
	}
}

// end terminates the current block with an instruction that has no successor.
func (c *compiler) end(op ir.Op, args ...*ir.Instr) *ir.Instr { return c.emit(op, ir.Void, args...) }

func (c *compiler) jump(to *ir.Block) {
	c.end(ir.Jump)
	link(c.block, to)
}

// branch terminates the current block, and returns two new ones.
func (c *compiler) branch(cond *ir.Instr) (yes, no *ir.Block) {
	yes, no = c.newBlock(), c.newBlock()
	c.end(ir.Branch, cond)
	link(c.block, yes)
	link(c.block, no)
	return yes, no
}

// A join is a block that merges a value from each of its predecessors.
type join struct {
	block *ir.Block
	phis  value
}

func (c *compiler) newJoin(parts []part) join {
	from := c.block
	c.block = c.newBlock()
	j := join{c.block, c.phis(parts)}
	c.block = from
	return j
}

func (c *compiler) phis(parts []part) value {
	x := make(value, len(parts))
	for i, p := range parts {
		x[i] = c.emit(ir.Phi, p.typ)
	}
	return x
}

// arrive terminates the current block with a jump that brings x to j.
func (c *compiler) arrive(j join, x value) {
	c.jump(j.block)
	for i, phi := range j.phis {
		phi.Args = append(phi.Args, x[i])
	}
}

// repeat emits a loop that counts from 0 up to n.
func (c *compiler) repeat(n *ir.Instr, body func(i *ir.Instr)) {
	head := c.newJoin([]part{{typ: ir.I64}})
	c.arrive(head, value{c.int(0)})
	c.block = head.block
	i := head.phis[0]
	c.emit(ir.Header, ir.Void)
	more, done := c.branch(c.op(ir.Lt, i, n))
	c.block = more
	body(i)
	c.arrive(head, value{c.op(ir.Add, i, c.int(1))})
	c.block = done
}

// replace makes every use of old a use of by, at the next call of substitute.
func (c *compiler) replace(old, by *ir.Instr) { c.replaced[old.ID] = by }

// current returns what now stands for in.
func (c *compiler) current(in *ir.Instr) *ir.Instr {
	for c.replaced[in.ID] != nil {
		in = c.replaced[in.ID]
	}
	return in
}

func (c *compiler) updateArgs(in *ir.Instr) {
	for i, arg := range in.Args {
		in.Args[i] = c.current(arg)
	}
}

// substitute carries out the replacements, and deletes what was replaced.
func (c *compiler) substitute() {
	c.remove(func(in *ir.Instr) bool {
		c.updateArgs(in)
		return c.replaced[in.ID] != nil
	})
}

// remove deletes the instructions for which dead is true, and reports whether there were any.
func (c *compiler) remove(dead func(*ir.Instr) bool) (changed bool) {
	for _, b := range c.k.Blocks {
		n := len(b.Instrs)
		b.Instrs = slices.DeleteFunc(b.Instrs, dead)
		changed = changed || len(b.Instrs) != n
	}
	return changed
}

// locate makes in the origin of further instructions and refusals.
func (c *compiler) locate(in *ir.Instr) {
	c.at, c.text, c.act = in.Pos, in.Text, &activation{frame: in.Frame}
}
