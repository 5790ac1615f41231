package jupyter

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
