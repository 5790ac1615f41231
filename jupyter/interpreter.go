package jupyter

// This file exports the types by which an interpreter meets this package. They are declared in a package of their
// own, so that an interpreter need not import this one. Each comment repeats the declaration, for go doc.

import "lanebook/internal/repl"

// An Interpreter evaluates the cells of one notebook, one at a time. It may also be a [Completer] or an [Inspector].
//
//	type Interpreter interface {
//		// Execute runs a cell and returns nil if it succeeded. Cancelling ctx interrupts the cell.
//		Execute(ctx context.Context, cell Cell, out Frontend) *Failure
//
//		// IsComplete says whether a console should run code or ask for another line,
//		// and in that case how to indent it.
//		IsComplete(code string) (status Completeness, indent string)
//	}
type Interpreter = repl.Interpreter

// A Cell is code to execute.
//
//	type Cell struct {
//		Code  string
//		Count int // the number in its prompt
//	}
type Cell = repl.Cell

// A Failure is the error that ended a cell.
//
//	type Failure struct {
//		Name       string           // the diagnostic's code
//		Message    string           // one line
//		Traceback  []string         // the lines that the user sees
//		Diagnostic *diag.Diagnostic // from which those were made; may be nil
//	}
type Failure = repl.Failure

// Completeness is a string that says whether a console should run the code that has been typed.
type Completeness = repl.Completeness

// The values of [Completeness].
const (
	Complete   = repl.Complete   // "complete": run it
	Incomplete = repl.Incomplete // "incomplete": ask for another line
	Invalid    = repl.Invalid    // "invalid": no further line could mend it
)

// A Completer is an [Interpreter] that completes names.
//
//	type Completer interface {
//		// Complete returns what may take the place of code[start:end]. All offsets are in bytes.
//		Complete(code string, cursor int) (matches []Match, start, end int)
//	}
type Completer = repl.Completer

// A Match is one completion.
//
//	type Match struct {
//		Text      string
//		Kind      string // such as "function", for which the front end may have an icon
//		Signature string
//	}
type Match = repl.Match

// An Inspector is an [Interpreter] that describes names.
//
//	type Inspector interface {
//		// Inspect describes what is at a byte offset of code.
//		Inspect(code string, cursor int) (description rich.Bundle, found bool)
//	}
type Inspector = repl.Inspector

// A Frontend takes a cell's output, and keeps it in the order of the calls.
// It is safe for concurrent use, also after the cell has ended.
// Those that [Kernel] and [Notebook] give to an interpreter are also a [Pager] and a [Screen].
//
//	type Frontend interface {
//		Stdout() io.Writer
//		Stderr() io.Writer
//
//		// Display shows something while the cell runs.
//		Display(rich.Bundle)
//
//		// Result shows the value of the cell's last expression.
//		Result(rich.Bundle)
//
//		// Input asks the user for a line. It returns io.EOF if the front end cannot ask.
//		Input(ctx context.Context, prompt string) (string, error)
//	}
type Frontend = repl.Frontend

// A Pager is a [Frontend] that can show help apart from a cell's output.
//
//	type Pager interface {
//		Page(rich.Bundle)
//	}
type Pager = repl.Pager

// A Screen is a [Frontend] that can change what it has shown.
//
//	type Screen interface {
//		Frontend
//
//		// Pane shows b: as a new output if first is set, and otherwise in place of the one with that id, in any cell.
//		Pane(id string, b rich.Bundle, first bool)
//
//		// Clear removes the cell's outputs.
//		Clear()
//
//		// Progress shows a progress bar that is never saved, or with nil removes it.
//		Progress(*rich.Progress)
//
//		// Interact shows controls, and under them the output of first. Whenever the user changes one,
//		// it replaces that with the output of again, which it calls between cells with the value of each.
//		// If nobody could change them, it does nothing and returns false.
//		Interact(controls []rich.Control, first func(Frontend) *Failure,
//			again func(context.Context, []int, Frontend) *Failure) bool
//	}
type Screen = repl.Screen
