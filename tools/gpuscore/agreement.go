package main

// This file compares sampled launches with whole ones.

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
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

func (o *outcome) parse(fields []string) error {
	_, err := fmt.Sscan(strings.Join(fields, " "), &o.microseconds, &o.l2, &o.dram, &o.instructions, &o.waves, &o.ran, &o.groups)
	return err
}

// A pair is a launch that ran both ways.
type pair struct {
	name        string
	whole, part outcome
}

func (p *pair) error() float64 { return change(p.whole.microseconds, p.part.microseconds) }

func change(from, to float64) float64 {
	if from == to {
		return 0
	}
	return to/from - 1
}

func compare(ctx context.Context, only string) ([]pair, error) {
	whole, err := launch(ctx, bothWays, "none", only)
	if err != nil {
		return nil, err
	}
	part, err := launch(ctx, bothWays, "all", only)
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(whole))
	for i := range pairs {
		p := &pairs[i]
		p.name = whole[i][0]
		if err := errors.Join(p.whole.parse(whole[i][1:]), p.part.parse(part[i][1:])); err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return pairs, nil
}

func reportPairs(out io.Writer, pairs []pair) {
	var errs []float64
	near := 0
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "launch\twaves\tgroups run\twhole us\tsampled\tL2 reads\tDRAM reads\tinstructions")
	for _, p := range pairs {
		a, b := &p.whole, &p.part
		fmt.Fprintf(w, "%s\t%.2f\t%d of %d\t%.2f\t%+.1f%%\t%+.0f%%\t%+.0f%%\t%+.0f%%\n", p.name, a.waves, b.ran, b.groups, a.microseconds,
			100*p.error(), 100*change(a.l2, b.l2), 100*change(a.dram, b.dram), 100*change(a.instructions, b.instructions))
		if b.ran < b.groups {
			if errs = append(errs, math.Abs(p.error())); math.Abs(p.error()) <= agreed {
				near++
			}
		}
	}
	w.Flush()
	if len(errs) > 0 {
		fmt.Fprintf(out, "\nOf %d launches, %d left groups out. Their time: median error %.1f%%, worst %.1f%%; %d within %.0f%%.\n",
			len(pairs), len(errs), 100*median(errs), 100*slices.Max(errs), near, 100*agreed)
	}
}
