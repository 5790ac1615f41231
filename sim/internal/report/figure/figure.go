// Package figure describes a chart once, as data, and draws it twice: live
// with go-echarts, and still with gonum/plot. It also gives a chart as text.
//
// One layout, in CSS pixels from the top left, places everything in both drawings, so that
// nothing moves when the live chart replaces the still one. The same chart gives the same bytes.
//
// A [Chart] has one [Plot], and each kind of plot has a file of its own. Laying a plot out gives an arrangement,
// which is usually a scene of boxes and labels. still.go and png.go draw an arrangement as a picture,
// and live.go turns it into the option from which loader.js has ECharts draw it.
package figure

import (
	"strings"
	"text/tabwriter"

	"github.com/go-echarts/go-echarts/v2/charts"
)

// A Chart is a plot with the words that explain it. Every string in it is plain text.
type Chart struct {
	Title    string
	Subtitle string // wraps as needed
	Source   string // small print beside the title, such as the device and its model
	Plot     Plot   // nil if there is nothing to draw, and Subtitle should then say why
}

// A Plot is the data of a chart.
type Plot interface {
	// arrange lays the plot out below top.
	arrange(top float64) arrangement
	// text writes the data as indented lines.
	text(*strings.Builder)
	// data returns all of the data, unrounded.
	data() Table
}

// An arrangement is a plot that has been laid out, and can be drawn either way.
type arrangement interface {
	bottom() float64
	still(canvas)
	live() *charts.BaseConfiguration
}

// Text returns c for a terminal, or for someone who cannot see it. It ends with a newline.
func (c Chart) Text() string {
	var b strings.Builder
	b.WriteString(Clean(c.Title) + "\n")
	if c.Subtitle != "" {
		b.WriteString("  " + Clean(c.Subtitle) + "\n")
	}
	if c.Plot != nil {
		c.Plot.text(&b)
	}
	return b.String()
}

// aligned returns a writer that aligns cells which end with tabs, a number of spaces apart. It must be flushed.
func aligned(b *strings.Builder, gap int) *tabwriter.Writer {
	return tabwriter.NewWriter(b, 0, 0, gap, ' ', 0)
}

// A layout is a chart that has been laid out.
type layout struct {
	heading []label
	plot    arrangement // or nil
	height  float64
}

// A label is one line of text. y is its middle, and x its left or right end.
type label struct {
	text  string
	style style
	x, y  float64
	right bool
}

func (c Chart) layout() layout {
	var l layout
	y, room := 22.0, width-2.0*margin
	title := titleStyle.clip(c.Title, room)
	l.heading = append(l.heading, label{title, titleStyle, margin, y, false})
	if rest := room - titleStyle.width(title) - margin; c.Source != "" && rest > 50 {
		l.heading = append(l.heading, label{smallStyle.clip(c.Source, rest), smallStyle, width - margin, y, true})
	}
	y += 4
	for _, line := range subtitleStyle.wrap(c.Subtitle, room) {
		y += 16
		l.heading = append(l.heading, label{line, subtitleStyle, margin, y, false})
	}
	l.height = y + 20
	if c.Plot != nil {
		l.plot = c.Plot.arrange(y + 16)
		l.height = l.plot.bottom()
	}
	return l
}
