package kmath

import "math"

// A wide is the sum of two float64s, with about 104 bits: the "double-double" of Dekker (1971).
// hi is that sum, rounded.
type wide struct{ hi, lo float64 }

func widen(x float64) wide { return wide{x, 0} }

// sum returns a+b exactly.
func sum(a, b float64) wide {
	s := a + b
	t := s - a
	return wide{s, (a - (s - t)) + (b - t)}
}

// orderedSum returns a+b exactly, where a is zero or has no smaller exponent than b.
func orderedSum(a, b float64) wide {
	s := a + b
	return wide{s, b - (s - a)}
}

// product returns a*b exactly.
func product(a, b float64) wide {
	p := float64(a * b)
	return wide{p, math.FMA(a, b, -p)}
}

func (a wide) neg() wide { return wide{-a.hi, -a.lo} }

func (a wide) add(b wide) wide {
	s := sum(a.hi, b.hi)
	return sum(s.hi, s.lo+(a.lo+b.lo))
}

func (a wide) sub(b wide) wide { return a.add(b.neg()) }

func (a wide) plus(b float64) wide {
	s := sum(a.hi, b)
	return orderedSum(s.hi, s.lo+a.lo)
}

func (a wide) mul(b wide) wide {
	p := product(a.hi, b.hi)
	return orderedSum(p.hi, p.lo+(float64(a.hi*b.lo)+float64(a.lo*b.hi)))
}

func (a wide) times(b float64) wide {
	p := product(a.hi, b)
	return orderedSum(p.hi, p.lo+float64(a.lo*b))
}

func (a wide) div(b wide) wide {
	q := float64(a.hi / b.hi)
	rest := math.FMA(-q, b.hi, a.hi) + (a.lo - float64(q*b.lo))
	return orderedSum(q, float64(rest/b.hi))
}

func (a wide) sqrt() wide {
	if a.hi == 0 {
		return a
	}
	r := math.Sqrt(a.hi)
	return orderedSum(r, (math.FMA(-r, r, a.hi)+a.lo)/(r+r))
}

// shift returns a * 2**k.
func (a wide) shift(k int) wide { return wide{ldexp(a.hi, k), ldexp(a.lo, k)} }

func ldexp(x float64, k int) float64 {
	if k < -1022 || k > 1023 {
		return float64(math.Ldexp(x, k))
	}
	return float64(x * math.Float64frombits(uint64(k+1023)<<52))
}

// horner returns c[0] + c[1]*x + c[2]*x*x and so on.
func horner(x float64, c ...float64) float64 {
	p := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		p = float64(p*x) + c[i]
	}
	return p
}
