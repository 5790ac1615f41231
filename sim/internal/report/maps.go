package report

// This file shows where single work-items go in memory.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// excess returns the sectors or wavefronts of a beyond the ideal.
func excess(a result.Access) int64 { n := transactions(a); return n.actual - n.ideal }

// worst returns the most wasteful of the accesses that have an example and whose text has a prefix.
func worst(p *result.Profile, prefix string) (a result.Access, ok bool) {
	for _, b := range p.Accesses {
		if b.Example != nil && len(b.Example.Lanes) > 0 && strings.HasPrefix(b.Text, prefix) && (!ok || excess(b) > excess(a)) {
			a, ok = b, true
		}
	}
	return a, ok && p.SectorSize > 0 && p.Banks > 0 && p.BankWidth > 0
}

// LaneMap shows the worst request of the most wasteful access whose text has a prefix.
func LaneMap(p *result.Profile, prefix string) (figure.Chart, bool) {
	a, ok := worst(p, prefix)
	if !ok {
		return figure.Chart{}, false
	}
	r := a.Example
	c := figure.Chart{Source: model(p.Device, p.ModelVersion)}
	what := fmt.Sprintf("The %s %s, by sub-group %d of group %d.", a.Kind, join(" at ", a.Text, place(a.Pos)), r.SubGroup, r.Group)
	verdict := cmp.Or(when(r.Cost > r.Ideal, fmt.Sprintf("where %d would do", r.Ideal)), "which is ideal")
	if a.Global {
		c.Title = fmt.Sprintf("Lanes to sectors: %s, %s", count(r.Cost, "sector"), verdict)
		c.Subtitle, c.Plot = what+" The numbers are lanes, and a sector moves whole.", sectorCells(r, p.SectorSize)
	} else {
		c.Title = fmt.Sprintf("Lanes to banks: %s, %s", count(r.Cost, "wavefront"), verdict)
		c.Subtitle = what + " The numbers are lanes." +
			when(r.Width > p.BankWidth, " An access this wide is served in passes of neighbouring lanes, and only words of one pass can conflict.")
		c.Plot = bankCells(r, p.Banks, p.BankWidth)
	}
	return c, true
}

// users returns the lanes that use each piece of the given size, by its offset in pieces.
func users(r *result.Request, piece int) map[int64][]int {
	lanes := map[int64][]int{}
	for _, l := range r.Lanes {
		for i := l.Offset / int64(piece); i <= (l.Offset+int64(r.Width)-1)/int64(piece); i++ {
			lanes[i] = append(lanes[i], l.Index)
		}
	}
	return lanes
}

// laneCell labels a cell with its first lane, and a plus if others share it.
func laneCell(column, row, series int, lanes []int, what string) figure.Cell {
	return figure.Cell{
		Column: column, Row: row, Series: series, Label: strconv.Itoa(lanes[0]) + when(len(lanes) > 1, "+"),
		Tip: fmt.Sprintf("%s: lane%s %s", what, when(len(lanes) > 1, "s"), strings.Trim(fmt.Sprint(lanes), "[]")),
	}
}

func sectorCells(r *result.Request, sectorSize int) figure.Cells {
	piece := max(1, min(r.Width, sectorSize, 4))
	rows := sectorSize / piece
	p := figure.Cells{X: "sector", Y: "byte in the sector", Series: []figure.Series{{Name: "used", Color: figure.Blue}, {Name: "moved for nothing", Color: figure.Pale}}}
	for i := range rows {
		p.Rows = append(p.Rows, strconv.Itoa(i*piece))
	}
	lanes, last := users(r, piece), int64(-1)
	var used []figure.Cell
	for _, at := range slices.Sorted(maps.Keys(lanes)) {
		if sector := at / int64(rows); sector != last {
			last, p.Columns = sector, append(p.Columns, number(sector))
			p.Cells = append(p.Cells, figure.Cell{Column: len(p.Columns) - 1, Height: rows, Series: 1})
		}
		used = append(used, laneCell(len(p.Columns)-1, int(at%int64(rows)), 0, lanes[at], "byte "+number(at*int64(piece))))
	}
	p.Cells = append(p.Cells, used...)
	return p
}

func bankCells(r *result.Request, banks, bankWidth int) figure.Cells {
	narrow := r.Width <= bankWidth // so that the whole request is one pass
	p := figure.Cells{X: "bank", Y: "words wanted from the bank", Series: []figure.Series{
		{Name: "wanted", Color: figure.Blue}, {Name: when(narrow && r.Cost > r.Ideal, "waits for another word of its bank"), Color: figure.Orange},
	}}
	lanes, depth := users(r, bankWidth), make([]int, banks)
	var used []figure.Cell
	for _, word := range slices.Sorted(maps.Keys(lanes)) {
		bank, series := int(word%int64(banks)), 0
		if narrow && depth[bank] > 0 {
			series = 1
		}
		used = append(used, laneCell(bank, depth[bank], series, lanes[word], "word "+number(word)))
		depth[bank]++
	}
	for i := range slices.Max(depth) {
		p.Rows = append(p.Rows, strconv.Itoa(i+1))
	}
	p.Series = append(p.Series, figure.Series{Name: "idle", Color: figure.Pale})
	for i := range banks {
		p.Columns, p.Cells = append(p.Columns, strconv.Itoa(i)), append(p.Cells, figure.Cell{Column: i, Height: len(p.Rows), Series: 2})
	}
	p.Cells = append(p.Cells, used...)
	return p
}
