package interp

import (
	"context"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/interp/internal/session"
)

var (
	_ session.Screen = (*cellOutput)(nil)
	_ session.Live   = (*cellOutput)(nil)
)

func (o *cellOutput) Pane(id string, b rich.Bundle, first bool) {
	if screen, ok := o.Frontend.(repl.Screen); ok {
		screen.Pane(id, b, first)
	} else {
		o.Display(b)
	}
}

func (o *cellOutput) Clear() {
	if screen, ok := o.Frontend.(repl.Screen); ok {
		screen.Clear()
	}
}

func (o *cellOutput) Progress(p *rich.Progress) {
	if screen, ok := o.Frontend.(repl.Screen); ok {
		screen.Progress(p)
	}
}

func (o *cellOutput) Interact(a session.Action) bool {
	screen, ok := o.Frontend.(repl.Screen)
	s := o.session
	return ok && screen.Interact(a.Controls,
		func(out repl.Frontend) *repl.Failure { return failure(s, a.First(newCellOutput(out, s))) },
		func(ctx context.Context, values []int, out repl.Frontend) *repl.Failure {
			return failure(s, a.Again(ctx, values, newCellOutput(out, s)))
		})
}
