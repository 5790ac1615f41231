package report

// This file has what many charts need to gather their rows.

import (
	"slices"

	"lanebook/sim/internal/report/figure"
)

// include returns the index of v in a list, to which it first appends v if that is absent.
func include[T comparable](list *[]T, v T) int {
	if !slices.Contains(*list, v) {
		*list = append(*list, v)
	}
	return slices.Index(*list, v)
}

// greatest returns the n greatest items in their own order. Of equal ones it prefers the earlier.
func greatest[T any](items []T, n int, compare func(a, b T) int) (kept []T) {
	var order []int
	for i := range items {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(i, j int) int { return compare(items[j], items[i]) })
	slices.Sort(order[:n])
	for _, i := range order[:n] {
		kept = append(kept, items[i])
	}
	return kept
}

// newBars returns a plot without rows. Its first series is blue, and a second, which is for reference, grey.
func newBars(axis string, series ...string) (bars figure.Bars) {
	bars.Axis.Name = axis
	for i, name := range series {
		bars.Series = append(bars.Series, []figure.Color{figure.Blue, figure.Grey}[i].Named(name))
	}
	return bars
}

func bar(value float64, label string) figure.Bar { return figure.Bar{Value: value, Label: label} }
