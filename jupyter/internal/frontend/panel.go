package frontend

// This file draws the output of a function that controls rerun. While the function runs, its outputs gather in a
// record and only its progress is shown. When it ends, they are joined into one display, which replaces the last.

import (
	"fmt"
	"html"
	"time"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/notebook/page"
)

const (
	maxPanelOutput = 16 << 20

	// BarPeriod is the least time between two pictures of a progress bar.
	BarPeriod = 200 * time.Millisecond
)

// A Panel is some controls, and the output of the function that they rerun.
//
// That output is an ordinary display, and no Output widget, so it is saved with the notebook and shows
// wherever widgets do not. It begins with the values that made it, so that it is never taken for that of others.
type Panel struct {
	ID       string // of the output, and the start of its widgets' ids
	Controls []rich.Control
	Again    repl.Rerun

	drawn bool // the output exists; guarded by the batcher's lock
}

// Fill replaces p's output with a caption and the output of run. It calls emit under b's lock.
func (p *Panel) Fill(b *Batcher, caption string, emit func(notebook.Output), run repl.Run) {
	var (
		record      Record
		full, ended bool
		next        time.Time // before which the progress is not drawn
		failure     *repl.Failure
	)
	draw := func(outputs ...notebook.Output) {
		emit(notebook.Pane(p.ID, page.Join(caption, outputs), !p.drawn))
		p.drawn = true
	}
	out := &Cell{Batcher: b}
	out.Emit = func(o notebook.Output) {
		switch {
		case record.Elsewhere(o):
			emit(o)
		case ended:
		case full || !record.Fits(o, maxPanelOutput):
			full = true
		default:
			record.Add(o)
		}
	}
	out.OnProgress = func(at *rich.Progress) {
		if now := time.Now(); at != nil && !ended && now.After(next) {
			next = now.Add(BarPeriod)
			draw(notebook.Output{Bundle: ProgressBar(at)})
		}
	}

	// These run also if the cell is interrupted, the second first.
	defer b.Locked(func() {
		if full {
			const format = "the function has put out more than %d MiB, and the rest is not shown"
			record.Add(ErrorOutput(Refusal(TooMuchOutput(format, maxPanelOutput))))
		}
		if failure != nil {
			record.Add(ErrorOutput(failure))
		}
		draw(record.All()...)
		record, ended = Record{}, true
	})
	defer out.end()
	failure = run(out)
}

// ProgressBar draws p.
func ProgressBar(p *rich.Progress) rich.Bundle {
	text, share := fmt.Sprintf("%s has run for %d s", p.What, p.Seconds), ""
	if p.Total > 1 {
		text += fmt.Sprintf(": %d of %d work-groups", p.Done, p.Total)
		share = fmt.Sprintf(` value="%d" max="%d"`, p.Done, p.Total)
	}
	const layout = `<div class="%s"><progress%s style="width:20em;vertical-align:middle"></progress> %s</div>`
	return rich.Bundle{Text: text, HTML: fmt.Sprintf(layout, rich.Verbatim, share, html.EscapeString(text))}
}
