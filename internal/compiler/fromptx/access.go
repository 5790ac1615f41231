package fromptx

// This file settles what depends on the array that an access is to.

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// A paramPart is a scalar within an argument.
type paramPart struct {
	arg    *Value
	offset int64
	typ    ir.Type
}

// bindParameters replaces each load from a fixed place in an argument by a parameter, and reports whether there was any.
func (c *compiler) bindParameters(b *ir.Builder) bool {
	return rewrite(b, func(in *ir.Instr) *ir.Instr {
		load, index := in, int64(0)
		if in.Op == ir.Extract {
			load, index = in.Args[0], int64(in.Imm)
		}
		if load.Op != ir.Load {
			return nil
		}
		root, offset, exact := load.Args[0].Root()
		arg, size := c.arguments[root.Var], int64(in.Type.Size())
		if arg == nil || !exact || offset < 0 || offset%size != 0 || offset > int64(len(arg.Bytes))-load.Width() {
			return nil
		}
		offset += index * size
		if pointer := arg.Pointers[offset&^7]; pointer != nil {
			address := b.Op(ir.Address, c.param(paramPart{arg, offset &^ 7, ir.Ptr}, pointer))
			return c.as(in.Type, b.Op(ir.Shr, address, b.Int(offset%8*8)))
		}
		number := &ir.Argument{Param: &ir.Param{Name: arg.Name, Type: in.Type}, Bits: ir.Decode(in.Type, arg.Bytes[offset:]), Len: -1}
		return c.param(paramPart{arg, offset, in.Type}, number)
	})
}

func (c *compiler) param(part paramPart, arg *ir.Argument) *ir.Instr {
	if c.params[part] == nil {
		c.params[part] = c.Param(arg)
	}
	return c.params[part]
}

// findSignals makes atomic the plain accesses that CUDA programs use as such, and that PTX's memory model lets them:
// the volatile ones to an array on which a loop waits, and the first guess of a compare-and-swap.
// Any other volatile access is plain, so a warp that relies on lock step has a race.
func findSignals(b *ir.Builder) {
	k := b.Kernel
	var polled []*ir.Instr
	for _, l := range k.Loops {
		exits := analysis.Exits(l)
		decides := analysis.Needed(k.Func, func(in *ir.Instr) bool { return in.Op == ir.Branch && slices.Contains(exits, in.Block) })
		for in := range l.Instrs {
			if in.Op == ir.Load && in.Volatile && decides[in.ID] {
				polled = append(polled, in.Args[0].Roots()...)
			}
		}
	}
	for in := range k.Instrs {
		switch _, n := accessed(in); {
		case in.Volatile && n == 1 && !in.Op.IsAtomic() && analysis.MayShare(in.Args[0].Roots(), polled, true):
			makeAtomic(in)
		case in.Op == ir.AtomicCAS:
			for _, guess := range sources(in.Args[1], 4) {
				if guess.Op == ir.Load && guess.Imm == 1 && guess.Args[0] == in.Args[0] {
					makeAtomic(guess)
				}
			}
		}
	}
}

// accessed is [ir.Instr.Accessed] for any instruction.
func accessed(in *ir.Instr) (elem ir.Type, n int) {
	if !in.Op.IsAccess() {
		return ir.Void, 0
	}
	return in.Accessed()
}

// sources returns the values of which x is a copy, as far as a number of phis and casts.
func sources(x *ir.Instr, depth int) (all []*ir.Instr) {
	if depth == 0 || x.Op != ir.Phi && x.Op != ir.Bitcast && x.Op != ir.Convert {
		return []*ir.Instr{x}
	}
	for _, arg := range x.Args {
		all = append(all, sources(arg, depth-1)...)
	}
	return all
}

// nameAccesses gives each access the name of its array. PTX has no types for those, so the elements of a variable
// are taken to be as large as the smallest that is accessed, or as its alignment if that is less.
func (c *compiler) nameAccesses(b *ir.Builder) {
	smallest := make(map[*ir.Var]int64)
	for in := range b.Kernel.Instrs {
		if !in.Op.IsAccess() {
			continue
		}
		elem, _ := in.Accessed()
		var names []string
		for _, root := range in.Args[0].Roots() {
			switch root.Op {
			case ir.Arg:
				names = append(names, b.Kernel.Args[root.Imm].Name)
			case ir.Addr:
				names = append(names, root.Var.Name)
				smallest[root.Var] = min(cmp.Or(smallest[root.Var], 8), int64(elem.Size()))
			}
		}
		slices.Sort(names)
		in.Text = strings.Join(slices.Compact(names), " or ")
	}
	for _, v := range append(slices.Concat(c.shared, []*ir.Var{c.dynamic}), constants(b.Kernel)...) {
		size := cmp.Or(smallest[v], 4)
		if v.Layout != nil && v.Layout.Elem != nil {
			size = min(size, v.Layout.Elem.Size&-v.Layout.Elem.Size)
		}
		v.Layout = &ir.Layout{Size: v.Size}
		if size != v.Size {
			v.Layout.Elem = &ir.Layout{Size: size}
		}
	}
}

func constants(k *ir.Kernel) (all []*ir.Var) {
	for v := range k.Data {
		all = append(all, v)
	}
	return all
}

// checkAlignment adds a check before each access whose address may be no multiple of its width.
// It knows how many of the lowest bits of each value are surely zero.
func (c *compiler) checkAlignment(b *ir.Builder) {
	zeros := slices.Repeat([]int{64}, b.Kernel.NumInstrs)
	of := func(x *ir.Instr) int {
		switch x.Op {
		case ir.Const:
			return bits.TrailingZeros64(x.Imm)
		case ir.Arg:
			arg := b.Kernel.Args[x.Imm]
			if x.Type == ir.Ptr {
				return bits.TrailingZeros64(uint64(c.launch.Offset(arg.Host)))
			}
			return bits.TrailingZeros64(arg.Bits)
		}
		return zeros[x.ID]
	}
	settle(b.Kernel, func(in *ir.Instr) bool {
		n := 0
		switch op := in.Op; {
		case in.Type.Float():
		case op == ir.Add, op == ir.Sub, op == ir.Or, op == ir.Xor:
			n = min(of(in.Args[0]), of(in.Args[1]))
		case op == ir.And:
			n = max(of(in.Args[0]), of(in.Args[1]))
		case op == ir.Mul:
			n = of(in.Args[0]) + of(in.Args[1])
		case op == ir.Shl && in.Args[1].Op == ir.Const:
			n = of(in.Args[0]) + int(min(in.Args[1].Imm, 64))
		case op == ir.Offset:
			n = min(of(in.Args[0]), of(in.Args[1])+bits.TrailingZeros64(in.Imm))
		case op == ir.Convert && in.Args[0].Type.Integer(), op == ir.Address, op == ir.Pointer:
			n = of(in.Args[0])
		case merged(in) != nil:
			n = 64
			for _, x := range merged(in) {
				n = min(n, of(x))
			}
		}
		changed := n < zeros[in.ID]
		zeros[in.ID] = min(zeros[in.ID], n)
		return changed
	})
	rewrite(b, func(in *ir.Instr) *ir.Instr {
		if in.Op.IsAccess() && of(in.Args[0]) < bits.TrailingZeros64(uint64(in.Width())) {
			b.Op(ir.CheckAligned, in.Args[0]).Imm = uint64(in.Width())
		}
		return nil
	})
}
