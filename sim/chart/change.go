package chart

// This file has the methods that change a chart. A copy shares its slices with the original,
// so each method clips or clones a slice before it changes that.

import (
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
)

func unsupported(what string) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Unsupported, "this kind of chart cannot have %s", what)
}

// plotOf returns the plot of c. If that is of another kind than P, it fails: c cannot have the given feature.
func plotOf[P figure.Plot](c Chart, feature string) P {
	p, ok := c.open().Plot.(P)
	if !ok {
		panic(unsupported(feature))
	}
	return p
}

// with returns a copy of c that has another plot.
func (c Chart) with(p figure.Plot) Chart {
	f := c.open()
	f.Plot = p
	return seal(f)
}

// Add draws more series in the manner of the last: measured figures beside those of a ladder or a sweep, say.
// In a chart of bars, a series has one value for each label.
func (c Chart) Add(series ...Series) Chart {
	plot := c.open().Plot
	for _, s := range series {
		switch p := plot.(type) {
		case figure.XY:
			n := len(p.Curves)
			plot = s.over(p, n == 0 || p.Curves[n-1].Line)
		case figure.Columns:
			p.Series, p.Rows = s.beside(p.Series, p.Rows)
			plot = p
		case figure.Bars:
			p.Series, p.Rows = s.beside(p.Series, p.Rows)
			p.Series[len(p.Series)-1].Color = figure.Nth(len(p.Series)) // in a view of launches, orange means waste
			plot = p
		default:
			panic(unsupported("more series"))
		}
	}
	return c.with(plot)
}

// over returns p with s as one more curve: a line, or else dots.
func (s Series) over(p figure.XY, line bool) figure.XY {
	p.Curves = append(slices.Clip(p.Curves), figure.Curve{
		Series: figure.Nth(len(p.Curves)).Named(s.name), Points: s.points,
		Line: line, Dots: !line || len(s.points) <= figure.FewPoints,
	})
	return p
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
	return append(slices.Clip(series), figure.Nth(len(series)).Named(s.name)), rows
}

// Mark makes a point of a line or scatter chart stand out, with a label.
func (c Chart) Mark(label string, x, y float64) Chart {
	p := plotOf[figure.XY](c, "a marked point")
	p.Marks = append(slices.Clip(p.Marks), figure.Mark{Point: figure.Point{X: x, Y: y}, Label: label})
	return c.with(p)
}

// Headers names the rows and the columns of a heat map, in place of their numbers.
func (c Chart) Headers(rows, columns []string) Chart {
	p := plotOf[figure.Heat](c, "headers")
	if len(rows) != len(p.Rows) || len(columns) != len(p.Columns) {
		panic(invalid("the heat map shows %d rows and %d columns, not %d and %d",
			len(p.Rows), len(p.Columns), len(rows), len(columns)))
	}
	p.Rows, p.Columns = slices.Clone(rows), slices.Clone(columns)
	return c.with(p)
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
	switch p := c.open().Plot.(type) {
	case figure.XY:
		change(&p.X.Name, &p.Y.Name)
		return c.with(p)
	case figure.Columns:
		change(&p.Category, &p.Axis.Name)
		return c.with(p)
	case figure.Heat:
		change(&p.X, &p.Y)
		return c.with(p)
	}
	panic(unsupported("other names for its axes"))
}

// LogX makes the horizontal axis of a line or scatter chart logarithmic.
func (c Chart) LogX() Chart {
	p := plotOf[figure.XY](c, "a logarithmic horizontal axis")
	p.X.Log = true
	return c.with(p)
}

// LogY makes the vertical axis logarithmic, or the colours of a heat map.
func (c Chart) LogY() Chart {
	switch p := c.open().Plot.(type) {
	case figure.XY:
		p.Y.Log = true
		return c.with(p)
	case figure.Columns:
		p.Axis.Log = true
		return c.with(p)
	case figure.Heat:
		p.Value.Log = true
		return c.with(p)
	}
	panic(unsupported("a logarithmic vertical axis"))
}
