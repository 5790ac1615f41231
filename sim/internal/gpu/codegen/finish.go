package codegen

// This file drops what is not needed, and combines what is left.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// maxPredicated is the most instructions that are issued under a predicate instead of branched around.
const maxPredicated = 7

func (e *emitter) finish() {
	for todo := e.kept; len(todo) > 0; {
		op := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; op.needed {
			continue
		}
		op.needed = true
		for _, arg := range slices.Concat(op.Args, op.carried) {
			arg.uses++
			todo = append(todo, arg)
		}
	}
	branches := make(map[*Op]bool) // whether each remains one
	for i, r := range e.prog.Runs {
		unneeded := func(op *Op) bool { return !op.needed }
		r.Ops, r.Drain = slices.DeleteFunc(r.Ops, unneeded), slices.DeleteFunc(r.Drain, unneeded)
		fuse(r)
		e.merge(r)
		if r.guard == nil {
			continue
		}
		if short(r) && r.scope == r.guard.run.scope && (i+1 == len(e.prog.Runs) || e.prog.Runs[i+1].scope == r.scope) {
			r.Issuer = r.guard.run.Issuer
		}
		branches[r.guard] = branches[r.guard] || r.Issuer == r
	}
	for op, remains := range branches {
		if !remains && op.Instr.Block.Loop == op.Instr.Block.Succs[0].Loop && op.Instr.Block.Loop == op.Instr.Block.Succs[1].Loop {
			op.Count, op.Latency = 0, 0
		}
	}
}

func short(r *Run) bool {
	n := 0
	for _, op := range r.Ops {
		if n += op.Count; op.Fence {
			return false
		}
	}
	return n <= maxPredicated
}

// fuse makes a product part of the one sum that uses it.
func fuse(r *Run) {
	for _, op := range r.Ops {
		for _, arg := range op.Args {
			if arg.uses != 1 || arg.run != r || arg.Count == 0 || arg.Instr.Type.Float() != op.Instr.Type.Float() {
				continue
			}
			switch {
			case op.role == scaling && arg.role == product:
			case op.role == sum && op.Pipe != Multiply && (arg.role == product || arg.role == scaling):
			default:
				continue
			}
			op.Pipe, op.Count, op.Latency, op.role = arg.Pipe, arg.Count, arg.Latency, plain
			arg.Count, arg.Latency = 0, 0
		}
	}
}

// merge joins the loads of r that fill 8 or 16 aligned bytes of local memory, and counts the copies of each access.
func (e *emitter) merge(r *Run) {
	type place struct {
		base, after *Op
		fences      int
		size, start int64
	}
	fences, copies := make(map[*Op]int), make(map[*ir.Instr]int)
	n := 0
	for _, op := range r.Ops {
		if n += index(op.Fence); op.Pipe == Memory {
			fences[op] = n
			copies[op.Instr]++
		}
	}
	for _, width := range []int64{16, 8} {
		groups := make(map[place][]*Op)
		for _, op := range r.Ops {
			if op.Pipe != Memory || op.Count == 0 || op.Width > 0 {
				continue
			}
			op.Copies = copies[op.Instr]
			at, ok := aligned(op, width)
			if each := op.Instr.Width(); ok && each < width && op.Instr.Op == ir.Load && e.space(op.Instr) == ir.Local {
				p := place{op.Args[0], op.After, fences[op], each, at &^ (width - 1)}
				if groups[p] = append(groups[p], op); int64(len(groups[p]))*each == width {
					first := groups[p][0]
					first.Width = int(width)
					for _, other := range groups[p][1:] {
						other.Pipe, other.Count, other.Args = Any, 0, []*Op{first}
					}
				}
			}
		}
	}
}

// aligned returns the constant part of an access's address within local memory, if the rest is a multiple of width.
func aligned(op *Op, width int64) (offset int64, ok bool) {
	offset = op.address.Offset
	for _, t := range op.address.Terms {
		if in := t.Atom.Instr; in.Op == ir.Addr {
			offset += in.Var.Base
		} else if t.Factor%width != 0 {
			return 0, false
		}
	}
	return offset, true
}
