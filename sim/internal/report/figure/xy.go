package figure

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"gonum.org/v1/plot/vg"
)

// XY is a plot of lines and points. A point that has no place on the axes is left out, and breaks its line.
type XY struct {
	X, Y   Axis
	Curves []Curve // those with a name get a legend
	Marks  []Mark
	Height float64 // of the frame; 0 for the usual
	Brief  string  // if set, the name of Y in a text that gives only the marks and the highest point
}

// A Curve is a series of points.
type Curve struct {
	Series
	Points     []Point
	Line, Dots bool
}

// A Point is a pair of values.
type Point struct{ X, Y float64 }

// A Mark is a point that stands out, with a label beside it.
type Mark struct {
	Point
	Label string
}

// Panels are plots side by side, which share the vertical axis of the first.
type Panels []XY

func (p XY) arrange(top float64) arrangement { return Panels{p}.arrange(top) }

// maxTextPoints is how many points of a curve its text gives.
const maxTextPoints = 16

func (p XY) text(b *strings.Builder) {
	if p.Brief != "" {
		p.briefText(b)
		return
	}
	fmt.Fprintf(b, "  %s against %s\n", Clean(cmp.Or(p.Y.Name, "y")), Clean(cmp.Or(p.X.Name, "x")))
	for _, c := range p.Curves {
		var points []string
		n := min(len(c.Points), maxTextPoints)
		for i := range n {
			at := c.Points[i*(len(c.Points)-1)/max(n-1, 1)]
			points = append(points, fmt.Sprintf("(%s, %s)", Short(at.X), Short(at.Y)))
		}
		if n < len(c.Points) {
			points = append(points, fmt.Sprintf("[%d of %d points]", n, len(c.Points)))
		}
		fmt.Fprintf(b, "    %s: %s\n", Clean(cmp.Or(c.Name, "points")), strings.Join(points, " "))
	}
	for _, m := range p.Marks {
		fmt.Fprintf(b, "    marked at (%s, %s): %s\n", Short(m.X), Short(m.Y), Clean(m.Label))
	}
}

func (p XY) briefText(b *strings.Builder) {
	say := func(at Point) string { return Short(at.Y) + scale{Axis: p.Y}.suffix() + " at " + Short(at.X) }
	var parts []string
	for _, m := range p.Marks {
		parts = append(parts, Short(m.Y)+scale{Axis: p.Y}.suffix()+" here")
	}
	for _, c := range p.Curves {
		if len(c.Points) > 0 {
			parts = append(parts, "at best "+say(slices.MaxFunc(c.Points, func(a, b Point) int { return cmp.Or(cmp.Compare(a.Y, b.Y), cmp.Compare(a.X, b.X)) })))
		}
	}
	fmt.Fprintf(b, "  %s; %s %s\n", Clean(p.X.Name), Clean(p.Brief), strings.Join(parts, ", "))
}

func (p Panels) text(b *strings.Builder) {
	for _, panel := range p {
		panel.text(b)
	}
}

func (p XY) holds(at Point) bool { return p.X.holds(at.X) && p.Y.holds(at.Y) }

// values returns the coordinates of all that is drawn.
func (p XY) values() (xs, ys []float64) {
	add := func(at Point) {
		if p.holds(at) {
			xs, ys = append(xs, at.X), append(ys, at.Y)
		}
	}
	for _, c := range p.Curves {
		for _, at := range c.Points {
			add(at)
		}
	}
	for _, m := range p.Marks {
		add(m.Point)
	}
	return xs, ys
}

const panelGap = 28

func (p Panels) arrange(top float64) arrangement {
	s := &scene{end: top}
	if len(p) == 0 {
		return s
	}
	var ys []float64
	for _, panel := range p {
		_, more := panel.values()
		ys = append(ys, more...)
	}
	y := p[0].Y.measure(ys, 5)
	left, n := margin+y.labelWidth()+tickGap, float64(len(p))
	f := frame{left, s.nameAbove(p[0].Y.Name, top), math.Floor((width - 2*margin - left - (n-1)*panelGap) / n), cmp.Or(p[0].Height, 220)}
	var series []Series
	for i, panel := range p {
		xs, _ := panel.values()
		panel.Y = y.Axis
		l := &plotted{XY: panel, f: f, x: panel.X.measure(xs, max(4, int(f.width)/80)), y: y}
		y.beside(s, f, i == 0)
		l.x.below(s, f)
		l.thin()
		l.annotate(s)
		s.layers = append(s.layers, l)
		for _, c := range panel.Curves {
			series = append(series, c.Series)
		}
		f.left += f.width + panelGap
	}
	s.legend(series)
	return s
}

// plotted is an XY in its frame.
type plotted struct {
	XY
	f    frame
	x, y ruler
}

func (l *plotted) place(at Point) Point { return Point{l.x.x(l.f, at.X), l.y.y(l.f, at.Y)} }

// manyPoints is where a curve loses the points that could not be told apart.
const manyPoints = 1000

// thin keeps of many dots one in each small square, and of a long line
// the ends and extremes of each run of points in one column of pixels.
func (l *plotted) thin() {
	l.Curves = slices.Clone(l.Curves)
	for i, c := range l.Curves {
		if len(c.Points) <= manyPoints {
			continue
		}
		var kept, run []Point
		flush := func() {
			if len(run) > 0 {
				byY := func(a, b Point) int { return cmp.Compare(a.Y, b.Y) }
				picks := []int{0, slices.Index(run, slices.MinFunc(run, byY)), slices.Index(run, slices.MaxFunc(run, byY)), len(run) - 1}
				for _, j := range slices.Compact(slices.Sorted(slices.Values(picks))) {
					kept = append(kept, run[j])
				}
			}
			run = run[:0]
		}
		seen, column := map[[2]int]bool{}, 0
		for _, at := range c.Points {
			if !l.holds(at) {
				if flush(); c.Line && len(kept) > 0 && l.holds(kept[len(kept)-1]) {
					kept = append(kept, at)
				}
				continue
			}
			on := l.place(at)
			if square := [2]int{int(on.X / 3), int(on.Y / 3)}; !c.Line && !seen[square] {
				seen[square], kept = true, append(kept, at)
			} else if c.Line {
				if int(on.X) != column {
					flush()
				}
				column, run = int(on.X), append(run, at)
			}
		}
		flush()
		l.Curves[i].Points = kept
	}
}

// annotate puts each mark's label in the first place beside it that is within the frame and covers the least.
func (l *plotted) annotate(s *scene) {
	var taken, ink []frame
	marks := slices.DeleteFunc(slices.Clone(l.Marks), func(m Mark) bool { return !l.holds(m.Point) })
	for _, m := range marks {
		on := l.place(m.Point)
		taken = append(taken, frame{on.X - 5, on.Y - 5, 10, 10})
	}
	for _, c := range l.Curves {
		for i := 1; c.Line && len(marks) > 0 && i < len(c.Points); i++ {
			if l.holds(c.Points[i-1]) && l.holds(c.Points[i]) {
				a, b := l.place(c.Points[i-1]), l.place(c.Points[i])
				n := math.Ceil(max(math.Abs(b.X-a.X), math.Abs(b.Y-a.Y), 1) / 4)
				for j := 0.0; j <= n; j++ {
					ink = append(ink, frame{a.X + (b.X-a.X)*j/n, a.Y + (b.Y-a.Y)*j/n, 1, 1})
				}
			}
		}
	}
	for _, m := range marks {
		text := markedStyle.clip(m.Label, l.f.width/2)
		on, w := l.place(m.Point), markedStyle.width(text)
		best, least := frame{}, math.MaxInt
		for _, dy := range []float64{0, 13, -13, 26, -26} {
			for _, x := range []float64{on.X + 8, on.X - 8 - w} {
				try, cost := frame{x, on.Y + dy - 6, w, 12}, 0
				if x < l.f.left || x+w > l.f.left+l.f.width+margin || try.top < l.f.top-8 || try.bottom() > l.f.bottom() {
					cost = 1000
				}
				if cost += 100*try.meets(taken) + try.meets(ink); cost < least {
					best, least = try, cost
				}
			}
		}
		taken = append(taken, best)
		s.write(text, markedStyle, best.left, best.top+6, atLeft)
	}
	l.Marks = marks
}

// meets returns how many of the others overlap f.
func (f frame) meets(others []frame) (n int) {
	for _, o := range others {
		if o.left < f.left+f.width && f.left < o.left+o.width && o.top < f.bottom() && f.top < o.bottom() {
			n++
		}
	}
	return n
}

const (
	lineWidth = 2
	markSize  = 10
)

func (c Curve) dotSize() float64 {
	if len(c.Points) > 100 {
		return 4
	}
	return 7
}

func (l *plotted) still(c canvas) {
	dots := func(points []Point, size float64, with Color) {
		var path vg.Path
		for _, at := range points {
			if !l.holds(at) {
				continue
			}
			on := l.place(at)
			if size < 5 { // a square looks the same, and is far shorter
				path = append(path, c.within(frame{math.Round(on.X) - 2, math.Round(on.Y) - 2, 3, 3}).Path()...)
				continue
			}
			path.Move(c.at(on.X+size/2, on.Y))
			path.Arc(c.at(on.X, on.Y), vg.Length(size/2), 0, 2*math.Pi)
			path.Close()
		}
		if len(path) > 0 {
			c.SetColor(with.rgba())
			c.Fill(path)
		}
	}
	for _, curve := range l.Curves {
		var path vg.Path
		for i, at := range curve.Points {
			if !curve.Line || !l.holds(at) {
				continue
			}
			if on := l.place(at); i > 0 && l.holds(curve.Points[i-1]) {
				path.Line(c.at(on.X, on.Y))
			} else {
				path.Move(c.at(on.X, on.Y))
			}
		}
		if len(path) > 0 {
			c.SetColor(curve.Color.rgba())
			c.SetLineWidth(lineWidth)
			c.Stroke(path)
		}
		if curve.Dots {
			dots(curve.Points, curve.dotSize(), curve.Color)
		}
	}
	for _, m := range l.Marks {
		dots([]Point{m.Point}, markSize, Orange)
	}
}

func (l *plotted) live(chart *charts.BaseConfiguration, axes int) {
	chart.GridList = append(chart.GridList, l.f.grid())
	chart.ExtendXAxis(l.x.hidden(axes))
	chart.ExtendYAxis(upright(l.y.hidden(axes)))
	add := func(s charts.SingleSeries, with Color) {
		s.XAxisIndex, s.YAxisIndex, s.Color = axes, axes, with.CSS()
		chart.MultiSeries = append(chart.MultiSeries, s)
	}
	for _, c := range l.Curves {
		data := make([]*[2]float64, len(c.Points)) // nil for a gap
		for i, at := range c.Points {
			if l.holds(at) {
				data[i] = &[2]float64{l.x.rounded(at.X), l.y.rounded(at.Y)}
			}
		}
		s := charts.SingleSeries{Type: "scatter", Name: Clean(c.Name) + " ", Data: data, SymbolSize: c.dotSize()}
		if c.Line {
			s.Type, s.Symbol = "line", "circle"
		}
		if !c.Dots { // they are there to be pointed at
			s.ItemStyle, s.LineStyle = &opts.ItemStyle{Color: "transparent"}, &opts.LineStyle{Color: c.Color.CSS()}
		}
		add(s, c.Color)
	}
	var marks []opts.ScatterData
	for _, m := range l.Marks {
		marks = append(marks, opts.ScatterData{Name: Clean(m.Label), Value: [2]float64{l.x.rounded(m.X), l.y.rounded(m.Y)}})
	}
	if len(marks) > 0 {
		add(charts.SingleSeries{Type: "scatter", Name: " ", Data: marks, SymbolSize: markSize, ItemStyle: &opts.ItemStyle{Opacity: opts.Float(1)}}, Orange)
	}
}
