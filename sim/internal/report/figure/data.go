package figure

import "cmp"

// A Table is the data behind a chart. Each row has a value for each column.
type Table struct {
	Columns []string
	Rows    [][]Datum
}

// A Datum is a number, or else text.
type Datum struct {
	IsNumber bool
	Number   float64
	Text     string
}

func word(s string) Datum    { return Datum{Text: s} }
func amount(v float64) Datum { return Datum{IsNumber: true, Number: v} }

func (t *Table) add(row ...Datum) { t.Rows = append(t.Rows, row) }

// Data returns the numbers behind c. The table is empty if c has no plot.
func (c Chart) Data() Table {
	if c.Plot == nil {
		return Table{}
	}
	return c.Plot.data()
}

func (p Bars) data() Table    { return barData(p.Axis, p.Series, p.Rows) }
func (p Columns) data() Table { return barData(p.Axis, p.Series, p.Rows) }

func barData(axis Axis, series []Series, rows []Row) Table {
	t := Table{Columns: []string{"name", "series", cmp.Or(axis.Name, "value")}}
	for _, r := range rows {
		for i, b := range r.Bars[:min(len(r.Bars), len(series))] {
			t.add(word(r.Name), word(series[i].Name), amount(b.Value))
		}
	}
	return t
}

func (p XY) data() Table {
	t := Table{Columns: []string{"series", cmp.Or(p.X.Name, "x"), cmp.Or(p.Y.Name, p.Brief, "y")}}
	for _, curve := range p.Curves {
		for _, at := range curve.Points {
			t.add(word(curve.Name), amount(at.X), amount(at.Y))
		}
	}
	for _, m := range p.Marks {
		t.add(word(cmp.Or(m.Label, "marked")), amount(m.X), amount(m.Y))
	}
	return t
}

func (p Panels) data() Table {
	t := Table{Columns: []string{"panel", "series", "x", "y"}}
	for i, panel := range p {
		own := panel.data()
		if i == 0 {
			t.Columns[3] = own.Columns[2]
		}
		for _, row := range own.Rows {
			t.add(append([]Datum{word(own.Columns[1])}, row...)...)
		}
	}
	return t
}

func (p Heat) data() Table {
	t := Table{Columns: append([]string{p.Y}, p.Columns...)}
	for j, name := range p.Rows {
		row := []Datum{word(name)}
		for i := range p.Columns {
			v, _ := p.at(i, j)
			row = append(row, amount(v))
		}
		t.add(row...)
	}
	return t
}

func (p Spans) data() Table {
	t := Table{Columns: []string{"row", "kind", "label", "from " + p.Axis.Name, "to " + p.Axis.Name}}
	for _, track := range p.Tracks {
		for _, s := range track.Spans {
			t.add(word(track.Name), word(p.series(s).Name), word(s.Label), amount(s.From), amount(s.To))
		}
	}
	return t
}

func (p Cells) data() Table {
	t := Table{Columns: []string{cmp.Or(p.X, "column"), cmp.Or(p.Y, "row"), "kind", "label", "details"}}
	for _, cell := range p.Cells {
		if p.holds(cell) && cell.Label+cell.Tip != "" {
			t.add(word(p.Columns[cell.Column]), word(p.Rows[cell.Row]), word(p.Series[cell.Series].Name), word(cell.Label), word(cell.Tip))
		}
	}
	return t
}
