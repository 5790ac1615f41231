package report

// This file shows where the lanes of one request go: to sectors of global memory, or to banks of local memory.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// worst returns the most wasteful of the accesses that have an example and whose text has a prefix.
func worst(p *result.Profile, prefix string) (a result.Access, ok bool) {
	for _, b := range p.Accesses {
		eligible := b.Example != nil && len(b.Example.Lanes) > 0 && strings.HasPrefix(b.Text, prefix)
		if eligible && (!ok || transactions(b).excess() > transactions(a).excess()) {
			a, ok = b, true
		}
	}
	return a, ok && p.SectorSize > 0 && p.Banks > 0 && p.BankWidth > 0
}

// LaneMap shows the worst request of the most wasteful access whose text has a prefix.
func LaneMap(p *result.Profile, prefix string) (c figure.Chart, ok bool) {
	a, ok := worst(p, prefix)
	if ok {
		c = laneMap(p, a)
	}
	return c, ok
}

func laneMap(p *result.Profile, a result.Access) figure.Chart {
	r := a.Example
	c := figure.Chart{Source: models(p), Subtitle: fmt.Sprintf("The %s %s, by sub-group %d of group %d. ",
		a.Kind, join(" at ", a.Text, place(a.Pos)), r.SubGroup, r.Group)}
	ideal := either(r.Cost > r.Ideal, fmt.Sprintf(", where %d would do", r.Ideal), ", which is ideal")
	if a.Global {
		c.Title = "Lanes to sectors: " + count(r.Cost, "sector") + ideal
		c.Subtitle += "The numbers are lanes, and a sector moves whole."
		c.Plot = sectorCells(r, p.SectorSize)
	} else {
		c.Title = "Lanes to banks: " + count(r.Cost, "wavefront") + ideal
		c.Subtitle += "The numbers are lanes." + when(r.Width > p.BankWidth,
			" An access this wide is served in passes of neighbouring lanes, and only words of one pass can conflict.")
		c.Plot = bankCells(r, p.Banks, p.BankWidth)
	}
	return c
}

// lanesByPiece cuts memory into pieces of the given size, and returns the lanes that use each, by its index.
func lanesByPiece(r *result.Request, piece int) map[int64][]int {
	lanes := map[int64][]int{}
	for _, l := range r.Lanes {
		for i := l.Offset / int64(piece); i <= (l.Offset+int64(r.Width)-1)/int64(piece); i++ {
			lanes[i] = append(lanes[i], l.Index)
		}
	}
	return lanes
}

// firstOf labels a cell with the first of the lanes or work-items that use it, and a plus if there are others.
func firstOf(ids []int) string { return strconv.Itoa(ids[0]) + when(len(ids) > 1, "+") }

func laneCell(column, row, series int, lanes []int, what string) figure.Cell {
	tip := what + either(len(lanes) > 1, ": lanes ", ": lane ") + spaced(lanes)
	return figure.Cell{Column: column, Row: row, Series: series, Label: firstOf(lanes), Tip: tip}
}

// steps returns the n names first, first+step, and so on, for the rows or columns of a grid.
func steps(n, first, step int) (names []string) {
	for i := range n {
		names = append(names, strconv.Itoa(first+i*step))
	}
	return names
}

// withBackground returns a grid with the used cells, drawn over whole columns of its last series.
func withBackground(p figure.Cells, used []figure.Cell) figure.Cells {
	for i := range p.Columns {
		p.Cells = append(p.Cells, figure.Cell{Column: i, Height: len(p.Rows), Series: len(p.Series) - 1})
	}
	p.Cells = append(p.Cells, used...)
	return p
}

// sectorCells has a column for each sector that the request touches, and a row for each piece of one.
func sectorCells(r *result.Request, sectorSize int) figure.Cells {
	piece := max(1, min(r.Width, sectorSize, 4))
	rows := int64(sectorSize / piece)
	p := figure.Cells{X: "sector", Y: "byte in the sector", Rows: steps(int(rows), 0, piece)}
	p.Series = []figure.Series{figure.Blue.Named("used"), figure.Pale.Named("moved for nothing")}
	lanes := lanesByPiece(r, piece)
	var used []figure.Cell
	for _, at := range slices.Sorted(maps.Keys(lanes)) {
		column := include(&p.Columns, number(at/rows))
		used = append(used, laneCell(column, int(at%rows), 0, lanes[at], "byte "+number(at*int64(piece))))
	}
	return withBackground(p, used)
}

// bankCells has a column for each bank, in which the words that the request wants from it stand under each other.
func bankCells(r *result.Request, banks, bankWidth int) figure.Cells {
	narrow := r.Width <= bankWidth // so that the whole request is one pass
	p := figure.Cells{X: "bank", Y: "words wanted from the bank", Columns: steps(banks, 0, 1), Series: []figure.Series{
		figure.Blue.Named("wanted"),
		figure.Orange.Named(when(narrow && r.Cost > r.Ideal, "waits for another word of its bank")),
		figure.Pale.Named("idle"),
	}}
	lanes, depth := lanesByPiece(r, bankWidth), make([]int, banks)
	var used []figure.Cell
	for _, word := range slices.Sorted(maps.Keys(lanes)) {
		bank, series := int(word%int64(banks)), 0
		if narrow && depth[bank] > 0 {
			series = 1
		}
		used = append(used, laneCell(bank, depth[bank], series, lanes[word], "word "+number(word)))
		depth[bank]++
	}
	p.Rows = steps(slices.Max(depth), 1, 1)
	return withBackground(p, used)
}
