package interp

import (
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
	session *session.Session

	mu     sync.Mutex
	unread strings.Reader // the rest of the line that the user last typed
}

func newCellOutput(out repl.Frontend, s *session.Session) *cellOutput {
	return &cellOutput{Frontend: out, session: s}
}

func (o *cellOutput) Warn(d *diag.Diagnostic) {
	o.Display(rich.Bundle{Text: d.Render(o.session.Line)})
}

func (o *cellOutput) Witness() (binding.Witness, bool) {
	w, ok := o.Frontend.(binding.Witness)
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
