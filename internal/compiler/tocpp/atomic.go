package tocpp

// This file prints atomics, fences and sim.Accumulate. CUDA gets its classic functions where it has one,
// and otherwise an atomic_ref, as SYCL always does.

import (
	"go/ast"
	"go/types"
	"slices"

	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

// synchronisation returns the order and the scope of a call, whose sim.Syncs begin at an argument.
func (p *printer) synchronisation(e *ast.CallExpr, first int, order ir.Order) (ir.Order, ir.Scope) {
	const firstScope = uint64(ir.SeqCst) + 1
	scope := ir.Device
	for i := first; i < len(e.Args); i++ {
		if sync := p.static(e, i); sync < firstScope {
			order = ir.Order(sync)
		} else {
			scope = ir.Scope(sync - firstScope)
		}
	}
	return order, max(scope, ir.Group) // CUDA has no narrower scope, nor has every SYCL device
}

func (p *printer) order(o ir.Order) expr {
	return atom(p.pick("cuda::memory_order_", "sycl::memory_order::") + snakeCase(o.String()))
}

func (p *printer) scope(s ir.Scope) string {
	return p.pick("cuda::thread_scope_"+[...]string{ir.Group: "block", ir.Device: "device", ir.System: "system"}[s],
		"sycl::memory_scope::"+[...]string{ir.Group: "work_group", ir.Device: "device", ir.System: "system"}[s])
}

// scopeSuffix ends the name of a classic CUDA function.
func scopeSuffix(s ir.Scope) string { return [...]string{ir.Group: "_block", ir.System: "_system"}[s] }

func (p *printer) fence(e *ast.CallExpr) expr {
	switch order, scope := p.synchronisation(e, 0, ir.AcqRel); {
	case order == ir.Relaxed:
		return expr{}
	case p.dialect == CUDA:
		return atom("__threadfence" + scopeSuffix(scope) + "()")
	default:
		return p.invoke("sycl::atomic_fence", p.order(order), atom(p.scope(scope)))
	}
}

func (p *printer) atomic(row intrinsic.Func, e *ast.CallExpr) expr {
	defer func() { p.fx.writes = true }()
	if row.Op == ir.Fence {
		return p.fence(e)
	}
	t := elem(p.typeOf(e.Args[0]))
	target, _ := p.fact(e, 0)
	if sizeof(t) < 4 || target.Var != nil && target.Var.Space == ir.Private {
		p.refuse("an atomic on a private variable, or on 8 or 16 bits", "use 32 or 64 bits in global or local memory")
	}
	letters, _ := row.Op.Signature()
	xs := p.ordered(len(letters), func(i int) expr {
		if i == 0 {
			return p.expr(e.Args[0])
		}
		return p.exact(p.converted(e.Args[i], t, 0), t)
	})
	if row.Kind == intrinsic.Accumulate {
		return p.byOperation(e, t, func(op ir.Op) expr {
			return p.invoke("go::accumulate", xs[0], xs[1], atom("go::"+combiner(op)+"{}"))
		})
	}
	order, scope := p.synchronisation(e, len(letters), ir.Relaxed)
	if name := classicAtomic(row, t, p.bits(t)); p.dialect == CUDA && name != "" && order == ir.Relaxed {
		return p.invoke(name+scopeSuffix(scope), xs...)
	}
	place := prefix("*", xs[0])
	if xs[0].level == unary && xs[0].text[0] == '&' {
		place = atom(xs[0].text[1:])
	}
	ref := p.invoke("go::atomic<"+p.typ(t)+when(scope != ir.Device, ", "+p.scope(scope))+">", place)
	method := "fetch_" + row.Combine.String()
	switch {
	case row.Op == ir.AtomicLoad:
		method, order = "load", map[bool]ir.Order{false: order, true: ir.Acquire}[order == ir.AcqRel]
	case row.Op == ir.AtomicStore:
		method, order = "store", map[bool]ir.Order{false: order, true: ir.Release}[order == ir.AcqRel]
	case row.Op == ir.AtomicExchange:
		method = "exchange"
	case row.Op == ir.AtomicCAS:
		return p.invoke("go::compare_exchange", ref, xs[1], xs[2], p.order(order))
	case is(t, types.IsFloat) && (row.Combine == ir.Min || row.Combine == ir.Max):
		return p.invoke("go::update", ref, xs[1], atom("go::"+combiner(row.Combine)+"{}"), p.order(order))
	}
	return p.invoke(ref.text+"."+method, append(xs[1:], p.order(order))...)
}

// classicAtomic returns the name of CUDA's function for an operation on a type, or "".
func classicAtomic(row intrinsic.Func, t types.Type, bits int) string {
	switch word := is(t, types.IsInteger) && bits == 32; {
	case row.Op == ir.AtomicExchange && (word || scalar(t) == ir.F32):
		return "atomicExch"
	case row.Op == ir.AtomicUpdate && (word || row.Combine == ir.Add && is(t, types.IsFloat)):
		names := []string{"atomicAdd", "atomicSub", "atomicMin", "atomicMax", "atomicAnd", "atomicOr", "atomicXor"}
		return names[slices.Index([]ir.Op{ir.Add, ir.Sub, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor}, row.Combine)]
	}
	return ""
}
