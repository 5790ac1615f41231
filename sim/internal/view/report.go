package view

import (
	"cmp"
	"fmt"
	"strings"

	"lanebook/internal/diag"
	"lanebook/internal/display"
	"lanebook/sim/internal/figure"
	"lanebook/sim/internal/result"
)

// Report shows how an FPGA kernel would be built. line returns the source line at a position, or "".
func Report(r *result.Report, line func(diag.Pos) string) display.Bundle {
	var pg page
	pg.heading(join(" for ", "Report", r.Name), model(r.Device, r.ModelVersion))
	pg.say(
		when(r.WorkItemII == 1, "A new work-item enters the pipeline every cycle."),
		when(r.WorkItemII > 1, fmt.Sprintf("A new work-item enters the pipeline every %s.", count(r.WorkItemII, "cycle"))),
		when(len(r.Loops) == 0, "The kernel has no loops."),
		when(len(r.Loops) > 0, "II, the initiation interval, is the number of cycles between the starts of a loop's iterations: 1 is the best."),
		when(r.FmaxMHz > 0, fmt.Sprintf("Clock: %s MHz.", short(r.FmaxMHz))),
		area(r.Area),
	)
	pg.table(loopTable(r, line))
	pg.table(lsuTable(r.LSUs, line))
	return pg.bundle()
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
		loop := row{note: l.Explanation, cells: []string{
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

func lsuTable(lsus []result.LSU, src source) table {
	t := table{title: "Load-store units", columns: []column{
		{name: "Line"}, {name: "Source", code: true}, {name: "Access"}, {name: "Kind"}, {name: "Bits", number: true},
	}}
	for _, u := range lsus {
		t.rows = append(t.rows, row{cells: []string{
			place(u.Pos), src.at(u.Pos), cmp.Or(when(u.Global, "DDR "), "on-chip ") + cmp.Or(when(u.Store, "store"), "load"),
			string(u.Kind), when(u.WidthBits > 0, number(u.WidthBits)),
		}})
	}
	return t
}
