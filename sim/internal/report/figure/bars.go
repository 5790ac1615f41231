package figure

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"gonum.org/v1/plot"
)

// Bars is a plot of horizontal bars, in rows that read from the top down.
type Bars struct {
	Axis   Axis
	Series []Series // two or more get a legend
	Rows   []Row
}

// A Series names one bar of every row.
type Series struct {
	Name  string
	Color Color
}

// A Row is a group of bars.
type Row struct {
	Name string
	Code bool   // Name is source code
	Note string // small print under the name
	Bars []Bar  // one for each series
}

// A Bar is one value. One that is negative or not finite has no length.
type Bar struct {
	Value  float64
	Label  string // at its end; the value if empty
	Marked bool   // it needs attention
}

// bar returns the row's bar for series i, ready to draw.
func (r Row) bar(i int) Bar {
	if i >= len(r.Bars) {
		return Bar{}
	}
	b := r.Bars[i]
	drawable := b.Value >= 0 && b.Value < 1e300
	if b.Label == "" && drawable {
		b.Label = Number(b.Value)
	} else if b.Label == "" {
		b.Label = fmt.Sprint(b.Value)
	}
	if !drawable {
		b.Value = 0
	}
	b.Label = Clean(b.Label)
	return b
}

func (b Bar) look(s Series) (Color, style) {
	if b.Marked {
		return Orange, markedStyle
	}
	return s.Color, smallStyle
}

func (p Bars) text(b *strings.Builder) {
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	if len(p.Series) > 1 {
		fmt.Fprintf(w, "  %s\t", Clean(p.Axis.Name))
		for _, s := range p.Series {
			fmt.Fprintf(w, "\t%s", Clean(s.Name))
		}
		fmt.Fprintln(w)
	}
	for _, r := range p.Rows {
		fmt.Fprintf(w, "  %s\t%s", Clean(r.Name), Clean(r.Note))
		for i := range p.Series {
			fmt.Fprintf(w, "\t%s", r.bar(i).Label)
		}
		fmt.Fprintln(w)
	}
	w.Flush()
}

const (
	maxNameWidth  = 250
	maxLabelWidth = 230
	nameMargin    = 10 // between a row's name and its bars
	labelGap      = 5  // between a bar and its label, as in ECharts
	barGap        = 1
)

// arrangedBars has clipped text, and a bar for every series in every row.
type arrangedBars struct {
	series    []Series
	rows      []Row
	scale     scale
	frame     frame
	names     style
	notes     bool
	pitch     float64 // of the rows
	thickness float64 // of a bar
}

func (p Bars) arrange(top float64) arrangement {
	a := &arrangedBars{series: p.Series, names: plainStyle, thickness: 12}
	if len(p.Series) == 1 {
		a.thickness = 16
	}
	for _, r := range p.Rows {
		a.notes = a.notes || r.Note != ""
		if r.Code {
			a.names = codeStyle
		}
	}
	names, largest, whole := 150.0, 0.0, true
	for _, r := range p.Rows {
		row := Row{Name: a.names.clip(r.Name, maxNameWidth), Note: smallStyle.clip(r.Note, maxNameWidth)}
		names = max(names, a.names.width(row.Name), smallStyle.width(row.Note))
		for i, s := range p.Series {
			b := r.bar(i)
			_, style := b.look(s)
			b.Label = style.clip(b.Label, maxLabelWidth)
			if p.Axis.Percent {
				b.Value = min(b.Value, 100)
			}
			largest, whole = max(largest, b.Value), whole && b.Value == math.Trunc(b.Value)
			row.Bars = append(row.Bars, b)
		}
		a.rows = append(a.rows, row)
	}
	a.scale = p.Axis.fit(largest, whole)
	a.pitch = max(a.stack()+10, 33)

	// The frame is as wide as leaves room for every label, the last tick's too.
	left := math.Ceil(margin + names + nameMargin)
	room := width - margin - left
	wide := room - smallStyle.width(Number(a.scale.max())+a.scale.suffix())/2
	for _, r := range a.rows {
		for i, b := range r.Bars {
			if _, style := b.look(a.series[i]); b.Value > 0 {
				wide = min(wide, (room-labelGap-style.width(b.Label))*a.scale.max()/b.Value)
			}
		}
	}
	a.frame = frame{left, top, math.Floor(wide), a.pitch * float64(max(len(a.rows), 1))}
	return a
}

// stack returns the height of one row's bars together.
func (a *arrangedBars) stack() float64 {
	return float64(len(a.series))*(a.thickness+barGap) - barGap
}

func (a *arrangedBars) bottom() float64 { return a.frame.bottom() + axisHeight }

func (a *arrangedBars) still(c canvas) {
	f, p := a.frame, plot.New()
	p.Y.Min, p.Y.Max = 0, 1
	a.scale.stillX(c, f, p)
	for i, r := range a.rows {
		middle := f.top + (float64(i)+0.5)*a.pitch
		name := label{r.Name, a.names, f.left - nameMargin, middle, true}
		if a.notes {
			name.y -= noteDrop
			c.write(label{r.Note, smallStyle, name.x, middle + noteDrop, true})
		}
		c.write(name)
		y := middle - a.stack()/2
		for j, b := range r.Bars {
			fill, style := b.look(a.series[j])
			length := p.X.Norm(b.Value) * f.width
			c.fill(frame{f.left, y, length, a.thickness}, fill)
			c.write(label{b.Label, style, f.left + length + labelGap, y + a.thickness/2, false})
			y += a.thickness + barGap
		}
	}
	stillLegend(c, f, a.series)
}

// noteDrop is how far a note lies below the middle of its row, and the name above.
const noteDrop = 7

func (a *arrangedBars) live() *charts.BaseConfiguration {
	var names, notes []string
	for _, r := range a.rows {
		names, notes = append(names, r.Name), append(notes, r.Note)
	}
	// Names and notes differ in style, so each has an axis of its own.
	rows := func(text []string, s style, align string) opts.YAxis {
		labels := s.axisLabel()
		labels.Interval, labels.Margin, labels.VerticalAlign = "0", nameMargin, align
		labels.LineHeight = fmt.Sprint(2 * noteDrop)
		return opts.YAxis{
			Type: "category", Data: text, Inverse: opts.Bool(true), Position: "left", AxisLabel: labels,
			AxisLine: &opts.AxisLine{LineStyle: &opts.LineStyle{Color: "transparent"}}, // and its ticks with it
		}
	}
	bar := charts.NewBar()
	bar.SetGlobalOptions(
		charts.WithGridOpts(a.frame.grid()),
		charts.WithXAxisOpts(a.scale.liveX(a.frame)),
		charts.WithYAxisOpts(rows(names, a.names, "middle")),
		charts.WithLegendOpts(liveLegend(a.frame, a.series)),
		charts.WithTooltipOpts(opts.Tooltip{Show: opts.Bool(true), Trigger: "axis", AxisPointer: &opts.AxisPointer{Type: "shadow", Axis: "y"}}),
	)
	if a.notes {
		bar.YAxisList[0].AxisLabel.VerticalAlign = "bottom"
		second := rows(notes, smallStyle, "top")
		second.AxisPointer = &opts.AxisPointer{Show: opts.Bool(false)}
		bar.ExtendYAxis(second)
	}
	for j, s := range a.series {
		data := make([]opts.BarData, len(a.rows))
		for i, r := range a.rows {
			b := r.Bars[j]
			data[i] = opts.BarData{Name: b.Label, Value: b.Value}
			if fill, style := b.look(s); b.Marked {
				data[i].ItemStyle, data[i].Label = &opts.ItemStyle{Color: fill.CSS()}, style.label()
			}
		}
		labels := smallStyle.label()
		labels.Show, labels.Position, labels.Formatter = opts.Bool(true), "right", itemName
		bar.AddSeries(Clean(s.Name), data,
			charts.WithItemStyleOpts(opts.ItemStyle{Color: s.Color.CSS()}),
			charts.WithLabelOpts(*labels),
			charts.WithBarChartOpts(opts.BarChart{BarWidth: px(a.thickness), BarGap: fmt.Sprintf("%.1f%%", 100*barGap/a.thickness)}),
		)
	}
	return &bar.BaseConfiguration
}
