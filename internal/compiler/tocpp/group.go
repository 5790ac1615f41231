package tocpp

// This file prints barriers and group algorithms. CUDA gets its own intrinsics where they mean the same,
// and otherwise functions of ours.

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

const warpSize = 32

// subGroup reports whether the first operand of a call is a sub-group.
func (p *printer) subGroup(e *ast.CallExpr) bool {
	if p.static(e, 0) == 0 {
		return false
	}
	if size := p.kernel.Shape.SubGroupSize; size == 1 || size != warpSize && p.dialect == CUDA {
		p.refuse("the sub-groups of this device", "launch the kernel on a GPU, whose sub-groups are of 32")
	}
	p.flag("sub-groups")
	return true
}

// group returns SYCL's.
func (p *printer) group(sub bool) expr {
	return atom(p.item().text + ".get_" + when(sub, "sub_") + "group()")
}

func (p *printer) wholeWarps() bool { return p.kernel.Shape.GroupSize()%warpSize == 0 }

func (p *printer) groupQuery(kind intrinsic.Kind, sub bool) expr {
	if kind == intrinsic.Leader {
		return infix(p.groupQuery(intrinsic.MemberID, sub).implicit(), token.EQL, p.small(0))
	}
	if p.dialect != CUDA {
		return cast("Int", atom(p.group(sub).text+map[intrinsic.Kind]string{
			intrinsic.MemberID: ".get_local_linear_id()", intrinsic.GroupSize: ".get_local_linear_range()",
			intrinsic.GroupID: ".get_group_linear_id()", intrinsic.GroupCount: ".get_group_linear_range()",
		}[kind]))
	}
	switch width := p.small(warpSize); {
	case kind == intrinsic.MemberID && sub:
		return p.compute(p.linearID(ir.LocalID), token.REM, width)
	case kind == intrinsic.MemberID:
		return p.linearID(ir.LocalID)
	case kind == intrinsic.GroupSize && sub && p.wholeWarps():
		return p.widened(width, types.Typ[types.Int])
	case kind == intrinsic.GroupSize && sub:
		return cast("Int", atom("go::lanes()"))
	case kind == intrinsic.GroupSize:
		return p.volume(ir.LocalRange)
	case kind == intrinsic.GroupID && sub:
		return p.compute(p.linearID(ir.LocalID), token.QUO, width)
	case kind == intrinsic.GroupID:
		return p.linearID(ir.GroupID)
	case sub:
		return p.compute(p.compute(p.volume(ir.LocalRange), token.ADD, p.small(warpSize-1)), token.QUO, width)
	}
	return p.volume(ir.GroupRange)
}

// combiner returns the name of the function object for an operation, which SYCL and support.txtar share.
func combiner(op ir.Op) string {
	return map[ir.Op]string{
		ir.Add: "plus", ir.Min: "minimum", ir.Max: "maximum", ir.Mul: "multiplies",
		ir.And: "bit_and", ir.Or: "bit_or", ir.Xor: "bit_xor",
	}[op]
}

// byOperation returns what form gives for the sim.Op that is a call's third argument.
// In a lambda that may be one of several, and is then chosen at run time.
func (p *printer) byOperation(e *ast.CallExpr, t types.Type, form func(ir.Op) expr) (x expr) {
	values := []uint64{0}
	if uses := p.uses(e); uses != nil {
		values = nil
		for _, use := range uses {
			values = append(values, use.Operands[2].Bits)
		}
	}
	for i, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		op, _ := ir.Combiner(value, scalar(t))
		if own := form(op); i == 0 {
			x = own
		} else {
			x = conditionalOf(infix(p.expr(e.Args[2]), token.EQL, p.small(int(value))), own, x)
		}
	}
	return x
}

// collective returns a barrier or a group algorithm.
func (p *printer) collective(name string, row intrinsic.Func, e *ast.CallExpr) expr {
	sub := name != "NDItem.Barrier" && p.subGroup(e)
	var args []expr
	if row.Kind != intrinsic.Barrier {
		p.discard(e.Args[0])
		list := e.Args[1:]
		if row.Kind == intrinsic.Scan {
			list = list[:1]
		}
		args = p.operands(list...)
		args[0] = p.exact(args[0], p.typeOf(e))
	}
	p.fx.writes = true
	team := "go::" + map[bool]string{false: "block_", true: "warp_"}[sub]
	switch t := p.typeOf(e); {
	case row.Kind == intrinsic.Shuffle:
		return p.shuffle(ir.Route(row.Imm), sub, e, args)
	case row.Kind == intrinsic.Scan:
		return p.byOperation(e, t, func(op ir.Op) expr {
			if p.dialect != CUDA {
				return p.invoke("sycl::"+snakeCase(name)+"_over_group", p.group(sub), args[0], atom("sycl::"+combiner(op)+"<"+p.typ(t)+">()"))
			}
			own := []expr{args[0], atom("go::" + combiner(op) + "{}")}
			if row.Op == ir.ExclusiveScan {
				own = append(own, p.exact(p.number(t, ir.Identity(op, scalar(t))), t))
			}
			return p.invoke(team+snakeCase(name), own...)
		})
	case p.dialect != CUDA && row.Kind == intrinsic.Barrier:
		return p.invoke("sycl::group_barrier", p.group(sub))
	case p.dialect != CUDA:
		return p.invoke("sycl::"+snakeCase(name)+"_group", p.group(sub), args[0])
	case row.Kind == intrinsic.Barrier && sub:
		return atom("__syncwarp(" + when(!p.wholeWarps(), "go::mask()") + ")")
	case row.Kind == intrinsic.Barrier:
		return atom("__syncthreads()")
	}
	some := row.Combine == ir.Or
	vote := p.invoke(map[bool]string{false: "__syncthreads_and", true: "__syncthreads_or"}[some], args[0])
	if sub {
		mask := map[bool]string{false: "go::synchronized_mask()", true: "0xffffffff"}[p.plainWarps()]
		vote = p.invoke(map[bool]string{false: "__all_sync", true: "__any_sync"}[some], atom(mask), args[0])
	}
	if row.Imm == 1 {
		return prefix("!", vote)
	}
	return cast("bool", vote)
}

func (p *printer) shuffle(route ir.Route, sub bool, e *ast.CallExpr, args []expr) expr {
	switch {
	case !sub && route != ir.Broadcast:
		p.refuse("a shuffle across a work-group", "use the sub-group, or go through local memory")
	case p.dialect != CUDA && route == ir.Broadcast:
		return p.invoke("sycl::group_broadcast", p.group(sub), args[0], args[1])
	case !sub:
		return p.invoke("go::block_broadcast", args...)
	}
	own := [...]string{"go::select_from", "go::select_from", "go::shift_left", "go::shift_right", "go::permute_xor"}[route]
	if p.dialect != CUDA {
		return p.invoke(own, p.group(true), args[0], args[1])
	}
	t := p.typeOf(e)
	from, _ := p.fact(e, 2)
	if !p.plainWarps() || scalar(t).Size() < 4 || !from.Range.Within(analysis.Interval{Hi: warpSize - 1}) {
		return p.invoke(own, args...)
	}
	name := [...]string{"__shfl_sync", "__shfl_sync", "__shfl_down_sync", "__shfl_up_sync", "__shfl_xor_sync"}[route]
	return p.invoke(name, atom("0xffffffff"), args[0], args[1])
}

// plainWarps reports whether CUDA's shuffles and votes serve as they are. They do not order memory as a group
// algorithm does, so none may stand between two accesses that could conflict.
func (p *printer) plainWarps() bool {
	var accesses, algorithms []*ir.Instr
	for in := range p.kernel.Kernel.Instrs {
		if in.Op.IsAccess() && !slices.ContainsFunc(in.Args[0].Roots(), isOwn) {
			accesses = append(accesses, in)
		} else if in.Op.IsCollective() && in.Op != ir.Barrier && in.Scope == ir.SubGroup {
			algorithms = append(algorithms, in)
		}
	}
	for _, a := range accesses {
		for _, b := range accesses {
			// A load through one parameter and a later store through another are taken to be apart.
			conflict := (a.Op.Writes() || b.Op.Writes()) && (!a.Op.IsAtomic() || !b.Op.IsAtomic()) &&
				analysis.MayShare(a.Args[0].Roots(), b.Args[0].Roots(), p.kernel.Restrict || !a.Op.Writes())
			if conflict && slices.ContainsFunc(algorithms, func(in *ir.Instr) bool { return mayFollow(a, in) && mayFollow(in, b) }) {
				return false
			}
		}
	}
	return p.wholeWarps()
}

func isOwn(root *ir.Instr) bool { return root.Op == ir.Addr && root.Var.Space != ir.Local }

// mayFollow reports whether b may run after a.
func mayFollow(a, b *ir.Instr) bool {
	l := a.Block.Loop
	for l != nil && l.Parent != nil {
		l = l.Parent
	}
	return a.ID < b.ID || l != nil && l.Contains(b.Block)
}
