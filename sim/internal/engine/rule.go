package engine

// This file does arithmetic on series. Each rule gives the values that the instruction's loop would, or declines.
//
// An exact rule works on the bases and reuses tables: (b + t) + c is (b + c) + t, and (b + t) * c is b*c + t*c, where
// the table t*c is made once for the launch. It computes in 64 bits, so it holds only if no lane leaves the range of
// the type. Failing that, an instruction whose operands are the same in every group computes its result lane by lane
// once, and keeps it in a memo.

import (
	"math/bits"

	"lanebook/internal/compiler/ir"
)

// A rule returns the result for the operands x and y, which are not both uniform, or no series.
type rule func(x, y series) series

// A memo remembers the series that one instruction has computed lane by lane.
type memo struct {
	m    *Machine
	last *memoEntry
	all  map[[2]series]*memoEntry
}

type memoEntry struct {
	x, y, result series
	next         *memoEntry // the one that was asked for after it last time, which is tried before the map
}

const maxMemoEntries = 256

// get returns the series of f's values, which must depend on nothing but x and y; or none, if there is no room for it.
func (c *memo) get(x, y series, f func(lane int) uint64) series {
	if r := c.last; r != nil && r.next.x == x && r.next.y == y {
		c.last = r.next
		return r.next.result
	}
	r := c.all[[2]series{x, y}]
	if r == nil {
		if len(c.all) >= maxMemoEntries || c.m.tableBudget < 0 {
			return series{}
		}
		r = &memoEntry{x: x, y: y, result: c.m.series(f)}
		r.next = r
		if c.all == nil {
			c.all, c.last = make(map[[2]series]*memoEntry), r
		}
		c.all[[2]series{x, y}] = r
	}
	c.last.next, c.last = r, r
	return r.result
}

// rule returns the rule of an arithmetic instruction, which computes oneLane for each lane.
func (p *plan) rule(in *ir.Instr, oneLane func(x, y uint64) uint64) rule {
	exact, cache, varies := p.exactRule(in), &memo{m: p.m}, p.varies[in.ID]
	lo, hi := in.Type.Limits()
	narrow := in.Type.Integer() && in.Type.Size() < 8
	fits := func(s series) bool {
		least, most, ok := s.bounds()
		return ok && least >= int64(lo) && most <= int64(hi)
	}
	return func(x, y series) series {
		if exact != nil {
			s := exact(x, y)
			if s.table != nil && !narrow {
				return s
			}
			s.base = in.Type.Wrap(s.base)
			if s.table != nil && fits(s) {
				return s
			}
		}
		if varies {
			return series{}
		}
		return cache.get(x, y, func(lane int) uint64 { return oneLane(x.at(lane), y.at(lane)) })
	}
}

// exactRule returns the exact rule of in, or nil. It computes in 64 bits, whatever the type.
func (p *plan) exactRule(in *ir.Instr) rule {
	m, from, cache := p.m, in.Args[0].Type, &memo{m: p.m}
	if in.Op == ir.Offset {
		return sumRule(cache, in.Imm)
	}
	if !from.Integer() {
		return nil
	}
	switch in.Op {
	case ir.Add:
		return sumRule(cache, 1)
	case ir.Sub:
		return sumRule(cache, ^uint64(0))
	case ir.Convert:
		if in.Type.Integer() {
			return func(x, _ series) series { return x }
		}
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return func(x, y series) series { return m.compare(in.Op, from.Signed(), x, y) }
	case ir.Mul, ir.Shl, ir.Div, ir.Rem, ir.Shr, ir.And:
		// These make a table for each value of the uniform operand, so that one must be the same in every group.
		first := !p.varies[in.Args[0].ID] && in.Op.Commutes()
		second := !p.varies[in.Args[1].ID]
		return func(x, y series) series {
			switch {
			case y.zero && second:
				return cache.scale(in.Op, x, y.base)
			case x.zero && first:
				return cache.scale(in.Op, y, x.base)
			}
			return series{}
		}
	}
	return nil
}

// sumRule returns the rule for x + y*scale.
func sumRule(cache *memo, scale uint64) rule {
	return func(x, y series) series {
		s := series{table: x.table}
		switch {
		case y.zero:
		case x.zero && scale == 1:
			s.table = y.table
		default:
			s = cache.get(series{0, x.table}, series{0, y.table}, func(lane int) uint64 {
				return x.offsets[lane] + y.offsets[lane]*scale
			})
		}
		s.base = x.base + y.base*scale
		return s
	}
}

// scale returns the result of an operation that multiplies or divides x by a number made from n, or no series.
func (c *memo) scale(code ir.Op, x series, n uint64) series {
	switch {
	case code == ir.Mul:
		return c.times(x, n)
	case code == ir.Shl:
		return c.times(x, 1<<n)
	case code == ir.Div, code == ir.Rem:
		return c.divide(x, int64(n), code == ir.Rem)
	case code == ir.Shr:
		return c.divide(x, 1<<n, false)
	case bits.OnesCount64(n+1) == 1: // an And that keeps the low bits
		return c.divide(x, int64(n+1), true)
	}
	return series{}
}

func (c *memo) times(x series, n uint64) series {
	s := c.get(series{0, x.table}, c.m.uniform(n), func(lane int) uint64 { return x.offsets[lane] * n })
	s.base = x.base * n
	return s
}

// divide returns the quotients or the remainders of x, if none of it is negative, by a positive n.
func (c *memo) divide(x series, n int64, remainder bool) series {
	lo, hi, ok := x.bounds()
	if !ok || lo < 0 || n <= 0 {
		return series{}
	}
	// The least quotient is taken out first, so that groups whose bases differ by a multiple of n share a table.
	quotient := uint64(lo / n)
	x.base -= quotient * uint64(n)
	switch within := hi-int64(quotient)*n < n; {
	case within && remainder:
		return x
	case within:
		return c.m.uniform(quotient)
	case remainder:
		return c.get(x, c.m.uniform(uint64(n)), func(lane int) uint64 { return x.at(lane) % uint64(n) })
	}
	s := c.get(x, c.m.uniform(uint64(n)), func(lane int) uint64 { return x.at(lane) / uint64(n) })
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
		return m.uniform(ir.FromBool(code != ir.Eq))
	case xlo > yhi, xlo == yhi && code == ir.Lt:
		return m.uniform(ir.FromBool(code == ir.Ne))
	}
	return series{}
}

// findVarying marks the values that may be different in each group, and so are not worth remembering.
func (p *plan) findVarying() {
	k := p.m.Kernel
	p.varies = make([]bool, k.NumInstrs)
	for more := true; more; {
		more = false
		for in := range k.Instrs {
			varies := in.Op == ir.GlobalID || in.Op == ir.GroupID || !in.Op.IsPure()
			for _, arg := range in.Args {
				varies = varies || p.varies[arg.ID]
			}
			if varies && !p.varies[in.ID] {
				p.varies[in.ID], more = true, true
			}
		}
	}
}
