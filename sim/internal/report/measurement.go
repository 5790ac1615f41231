package report

// This file shows exported source, and times from real hardware beside the model's.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lanebook/internal/rich"
	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// Code shows C++. Every front end highlights a block in Markdown.
func Code(text string) rich.Bundle {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	text = strings.TrimSuffix(text, "\n")
	return rich.Bundle{Text: text, Markdown: fence + "cpp\n" + text + "\n" + fence}
}

// chip matches the name of a GPU, such as H100, within that of a product.
var chip = regexp.MustCompile(`\b[A-Z]\d+\b`)

// foreign reports whether m is from other hardware than its prediction is for.
func foreign(m *result.Measurement) bool {
	return cmp.Or(chip.FindString(m.Hardware), m.Hardware) != cmp.Or(chip.FindString(m.Device), m.Device)
}

// modelError says how far a prediction is from its measurement.
func modelError(m *result.Measurement) string {
	return fmt.Sprintf("%+.0f%%", 100*(float64(m.Predicted)/float64(m.Time)-1))
}

// Measurement shows a measured time beside the modelled one.
func Measurement(m *result.Measurement) rich.Bundle {
	var pg page
	modelled := ""
	if m.Predicted > 0 {
		modelled = ", against a modelled " + duration(m.Predicted) + either(foreign(m), " on another device, "+m.Device, " ("+modelError(m)+")")
	}
	pg.callout(cmp.Or(m.Name, "Kernel")+": measured "+duration(m.Time)+" on "+m.Hardware+modelled+".", nil)
	pg.say(fmt.Sprintf("That is the median of %s in %s, from %s to %s.", count(m.Runs, "run"), m.Language, duration(m.Least), duration(m.Most)),
		either(m.OrderMatters, "The results agree, as far as the order of atomics leaves them fixed.", "The results agree."))
	return pg.bundle()
}

// NotMeasured says why a launch has no measurement.
func NotMeasured(noun, why string) rich.Bundle {
	return rich.Bundle{Text: strings.ToUpper(noun[:1]) + noun[1:] + " was not measured: " + why}
}

// Measured compares measured times with those that were predicted for them.
func Measured(all []result.Measurement) figure.Chart {
	bars := newBars("time (µs)", "measured", "modelled")
	var hardware, devices []string
	var worst *result.Measurement
	distance := func(m *result.Measurement) float64 {
		return float64(max(m.Predicted, m.Time)) / float64(min(m.Predicted, m.Time))
	}
	for i := range all {
		m, label := &all[i], "not modelled"
		comparable := m.Predicted > 0 && m.Time > 0 && !foreign(m)
		if m.Predicted > 0 {
			label = short(micros(m.Predicted)) + when(comparable, " ("+modelError(m)+")")
		}
		if comparable && (worst == nil || distance(m) > distance(worst)) {
			worst = m
		}
		bars.Add(variant(m.Name, i), m.Language+when(foreign(m), " on "+m.Hardware), bar(micros(m.Time), short(micros(m.Time))), bar(micros(m.Predicted), label))
		hardware, devices = append(hardware, m.Hardware), append(devices, model(m.Device, m.ModelVersion))
	}
	if len(all) == 0 {
		return figure.Chart{Title: "Measured and modelled", Subtitle: "There are no measurements."}
	}
	distinct := func(list []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), ", ")
	}
	subtitle := "Measured on " + distinct(hardware) + "."
	if worst != nil {
		subtitle += " The model is furthest off for " + cmp.Or(worst.Name, "a launch without a name") + ", at " + modelError(worst) + "."
	}
	if slices.ContainsFunc(all, func(m result.Measurement) bool { return foreign(&m) }) {
		subtitle += " Where a row names its hardware, the model is of another device."
	}
	c := bars.Chart("Measured and modelled", subtitle)
	c.Source = distinct(devices)
	return c
}
