package figure

// This file draws horizontal bars. They are the one plot whose axes, labels and legend ECharts places by itself,
// so the still drawing follows the gaps and sizes of ECharts.

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"github.com/go-echarts/go-echarts/v2/types"
)

// Bars is a plot of horizontal bars, in rows that read from the top down.
type Bars struct {
	Axis   Axis
	Series []Series // two or more get a legend
	Rows   []Row
	Code   bool // the names of the rows are source code
}

// Add adds a row.
func (p *Bars) Add(name, note string, bars ...Bar) { p.Rows = append(p.Rows, Row{name, note, bars}) }

// Chart returns p with the words that explain it.
func (p Bars) Chart(title, subtitle string) Chart {
	return Chart{Title: title, Subtitle: subtitle, Plot: p}
}

// A Series names one bar of every row.
type Series struct {
	Name  string
	Color Color
}

// Named returns the series that has a name and is drawn in c.
func (c Color) Named(name string) Series { return Series{name, c} }

// A Row is a group of bars.
type Row struct {
	Name string
	Note string // small print under the name
	Bars []Bar  // one for each series
}

// A Bar is one value. One that is negative or not finite has no length.
type Bar struct {
	Value  float64
	Label  string // at its end; the value if empty
	Marked bool   // it needs attention
}

// MarkedIf returns b with Marked set to ok.
func (b Bar) MarkedIf(ok bool) Bar { return Bar{b.Value, b.Label, ok} }

// bar returns the row's bar for series i, ready to draw.
func (r Row) bar(i int) Bar {
	if i >= len(r.Bars) {
		return Bar{}
	}
	b := r.Bars[i]
	value := Number(b.Value)
	if drawable := b.Value >= 0 && b.Value < 1e300; !drawable {
		value, b.Value = fmt.Sprint(b.Value), 0
	}
	b.Label = Clean(cmp.Or(b.Label, value))
	return b
}

func (b Bar) look(s Series) (Color, style) {
	if b.Marked {
		return Orange, markedStyle
	}
	return s.Color, smallStyle
}

func (p Bars) text(b *strings.Builder) {
	w := aligned(b, 2)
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
	axis      Axis
	step      float64 // between the ticks
	steps     int     // at most four
	frame     frame
	names     style
	notes     bool
	pitch     float64 // of the rows
	thickness float64 // of a bar
}

func (p Bars) arrange(top float64) arrangement {
	a := &arrangedBars{series: p.Series, axis: p.Axis, names: plainStyle, thickness: 12, step: 1, steps: 1}
	if len(p.Series) == 1 {
		a.thickness = 16
	}
	if p.Code {
		a.names = codeStyle
	}
	names, largest, whole := 150.0, 0.0, true
	for _, r := range p.Rows {
		a.notes = a.notes || r.Note != ""
		row := Row{Name: a.names.clip(r.Name, maxNameWidth), Note: smallStyle.clip(r.Note, maxNameWidth)}
		names = max(names, a.names.width(row.Name), smallStyle.width(row.Note))
		for i, s := range p.Series {
			b := r.bar(i)
			_, style := b.look(s)
			b.Label = style.clip(b.Label, maxLabelWidth)
			if p.Axis.Percent {
				b.Value = min(b.Value, 100)
			}
			largest, whole = max(largest, b.Value), whole && isWhole(b.Value)
			row.Bars = append(row.Bars, b)
		}
		a.rows = append(a.rows, row)
	}
	if p.Axis.Percent {
		a.step, a.steps = 25, 4
	} else if largest > 0 {
		a.step = roundStep(max(largest/4, 1e-9), whole)
		a.steps = int(math.Ceil(largest / a.step))
	}
	a.pitch = max(a.stack()+10, 33)

	// The frame is as wide as leaves room for every label, the last tick's too.
	left := math.Ceil(margin + names + nameMargin)
	room := width - margin - left
	wide := room - smallStyle.width(Number(a.max())+a.axis.suffix())/2
	for _, r := range a.rows {
		for i, b := range r.Bars {
			if _, style := b.look(a.series[i]); b.Value > 0 {
				wide = min(wide, (room-labelGap-style.width(b.Label))*a.max()/b.Value)
			}
		}
	}
	a.frame = frame{left, top, math.Floor(wide), a.pitch * float64(max(len(a.rows), 1))}
	return a
}

// max returns the value at the end of the axis.
func (a *arrangedBars) max() float64 { return a.step * float64(a.steps) }

// stack returns the height of one row's bars together.
func (a *arrangedBars) stack() float64 {
	return float64(len(a.series))*(a.thickness+barGap) - barGap
}

func (a *arrangedBars) bottom() float64 { return a.frame.bottom() + axisHeight }

func (a *arrangedBars) still(c canvas) {
	f := a.frame
	a.stillAxis(c)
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
			length := b.Value / a.max() * f.width
			c.fill(frame{f.left, y, length, a.thickness}, fill)
			c.write(label{b.Label, style, f.left + length + labelGap, y + a.thickness/2, false})
			y += a.thickness + barGap
		}
	}
	if len(a.series) < 2 {
		return
	}
	// The legend lies at the left, level with the name of the axis.
	x, top := float64(margin), f.bottom()+nameGap
	for _, s := range a.series {
		name := Clean(s.Name)
		c.fill(frame{x, top, swatch, swatch}, s.Color)
		c.write(label{name, smallStyle, x + swatch + swatchGap, top + swatch/2, false})
		x += swatch + swatchGap + smallStyle.width(name) + legendGap
	}
}

// stillAxis draws the grid, the ticks and the name of the horizontal axis.
func (a *arrangedBars) stillAxis(c canvas) {
	f := a.frame
	centre := func(text string, x, top float64) {
		c.write(label{text, smallStyle, x - smallStyle.width(text)/2, top + float64(smallStyle.size)/2, false})
	}
	for i := range a.steps + 1 {
		v := float64(i) * a.step
		x := math.Round(f.left + v/a.max()*f.width)
		c.fill(frame{x - 1, f.top, 1, f.height}, gridColor)
		centre(Number(v)+a.axis.suffix(), x, f.bottom()+tickGap)
	}
	centre(smallStyle.clip(a.axis.Name, f.width), f.left+f.width/2, f.bottom()+nameGap)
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
	ticks := smallStyle.axisLabel()
	ticks.Margin, ticks.Formatter = tickGap, types.FuncStr("{value}"+a.axis.suffix())
	legend := opts.Legend{Show: opts.Bool(false)}
	if len(a.series) > 1 {
		legend = opts.Legend{
			Show: opts.Bool(true), Left: px(margin), Top: px(a.frame.bottom() + nameGap), Padding: 0,
			Icon: "rect", ItemWidth: swatch, ItemHeight: swatch, TextStyle: smallStyle.textStyle(),
		}
	}
	bar := charts.NewBar()
	bar.SetGlobalOptions(
		charts.WithGridOpts(a.frame.grid()),
		charts.WithXAxisOpts(opts.XAxis{
			Type: "value", Min: 0, Max: a.max(), MinInterval: a.step, MaxInterval: a.step, AxisLabel: ticks,
			Name: smallStyle.clip(a.axis.Name, a.frame.width), NameLocation: "middle", NameGap: nameGap,
			SplitLine: &opts.SplitLine{LineStyle: &opts.LineStyle{Color: gridColor.CSS()}},
		}),
		charts.WithYAxisOpts(rows(names, a.names, "middle")),
		charts.WithLegendOpts(legend),
		charts.WithTooltipOpts(opts.Tooltip{
			Show: opts.Bool(true), Trigger: "axis", AxisPointer: &opts.AxisPointer{Type: "shadow", Axis: "y"},
		}),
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
		gap := fmt.Sprintf("%.1f%%", 100*barGap/a.thickness)
		bar.AddSeries(Clean(s.Name), data,
			charts.WithItemStyleOpts(opts.ItemStyle{Color: s.Color.CSS()}),
			charts.WithLabelOpts(*labels),
			charts.WithBarChartOpts(opts.BarChart{BarWidth: px(a.thickness), BarGap: gap}),
		)
	}
	return &bar.BaseConfiguration
}
