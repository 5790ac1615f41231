package jupyter

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanebook/internal/diag"
	"lanebook/internal/rich"
	"lanebook/internal/textfile"
	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/runner/page"
)

// maxStored bounds the output that Run keeps of one cell.
const maxStored = 64 << 20

// A Notebook is the content of an .ipynb file, or of a Go file with cell marks.
type Notebook struct {
	path string // absolute
	file *notebook.Notebook

	injected *notebook.Cell // by SetParameters

	// Of the last run:
	ledgers []*ledger
	models  map[string]int
	cause   string // of its differences
}

// otherKernel matches the usual names of other languages' kernels.
var otherKernel = regexp.MustCompile(`python|^(ir|bash|julia.*)$`)

// ErrProgram says that a Go file has no cell marks.
var ErrProgram = errors.New("it has no // %% cell marks")

// ReadNotebook reads a notebook whose cells are Go. A file whose name ends in .go is in jupytext's percent format.
func ReadNotebook(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parse := notebook.Parse
	if strings.EqualFold(filepath.Ext(path), ".go") {
		parse = parsePercent
	}
	file, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if l := file.Language(); l != "" && !strings.EqualFold(l, language) && !strings.EqualFold(l, "golang") {
		return nil, fmt.Errorf("%s: the notebook's metadata says that it is in %s, and lanebook runs Go", path, l)
	}
	if kernel := file.Kernel(); file.Language() == "" && otherKernel.MatchString(kernel) {
		return nil, fmt.Errorf("%s: the notebook's metadata says that it is for the kernel %s, and lanebook runs Go", path, kernel)
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	file.Describe("kernelspec", map[string]string{"name": kernelName, "display_name": displayName, "language": language})
	file.Describe("language_info", languageInfo())
	return &Notebook{path: path, file: file}, nil
}

func parsePercent(data []byte) (*notebook.Notebook, error) {
	src, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if marks, headed := notebook.IsPercent(src); !marks && !headed {
		return nil, ErrProgram
	}
	return notebook.ParsePercent(src)
}

// IsNotebook reports whether Go source is better run as a notebook than as a program:
// it has a notebook's header, or it has cell marks and is no whole file with a func main.
func IsNotebook(src []byte) bool {
	marks, headed := notebook.IsPercent(src)
	if headed || !marks {
		return headed
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	return err != nil || !slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
		fn, ok := d.(*ast.FuncDecl)
		return ok && fn.Recv == nil && fn.Name.Name == "main"
	})
}

// Place names the cell at an index for a person: by its number, and its line in a Go file.
func (nb *Notebook) Place(index int) string {
	if line := nb.file.Cells[index].Line; line > 0 {
		return fmt.Sprintf("cell %d (line %d)", index+1, line)
	}
	return fmt.Sprint("cell ", index+1)
}

// Source returns the text of the cell at an index.
func (nb *Notebook) Source(index int) string { return nb.file.Cells[index].Source }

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
	r := &runner{RunOptions: opts, records: map[*notebook.Cell]*record{}, models: map[string]int{}, firstUse: map[string]int{}}
	nb.ledgers, nb.models, nb.cause = nil, r.models, ""
	count, stopped, stumbled := 0, false, false
	for i, cell := range nb.file.Cells {
		if cell.Type == notebook.Code {
			l := newLedger(i, cell)
			if nb.ledgers = append(nb.ledgers, l); opts.Check {
				l.past.outputs, l.past.count = cell.Saved()
				count = max(count, l.past.count)
			}
		}
	}
	for _, l := range nb.ledgers {
		cell := nb.file.Cells[l.Cell-1]
		if cell.HasTag("skip-execution") {
			l.Status = cellSkipped
			continue
		}
		cell.Clear()
		if strings.TrimSpace(cell.Source) == "" {
			l.Status = cellSkipped
			continue
		}
		if ctx.Err() != nil || stopped || stumbled && !l.past.ran() {
			continue
		}
		// Outputs name cells by their counts, so a check gives each the count that it had.
		if l.Count = l.past.count; l.Count <= 0 {
			count++
			l.Count = count
		}
		cell.Count = l.Count
		switch f := r.run(ctx, in, cell, l); {
		case f == nil, cell.HasTag("raises-exception"):
		case l.past.failed():
			stumbled = true // the saved run may have ended here
		default:
			failed = append(failed, CellError{l.Cell - 1, cell == nb.injected, *f})
			stopped = !opts.AllowErrors || cell == nb.injected
		}
	}
	r.finish()
	for _, l := range nb.ledgers {
		for _, o := range nb.file.Cells[l.Cell-1].Outputs {
			l.Outputs = append(l.Outputs, textOf(o))
		}
	}
	if opts.Check {
		nb.compare(r)
	}
	nb.setProvenance(opts.Version)
	return failed
}

// A runner gathers the outputs of one run. The batcher's lock guards the rest.
type runner struct {
	RunOptions
	batcher
	records  map[*notebook.Cell]*record
	models   map[string]int
	firstUse map[string]int // the number of the cell that first made a queue for a device
	finished bool           // goroutines may still print, but nothing more is taken
}

func (r *runner) run(ctx context.Context, in Interpreter, cell *notebook.Cell, l *ledger) *Failure {
	rec := new(record)
	r.locked(func() { r.records[cell] = rec })
	ctx, cancel := context.WithCancelCause(ctx)
	tooMuch := diag.Errorf(diag.Pos{}, diag.Budget, "the cell has put out more than %s", mebibytes(maxStored)).
		Help("print less, or write to a file")
	out := &frontend{batcher: &r.batcher, count: cell.Count, emit: func(o notebook.Output) {
		switch {
		case r.finished:
		case r.Stdout != nil:
			r.print(o)
		case o.Bundle.Volatile:
			l.past.excuse(o.Bundle.Text)
		case o.Type == notebook.Update && !rec.has(o.ID):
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
	if l.past.hadControls() { // their function's outputs were saved as one
		out.interact = func(p *panel, first func(Frontend) *Failure) {
			p.fill(&r.batcher, nil, rich.Caption(p.controls), out.emit, first)
		}
	}
	failure := runCell(ctx, in, cell.Source, witness{out, r, l})
	if errors.Is(context.Cause(ctx), tooMuch) {
		failure = refusal(tooMuch)
	}
	if failure != nil {
		out.show(failureOutput(failure))
	}
	r.locked(func() { l.end(failure) })
	return failure
}

func (r *runner) print(o notebook.Output) {
	switch {
	case o.Type == notebook.Clear:
	case o.Type == notebook.Error:
		fmt.Fprintln(r.Stderr, strings.Join(o.Traceback, "\n"))
	case o.Type != notebook.Stream:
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

// Percent returns the notebook as Go with cell marks, in jupytext's percent format. That has no outputs.
func (nb *Notebook) Percent() ([]byte, error) { return nb.file.Percent() }

// HTML returns the notebook, with the outputs of its last Run, as a page that needs no other file.
// Its charts are live if echarts is the ECharts library, and still if that is empty.
func (nb *Notebook) HTML(echarts []byte) ([]byte, error) {
	opts := page.Options{Name: strings.TrimSuffix(filepath.Base(nb.path), filepath.Ext(nb.path)), ECharts: echarts}
	if nb.ledgers != nil {
		opts.Footer = nb.provenance().String()
	}
	if folder, err := os.OpenRoot(filepath.Dir(nb.path)); err == nil {
		defer folder.Close()
		opts.Files = folder.FS()
	}
	return page.Render(nb.file, opts)
}
