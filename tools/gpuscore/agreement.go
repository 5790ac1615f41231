package main

// This file compares sampled launches with whole ones. It runs the same program both ways, and pairs its lines.

import (
	_ "embed"
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"lanebook/tools/internal/measure"
)

//go:embed testdata/sampled.go
var bothWays string

// agreed is how far a sampled time should be from the whole launch's at most.
const agreed = 0.05

// An outcome is what one way of running a launch gives.
type outcome struct {
	microseconds, l2, dram, instructions, waves float64
	ran, groups                                 int
}

func parseOutcome(fields []string) (o outcome) {
	scan(fields, &o.microseconds, &o.l2, &o.dram, &o.instructions, &o.waves, &o.ran, &o.groups)
	return o
}

// A pair is a launch that ran both ways.
type pair struct {
	name           string
	whole, sampled outcome
}

func runBothWays(only string) (pairs []pair) {
	whole, sampled := launch(bothWays, "none", only, ""), launch(bothWays, "all", only, "")
	for i, fields := range whole {
		pairs = append(pairs, pair{fields[0], parseOutcome(fields), parseOutcome(sampled[i])})
	}
	return pairs
}

func reportPairs(out io.Writer, pairs []pair) {
	var errs []float64
	near := 0
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "launch\twaves\tgroups run\twhole us\tsampled\tL2 reads\tDRAM reads\tinstructions")
	for _, p := range pairs {
		a, b := p.whole, p.sampled
		timeError := change(a.microseconds, b.microseconds)
		fmt.Fprintf(w, "%s\t%.2f\t%d of %d\t%.2f\t%+.1f%%\t%+.0f%%\t%+.0f%%\t%+.0f%%\n",
			p.name, a.waves, b.ran, b.groups, a.microseconds, 100*timeError,
			100*change(a.l2, b.l2), 100*change(a.dram, b.dram), 100*change(a.instructions, b.instructions))
		if b.ran < b.groups {
			errs = append(errs, math.Abs(timeError))
			if math.Abs(timeError) <= agreed {
				near++
			}
		}
	}
	w.Flush()
	if len(errs) > 0 {
		fmt.Fprintf(out,
			"\nOf %d launches, %d left groups out. Their time: median error %.1f%%, worst %.1f%%; %d within %.0f%%.\n",
			len(pairs), len(errs), 100*measure.Median(errs), 100*slices.Max(errs), near, 100*agreed)
	}
}
