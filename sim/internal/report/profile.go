package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/internal/rich"
	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// Profile shows what a command did. line returns the source line at a position, or "".
func Profile(p *result.Profile, line func(diag.Pos) string) rich.Bundle {
	return profilePage(p, line).bundle()
}

// ProfileCharts returns the charts that [Profile] shows, folded or not.
func ProfileCharts(p *result.Profile, line func(diag.Pos) string) []figure.Chart {
	return profilePage(p, line).all
}

func profilePage(p *result.Profile, line source) *page {
	pg := new(page)
	switch p.Command {
	case result.CommandCopy, result.CommandFill, result.CommandPrefetch, result.CommandHostTask:
		pg.transfer(p)
	default:
		if p.DeviceKind == result.KindGPU {
			pg.gpuLaunch(p, line)
		} else {
			pg.launch(p, line)
		}
	}
	return pg
}

func (pg *page) transfer(p *result.Profile) {
	what := strings.ToUpper(string(p.Command[:1])) + string(p.Command[1:])
	if p.Command != result.CommandHostTask {
		what += " of " + size(p.Bytes)
	}
	pg.heading(join(": ", when(p.Name != string(p.Command), p.Name), what), p.Device)
	pg.say(timing(p), pcie(p), migration(p))
	pg.table(migrationTable(p.Migrations))
}

func (pg *page) launch(p *result.Profile, src source) {
	pg.heading(cmp.Or(p.Name, "Kernel"), p.Device)
	pg.say(work(p), timing(p), when(p.Bottleneck != "", fmt.Sprintf("Bottleneck: %s.", p.Bottleneck)))
	pg.say(pcie(p), migration(p))

	all := accesses(p)
	var charts []figure.Chart
	switch p.DeviceKind {
	case result.KindFPGA:
		charts = fpgaCharts(p, all)
	default:
		charts = []figure.Chart{byteChart("Global", all)}
	}
	for i := range charts {
		charts[i].Source = model(p.Device, p.ModelVersion)
	}
	pg.draw(charts...)

	if p.Report != nil {
		pg.design(p.Report, src, true)
	}
	pg.table(accessTable(all, src))
	pg.table(migrationTable(p.Migrations))
}

// work says how large a launch is.
func work(p *result.Profile) string {
	if p.Command == result.CommandSingleTask {
		return "A single task."
	}
	if len(p.GlobalRange) == 0 {
		return ""
	}
	text := shape(p.GlobalRange) + " work-item" + when(slices.Max(p.GlobalRange) != 1, "s")
	switch {
	case p.Groups > 0 && len(p.LocalRange) > 0:
		text += fmt.Sprintf(" in %s of %s", count(p.Groups, "work-group"), shape(p.LocalRange))
	case p.Groups > 0 && p.DeviceKind == result.KindGPU:
		text += fmt.Sprintf(", which the runtime put in %s of %s", count(p.Groups, "work-group"), number(p.GroupSize))
	}
	return text + "."
}

func timing(p *result.Profile) string {
	switch {
	case p.Time > 0 && p.Bytes > 0:
		return fmt.Sprintf("Modelled time: %s, or %s GB/s.", duration(p.Time, p.TimeEstimated), short(float64(p.Bytes)/float64(p.Time)))
	case p.Time > 0:
		return fmt.Sprintf("Modelled time: %s.", duration(p.Time, p.TimeEstimated))
	case p.DeviceKind == result.KindEmulator || p.DeviceKind == result.KindCPU:
		return "This device runs and checks code, and has no model of time or occupancy."
	case p.Command == result.CommandPrefetch:
		return when(len(p.Migrations) == 0, "Nothing had to move.")
	}
	return when(p.Bytes > 0, "Its time is not modelled.")
}

// directions says how many bytes went each way.
func directions(toDevice, toHost int64) string {
	return join(" and ", when(toDevice > 0, size(toDevice)+" to the device"), when(toHost > 0, size(toHost)+" to the host"))
}

func pcie(p *result.Profile) string {
	moved := directions(p.PCIeToDevice, p.PCIeToHost)
	return when(moved != "", "It moved "+moved+" over PCIe.")
}

func migration(p *result.Profile) string {
	var toDevice, toHost int64
	var hints []string
	estimated := false
	for _, m := range p.Migrations {
		if m.Hint != "" {
			hints = append(hints, "Hint: "+m.Hint+".")
		}
		if m.ToDevice {
			toDevice += m.Bytes
		} else {
			toHost += m.Bytes
		}
		estimated = estimated || m.TimeEstimated
	}
	moved := directions(toDevice, toHost)
	return when(moved != "", join(" ", "Migration moved "+moved+when(p.Migration > 0, " in "+duration(p.Migration, estimated))+".", join(" ", hints...)))
}

func migrationTable(migrations []result.Migration) table {
	t := table{title: "Migrations", folded: true, columns: []column{
		{name: "Memory", code: true}, {name: "To"}, {name: "Size", number: true}, {name: "Pages", number: true}, {name: "Time", number: true},
	}}
	for _, m := range migrations {
		t.rows = append(t.rows, row{cells: []string{
			m.Name, cmp.Or(when(m.ToDevice, "device"), "host"), size(m.Bytes),
			when(m.Pages > 0, number(m.Pages)), when(m.Time > 0, duration(m.Time, m.TimeEstimated)),
		}})
	}
	return t
}
