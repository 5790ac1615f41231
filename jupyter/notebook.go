package jupyter

// This file exports notebooks as files. Package notebook reads and writes them, and package runner runs them.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/notebook/page"
	"lanebook/jupyter/internal/runner"
)

// A Notebook is the content of an .ipynb file, or of a Go file with cell marks.
type Notebook struct {
	file *notebook.Notebook
	last runner.Result
}

// ErrProgram says that a Go file has no cell marks.
var ErrProgram = notebook.ErrProgram

// ReadNotebook reads a notebook whose cells are Go. A file whose name ends in .go is in jupytext's percent format.
func ReadNotebook(path string) (*Notebook, error) {
	file, err := notebook.Read(path)
	if err != nil {
		return nil, err
	}
	return &Notebook{file: file}, nil
}

// IsNotebook reports whether Go source is better run as a notebook than as a program:
// it has a notebook's header, or it has cell marks and is no whole file with a func main.
func IsNotebook(src []byte) bool { return notebook.Detect(src) }

// Place names the cell at an index for a person: by its number, and its line in a Go file.
func (nb *Notebook) Place(index int) string {
	if line := nb.file.Cells[index].Line; line > 0 {
		return fmt.Sprintf("cell %d (line %d)", index+1, line)
	}
	return fmt.Sprint("cell ", index+1)
}

// Source returns the text of the cell at an index.
func (nb *Notebook) Source(index int) string { return nb.file.Cells[index].Source }

// SetParameters puts a cell that sets parameters after the one tagged parameters, or in place of an earlier such cell.
// Each setting is NAME=VALUE. Run finds out whether the names and values suit the notebook.
func (nb *Notebook) SetParameters(settings []string) error { return nb.file.SetParameters(settings) }

// RunOptions are the options of [Notebook.Run].
type RunOptions struct {
	// If Stdout and Stderr are set, outputs are printed there as text, and not stored.
	Stdout, Stderr io.Writer

	// AllowErrors runs the cells after one that fails.
	AllowErrors bool

	// Profiles keeps the profiles and reports of all commands, for [Notebook.Cells].
	Profiles bool

	// Check compares the outputs with the saved ones, for [Notebook.Differences]. Stdout must not be set.
	// A cell that was saved with an error may fail.
	Check bool

	// Version is lanebook's. It is stored in the notebook, with those of the device models.
	Version string
}

// A CellError is the failure of one of a notebook's cells.
type CellError struct {
	Index      int  // among all cells, from 0
	Parameters bool // it is the cell of SetParameters
	Failure
}

// Run executes the code cells in order, and replaces their outputs. It returns the cells that
// failed. Cells after the first of those, or after ctx is cancelled, are left without outputs.
//
// As in nbconvert, a cell tagged skip-execution is left alone, and one tagged raises-exception may fail.
func (nb *Notebook) Run(ctx context.Context, in Interpreter, opts RunOptions) (failed []CellError) {
	nb.last = runner.Run(ctx, nb.file, in, runner.Options(opts))
	for _, c := range nb.last.Reports {
		if c.Failure != nil {
			failed = append(failed, CellError{c.Number - 1, c.Cell.Injected, *c.Failure})
		}
	}
	return failed
}

// A Difference is a cell whose outputs are not those with which it was saved.
type Difference struct {
	Index int    // among all cells, from 0
	Text  string // lines for a person to read
}

// Differences returns those of the last Run, if that had the option Check.
// If there are any, cause says whether the versions of lanebook and of its device models explain them.
func (nb *Notebook) Differences() (all []Difference, cause string) {
	for _, c := range nb.last.Reports {
		if c.Difference != "" {
			all = append(all, Difference{c.Number - 1, c.Difference})
		}
	}
	return all, nb.last.Cause
}

// Cells returns a JSON list that says how each code cell fared in the last Run.
func (nb *Notebook) Cells() (json.RawMessage, error) {
	return json.Marshal(append([]*runner.Report{}, nb.last.Reports...))
}

// Models returns the version of the model of each device for which the last Run made a queue.
func (nb *Notebook) Models() map[string]int { return nb.last.Models }

// IPYNB returns the notebook as an .ipynb file.
func (nb *Notebook) IPYNB() []byte { return nb.file.Bytes() }

// Percent returns the notebook as Go with cell marks, in jupytext's percent format. That has no outputs.
func (nb *Notebook) Percent() ([]byte, error) { return nb.file.Percent() }

// HTML returns the notebook, with the outputs of its last Run, as a page that needs no other file.
// Its charts are live if echarts is the ECharts library, and still if that is empty.
func (nb *Notebook) HTML(echarts []byte) ([]byte, error) {
	return page.Render(nb.file, nb.last.Footer, echarts)
}
