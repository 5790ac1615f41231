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

// Report shows how an FPGA kernel would be built. line returns the source line at a position, or "".
func Report(r *result.Report, line func(diag.Pos) string) rich.Bundle {
	return reportPage(r, line).bundle()
}

// ReportCharts returns the charts that [Report] shows.
func ReportCharts(r *result.Report, line func(diag.Pos) string) []figure.Chart {
	return reportPage(r, line).all
}

func reportPage(r *result.Report, line source) *page {
	pg := new(page)
	pg.heading(join(" for ", "Report", r.Name), model(r.Device, r.ModelVersion))
	pg.say(
		when(r.WorkItemII == 1, "A new work-item enters the pipeline every cycle."),
		when(r.WorkItemII > 1, fmt.Sprintf("A new work-item enters the pipeline every %s.", count(r.WorkItemII, "cycle"))),
		when(len(r.Loops) == 0, "The kernel has no loops."),
		when(len(r.Loops) > 0, "II, the initiation interval, is the number of cycles between the starts of a loop's iterations: 1 is the best."),
		when(r.SIMD > 1, fmt.Sprintf("SIMD takes %d at a time.", r.SIMD)),
		when(r.FmaxMHz > 0, fmt.Sprintf("Clock: %s MHz", short(r.FmaxMHz))+when(r.ClockMHz > 0, " as scheduled, and about "+short(r.ClockMHz)+" after place and route")+"."),
		area(r.Area),
		when(r.Available.ALUTs > 0 && !r.Fits, "It does not fit the board, and cannot be run."),
	)
	pg.design(r, line, false)
	return pg
}

// design writes a report's tables and charts. Under a profile it is brief, and folds all but the loops.
func (pg *page) design(r *result.Report, src source, brief bool) {
	pg.table(loopTable(r, src))
	for _, n := range r.Notes {
		pg.say(when(n.Line > 0, place(n.Pos)+":"), n.Text)
	}
	if !brief {
		charts := slices.DeleteFunc([]figure.Chart{scheduleChart(r), areaChart(r)}, func(c figure.Chart) bool { return c.Plot == nil })
		for i := range charts {
			charts[i].Source = model(r.Device, r.ModelVersion)
		}
		if len(charts) > 0 {
			pg.draw(charts...)
		}
	}
	for i, t := range []table{lsuTable(r.LSUs), memoryTable(r.Memories), areaTable(r, src)} {
		t.folded = brief || i == 2
		pg.table(t)
	}
	pg.say(when(!brief && len(r.Estimates) > 0, "Not published, and so estimated: "+strings.Join(r.Estimates, "; ")+"."))
}

func area(a result.Area) string {
	part := func(n float64, name string) string { return when(n > 0, figure.Number(n)+" "+name+when(n != 1, "s")) }
	parts := join(", ", part(a.ALUTs, "ALUT"), part(a.FFs, "FF"), part(a.RAMs, "RAM"), part(a.MLABs, "MLAB"), part(a.DSPs, "DSP"))
	return when(parts != "", "Area: "+parts+".")
}

func loopTable(r *result.Report, src source) table {
	t := table{title: "Loops", columns: []column{
		{name: "Line"}, {name: "Source", code: true}, {name: "Unrolled"}, {name: "Pipelined"}, {name: "II"}, {name: "Bottleneck"},
	}}
	const none = "–"
	for _, l := range r.Loops {
		unrolled, pipelined := "no", cmp.Or(when(l.Pipelined, "yes"), "no")
		if l.FullyUnrolled {
			unrolled, pipelined = "fully", none // no loop is left to pipeline
		} else if l.Unroll > 1 {
			unrolled = number(l.Unroll) + "×"
		}
		code := src.at(l.Pos)
		loop := row{note: join(" ", l.Explanation, l.Advice), cells: []string{
			cmp.Or(place(l.Pos), none), when(code != "", strings.Repeat("  ", min(max(l.Depth, 0), 8))+code), unrolled, pipelined,
			cmp.Or(when(l.II > 0, number(l.II)+estimate(l.IIEstimated)), none), cmp.Or(string(l.Bottleneck), none),
		}}
		if l.II > 1 {
			loop.marked = append(loop.marked, 4)
		}
		if l.Bottleneck != "" {
			loop.marked = append(loop.marked, 5)
		}
		t.rows = append(t.rows, loop)
	}
	return t
}

// lsuTable lists the units. Those that unrolling made alike share a row.
func lsuTable(lsus []result.LSU) table {
	t := table{title: "Load-store units", columns: []column{
		{name: "Line"}, {name: "Access", code: true}, {name: "Units", number: true}, {name: "Memory"}, {name: "Kind"},
		{name: "Bits", number: true}, {name: "Coalesced", number: true}, {name: "Latency", number: true},
	}}
	var order []result.LSU
	units, apart := make(map[result.LSU]int), make(map[result.LSU]string)
	for _, u := range lsus {
		why := u.NotMerged
		if u.NotMerged = ""; units[u] == 0 {
			order = append(order, u)
		}
		units[u], apart[u] = units[u]+1, cmp.Or(apart[u], why)
	}
	for _, u := range order {
		t.rows = append(t.rows, row{
			note: join(" ", when(u.Explanation != "", "Why this kind: "+u.Explanation+"."), when(apart[u] != "", "Not merged: "+apart[u]+".")),
			cells: []string{
				place(u.Pos), u.Text, when(len(order) < len(lsus), number(units[u])), cmp.Or(when(u.Global, "DDR "), "on-chip ") + cmp.Or(when(u.Store, "store"), "load"),
				string(u.Kind), when(u.WidthBits > 0, number(u.WidthBits)), when(u.Accesses > 1, number(u.Accesses)), when(u.Latency > 0, number(u.Latency)),
			},
		})
	}
	return t
}

func memoryTable(memories []result.OnChipMemory) table {
	t := table{title: "On-chip memory", columns: []column{
		{name: "Line"}, {name: "Array", code: true}, {name: "Size", number: true}, {name: "Built", number: true}, {name: "Banks", number: true},
		{name: "Replicates", number: true}, {name: "Copies", number: true}, {name: "Pumped"}, {name: "Access"},
	}}
	for _, m := range memories {
		r := row{note: m.Explanation, cells: []string{place(m.Pos), m.Name, size(m.Bytes), "", "", "", "", "", "registers"}}
		if !m.Registers {
			copy(r.cells[3:], []string{
				size(m.BuiltBytes), number(m.Banks), number(m.Replicates), number(m.PrivateCopies),
				cmp.Or(when(m.DoublePumped, "double"), "single"), cmp.Or(when(m.StallFree, "stall-free"), "arbitrated"),
			})
		}
		if !m.StallFree {
			r.marked = []int{8}
		}
		t.rows = append(t.rows, r)
	}
	return t
}

// A resource is one kind of area.
type resource struct {
	name   string
	amount float64
}

func resources(a result.Area) []resource {
	return []resource{{"ALUTs", a.ALUTs}, {"FFs", a.FFs}, {"RAMs", a.RAMs}, {"MLABs", a.MLABs}, {"DSPs", a.DSPs}}
}

func areaTable(r *result.Report, src source) table {
	t := table{title: "Area by source line", columns: []column{{name: "Line"}, {name: "Source", code: true}}}
	for _, kind := range resources(r.Area) {
		t.columns = append(t.columns, column{name: kind.name, number: true})
	}
	add := func(at, what string, a result.Area) {
		cells := []string{at, what}
		for _, kind := range resources(a) {
			cells = append(cells, when(kind.amount > 0, figure.Number(kind.amount)))
		}
		t.rows = append(t.rows, row{cells: cells})
	}
	for _, l := range r.Lines {
		add(place(l.Pos), src.at(l.Pos), l.Area)
	}
	if r.Interconnect != (result.Area{}) {
		add("interconnect", "", r.Interconnect)
	}
	return t
}
