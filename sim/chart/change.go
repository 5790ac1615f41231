package chart

import (
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
)

func unsupported(what string) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Unsupported, "this kind of chart cannot have %s", what)
}

// Add draws more series in the manner of the last: measured figures beside those of a ladder or a sweep, say.
// In a chart of bars, a series has one value for each label.
func (c Chart) Add(series ...Series) Chart {
	f := c.open()
	for _, s := range series {
		switch p := f.Plot.(type) {
		case figure.XY:
			n := len(p.Curves)
			line := n == 0 || p.Curves[n-1].Line
			p.Curves = append(slices.Clip(p.Curves), figure.Curve{
				Series: figure.Series{Name: s.name, Color: figure.Nth(n)}, Points: s.points, Line: line, Dots: !line || len(s.points) <= 40,
			})
			f.Plot = p
		case figure.Columns:
			p.Series, p.Rows = s.beside(p.Series, p.Rows)
			f.Plot = p
		case figure.Bars:
			p.Series, p.Rows = s.beside(p.Series, p.Rows)
			p.Series[len(p.Series)-1].Color = figure.Nth(len(p.Series)) // in a view of launches, orange means waste
			f.Plot = p
		default:
			panic(unsupported("more series"))
		}
	}
	return seal(f)
}

// beside returns bars with s as one more series.
func (s Series) beside(series []figure.Series, rows []figure.Row) ([]figure.Series, []figure.Row) {
	if len(s.points) != len(rows) {
		panic(invalid("the series %q has %d values, and the chart has %d labels", s.name, len(s.points), len(rows)))
	}
	rows = slices.Clone(rows)
	for i, at := range s.points {
		rows[i].Bars = append(slices.Clip(rows[i].Bars), figure.Bar{Value: at.Y, Label: figure.Short(at.Y)})
	}
	return append(slices.Clip(series), figure.Series{Name: s.name, Color: figure.Nth(len(series))}), rows
}

// Mark makes a point of a line or scatter chart stand out, with a label.
func (c Chart) Mark(label string, x, y float64) Chart {
	f := c.open()
	p, ok := f.Plot.(figure.XY)
	if !ok {
		panic(unsupported("a marked point"))
	}
	p.Marks = append(slices.Clip(p.Marks), figure.Mark{Point: figure.Point{X: x, Y: y}, Label: label})
	f.Plot = p
	return seal(f)
}

// Headers names the rows and the columns of a heat map, in place of their numbers.
func (c Chart) Headers(rows, columns []string) Chart {
	f := c.open()
	p, ok := f.Plot.(figure.Heat)
	if !ok {
		panic(unsupported("headers"))
	}
	if len(rows) != len(p.Rows) || len(columns) != len(p.Columns) {
		panic(invalid("the heat map shows %d rows and %d columns, not %d and %d", len(p.Rows), len(p.Columns), len(rows), len(columns)))
	}
	p.Rows, p.Columns = slices.Clone(rows), slices.Clone(columns)
	f.Plot = p
	return seal(f)
}

// Title replaces the chart's title.
func (c Chart) Title(text string) Chart {
	f := c.open()
	f.Title = text
	return seal(f)
}

// Note adds a sentence under the title.
func (c Chart) Note(text string) Chart {
	f := c.open()
	f.Subtitle = strings.TrimSpace(f.Subtitle + " " + text)
	return seal(f)
}

// XLabel names the horizontal axis. Give its unit too.
func (c Chart) XLabel(name string) Chart { return c.rename(func(x, _ *string) { *x = name }) }

// YLabel names the vertical axis. Give its unit too.
func (c Chart) YLabel(name string) Chart { return c.rename(func(_, y *string) { *y = name }) }

// rename lets change set the names of the axes.
func (c Chart) rename(change func(x, y *string)) Chart {
	f := c.open()
	switch p := f.Plot.(type) {
	case figure.XY:
		change(&p.X.Name, &p.Y.Name)
		f.Plot = p
	case figure.Columns:
		change(&p.Category, &p.Axis.Name)
		f.Plot = p
	case figure.Heat:
		change(&p.X, &p.Y)
		f.Plot = p
	default:
		panic(unsupported("other names for its axes"))
	}
	return seal(f)
}

// LogX makes the horizontal axis of a line or scatter chart logarithmic.
func (c Chart) LogX() Chart {
	f := c.open()
	p, ok := f.Plot.(figure.XY)
	if !ok {
		panic(unsupported("a logarithmic horizontal axis"))
	}
	p.X.Log = true
	f.Plot = p
	return seal(f)
}

// LogY makes the vertical axis logarithmic, or the colours of a heat map.
func (c Chart) LogY() Chart {
	f := c.open()
	switch p := f.Plot.(type) {
	case figure.XY:
		p.Y.Log = true
		f.Plot = p
	case figure.Columns:
		p.Axis.Log = true
		f.Plot = p
	case figure.Heat:
		p.Value.Log = true
		f.Plot = p
	default:
		panic(unsupported("a logarithmic vertical axis"))
	}
	return seal(f)
}
