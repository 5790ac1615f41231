package report

// This file shows which work-item touched which element: as a grid of elements where that fits, and otherwise as dots.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// What a touch map has room for.
const (
	rowLength   = 32 // elements in a row of the grid
	maxRows     = 24
	maxMemories = 4 // panels of dots
)

// TouchMap shows which work-item touched which element.
func TouchMap(p *result.Profile) figure.Chart {
	c := figure.Chart{Title: "Which work-item touched which element", Source: models(p)}
	var touches []result.Touch
	var memories []string
	for _, t := range p.Touches {
		if 0 <= t.Access && t.Access < len(p.Accesses) && t.Element >= 0 { // users can change a profile
			touches = append(touches, t)
			include(&memories, t.Memory)
		}
	}
	if len(touches) == 0 {
		c.Subtitle = "This map needs a whole launch on a GPU, with 1 to 4,096 accesses to global memory."
		return c
	}
	slices.SortStableFunc(touches, func(a, b result.Touch) int {
		byMemory := slices.Index(memories, a.Memory) - slices.Index(memories, b.Memory)
		return cmp.Or(byMemory, cmp.Compare(a.Element, b.Element), a.Item-b.Item)
	})
	if grid, ok := touchGrid(p, touches); ok {
		c.Subtitle = "Each cell is an element, and its number a work-item. A plus means that others touched it too."
		c.Plot = grid
		return c
	}
	c.Subtitle = "A dot for each access."
	if len(memories) > maxMemories {
		c.Subtitle += " Left out: " + strings.Join(memories[maxMemories:], ", ") + "."
		memories = memories[:maxMemories]
	}
	var panels figure.Panels
	for _, memory := range memories {
		panels = append(panels, touchDots(p, touches, memory))
	}
	c.Plot = panels
	return c
}

// touchSeries returns the look of a kind of access. Any other kind is a mixture.
func touchSeries(kind result.AccessKind) figure.Series {
	if i := slices.Index([]result.AccessKind{result.AccessLoad, result.AccessStore, result.AccessAtomic}, kind); i >= 0 {
		return figure.Nth(i).Named(string(kind))
	}
	return figure.Purple.Named("several kinds of access")
}

// touchGrid lays out the rows of elements that sorted touches reach, if they are few and each number fits its cell.
func touchGrid(p *result.Profile, touches []result.Touch) (figure.Cells, bool) {
	grid := figure.Cells{X: "elements after the one that names the row", Columns: steps(rowLength, 0, 1), ByRow: true}
	for len(touches) > 0 {
		memory, element, kind := touches[0].Memory, touches[0].Element, p.Accesses[touches[0].Access].Kind
		var items []int
		for ; len(touches) > 0 && touches[0].Memory == memory && touches[0].Element == element; touches = touches[1:] {
			items = append(items, touches[0].Item)
			if p.Accesses[touches[0].Access].Kind != kind {
				kind = ""
			}
		}
		items = slices.Compact(items)
		listed := spaced(items[:min(len(items), 8)]) + when(len(items) > 8, " …")
		cell := figure.Cell{
			Column: int(element % rowLength),
			Row:    include(&grid.Rows, fmt.Sprintf("%s[%d]", memory, element/rowLength*rowLength)),
			Series: include(&grid.Series, touchSeries(kind)),
			Label:  firstOf(items),
			Tip:    fmt.Sprintf("%s[%d]: %s", memory, element, listed),
		}
		if cell.Row >= maxRows || len(cell.Label) > 3 {
			return grid, false
		}
		grid.Cells = append(grid.Cells, cell)
	}
	return grid, true
}

// touchDots plots work-items against the elements of one memory, with a curve for each kind of access.
func touchDots(p *result.Profile, touches []result.Touch, memory string) figure.XY {
	plot := figure.XY{
		X:      figure.Axis{Name: "element of " + memory, Zero: true, Tight: true},
		Y:      figure.Axis{Name: "work-item", Zero: true, Tight: true},
		Height: 180,
	}
	var kinds []figure.Series
	for _, t := range touches {
		if t.Memory != memory {
			continue
		}
		i := include(&kinds, touchSeries(p.Accesses[t.Access].Kind))
		if i == len(plot.Curves) {
			plot.Curves = append(plot.Curves, figure.Curve{Series: kinds[i], Dots: true})
		}
		plot.Curves[i].Add(float64(t.Element), float64(t.Item))
	}
	return plot
}
