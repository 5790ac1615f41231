package report

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
)

// join is strings.Join without the empty parts.
func join(sep string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), sep)
}

// when returns text if ok, and otherwise "".
func when(ok bool, text string) string {
	if ok {
		return text
	}
	return ""
}

func number[N int | int64](n N) string { return figure.Number(float64(n)) }

// count returns n with its noun, as in "1 sector" and "4,096 sectors".
func count[N int | int64](n N, noun string) string {
	return number(n) + " " + noun + when(n != 1, "s")
}

// short returns v with at most three significant digits.
func short(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	return figure.Number(v)
}

func percent(fraction float64) string { return short(100*fraction) + "%" }

// byteUnit returns the largest binary unit that n fills.
func byteUnit(n int64) (size float64, name string) {
	size, name = 1, "bytes"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if float64(n) >= size*1024 {
			size, name = size*1024, next
		}
	}
	return size, name
}

func size(n int64) string {
	unit, name := byteUnit(n)
	if unit == 1 {
		return count(n, "byte")
	}
	if v := float64(n) / unit; v >= 1000 {
		return figure.Number(math.Floor(v)) + " " + name
	}
	return short(float64(n)/unit) + " " + name
}

func duration(d time.Duration, estimated bool) string {
	v, units := float64(d), []string{"ns", "µs", "ms", "s"}
	for v >= 999.5 && len(units) > 1 {
		v, units = v/1000, units[1:]
	}
	return short(v) + " " + units[0] + estimate(estimated)
}

func estimate(estimated bool) string { return when(estimated, " (estimate)") }

// shape returns a range as "256 × 1,024".
func shape(r []int) string {
	var dims []string
	for _, n := range r {
		dims = append(dims, number(n))
	}
	return strings.Join(dims, " × ")
}

// place returns FILE:LINE without the file's folder, or "" for no position.
func place(at diag.Pos) string {
	at.File = path.Base(at.File)
	return when(at.Line > 0, diag.Cite(at))
}

// model names a device and the version of its model, for the corner of a chart.
func model(device string, version int) string {
	return join(", ", device, when(version > 0, fmt.Sprint("model ", version)))
}

// A source returns the line at a position, or "".
type source func(diag.Pos) string

// at returns that line without its indentation.
func (s source) at(pos diag.Pos) string {
	if s == nil || pos.Line == 0 {
		return ""
	}
	return strings.TrimSpace(s(pos))
}
