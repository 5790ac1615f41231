package stdlib

// This file remembers the user's pipes, since closing one is the only way to end a compiled call that waits on it.

import (
	"io"
	"os"
	"slices"
	"sync"
	"weak"
)

// pipes holds the ends of the pipes that the user's code has made. Compiled code may wait on one for ever.
type pipes struct {
	mu      sync.Mutex
	readers []weak.Pointer[io.PipeReader]
	files   []weak.Pointer[os.File]
}

func (p *pipes) overrides() map[string]any {
	return map[string]any{
		"io.Pipe": func() (*io.PipeReader, *io.PipeWriter) {
			r, w := io.Pipe() // which are one allocation
			remember(&p.mu, &p.readers, r)
			return r, w
		},
		"os.Pipe": func() (r, w *os.File, err error) {
			r, w, err = os.Pipe()
			if err == nil {
				remember(&p.mu, &p.files, r)
				remember(&p.mu, &p.files, w)
			}
			return r, w, err
		},
	}
}

// remember adds p to a list, and drops what has been collected.
func remember[T any](mu *sync.Mutex, list *[]weak.Pointer[T], p *T) {
	mu.Lock()
	defer mu.Unlock()
	*list = append(slices.DeleteFunc(*list, func(w weak.Pointer[T]) bool { return w.Value() == nil }), weak.Make(p))
}

// Unblock closes the user's pipes, so that an interrupted call which waits on one can end. It is safe for
// concurrent use.
func (l *Library) Unblock() {
	l.pipes.mu.Lock()
	defer l.pipes.mu.Unlock()
	closeAll(l.pipes.readers)
	closeAll(l.pipes.files)
}

func closeAll[T any, P interface {
	*T
	io.Closer
}](list []weak.Pointer[T]) {
	for _, w := range list {
		if p := P(w.Value()); p != nil {
			p.Close()
		}
	}
}
