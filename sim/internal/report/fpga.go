package report

// This file draws the charts of an FPGA kernel, and compares reports.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lanebook/internal/rich"
	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

func fpgaCharts(p *result.Profile, all []result.Access) []figure.Chart {
	charts := []figure.Chart{pipelineChart(p), byteChart("DDR", all)}
	if len(p.Streams) > 0 && p.Time > 0 {
		charts[1] = ddrChart(p)
	}
	if len(p.Pipes) > 0 {
		charts = append(charts, pipeChart(p))
	}
	if len(p.Migrations) > 0 {
		charts = append(charts, pcieChart([]*result.Profile{p}))
	}
	return charts
}

// ddrChart shows the rate of each load-store unit against the board's peak.
func ddrChart(p *result.Profile) figure.Chart {
	const most = 12
	rate := func(bytes int64) float64 { return float64(bytes) / float64(p.Time) }
	bars := figure.Bars{Axis: figure.Axis{Name: "GB/s"}, Series: []figure.Series{{Name: "GB/s", Color: figure.Blue}}}
	var asked, moved int64
	streams := slices.Clone(p.Streams)
	slices.SortStableFunc(streams, func(a, b result.Stream) int { return cmp.Compare(b.DDRBytes, a.DDRBytes) })
	for i, s := range streams {
		if asked, moved = asked+s.Bytes, moved+s.DDRBytes; i >= most {
			continue
		}
		wasteful := s.Jumps > 16 && s.DDRBytes > 2*s.Bytes
		bars.Rows = append(bars.Rows, figure.Row{
			Name: s.Text, Code: true, Note: fmt.Sprintf("%s %s, %d bits", s.Kind, cmp.Or(when(s.Store, "store"), "load"), s.WidthBits),
			Bars: []figure.Bar{{Value: rate(s.DDRBytes), Label: size(s.DDRBytes) + when(wasteful, " for "+size(s.Bytes)+" used"), Marked: wasteful}},
		})
	}
	peak := float64(p.DDRPeak) / 1e9
	bars.Rows = append(bars.Rows,
		figure.Row{Name: "all units", Bars: []figure.Bar{{Value: rate(moved), Label: short(rate(moved)) + " GB/s"}}},
		figure.Row{Name: "the board's peak", Bars: []figure.Bar{{Value: peak, Label: short(peak) + " GB/s"}}})
	return figure.Chart{
		Title: fmt.Sprintf("DDR memory traffic: %s, at %s of the peak", size(moved), percent(rate(moved)/peak)), Plot: bars,
		Subtitle: fmt.Sprintf("What each load-store unit moved, in whole words of DDR, over the kernel's time. The kernel asked for %s.", size(asked)),
	}
}

// pipeChart shows for how long the kernel waited at each pipe.
func pipeChart(p *result.Profile) figure.Chart {
	bars := figure.Bars{Axis: figure.Axis{Name: "share of the kernel's time", Percent: true}, Series: []figure.Series{{Name: "waiting", Color: figure.Blue}}}
	for _, u := range p.Pipes {
		share := float64(u.Stall) / float64(max(p.Time, 1))
		bars.Rows = append(bars.Rows, figure.Row{Name: u.Text, Code: true, Note: count(u.Values, "value") + " at " + place(u.Pos), Bars: []figure.Bar{
			{Value: 100 * share, Label: percent(share) + cmp.Or(when(u.Write, ": full"), ": empty"), Marked: share > 0.1},
		}})
	}
	return figure.Chart{Title: "Waiting at pipes", Plot: bars,
		Subtitle: "A writer waits while the pipe is full, and a reader while it is empty: the kernel at the other end is the slower one."}
}

// WithPCIe returns a timeline and, if commands on an FPGA moved anything over PCIe, a chart of that.
func WithPCIe(c figure.Chart, profiles []*result.Profile) []figure.Chart {
	onFPGA := slices.DeleteFunc(slices.Clone(profiles), func(p *result.Profile) bool { return p.DeviceKind != result.KindFPGA })
	if traffic := pcieChart(onFPGA); traffic.Plot != nil {
		traffic.Source = models(onFPGA)
		return []figure.Chart{c, traffic}
	}
	return []figure.Chart{c}
}

// pcieChart shows what commands moved between the host and the device. It has no plot if they moved nothing.
func pcieChart(profiles []*result.Profile) figure.Chart {
	const most = 16
	bars := figure.Bars{Axis: figure.Axis{Name: "KiB"}, Series: []figure.Series{{Name: "KiB", Color: figure.Blue}}}
	var toDevice, toHost int64
	add := func(name string, in, out int64, took string) {
		if toDevice, toHost = toDevice+in, toHost+out; in+out > 0 && len(bars.Rows) < most {
			bars.Rows = append(bars.Rows, figure.Row{Name: name, Note: cmp.Or(when(in > 0, "to the device"), "to the host"), Bars: []figure.Bar{
				{Value: float64(in+out) / 1024, Label: size(in+out) + " in " + took},
			}})
		}
	}
	for _, p := range profiles {
		add(cmp.Or(p.Name, string(p.Command)), p.PCIeToDevice, p.PCIeToHost, duration(p.Time, false))
		for _, m := range p.Migrations {
			if m.ToDevice {
				add(m.Name, m.Bytes, 0, duration(m.Time, false))
			} else {
				add(m.Name, 0, m.Bytes, duration(m.Time, false))
			}
		}
	}
	if len(bars.Rows) == 0 {
		return figure.Chart{}
	}
	return figure.Chart{Title: "PCIe traffic: " + directions(toDevice, toHost), Plot: bars, Subtitle: "Every transfer has a fixed cost, so a few large ones beat many small ones."}
}

// scheduleChart draws iterations against cycles, for the loop that has most to explain. It has no plot if no loop is pipelined.
func scheduleChart(r *result.Report) figure.Chart {
	interest := func(l result.Loop) int {
		if l.Recurrence != nil && l.Bottleneck != result.BottleneckSerialRegion {
			return 1000*l.II + 500 + l.Depth
		}
		return 1000*l.II + l.Depth
	}
	if len(r.Loops) == 0 {
		return figure.Chart{}
	}
	l := slices.MaxFunc(r.Loops, func(a, b result.Loop) int { return interest(a) - interest(b) })
	if l.II == 0 || l.Latency == 0 {
		return figure.Chart{}
	}
	plot := figure.Spans{Axis: figure.Axis{Name: "cycles", Zero: true}, Series: []figure.Series{{Name: "in the pipeline", Color: figure.Grey}}}
	subtitle := "Each row is one iteration. They overlap, because none has to wait for a result of the one before."
	rec, rows := l.Recurrence, 6
	if rec != nil && l.Bottleneck != result.BottleneckSerialRegion {
		plot.Series = append(plot.Series, figure.Series{Name: "the path of " + rec.Variable, Color: figure.Orange})
		subtitle = "Each row is one iteration. Its orange part cannot begin until that of the one before has ended."
		if rec.Distance > 1 {
			rows = min(rec.Distance+2, 18)
			plot.Series = append(plot.Series, figure.Series{Name: "independent of it", Color: figure.Blue})
			subtitle = fmt.Sprintf("Each row is one iteration. Its result is not needed until %d iterations later, so the others fill the wait.", rec.Distance)
		}
	} else {
		rec = &result.Recurrence{Distance: 1}
	}
	for i := range rows {
		start := float64(i * l.II)
		spans := []figure.Span{{From: start, To: start + float64(l.Latency)}}
		at := start + float64(rec.Start)
		for n, s := range rec.Steps {
			if n < 8 {
				spans = append(spans, figure.Span{From: at, Series: 1 + min(1, i%max(1, rec.Distance)), Label: s.Operation})
			} else {
				spans[len(spans)-1].Label = "the rest of the path"
			}
			at += s.Cycles
			spans[len(spans)-1].To, spans[0].To = at, max(spans[0].To, math.Ceil(at))
		}
		plot.Tracks = append(plot.Tracks, figure.Track{Name: fmt.Sprint("iteration ", i), Spans: spans})
	}
	return figure.Chart{Title: fmt.Sprintf("The pipeline of the loop at %s: II %d", place(l.Pos), l.II), Subtitle: subtitle, Plot: plot}
}

// areaChart shows a design's share of what the board leaves free. It has no plot if that is not known.
func areaChart(r *result.Report) figure.Chart {
	if r.Available.ALUTs <= 0 {
		return figure.Chart{}
	}
	bars := figure.Bars{Axis: figure.Axis{Name: "share of what the board leaves free", Percent: true}, Series: []figure.Series{{Name: "used", Color: figure.Blue}}}
	fullest, name := 0.0, ""
	for i, free := range resources(r.Available) {
		used := resources(r.Area)[i].amount + resources(r.Interconnect)[i].amount
		share := used / max(free.amount, 1)
		if share > fullest {
			fullest, name = share, free.name
		}
		bars.Rows = append(bars.Rows, figure.Row{Name: free.name, Bars: []figure.Bar{
			{Value: 100 * min(share, 1), Label: figure.Number(used) + " of " + figure.Number(free.amount), Marked: share > 1},
		}})
	}
	return figure.Chart{Title: fmt.Sprintf("Area: %s of the %s", percent(fullest), name), Subtitle: "The kernel and its interconnect to DDR.", Plot: bars}
}

// Reports shows several variants side by side.
func Reports(reports []*result.Report) rich.Bundle {
	var pg page
	reports = slices.DeleteFunc(slices.Clone(reports), func(r *result.Report) bool { return r == nil })
	if len(reports) == 0 {
		pg.say("There are no reports.")
		return pg.bundle()
	}
	pg.heading("Reports side by side", model(reports[0].Device, reports[0].ModelVersion))
	t := table{title: "II and unrolling are those of the slowest loop", columns: []column{{}}}
	for i, r := range reports {
		t.columns = append(t.columns, column{name: cmp.Or(r.Name, fmt.Sprint("variant ", i+1)), number: true})
	}
	add := func(name string, cell func(*result.Report) string) {
		cells, known := []string{name}, false
		for _, r := range reports {
			cells, known = append(cells, cmp.Or(cell(r), "–")), known || cell(r) != ""
		}
		if known {
			t.rows = append(t.rows, row{cells: cells})
		}
	}
	slowest := func(r *result.Report) (worst result.Loop) {
		for _, l := range r.Loops {
			if !l.FullyUnrolled && (l.II > worst.II || l.II == worst.II && (l.Bottleneck != "" || worst.Bottleneck == "")) {
				worst = l
			}
		}
		return worst
	}
	positive := func(n int) string { return when(n > 0, number(n)) }
	add("II", func(r *result.Report) string { return positive(slowest(r).II) })
	add("Cycles per work-item", func(r *result.Report) string { return positive(r.WorkItemII) })
	add("Bottleneck", func(r *result.Report) string { return string(slowest(r).Bottleneck) })
	add("Unrolled", func(r *result.Report) string { return when(slowest(r).Unroll > 1, number(slowest(r).Unroll)+"×") })
	add("Scheduled MHz", func(r *result.Report) string { return short(r.FmaxMHz) })
	add("Load-store units", func(r *result.Report) string { return positive(len(r.LSUs)) })
	add("Widest, in bits", func(r *result.Report) string {
		widest := 0
		for _, u := range r.LSUs {
			widest = max(widest, u.WidthBits)
		}
		return positive(widest)
	})
	for i, kind := range resources(result.Area{}) {
		add(kind.name, func(r *result.Report) string { return figure.Number(resources(r.Area)[i].amount) })
	}
	add("Fits", func(r *result.Report) string { return cmp.Or(when(r.Fits, "yes"), "no") })
	pg.table(t)
	return pg.bundle()
}
