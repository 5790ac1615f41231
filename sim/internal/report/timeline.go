package report

// This file draws when commands ran. It takes each queue's commands in the order in which they begin,
// and puts each in the first of the queue's rows that is free by then.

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

// begin returns when the command's migration started.
func (m Moment) begin() time.Duration { return m.Start - m.Profile.Migration }

// Timeline shows commands in rows by queue, from the first submission. toHost is what the host's own accesses moved.
func Timeline(moments []Moment, toHost []result.Migration) figure.Chart {
	var profiles []*result.Profile
	var origin, end time.Duration
	for i, m := range moments {
		profiles = append(profiles, m.Profile)
		end = max(end, m.End)
		if i == 0 || m.Submit < origin {
			origin = m.Submit
		}
	}
	c := figure.Chart{Title: "Timeline", Subtitle: "No command has a modelled time.", Source: models(profiles...)}
	if !slices.ContainsFunc(profiles, func(p *result.Profile) bool { return p.Time+p.Migration > 0 }) {
		return c
	}
	unit, name := 1e3, "µs"
	if end-origin >= 10*time.Millisecond {
		unit, name = 1e6, "ms"
	}
	plot := figure.Spans{Axis: figure.Axis{Name: "modelled time (" + name + ")", Zero: true}}
	add := func(track *figure.Track, kind figure.Series, label string, from, to time.Duration) {
		track.Spans = append(track.Spans, figure.Span{
			From: float64(from-origin) / unit, To: float64(to-origin) / unit,
			Series: include(&plot.Series, kind), Label: label,
		})
	}
	moments = slices.Clone(moments)
	slices.SortStableFunc(moments, func(a, b Moment) int {
		return cmp.Or(a.Queue-b.Queue, cmp.Compare(a.begin(), b.begin()))
	})
	var free []time.Duration // when each row of the present queue becomes free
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
		row := slices.IndexFunc(free, func(t time.Duration) bool { return t <= m.begin()+2 })
		if row < 0 {
			row, free = len(free), append(free, 0)
			plot.Tracks = append(plot.Tracks, figure.Track{Name: fmt.Sprint("queue ", m.Queue+1)})
		}
		free[row] = m.End
		track := &plot.Tracks[len(plot.Tracks)-len(free)+row]
		if p.Migration > 0 {
			add(track, figure.Gold.Named("migration"), "migration", m.begin(), m.Start)
		}
		if timed(p) {
			add(track, commandSeries(p), cmp.Or(p.Name, string(p.Command)), m.Start, m.End)
		}
	}
	var back int64
	for _, m := range toHost {
		back += m.Bytes
	}
	c.Title += ": " + duration(end-origin)
	c.Subtitle = join(" ",
		when(untimed > 0, "Not drawn, for want of a modelled time: "+count(untimed, "command")+"."),
		when(back > 0, "Not drawn: "+size(back)+" came back when the host used it."),
		caveats(profiles))
	c.Plot = plot
	return c
}

func commandSeries(p *result.Profile) figure.Series {
	switch {
	case p.Command == result.CommandCopy && p.PCIeToDevice > 0:
		return figure.Green.Named("copy to the device")
	case p.Command == result.CommandCopy && p.PCIeToHost > 0:
		return figure.Purple.Named("copy to the host")
	case p.Command == result.CommandCopy, p.Command == result.CommandFill, p.Command == result.CommandPrefetch:
		return figure.Slate.Named("other transfer")
	}
	return figure.Blue.Named("kernel")
}
