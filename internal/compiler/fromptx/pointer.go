package fromptx

// This file turns the integers that are used as addresses into pointers.
//
// An integer is plain if it is surely a pointer's address plus what no address has a part in. Such a one is rebuilt
// as offsets, phis and selects of pointers, whose roots the later stages can see. Any other stays an integer that
// becomes a pointer when it is used. That gives the same results, but the checks must then allow for any object.
//
// An address of shared memory has 32 bits, in a window of its own. Each variable has a fixed part of that.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/passes"
)

// A windowKind says what a Window does with an address.
type windowKind uint64

const (
	toWindow windowKind = iota
	fromWindow

	// These give 1 if a generic address is in that space, and otherwise 0.
	isShared
	isLocal
	isGlobal
)

// windowBytes is each variable's part of the window, which is over twice what any can have.
const windowBytes = 1 << 20

func (c *compiler) window(x *ir.Instr, kind windowKind) *ir.Instr {
	in := c.Op(ir.Window, x)
	in.Imm = uint64(kind)
	return in
}

// carries reports whether in passes an address on unchanged.
func carries(in *ir.Instr) bool {
	return in.Op == ir.Window && in.Imm <= uint64(fromWindow) ||
		in.Op == ir.Convert && in.Type.Integer() && in.Args[0].Type.Integer() && in.Type.Size() >= 4
}

// merged returns the values among which a phi or a select chooses.
func merged(in *ir.Instr) []*ir.Instr {
	switch in.Op {
	case ir.Phi:
		return in.Args
	case ir.Select:
		return in.Args[1:]
	}
	return nil
}

// classify returns, by Instr.ID, whether an address has a part in each value, and whether each is plain.
func classify(k *ir.Kernel) (tainted, plain []bool) {
	tainted = make([]bool, k.NumInstrs)
	isTainted := func(x *ir.Instr) bool { return tainted[x.ID] }
	settle(k, func(in *ir.Instr) bool {
		keeps := carries(in) || merged(in) != nil || in.Op.Unit() == ir.Adder || in.Op.Unit() == ir.Logic || in.Op == ir.Not
		was := tainted[in.ID]
		tainted[in.ID] = in.Op == ir.Address || keeps && slices.ContainsFunc(in.Args, isTainted)
		return tainted[in.ID] != was
	})
	plain = slices.Clone(tainted)
	spoils := func(x *ir.Instr) bool { return !plain[x.ID] && (x.Op != ir.Const || x.Imm != 0) }
	settle(k, func(in *ir.Instr) bool {
		if !plain[in.ID] || in.Op == ir.Address {
			return false
		}
		x, y := in.Args[0], in.Last()
		plain[in.ID] = carries(in) && plain[x.ID] ||
			(in.Op == ir.Add || in.Op == ir.Sub) && plain[x.ID] && !tainted[y.ID] ||
			in.Op == ir.Add && plain[y.ID] && !tainted[x.ID] ||
			merged(in) != nil && !slices.ContainsFunc(merged(in), spoils)
		return !plain[in.ID]
	})
	return tainted, plain
}

// settle calls update for each instruction, until it reports no change for any.
func settle(k *ir.Kernel, update func(*ir.Instr) bool) {
	for changed := true; changed; {
		changed = false
		for in := range k.Instrs {
			changed = update(in) || changed
		}
	}
}

// rewrite calls emit for each instruction, with the builder set to put what it emits before that one.
// If emit returns a value, that replaces it. rewrite reports whether any did.
func rewrite(b *ir.Builder, emit func(in *ir.Instr) *ir.Instr) (changed bool) {
	for _, block := range b.Kernel.Blocks {
		old := block.Instrs
		b.Block, block.Instrs = block, make([]*ir.Instr, 0, len(old))
		for _, in := range old {
			b.Locate(in)
			if by := emit(in); by != nil {
				b.Replace(in, by)
				changed = true
			}
			block.Instrs = append(block.Instrs, in)
		}
	}
	b.Substitute()
	return changed
}

// findPointers gives each plain integer a twin that is a pointer, and uses that. The twins that are not needed go again.
func (c *compiler) findPointers(b *ir.Builder) bool {
	_, plain := classify(b.Kernel)
	wanted := false
	for in := range b.Kernel.Instrs {
		wanted = wanted || in.Op == ir.Pointer && plain[in.Args[0].ID]
	}
	if !wanted {
		return false
	}
	twins := make(map[*ir.Instr]*ir.Instr)
	twin := func(x *ir.Instr) *ir.Instr {
		if x.Op == ir.Const {
			return b.Const(ir.Ptr, 0)
		}
		return twins[x]
	}
	var phis []*ir.Instr
	rewrite(b, func(in *ir.Instr) *ir.Instr {
		switch {
		case in.Op == ir.Pointer && plain[in.Args[0].ID]:
			return twins[in.Args[0]]
		case !plain[in.ID]:
		case in.Op == ir.Address:
			twins[in] = in.Args[0]
		case in.Op == ir.Phi:
			twins[in], phis = b.Emit(ir.Phi, ir.Ptr), append(phis, in)
		case in.Op == ir.Select:
			twins[in] = b.Op(ir.Select, in.Args[0], twin(in.Args[1]), twin(in.Args[2]))
		case carries(in):
			twins[in] = twins[in.Args[0]]
		case plain[in.Args[0].ID]:
			twins[in] = advance(b, twins[in.Args[0]], in.Args[1], in.Op == ir.Sub)
		default:
			twins[in] = advance(b, twins[in.Args[1]], in.Args[0], false)
		}
		return nil
	})
	for _, phi := range phis {
		for _, arg := range phi.Args {
			twins[phi].Args = append(twins[phi].Args, twin(arg))
		}
	}
	b.Substitute()
	return true
}

// advance returns p moved on, or back, by n bytes.
func advance(b *ir.Builder, p, n *ir.Instr, back bool) *ir.Instr {
	scale := int64(1)
	if n.Type == ir.I64 && len(n.Args) == 2 && n.Args[1].Op == ir.Const {
		switch factor := n.Args[1].Imm; n.Op {
		case ir.Mul:
			n, scale = n.Args[0], int64(factor)
		case ir.Shl:
			n, scale = n.Args[0], 1<<factor
		}
	}
	if back {
		scale = -scale
	}
	return b.Offset(p, b.Convert(ir.I64, b.Convert(held(n.Type), n)), scale)
}

// lowerWindows replaces the Windows that are left by tests of the address against each variable.
func (c *compiler) lowerWindows(b *ir.Builder) {
	start := func(i int) *ir.Instr { return b.Int(int64(i+1) * windowBytes) }
	below := func(x *ir.Instr, n int64) *ir.Instr {
		return b.Op(ir.Lt, b.Convert(ir.U64, x), b.Const(ir.U64, uint64(n)))
	}
	shared := func(x *ir.Instr) *ir.Instr {
		x = b.Convert(ir.I64, b.Convert(ir.U32, x))
		p := b.Const(ir.Ptr, 0)
		for i, v := range c.shared {
			own := b.Offset(b.Addr(v), b.Op(ir.Sub, x, start(i)), 1)
			if i > 0 {
				own = b.Op(ir.Select, below(x, int64(i)*windowBytes+windowBytes/2), p, own)
			}
			p = own
		}
		return p
	}
	live := passes.LiveVars(b.Kernel)
	rewrite(b, func(in *ir.Instr) *ir.Instr {
		if in.Op == ir.Pointer && in.Args[0].Op == ir.Window && in.Args[0].Imm == uint64(fromWindow) {
			return shared(in.Args[0].Args[0])
		}
		if in.Op != ir.Window {
			return nil
		}
		x, kind := in.Args[0], windowKind(in.Imm)
		distance := func(v *ir.Var) *ir.Instr { return b.Op(ir.Sub, x, b.Op(ir.Address, b.Addr(v))) }
		switch kind {
		case fromWindow:
			return b.Op(ir.Address, shared(x))
		case toWindow:
			result := b.Int(0)
			for i, v := range c.shared {
				if x.Op == ir.Address && x.Args[0].Var == v {
					return start(i)
				}
				near := below(b.Op(ir.Add, distance(v), b.Int(windowBytes/2)), windowBytes)
				result = b.Op(ir.Select, near, b.Op(ir.Add, distance(v), start(i)), result)
			}
			return result
		}
		found := b.Const(ir.Bool, 0)
		for _, v := range live {
			if kind == isGlobal || kind == isShared && v.Space == ir.Local || kind == isLocal && v.Space == ir.Private {
				found = b.Op(ir.Or, found, below(distance(v), 1<<32)) // with the copies of all threads
			}
		}
		if kind == isGlobal {
			found = b.Op(ir.Not, found)
		}
		return c.as(ir.I64, found)
	})
}
