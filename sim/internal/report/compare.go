package report

// This file draws several launches together: as a ladder of variants, a sweep of a parameter, or a roofline.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

func micros(d time.Duration) float64 { return float64(d) / 1e3 }

func timed(p *result.Profile) bool { return p.Time > 0 }

const untimed = "None of these launches has a modelled time."

// caveats says what the times of the profiles rest on.
func caveats(profiles []*result.Profile) string {
	var sampled, estimated bool
	for _, p := range profiles {
		sampled, estimated = sampled || p.Sampled, estimated || p.TimeEstimated
	}
	return join(" ",
		when(sampled, "From sampled launches."),
		when(estimated, "The times rest on constants that were not measured."))
}

// variant returns the name of variant i, or numbers it if it has none.
func variant(name string, i int) string { return cmp.Or(name, fmt.Sprint("variant ", i+1)) }

// Ladder compares the times of variants with that of the first.
func Ladder(profiles []*result.Profile) figure.Chart {
	c := figure.Chart{Title: "Ladder", Subtitle: untimed, Source: models(profiles...)}
	best := slices.IndexFunc(profiles, timed)
	if best < 0 {
		return c
	}
	bars, first := newBars("time (µs)", "modelled"), profiles[0]
	for i, p := range profiles {
		label := "not modelled"
		if timed(p) {
			label = short(micros(p.Time)) + when(i > 0 && timed(first), " ("+against(p.Time, first.Time)+")")
			if p.Time < profiles[best].Time {
				best = i
			}
		}
		bound := when(p.Bottleneck != "", "bound by "+string(p.Bottleneck))
		bars.Add(variant(p.Name, i), join(", ", when(p.Device != first.Device, p.Device), bound), bar(micros(p.Time), label))
	}
	p := profiles[best]
	fastest := fmt.Sprintf("By the model, %s is the fastest, at %s.", variant(p.Name, best), duration(p.Time))
	c.Subtitle, c.Plot = join(" ", fastest, caveats(profiles)), bars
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

// Sweep draws time against the values of a parameter. If they are powers of two, its axis is logarithmic.
func Sweep(parameter string, values []int, profiles []*result.Profile) figure.Chart {
	c := figure.Chart{Title: "Time against " + parameter, Subtitle: untimed, Source: models(profiles...)}
	curve := figure.Curve{Series: figure.Blue.Named("modelled"), Line: true, Dots: len(values) <= figure.FewPoints}
	powers := len(values) > 2
	for i, p := range profiles {
		v := values[i]
		if timed(p) {
			curve.Add(float64(v), micros(p.Time))
		}
		powers = powers && v > 0 && v&(v-1) == 0
	}
	if len(curve.Points) == 0 {
		return c
	}
	slices.SortStableFunc(curve.Points, figure.ByX)
	best := slices.MinFunc(curve.Points, figure.ByY)
	c.Subtitle = caveats(profiles)
	c.Plot = figure.XY{
		X:      figure.Axis{Name: parameter, Log: powers},
		Y:      figure.Axis{Name: "time (µs)", Zero: true},
		Height: 180,
		Curves: []figure.Curve{curve},
		Marks:  []figure.Mark{{Point: best, Label: "best: " + short(best.Y) + " µs at " + number(best.X)}},
	}
	return c
}

// onRoofline returns a launch's operations per byte of DRAM traffic and its GFLOP/s, if it has both.
func onRoofline(p *result.Profile) (at figure.Point, ok bool) {
	ops, bytes := float64(p.Work.Float32Ops+p.Work.Float64Ops), float64(traffic(p.Levels.DRAM).actual)
	ok = ops != 0 && bytes != 0 && timed(p) && p.Peaks.DRAMBytes != 0 && p.Peaks.Float32Ops != 0
	return figure.Point{X: ops / bytes, Y: ops / float64(p.Time)}, ok
}

// Roofline places launches under the limits of the first one's device.
func Roofline(profiles ...*result.Profile) figure.Chart {
	plot := figure.XY{
		X:      figure.Axis{Name: "floating-point operations per byte of DRAM traffic", Log: true},
		Y:      figure.Axis{Name: "GFLOP/s", Log: true},
		Height: 240,
	}
	var first *result.Profile
	var absent string
	doubles := false
	lo, hi := 0.1, 1000.0 // the ends of the roof, which move by tens to cover every launch
	for i, p := range profiles {
		name := variant(p.Name, i)
		at, ok := onRoofline(p)
		if !ok || first != nil && p.Peaks != first.Peaks {
			absent = join(", ", absent, name)
			continue
		}
		first = cmp.Or(first, p)
		doubles = doubles || p.Work.Float64Ops > 0
		for at.X < lo {
			lo /= 10
		}
		for at.X > hi {
			hi *= 10
		}
		name = either(len(profiles) == 1 && p.Name == "", "this launch", name)
		plot.Marks = append(plot.Marks, figure.Mark{Point: at, Label: name})
	}
	if first == nil {
		const why = "A roofline needs a launch on a GPU with floating-point operations, DRAM traffic and a modelled time."
		return figure.Chart{Title: "Roofline", Subtitle: why, Source: models(profiles...)}
	}
	bandwidth := float64(first.Peaks.DRAMBytes) / 1e9
	roof := func(name string, ops int64, color figure.Color) {
		peak := float64(ops) / 1e9
		ridge := peak / bandwidth
		name += ": " + short(peak) + " GFLOP/s, and DRAM at " + short(bandwidth) + " GB/s"
		curve := figure.Curve{Series: color.Named(name), Line: true}
		curve.Add(min(lo, ridge), min(lo, ridge)*bandwidth)
		curve.Add(ridge, peak)
		curve.Add(max(hi, ridge), peak)
		plot.Curves = append(plot.Curves, curve)
	}
	roof("float32", first.Peaks.Float32Ops, figure.Blue)
	if doubles && first.Peaks.Float64Ops > 0 {
		roof("float64", first.Peaks.Float64Ops, figure.Green)
	}
	return figure.Chart{Title: "Roofline", Source: models(first), Plot: plot, Subtitle: join(" ",
		"On the slope DRAM is the limit, and on the flat, arithmetic. Far below the roof, something else is.",
		when(absent != "", "Left out, with another device or no place on these axes: "+absent+"."),
		caveats(profiles))}
}
