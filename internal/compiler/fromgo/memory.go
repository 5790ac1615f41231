package fromgo

// This file translates variables, loads, stores and slices.

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/ir"
)

func (c *compiler) newVar(name string, space ir.Space, t types.Type) *ir.Var {
	return &ir.Var{Name: name, Pos: c.Pos, Space: space, Layout: layoutOf(t), Size: sizeof(t)}
}

// declare returns the address of a new private variable.
func (c *compiler) declare(name string, t types.Type) *ir.Instr {
	v := c.newVar(name, ir.Private, t)
	c.Op(ir.Declare).Var = v
	return c.Addr(v)
}

// alloc translates a variable that go/ssa left in memory.
//
// A variable of a three-clause loop has a second Alloc, for the copy that each iteration gets.
// Both become one variable, which is sound because no pointer may outlive an iteration.
func (f *body) alloc(a *ssa.Alloc) *ir.Instr {
	if v := f.vars[a.Pos()]; v != nil && v.Name == a.Comment && slices.ContainsFunc(*a.Referrers(), isPhi) {
		f.Op(ir.Renew).Var = v
		return f.Addr(v)
	}
	p := f.declare(cmp.Or(f.src.name(a.Pos()), a.Comment), elem(a.Type()))
	if a.Pos().IsValid() {
		f.vars[a.Pos()] = p.Var
	}
	return p
}

func isPhi(in ssa.Instruction) bool {
	_, ok := in.(*ssa.Phi)
	return ok
}

// load reads a t: a vector in one access, and anything else scalar by scalar.
// The parts of a larger value that go unused are not read, as on hardware.
func (c *compiler) load(p *ir.Instr, t types.Type) value {
	parts := c.partsOf(t)
	x := make(value, 0, len(parts))
	for len(x) < len(parts) {
		first := parts[len(x)]
		in := c.Emit(ir.Load, first.typ, c.Offset(p, c.Int(first.offset), 1))
		in.Imm = uint64(max(1, first.vector))
		in.Optional = int(in.Imm) < len(parts)
		x = append(x, in)
		for i := 1; i < first.vector; i++ {
			x = append(x, c.Extract(in, first.typ, i))
		}
	}
	return x
}

func (c *compiler) store(p *ir.Instr, t types.Type, x value) {
	parts := c.partsOf(t)
	for i := 0; i < len(parts); {
		n := max(1, parts[i].vector)
		c.Op(ir.Store, append(value{c.Offset(p, c.Int(parts[i].offset), 1)}, x[i:i+n]...)...)
		i += n
	}
}

// sequence returns a slice, a string or a pointer to an array as a pointer, a length and a capacity.
func (f *body) sequence(v ssa.Value) value {
	x := f.value(v)
	switch len(x) {
	case 1:
		n := f.Int(elem(v.Type()).Underlying().(*types.Array).Len())
		return value{x[0], n, n}
	case 2:
		return value{x[0], x[1], x[1]}
	}
	return x
}

// element returns the address of s[i].
func (c *compiler) element(s value, i *ir.Instr, t types.Type) *ir.Instr {
	c.Op(ir.CheckIndex, i, s[1])
	return c.Offset(s[0], i, sizeof(t))
}

// indexValue translates indexing a string, or an array that is no variable.
func (f *body) indexValue(v *ssa.Index) value {
	i := f.index(v.Index)
	array, ok := v.X.Type().Underlying().(*types.Array)
	if !ok {
		return f.load(f.element(f.sequence(v.X), i, v.Type()), v.Type())
	}
	if p := f.spills[v.X]; p != nil {
		return f.load(f.element(value{p, f.Int(array.Len())}, i, v.Type()), v.Type())
	}
	f.Op(ir.CheckIndex, i, f.Int(array.Len()))
	if k, ok := v.Index.(*ssa.Const); ok && uint64(k.Int64()) < uint64(array.Len()) {
		n := int64(len(f.partsOf(v.Type())))
		return f.value(v.X)[k.Int64()*n:][:n]
	}
	return f.zero(v.Type()) // the array is a zero constant, or the check fails
}

func (f *body) slice(v *ssa.Slice) value {
	s := f.sequence(v.X)
	low, high, limit := f.Int(0), s[1], s[2]
	if v.Max != nil {
		limit = f.index(v.Max)
		f.Op(ir.CheckSlice, limit, s[2])
	}
	if v.High != nil {
		high = f.index(v.High)
		f.Op(ir.CheckSlice, high, limit)
	}
	if v.Low != nil {
		low = f.index(v.Low)
		f.Op(ir.CheckSlice, low, high)
	}
	x := value{f.Offset(s[0], low, sizeof(elem(v.Type()))), f.Op(ir.Sub, high, low), f.Op(ir.Sub, limit, low)}
	return x[:len(f.partsOf(v.Type()))]
}

func (f *body) makeSlice(v *ssa.MakeSlice) value {
	length, capacity := f.index(v.Len), f.index(v.Cap)
	p := f.declare(f.src.name(v.Pos()), types.NewArray(elem(v.Type()), 0))
	f.Op(ir.Reserve, capacity).Var = p.Var
	f.Op(ir.CheckSlice, length, capacity)
	return value{p, length, capacity}
}

// copy translates the built-in function, and returns its result.
func (c *compiler) copy(dst, src value, t types.Type) *ir.Instr {
	n := c.Op(ir.Min, dst[1], src[1])
	backward := c.Op(ir.Lt, src[0], dst[0]) // in case they overlap
	last := c.Op(ir.Sub, n, c.Int(1))
	c.Repeat(n, func(i *ir.Instr) {
		i = c.Op(ir.Select, backward, c.Op(ir.Sub, last, i), i)
		to, from := c.Offset(dst[0], i, sizeof(t)), c.Offset(src[0], i, sizeof(t))
		c.store(to, t, c.load(from, t))
	})
	return n
}

// clear translates the built-in function.
func (c *compiler) clear(s value, t types.Type) {
	c.Repeat(s[1], func(i *ir.Instr) { c.store(c.Offset(s[0], i, sizeof(t)), t, c.zero(t)) })
}
