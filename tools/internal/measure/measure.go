// Package measure holds what the programs that score and time lanebook share.
package measure

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"lanebook/interp"
)

// Rows runs a program in lanebook's interpreter, and returns the tab-separated fields of each line that it prints.
func Rows(name, source string) (rows [][]string, err error) {
	var stdout, stderr strings.Builder
	if interp.RunProgram(context.Background(), name, []byte(source), nil, &stdout, &stderr) != 0 {
		return nil, errors.New(stderr.String())
	}
	for line := range strings.Lines(stdout.String()) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return rows, nil
}

// Median sorts xs and returns its median. For no values that is NaN, which meets no limit.
func Median(xs []float64) float64 {
	if len(xs) == 0 {
		return math.NaN()
	}
	slices.Sort(xs)
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}
