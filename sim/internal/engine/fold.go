package engine

// This file does arithmetic on series. Each rule gives the value that the instruction's loop would, or declines.

import (
	"math/bits"

	"lanebook/internal/compiler/ir"
)

// A rule returns the result for the operands x and y, which are not both uniform, or no series.
type rule func(x, y series) series

// A memo remembers the series that one instruction has computed lane by lane.
type memo struct {
	m    *Machine
	last *recalled
	all  map[[2]series]*recalled
}

type recalled struct {
	x, y, result series
	next         *recalled // that was asked for after it last time
}

// mostResults bounds a memo.
const mostResults = 256

// get returns the series of f's values, which must depend on nothing but x and y; or none, if there is no room for it.
func (c *memo) get(x, y series, f func(lane int) uint64) series {
	if r := c.last; r != nil && r.next.x == x && r.next.y == y {
		c.last = r.next
		return r.next.result
	}
	r := c.all[[2]series{x, y}]
	if r == nil {
		if len(c.all) >= mostResults || c.m.room < 0 {
			return series{}
		}
		r = &recalled{x: x, y: y, result: c.m.series(f)}
		if r.next = r; c.all == nil {
			c.all, c.last = make(map[[2]series]*recalled), r
		}
		c.all[[2]series{x, y}] = r
	}
	c.last.next, c.last = r, r
	return r.result
}

// rule returns the rule of an arithmetic instruction, which computes one for each lane.
func (p *plan) rule(in *ir.Instr, one func(x, y uint64) uint64) rule {
	exact, cache, anew := p.exactRule(in), &memo{m: p.m}, p.anew[in.ID]
	lo, hi := in.Type.Limits()
	narrow := in.Type.Integer() && in.Type.Size() < 8
	return func(x, y series) series {
		if exact != nil {
			s := exact(x, y)
			if s.table != nil && narrow {
				s.base = in.Type.Wrap(s.base)
				if least, most, ok := s.bounds(); !ok || least < int64(lo) || most > int64(hi) {
					s = series{}
				}
			}
			if s.table != nil {
				return s
			}
		}
		if anew {
			return series{}
		}
		return cache.get(x, y, func(lane int) uint64 { return one(x.base+x.offsets[lane], y.base+y.offsets[lane]) })
	}
}

// exactRule returns a rule that works on the bases and reuses tables, or nil. It computes in 64 bits, whatever the type.
func (p *plan) exactRule(in *ir.Instr) rule {
	m, from, cache := p.m, in.Args[0].Type, &memo{m: p.m}
	if in.Op == ir.Offset {
		return sum(cache, in.Imm)
	}
	if !from.Integer() {
		return nil
	}
	switch in.Op {
	case ir.Add:
		return sum(cache, 1)
	case ir.Sub:
		return sum(cache, ^uint64(0))
	case ir.Convert:
		if in.Type.Integer() {
			return func(x, _ series) series { return x }
		}
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return func(x, y series) series { return m.compare(in.Op, from.Signed(), x, y) }
	case ir.Mul, ir.Shl, ir.Div, ir.Rem, ir.Shr, ir.And:
		// These make a table for each value of the uniform operand, so that one must be the same in every group.
		scaled := byNumber(in.Op, cache)
		first, second := !p.anew[in.Args[0].ID] && (in.Op == ir.Mul || in.Op == ir.And), !p.anew[in.Args[1].ID]
		return func(x, y series) series {
			switch {
			case y.flat && second:
				return scaled(x, y.base)
			case x.flat && first:
				return scaled(y, x.base)
			}
			return series{}
		}
	}
	return nil
}

// sum returns the rule for x + y*scale.
func sum(cache *memo, scale uint64) rule {
	return func(x, y series) series {
		s := series{table: x.table}
		switch {
		case y.flat:
		case x.flat && scale == 1:
			s.table = y.table
		default:
			s = cache.get(series{0, x.table}, series{0, y.table}, func(lane int) uint64 { return x.offsets[lane] + y.offsets[lane]*scale })
		}
		s.base = x.base + y.base*scale
		return s
	}
}

// byNumber returns the rule for an operation that multiplies or divides x by a number made from n.
func byNumber(code ir.Op, cache *memo) func(x series, n uint64) series {
	return func(x series, n uint64) series {
		switch {
		case code == ir.Mul:
			return cache.times(x, n)
		case code == ir.Shl:
			return cache.times(x, 1<<n)
		case code == ir.Div, code == ir.Rem:
			return cache.divide(x, int64(n), code == ir.Rem)
		case code == ir.Shr:
			return cache.divide(x, 1<<n, false)
		case bits.OnesCount64(n+1) == 1:
			return cache.divide(x, int64(n+1), true)
		}
		return series{}
	}
}

func (c *memo) times(x series, n uint64) series {
	s := c.get(series{0, x.table}, c.m.same(n), func(lane int) uint64 { return x.offsets[lane] * n })
	s.base = x.base * n
	return s
}

// divide returns the quotients or the remainders of x, if none of it is negative, by a positive n.
func (c *memo) divide(x series, n int64, remainder bool) series {
	lo, hi, ok := x.bounds()
	if !ok || lo < 0 || n <= 0 {
		return series{}
	}
	quotient := uint64(lo / n)
	x.base -= quotient * uint64(n)
	switch within := hi-int64(quotient)*n < n; {
	case within && remainder:
		return x
	case within:
		return c.m.same(quotient)
	case remainder:
		return c.get(x, c.m.same(uint64(n)), func(lane int) uint64 { return (x.base + x.offsets[lane]) % uint64(n) })
	}
	s := c.get(x, c.m.same(uint64(n)), func(lane int) uint64 { return (x.base + x.offsets[lane]) / uint64(n) })
	s.base += quotient
	return s
}

// compare decides a comparison of integers whose ranges are apart.
func (m *Machine) compare(code ir.Op, signed bool, x, y series) series {
	xlo, xhi, xok := x.bounds()
	ylo, yhi, yok := y.bounds()
	switch {
	case !xok || !yok || !signed && min(xlo, ylo) < 0:
	case xhi < ylo, xhi == ylo && code == ir.Le:
		return m.same(ir.FromBool(code != ir.Eq))
	case xlo > yhi, xlo == yhi && code == ir.Lt:
		return m.same(ir.FromBool(code == ir.Ne))
	}
	return series{}
}

// findAnew marks the values that may be different in each group, and so are not worth remembering.
func (p *plan) findAnew() {
	k := p.m.Kernel
	p.anew = make([]bool, k.NumInstrs)
	for more := true; more; {
		more = false
		for in := range k.Instrs {
			anew := in.Op == ir.GlobalID || in.Op == ir.GroupID || !in.Op.IsPure()
			for _, arg := range in.Args {
				anew = anew || p.anew[arg.ID]
			}
			if anew && !p.anew[in.ID] {
				p.anew[in.ID], more = true, true
			}
		}
	}
}
