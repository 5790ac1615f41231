package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lanebook/sim/internal/report/figure"
	"lanebook/sim/internal/result"
)

// A Moment says when and where a command ran.
type Moment struct {
	Profile            *result.Profile
	Queue              int // numbered from 0, by first use
	Submit, Start, End time.Duration
}

// Timeline shows commands in rows by queue, from the first submission. Commands of one queue that overlap get more rows.
func Timeline(moments []Moment, toHost []result.Migration) figure.Chart {
	var profiles []*result.Profile
	var origin, end time.Duration
	for i, m := range moments {
		if profiles, end = append(profiles, m.Profile), max(end, m.End); i == 0 || m.Submit < origin {
			origin = m.Submit
		}
	}
	if !slices.ContainsFunc(profiles, func(p *result.Profile) bool { return p.Time+p.Migration > 0 }) {
		return figure.Chart{Title: "Timeline", Source: models(profiles), Subtitle: "No command has a modelled time."}
	}
	unit, name := 1e3, "µs"
	if end-origin >= 10*time.Millisecond {
		unit, name = 1e6, "ms"
	}
	plot := figure.Spans{Axis: figure.Axis{Name: "modelled time (" + name + ")", Zero: true}}
	span := func(kind string, color figure.Color, label string, from, to time.Duration) figure.Span {
		series := figure.Series{Name: kind, Color: color}
		if !slices.Contains(plot.Series, series) {
			plot.Series = append(plot.Series, series)
		}
		return figure.Span{From: float64(from-origin) / unit, To: float64(to-origin) / unit, Series: slices.Index(plot.Series, series), Label: label}
	}
	begin := func(m Moment) time.Duration { return m.Start - m.Profile.Migration }
	moments = slices.Clone(moments)
	slices.SortStableFunc(moments, func(a, b Moment) int { return cmp.Or(a.Queue-b.Queue, cmp.Compare(begin(a), begin(b))) })
	var free []time.Duration // when each row of the present queue is
	untimed := 0
	for i, m := range moments {
		if i > 0 && m.Queue != moments[i-1].Queue {
			free = nil
		}
		p := m.Profile
		if p.Time == 0 && p.Command != result.CommandPrefetch {
			untimed++
		}
		if p.Time+p.Migration == 0 {
			continue
		}
		// Times are rounded to nanoseconds one by one, so neighbours may seem to overlap by two.
		row := slices.IndexFunc(free, func(t time.Duration) bool { return t <= begin(m)+2 })
		if row < 0 {
			row, free = len(free), append(free, 0)
			plot.Tracks = append(plot.Tracks, figure.Track{Name: fmt.Sprint("queue ", m.Queue+1)})
		}
		free[row] = m.End
		track := &plot.Tracks[len(plot.Tracks)-len(free)+row]
		if p.Migration > 0 {
			track.Spans = append(track.Spans, span("migration", figure.Gold, "migration", begin(m), m.Start))
		}
		if p.Time > 0 {
			kind, color := commandKind(p)
			track.Spans = append(track.Spans, span(kind, color, cmp.Or(p.Name, string(p.Command)), m.Start, m.End))
		}
	}
	var back int64
	for _, m := range toHost {
		back += m.Bytes
	}
	return figure.Chart{Title: "Timeline: " + duration(end-origin, false), Source: models(profiles), Plot: plot, Subtitle: join(" ",
		when(untimed > 0, fmt.Sprintf("Not drawn, for want of a modelled time: %s.", count(untimed, "command"))),
		when(back > 0, fmt.Sprintf("Not drawn: %s came back when the host used it.", size(back))), caveats(profiles))}
}

func commandKind(p *result.Profile) (string, figure.Color) {
	switch {
	case p.Command == result.CommandCopy && p.PCIeToDevice > 0:
		return "copy to the device", figure.Green
	case p.Command == result.CommandCopy && p.PCIeToHost > 0:
		return "copy to the host", figure.Purple
	case p.Command == result.CommandCopy, p.Command == result.CommandFill, p.Command == result.CommandPrefetch:
		return "other transfer", figure.Slate
	}
	return "kernel", figure.Blue
}
