// Package repl declares how an interpreter and a front end meet.
//
// A front end gives an [Interpreter] one [Cell] at a time, with a [Frontend] for its output, and gets back a
// [Failure] or nil. Either side may offer more, which the other finds by a type assertion: an interpreter can be a
// [Completer] or an [Inspector], and a front end a [Pager] or a [Screen].
//
// Package interp is the interpreter. Package jupyter has the front ends, and exports these types as aliases,
// so their fields and methods are public.
package repl

import (
	"context"
	"io"

	"lanebook/internal/diag"
	"lanebook/internal/rich"
)

// An Interpreter evaluates the cells of one notebook, one at a time.
type Interpreter interface {
	// Execute runs a cell and returns nil if it succeeded.
	// Cancelling ctx interrupts the cell.
	Execute(ctx context.Context, cell Cell, out Frontend) *Failure

	// IsComplete says whether a console should run code or ask for another line,
	// and in that case how to indent it.
	IsComplete(code string) (status Completeness, indent string)
}

// A Cell is code to execute.
type Cell struct {
	Code  string
	Count int // the number in its prompt
}

// A Failure is the error that ended a cell.
type Failure struct {
	Name      string   // the diagnostic's code
	Message   string   // one line
	Traceback []string // the lines that the user sees

	Diagnostic *diag.Diagnostic // from which those were made; may be nil
}

// Completeness is the answer to an is_complete_request.
type Completeness string

// The values of Completeness.
const (
	Complete   Completeness = "complete"
	Incomplete Completeness = "incomplete"
	Invalid    Completeness = "invalid"
)

// A Completer is an [Interpreter] that completes names.
type Completer interface {
	// Complete returns what may take the place of code[start:end]. All offsets are in bytes.
	Complete(code string, cursor int) (matches []Match, start, end int)
}

// A Match is one completion.
type Match struct {
	Text      string
	Kind      string // such as "function", for which the front end may have an icon
	Signature string
}

// An Inspector is an [Interpreter] that describes names.
type Inspector interface {
	// Inspect describes what is at a byte offset of code.
	Inspect(code string, cursor int) (description rich.Bundle, found bool)
}

// A Frontend takes a cell's output, and keeps it in the order of the calls.
// It is safe for concurrent use, also after the cell has ended.
type Frontend interface {
	Stdout() io.Writer
	Stderr() io.Writer

	// Display shows something while the cell runs.
	Display(rich.Bundle)

	// Result shows the value of the cell's last expression.
	Result(rich.Bundle)

	// Input asks the user for a line. It returns io.EOF if the front end cannot ask.
	Input(ctx context.Context, prompt string) (string, error)
}

// A Pager is a [Frontend] that can show help apart from a cell's output.
type Pager interface {
	Page(rich.Bundle)
}

// A Screen is a [Frontend] that can change what it has shown.
type Screen interface {
	Frontend

	// Pane shows b: as a new output if first is set, and otherwise in place of the one with that id, in any cell.
	Pane(id string, b rich.Bundle, first bool)

	// Clear removes the cell's outputs.
	Clear()

	// Progress shows a progress bar that is never saved, or with nil removes it.
	Progress(*rich.Progress)

	// Interact shows controls, and under them the output of first. Whenever the user changes one,
	// it replaces that with the output of again, which it calls between cells with the value of each.
	// If nobody could change them, it does nothing and returns false.
	Interact(controls []rich.Control, first Run, again Rerun) bool
}

// A Run runs the user's code with its output going to a front end.
type Run = func(Frontend) *Failure

// A Rerun is a [Run] that can be interrupted, and that takes the values of some controls.
type Rerun = func(context.Context, []int, Frontend) *Failure
