package figure

import (
	"math"
	"slices"
	"strings"
)

// Columns is a plot of vertical bars, in groups that read from the left. Its values may be negative.
type Columns struct {
	Axis     Axis
	Category string   // what the names of the rows are
	Series   []Series // those with a name get a legend
	Rows     []Row    // one for each group
}

// column returns the row's bar for series i, with a label, if it has one.
func (r Row) column(i int) (b Bar, ok bool) {
	if i >= len(r.Bars) {
		return b, false
	}
	if b = r.Bars[i]; b.Label == "" {
		b.Label = Short(b.Value)
	}
	return b, true
}

// maxTextRows is how many rows of a plot its text gives.
const maxTextRows = 40

func (p Columns) text(b *strings.Builder) {
	rows := slices.Clone(p.Rows[:min(len(p.Rows), maxTextRows)])
	for i, r := range rows {
		rows[i].Bars = make([]Bar, len(r.Bars))
		for j := range r.Bars {
			rows[i].Bars[j], _ = r.column(j)
		}
	}
	Bars{Axis: p.Axis, Series: p.Series, Rows: rows}.text(b)
	more(b, len(p.Rows)-len(rows))
}

// more says how many rows a text leaves out.
func more(b *strings.Builder, n int) {
	if n > 0 {
		b.WriteString("  and " + Number(float64(n)) + " more\n")
	}
}

func (p Columns) arrange(top float64) arrangement {
	var values []float64
	names := 0.0
	for _, r := range p.Rows {
		names = max(names, smallStyle.width(smallStyle.clip(r.Name, maxNameWidth)))
		for _, b := range r.Bars {
			if values = append(values, b.Value); p.Axis.Log {
				values = append(values, b.Value*0.7) // so that the lowest bar has a length
			}
		}
	}
	p.Axis.Zero = true
	s, y := new(scene), p.Axis.measure(values, 5)
	left := margin + y.labelWidth() + tickGap
	f := frame{left, s.nameAbove(p.Axis.Name, top) + 6, width - margin - left, 200}
	y.beside(s, f, true)
	pitch := f.width / float64(max(len(p.Rows), 1))
	thickness := min(0.8*pitch/float64(max(len(p.Series), 1)), 56)
	stride := every(len(p.Rows), min(names, 60)+6, f.width)
	for i, r := range p.Rows {
		middle := f.left + (float64(i)+0.5)*pitch
		if i%stride == 0 {
			s.write(smallStyle.clip(r.Name, float64(stride)*pitch-4), smallStyle, middle, f.bottom()+tickGap+5, atCentre)
		}
		for j, series := range p.Series {
			b, ok := r.column(j)
			if !ok || !y.holds(b.Value) {
				continue
			}
			fill, st := b.look(series)
			x, base, end := middle+(float64(j)-float64(len(p.Series))/2)*thickness, y.y(f, 0), y.y(f, b.Value)
			s.fill(frame{x, min(base, end), thickness - barGap, math.Abs(end - base)}, fill, strings.TrimSpace(r.Name+" "+series.Name)+": "+b.Label)
			if st.width(Clean(b.Label)) <= max(thickness, pitch/float64(len(p.Series))-8) {
				s.write(b.Label, st, x+thickness/2, min(base, end)-7, atCentre)
			}
		}
	}
	s.nameBelow(p.Category, f)
	s.legend(p.Series)
	return s
}
