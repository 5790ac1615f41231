package figure

// This file gives the data of each kind of plot as a table, from which package chart writes CSV and JSON.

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

func text(s string) Datum    { return Datum{Text: s} }
func number(v float64) Datum { return Datum{IsNumber: true, Number: v} }

func (t *Table) add(row ...Datum) { t.Rows = append(t.Rows, row) }

// Data returns the numbers behind c. The table is empty if c has no plot.
func (c Chart) Data() Table {
	if c.Plot == nil {
		return Table{}
	}
	return c.Plot.data()
}

func (p Columns) data() Table { return p.asBars().data() }

func (p Bars) data() Table {
	t := Table{Columns: []string{"name", "series", cmp.Or(p.Axis.Name, "value")}}
	for _, r := range p.Rows {
		for i, b := range r.Bars[:min(len(r.Bars), len(p.Series))] {
			t.add(text(r.Name), text(p.Series[i].Name), number(b.Value))
		}
	}
	return t
}

func (p XY) data() Table {
	t := Table{Columns: []string{"series", cmp.Or(p.X.Name, "x"), cmp.Or(p.Y.Name, p.Brief, "y")}}
	for _, curve := range p.Curves {
		for _, at := range curve.Points {
			t.add(text(curve.Name), number(at.X), number(at.Y))
		}
	}
	for _, m := range p.Marks {
		t.add(text(cmp.Or(m.Label, "marked")), number(m.X), number(m.Y))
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
			t.add(append([]Datum{text(own.Columns[1])}, row...)...)
		}
	}
	return t
}

func (p Heat) data() Table {
	t := Table{Columns: append([]string{p.Y}, p.Columns...)}
	for j, name := range p.Rows {
		row := []Datum{text(name)}
		for i := range p.Columns {
			v, _ := p.at(i, j)
			row = append(row, number(v))
		}
		t.add(row...)
	}
	return t
}

func (p Spans) data() Table {
	t := Table{Columns: []string{"row", "kind", "label", "from " + p.Axis.Name, "to " + p.Axis.Name}}
	for _, track := range p.Tracks {
		for _, s := range track.Spans {
			t.add(text(track.Name), text(p.series(s).Name), text(s.Label), number(s.From), number(s.To))
		}
	}
	return t
}

func (p Cells) data() Table {
	t := Table{Columns: []string{cmp.Or(p.X, "column"), cmp.Or(p.Y, "row"), "kind", "label", "details"}}
	for _, c := range p.Cells {
		if p.holds(c) && c.Label+c.Tip != "" {
			t.add(text(p.Columns[c.Column]), text(p.Rows[c.Row]), text(p.Series[c.Series].Name), text(c.Label), text(c.Tip))
		}
	}
	return t
}
