package report

// This file words numbers, sizes, times and places. Throughout the package, an empty string is a part that is left out.

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// join is strings.Join without the empty parts.
func join(sep string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), sep)
}

func either(ok bool, yes, no string) string {
	if ok {
		return yes
	}
	return no
}

// when returns text if ok, and otherwise "".
func when(ok bool, text string) string { return either(ok, text, "") }

type numeric interface{ int | int64 | float64 }

func number[N numeric](n N) string { return figure.Number(float64(n)) }

// positive returns n if it is above zero, and otherwise "".
func positive[N numeric](n N) string { return when(n > 0, number(n)) }

// count returns n with its noun, as in "1 sector" and "4,096 sectors".
func count[N numeric](n N, noun string) string { return number(n) + " " + noun + when(n != 1, "s") }

// short returns v with at most three significant digits.
func short(v float64) string { return number(figure.Round(v, 3)) }

func percent(fraction float64) string { return short(100*fraction) + "%" }

func wholePercent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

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
	v := float64(n) / unit
	return either(v >= 1000, number(math.Floor(v)), short(v)) + " " + name
}

func duration(d time.Duration) string {
	v, units := float64(d), []string{"ns", "µs", "ms", "s"}
	for v >= 999.5 && len(units) > 1 {
		v, units = v/1000, units[1:]
	}
	return short(v) + " " + units[0]
}

func estimate(estimated bool) string { return when(estimated, " (estimate)") }

// shape returns a range as "256 × 1,024".
func shape(r []int) (text string) {
	for _, n := range r {
		text = join(" × ", text, number(n))
	}
	return text
}

// spaced returns a list as "1 2 3".
func spaced(list []int) string { return strings.Trim(fmt.Sprint(list), "[]") }

// place returns FILE:LINE without the file's folder, or "" for no position.
func place(at diag.Pos) string {
	at.File = path.Base(at.File)
	return when(at.Line > 0, diag.Cite(at))
}

// model names a device and the version of its model, for the corner of a chart.
func model(device string, version int) string {
	return join(", ", device, when(version > 0, fmt.Sprint("model ", version)))
}

// models names the models of the profiles, each once.
func models(profiles ...*result.Profile) string {
	var names []string
	for _, p := range profiles {
		include(&names, model(p.Device, p.ModelVersion))
	}
	return strings.Join(names, "; ")
}

// A Source returns the line at a position, or "".
type Source func(diag.Pos) string

// at returns that line without its indentation.
func (s Source) at(pos diag.Pos) string { return when(pos.Line != 0, strings.TrimSpace(s(pos))) }

// labelled returns "LABEL: TEXT.", or "" for no text.
func labelled(label, text string) string { return when(text != "", label+": "+text+".") }

// An entry is a figure with its name. Its value is empty if there is no such figure.
type entry struct{ name, value string }
