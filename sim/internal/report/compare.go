package report

// This file draws several launches together.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

func micros(d time.Duration) float64 { return float64(d) / 1e3 }

func timed(p *result.Profile) bool { return p.Time > 0 }

// models names the devices of the profiles, and the versions of their models.
func models(profiles []*result.Profile) string {
	var names []string
	for _, p := range profiles {
		if name := model(p.Device, p.ModelVersion); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "; ")
}

// caveats says what the times of the profiles rest on.
func caveats(profiles []*result.Profile) string {
	return join(" ",
		when(slices.ContainsFunc(profiles, func(p *result.Profile) bool { return p.Sampled }), "From sampled launches."),
		when(slices.ContainsFunc(profiles, func(p *result.Profile) bool { return p.TimeEstimated }), "The times rest on constants that were not measured."))
}

func variant(p *result.Profile, i int) string { return cmp.Or(p.Name, fmt.Sprint("variant ", i+1)) }

// Ladder compares the times of variants with that of the first.
func Ladder(profiles []*result.Profile) figure.Chart {
	c := figure.Chart{Title: "Ladder", Source: models(profiles)}
	if !slices.ContainsFunc(profiles, timed) {
		c.Subtitle = "None of these launches has a modelled time."
		return c
	}
	bars := figure.Bars{Axis: figure.Axis{Name: "time (µs)"}, Series: []figure.Series{{Name: "modelled", Color: figure.Blue}}}
	first, best := profiles[0], slices.IndexFunc(profiles, timed)
	for i, p := range profiles {
		bar := figure.Bar{Value: micros(p.Time), Label: "not modelled"}
		if timed(p) {
			bar.Label = short(bar.Value) + when(i > 0 && timed(first), " ("+against(p.Time, first.Time)+")")
			if p.Time < profiles[best].Time {
				best = i
			}
		}
		note := join(", ", when(p.Device != first.Device, p.Device), when(p.Bottleneck != "", "bound by "+string(p.Bottleneck)))
		bars.Rows = append(bars.Rows, figure.Row{Name: variant(p, i), Note: note, Bars: []figure.Bar{bar}})
	}
	c.Subtitle = join(" ", fmt.Sprintf("By the model, %s is the fastest, at %s.", variant(profiles[best], best), duration(profiles[best].Time, false)), caveats(profiles))
	c.Plot = bars
	return c
}

// against says how a time compares with another.
func against(t, other time.Duration) string {
	switch ratio := float64(other) / float64(t); {
	case ratio >= 1.02:
		return short(ratio) + "× as fast"
	case ratio <= 1/1.02:
		return short(1/ratio) + "× as long"
	}
	return "about the same"
}

// Sweep draws time against the values of a parameter.
func Sweep(parameter string, values []int, profiles []*result.Profile) figure.Chart {
	c := figure.Chart{Title: "Time against " + parameter, Source: models(profiles)}
	curve := figure.Curve{Series: figure.Series{Name: "modelled", Color: figure.Blue}, Line: true, Dots: len(values) <= 40}
	doubles := len(values) > 2
	for i, p := range profiles {
		if timed(p) {
			curve.Points = append(curve.Points, figure.Point{X: float64(values[i]), Y: micros(p.Time)})
		}
		doubles = doubles && values[i] > 0 && values[i]&(values[i]-1) == 0
	}
	if len(curve.Points) == 0 {
		c.Subtitle = "None of these launches has a modelled time."
		return c
	}
	slices.SortStableFunc(curve.Points, func(a, b figure.Point) int { return cmp.Compare(a.X, b.X) })
	best := slices.MinFunc(curve.Points, func(a, b figure.Point) int { return cmp.Compare(a.Y, b.Y) })
	c.Subtitle = caveats(profiles)
	c.Plot = figure.XY{
		X: figure.Axis{Name: parameter, Log: doubles}, Y: figure.Axis{Name: "time (µs)", Zero: true}, Height: 180,
		Curves: []figure.Curve{curve},
		Marks:  []figure.Mark{{Point: best, Label: fmt.Sprintf("best: %s µs at %s", short(best.Y), figure.Number(best.X))}},
	}
	return c
}

// onRoofline returns a launch's operations per byte of DRAM traffic and its GFLOP/s, if it has both.
func onRoofline(p *result.Profile) (at figure.Point, ok bool) {
	ops, bytes := float64(p.Work.Float32Ops+p.Work.Float64Ops), float64(p.Levels.DRAM.Read+p.Levels.DRAM.Written)
	if ops == 0 || bytes == 0 || !timed(p) || p.Peaks.DRAMBytes == 0 || p.Peaks.Float32Ops == 0 {
		return at, false
	}
	return figure.Point{X: ops / bytes, Y: ops / float64(p.Time)}, true
}

// Roofline places launches under the limits of the first one's device.
func Roofline(profiles []*result.Profile) figure.Chart {
	plot := figure.XY{X: figure.Axis{Name: "floating-point operations per byte of DRAM traffic", Log: true}, Y: figure.Axis{Name: "GFLOP/s", Log: true}, Height: 240}
	var first *result.Profile
	var absent []string
	doubles, lo, hi := false, 0.1, 1000.0
	for i, p := range profiles {
		at, ok := onRoofline(p)
		if !ok || first != nil && p.Peaks != first.Peaks {
			absent = append(absent, variant(p, i))
			continue
		}
		first, doubles = cmp.Or(first, p), doubles || p.Work.Float64Ops > 0
		for ; at.X < lo; lo /= 10 {
		}
		for ; at.X > hi; hi *= 10 {
		}
		plot.Marks = append(plot.Marks, figure.Mark{Point: at, Label: cmp.Or(when(len(profiles) == 1 && p.Name == "", "this launch"), variant(p, i))})
	}
	if first == nil {
		return figure.Chart{Title: "Roofline", Source: models(profiles), Subtitle: "A roofline needs a launch on a GPU with floating-point operations, DRAM traffic and a modelled time."}
	}
	bandwidth := float64(first.Peaks.DRAMBytes) / 1e9
	roof := func(name string, ops int64, color figure.Color) {
		peak := float64(ops) / 1e9
		ridge := peak / bandwidth
		plot.Curves = append(plot.Curves, figure.Curve{
			Series: figure.Series{Name: fmt.Sprintf("%s: %s GFLOP/s, and DRAM at %s GB/s", name, short(peak), short(bandwidth)), Color: color}, Line: true,
			Points: []figure.Point{{X: min(lo, ridge), Y: min(lo, ridge) * bandwidth}, {X: ridge, Y: peak}, {X: max(hi, ridge), Y: peak}},
		})
	}
	if roof("float32", first.Peaks.Float32Ops, figure.Blue); doubles && first.Peaks.Float64Ops > 0 {
		roof("float64", first.Peaks.Float64Ops, figure.Green)
	}
	return figure.Chart{Title: "Roofline", Source: model(first.Device, first.ModelVersion), Plot: plot, Subtitle: join(" ",
		"On the slope DRAM is the limit, and on the flat, arithmetic. Far below the roof, something else is.",
		when(len(absent) > 0, "Left out, with another device or no place on these axes: "+strings.Join(absent, ", ")+"."), caveats(profiles))}
}
