package jupyter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lanebook/internal/diag"
	"lanebook/jupyter/internal/nbformat"
	"lanebook/jupyter/internal/page"
)

// maxStored bounds the output that Run keeps of one cell.
const maxStored = 64 << 20

// A Notebook is the content of an .ipynb file.
type Notebook struct {
	path string // absolute
	file *nbformat.Notebook

	// Of the last run:
	ledgers []*ledger
	models  map[string]int
}

// ReadNotebook reads a notebook whose cells are Go.
func ReadNotebook(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := nbformat.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if l := file.Language(); l != "" && !strings.EqualFold(l, language) && !strings.EqualFold(l, "golang") {
		return nil, fmt.Errorf("%s: the notebook's metadata says that it is in %s, and lanebook runs Go", path, l)
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return &Notebook{path: path, file: file}, nil
}

// RunOptions are the options of [Notebook.Run].
type RunOptions struct {
	// If Stdout and Stderr are set, outputs are printed there as text, and not stored.
	Stdout, Stderr io.Writer

	// AllowErrors runs the cells after one that fails.
	AllowErrors bool

	// Profiles keeps the profiles and reports of all commands, for [Notebook.Cells].
	Profiles bool
}

// A CellError is the failure of one of a notebook's cells.
type CellError struct {
	Index int // among all cells, from 0
	Failure
}

// Run executes the code cells in order, and replaces their outputs. It returns the cells that
// failed. Cells after the first of those, or after ctx is cancelled, are left without outputs.
//
// As in nbconvert, a cell tagged skip-execution is left alone, and one tagged raises-exception may fail.
func (nb *Notebook) Run(ctx context.Context, in Interpreter, opts RunOptions) (failed []CellError) {
	nb.file.Describe("kernelspec", map[string]string{"name": kernelName, "display_name": displayName, "language": language})
	nb.file.Describe("language_info", languageInfo())
	r := &runner{RunOptions: opts, records: map[*nbformat.Cell]*record{}, models: map[string]int{}}
	nb.ledgers, nb.models = nil, r.models
	count := 0
	for i, cell := range nb.file.Cells {
		if cell.Type != nbformat.Code {
			continue
		}
		l := newLedger(i, cell)
		nb.ledgers = append(nb.ledgers, l)
		if cell.HasTag("skip-execution") {
			l.Status = cellSkipped
			continue
		}
		cell.Clear()
		if strings.TrimSpace(cell.Source) == "" {
			l.Status = cellSkipped
			continue
		}
		if ctx.Err() != nil || len(failed) > 0 && !opts.AllowErrors {
			continue
		}
		count++
		cell.Count, l.Count = count, count
		if f := r.run(ctx, in, cell, l); f != nil && !cell.HasTag("raises-exception") {
			failed = append(failed, CellError{i, *f})
		}
	}
	r.finish()
	for _, l := range nb.ledgers {
		for _, o := range nb.file.Cells[l.Cell-1].Outputs {
			l.Outputs = append(l.Outputs, textOf(o))
		}
	}
	return failed
}

// A runner gathers the outputs of one run. The batcher's lock guards the rest.
type runner struct {
	RunOptions
	batcher
	records  map[*nbformat.Cell]*record
	models   map[string]int
	finished bool // goroutines may still print, but nothing more is taken
}

func (r *runner) run(ctx context.Context, in Interpreter, cell *nbformat.Cell, l *ledger) *Failure {
	rec := new(record)
	r.locked(func() { r.records[cell] = rec })
	ctx, cancel := context.WithCancelCause(ctx)
	tooMuch := diag.Errorf(diag.Pos{}, diag.Budget, "the cell has put out more than %s", mebibytes(maxStored)).
		Help("print less, or write to a file")
	out := &frontend{batcher: &r.batcher, count: cell.Count, emit: func(o nbformat.Output) {
		switch {
		case r.finished:
		case r.Stdout != nil:
			r.print(o)
		case o.Type == nbformat.Update && !rec.has(o.ID):
			for _, other := range r.records {
				other.add(o)
			}
		case !rec.fits(o, maxStored):
			rec.size = maxStored
			cancel(tooMuch)
		default:
			rec.add(o)
		}
	}}
	failure := runCell(ctx, in, cell.Source, witness{out, r, l})
	if errors.Is(context.Cause(ctx), tooMuch) {
		failure = refusal(tooMuch)
	}
	if failure != nil {
		out.show(failure.output())
	}
	r.locked(func() { l.end(failure) })
	return failure
}

func (r *runner) print(o nbformat.Output) {
	switch {
	case o.Type == nbformat.Clear:
	case o.Type == nbformat.Error:
		fmt.Fprintln(r.Stderr, strings.Join(o.Traceback, "\n"))
	case o.Type != nbformat.Stream:
		fmt.Fprintln(r.Stdout, strings.TrimSuffix(o.Bundle.Text, "\n"))
	case o.Name == "stderr":
		fmt.Fprint(r.Stderr, o.Text)
	default:
		fmt.Fprint(r.Stdout, o.Text)
	}
}

func (r *runner) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.send()
	r.finished = true
	for cell, rec := range r.records {
		cell.Outputs = rec.all()
	}
}

// IPYNB returns the notebook as an .ipynb file.
func (nb *Notebook) IPYNB() []byte { return nb.file.Bytes() }

// HTML returns the notebook, with the outputs of its last Run, as a page that needs no other file.
// Its charts are live if echarts is the ECharts library, and still if that is empty.
func (nb *Notebook) HTML(echarts []byte) ([]byte, error) {
	opts := page.Options{Name: strings.TrimSuffix(filepath.Base(nb.path), filepath.Ext(nb.path)), ECharts: echarts}
	if folder, err := os.OpenRoot(filepath.Dir(nb.path)); err == nil {
		defer folder.Close()
		opts.Files = folder.FS()
	}
	return page.Render(nb.file, opts)
}
