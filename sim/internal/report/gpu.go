package report

// This file lays out the view of a launch on a GPU: a verdict, the source, two charts, and the rest folded.

import (
	"cmp"
	"fmt"
	"slices"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// What the default view shows at most.
const (
	maxAdvice  = 3
	maxTouches = 64
	maxCauses  = 5
)

func (pg *page) gpuLaunch(p *result.Profile, src source) {
	from := func(charts ...figure.Chart) []figure.Chart {
		for i := range charts {
			charts[i].Source = model(p.Device, p.ModelVersion)
		}
		return charts
	}
	pg.heading(cmp.Or(p.Name, "Kernel"), p.Device)
	pg.callout(verdict(p), advice(p.Advice[:min(len(p.Advice), maxAdvice)]))
	pg.say(work(p), when(p.Sampled, fmt.Sprintf("Sampled: %s ran, and all counts are scaled up from theirs.", count(p.SampledGroups, "work-group"))),
		pcie(p), migration(p))
	listing, whole := listings(p, src)
	pg.table(listing)
	all := accesses(p)
	pg.draw(from(append([]figure.Chart{curveChart(p)}, levelCharts(p, all)...)...)...)

	// Where the launch itself is most of the time, the other limits say little.
	var timeCharts, mapCharts []figure.Chart
	worked := timed(p) && p.Bottleneck != result.BottleneckLaunch
	if len(p.Causes) > 0 && worked {
		timeCharts = append(timeCharts, causeChart(p))
	}
	if _, ok := onRoofline(p); ok && worked {
		timeCharts = append(timeCharts, Roofline([]*result.Profile{p}))
	}
	if a, ok := worst(p, ""); ok && transactions(a).wasteful() {
		c, _ := LaneMap(p, "")
		mapCharts = append(mapCharts, c)
	}
	pg.fold("Where the time goes", from(timeCharts...)...)
	pg.fold("The most wasteful access, lane by lane", mapCharts...)
	if n := len(p.Touches); 0 < n && n <= maxTouches {
		pg.fold("Which work-item touched which element", TouchMap(p))
	}
	pg.table(whole)
	pg.table(accessTable(all, src))
	pg.table(countTable(p))
	pg.table(migrationTable(p.Migrations))
}

// verdict says in one sentence what bounds a kernel, how near the limit it is, and where to look.
func verdict(p *result.Profile) string {
	if len(p.Causes) == 0 || !timed(p) {
		return join(" ", timing(p), when(p.Bottleneck != "", fmt.Sprintf("Bottleneck: %s.", p.Bottleneck)))
	}
	c := p.Causes[0]
	share := fmt.Sprintf("%.0f%%", 100*min(1, float64(c.Time)/float64(p.Time)))
	bound := fmt.Sprintf("%s, at %s of that limit", c.Bottleneck, share)
	switch c.Bottleneck {
	case result.BottleneckLaunch:
		bound = "the fixed cost of a launch, which is " + share + " of it"
	case result.BottleneckGroupStart:
		bound = "the rate at which work-groups start, at " + share + " of that limit"
	case result.BottleneckLatency:
		bound = "a chain of dependent instructions, which alone would take " + share + " of it"
	case result.BottleneckMemoryLatency, result.BottleneckBarriers, result.BottleneckAtomics:
		bound = fmt.Sprintf("%s, which alone would take %s of it", c.Bottleneck, share)
	}
	return fmt.Sprintf("Modelled time %s, bound by %s%s.", duration(p.Time, p.TimeEstimated), bound, when(c.Line > 0, ": look at "+place(c.Pos)))
}

func advice(all []result.Advice) (sentences []string) {
	for _, a := range all {
		sentences = append(sentences, fmt.Sprintf("%s Expect %s, or %s× as fast.", join(": ", place(a.Pos), a.Text), duration(a.Time, false), short(a.Gain)))
	}
	return sentences
}

// curveChart shows occupancy against each of a launch's three demands.
func curveChart(p *result.Profile) figure.Chart {
	c, curves := occupancyChart(p), p.OccupancyCurves
	if c.Plot == nil || len(curves.GroupSize) == 0 {
		return c
	}
	panel := func(name, note string, points []result.OccupancyPoint, own int, unit float64) figure.XY {
		curve := figure.Curve{Series: figure.Series{Color: figure.Blue}, Line: true}
		for i, at := range points {
			if 0 < i && i < len(points)-1 && points[i-1].Fraction == at.Fraction && points[i+1].Fraction == at.Fraction {
				continue
			}
			curve.Points = append(curve.Points, figure.Point{X: float64(at.Value) / unit, Y: 100 * at.Fraction})
		}
		return figure.XY{
			X: figure.Axis{Name: name + ": " + figure.Short(float64(own)/unit) + note, Zero: true, Tight: true}, Y: figure.Axis{Percent: true}, Height: 80, Curves: []figure.Curve{curve},
			Marks: []figure.Mark{{Point: figure.Point{X: float64(own) / unit, Y: 100 * p.Occupancy.Fraction}}},
		}
	}
	panels := figure.Panels{
		panel("work-items per group", "", curves.GroupSize, p.GroupSize, 1),
		panel("registers per work-item", estimate(p.RegistersEstimated), curves.Registers, p.Registers, 1),
		panel("KiB of local memory per group", "", curves.LocalBytes, p.LocalBytes, 1024),
	}
	for i := range panels {
		panels[i].Brief = "occupancy"
	}
	c.Plot = panels
	if w := p.Waves; w.Count > 0 {
		waves := fmt.Sprintf("over %s wave%s", short(w.Count), when(w.Count != 1, "s"))
		if w.Count < 0.9 {
			waves = "with too few groups to fill the device"
		} else if w.Tail >= 0.05 {
			waves += fmt.Sprintf("; the partial last one wastes %s of the time", percent(w.Tail))
		}
		c.Subtitle = fmt.Sprintf("A compute unit holds %s. Achieved: %s, %s.", count(p.Occupancy.GroupsPerUnit, "group"), percent(w.AchievedOccupancy), waves)
	}
	c.Subtitle += " The dots are this launch."
	return c
}

// levelCharts shows the bytes through each level of memory beside the ideal or, without a model of those, each access.
func levelCharts(p *result.Profile, all []result.Access) []figure.Chart {
	type level struct {
		name string
		result.Level
	}
	l := p.Levels
	levels := slices.DeleteFunc([]level{{"local memory", l.Local}, {"L1", l.L1}, {"L2", l.L2}, {"DRAM", l.DRAM}, {"PCIe", l.PCIe}},
		func(l level) bool { return l.Read+l.Written == 0 })
	if len(levels) == 0 {
		return gpuTrafficCharts(all)
	}
	var largest int64
	for _, l := range levels {
		largest = max(largest, l.Read+l.Written)
	}
	unit, name := byteUnit(largest)
	bars := figure.Bars{
		Axis:   figure.Axis{Name: name + " read and written"},
		Series: []figure.Series{{Name: "actual", Color: figure.Blue}, {Name: "ideal", Color: figure.Grey}},
	}
	title, most := "Memory traffic: near the ideal at every level", int64(0)
	for _, l := range levels {
		n := amount{l.Read + l.Written, l.IdealRead + l.IdealWritten}
		if n.wasteful() && n.actual-n.ideal > most {
			title, most = fmt.Sprintf("Memory traffic: %s the ideal in %s", n.ratio(), l.name), n.actual-n.ideal
		}
		cache := (l.name == "L1" || l.name == "L2") && l.Read > 0
		bars.Rows = append(bars.Rows, figure.Row{
			Name: l.name + estimate(l.name == "L2" || l.name == "DRAM"),
			Note: join(", ", when(l.Written > 0, size(l.Written)+" written"), when(cache, fmt.Sprintf("%.0f%% of reads hit", 100*l.HitRate))),
			Bars: []figure.Bar{
				{Value: float64(n.actual) / unit, Label: size(n.actual) + when(n.wasteful(), " ("+n.ratio()+" ideal)"), Marked: n.wasteful()},
				{Value: float64(n.ideal) / unit, Label: size(n.ideal)},
			},
		})
	}
	far := func(l result.Level) bool { return amount{l.Read + l.Written, l.IdealRead + l.IdealWritten}.wasteful() }
	return []figure.Chart{{Title: title, Plot: bars, Subtitle: join(" ",
		when(far(l.L2) || far(l.DRAM), "Beyond L1, the ideal is for each byte to move once."),
		when(2*l.DRAM.Written < l.L2.IdealWritten && 10*l.L2.IdealWritten > l.DRAM.Read, "Most of what was written is still in L2 when the kernel ends."))}}
}

// causeChart shows how long each limit alone would make the kernel take.
func causeChart(p *result.Profile) figure.Chart {
	bars := figure.Bars{Axis: figure.Axis{Name: "time (µs)"}, Series: []figure.Series{{Name: "time (µs)", Color: figure.Blue}}}
	for i, c := range p.Causes[:min(len(p.Causes), maxCauses)] {
		bars.Rows = append(bars.Rows, figure.Row{Name: string(c.Bottleneck), Bars: []figure.Bar{
			{Value: micros(c.Time), Label: duration(c.Time, false) + when(c.Line > 0, ", most at "+place(c.Pos)), Marked: i == 0},
		}})
	}
	return figure.Chart{
		Title:    "Limits on the time of " + duration(p.Time, false),
		Subtitle: "How long the kernel would take if each were all that held it back. They overlap, so they do not add up.",
		Plot:     bars,
	}
}

// countTable lists the counts of a whole launch.
func countTable(p *result.Profile) table {
	t := table{title: "Counts and limits", folded: true, compact: true, columns: []column{{name: "Figure"}, {name: "Value", number: true}}}
	add := func(ok bool, name, value string) {
		if ok {
			t.rows = append(t.rows, row{cells: []string{name, value}})
		}
	}
	w, l := p.Work, p.GroupLimits
	add(w.Instructions > 0, "Instructions, by sub-group (estimate)", number(w.Instructions))
	add(w.ActiveLanes > 0, "Active lanes per instruction", short(w.ActiveLanes))
	add(w.Float32Ops > 0, "float32 operations", number(w.Float32Ops))
	add(w.Float64Ops > 0, "float64 operations", number(w.Float64Ops))
	add(w.Atomics > 0, "Atomic operations", number(w.Atomics))
	add(p.ConstantLoads.Requests > 0, "Reads of captured arrays: requests, and their distinct addresses",
		number(p.ConstantLoads.Requests)+", "+number(p.ConstantLoads.Wavefronts))
	add(w.Barriers > 0, "Barriers, by sub-group", number(w.Barriers))
	add(w.Branches > 0, "Divergent branches", number(w.DivergentBranches)+" of "+number(w.Branches))
	add(p.MostAccesses > 0, "Most accesses by one work-item", number(p.MostAccesses))
	for i, n := range []int{l.SubGroups, l.Registers, l.LocalMemory, l.Groups} {
		add(n > 0, "Groups per compute unit, by "+[]string{"sub-groups", "registers", "local memory", "the hardware's cap"}[i], number(n))
	}
	return t
}
