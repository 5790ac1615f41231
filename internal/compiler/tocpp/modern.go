package tocpp

// This file prints floats of 16 bits, masks and parts of a sub-group, joint matrices, asynchronous copies and views.
// Each is a call of a function in support.txtar.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"lanebook/internal/compiler/fromgo"
	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
)

// supportType returns the type in the namespace go that stands for a struct of sim's, or "".
func (p *printer) supportType(t types.Type) string {
	switch name := fromgo.SimName(t); name {
	case "Half", "Half2", "BFloat16", "BFloat162":
		return "go::" + strings.ToLower(name)
	case "MatrixA", "MatrixB":
		return "go::factor<" + p.typ(types.Unalias(t).(*types.Named).TypeArgs().At(0)) + ">"
	}
	return ""
}

// narrow returns a call of a function or a method of a float of 16 bits.
func (p *printer) narrow(name string, t target, e *ast.CallExpr) expr {
	args := p.spread(e.Args)
	if t.receiver != nil {
		args = append([]ast.Expr{t.receiver}, args...)
	}
	xs := p.operands(args...)
	switch typ, method, isMethod := strings.Cut(strings.ToLower(name), "."); {
	case !isMethod && len(xs) == 1:
		return p.invoke("go::"+typ[len("new"):]+"::from", xs...)
	case !isMethod:
		return p.invoke("go::"+typ[len("new"):]+"::of", xs...)
	default:
		return atom(xs[0].at(primary) + "." + method + "(" + strings.Join(texts(xs[1:]), ", ") + ")")
	}
}

// team returns the go::part for the group that is a call's first operand, which is no work-group.
func (p *printer) team(e *ast.CallExpr) expr {
	p.subGroup(e)
	size := p.static(e, 0)
	if size <= 1 {
		size = uint64(p.kernel.Shape.SubGroupSize)
	}
	if p.dialect == CUDA {
		return atom(fmt.Sprintf("go::part<%d>{}", size))
	}
	return atom(fmt.Sprintf("go::part<%d, %v>{%s}", size, p.static(e, 0) <= 1, p.group(true).text))
}

// inPart returns a query, a barrier or a group algorithm of a part of a sub-group.
func (p *printer) inPart(name string, row intrinsic.Func, e *ast.CallExpr) expr {
	team := p.team(e)
	name = snakeCase(strings.ReplaceAll(strings.TrimPrefix(name, "Group."), "ID", "Id"))
	if row.Kind <= intrinsic.Barrier {
		p.fx.writes = p.fx.writes || row.Kind == intrinsic.Barrier
		return atom(team.text + "." + name + "()")
	}
	p.discard(e.Args[0])
	p.fx.writes = true
	if row.Kind == intrinsic.Scan {
		t := p.typeOf(e)
		x := p.exact(p.expr(e.Args[1]), t)
		return p.byOperation(e, t, func(op ir.Op) expr {
			args := []expr{team, x, atom("go::" + combiner(op) + "{}")}
			if row.Op == ir.ExclusiveScan {
				args = []expr{team, x, p.exact(p.number(t, ir.Identity(op, scalar(t))), t), args[2]}
			}
			return p.invoke("go::"+name+"_func", args...)
		})
	}
	args := p.operands(e.Args[1:]...)
	if len(args) > 0 {
		args[0] = p.exact(args[0], p.typeOf(e.Fun).(*types.Signature).Params().At(1).Type())
	}
	if row.Kind == intrinsic.ActiveLanes && p.dialect != CUDA {
		p.refuse("sim.ActiveLanes, whose result SYCL leaves open", "take a sim.Ballot of the condition before the branch")
	}
	return atom(team.text + "." + name + "(" + strings.Join(texts(args), ", ") + ")")
}

// scanFunc returns a reduction or a scan with the user's operation.
func (p *printer) scanFunc(name string, e *ast.CallExpr) expr {
	p.discard(e.Args[0])
	team := atom("go::block{}")
	switch {
	case p.static(e, 0) > 0:
		team = p.team(e)
	case p.dialect != CUDA:
		p.flag("sub-groups")
		team = atom(fmt.Sprintf("go::block{%s, %s}", p.group(false).text, p.group(true).text))
	}
	args := p.operands(e.Args[1:]...)
	for i := range args[:len(args)-1] {
		args[i] = p.exact(args[i], p.typeOf(e))
	}
	p.fx = effects{true, true, true}
	return p.invoke("go::"+snakeCase(name), append([]expr{team}, args...)...)
}

// matrix returns a load, a store or a product of joint matrices.
func (p *printer) matrix(name string, row intrinsic.Func, e *ast.CallExpr) expr {
	p.discard(e.Args[0])
	p.flag("vectors")
	team := p.team(e)
	args := p.ordered(len(e.Args)-1, func(i int) expr {
		switch {
		case i == 0 && row.Kind == intrinsic.MatrixStore:
			return p.view(e.Args[1], written).data
		case i == 0 && row.Kind == intrinsic.MatrixLoad:
			return p.view(e.Args[1], 0).data
		case i == 2 && row.Kind != intrinsic.MatrixMad:
			p.discard(e.Args[3])
			return atom("go::" + [...]string{"row_major", "col_major"}[p.static(e, 3)&1])
		}
		return p.expr(e.Args[i+1])
	})
	p.fx.reads, p.fx.writes = true, true
	return p.invoke("go::"+snakeCase(name), append([]expr{team}, args...)...)
}

// copyAsync returns one of the three calls of an asynchronous copy.
func (p *printer) copyAsync(name string, row intrinsic.Func, e *ast.CallExpr) expr {
	p.flag("vectors")
	p.fx.reads, p.fx.writes = true, true
	if row.Op == ir.Await {
		p.discard(e.Args[0])
		return atom(fmt.Sprintf("go::wait_copies<%d>()", p.static(e, 0)))
	}
	return p.invoke("go::"+snakeCase(name), p.operands(e.Args...)...)
}

// reinterpreted returns the parts of a call of sim.View.
func (p *printer) reinterpreted(e *ast.CallExpr, n need) view {
	p.flag("vectors")
	from, to := elem(p.typeOf(e.Args[0])), elem(p.typeOf(e))
	for _, t := range []types.Type{from, to} {
		p.inMemory(t, make(map[string]bool))
	}
	if n&capacity != 0 {
		n = n&^capacity | length
	}
	old := p.view(e.Args[0], n)
	v := view{data: p.invoke("reinterpret_cast<"+pointerTo(p.element(p.typeOf(e), n))+">", old.data)}
	if n&length != 0 {
		bytes := infix(cast("int64_t", old.length), token.MUL, p.small(int(sizeof(from))))
		v.length = cast("Int", infix(bytes, token.QUO, p.small(int(sizeof(to)))))
		v.capacity = v.length
	}
	return v
}
