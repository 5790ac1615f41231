package report

// This file shows the traffic of each access in the source beside its ideal, as charts and as a table.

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
			all = append(all, result.Access{
				Text: text, Kind: kind, Global: true,
				Requests: g.Requests, Bytes: g.Bytes, Sectors: g.Sectors, IdealSectors: g.IdealSectors,
			}, result.Access{
				Text: text, Kind: kind,
				Requests: l.Requests, Wavefronts: l.Wavefronts, IdealWavefronts: l.IdealWavefronts,
			})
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

func (a *amount) add(actual, ideal int64) {
	a.actual += actual
	a.ideal += ideal
}

func (a amount) excess() int64 { return a.actual - a.ideal }

// wasteful reports whether the excess deserves attention: a tenth or more.
func (a amount) wasteful() bool { return a.ideal > 0 && 10*a.excess() >= a.ideal }

// ratio returns "8×", or "" if there is no excess.
func (a amount) ratio() string {
	if a.ideal == 0 || a.excess() <= 0 {
		return ""
	}
	return either(100*a.excess() < a.ideal, "under 1.01", short(float64(a.actual)/float64(a.ideal))) + "×"
}

// A trafficRow is one access in a chart, or several small ones together.
type trafficRow struct {
	name, note string
	amount
}

func byActual(a, b trafficRow) int { return cmp.Compare(a.actual, b.actual) }

// maxTrafficRows keeps a view to about one screen. The table has every access.
const maxTrafficRows = 5

// trafficRows returns the accesses to global or to local memory in source order, and their total.
// If they are many, the smallest are gathered in a last row.
func trafficRows(all []result.Access, global bool, of func(result.Access) amount) (rows []trafficRow, total amount) {
	for _, a := range all {
		if a.Global == global && !a.Constant {
			kind, n := string(a.Kind), of(a)
			rows = append(rows, trafficRow{cmp.Or(a.Text, kind), join(" at ", kind, place(a.Pos)), n})
			total.add(n.actual, n.ideal)
		}
	}
	if len(rows) <= maxTrafficRows {
		return rows, total
	}
	kept := greatest(rows, maxTrafficRows-1, byActual)
	rest := trafficRow{fmt.Sprint(len(rows)-len(kept), " others"), "together", total}
	for _, r := range kept {
		rest.add(-r.actual, -r.ideal)
	}
	return append(kept, rest), total
}

// trafficCharts shows a GPU's sectors beside their ideal, and then its wavefronts if the kernel uses local memory.
func (pg *page) trafficCharts(all []result.Access) {
	rows, total := trafficRows(all, true, transactions)
	pg.draw(idealChart("Global", "sector", rows, total,
		"Global memory moves in whole sectors. A sub-group needs the fewest when its work-items use adjacent, aligned addresses."))
	rows, total = trafficRows(all, false, transactions)
	if len(rows) > 0 {
		pg.draw(idealChart("Local", "wavefront", rows, total,
			"A wavefront reads or writes one word in each bank. Work-items that want different words of one bank must take turns."))
	}
}

func idealChart(memory, unit string, rows []trafficRow, total amount, subtitle string) figure.Chart {
	if len(rows) == 0 {
		return noTraffic(memory)
	}
	bars := newBars(unit+"s", "actual", "ideal")
	bars.Code = true
	for _, r := range rows {
		label := number(r.actual) + when(r.ratio() != "", " ("+r.ratio()+" ideal)")
		bars.Add(r.name, r.note, bar(float64(r.actual), label).MarkedIf(r.wasteful()), bar(float64(r.ideal), ""))
	}
	ratio := either(total.ratio() != "", total.ratio()+" the ideal", "which is ideal")
	return bars.Chart(memory+" memory traffic: "+count(total.actual, unit)+", "+ratio, subtitle)
}

// byteChart shows the bytes of global memory that each access asked for.
func byteChart(memory string, all []result.Access) figure.Chart {
	rows, total := trafficRows(all, true, func(a result.Access) amount { return amount{actual: a.Bytes} })
	if len(rows) == 0 {
		return noTraffic(memory)
	}
	unit, name := byteUnit(slices.MaxFunc(rows, byActual).actual)
	bars := newBars(name, name)
	bars.Code = true
	for _, r := range rows {
		bars.Add(r.name, r.note, bar(float64(r.actual)/unit, size(r.actual)))
	}
	return bars.Chart(memory+" memory traffic: "+size(total.actual),
		"The bytes that each access asked for. Hardware may move more, in whole bursts, or fewer, through a cache.")
}

func noTraffic(memory string) figure.Chart {
	return figure.Chart{Title: memory + " memory traffic: none", Subtitle: "The kernel made no access to global memory."}
}

// accessTable lists every access under its source line.
func accessTable(all []result.Access, src Source) table {
	t := table{title: "Memory accesses by source line", folded: true, columns: []column{
		{"Line", words}, {"Access", code}, {"Kind", words}, {"Requests", numbers}, {"Bytes", numbers},
		{"Sectors", numbers}, {"Wavefronts", numbers}, {"vs ideal", numbers},
	}}
	for i, a := range all {
		n := transactions(a)
		kind := either(a.Global, "global ", either(a.Constant, "constant ", "local ")) + string(a.Kind)
		row := t.add("", a.Text, kind, positive(a.Requests), when(a.Bytes > 0, size(a.Bytes)),
			positive(a.Sectors), positive(a.Wavefronts), when(n.ideal > 0, cmp.Or(n.ratio(), "1×")))
		row.markIf(n.wasteful(), 5, 6, 7)
		if i == 0 || a.File != all[i-1].File || a.Line != all[i-1].Line {
			row.cells[0], row.quote = place(a.Pos), src.at(a.Pos)
		}
	}
	return t
}
