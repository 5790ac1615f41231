package kmath

import "math"

// Below erfSplit we sum erf's series, and from there erfc's continued fraction.
const erfSplit = 2.5

// erfSeries returns erf(x) to about 70 bits, so that erfc can subtract it from 1.
func erfSeries(x float64) wide {
	square, power, total := product(-x, x), widen(1), widen(1)
	for n := 1.0; math.Abs(power.hi) > 0x1p-68; n++ {
		power = power.mul(square).div(widen(n))
		total = total.add(power.div(widen(n + n + 1)))
	}
	return total.mul(wide{2 * invSqrtPiHi, 2 * invSqrtPiLo}).times(x)
}

// erfcFraction returns erfc(x) for x >= erfSplit, as e**(-x*x)/√π / (x + (1/2)/(x + (2/2)/(x + (3/2)/...))).
func erfcFraction(x float64) float64 {
	if x > 28 {
		return 0
	}
	d := x
	for n := 12 + int(400/float64(x*x)); n > 2; n-- {
		d = x + float64(n)/2/d
	}
	p, k := expParts(product(-x, x))
	return ldexp(p.plus(1).mul(wide{invSqrtPiHi, invSqrtPiLo}).div(widen(0.5).div(sum(x, 1/d)).plus(x)).hi, k)
}

func erf(x float64) float64 {
	switch a := math.Abs(x); {
	case a >= erfSplit:
		return math.Copysign(1-erfcFraction(a), x)
	case a >= tiny:
		return erfSeries(x).hi
	case a > 0: // scaled, so that the low part cannot underflow
		return ldexp(wide{invSqrtPiHi, invSqrtPiLo}.times(ldexp(x, 200)).hi, -199)
	}
	return x
}

func erfc(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return x
	case x >= erfSplit:
		return erfcFraction(x)
	case x <= -erfSplit:
		return 2 - erfcFraction(-x)
	}
	return erfSeries(x).neg().plus(1).hi
}

// gammaParts returns m and k for which Γ(x) is m * 2**k, for x > 0.
// It steps up to where Stirling's series is good.
func gammaParts(x float64) (m wide, k int) {
	w, steps := widen(x), widen(1)
	for ; w.hi < 16; w = w.plus(1) {
		steps = steps.mul(w)
	}
	tail := horner(1/float64(w.hi*w.hi), 1.0/12, -1.0/360, 1.0/1260, -1.0/1680, 1.0/1188, -691.0/360360, 1.0/156, -3617.0/122400)
	p, k := expParts(wideLog(w).mul(w.plus(-0.5)).sub(w).add(widen(tail).div(w)))
	return p.plus(1).mul(wide{sqrt2PiHi, sqrt2PiLo}).div(steps), k
}

func gamma(x float64) float64 {
	switch {
	case math.Abs(x) < tiny:
		return 1 / x
	case x > 172:
		return math.Inf(1)
	case x > 0:
		m, k := gammaParts(x)
		return ldexp(m.hi, k)
	case x == math.Trunc(x) || math.IsNaN(x):
		return math.NaN()
	}
	// Reflect: Γ(-a) is -π / (a sin(πa) Γ(a)).
	a, pi := -x, wide{2 * halfPiHi, 2 * halfPiLo}
	halves := math.RoundToEven(a + a)
	sine := sinQuadrant(pi.times(a-float64(halves/2)), uint64(halves))
	if a > 200 {
		return math.Copysign(0, -sine.hi)
	}
	m, k := gammaParts(a)
	return ldexp(-pi.div(sine.times(a).mul(m)).hi, -k)
}
