// Package ir defines the form in which kernels reach the engine and the models.
//
// A [Kernel] is the program of one work-item: a single control-flow graph in static single
// assignment form, with every call inlined. Its values are scalars; a struct, array, slice or
// string is as many values as it has parts. A variable whose address the program needs at
// run time is a [Var] in private, local or constant memory. Global memory is reached
// through the pointers among the kernel's [Param]s.
//
// A value is held in a uint64: integers are sign- or zero-extended according to their type,
// and floats are their IEEE bits. What the bits of a pointer mean is up to the engine.
//
// Go's run-time checks are instructions of their own, so the models can leave them out;
// see [Kernel.Essential].
package ir

import (
	"unsafe"

	"lanebook/internal/diag"
)

// A Kernel is a function compiled for one launch, with a copy of all that it captured.
type Kernel struct {
	Name   string // of the function; empty for a literal
	Pos    diag.Pos
	Shape  Shape
	Params []*Param
	Vars   []*Var

	// Blocks[0] is the entry. Every edge goes forward, except from a loop's latch to
	// its header, and the blocks of a loop are adjacent.
	Blocks []*Block
	Loops  []*Loop // in source order after inlining, outer before inner

	NumInstrs     int   // one more than the highest Instr.ID
	CapturedBytes int64 // of the host's variables that it uses, each taken whole
}

// LocalBytes returns the local memory that one work-group needs.
func (k *Kernel) LocalBytes() int64 {
	var n int64
	for _, v := range k.Vars {
		if v.Space == Local {
			n = max(n, v.Base+v.Size)
		}
	}
	return n
}

// Instrs yields every instruction, in the order of the blocks.
func (k *Kernel) Instrs(yield func(*Instr) bool) {
	for _, b := range k.Blocks {
		for _, in := range b.Instrs {
			if !yield(in) {
				return
			}
		}
	}
}

// A Param is a captured scalar. To the models it is an argument, unknown until run time.
type Param struct {
	Name string // such as "n", "cfg.step" or "len(a)"
	Type Type
	Bits uint64         // the value, unless it is a pointer
	From unsafe.Pointer // the host's variable that it was copied from, if any

	Host unsafe.Pointer // a pointer's value, as the host holds it
	Elem *Layout        // what a pointer points to
	Len  int64          // the length of the slice whose pointer this is, or -1
}

// A Block is a sequence of instructions: phis first, and one terminator last.
type Block struct {
	Index        int
	Instrs       []*Instr
	Preds, Succs []*Block // no block stands twice in either
	Loop         *Loop    // the innermost loop around it, or nil
	Idom         *Block   // the immediate dominator; nil for the entry
}

// Terminator returns the block's last instruction.
func (b *Block) Terminator() *Instr { return b.Instrs[len(b.Instrs)-1] }

// Phis returns the phis with which the block begins.
func (b *Block) Phis() []*Instr {
	n := 0
	for n < len(b.Instrs) && b.Instrs[n].Op == Phi {
		n++
	}
	return b.Instrs[:n]
}

// An Instr is an instruction, and the value that it yields.
// [Op] says which of the fields each kind uses.
type Instr struct {
	ID    int
	Op    Op
	Type  Type // of its value
	Args  []*Instr
	Block *Block

	Imm     uint64
	Var     *Var
	Combine Op
	Order   Order
	Scope   Scope

	Pos   diag.Pos
	Text  string // the user's expression or variable, where one is known
	Frame *Frame // the inlined call that it came from; nil in the kernel's own body
}

// A Frame is a call that was inlined.
type Frame struct {
	Func   string
	Call   diag.Pos
	Caller *Frame
}

// Explain adds to d a note for each of the innermost calls that led to f, which may be nil.
func (f *Frame) Explain(d *diag.Diagnostic) {
	for n := 0; f != nil && n < 4; f, n = f.Caller, n+1 {
		d.Note(f.Call, "in the call of %s", f.Func)
	}
}

// Root returns the pointer from which in is derived by Offset instructions alone,
// and the sum of their offsets. If one of those is not constant, exact is false.
func (in *Instr) Root() (root *Instr, offset int64, exact bool) {
	p := in
	exact = true
	for ; p.Op == Offset; p = p.Args[0] {
		if index := p.Args[1]; index.Op == Const {
			offset += int64(index.Imm * p.Imm)
		} else {
			exact = false
		}
	}
	return p, offset, exact
}

// Roots returns the values from which the pointer in may be derived by Offset, Select and Phi
// instructions: parameters, addresses, nil, and pointers that were loaded.
func (in *Instr) Roots() []*Instr {
	var roots []*Instr
	seen := make(map[*Instr]bool)
	var visit func(*Instr)
	visit = func(p *Instr) {
		if p, _, _ = p.Root(); seen[p] || p.Type != Ptr {
			return
		}
		seen[p] = true
		if p.Op != Phi && p.Op != Select {
			roots = append(roots, p)
			return
		}
		for _, arg := range p.Args {
			visit(arg)
		}
	}
	visit(in)
	return roots
}

// Accumulates reports whether in is part of a reduction over the launch.
func (in *Instr) Accumulates() bool { return in.Op == AtomicUpdate && in.Imm == 1 }

// Accessed returns the type and number of the elements that a memory access moves.
func (in *Instr) Accessed() (elem Type, n int) {
	switch in.Op {
	case Load:
		return in.Type, int(in.Imm)
	case Store, AtomicStore:
		return in.Args[1].Type, len(in.Args) - 1
	}
	return in.Type, 1
}
