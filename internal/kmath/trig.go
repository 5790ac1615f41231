package kmath

import (
	"math"
	"math/bits"
)

// reduce returns r and n for which the finite x >= 0 is r + n*π/2, with |r| at most about π/4.
// Only the last two bits of n are right.
func reduce(x float64) (r wide, n uint64) {
	if x < 1<<28 {
		k := math.RoundToEven(float64(x * (2 / math.Pi)))
		return product(-k, halfPiLo).plus(math.FMA(-k, halfPiHi, x)).plus(float64(-k * halfPiRest)), uint64(k)
	}
	// As Payne and Hanek (1983) do, multiply by only those bits of 2/π that give
	// neither a multiple of 4 nor a negligible part. x is m * 2**e.
	m, e := math.Float64bits(x)&(1<<52-1)|1<<52, int(math.Float64bits(x)>>52)-1075
	word, skip := (e+62)/64, uint(e+62)%64
	window := func(i int) uint64 { return twoOverPi[word+i]<<skip | twoOverPi[word+i+1]>>(64-skip) }
	carry, lo := bits.Mul64(m, window(2))
	hi, mid := bits.Mul64(m, window(1))
	mid, carry = bits.Add64(mid, carry, 0)
	hi += m*window(0) + carry

	// The top two bits count quadrants. The others, read as signed, are the way from the nearest.
	n = (hi + 1<<61) >> 62
	hi, mid = hi<<2|mid>>62, mid<<2|lo>>62
	f := sum(float64(int64(hi)>>32<<32), float64(uint32(hi))).shift(64).plus(float64(mid >> 32 << 32)).plus(float64(uint32(mid)))
	return f.shift(-128).mul(wide{halfPiHi, halfPiLo}), n
}

// sinQuadrant returns sin(r + n*π/2), for |r| at most about π/4.
func sinQuadrant(r wide, n uint64) wide {
	z := r.mul(r)
	var s wide
	if n&1 == 0 {
		tail := horner(z.hi, 1.0/120, -1.0/5040, 1.0/362880, -1.0/39916800, 1.0/6227020800, -1.0/1307674368000,
			1.0/355687428096000, -1.0/121645100408832000)
		s = wide{-thirdHi / 2, -thirdLo / 2}.plus(float64(z.hi * tail)).mul(z).plus(1).mul(r)
	} else {
		tail := horner(z.hi, 1.0/24, -1.0/720, 1.0/40320, -1.0/3628800, 1.0/479001600, -1.0/87178291200,
			1.0/20922789888000, -1.0/6402373705728000)
		s = orderedSum(-0.5, float64(z.hi*tail)).mul(z).plus(1)
	}
	if n&2 != 0 {
		return s.neg()
	}
	return s
}

// odd returns f(x) for a function that is odd, starts as x, and has no value at infinity. f takes what reduce returns.
func odd(x float64, f func(r wide, n uint64) wide) float64 {
	switch {
	case !finite(x):
		return math.NaN()
	case math.Abs(x) < tiny:
		return x
	case x < 0:
		return -f(reduce(-x)).hi
	}
	return f(reduce(x)).hi
}

func sin(x float64) float64 { return odd(x, sinQuadrant) }

func tan(x float64) float64 {
	return odd(x, func(r wide, n uint64) wide { return sinQuadrant(r, n).div(sinQuadrant(r, n+1)) })
}

func cos(x float64) float64 {
	if !finite(x) {
		return math.NaN()
	}
	r, n := reduce(math.Abs(x))
	return sinQuadrant(r, n+1).hi
}

// angle returns the angle from 0 to π of the point (x, y), where y >= 0 and the larger coordinate is near 1.
func angle(y, x wide) wide {
	switch {
	case x.hi < 0:
		return wide{2 * halfPiHi, 2 * halfPiLo}.sub(angle(y, x.neg()))
	case y.hi > x.hi:
		return wide{halfPiHi, halfPiLo}.sub(angle(x, y))
	}
	// Turn the point back by the nearest angle in the table, which leaves a slope of at most 1/8.
	quarters := math.RoundToEven(float64(4 * y.hi / x.hi))
	u := y.sub(x.times(quarters / 4)).div(x.add(y.times(quarters / 4)))
	z := float64(u.hi * u.hi)
	tail := horner(z, -1.0/3, 1.0/5, -1.0/7, 1.0/9, -1.0/11, 1.0/13, -1.0/15, 1.0/17, -1.0/19, 1.0/21)
	return orderedSum(1, float64(z*tail)).mul(u).add(atanQuarters[int(quarters)])
}

func atan2(y, x float64) float64 {
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	case x == 0 || y == 0 || !finite(x) || !finite(y):
		return math.Atan2(y, x)
	case x > 0 && math.Abs(y/x) < tiny:
		return y / x
	}
	_, k := math.Frexp(max(math.Abs(x), math.Abs(y)))
	return math.Copysign(angle(widen(ldexp(math.Abs(y), -k)), widen(ldexp(x, -k))).hi, y)
}

func atan(x float64) float64 { return atan2(x, 1) }

// leg returns sqrt(1 - x*x).
func leg(x float64) wide { return product(-x, x).plus(1).sqrt() }

func asin(x float64) float64 {
	switch a := math.Abs(x); {
	case a < tiny:
		return x
	case a <= 1:
		return math.Copysign(angle(widen(a), leg(a)).hi, x)
	}
	return math.NaN()
}

func acos(x float64) float64 {
	if math.Abs(x) <= 1 {
		return angle(leg(x), widen(x)).hi
	}
	return math.NaN()
}
