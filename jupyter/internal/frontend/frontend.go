// Package frontend implements [repl.Frontend] for the server and for the runner.
//
// Each cell that runs gets a [Cell], which turns what the interpreter writes and shows into [notebook.Output]
// values, and passes them to a function of its owner. The cells of one notebook share a [Batcher], whose lock puts
// their outputs in one order. A [Record] gathers outputs as a notebook would show them, and a [Panel] shows
// the outputs of a function as one, under the controls that rerun it.
package frontend

import (
	"context"
	"crypto/rand"
	"io"
	"slices"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

// MaxCode bounds the bytes of a cell's code. docs/reference/protocol.md states this limit.
const MaxCode = 1 << 20

// A Cell is the front end of one cell. It is a [repl.Screen] and a [repl.Pager].
type Cell struct {
	*Batcher
	Count int                   // the number in the cell's prompt
	Emit  func(notebook.Output) // is called for each output, in order, under the batcher's lock

	// These carry out the methods that they are named after. Each is nil if the owner cannot.
	OnInput    func(ctx context.Context, prompt string) (string, error)
	OnProgress func(*rich.Progress) // is called under the batcher's lock
	OnInteract func(p *Panel, first repl.Run)
	OnPage     func(rich.Bundle)

	partial [2][]byte // for each stream, the start of a character; guarded by the batcher's lock
}

// Execute runs code, and has passed on all of its output when it returns.
// The interpreter writes to out, which is c or a value that embeds c.
func (c *Cell) Execute(ctx context.Context, in repl.Interpreter, code string, out repl.Frontend) *repl.Failure {
	if len(code) > MaxCode {
		return Refusal(TooMuchInput("the cell has %d bytes, and the limit is %d MiB", len(code), MaxCode>>20))
	}
	defer c.end()
	return Protect(func() *repl.Failure { return in.Execute(ctx, repl.Cell{Code: code, Count: c.Count}, out) })
}

// Show emits o after the text that is waiting, without waiting for a client that is behind.
func (c *Cell) Show(o notebook.Output) {
	c.Locked(func() { c.Emit(o) })
}

// showPaced is Show for what the user's code may put out without end.
func (c *Cell) showPaced(o notebook.Output) {
	c.wait()
	c.Show(o)
}

func (c *Cell) Stdout() io.Writer { return stream{c, 0} }
func (c *Cell) Stderr() io.Writer { return stream{c, 1} }

func (c *Cell) Display(b rich.Bundle) { c.Pane("", b, true) }

func (c *Cell) Result(b rich.Bundle) {
	c.showPaced(notebook.Output{Type: notebook.Result, Bundle: b, Count: c.Count})
}

func (c *Cell) Pane(id string, b rich.Bundle, first bool) { c.showPaced(notebook.Pane(id, b, first)) }

func (c *Cell) Clear() { c.showPaced(notebook.Output{Type: notebook.Clear}) }

func (c *Cell) Input(ctx context.Context, prompt string) (string, error) {
	if c.OnInput == nil {
		return "", io.EOF
	}
	return c.OnInput(ctx, prompt)
}

func (c *Cell) Progress(p *rich.Progress) {
	if c.OnProgress != nil {
		c.Locked(func() { c.OnProgress(p) })
	}
}

func (c *Cell) Interact(controls []rich.Control, first repl.Run, again repl.Rerun) bool {
	if c.OnInteract == nil {
		return false
	}
	c.OnInteract(&Panel{ID: rand.Text(), Controls: slices.Clone(controls), Again: again}, first)
	return true
}

// Page shows b in the client's pager or, where there is none, as an output that is not saved.
func (c *Cell) Page(b rich.Bundle) {
	if c.OnPage != nil {
		c.OnPage(b)
		return
	}
	b.Volatile = true
	c.Display(b)
}
