package engine

import "lanebook/internal/compiler/ir"

// arithmetic returns the op of an instruction that computes a value from others.
func (p *plan) arithmetic(in *ir.Instr) op {
	args := p.slots(in.Args)
	dst, a, b, c := p.slot[in.ID], args[0], args[min(1, len(args)-1)], args[len(args)-1]
	switch {
	case in.Op == ir.Select:
		return func(g *Group, lanes Mask) {
			if cond := g.regs[a].series; cond.uniform() {
				g.move(dst, args[2-cond.base], lanes)
				return
			}
			cond, x, y, d := g.source(a, lanes), g.source(b, lanes), g.source(c, lanes), g.target(dst)
			for i := range lanes.All {
				d[i] = y[i] ^ (x[i]^y[i])&-cond[i]
			}
		}
	case in.Op == ir.Math, len(args) > 2:
		f := in.Function()
		return func(g *Group, lanes Mask) {
			if x, y, z := g.regs[a].series, g.regs[b].series, g.regs[c].series; x.uniform() && y.uniform() && z.uniform() {
				g.assign(dst, lanes, g.Machine.same(f(x.base, y.base, z.base)))
				return
			}
			x, y, z, d := g.source(a, lanes), g.source(b, lanes), g.source(c, lanes), g.target(dst)
			for i := range lanes.All {
				d[i] = f(x[i], y[i], z[i])
			}
		}
	}
	f := loopFor(in.Op, in.Args[0].Type, in.Type, in.Imm)
	one := scalar(in, f)
	fold, flat := p.rule(in, one), p.m.flat
	if faster := vectorLoop(in.Op, in.Args[0].Type, in.Type, in.Imm, f); faster != nil && !p.m.plain {
		f = faster
	}
	return func(g *Group, lanes Mask) {
		switch x, y := g.regs[a].series, g.regs[b].series; {
		case x.table == flat && y.table == flat:
			g.assign(dst, lanes, series{one(x.base, y.base), flat})
			return
		case x.table != nil && y.table != nil:
			if s := fold(x, y); s.table != nil {
				g.assign(dst, lanes, s)
				return
			}
		}
		x, y, d := g.source(a, lanes), g.source(b, lanes), g.target(dst)
		for _, r := range lanes {
			f(d[r.Lo:r.Hi], x[r.Lo:r.Hi], y[r.Lo:r.Hi])
		}
	}
}

// scalar returns the loop f of in as a function of one lane. Counting and addressing need no loop.
func scalar(in *ir.Instr, f loop) func(x, y uint64) uint64 {
	if in.Args[0].Type == ir.I64 {
		switch in.Op {
		case ir.Add:
			return func(x, y uint64) uint64 { return x + y }
		case ir.Mul:
			return func(x, y uint64) uint64 { return x * y }
		case ir.Lt:
			return func(x, y uint64) uint64 { return ir.FromBool(int64(x) < int64(y)) }
		}
	}
	var row [3]uint64
	return func(x, y uint64) uint64 {
		row[1], row[2] = x, y
		f(row[0:1], row[1:2], row[2:3])
		return row[0]
	}
}
