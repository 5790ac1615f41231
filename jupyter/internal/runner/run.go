// Package runner runs a notebook without Jupyter, and checks its outputs against the saved ones.
//
// [Run] executes the code cells in order. Each has a [Report], which gathers its outputs, its diagnostics and the
// profiles of its commands. A goroutine may print after its cell has ended, so the outputs go into the notebook
// only when the whole run has. A check then compares them with those that were saved, by package compare.
package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
)

// maxStored bounds the output that Run keeps of one cell.
const maxStored = 64 << 20

// Options has the fields of jupyter.RunOptions, which describes them.
type Options struct {
	Stdout, Stderr               io.Writer
	AllowErrors, Profiles, Check bool
	Version                      string
}

// A Result is what a run has found, besides the outputs.
type Result struct {
	Reports []*Report      // one for each code cell
	Models  map[string]int // the version of the model of each device for which a queue was made
	Cause   string         // says whether versions explain the differences, if a check found any
	Footer  string         // says what made the outputs, for an exported page
}

// A runner is one run. While cells run, the batcher's lock guards the rest.
type runner struct {
	Options
	Result
	frontend.Batcher
	firstUse map[string]int // the number of the cell that first made a queue for a device
	finished bool           // goroutines may still print, but nothing more is taken
}

// Run executes the code cells of nb, replaces their outputs, and notes in its metadata what made those.
func Run(ctx context.Context, nb *notebook.Notebook, in repl.Interpreter, opts Options) Result {
	r := &runner{Options: opts, firstUse: map[string]int{}}
	r.Models = map[string]int{}
	for i, cell := range nb.Cells {
		if cell.Type == notebook.Code {
			r.Reports = append(r.Reports, newReport(i+1, cell, opts.Check))
		}
	}
	r.runCells(ctx, in)
	r.Locked(r.finish)
	if opts.Check {
		r.check(nb)
	}
	r.storeProvenance(nb)
	return r.Result
}

// runCells clears each cell, and runs it unless an earlier one has ended the run.
func (r *runner) runCells(ctx context.Context, in repl.Interpreter) {
	// Outputs name cells by their counts, so a check gives each the count that it had, and the rest later ones.
	count := 0
	for _, c := range r.Reports {
		count = max(count, c.savedCount)
	}
	stopped := false
	failedAsSaved := false // the saved run may have ended there
	for _, c := range r.Reports {
		if c.Cell.HasTag("skip-execution") {
			c.Status = statusSkipped
			continue
		}
		c.Cell.Clear()
		if strings.TrimSpace(c.Cell.Source) == "" {
			c.Status = statusSkipped
			continue
		}
		if ctx.Err() != nil || stopped || failedAsSaved && !c.hadRun() {
			continue
		}
		c.Count = c.savedCount
		if c.Count <= 0 {
			count++
			c.Count = count
		}
		c.Cell.Count = c.Count
		failure := r.runCell(ctx, in, c)
		switch {
		case failure == nil, c.Cell.HasTag("raises-exception"):
		case c.hadFailed():
			failedAsSaved = true
		default:
			c.Failure = failure
			stopped = !r.AllowErrors || c.Cell.Injected
		}
	}
}

// runCell executes one cell, and interrupts it if it puts out too much.
func (r *runner) runCell(ctx context.Context, in repl.Interpreter, c *Report) *repl.Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	tooMuch := frontend.TooMuchOutput("the cell has put out more than %d MiB", maxStored)
	out := &frontend.Cell{Batcher: &r.Batcher, Count: c.Count}
	out.Emit = func(o notebook.Output) {
		switch {
		case r.finished:
		case r.Stdout != nil:
			r.print(o)
		case o.Bundle.Volatile:
			c.markVolatile(o.Bundle.Text)
		case c.record.Elsewhere(o):
			for _, other := range r.Reports {
				other.record.Add(o)
			}
		case !c.record.Fits(o, maxStored):
			c.record.Size = maxStored
			cancel(tooMuch)
		default:
			c.record.Add(o)
		}
	}
	if c.hadControls() { // their function's outputs were saved as one
		out.OnInteract = func(p *frontend.Panel, first repl.Run) {
			p.Fill(out.Batcher, rich.Caption(p.Controls), out.Emit, first)
		}
	}
	failure := out.Execute(ctx, in, c.Cell.Source, recorder{out, r, c})
	if errors.Is(context.Cause(ctx), tooMuch) {
		failure = frontend.Refusal(tooMuch)
	}
	r.Locked(func() {
		c.Status = statusOK
		if failure != nil {
			out.Emit(frontend.ErrorOutput(failure))
			c.fail(failure)
		}
	})
	return failure
}

// print writes o as a terminal would show it.
func (r *runner) print(o notebook.Output) {
	w, text := r.Stdout, o.Plain()
	switch o.Type {
	case notebook.Clear:
		return
	case notebook.Stream:
	case notebook.Error:
		text += "\n"
	default:
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	if o.IsError() {
		w = r.Stderr
	}
	fmt.Fprint(w, text)
}

// finish gives each cell and its report the outputs. The batcher's lock is held.
func (r *runner) finish() {
	r.finished = true
	for _, c := range r.Reports {
		c.Cell.Outputs = c.record.All()
		for _, o := range c.Cell.Outputs {
			c.Outputs = append(c.Outputs, textOutput{notebook.Kind(o.Type, o.Name), o.Plain()})
		}
	}
}
