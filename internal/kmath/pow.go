package kmath

import "math"

func pow(x, y float64) float64 {
	switch {
	case x == 0 || x == 1 || y == 0 || y == 1 || !finite(x) || !finite(y):
		return math.Pow(x, y)
	case y == 2:
		return float64(x * x)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	sign := 1.0
	if half := y / 2; x < 0 && half != math.Trunc(half) {
		sign = -1
	}
	l := wideLog(widen(math.Abs(x)))
	if rough := float64(l.hi * y); math.Abs(rough) > expRange {
		return math.Copysign(exp(rough), sign)
	}
	return math.Copysign(expShift(l.times(y), 0), sign)
}

func cbrt(x float64) float64 {
	if x == 0 || !finite(x) {
		return x
	}
	return math.Copysign(expShift(wideLog(widen(math.Abs(x))).mul(wide{thirdHi, thirdLo}), 0), x)
}

func hypot(x, y float64) float64 {
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return math.Inf(1)
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	}
	_, k := math.Frexp(max(math.Abs(x), math.Abs(y)))
	x, y = ldexp(x, -k), ldexp(y, -k)
	return ldexp(product(x, x).add(product(y, y)).sqrt().hi, k)
}
