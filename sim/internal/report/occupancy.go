package report

import (
	"cmp"
	"fmt"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// occupancyChart shows the occupancy that each resource of a GPU would allow. The shortest bar decides.
func occupancyChart(p *result.Profile) figure.Chart {
	o, l := p.Occupancy, p.GroupLimits
	if o.GroupsPerUnit == 0 {
		return figure.Chart{Title: "No occupancy", Subtitle: when(o.Limiter != "", fmt.Sprintf("One work-group needs more %s than a compute unit has.", o.Limiter))}
	}
	full := o.Fraction >= 1
	bars := figure.Bars{
		Axis:   figure.Axis{Name: "occupancy that each resource would allow", Percent: true},
		Series: []figure.Series{{Name: "occupancy allowed (%)", Color: figure.Blue}},
	}
	for _, r := range []struct {
		limiter result.Limiter
		groups  int
		use     string
	}{
		{result.LimitSubGroups, l.SubGroups, count(p.GroupSize, "work-item") + " per group"},
		{result.LimitRegisters, l.Registers, number(p.Registers) + " per work-item" + estimate(p.RegistersEstimated)},
		{result.LimitLocalMemory, l.LocalMemory, cmp.Or(when(p.LocalBytes > 0, size(int64(p.LocalBytes))+" per group"), "none used")},
		{result.LimitGroups, l.Groups, "the hardware's cap"},
	} {
		limits := !full && r.groups == o.GroupsPerUnit // in a tie, relieving only one would gain nothing
		bars.Rows = append(bars.Rows, figure.Row{Name: string(r.limiter), Note: r.use, Bars: []figure.Bar{{
			Value:  min(100, 100*o.Fraction*float64(r.groups)/float64(o.GroupsPerUnit)),
			Label:  when(limits, "limit: ") + when(!limits, "room for ") + count(r.groups, "group"),
			Marked: limits,
		}}})
	}

	c := figure.Chart{
		Title: fmt.Sprintf("Theoretical occupancy: %s, limited by %s", percent(o.Fraction), o.Limiter),
		Subtitle: fmt.Sprintf("A compute unit holds %s at once, filling %s of its sub-group slots.",
			count(o.GroupsPerUnit, "work-group"), cmp.Or(when(full, "all"), percent(o.Fraction))),
		Plot: bars,
	}
	if full {
		c.Title = "Theoretical occupancy: 100%, at the hardware's limit of " + string(o.Limiter)
	}
	if room := int64(o.GroupsPerUnit) * int64(p.ComputeUnits); 0 < p.Groups && p.Groups < room {
		c.Subtitle += fmt.Sprintf(" But this launch is too small to reach that: it has %s, and the device has room for %s.", count(p.Groups, "group"), number(room))
	}
	return c
}

// pipelineChart shows how full each pipeline of an FPGA kernel is.
func pipelineChart(p *result.Profile) figure.Chart {
	if len(p.Pipelines) == 0 {
		return figure.Chart{Title: "Pipeline occupancy", Subtitle: "The kernel ran no pipelined loop and no stream of work-items, so it has no pipeline to fill."}
	}
	bars := figure.Bars{
		Axis:   figure.Axis{Name: "share of cycles", Percent: true},
		Series: []figure.Series{{Name: "occupied", Color: figure.Blue}},
	}
	lowest, stalls := p.Pipelines[0], false
	busiest, most := lowest, int64(0)
	for _, pl := range p.Pipelines {
		if pl.Occupancy < lowest.Occupancy {
			lowest = pl
		}
		stalls = stalls || pl.Stall > 0
		name, ii, cause := pipelineFacts(pl, p.Report)
		if turns := pl.Iterations * int64(max(ii, 1)); turns > most {
			busiest, most = pl, turns
		}
		bars.Rows = append(bars.Rows, figure.Row{Name: name, Note: when(ii > 0, "II "+number(ii)), Bars: []figure.Bar{
			{Value: 100 * pl.Occupancy, Label: join(": ", percent(pl.Occupancy), string(cause)), Marked: cause != ""},
			{Value: 100 * pl.Stall, Label: percent(pl.Stall)},
		}})
	}
	if stalls {
		bars.Series = append(bars.Series, figure.Series{Name: "stalled", Color: figure.Grey})
	}
	title := percent(lowest.Occupancy) + when(len(p.Pipelines) > 1, " at the lowest")
	if most > 0 && len(p.Pipelines) > 1 && !p.Pipelines[0].WorkItems {
		title = percent(busiest.Occupancy) + " in the busiest loop"
	}
	return figure.Chart{
		Title:    "Pipeline occupancy: " + title,
		Subtitle: "The share of the kernel's cycles in which a new iteration or work-item enters. A stall is a wait for DDR, a port or a pipe.",
		Plot:     bars,
	}
}

// pipelineFacts returns a pipeline's name, and what the report says of it, if that is not in doubt:
// a loop that was inlined twice has one position, and may have two schedules.
func pipelineFacts(pl result.Pipeline, r *result.Report) (name string, ii int, cause result.Bottleneck) {
	if r == nil {
		r = new(result.Report)
	}
	if pl.WorkItems {
		return "work-items", r.WorkItemII, ""
	}
	name, found := join(" at ", "loop", place(pl.Pos)), false
	for _, l := range r.Loops {
		if l.Pos != pl.Pos {
			continue
		}
		if found && (l.II != ii || l.Bottleneck != cause) {
			return name, 0, ""
		}
		ii, cause, found = l.II, l.Bottleneck, true
	}
	return name, ii, cause
}
