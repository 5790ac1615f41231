package jupyter

import (
	"context"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

// Text is sent when this much has gathered, or has waited this long.
const (
	batchSize  = 256 << 10
	batchDelay = 50 * time.Millisecond
)

// A batcher puts the output of all cells in one order, and joins consecutive writes to a stream.
type batcher struct {
	mu    sync.Mutex
	to    stream // whose text is waiting
	text  []byte
	timer *time.Timer
}

func (b *batcher) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.send()
}

// send passes on the text that is waiting. b.mu is held.
func (b *batcher) send() {
	if len(b.text) == 0 {
		return
	}
	b.timer.Stop()
	b.to.out.emit(notebook.Output{Type: notebook.Stream, Name: b.to.name(), Text: string(b.text)})
	b.to, b.text = stream{}, b.text[:0]
}

// add appends whole characters. b.mu is held.
func (b *batcher) add(to stream, text []byte) {
	if len(text) == 0 {
		return
	}
	if b.to != to {
		b.send()
		b.to, b.timer = to, time.AfterFunc(batchDelay, b.flush)
	}
	if b.text = append(b.text, text...); len(b.text) >= batchSize {
		b.send()
	}
}

// A frontend is the [Frontend] of one cell.
type frontend struct {
	*batcher
	count int
	emit  func(notebook.Output)                                    // called in order, under mu
	pace  func()                                                   // waits until more output can be taken; may be nil
	input func(ctx context.Context, prompt string) (string, error) // may be nil

	progress func(*rich.Progress)                          // called under mu; may be nil
	interact func(p *panel, first func(Frontend) *Failure) // may be nil

	pages *[]pagePayload // of the reply, if there is one

	partial [2][]byte // for each stream, the start of a character; guarded by mu
}

func (f *frontend) prompt() int { return f.count }

func (f *frontend) Stdout() io.Writer { return stream{f, 0} }
func (f *frontend) Stderr() io.Writer { return stream{f, 1} }

func (f *frontend) Display(b rich.Bundle) {
	f.wait()
	f.show(notebook.Output{Type: notebook.Display, Bundle: b})
}

func (f *frontend) Result(b rich.Bundle) {
	f.wait()
	f.show(notebook.Output{Type: notebook.Result, Bundle: b, Count: f.count})
}

func (f *frontend) Input(ctx context.Context, prompt string) (string, error) {
	if f.input == nil {
		return "", io.EOF
	}
	f.flush()
	return f.input(ctx, prompt)
}

func (f *frontend) wait() {
	if f.pace != nil {
		f.pace()
	}
}

func (f *frontend) show(o notebook.Output) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.send()
	f.emit(o)
}

// end passes on all that the cell has written.
func (f *frontend) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, rest := range f.partial {
		f.add(stream{f, i}, rest)
		f.partial[i] = nil
	}
	f.send()
}

// A stream is the standard output (0) or error (1) of a cell.
type stream struct {
	out   *frontend
	index int
}

func (s stream) name() string { return [...]string{"stdout", "stderr"}[s.index] }

func (s stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), batchSize)
		s.out.wait()
		s.write(rest[:n])
		rest = rest[n:]
	}
	return len(p), nil
}

// write holds back a character that is cut short, which JSON could not carry.
func (s stream) write(p []byte) {
	f := s.out
	f.mu.Lock()
	defer f.mu.Unlock()
	if held := f.partial[s.index]; len(held) > 0 {
		p = append(held, p...)
	}
	whole := len(p)
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				whole = i
			}
			break
		}
	}
	f.add(s, p[:whole])
	f.partial[s.index] = append([]byte(nil), p[whole:]...)
}
