package figure

import (
	"math"
	"slices"
	"strconv"

	"github.com/go-echarts/go-echarts/v2/opts"

	"lanebook/internal/kmath"
)

// A ruler is an axis that has been fitted to data of any sign.
type ruler struct {
	Axis
	lo, hi float64
	ticks  []float64
}

// holds reports whether v has a place on a. The bounds keep every later step finite.
func (a Axis) holds(v float64) bool { return math.Abs(v) < 1e300 && (!a.Log || v > 1e-300) }

// measure returns a with about the given number of steps, which cover all the values that it holds.
func (a Axis) measure(values []float64, steps int) ruler {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !a.holds(v) })
	if len(values) == 0 {
		values = []float64{1}
	}
	lo, hi := slices.Min(values), slices.Max(values)
	r := ruler{Axis: a}
	switch {
	case a.Log:
		r.ticks = logTicks(values, lo, hi)
	case a.Percent:
		r.ticks = []float64{0, 25, 50, 75, 100}
	default:
		if a.Zero || !a.Tight && hi-lo >= max(hi, -lo)/2 || lo == hi {
			lo, hi = min(lo, 0), max(hi, 0)
		}
		r.ticks = linearTicks(lo, hi, steps, !slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }))
	}
	r.lo, r.hi = r.ticks[0], r.ticks[len(r.ticks)-1]
	if a.Tight && !a.Percent && lo < hi {
		r.lo, r.hi = lo, hi
		r.ticks = slices.DeleteFunc(r.ticks, func(t float64) bool { return t < lo || t > hi })
	}
	return r
}

func linearTicks(lo, hi float64, steps int, whole bool) (ticks []float64) {
	if lo == hi {
		return []float64{0, 1}
	}
	if n := float64(steps); whole && lo == 0 && hi >= 16 && powerOfTwo(hi) { // sizes read best in halves
		for !powerOfTwo(n) {
			n--
		}
		for i := 0.0; i <= n; i++ {
			ticks = append(ticks, hi*i/n)
		}
		return ticks
	}
	least := max((hi-lo)/float64(steps), max(hi, -lo)*1e-9, 1e-300)
	for exp := -301; ; exp++ {
		for _, m := range []float64{1, 2, 2.5, 5} {
			if step := m * math.Pow10(exp); step >= least && (!whole || step == math.Trunc(step)) {
				for i := math.Floor(lo / step); i <= math.Ceil(hi/step) || len(ticks) < 2; i++ {
					ticks = append(ticks, i*step)
				}
				return ticks
			}
		}
	}
}

func powerOfTwo(v float64) bool {
	fraction, _ := math.Frexp(v)
	return fraction == 0.5
}

// logTicks returns powers of two if all the values are such, and otherwise powers of ten, with 2 and 5 between a few.
func logTicks(values []float64, lo, hi float64) []float64 {
	var all []float64
	if lo < hi && !slices.ContainsFunc(values, func(v float64) bool { return !powerOfTwo(v) }) {
		for v := lo; v <= hi; v *= 2 {
			all = append(all, v)
		}
		return all
	}
	for exp := -301; exp <= 301; exp++ {
		if all = append(all, math.Pow10(exp)); hi/lo < 100 {
			all = append(all, 2*math.Pow10(exp), 5*math.Pow10(exp))
		}
	}
	first := slices.IndexFunc(all, func(t float64) bool { return t > lo }) - 1
	last := slices.IndexFunc(all, func(t float64) bool { return t >= hi })
	return all[first : max(last, first+1)+1]
}

// share returns where v lies, from 0 to 1.
func (r ruler) share(v float64) float64 {
	v = max(r.lo, min(v, r.hi))
	if r.Log {
		log, _, _ := kmath.Lookup("Log") // the same bits on every machine
		lo := log(r.lo, 0, 0)
		return (log(v, 0, 0) - lo) / max(log(r.hi, 0, 0)-lo, 1e-300)
	}
	return (v - r.lo) / (r.hi - r.lo)
}

// x and y return the place of v in f. They round the product, so that no machine fuses it.
func (r ruler) x(f frame, v float64) float64 { return f.left + math.Round(r.share(v)*f.width*10)/10 }
func (r ruler) y(f frame, v float64) float64 {
	return f.bottom() - math.Round(r.share(v)*f.height*10)/10
}

func (r ruler) label(v float64) string {
	if r.Percent {
		return Number(v) + "%"
	}
	return figures(v, 10)
}

// labelWidth returns the width of the widest tick.
func (r ruler) labelWidth() (w float64) {
	for _, t := range r.ticks {
		w = max(w, smallStyle.width(r.label(t)))
	}
	return math.Ceil(w)
}

// every returns how many items of the given size to step over, so that n of them fit in room.
func every(n int, size, room float64) int { return max(1, int(math.Ceil(float64(n)*size/room))) }

// below draws r under f, with its grid.
func (r ruler) below(s *scene, f frame) {
	stride := every(len(r.ticks)-1, r.labelWidth()+8, f.width)
	for i := 0; i < len(r.ticks); i += stride {
		x := r.x(f, r.ticks[i])
		s.fill(frame{x, f.top, 1, f.height}, rule, "")
		s.write(r.label(r.ticks[i]), smallStyle, x, f.bottom()+tickGap+5, atCentre)
	}
	s.nameBelow(r.Name, f)
}

func (s *scene) nameBelow(name string, f frame) {
	s.write(smallStyle.clip(name, f.width+20), smallStyle, f.left+f.width/2, f.bottom()+nameGap+5, atCentre)
	s.end = f.bottom() + axisHeight
}

// beside draws the grid of r in f, and its ticks to the left if they are wanted.
func (r ruler) beside(s *scene, f frame, labelled bool) {
	stride := every(len(r.ticks)-1, 18, f.height)
	for i := 0; i < len(r.ticks); i += stride {
		y := r.y(f, r.ticks[i])
		if s.fill(frame{f.left, y, f.width, 1}, rule, ""); labelled {
			s.write(r.label(r.ticks[i]), smallStyle, f.left-tickGap, y, atRight)
		}
	}
}

// nameAbove writes the name of a vertical axis, level, and returns where its frame can begin.
func (s *scene) nameAbove(name string, top float64) float64 {
	if name == "" {
		return top + 4
	}
	s.write(name, smallStyle, margin, top+4, atLeft)
	return top + 22
}

// hidden returns r as an axis that ECharts uses and does not draw.
func (r ruler) hidden(grid int) opts.XAxis {
	a := opts.XAxis{Type: "value", Show: opts.Bool(false), Min: r.lo, Max: r.hi, GridIndex: grid}
	if r.Log {
		a.Type = "log"
	}
	return a
}

// upright returns a as a vertical axis.
func upright(a opts.XAxis) opts.YAxis {
	return opts.YAxis{Type: a.Type, Show: a.Show, Min: a.Min, Max: a.Max, GridIndex: a.GridIndex, Data: a.Data}
}

// Short returns v with four significant digits, or all those of a whole number.
func Short(v float64) string {
	if size := math.Abs(v); size >= 1000 && size < 1e12 {
		return Number(math.Round(v))
	}
	return figures(v, 4)
}

// figures returns v with at most n significant digits.
func figures(v float64, n int) string {
	text := strconv.FormatFloat(v, 'g', n, 64)
	if size := math.Abs(v); size == 0 || size >= 1e-4 && size < 1e9 {
		v, _ = strconv.ParseFloat(text, 64)
		return Number(v)
	}
	return text
}

// rounded returns v on r with fewer digits, if that does not move it.
func (r ruler) rounded(v float64) float64 {
	near, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 5, 64), 64)
	if v == math.Trunc(v) || math.Abs(r.share(near)-r.share(v)) > 1e-4 {
		near = v
	}
	return max(r.lo, min(near, r.hi))
}
