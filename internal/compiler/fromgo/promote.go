package fromgo

// This file moves private variables from memory to registers, scalar by scalar, following
// Braun et al., "Simple and Efficient Construction of Static Single Assignment Form".

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A slot is one scalar of a private variable.
type slot struct {
	v      *ir.Var
	offset int64
	typ    ir.Type
}

// A promotion holds what is known of the slots at the end of each block.
type promotion struct {
	*compiler
	declared map[declaration]bool
	stored   map[slotAt]*ir.Instr
	entering map[slotAt]*ir.Instr
	phis     []*ir.Instr
}

type declaration struct {
	v *ir.Var
	b *ir.Block
}

type slotAt struct {
	slot
	b *ir.Block
}

// privateVar returns the private variable into which p points by Offset instructions alone, or nil.
func privateVar(p *ir.Instr) (v *ir.Var, offset int64, exact bool) {
	root, offset, exact := p.Root()
	if root.Op != ir.Addr || root.Var.Space != ir.Private {
		return nil, 0, false
	}
	return root.Var, offset, exact
}

// promotable returns the private variables that are only loaded and stored, at constant offsets.
func (c *compiler) promotable() map[*ir.Var]bool {
	vars, pinned := make(map[*ir.Var]bool), make(map[*ir.Var]bool)
	for in := range c.k.Instrs {
		if in.Op == ir.Declare {
			vars[in.Var] = true
		}
		for i, arg := range in.Args {
			if v, _, exact := privateVar(arg); v != nil && (!exact || i > 0 || in.Op != ir.Load && in.Op != ir.Store && in.Op != ir.Offset) {
				pinned[v] = true
			}
		}
	}
	for v := range pinned {
		delete(vars, v)
	}
	return vars
}

// promote reports whether there was anything to promote.
func (c *compiler) promote() bool {
	vars := c.promotable()
	if len(vars) == 0 {
		return false
	}
	p := &promotion{c, make(map[declaration]bool), make(map[slotAt]*ir.Instr), make(map[slotAt]*ir.Instr), nil}

	// First settle the loads that their own block decides, and learn how each block ends.
	type load struct {
		in   *ir.Instr
		from slotAt
	}
	var open []load
	read := func(in *ir.Instr, s slot) {
		if x := p.atEnd(slotAt{s, in.Block}); x != nil {
			c.replace(in, x)
		} else {
			open = append(open, load{in, slotAt{s, in.Block}})
		}
	}
	gone := make(map[*ir.Instr]bool)
	for in := range c.k.Instrs {
		switch in.Op {
		case ir.Declare, ir.Renew:
			if gone[in] = vars[in.Var]; gone[in] && in.Op == ir.Declare {
				p.declared[declaration{in.Var, in.Block}] = true // before every store in its block
			}
		case ir.Store:
			if v, offset, _ := privateVar(in.Args[0]); vars[v] {
				for i, x := range in.Args[1:] {
					p.stored[slotAt{slot{v, offset + int64(i*x.Type.Size()), x.Type}, in.Block}] = x
				}
				gone[in] = true
			}
		case ir.Load:
			if v, offset, _ := privateVar(in.Args[0]); vars[v] {
				read(in, slot{v, offset, in.Type})
			}
		case ir.Extract: // it follows its load directly
			if in.Args[0].Op == ir.Load {
				if v, offset, _ := privateVar(in.Args[0].Args[0]); vars[v] {
					read(in, slot{v, offset + int64(in.Imm)*int64(in.Type.Size()), in.Type})
				}
			}
		}
	}
	for _, l := range open {
		c.locate(l.in)
		c.replace(l.in, p.atStart(l.from))
	}
	for _, phi := range p.phis {
		phi.Block.Instrs = slices.Insert(phi.Block.Instrs, 0, phi)
	}
	c.remove(func(in *ir.Instr) bool { return gone[in] })
	c.substitute()
	return true
}

// atEnd returns the value that a block has so far given to a slot, or nil.
func (p *promotion) atEnd(s slotAt) *ir.Instr {
	if x := p.stored[s]; x != nil {
		return x
	}
	if p.declared[declaration{s.v, s.b}] {
		return p.bits(s.typ, 0)
	}
	return nil
}

// atStart returns the value that a slot has on entry to a block.
func (p *promotion) atStart(s slotAt) *ir.Instr {
	if x := p.entering[s]; x != nil {
		return x
	}
	from := func(pred *ir.Block) *ir.Instr {
		if x := p.atEnd(slotAt{s.slot, pred}); x != nil {
			return x
		}
		return p.atStart(slotAt{s.slot, pred})
	}
	switch len(s.b.Preds) {
	case 0:
		return p.bits(s.typ, 0)
	case 1:
		p.entering[s] = from(s.b.Preds[0])
	default:
		phi := p.newInstr(ir.Phi, s.typ)
		phi.Block, phi.Pos, phi.Text = s.b, s.v.Pos, s.v.Name+s.v.Layout.Path(s.offset)
		p.entering[s], p.phis = phi, append(p.phis, phi)
		for _, pred := range s.b.Preds {
			phi.Args = append(phi.Args, from(pred))
		}
	}
	return p.entering[s]
}
