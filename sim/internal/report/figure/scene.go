package figure

// This file defines the scene, in which we place every box and label ourselves, so that both drawings agree.

import (
	"math"
	"slices"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"
	"gonum.org/v1/plot/vg"
)

// A scene is an arrangement of boxes, then layers of data, then labels.
// Every kind of plot but Bars is laid out as one.
type scene struct {
	boxes  []box
	layers []layer
	labels []label
	end    float64
}

// A box is a filled rectangle. The live chart shows its tip under the pointer.
type box struct {
	frame
	color Color
	tip   string
}

// A layer is data that ECharts places by itself, on hidden axes over a frame of the scene.
type layer interface {
	still(canvas)
	live(*charts.BaseConfiguration)
}

// addGrid gives a chart a frame with a pair of hidden axes, and returns the index of those.
func addGrid(chart *charts.BaseConfiguration, f frame, x, y opts.XAxis) int {
	i := len(chart.GridList)
	chart.GridList = append(chart.GridList, f.grid())
	x.Show, x.GridIndex = opts.Bool(false), i
	chart.ExtendXAxis(x)
	chart.ExtendYAxis(opts.YAxis{Type: y.Type, Show: x.Show, Min: y.Min, Max: y.Max, GridIndex: i, Data: y.Data})
	return i
}

func (s *scene) bottom() float64 { return s.end }

// fill adds a box, on whole pixels and never too thin to see.
func (s *scene) fill(f frame, with Color, tip string) {
	left, top := math.Round(f.left), math.Round(f.top)
	f = frame{left, top, max(1, math.Round(f.left+f.width)-left), max(1, math.Round(f.bottom())-top)}
	s.boxes = append(s.boxes, box{f, with, Clean(tip)})
}

// Where a label's x lies, as a share of its width.
const (
	atLeft   = 0
	atCentre = 0.5
	atRight  = 1
)

// write adds a line of text whose middle is at y, kept within the chart.
func (s *scene) write(text string, st style, x, y, anchor float64) {
	text = st.clip(text, width-8)
	if text != "" {
		w := st.width(text)
		x = max(4, min(x-anchor*w, width-4-w))
		s.labels = append(s.labels, label{text, st, math.Round(x), math.Round(y), false})
	}
}

// tickBelow writes the label of a tick or a column under f.
func (s *scene) tickBelow(text string, x float64, f frame) {
	s.write(text, smallStyle, x, f.bottom()+tickGap+5, atCentre)
}

// nameBelow writes the name of a horizontal axis, and ends the scene under it.
func (s *scene) nameBelow(name string, f frame) {
	s.write(smallStyle.clip(name, f.width+20), smallStyle, f.left+f.width/2, f.bottom()+nameGap+5, atCentre)
	s.end = f.bottom() + axisHeight
}

// nameAbove writes the name of a vertical axis, level, and returns where its frame can begin.
func (s *scene) nameAbove(name string, top float64) float64 {
	if name == "" {
		return top + 4
	}
	s.write(name, smallStyle, margin, top+4, atLeft)
	return top + 22
}

// inside writes text in the middle of a box, if it fits.
func (s *scene) inside(text string, f frame, on Color) {
	st := style{size: 10, color: on.contrast()}
	text = Clean(text)
	if f.height >= 10 && len(text) < width && st.width(text) <= f.width {
		s.write(text, st, f.left+f.width/2, f.top+f.height/2, atCentre)
	}
}

// The parts of a legend. Its gaps are those of ECharts.
const (
	swatch    = 10
	swatchGap = 5
	legendGap = 10
)

// legend ends the scene with the names of the series that have one, in as many lines as they need.
func (s *scene) legend(series []Series) {
	x := float64(width)
	for i, e := range series {
		if e.Name == "" || slices.Contains(series[:i], e) {
			continue
		}
		name := smallStyle.clip(e.Name, width/2)
		w := swatch + swatchGap + smallStyle.width(name)
		if x+w > width-margin {
			x, s.end = margin, s.end+17
		}
		s.fill(frame{x, s.end - 20, swatch, swatch}, e.Color, "")
		s.write(name, smallStyle, x+swatch+swatchGap, s.end-20+swatch/2, atLeft)
		x += w + legendGap + 4
	}
}

func (s *scene) still(c canvas) {
	// Neighbours of one colour share a path, which keeps the SVG small.
	var path vg.Path
	for i, b := range s.boxes {
		c.outline(&path, b.frame)
		if i+1 == len(s.boxes) || s.boxes[i+1].color != b.color {
			c.fillPath(path, b.color)
			path = nil
		}
	}
	for _, l := range s.layers {
		l.still(c)
	}
	for _, l := range s.labels {
		c.write(l)
	}
}

// live gives the boxes and the labels as the data of two custom series, which the loader knows by their ids.
func (s *scene) live() *charts.BaseConfiguration {
	chart := &charts.NewCustom().BaseConfiguration
	chart.XAxisList, chart.YAxisList = []opts.XAxis{}, []opts.YAxis{}
	chart.Legend.Show = opts.Bool(false)
	chart.Tooltip = opts.Tooltip{Show: opts.Bool(true), Trigger: "item", Formatter: itemName}
	boxes, labels := [][]any{}, [][]any{}
	for _, b := range s.boxes {
		boxes = append(boxes, []any{b.left, b.top, b.width, b.height, b.color.CSS(), b.tip})
	}
	for _, l := range s.labels {
		labels = append(labels, []any{l.x, l.y, l.style.size, l.style.color.CSS(), l.style.flags(), l.text})
	}
	chart.MultiSeries = charts.MultiSeries{
		{Type: "custom", Id: "boxes", Data: boxes},
		{Type: "custom", Id: "labels", Data: labels},
	}
	for _, l := range s.layers {
		l.live(chart)
	}
	return chart
}
