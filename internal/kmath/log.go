package kmath

import "math"

// logRatio returns log((1+s)/(1-s)) for |s| < 0.172. It keeps 68 bits, since pow multiplies its error by up to 745.
func logRatio(s wide) wide {
	z := s.mul(s)
	tail := horner(z.hi, 1.0/7, 1.0/9, 1.0/11, 1.0/13, 1.0/15, 1.0/17, 1.0/19, 1.0/21, 1.0/23, 1.0/25, 1.0/27)
	p := wide{fifthHi, fifthLo}.plus(float64(z.hi * tail)).mul(z).add(wide{thirdHi, thirdLo}).mul(z).plus(1).mul(s)
	return wide{p.hi + p.hi, p.lo + p.lo}
}

// wideLog returns the logarithm of a positive, finite x.
func wideLog(x wide) wide {
	f, k := math.Frexp(x.hi)
	if f < math.Sqrt2/2 {
		k--
	}
	m := x.shift(-k)
	return logRatio(m.plus(-1).div(m.plus(1))).add(wide{ln2Hi, ln2Lo}.times(float64(k)))
}

// wideLog1p returns log(1+x) for a finite x above -1.
func wideLog1p(x wide) wide {
	if math.Abs(x.hi) < 0.25 {
		return logRatio(x.div(x.plus(2)))
	}
	return wideLog(x.plus(1))
}

func logTimes(x float64, factor wide) float64 {
	if x <= 0 || !finite(x) {
		return math.Log(x)
	}
	return wideLog(widen(x)).mul(factor).hi
}

func log(x float64) float64   { return logTimes(x, widen(1)) }
func log2(x float64) float64  { return logTimes(x, wide{log2eHi, log2eLo}) }
func log10(x float64) float64 { return logTimes(x, wide{log10eHi, log10eLo}) }

func log1p(x float64) float64 {
	switch {
	case x <= -1 || !finite(x):
		return math.Log1p(x)
	case math.Abs(x) < tiny:
		return x
	}
	return wideLog1p(widen(x)).hi
}

func asinh(x float64) float64 {
	a := math.Abs(x)
	switch {
	case a < tiny || !finite(x):
		return x
	case a > 1/tiny:
		return math.Copysign(logTwice(a), x)
	}
	square := product(a, a)
	return math.Copysign(wideLog1p(square.div(square.plus(1).sqrt().plus(1)).plus(a)).hi, x)
}

func acosh(x float64) float64 {
	switch {
	case x <= 1 || !finite(x):
		return math.Acosh(x)
	case x > 1/tiny:
		return logTwice(x)
	}
	return wideLog(product(x, x).plus(-1).sqrt().plus(x)).hi
}

// logTwice returns log(2x), even where 2x would overflow.
func logTwice(x float64) float64 { return wideLog(widen(x)).add(wide{ln2Hi, ln2Lo}).hi }

func atanh(x float64) float64 {
	switch a := math.Abs(x); {
	case a < tiny:
		return x
	case a < 1:
		return math.Copysign(wideLog1p(widen(a+a).div(sum(1, -a))).hi/2, x)
	}
	return math.Atanh(x)
}
