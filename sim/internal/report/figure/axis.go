package figure

import (
	"math"
	"strconv"
	"strings"

	"github.com/go-echarts/go-echarts/v2/opts"
	"github.com/go-echarts/go-echarts/v2/types"
	"gonum.org/v1/plot"
)

// An Axis is a scale of numbers. That of [Bars] is always linear, from zero.
type Axis struct {
	Name    string // with its unit
	Percent bool   // it runs from 0 to 100%, whatever the data
	Log     bool   // values that are not positive have no place on it
	Zero    bool   // it includes zero, even if the data lie far from there
	Tight   bool   // it ends with the data, not at the next tick
}

// A scale is an axis that has been fitted to its data.
type scale struct {
	Axis
	step  float64
	steps int
}

// fit returns a with at most four steps of 1, 2, 2.5 or 5 times a power of ten, which reach largest.
// If the data are whole numbers, so are the steps.
func (a Axis) fit(largest float64, whole bool) scale {
	if a.Percent {
		return scale{a, 25, 4}
	}
	if largest <= 0 {
		return scale{a, 1, 1}
	}
	for exp := -9; ; exp++ {
		for _, m := range []float64{1, 2, 2.5, 5} {
			step := m * math.Pow10(exp)
			if 4*step >= largest && (!whole || step == math.Trunc(step)) {
				return scale{a, step, int(math.Ceil(largest / step))}
			}
		}
	}
}

func (s scale) max() float64 { return s.step * float64(s.steps) }

func (s scale) suffix() string {
	if s.Percent {
		return "%"
	}
	return ""
}

// Ticks makes s a [plot.Ticker].
func (s scale) Ticks(_, _ float64) []plot.Tick {
	ticks := make([]plot.Tick, s.steps+1)
	for i := range ticks {
		v := float64(i) * s.step
		ticks[i] = plot.Tick{Value: v, Label: Number(v) + s.suffix()}
	}
	return ticks
}

// What lies under a frame: the labels of the ticks, then the axis's name.
const (
	tickGap    = 6
	nameGap    = 22
	axisHeight = 42
)

// stillX makes s the horizontal axis of p, and draws it with its grid.
func (s scale) stillX(c canvas, f frame, p *plot.Plot) {
	p.X.Min, p.X.Max, p.X.Tick.Marker = 0, s.max(), s
	centre := func(text string, x, top float64) {
		c.write(label{text: text, style: smallStyle, x: x - smallStyle.width(text)/2, y: top + float64(smallStyle.size)/2})
	}
	for _, t := range s.Ticks(0, 0) {
		x := math.Round(f.left + p.X.Norm(t.Value)*f.width)
		c.fill(frame{x - 1, f.top, 1, f.height}, rule)
		centre(t.Label, x, f.bottom()+tickGap)
	}
	centre(smallStyle.clip(s.Name, f.width), f.left+f.width/2, f.bottom()+nameGap)
}

// liveX returns s as a horizontal axis.
func (s scale) liveX(f frame) opts.XAxis {
	labels := smallStyle.axisLabel()
	labels.Margin, labels.Formatter = tickGap, types.FuncStr("{value}"+s.suffix())
	return opts.XAxis{
		Type: "value", Min: 0, Max: s.max(), MinInterval: s.step, MaxInterval: s.step,
		Name: smallStyle.clip(s.Name, f.width), NameLocation: "middle", NameGap: nameGap,
		AxisLabel: labels,
		SplitLine: &opts.SplitLine{LineStyle: &opts.LineStyle{Color: rule.CSS()}},
	}
}

// Number returns v with commas between thousands, and at most nine decimals.
func Number(v float64) string {
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', 9, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if v < 0 {
		whole = "-" + whole
	}
	return strings.TrimSuffix(whole+"."+strings.TrimRight(decimals, "0"), ".")
}
