package interp

// This file adapts a front end to what a session asks of its output. Where the front end cannot change what it has
// shown, an update becomes a new display, and clearing, progress and controls do nothing.

import (
	"context"
	"io"
	"strings"
	"sync"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/interp/internal/session"
)

// A cellOutput leads a cell's streams and warnings to the front end.
type cellOutput struct {
	repl.Frontend
	screen  repl.Screen // the same front end, or nil if it is not one
	session *session.Session

	mu     sync.Mutex
	unread strings.Reader // the rest of the line that the user last typed
}

func newCellOutput(out repl.Frontend, s *session.Session) *cellOutput {
	screen, _ := out.(repl.Screen)
	return &cellOutput{Frontend: out, screen: screen, session: s}
}

func (o *cellOutput) Warn(d *diag.Diagnostic) {
	o.Display(rich.Bundle{Text: d.Render(o.session.Line)})
}

func (o *cellOutput) Recorder() (binding.Recorder, bool) {
	w, ok := o.Frontend.(binding.Recorder)
	return w, ok
}

func (o *cellOutput) Stdin() io.Reader { return o }

func (o *cellOutput) Read(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.unread.Len() == 0 {
		// With the cell's own context, the read could return before the interrupt had stopped the reader.
		line, err := o.Input(o.session.Context(), "")
		if err != nil {
			return 0, err
		}
		o.unread.Reset(line + "\n")
	}
	return o.unread.Read(b)
}

func (o *cellOutput) Pane(id string, b rich.Bundle, first bool) {
	if o.screen != nil {
		o.screen.Pane(id, b, first)
	} else {
		o.Display(b)
	}
}

func (o *cellOutput) Clear() {
	if o.screen != nil {
		o.screen.Clear()
	}
}

func (o *cellOutput) Progress(p *rich.Progress) {
	if o.screen != nil {
		o.screen.Progress(p)
	}
}

func (o *cellOutput) Interact(a session.Action) bool {
	s := o.session
	first := func(out repl.Frontend) *repl.Failure { return failure(s, a.First(newCellOutput(out, s))) }
	again := func(ctx context.Context, values []int, out repl.Frontend) *repl.Failure {
		return failure(s, a.Again(ctx, values, newCellOutput(out, s)))
	}
	return o.screen != nil && o.screen.Interact(a.Controls, first, again)
}

// A session finds these by type assertions.
var (
	_ session.Screen = (*cellOutput)(nil)
	_ session.Live   = (*cellOutput)(nil)
)
