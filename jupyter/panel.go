package jupyter

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"lanebook/internal/diag"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/runner/page"
	"lanebook/jupyter/internal/server/wire"
)

const (
	maxPanels      = 64 // that are live; each keeps the user's function, and all that it reaches
	maxPanelOutput = 16 << 20
)

// A panel is some controls, and the output of the function that they rerun.
//
// That output is an ordinary display, and no Output widget, so it is saved with the notebook and shows
// wherever widgets do not. It begins with the values that made it, so that it is never taken for that of others.
type panel struct {
	id       string // of the output, and the start of its widgets' ids
	controls []rich.Control
	again    func(context.Context, []int, Frontend) *Failure

	origin  *wire.Message // the execute_request
	drawn   bool          // the output exists; guarded by the batcher's lock
	warning bool          // the note on another window is shown
}

func newPanel(controls []rich.Control, again func(context.Context, []int, Frontend) *Failure) *panel {
	return &panel{id: rand.Text(), controls: slices.Clone(controls), again: again}
}

// openPanel shows p in the cell of request r.
func (s *server) openPanel(r *wire.Message, cell *frontend, p *panel, first func(Frontend) *Failure) {
	p.origin = r
	caption := rich.Caption(p.controls)
	s.adopt(p)
	cell.show(notebook.Output{Type: notebook.Display, Bundle: rich.Bundle{Text: "(controls, which need ipywidgets and a running kernel)"}, Widget: p.widgetID("box")})
	p.fill(&s.output, s.pace, caption, cell.emit, first)
}

// adopt opens p's widgets, and closes those of an earlier run of its cell, and the oldest if there are too many.
func (s *server) adopt(p *panel) {
	s.panels.Lock()
	defer s.panels.Unlock()
	var kept []*panel
	for _, old := range slices.Backward(s.panels.all) {
		rerun := old.origin != p.origin && old.origin.CellID != "" && old.origin.CellID == p.origin.CellID
		if rerun || len(kept) == maxPanels-1 {
			s.closeWidgets(p.origin, old)
		} else {
			kept = append(kept, old)
		}
	}
	slices.Reverse(kept)
	s.panels.all = append(kept, p)
	s.openWidgets(p)
}

// rerun calls p's function for the request that changed a control.
func (s *server) rerun(r *wire.Message, p *panel) {
	ctx := s.startCell()
	defer s.endCell()
	var values []int
	for _, c := range p.controls {
		values = append(values, c.Value)
	}
	emit := func(o notebook.Output) { publish(s, r, o.Type, o.Content()) }
	p.fill(&s.output, s.pace, rich.Caption(p.controls), emit, func(out Frontend) (failure *Failure) {
		if fault := protect(func() { failure = p.again(ctx, values, out) }); fault != nil {
			return fault
		}
		return failure
	})
}

// overflow says what became of the rest of an output.
func overflow() error {
	return diag.Errorf(diag.Pos{}, diag.Budget, "the function has put out more than %s, and the rest is not shown", mebibytes(maxPanelOutput)).
		Help("print less, or write to a file")
}

// fill replaces p's output with that of run. emit is called under the batcher's lock.
func (p *panel) fill(b *batcher, pace func(), caption string, emit func(notebook.Output), run func(Frontend) *Failure) {
	var (
		rec         record
		full, ended bool
		next        time.Time
	)
	draw := func(outputs ...notebook.Output) {
		emit(paneOutput(p.id, page.Join(caption, outputs), !p.drawn))
		p.drawn = true
	}
	out := &frontend{batcher: b, pace: pace}
	out.emit = func(o notebook.Output) {
		switch {
		case o.Type == notebook.Update && !rec.has(o.ID):
			emit(o) // for a pane elsewhere in the notebook
		case ended:
		case full || !rec.fits(o, maxPanelOutput):
			full = true
		default:
			rec.add(o)
		}
	}
	out.progress = func(at *rich.Progress) {
		if now := time.Now(); at != nil && !ended && now.After(next) {
			next = now.Add(barPeriod)
			draw(notebook.Output{Type: notebook.Display, Bundle: progressBar(at)})
		}
	}
	var failure *Failure
	defer func() { // also if the cell is interrupted
		out.end()
		out.mu.Lock()
		defer out.mu.Unlock()
		if full {
			rec.add(failureOutput(refusal(overflow())))
		}
		if failure != nil {
			rec.add(failureOutput(failure))
		}
		draw(rec.all()...)
		rec, ended = record{}, true
	}()
	failure = run(out)
}
