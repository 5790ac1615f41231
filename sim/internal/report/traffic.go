package report

import (
	"cmp"
	"fmt"
	"slices"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// accesses returns those of p that ran. If p has only totals, each total stands for one.
func accesses(p *result.Profile) []result.Access {
	all := slices.Clone(p.Accesses)
	if len(all) == 0 {
		add := func(kind result.AccessKind, g result.GlobalTraffic, l result.LocalTraffic) {
			text := fmt.Sprintf("all %ss", kind)
			all = append(all,
				result.Access{Text: text, Kind: kind, Global: true, Requests: g.Requests, Bytes: g.Bytes, Sectors: g.Sectors, IdealSectors: g.IdealSectors},
				result.Access{Text: text, Kind: kind, Requests: l.Requests, Wavefronts: l.Wavefronts, IdealWavefronts: l.IdealWavefronts})
		}
		add(result.AccessLoad, p.GlobalLoads, p.LocalLoads)
		add(result.AccessStore, p.GlobalStores, p.LocalStores)
	}
	return slices.DeleteFunc(all, func(a result.Access) bool { return a.Requests == 0 && a.Bytes == 0 })
}

// An amount is a count and its ideal.
type amount struct{ actual, ideal int64 }

// transactions returns the sectors or wavefronts of a.
func transactions(a result.Access) amount {
	if a.Global {
		return amount{a.Sectors, a.IdealSectors}
	}
	return amount{a.Wavefronts, a.IdealWavefronts}
}

// wasteful reports whether the excess deserves attention: a tenth or more.
func (a amount) wasteful() bool { return a.ideal > 0 && 10*(a.actual-a.ideal) >= a.ideal }

// ratio returns "8×", or "" if there is no excess.
func (a amount) ratio() string {
	if a.ideal == 0 || a.actual <= a.ideal {
		return ""
	}
	if 100*(a.actual-a.ideal) < a.ideal {
		return "under 1.01×"
	}
	return short(float64(a.actual)/float64(a.ideal)) + "×"
}

// A flow is one row of a traffic chart.
type flow struct {
	figure.Row
	amount
}

// maxFlows keeps a view to about one screen. The table has every access.
const maxFlows = 5

// flows returns the accesses to one kind of memory in source order, and their total.
// If they are many, the smallest are gathered in a last row.
func flows(all []result.Access, global bool, measure func(result.Access) amount) (rows []flow, total amount) {
	var order []int
	for _, a := range all {
		if a.Global == global && !a.Constant {
			f := flow{figure.Row{Name: cmp.Or(a.Text, string(a.Kind)), Code: true, Note: join(" at ", string(a.Kind), place(a.Pos))}, measure(a)}
			order, rows = append(order, len(rows)), append(rows, f)
			total = amount{total.actual + f.actual, total.ideal + f.ideal}
		}
	}
	if len(rows) <= maxFlows {
		return rows, total
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(rows[j].actual, rows[i].actual) })
	rest := flow{figure.Row{Name: fmt.Sprint(len(rows)-maxFlows+1, " others"), Note: "together"}, total}
	var kept []flow
	for _, i := range slices.Sorted(slices.Values(order[:maxFlows-1])) {
		kept = append(kept, rows[i])
		rest.amount = amount{rest.actual - rows[i].actual, rest.ideal - rows[i].ideal}
	}
	return append(kept, rest), total
}

// gpuTrafficCharts shows sectors beside their ideal, and then wavefronts if the kernel uses local memory.
func gpuTrafficCharts(all []result.Access) []figure.Chart {
	rows, total := flows(all, true, transactions)
	charts := []figure.Chart{idealChart("Global", "sector", rows, total,
		"Global memory moves in whole sectors. A sub-group needs the fewest when its work-items use adjacent, aligned addresses.")}
	if rows, total := flows(all, false, transactions); len(rows) > 0 {
		charts = append(charts, idealChart("Local", "wavefront", rows, total,
			"A wavefront reads or writes one word in each bank. Work-items that want different words of one bank must take turns."))
	}
	return charts
}

func idealChart(memory, unit string, rows []flow, total amount, lesson string) figure.Chart {
	if len(rows) == 0 {
		return noTraffic(memory)
	}
	bars := figure.Bars{
		Axis:   figure.Axis{Name: unit + "s"},
		Series: []figure.Series{{Name: "actual", Color: figure.Blue}, {Name: "ideal", Color: figure.Grey}},
	}
	for _, f := range rows {
		f.Bars = []figure.Bar{
			{Value: float64(f.actual), Label: number(f.actual) + when(f.ratio() != "", " ("+f.ratio()+" ideal)"), Marked: f.wasteful()},
			{Value: float64(f.ideal)},
		}
		bars.Rows = append(bars.Rows, f.Row)
	}
	verdict := cmp.Or(when(total.ratio() != "", total.ratio()+" the ideal"), "which is ideal")
	return figure.Chart{Title: fmt.Sprintf("%s memory traffic: %s, %s", memory, count(total.actual, unit), verdict), Subtitle: lesson, Plot: bars}
}

// byteChart shows the bytes of global memory that each access asked for.
func byteChart(memory string, all []result.Access) figure.Chart {
	rows, total := flows(all, true, func(a result.Access) amount { return amount{actual: a.Bytes} })
	if len(rows) == 0 {
		return noTraffic(memory)
	}
	unit, name := byteUnit(slices.MaxFunc(rows, func(a, b flow) int { return cmp.Compare(a.actual, b.actual) }).actual)
	bars := figure.Bars{Axis: figure.Axis{Name: name}, Series: []figure.Series{{Name: name, Color: figure.Blue}}}
	for _, f := range rows {
		f.Bars = []figure.Bar{{Value: float64(f.actual) / unit, Label: size(f.actual)}}
		bars.Rows = append(bars.Rows, f.Row)
	}
	return figure.Chart{
		Title:    fmt.Sprintf("%s memory traffic: %s", memory, size(total.actual)),
		Subtitle: "The bytes that each access asked for. Hardware may move more, in whole bursts, or fewer, through a cache.",
		Plot:     bars,
	}
}

func noTraffic(memory string) figure.Chart {
	return figure.Chart{Title: memory + " memory traffic: none", Subtitle: "The kernel made no access to global memory."}
}

// accessTable lists every access under its source line.
func accessTable(all []result.Access, src source) table {
	t := table{title: "Memory accesses by source line", folded: true, columns: []column{
		{name: "Line"}, {name: "Access", code: true}, {name: "Kind"}, {name: "Requests", number: true}, {name: "Bytes", number: true},
		{name: "Sectors", number: true}, {name: "Wavefronts", number: true}, {name: "vs ideal", number: true},
	}}
	for i, a := range all {
		n := transactions(a)
		r := row{cells: []string{
			"", a.Text, cmp.Or(when(a.Global, "global "), when(a.Constant, "constant "), "local ") + string(a.Kind),
			when(a.Requests > 0, number(a.Requests)), when(a.Bytes > 0, size(a.Bytes)),
			when(a.Sectors > 0, number(a.Sectors)), when(a.Wavefronts > 0, number(a.Wavefronts)),
			when(n.ideal > 0, cmp.Or(n.ratio(), "1×")),
		}}
		if n.wasteful() {
			r.marked = []int{5, 6, 7}
		}
		if i == 0 || a.File != all[i-1].File || a.Line != all[i-1].Line {
			r.cells[0], r.quote = place(a.Pos), src.at(a.Pos)
		}
		t.rows = append(t.rows, r)
	}
	return t
}
