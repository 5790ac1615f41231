package fpga

// This file gathers what the IR says of each loop, before anything is unrolled.

import (
	"slices"

	"lanebook/internal/compiler/ir"
)

// A sourceLoop is a loop as it was written. Unrolling around it can make several regions of it.
type sourceLoop struct {
	*ir.Loop
	index       int
	attrs       [ir.NumAttrs]*ir.Instr // the last of each kind
	promises    []promise
	outputs     []*ir.Instr // its values that are used after it
	written     []*ir.Var   // the private variables that it stores to
	declared    []*ir.Var
	irreducible bool // a goto enters it in the middle
	oversized   bool // unrolling it is beyond the model's budget

	regions  []*region
	unrolled int // the most copies that unrolling it fully has made
}

// A promise is an IVDep or a SafeLen.
type promise struct {
	*ir.Instr
	distance int64       // iterations closer than this are independent
	arrays   []*ir.Instr // the roots of the pointers that it names, or none for all
}

// unlimited is the distance of an IVDep.
const unlimited = 1 << 40

// attr returns the number that the loop gives an attribute, and whether it has that.
func (l *sourceLoop) attr(a ir.Attr) (int64, bool) {
	if l == nil || l.attrs[a] == nil {
		return 0, false
	}
	return min(int64(l.attrs[a].Args[0].Imm), unlimited), true
}

// covers reports whether p speaks of the memory that an access reaches.
func (p promise) covers(access *ir.Instr) bool {
	if access.Op.IsAtomic() {
		return false
	}
	return len(p.arrays) == 0 || slices.ContainsFunc(access.Args[0].Roots(), func(root *ir.Instr) bool { return slices.Contains(p.arrays, root) })
}

// promised returns how many iterations apart two accesses must be before they can depend on each other.
func (l *sourceLoop) promised(a, b *ir.Instr) int64 {
	distance := int64(1)
	for _, p := range l.promises {
		if p.distance > distance && (p.covers(a) || p.covers(b)) {
			distance = p.distance
		}
	}
	return distance
}

func describeLoops(k *ir.Kernel, essential []bool) map[*ir.Loop]*sourceLoop {
	loops := make(map[*ir.Loop]*sourceLoop)
	for i, l := range k.Loops {
		s := &sourceLoop{Loop: l, index: i, irreducible: l.Irreducible()}
		loops[l] = s
		for _, in := range l.Attributes {
			s.attrs[in.Imm] = in
			if kind := ir.Attr(in.Imm); kind == ir.IVDep || kind == ir.SafeLen {
				p := promise{Instr: in, distance: unlimited}
				if kind == ir.SafeLen {
					p.distance, _ = s.attr(kind)
				}
				for _, array := range in.Args[1:] {
					p.arrays = append(p.arrays, array.Roots()...)
				}
				s.promises = append(s.promises, p)
			}
		}
	}
	for in := range k.Instrs {
		for l := in.Block.Loop; l != nil; l = l.Parent {
			s := loops[l]
			if in.Op == ir.Declare {
				s.declared, s.written = include(s.declared, in.Var), include(s.written, in.Var)
			}
			if in.Op == ir.Store {
				for _, v := range variables(in.Args[0]) {
					s.written = include(s.written, v)
				}
			}
		}
		for i, arg := range in.Args {
			for l := arg.Block.Loop; essential[in.ID] && l != nil && !l.Contains(in.UseBlock(i)); l = l.Parent {
				loops[l].outputs = include(loops[l].outputs, arg)
			}
		}
	}
	return loops
}

func include[T comparable](list []T, x T) []T {
	if slices.Contains(list, x) {
		return list
	}
	return append(list, x)
}

// variables returns those into which p may point.
func variables(p *ir.Instr) (vars []*ir.Var) {
	for _, root := range p.Roots() {
		if root.Op == ir.Addr {
			vars = append(vars, root.Var)
		}
	}
	return vars
}
