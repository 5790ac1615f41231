// Package chart draws your own data: lines, bars, points and heat maps.
//
// A chart shows when a cell ends with it, or when it is passed to sim.Show:
//
//	chart.Line("Copy", chart.XY("H100", sizes, speeds)).XLabel("bytes").YLabel("GB/s").LogX()
//
// A chart copies its data when it is made. Each method returns a changed copy.
// A value that is not finite, or not positive on a log axis, is left out.
package chart

import (
	"fmt"
	"strconv"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
)

// A Chart is a picture of data.
type Chart figure.Sealed

func (c Chart) open() figure.Chart { return figure.Sealed(c).Open() }

func seal(c figure.Chart) Chart { return Chart(figure.Seal(c)) }

// A Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// A Series is a named run of points. One whose name is empty is absent from the legend.
type Series struct {
	name   string
	points []figure.Point
}

// XY returns the series of the points (x[i], y[i]).
func XY[X, Y Number](name string, x []X, y []Y) Series {
	if len(x) != len(y) {
		panic(invalid("the series %q has %d values of x and %d of y", name, len(x), len(y)))
	}
	s := Series{name, make([]figure.Point, len(y))}
	for i := range y {
		s.points[i] = figure.Point{X: float64(x[i]), Y: float64(y[i])}
	}
	return s
}

// Values returns the series of the points (i, y[i]).
func Values[Y Number](name string, y []Y) Series {
	s := Series{name, make([]figure.Point, len(y))}
	for i := range y {
		s.points[i] = figure.Point{X: float64(i), Y: float64(y[i])}
	}
	return s
}

func invalid(format string, args ...any) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.InvalidRange, format, args...)
}

// Line draws each series as a line through its points, in their order.
func Line(title string, series ...Series) Chart {
	return seal(figure.Chart{Title: title, Plot: figure.XY{}}).Add(series...)
}

// Scatter draws each series as dots.
func Scatter(title string, series ...Series) Chart {
	p := figure.XY{}
	for _, s := range series {
		p = s.over(p, false)
	}
	return seal(figure.Chart{Title: title, Plot: p})
}

// maxBars is how many groups of bars have a pixel each.
const maxBars = 600

// Bar draws a group of bars for each label, with one bar for each series. A series has one value for each label.
func Bar(title string, labels []string, series ...Series) Chart {
	if len(labels) > maxBars {
		panic(invalid("a chart has room for %d labels, not %d", maxBars, len(labels)).
			Help("use chart.Line, or gather the values into fewer bins"))
	}
	p := figure.Columns{}
	for _, label := range labels {
		p.Rows = append(p.Rows, figure.Row{Name: label})
	}
	return seal(figure.Chart{Title: title, Plot: p}).Add(series...)
}

// maxCells is how many rows or columns a heat map shows one by one.
const maxCells = 64

// HeatMap draws a matrix that lies in values by rows, with the first row at the top.
// Beyond 64 rows or columns, each cell is the mean of a block, and the chart says so.
func HeatMap[T Number](title string, values []T, columns int) Chart {
	if columns < 1 || len(values)%columns != 0 {
		panic(invalid("%d values do not make rows of %d", len(values), columns))
	}
	rows := len(values) / columns
	wide, high := (columns-1)/maxCells+1, max(rows-1, 0)/maxCells+1 // the size of a block
	p := figure.Heat{X: "column", Y: "row"}
	for y := 0; y < rows; y += high {
		p.Rows = append(p.Rows, strconv.Itoa(y))
		for x := 0; x < columns; x += wide {
			if y == 0 {
				p.Columns = append(p.Columns, strconv.Itoa(x))
			}
			sum, n := 0.0, 0.0
			for j := y; j < min(y+high, rows); j++ {
				for _, v := range values[j*columns+x : j*columns+min(x+wide, columns)] {
					sum, n = sum+float64(v), n+1
				}
			}
			p.Values = append(p.Values, sum/n)
		}
	}
	c := figure.Chart{Title: title, Plot: p}
	if wide*high > 1 {
		c.Subtitle = fmt.Sprintf("Each cell is the mean of %d × %d values.", high, wide)
	}
	return seal(c)
}
