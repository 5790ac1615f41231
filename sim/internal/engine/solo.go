package engine

// This file runs a work-item that is alone in its group, such as a single task. It has no lanes to schedule,
// and its rows are one array of values, so its steps are chained and its common arithmetic is done in place.

import (
	"math"
	"unsafe"

	"lanebook/internal/ir"
)

// A solo is a step as such a work-item runs it.
type solo struct {
	step  *step
	acts  []act
	exits []exit // one for each of step.edges
}

// An exit is an edge, with the number of times that it has been taken since the talliers were told.
type exit struct {
	*edge
	from, to *solo // to is nil if the scheduler has to follow the edge
	taken    int64
}

// An act is an op, and what can be done in its place.
type act struct {
	kind       actKind
	dst, x, y  int32
	mask, sign uint64 // that wrap an integer to its type; for a comparison, sign makes signed order unsigned
	op         op
}

type actKind uint8

const (
	actOp actKind = iota
	actAdd
	actSub
	actMul
	actAnd
	actOr
	actXor
	actShl
	actShr
	actConvert
	actEq
	actNe
	actLt
	actLe
	actOffset // mask is the scale
	actCheckIndex
	actAdd32
	actMul32
	actAdd64
	actMul64
)

// act returns the act for the op f of in.
func (p *plan) act(in *ir.Instr, f op) act {
	if len(in.Args) == 0 {
		return act{op: f}
	}
	from := in.Args[0].Type
	a := act{op: f, dst: int32(p.slot[in.ID]), x: int32(p.slot[in.Args[0].ID]), y: int32(p.slot[in.Args[len(in.Args)-1].ID])}
	switch {
	case in.Op == ir.Offset:
		a.kind, a.mask = actOffset, in.Imm
	case in.Op == ir.CheckIndex:
		a.kind = actCheckIndex
	case from == ir.F32:
		a.kind = map[ir.Op]actKind{ir.Add: actAdd32, ir.Mul: actMul32}[in.Op]
	case from == ir.F64:
		a.kind = map[ir.Op]actKind{ir.Add: actAdd64, ir.Mul: actMul64}[in.Op]
	case !from.Integer(), in.Op == ir.Shr && from.Signed():
	case in.Op.IsComparison():
		a.kind, a.sign = actEq+actKind(in.Op-ir.Eq), ir.FromBool(from.Signed())<<63
	case in.Type.Integer():
		a.kind = map[ir.Op]actKind{
			ir.Add: actAdd, ir.Sub: actSub, ir.Mul: actMul, ir.And: actAnd, ir.Or: actOr, ir.Xor: actXor,
			ir.Shl: actShl, ir.Shr: actShr, ir.Convert: actConvert,
		}[in.Op]
		a.mask = in.Type.Bits().Wrap(math.MaxUint64)
		a.sign = ir.FromBool(in.Type.Signed()) * (a.mask>>1 + 1)
	}
	return a
}

func (a *act) wrap(x uint64) uint64 { return x&a.mask ^ a.sign - a.sign }

// chain joins the solos, wherever nothing has to be decided on the way from one to the next.
func (p *plan) chain() {
	for _, s := range p.steps {
		for _, e := range s.edges {
			if s.solo == nil {
				break
			}
			out := exit{edge: e, from: s.solo}
			if e.poll == nil && len(e.ops) == 0 {
				out.to = p.steps[e.to].solo
			}
			s.solo.exits = append(s.solo.exits, out)
		}
	}
}

// runSolo runs from the start of s until the scheduler is needed or a pulse is due.
func (g *Group) runSolo(s *solo) {
	m, values := g.Machine, g.rows
	for _, o := range m.tracers {
		o.Enter(g, s.step.block, m.all)
	}
	m.ticks += 8 + len(s.acts) // or groups that take no edge would have no pulse
	var last *exit
	for g.perform(s.acts) && len(s.exits) > 0 {
		e := &s.exits[0]
		if len(s.exits) > 1 && values[s.step.cond] == 0 {
			e = &s.exits[1]
		}
		if m.ticks += len(s.acts) + 1; e.to == nil || m.ticks > pulseTicks || m.stopped {
			g.follow(e.edge, m.all)
			break
		}
		for _, move := range e.moves {
			values[move.dst] = values[move.src]
		}
		if e.taken++; e.taken == 1 {
			g.taken = append(g.taken, e)
		}
		s, last = e.to, e
		for _, o := range m.prompt {
			o.Enter(g, s.step.block, m.all)
		}
	}
	if last != nil {
		g.taken = append(g.taken, last) // so that it is told last
	}
	for i, e := range g.taken {
		if e != last || i == len(g.taken)-1 {
			for _, o := range m.talliers {
				o.Tally(g, e.from.step.block, e.to.step.block, e.taken)
			}
			e.taken = 0
		}
	}
	g.taken = g.taken[:0]
}

// perform carries out acts, and reports whether the work-item has survived them.
func (g *Group) perform(acts []act) bool {
	rows := unsafe.Pointer(unsafe.SliceData(g.rows))
	value := func(slot int32) *uint64 { return (*uint64)(unsafe.Add(rows, 8*int(slot))) } // with no bounds check
	for i := range acts {
		a := &acts[i]
		x, y := *value(a.x), *value(a.y)
		switch a.kind {
		case actAdd:
			x = a.wrap(x + y)
		case actSub:
			x = a.wrap(x - y)
		case actMul:
			x = a.wrap(x * y)
		case actAnd:
			x &= y
		case actOr:
			x |= y
		case actXor:
			x ^= y
		case actShl:
			x = a.wrap(x << y)
		case actShr:
			x >>= y
		case actConvert:
			x = a.wrap(x)
		case actEq:
			x = ir.FromBool(x == y)
		case actNe:
			x = ir.FromBool(x != y)
		case actLt:
			x = ir.FromBool(x^a.sign < y^a.sign)
		case actLe:
			x = ir.FromBool(x^a.sign <= y^a.sign)
		case actOffset:
			x += y * a.mask
		case actAdd32:
			x = fromF32(f32(x) + f32(y))
		case actMul32:
			x = fromF32(f32(x) * f32(y))
		case actAdd64:
			x = math.Float64bits(math.Float64frombits(x) + math.Float64frombits(y))
		case actMul64:
			x = math.Float64bits(math.Float64frombits(x) * math.Float64frombits(y))
		case actCheckIndex:
			if x < y {
				continue
			}
			fallthrough
		default:
			if a.op(g, g.Machine.all); g.casualty {
				g.casualty = false
				return false
			}
			continue
		}
		*value(a.dst) = x
	}
	return true
}
