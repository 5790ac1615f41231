package figure

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"gonum.org/v1/plot/vg"
)

// Heat is a matrix of values, shown as colours. A value that has no place on its axis leaves a hole.
type Heat struct {
	X, Y          string    // the names of the axes
	Columns, Rows []string  // rows read from the top down
	Values        []float64 // by rows
	Value         Axis
}

func (p Heat) at(column, row int) (float64, bool) {
	if i := row*len(p.Columns) + column; i < len(p.Values) {
		return p.Values[i], p.Value.holds(p.Values[i])
	}
	return 0, false
}

func (p Heat) text(b *strings.Builder) {
	const most = 12
	columns, rows := p.Columns[:min(len(p.Columns), most)], p.Rows[:min(len(p.Rows), most)]
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "  ")
	for _, name := range columns {
		fmt.Fprintf(w, "\t%s", Clean(name))
	}
	for j, name := range rows {
		fmt.Fprintf(w, "\n  %s", Clean(name))
		for i := range columns {
			v, _ := p.at(i, j)
			fmt.Fprintf(w, "\t%s", Short(v))
		}
	}
	fmt.Fprintln(w)
	w.Flush()
	if len(columns) < len(p.Columns) || len(rows) < len(p.Rows) {
		fmt.Fprintf(b, "  [the top left of %d rows and %d columns]\n", len(p.Rows), len(p.Columns))
	}
}

// shades is how many colours a heat map has.
const shades = 48

// shade returns one of those colours, from light to dark.
func shade(i int) Color {
	stops := [...]Color{0xfdf3c4, 0x9fd6b8, 0x3fa7c4, 0x2a5da8, 0x14214f}
	at := i * (len(stops) - 1)
	a, b, part := stops[at/shades], stops[at/shades+1], Color(at%shades)
	var c Color
	for shift := 0; shift < 24; shift += 8 {
		c |= ((a>>shift&0xff)*(shades-part) + (b>>shift&0xff)*part) / shades << shift
	}
	return c
}

// heated is a Heat in its frame.
type heated struct {
	Heat
	f     frame
	w, h  float64 // of a cell
	scale ruler
}

func (p Heat) arrange(top float64) arrangement {
	p.Value.Tight = true
	s, l := new(scene), &heated{Heat: p, scale: p.Value.measure(p.Values, 4)}
	const keyWidth = 12
	l.f, l.w, l.h = s.grid(p.X, p.Y, p.Columns, p.Rows, top, 112, 28, 2*margin+keyWidth+tickGap+l.scale.labelWidth())
	s.layers = []layer{l}
	for j := range p.Rows {
		for i := range p.Columns {
			if v, ok := p.at(i, j); ok && l.w >= 20 {
				s.inside(Short(v), l.cell(i, j), shade(l.level(v)))
			}
		}
	}
	key := frame{l.f.left + l.f.width + margin, l.f.top, keyWidth, max(l.f.height, 56)}
	for i := range shades {
		// Each covers part of the last, so that no seams show on a scaled page.
		s.fill(frame{key.left, key.top, key.width, float64(shades-i) * key.height / shades}, shade(i), "")
	}
	ticks := l.scale.ticks
	if len(ticks) < 2 {
		ticks = []float64{l.scale.rounded(l.scale.lo), l.scale.rounded(l.scale.hi)}
	}
	for i, stride := 0, every(len(ticks)-1, 14, key.height); i < len(ticks); i += stride {
		s.write(l.scale.label(ticks[i]), smallStyle, key.left+keyWidth+tickGap, l.scale.y(key, ticks[i]), atLeft)
	}
	s.write(p.Value.Name, smallStyle, key.left, key.bottom()+nameGap+5, atLeft)
	s.end = key.bottom() + axisHeight
	return s
}

func (l *heated) level(v float64) int { return min(int(l.scale.share(v)*shades), shades-1) }

func (l *heated) cell(column, row int) frame {
	return frame{l.f.left + float64(column)*l.w, l.f.top + float64(row)*l.h, l.w, l.h}
}

func (l *heated) still(c canvas) {
	var paths [shades]vg.Path
	for j := range l.Rows {
		for i := range l.Columns {
			if v, ok := l.at(i, j); ok {
				level := l.level(v)
				paths[level] = append(paths[level], c.within(l.cell(i, j)).Path()...)
			}
		}
	}
	for level, path := range paths {
		if len(path) > 0 {
			c.SetColor(shade(level).rgba())
			c.Fill(path)
		}
	}
}

// live gives each cell as its column, its row from the bottom, its shade and its tip.
func (l *heated) live(chart *charts.BaseConfiguration, axes int) {
	chart.GridList = append(chart.GridList, l.f.grid())
	hidden := func(n int) opts.XAxis {
		return opts.XAxis{Type: "category", Show: opts.Bool(false), GridIndex: axes, Data: make([]int, n)}
	}
	chart.ExtendXAxis(hidden(len(l.Columns)))
	chart.ExtendYAxis(upright(hidden(len(l.Rows))))
	data := [][4]any{}
	for j, row := range l.Rows {
		for i, column := range l.Columns {
			if v, ok := l.at(i, j); ok {
				data = append(data, [4]any{i, len(l.Rows) - 1 - j, l.level(v), Clean(fmt.Sprintf("[%s, %s] %s", row, column, Short(v)))})
			}
		}
	}
	colors := make([]string, shades)
	for i := range colors {
		colors[i] = shade(i).CSS()
	}
	chart.VisualMapList = []opts.VisualMap{{Show: opts.Bool(false), Max: shades - 1, Dimension: "2", InRange: &opts.VisualMapInRange{Color: colors}}}
	chart.MultiSeries = append(chart.MultiSeries, charts.SingleSeries{Type: "heatmap", Data: data, XAxisIndex: axes, YAxisIndex: axes})
}
