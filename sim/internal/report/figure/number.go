package figure

// This file writes numbers as the labels of charts and the cells of tables have them.

import (
	"math"
	"strconv"
	"strings"
)

// Number returns v with commas between thousands, and at most nine decimals.
func Number(v float64) string {
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', 9, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if v < 0 {
		whole = "-" + whole
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(decimals, "0"), ".")
}

// Round rounds v to a number of significant digits.
func Round(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}

// Short returns v with four significant digits, or all those of a whole number.
func Short(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e12 {
		return Number(math.Round(v))
	}
	return significant(v, 4)
}

// significant returns v with at most the given digits, and with an exponent if it is very small or very large.
func significant(v float64, digits int) string {
	if size := math.Abs(v); size == 0 || size >= 1e-4 && size < 1e9 {
		return Number(Round(v, digits))
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}
