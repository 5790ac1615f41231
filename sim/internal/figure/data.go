package figure

import (
	"slices"
	"strconv"
)

// Data returns the numbers behind c as a table whose first row names the columns, or nil if it has none.
func (c Chart) Data() (table [][]string) {
	exact := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
	add := func(cells ...string) { table = append(table, cells) }
	bars := func(axis Axis, series []Series, rows []Row) {
		add("name", "series", named(axis.Name, "value"))
		for _, r := range rows {
			for i, b := range r.Bars[:min(len(r.Bars), len(series))] {
				add(r.Name, series[i].Name, exact(b.Value))
			}
		}
	}
	switch p := c.Plot.(type) {
	case Bars:
		bars(p.Axis, p.Series, p.Rows)
	case Columns:
		bars(p.Axis, p.Series, p.Rows)
	case XY:
		add("series", named(p.X.Name, "x"), named(p.Y.Name, "y"))
		for _, curve := range p.Curves {
			for _, at := range curve.Points {
				add(curve.Name, exact(at.X), exact(at.Y))
			}
		}
		for _, m := range p.Marks {
			add(m.Label, exact(m.X), exact(m.Y))
		}
	case Heat:
		add(slices.Concat([]string{p.Y}, p.Columns)...)
		for j, name := range p.Rows {
			row := []string{name}
			for i := range p.Columns {
				v, _ := p.at(i, j)
				row = append(row, exact(v))
			}
			add(row...)
		}
	case Spans:
		add("row", "kind", "label", "from "+p.Axis.Name, "to "+p.Axis.Name)
		for _, t := range p.Tracks {
			for _, s := range t.Spans {
				add(t.Name, p.series(s).Name, s.Label, exact(s.From), exact(s.To))
			}
		}
	case Cells:
		add(named(p.X, "column"), named(p.Y, "row"), "label")
		for _, cell := range p.Cells {
			if p.holds(cell) && cell.Label != "" {
				add(p.Columns[cell.Column], p.Rows[cell.Row], cell.Label)
			}
		}
	}
	return table
}

func named(name, otherwise string) string {
	if name == "" {
		return otherwise
	}
	return name
}
