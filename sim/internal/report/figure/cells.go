package figure

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Cells is a grid of labelled cells, each of one of a few kinds.
type Cells struct {
	X, Y          string   // the names of the axes
	Columns, Rows []string // rows read from the top down
	Series        []Series // the kinds of cell; those with a name get a legend
	Cells         []Cell
	ByRow         bool // the text gives rows, with a dot for each cell that has no label
}

// A Cell is a place in a grid. One that lies outside it is left out.
type Cell struct {
	Column, Row int
	Height      int // in rows; 0 for one
	Series      int // an index into the plot's
	Label, Tip  string
}

func (p Cells) holds(c Cell) bool {
	return 0 <= c.Column && c.Column < len(p.Columns) && 0 <= c.Row && c.Row < len(p.Rows) && 0 <= c.Series && c.Series < len(p.Series)
}

// text gives each column that has labels as one line.
func (p Cells) text(b *strings.Builder) {
	if p.ByRow {
		p.rowText(b)
		return
	}
	labels := make([][]string, len(p.Columns))
	for _, c := range p.Cells {
		if p.holds(c) && c.Label != "" {
			labels[c.Column] = append(labels[c.Column], Clean(c.Label))
		}
	}
	w := tabwriter.NewWriter(b, 0, 0, 1, ' ', 0)
	for i, name := range p.Columns {
		if len(labels[i]) > 0 {
			fmt.Fprintf(w, "  %s %s:\t%s\n", Clean(p.X), Clean(name), strings.Join(labels[i], " "))
		}
	}
	w.Flush()
}

func (p Cells) rowText(b *strings.Builder) {
	labels := slices.Repeat([]string{"."}, len(p.Rows)*len(p.Columns))
	for _, c := range p.Cells {
		if p.holds(c) && c.Label != "" {
			labels[c.Row*len(p.Columns)+c.Column] = Clean(c.Label)
		}
	}
	w := tabwriter.NewWriter(b, 0, 0, 1, ' ', 0)
	for i, name := range p.Rows {
		fmt.Fprintf(w, "  %s:\t%s\n", Clean(name), strings.Join(labels[i*len(p.Columns):][:len(p.Columns)], " "))
	}
	w.Flush()
}

// grid names the columns and rows of a grid whose cells are at most the given size,
// and returns its frame and the size of a cell, in whole pixels.
func (s *scene) grid(x, y string, columns, rows []string, top, maxWidth, maxHeight, right float64) (f frame, w, h float64) {
	widest := func(names []string) (w float64) {
		for _, name := range names {
			w = max(w, smallStyle.width(smallStyle.clip(name, 120)))
		}
		return w
	}
	left := float64(int(margin + widest(rows) + tickGap))
	w = max(1, min(maxWidth, float64(int(width-right-left)/max(len(columns), 1))))
	h = max(1, min(maxHeight, float64(384/max(len(rows), 1))))
	f = frame{left, s.nameAbove(y, top) - 6, w * float64(max(len(columns), 1)), h * float64(max(len(rows), 1))}
	for i, stride := 0, every(1, 1.4*widest(columns), w); i < len(columns); i += stride {
		s.write(smallStyle.clip(columns[i], 120), smallStyle, f.left+(float64(i)+0.5)*w, f.bottom()+tickGap+5, atCentre)
	}
	for i, stride := 0, every(1, 13, h); i < len(rows); i += stride {
		s.write(smallStyle.clip(rows[i], 120), smallStyle, f.left-tickGap, f.top+(float64(i)+0.5)*h, atRight)
	}
	s.nameBelow(x, f)
	return f, w, h
}

func (p Cells) arrange(top float64) arrangement {
	s := new(scene)
	f, w, h := s.grid(p.X, p.Y, p.Columns, p.Rows, top, 44, 16, margin)
	for _, c := range p.Cells {
		if p.holds(c) {
			rows := min(max(c.Height, 1), len(p.Rows)-c.Row)
			at, color := frame{f.left + float64(c.Column)*w, f.top + float64(c.Row)*h, w - 1, float64(rows)*h - 1}, p.Series[c.Series].Color
			s.fill(at, color, c.Tip)
			s.inside(c.Label, at, color)
		}
	}
	s.legend(p.Series)
	return s
}
