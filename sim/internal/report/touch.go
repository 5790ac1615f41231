package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// What a touch map has room for: rows of elements as a grid, and else allocations as panels of dots.
const (
	rowLength   = 32
	maxRows     = 24
	maxMemories = 4
)

// TouchMap shows which work-item touched which element.
func TouchMap(p *result.Profile) figure.Chart {
	c := figure.Chart{Title: "Which work-item touched which element", Source: model(p.Device, p.ModelVersion)}
	touches := slices.DeleteFunc(slices.Clone(p.Touches), func(t result.Touch) bool { return t.Access < 0 || t.Access >= len(p.Accesses) || t.Element < 0 })
	if len(touches) == 0 {
		c.Subtitle = "This map needs a whole launch on a GPU, with 1 to 4,096 accesses to global memory."
		return c
	}
	var memories []string
	for _, t := range touches {
		if !slices.Contains(memories, t.Memory) {
			memories = append(memories, t.Memory)
		}
	}
	slices.SortStableFunc(touches, func(a, b result.Touch) int {
		return cmp.Or(slices.Index(memories, a.Memory)-slices.Index(memories, b.Memory), cmp.Compare(a.Element, b.Element), a.Item-b.Item)
	})
	if grid, ok := touchGrid(p, touches); ok {
		c.Subtitle, c.Plot = "Each cell is an element, and its number a work-item. A plus means that others touched it too.", grid
		return c
	}
	c.Subtitle = "A dot for each access."
	if len(memories) > maxMemories {
		c.Subtitle += " Left out: " + strings.Join(memories[maxMemories:], ", ") + "."
	}
	var panels figure.Panels
	for _, memory := range memories[:min(len(memories), maxMemories)] {
		panels = append(panels, touchDots(p, touches, memory))
	}
	c.Plot = panels
	return c
}

// touchSeries returns the look of a kind of access. Any other kind is a mixture.
func touchSeries(kind result.AccessKind) figure.Series {
	if i := slices.Index([]result.AccessKind{result.AccessLoad, result.AccessStore, result.AccessAtomic}, kind); i >= 0 {
		return figure.Series{Name: string(kind), Color: figure.Nth(i)}
	}
	return figure.Series{Name: "several kinds of access", Color: figure.Purple}
}

// touchGrid lays out the rows of elements that sorted touches reach, if they are few and each number fits its cell.
func touchGrid(p *result.Profile, touches []result.Touch) (grid figure.Cells, ok bool) {
	grid.X = "elements after the one that names the row"
	for i := range rowLength {
		grid.Columns = append(grid.Columns, strconv.Itoa(i))
	}
	for len(touches) > 0 {
		first, kind := touches[0], p.Accesses[touches[0].Access].Kind
		var items []int
		for ; len(touches) > 0 && touches[0].Memory == first.Memory && touches[0].Element == first.Element; touches = touches[1:] {
			if items = append(items, touches[0].Item); p.Accesses[touches[0].Access].Kind != kind {
				kind = ""
			}
		}
		items = slices.Compact(items)
		if row := fmt.Sprintf("%s[%d]", first.Memory, first.Element/rowLength*rowLength); !slices.Contains(grid.Rows, row) {
			grid.Rows = append(grid.Rows, row)
		}
		label := strconv.Itoa(first.Item) + when(len(items) > 1, "+")
		if len(grid.Rows) > maxRows || len(label) > 3 {
			return grid, false
		}
		if !slices.Contains(grid.Series, touchSeries(kind)) {
			grid.Series = append(grid.Series, touchSeries(kind))
		}
		grid.Cells = append(grid.Cells, figure.Cell{
			Column: int(first.Element % rowLength), Row: len(grid.Rows) - 1, Series: slices.Index(grid.Series, touchSeries(kind)), Label: label,
			Tip: fmt.Sprintf("%s[%d]: %s", first.Memory, first.Element, strings.Trim(fmt.Sprint(items[:min(len(items), 8)]), "[]")+when(len(items) > 8, " …")),
		})
	}
	grid.ByRow = true
	return grid, true
}

func touchDots(p *result.Profile, touches []result.Touch, memory string) figure.XY {
	plot := figure.XY{X: figure.Axis{Name: "element of " + memory, Zero: true, Tight: true}, Y: figure.Axis{Name: "work-item", Zero: true, Tight: true}, Height: 180}
	for _, t := range touches {
		if t.Memory != memory {
			continue
		}
		series := touchSeries(p.Accesses[t.Access].Kind)
		i := slices.IndexFunc(plot.Curves, func(c figure.Curve) bool { return c.Series == series })
		if i < 0 {
			i, plot.Curves = len(plot.Curves), append(plot.Curves, figure.Curve{Series: series, Dots: true})
		}
		plot.Curves[i].Points = append(plot.Curves[i].Points, figure.Point{X: float64(t.Element), Y: float64(t.Item)})
	}
	return plot
}
