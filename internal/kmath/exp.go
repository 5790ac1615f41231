package kmath

import "math"

// expParts returns p and k for which e**x is (1+p) * 2**k, where |x| is at most a few thousand.
func expParts(x wide) (p wide, k int) {
	n := math.RoundToEven(float64(x.hi * math.Log2E))
	r := x.sub(wide{ln2Hi, ln2Lo}.times(n)) // |r| < 0.35
	tail := horner(r.hi, 1.0/6, 1.0/24, 1.0/120, 1.0/720, 1.0/5040, 1.0/40320, 1.0/362880, 1.0/3628800,
		1.0/39916800, 1.0/479001600, 1.0/6227020800, 1.0/87178291200, 1.0/1307674368000)
	return r.add(r.mul(r).mul(orderedSum(0.5, float64(r.hi*tail)))), int(n)
}

// expRange is beyond where e**x overflows, and e**-x is zero.
const expRange = 800

// expShift returns e**x * 2**shift, for a small shift.
func expShift(x wide, shift int) float64 {
	switch {
	case x.hi > expRange:
		return math.Inf(1)
	case x.hi < -expRange:
		return 0
	case math.IsNaN(x.hi):
		return x.hi
	}
	p, k := expParts(x)
	return ldexp(p.plus(1).hi, k+shift)
}

// flat is beyond where e**-x counts beside 1.
const flat = 50

// wideExpm1 returns e**x - 1, where |x| is at most twice flat.
func wideExpm1(x float64) wide {
	p, k := expParts(widen(x))
	if k == 0 {
		return p
	}
	return p.plus(1).shift(k).plus(-1)
}

func exp(x float64) float64 { return expShift(widen(x), 0) }

func exp2(x float64) float64 {
	if math.Abs(x) > 2*expRange {
		return exp(x)
	}
	return expShift(wide{ln2Hi, ln2Lo}.times(x), 0)
}

func expm1(x float64) float64 {
	switch a := math.Abs(x); {
	case a < tiny:
		return x
	case a < flat:
		return wideExpm1(x).hi
	}
	return exp(x) - 1
}

func sinh(x float64) float64 {
	switch a := math.Abs(x); {
	case a < tiny:
		return x
	case a < flat:
		e := wideExpm1(a)
		return math.Copysign(e.add(e.div(e.plus(1))).hi/2, x)
	default:
		return math.Copysign(expShift(widen(a), -1), x)
	}
}

func cosh(x float64) float64 {
	a := math.Abs(x)
	if a < flat {
		e := wideExpm1(a).plus(1)
		return e.add(widen(1).div(e)).hi / 2
	}
	return expShift(widen(a), -1)
}

func tanh(x float64) float64 {
	switch a := math.Abs(x); {
	case a >= flat:
		return math.Copysign(1, x)
	case a >= tiny:
		e := wideExpm1(a + a)
		return math.Copysign(e.div(e.plus(2)).hi, x)
	}
	return x
}
