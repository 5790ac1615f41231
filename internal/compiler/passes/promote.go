package passes

// This file moves private variables from memory to registers, scalar by scalar, following
// Braun et al., "Simple and Efficient Construction of Static Single Assignment Form".
//
// A first walk settles the loads that their own block decides, and learns how each block ends.
// Each other load then asks its block's predecessors, and gets a phi where there are several.

import (
	"maps"
	"slices"

	"lanebook/internal/compiler/ir"
)

// A slot is one scalar of a private variable, in one block.
type slot struct {
	v      *ir.Var
	offset int64
	typ    ir.Type
	block  *ir.Block
}

// A promotion holds what is known of the slots.
type promotion struct {
	*ir.Builder
	declared map[slot]bool      // by variable and block alone
	stored   map[slot]*ir.Instr // the last value that the block gives it
	entering map[slot]*ir.Instr
	phis     []*ir.Instr
}

// variable returns the variable in a space into which p points by Offset instructions alone, or nil.
// exact says whether offset is all that they add.
func variable(p *ir.Instr, space ir.Space) (v *ir.Var, offset int64, exact bool) {
	root, offset, exact := p.Root()
	if root.Op != ir.Addr || root.Var.Space != space {
		return nil, 0, false
	}
	return root.Var, offset, exact
}

// promotable returns the private variables that are only loaded and stored, at constant offsets, and each byte as one type.
func promotable(f *ir.Func) map[*ir.Var]bool {
	vars, pinned := make(map[*ir.Var]bool), make(map[*ir.Var]bool)
	owners := make(map[slot]slot)
	for in := range f.Instrs {
		if in.Op == ir.Declare {
			vars[in.Var] = true
		}
		if in.Op.IsAccess() {
			if v, offset, exact := variable(in.Args[0], ir.Private); exact && !pinned[v] {
				pinned[v] = !claim(owners, in, v, offset)
			}
		}
		addresses := in.Op == ir.Load || in.Op == ir.Store || in.Op == ir.Offset
		for i, arg := range in.Args {
			if v, _, exact := variable(arg, ir.Private); !exact || i > 0 || !addresses {
				pinned[v] = true
			}
		}
	}
	maps.DeleteFunc(vars, func(v *ir.Var, _ bool) bool { return pinned[v] })
	return vars
}

// claim notes in owners the scalar to which each byte of an access belongs, and reports whether none had another.
func claim(owners map[slot]slot, access *ir.Instr, v *ir.Var, offset int64) bool {
	elem, _ := access.Accessed()
	size := int64(elem.Size())
	if offset == 0 && access.Width() == v.Size && v.Layout == nil { // a register
		return true
	}
	for i := range access.Width() {
		at, own := slot{v: v, offset: offset + i}, slot{v: v, offset: offset + i/size*size, typ: elem}
		if other, ok := owners[at]; ok && other != own || at.offset < 0 || at.offset >= v.Size {
			return false
		}
		owners[at] = own
	}
	return true
}

// promote reports whether there was anything to promote.
func promote(b *ir.Builder) bool {
	vars := promotable(b.Kernel.Func)
	if len(vars) == 0 {
		return false
	}
	p := &promotion{b, make(map[slot]bool), make(map[slot]*ir.Instr), make(map[slot]*ir.Instr), nil}

	// element returns the slot of element i, of type t, that an access moves.
	element := func(access *ir.Instr, i int, t ir.Type) slot {
		v, offset, _ := variable(access.Args[0], ir.Private)
		return slot{v, offset + int64(i*t.Size()), t, access.Block}
	}
	type load struct {
		in   *ir.Instr
		from slot
	}
	var open []load
	read := func(in *ir.Instr, s slot) {
		if x := p.atEnd(s); x != nil {
			b.Replace(in, x)
		} else if vars[s.v] {
			open = append(open, load{in, s})
		}
	}
	gone := make(map[*ir.Instr]bool)
	for in := range b.Kernel.Instrs {
		switch {
		case in.Op == ir.Renew && vars[in.Var]:
			gone[in] = true
		case in.Op == ir.Declare && vars[in.Var]:
			gone[in] = true
			p.declared[slot{v: in.Var, block: in.Block}] = true // before every store in its block
		case in.Op == ir.Store:
			for i, x := range in.Args[1:] {
				if s := element(in, i, x.Type); vars[s.v] {
					p.stored[s] = x
					gone[in] = true
				}
			}
		case in.Op == ir.Load:
			read(in, element(in, 0, in.Type))
		case in.Op == ir.Extract && in.Args[0].Op == ir.Load: // it follows its load directly
			read(in, element(in.Args[0], int(in.Imm), in.Type))
		}
	}

	for _, l := range open {
		b.Locate(l.in)
		b.Replace(l.in, p.atStart(l.from))
	}
	for _, phi := range p.phis {
		phi.Block.Instrs = slices.Insert(phi.Block.Instrs, 0, phi)
	}
	b.Remove(func(in *ir.Instr) bool { return gone[in] })
	b.Substitute()
	return true
}

// atEnd returns the value that a block has so far given to a slot, or nil.
func (p *promotion) atEnd(s slot) *ir.Instr {
	if x := p.stored[s]; x != nil {
		return x
	}
	if p.declared[slot{v: s.v, block: s.block}] {
		return p.Const(s.typ, 0)
	}
	return nil
}

// atStart returns the value that a slot has on entry to its block.
func (p *promotion) atStart(s slot) *ir.Instr {
	if x := p.entering[s]; x != nil {
		return x
	}
	from := func(pred *ir.Block) *ir.Instr {
		earlier := slot{s.v, s.offset, s.typ, pred}
		if x := p.atEnd(earlier); x != nil {
			return x
		}
		return p.atStart(earlier)
	}
	switch preds := s.block.Preds; len(preds) {
	case 0:
		return p.Const(s.typ, 0)
	case 1:
		p.entering[s] = from(preds[0])
	default:
		phi := p.NewInstr(ir.Phi, s.typ)
		phi.Block, phi.Pos = s.block, s.v.Pos
		phi.Text = s.v.Name + s.v.Layout.Path(s.offset)
		p.entering[s] = phi // before its arguments, which may lead back to it
		p.phis = append(p.phis, phi)
		for _, pred := range preds {
			phi.Args = append(phi.Args, from(pred))
		}
	}
	return p.entering[s]
}
