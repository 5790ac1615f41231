package main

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

	"lanebook/interp"
)

var (
	//go:embed testdata/launches.go
	launches string

	//go:embed testdata/h100.tsv
	measurements string
)

// figures are what both the H100 and the model say of a launch.
type figures struct {
	microseconds float64
	counts       [4]int64 // requests and sectors, of loads and of stores

	l2Sectors, dramBytes, instructions, registers, occupancy float64
}

func (f *figures) parse(fields []string) error {
	_, err := fmt.Sscan(strings.Join(fields, " "), &f.microseconds, &f.counts[0], &f.counts[1], &f.counts[2], &f.counts[3],
		&f.l2Sectors, &f.dramBytes, &f.instructions, &f.registers, &f.occupancy)
	return err
}

// A row is one launch.
type row struct {
	problem, name string
	real, model   figures
	sampled       bool
	bottleneck    string
}

func (r *row) error() float64 { return r.model.microseconds/r.real.microseconds - 1 }

// launch runs a program of launches, and returns the fields of each line that it prints.
func launch(ctx context.Context, program, sampled, only string) (lines [][]string, err error) {
	var stdout, stderr strings.Builder
	source := strings.Replace(program, `"none", ""`+"\n", fmt.Sprintf("%q, %q\n", sampled, only), 1)
	if interp.RunProgram(ctx, "launches.go", []byte(source), nil, &stdout, &stderr) != 0 {
		return nil, errors.New(stderr.String())
	}
	for line := range strings.Lines(stdout.String()) {
		lines = append(lines, strings.Split(strings.TrimSpace(line), "\t"))
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("no launch has %q in its name", only)
	}
	return lines, nil
}

// run models the launches, and pairs each with its measurement.
func run(ctx context.Context, sampled, only string) (rows []row, err error) {
	lines, err := launch(ctx, launches, sampled, only)
	if err != nil {
		return nil, err
	}
	modelled := make(map[string][]string)
	for _, fields := range lines {
		modelled[fields[0]] = fields[1:]
	}
	for line := range strings.Lines(measurements) {
		fields := strings.Split(line, "\t")
		if line[0] == '#' || !strings.Contains(fields[1], only) {
			continue
		}
		ours := modelled[fields[1]]
		if ours == nil {
			return nil, fmt.Errorf("launches.go has no %q", fields[1])
		}
		r := row{problem: fields[0], name: fields[1], sampled: ours[10] == "true", bottleneck: ours[11]}
		if err := errors.Join(r.real.parse(fields[2:]), r.model.parse(ours)); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
		rows = append(rows, r)
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("no measurement has %q in its name", only)
	}
	return rows, nil
}

const (
	near  = 0.30 // an error that nine in ten launches should be within
	apart = 1.15 // the ratio of times beyond which variants must be in order
)

type scores struct {
	median, worst       float64 // of the absolute errors in time
	near, pairs         int
	inexact, misordered []string
}

func score(rows []row) (s scores) {
	var errs []float64
	for _, r := range rows {
		if errs = append(errs, math.Abs(r.error())); math.Abs(r.error()) <= near {
			s.near++
		}
		if r.model.counts != r.real.counts {
			s.inexact = append(s.inexact, fmt.Sprintf("%s: requests and sectors are %v, not %v", r.name, r.model.counts, r.real.counts))
		}
		for _, slower := range rows {
			if slower.problem != r.problem || slower.real.microseconds <= apart*r.real.microseconds {
				continue
			}
			if s.pairs++; slower.model.microseconds <= r.model.microseconds {
				s.misordered = append(s.misordered, fmt.Sprintf("%s should be slower than %s", slower.name, r.name))
			}
		}
	}
	s.median, s.worst = median(errs), slices.Max(errs)
	return s
}

func median(xs []float64) float64 {
	if len(xs) == 0 {
		return math.NaN() // which meets no limit
	}
	slices.Sort(xs)
	return (xs[(len(xs)-1)/2] + xs[len(xs)/2]) / 2
}

// An estimate is a figure of the model beside time.
type estimate struct {
	name string
	of   func(*figures) float64
}

func estimates() []estimate {
	return []estimate{
		{"L2 reads", func(f *figures) float64 { return f.l2Sectors }},
		{"DRAM reads", func(f *figures) float64 { return f.dramBytes }},
		{"instructions", func(f *figures) float64 { return f.instructions }},
		{"registers", func(f *figures) float64 { return f.registers }},
		{"occupancy", func(f *figures) float64 { return f.occupancy }},
	}
}

// medianError leaves out the launches in which the H100 counted none.
func (e estimate) medianError(rows []row) float64 {
	var errs []float64
	for _, r := range rows {
		if e.of(&r.real) > 0 {
			errs = append(errs, math.Abs(e.of(&r.model)/e.of(&r.real)-1))
		}
	}
	return median(errs)
}

func report(out io.Writer, rows []row, s scores) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "launch\tH100 us\tmodel us\terror")
	for _, e := range estimates() {
		fmt.Fprint(w, "\t", e.name)
	}
	fmt.Fprintln(w, "\tsampled\tbottleneck")
	for _, r := range rows {
		fmt.Fprintf(w, "%s\t%.2f\t%.2f\t%+.1f%%", r.name, r.real.microseconds, r.model.microseconds, 100*r.error())
		for _, e := range estimates() {
			if fmt.Fprint(w, "\t"); e.of(&r.real) > 0 {
				fmt.Fprintf(w, "%+.0f%%", 100*(e.of(&r.model)/e.of(&r.real)-1))
			}
		}
		fmt.Fprintf(w, "\t%v\t%s\n", r.sampled, r.bottleneck)
	}
	w.Flush()
	fmt.Fprintf(out, "\nTime: median error %.1f%%, worst %.1f%%; %d of %d within %.0f%%.\n", 100*s.median, 100*s.worst, s.near, len(rows), 100*near)
	fmt.Fprintf(out, "Requests and sectors: %d of %d exact. Variants: %d of %d pairs in order.\n", len(rows)-len(s.inexact), len(rows), s.pairs-len(s.misordered), s.pairs)
	for _, e := range estimates() {
		fmt.Fprintf(out, "Median error of %s: %.1f%%.\n", e.name, 100*e.medianError(rows))
	}
	for _, fault := range slices.Concat(s.inexact, s.misordered) {
		fmt.Fprintln(out, fault)
	}
}
