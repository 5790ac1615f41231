package codegen

// This file unrolls loops.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

const (
	// A loop with constant trips is unrolled whole up to this many instructions, or this many trips if it asks to be.
	wholeSize, wholeTrips = 1024, 4096

	// A counted loop is unrolled in two stages, as by nvcc and then ptxas, while its body stays within
	// so many instructions and loads. Arithmetic is combined only among the copies of the first stage.
	stage, partSize, partLoads = 4, 128, 16

	// maxSteps bounds the instructions of the IR that unrolling may lead to.
	maxSteps = 200_000
)

func (e *emitter) loop(l *ir.Loop) {
	exit := analysis.SoleExit(l)
	asked := 0
	for _, a := range l.Attributes {
		switch ir.Attr(a.Imm) {
		case ir.UnrollFully:
			asked = wholeTrips
		case ir.Unroll:
			asked = int(min(max(a.Args[0].Imm, 1), wholeTrips))
		}
	}
	room := (maxSteps - e.steps) / length(l)
	if n := e.trips(l, exit, true); n > 0 && n <= room && (n-1 <= asked || asked == 0 && n*e.size(l) <= wholeSize) {
		e.unrollWhole(l, exit, n)
		return
	}
	factor := 1
	switch body := bodyOf(l, exit); {
	case body == nil, e.Flow == nil:
	case asked > 0:
		factor = min(asked, partSize)
	case e.counted(l, exit):
		loads, size := 0, e.size(l)
		for in := range l.Instrs {
			loads += index(in.Op == ir.Load && e.space(in) == ir.Global)
		}
		for 2*factor <= stage*stage && 2*factor*size <= partSize && 2*factor*loads <= partLoads {
			factor *= 2
		}
	}
	for factor > 1 && (factor > room || int64(factor)*e.Flow.Entries[l.Header().Index].SubGroups > e.Flow.Blocks[bodyOf(l, exit).Index].SubGroups) {
		factor /= 2
	}
	e.unrollPart(l, exit, factor)
}

func length(l *ir.Loop) (n int) {
	for _, b := range l.Blocks {
		n += len(b.Instrs)
	}
	return n
}

// bodyOf returns a block that runs once in each whole iteration, if l tests at its top or bottom.
func bodyOf(l *ir.Loop, exit *ir.Block) *ir.Block {
	if exit == nil {
		return nil
	}
	switch stay, _ := analysis.Sides(exit); {
	case stay == l.Header(), stay == l.Latch() && len(stay.Instrs) == 1:
		return l.Header()
	case exit == l.Header() && stay.Loop == l:
		return stay
	case exit == l.Header():
		return l.Latch()
	}
	return nil
}

// counted reports whether the trips of l are known when it begins, and nothing in it forbids unrolling.
func (e *emitter) counted(l *ir.Loop, exit *ir.Block) bool {
	for in := range l.Instrs {
		if in.Op.IsCollective() || in.Block.Loop != l && e.trips(in.Block.Loop, analysis.SoleExit(in.Block.Loop), false) == 0 {
			return false
		}
	}
	return analysis.Counted(l, exit)
}

// trips returns how often l's exit is reached, or 0 if that is not a small constant.
// With begun, the values before the loop and those of its phis are known.
func (e *emitter) trips(l *ir.Loop, exit *ir.Block, begun bool) int {
	if exit == nil {
		return 0
	}
	known, limit := e.constant, int64(wholeTrips+1)
	if !begun {
		limit = wholeSize
		known = func(in *ir.Instr) (uint64, bool) {
			if in.Block == l.Header() && len(in.Args) == 2 {
				in = in.Args[index(l.Header().Preds[0] == l.Latch())]
			}
			return in.Imm, in.Op == ir.Const
		}
	}
	if stays, ok := analysis.Trips(l, exit, known, limit); ok && stays < limit {
		return int(stays) + 1
	}
	return 0
}

// size returns about how many instructions an iteration of l has once its addresses are folded and its inner loops unrolled.
func (e *emitter) size(l *ir.Loop) int {
	n := 0
	for i := 0; i < len(l.Blocks); i++ {
		b := l.Blocks[i]
		if inner := b.Loop; inner != l {
			each := e.size(inner)
			if all := each * e.trips(inner, analysis.SoleExit(inner), false); all <= wholeSize {
				each = max(each, all)
			}
			n, i = n+each, i+len(inner.Blocks)-1
			continue
		}
		for _, in := range b.Instrs {
			switch op := in.Op; {
			case !e.essential[in.ID], op == ir.Phi, op.IsQuery(), op.IsTerminator(), op.IsComparison(), op == ir.Offset:
			case op.IsAccess() && e.space(in) == ir.Private:
			case op.IsPure() && !slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return l.Contains(arg.Block) }):
			case in.Type == ir.I64 && (op == ir.Add || op == ir.Sub || op == ir.Mul || op == ir.Convert):
			case op == ir.Math, op == ir.Div || op == ir.Rem:
				n += 8
			default:
				n++
			}
		}
	}
	return max(n, 1)
}

// advance gives the phis of l's header their values for the next iteration.
func (e *emitter) advance(l *ir.Loop) {
	phis := l.Header().Phis()
	next := make([]value, len(phis))
	for i, phi := range phis {
		next[i] = e.values[phi.Incoming(l.Latch()).ID]
	}
	for i, phi := range phis {
		e.values[phi.ID] = next[i]
	}
	e.from[l.Header().Index], e.guards[l.Header().Index] = nil, nil
}

// unrollWhole translates a loop whose exit is reached n times.
func (e *emitter) unrollWhole(l *ir.Loop, exit *ir.Block, n int) {
	outer, before := e.copies, e.run
	if e.copies = outer * int64(n); bodyOf(l, exit) != l.Header() {
		e.copies = outer * int64(max(n-1, 1))
	}
	for range n - 1 {
		e.blocks(l.Blocks, l, exit)
		e.advance(l)
	}
	e.blocks(l.Blocks[:exit.Index-l.Header().Index+1], l, exit)
	e.copies = outer
	e.leave(l, exit)
	if e.run != before {
		e.resume(before)
	}
}

// leave forgets the ways into the blocks of l, and opens the one out of it.
func (e *emitter) leave(l *ir.Loop, exit *ir.Block) {
	for _, b := range l.Blocks {
		e.from[b.Index], e.guards[b.Index] = nil, nil
	}
	if exit == nil {
		return
	}
	if _, out := analysis.Sides(exit); !slices.Contains(e.from[out.Index], exit) {
		e.from[out.Index] = append(e.from[out.Index], exit)
	}
}

// unrollPart translates a loop that remains one, with factor copies of its body.
func (e *emitter) unrollPart(l *ir.Loop, exit *ir.Block, factor int) {
	before, outer, phis := e.run, e.copies, l.Header().Phis()
	s := &scope{parent: e.scope, depth: e.scope.depth + 1, before: before, free: true}
	e.survey(l, s)
	first := make([]*Op, len(phis))
	for i, phi := range phis {
		e.in = phi
		first[i] = e.register(e.values[phi.ID], phi.Type)
	}
	body := bodyOf(l, exit)
	if body == nil {
		body, exit = l.Header(), nil
	}
	e.scope, e.copies = s, outer*int64(factor)
	e.begin(body, nil)
	s.first = e.run
	heads := make([]*Op, len(phis))
	for i, phi := range phis {
		e.in = phi
		heads[i] = e.place(&Op{Args: first[i : i+1]})
		e.values[phi.ID] = analysis.Of(heads[i])
	}
	for n := 1; n <= factor; n++ {
		e.blocks(l.Blocks, l, exit)
		e.advance(l)
		if n == factor && exit != nil {
			e.repeat(l, exit)
		}
		for i, phi := range phis {
			if e.in = phi; !e.essential[phi.ID] || n < factor && (n%stage != 0 || analysis.StepsByConstant(l, phi)) {
				continue
			}
			op := e.register(e.values[phi.ID], phi.Type)
			if e.values[phi.ID] = analysis.Of(e.place(&Op{Args: []*Op{op}})); n == factor {
				heads[i].carried, e.run.Drain = []*Op{op}, append(e.run.Drain, op)
			}
		}
	}
	for _, op := range e.slots {
		if op.level() == s {
			e.run.Drain = append(e.run.Drain, op)
		}
	}
	slices.SortFunc(e.run.Drain, func(a, b *Op) int { return a.ID - b.ID })
	before.Drain = append(before.Drain, s.inputs...)
	s.closed, e.scope, e.copies = true, s.parent, outer
	clear(e.loaded)
	e.leave(l, exit)
	e.resume(before)
}

// repeat emits the branch that ends an iteration. A plain test at the top is made at the bottom, for the next one.
func (e *emitter) repeat(l *ir.Loop, exit *ir.Block) {
	effect := func(in *ir.Instr) bool { return e.essential[in.ID] && !in.Op.IsPure() && !in.Op.IsTerminator() }
	if exit != bodyOf(l, exit) && exit == l.Header() && !slices.ContainsFunc(exit.Instrs, effect) {
		e.block(exit, true)
	}
	e.in = exit.Terminator()
	e.branch(e.in, 1)
}

// survey notes in s what l writes, and forgets what that makes unknown.
func (e *emitter) survey(l *ir.Loop, s *scope) {
	for in := range l.Instrs {
		if in.Op == ir.Fence || in.Op.IsAtomic() && in.Order != ir.Relaxed || in.Op == ir.Barrier {
			s.writes = [2]bool{true, true}
		}
		s.free = s.free && (!in.Op.IsCollective() || in.Scope == ir.SubGroup)
		if !in.Op.Writes() {
			continue
		}
		if space := e.space(in); space <= ir.Local {
			s.writes[space] = true
		}
		for _, root := range e.rootsOf(in) {
			if root.Op == ir.Addr {
				e.forget(root.Var)
			}
		}
	}
	clear(e.loaded)
}
