package ir

// This file makes instructions and blocks.

import (
	"slices"
	"strings"

	"lanebook/internal/diag"
)

// maxInstrs bounds the size of a kernel, which inlining can make exponential in that of its source.
const maxInstrs = 400_000

// A Builder holds a kernel while a front end makes it and the passes improve it.
// It reports a mistake of the user's by panicking with a *diag.Diagnostic.
type Builder struct {
	Kernel *Kernel

	// Where the next instruction goes, and what it is said to come from.
	Block *Block
	Pos   diag.Pos
	Text  string
	Frame *Frame

	// LoadConstant, if set, returns the leaf for the scalar at an offset in a constant Var, or nil.
	LoadConstant func(v *Var, offset int64, t Type) *Instr

	// MeantFor has the place of the loop that an Attribute was written in, where the front end knows it.
	MeantFor map[*Instr]diag.Pos

	launch   diag.Pos
	leaves   map[leafKey]*Instr
	replaced []*Instr // by Instr.ID
}

type leafKey struct {
	op  Op
	typ Type
	imm uint64
	v   *Var
}

// NewBuilder starts a kernel for a launch of the given shape at the given place. Its entry block is the current one.
func NewBuilder(launch diag.Pos, shape Shape) *Builder {
	b := &Builder{
		Kernel:   &Kernel{Func: &Func{Pos: launch}, Shape: shape, Data: make(map[*Var]*Data)},
		Pos:      launch,
		MeantFor: make(map[*Instr]diag.Pos),
		launch:   launch,
		leaves:   make(map[leafKey]*Instr),
	}
	b.Block = b.NewBlock()
	return b
}

// Locate makes in the origin of further instructions and errors.
func (b *Builder) Locate(in *Instr) { b.Pos, b.Text, b.Frame = in.Pos, in.Text, in.Frame }

// Errorf returns an error in the use of the kernel language, at the current place.
func (b *Builder) Errorf(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(b.Pos, diag.KernelLanguage, format, args...)
}

// Refuse stops the compilation because kernels do not support what.
func (b *Builder) Refuse(what, instead string) {
	b.Fail(b.Errorf("kernels do not support %s", what).Help("%s", instead))
}

// Fail stops the compilation with d, adding the calls that led there.
func (b *Builder) Fail(d *diag.Diagnostic) {
	b.Frame.Explain(d)
	if diag.Cite(d.Pos) != diag.Cite(b.launch) {
		d.Note(b.launch, "the kernel is launched here")
	}
	panic(d)
}

// NewInstr returns an instruction that is in no block yet.
func (b *Builder) NewInstr(op Op, t Type, args ...*Instr) *Instr {
	k := b.Kernel
	if k.NumInstrs > maxInstrs {
		b.Fail(b.Errorf("the kernel has over %d instructions once its calls are inlined", maxInstrs).
			Help("replace repeated calls by a loop, and copy large arrays element by element"))
	}
	in := &Instr{ID: k.NumInstrs, Op: op, Type: t, Args: args, Pos: b.Pos, Text: b.Text, Frame: b.Frame}
	k.NumInstrs++
	b.replaced = append(b.replaced, nil)
	return in
}

// leaf returns the one leaf with the given key. Leaves join the entry block when the kernel is finished.
func (b *Builder) leaf(key leafKey) *Instr {
	in := b.leaves[key]
	if in == nil {
		in = b.NewInstr(key.op, key.typ)
		in.Imm, in.Var = key.imm, key.v
		in.Text, in.Frame = "", nil
		b.leaves[key] = in
	}
	return in
}

// Const returns the constant of type t that has the low bits of x.
func (b *Builder) Const(t Type, x uint64) *Instr {
	return b.leaf(leafKey{op: Const, typ: t, imm: t.Wrap(x)})
}

// Int returns a constant of type I64.
func (b *Builder) Int(x int64) *Instr { return b.Const(I64, uint64(x)) }

// Float returns a constant of a float type.
func (b *Builder) Float(t Type, x float64) *Instr { return b.Const(t, FromFloat(t, x)) }

// Addr returns the address of v.
func (b *Builder) Addr(v *Var) *Instr { return b.leaf(leafKey{op: Addr, typ: Ptr, v: v}) }

// Param adds a parameter with its argument, and returns its value.
func (b *Builder) Param(arg *Argument) *Instr {
	k := b.Kernel
	k.Args = append(k.Args, arg)
	return b.leaf(leafKey{op: Arg, typ: arg.Type, imm: uint64(len(k.Args) - 1)})
}

// Emit appends an instruction of type t to the current block.
func (b *Builder) Emit(op Op, t Type, args ...*Instr) *Instr {
	in := b.NewInstr(op, t, slices.Clone(args)...)
	in.Block = b.Block
	b.Block.Instrs = append(b.Block.Instrs, in)
	return in
}

// Op emits an instruction whose type follows from its signature and its arguments.
func (b *Builder) Op(op Op, args ...*Instr) *Instr {
	letters, result := op.Signature()
	if result == "T" {
		return b.Emit(op, args[strings.Index(letters, "T")].Type, args...)
	}
	return b.Emit(op, fixedType(result[0]), args...)
}

// Convert returns x as a t.
func (b *Builder) Convert(t Type, x *Instr) *Instr {
	if x.Type == t {
		return x
	}
	return b.Emit(Convert, t, x)
}

// Offset returns p + index*scale.
func (b *Builder) Offset(p, index *Instr, scale int64) *Instr {
	if index.Op == Const && index.Imm == 0 {
		return p
	}
	in := b.Op(Offset, p, index)
	in.Imm = uint64(scale)
	return in
}

// Extract returns value number i, of type t, of an instruction that has several.
func (b *Builder) Extract(from *Instr, t Type, i int) *Instr {
	in := b.Emit(Extract, t, from)
	in.Imm = uint64(i)
	return in
}

// Native emits a routine of one work-item, whose result has type t.
func (b *Builder) Native(r *Routine, t Type, args ...*Instr) *Instr {
	in := b.Emit(Native, t, args...)
	in.Routine = r
	return in
}

// Across emits a routine of a sub-group, and returns its n results of type t.
func (b *Builder) Across(r *Routine, t Type, n int, args ...*Instr) []*Instr {
	in := b.Emit(Across, t, args...)
	in.Routine, in.Imm = r, uint64(n)
	return b.Results(in)
}

// Results returns all the values of a Load or an Across that has just been emitted.
func (b *Builder) Results(in *Instr) []*Instr {
	all := []*Instr{in}
	for i := 1; i < int(in.Imm); i++ {
		all = append(all, b.Extract(in, in.Type, i))
	}
	return all
}

// Load emits a load of n adjacent elements, and returns them.
func (b *Builder) Load(t Type, n int, p *Instr) []*Instr {
	in := b.Emit(Load, t, p)
	in.Imm = uint64(n)
	return b.Results(in)
}

// Bitcast returns the bits of x as a t of the same size.
func (b *Builder) Bitcast(t Type, x *Instr) *Instr {
	switch {
	case x.Type == t:
		return x
	case x.Type.Integer() && t.Integer():
		return b.Convert(t, x)
	}
	return b.Emit(Bitcast, t, x)
}

// If emits then, to be run where cond holds. It returns then's values there, and otherwise the given ones.
func (b *Builder) If(cond *Instr, otherwise []*Instr, then func() []*Instr) []*Instr {
	yes, no := b.Branch(cond)
	after := b.NewBlock()
	b.Block = after
	for _, x := range otherwise {
		b.Emit(Phi, x.Type)
	}
	b.Block = no
	b.Jump(after, otherwise...)
	b.Block = yes
	b.Jump(after, then()...)
	b.Block = after
	return slices.Clone(after.Instrs)
}

// NewBlock adds an empty block.
func (b *Builder) NewBlock() *Block {
	k := b.Kernel
	block := &Block{Index: len(k.Blocks)}
	k.Blocks = append(k.Blocks, block)
	return block
}

// Jump terminates the current block. It brings the values xs to the first phis of its target.
func (b *Builder) Jump(to *Block, xs ...*Instr) {
	b.Op(Jump)
	b.Block.Link(to)
	for i, x := range xs {
		phi := to.Instrs[i]
		phi.Args = append(phi.Args, x)
	}
}

// Branch terminates the current block, and returns two new ones.
func (b *Builder) Branch(cond *Instr) (yes, no *Block) {
	yes, no = b.NewBlock(), b.NewBlock()
	b.Op(Branch, cond)
	b.Block.Link(yes)
	b.Block.Link(no)
	return yes, no
}

// Repeat emits a loop that counts from 0 up to n.
func (b *Builder) Repeat(n *Instr, body func(i *Instr)) {
	head := b.NewBlock()
	b.Jump(head)
	b.Block = head
	i := b.Emit(Phi, I64, b.Int(0))
	b.Op(Header)
	more, done := b.Branch(b.Op(Lt, i, n))
	b.Block = more
	body(i)
	b.Jump(head, b.Op(Add, i, b.Int(1)))
	b.Block = done
}
