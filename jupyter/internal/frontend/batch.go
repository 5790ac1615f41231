package frontend

// This file batches the text of cells. Writes to one stream gather in a buffer, which leaves as one output when it
// is full, when it has waited long enough, or when any other output follows it.

import (
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"lanebook/jupyter/internal/notebook"
)

// Text is sent when this much has gathered, or has waited this long.
const (
	BatchSize  = 256 << 10
	BatchDelay = 50 * time.Millisecond
)

// A Batcher puts the output of all cells in one order, and joins consecutive writes to a stream.
// The zero Batcher is ready.
type Batcher struct {
	Pace func() // waits until more output can be taken; may be nil

	mu    sync.Mutex
	to    stream // whose text is waiting
	text  []byte
	timer *time.Timer
}

// Locked calls f under the lock, once the text that is waiting has been sent.
func (b *Batcher) Locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.send()
	f()
}

// Flush sends the text that is waiting.
func (b *Batcher) Flush() { b.Locked(func() {}) }

func (b *Batcher) wait() {
	if b.Pace != nil {
		b.Pace()
	}
}

// send passes on the text that is waiting. b.mu is held.
func (b *Batcher) send() {
	if len(b.text) == 0 {
		return
	}
	b.timer.Stop()
	name := [...]string{"stdout", "stderr"}[b.to.index]
	b.to.Emit(notebook.Output{Type: notebook.Stream, Name: name, Text: string(b.text)})
	b.to, b.text = stream{}, b.text[:0]
}

// A stream is the standard output (0) or error (1) of a cell.
type stream struct {
	*Cell
	index int
}

func (s stream) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, BatchSize) {
		s.wait()
		s.write(chunk)
	}
	return len(p), nil
}

// write holds back a character that is cut short, which JSON could not carry.
func (s stream) write(p []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held := s.partial[s.index]; len(held) > 0 {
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
	s.add(p[:whole])
	s.partial[s.index] = append([]byte(nil), p[whole:]...)
}

// add appends whole characters to the batch. s.mu is held.
func (s stream) add(text []byte) {
	if len(text) == 0 {
		return
	}
	if s.to != s {
		s.send()
		s.to, s.timer = s, time.AfterFunc(BatchDelay, s.Flush)
	}
	s.text = append(s.text, text...)
	if len(s.text) >= BatchSize {
		s.send()
	}
}

// end passes on all that the cell has written, a character that is cut short included.
func (c *Cell) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, rest := range c.partial {
		stream{c, i}.add(rest)
	}
	clear(c.partial[:])
	c.send()
}
