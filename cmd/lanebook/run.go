package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"lanebook/internal/atomicfile"
	"lanebook/internal/textfile"
	"lanebook/jupyter"
)

// runOptions are the options of the run command.
type runOptions struct {
	output      string
	inPlace     bool
	allowErrors bool
	json        bool
	check       bool
	noRun       bool
	parameters  []string
	jobs        int
	timeout     time.Duration
	child       bool // this process runs one notebook for another

	given       []string // all options as they were typed, for children
	forNotebook string   // one of them that means nothing for a program
}

// parse adds o's flags to those of flags, and returns the files. Options may come before or after those.
func (o *runOptions) parse(flags *pflag.FlagSet, args []string) (paths []string, err error) {
	own := newFlags("run")
	own.StringVarP(&o.output, "output", "o", "", "")
	own.BoolVar(&o.inPlace, "in-place", false, "")
	own.BoolVar(&o.allowErrors, "allow-errors", false, "")
	own.BoolVar(&o.json, "json", false, "")
	own.BoolVar(&o.check, "check", false, "")
	own.BoolVar(&o.noRun, "no-run", false, "")
	own.StringArrayVarP(&o.parameters, "parameter", "p", nil, "")
	own.IntVarP(&o.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "")
	own.DurationVar(&o.timeout, "timeout", 0, "")
	own.BoolVar(&o.child, "child", false, "")
	flags.AddFlagSet(own)
	if err := oneDash(flags, args); err != nil {
		return nil, err
	}
	err = flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		if value == "" { // most often a shell variable that was never set
			return fmt.Errorf("--%s has an empty value", f.Name)
		}
		if o.given = append(o.given, "--"+f.Name+"="+value); own.Lookup(f.Name) != nil {
			o.forNotebook = "--" + f.Name
		}
		return flags.Set(f.Name, value)
	})
	o.noRun = o.noRun || extension(o.output) == ".go" // which holds no outputs
	switch paths = flags.Args(); {
	case err != nil:
		return nil, badCall("%w", err)
	case len(paths) == 0:
		return nil, badCall("run needs a .go or .ipynb file")
	case slices.ContainsFunc(o.parameters, func(p string) bool { return !strings.Contains(p, "=") }):
		return nil, badCall("-p takes NAME=VALUE, as one word")
	case o.noRun && o.output == "" && !o.inPlace:
		return nil, badCall("--no-run converts a notebook, and needs -o")
	case o.noRun && o.check:
		return nil, badCall("--check runs the notebook, which --no-run and an output in .go do not")
	case o.output != "" && len(paths) > 1:
		return nil, badCall("-o takes the outputs of one notebook, and there are %d: use --in-place", len(paths))
	case o.output != "" && o.inPlace:
		return nil, badCall("give -o or --in-place, and not both")
	case o.jobs < 1:
		return nil, badCall("--jobs must be at least 1")
	case o.timeout < 0:
		return nil, badCall("--timeout cannot be negative")
	}
	return paths, nil
}

func (c console) run(args []string) (status int, err error) {
	var o runOptions
	flags := newFlags("run")
	mode := modeFlags(flags)
	paths, err := o.parse(flags, args)
	if err == nil {
		c.mode, err = mode()
	}
	if err != nil {
		return 0, err
	}

	// The first Ctrl-C interrupts the user's code, and a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)

	switch path := paths[0]; {
	case o.child:
		status, err = c.runNotebook(obey(ctx, c.stdin), path, &o)
	case len(paths) > 1 || o.json:
		status, err = c.runMany(ctx, paths, &o)
	case extension(path) == ".go" && o.forNotebook == "" && !hasCells(path):
		status, err = c.runProgram(ctx, path)
	default:
		status, err = c.runNotebook(ctx, path, &o)
	}
	if ctx.Err() != nil {
		status = exitInterrupted
	}
	return status, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// hasCells reports whether a Go file is a notebook, and no program.
func hasCells(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // a pipe can be read only once
	}
	src, err := os.ReadFile(path)
	if err == nil {
		src, err = textfile.Decode(src)
	}
	return err == nil && jupyter.IsNotebook(src)
}

func (c console) runProgram(ctx context.Context, path string) (status int, err error) {
	src, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	if src, err = textfile.Decode(src); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return c.mode.RunProgram(ctx, path, src, c.stdin, c.stdout, c.stderr), nil
}

// runNotebook runs one notebook in this process. With --json it prints the report and nothing else.
func (c console) runNotebook(ctx context.Context, path string, o *runOptions) (status int, err error) {
	r := newReport(path)
	if !o.json {
		err = c.execute(ctx, r, o)
		return r.Status.exit(), err
	}
	if err := (console{c.stdin, io.Discard, io.Discard, c.mode}).execute(ctx, r, o); err != nil {
		r.Status, r.Error = statusRefused, err.Error()
	}
	return r.Status.exit(), r.write(c.stdout)
}

// execute runs the notebook that r names, and fills in r.
func (c console) execute(ctx context.Context, r *report, o *runOptions) (err error) {
	path, output := r.File, o.output
	if o.inPlace {
		output = path
	}
	nb, err := readNotebook(path, o)
	if err != nil {
		return err
	}
	if output != "" {
		if output, err = checkOutput(output); err != nil {
			return err
		}
	}
	if len(o.parameters) > 0 {
		if err := nb.SetParameters(o.parameters); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if o.noRun {
		return save(nb, output)
	}
	opts := jupyter.RunOptions{AllowErrors: o.allowErrors, Profiles: o.json, Check: o.check, Version: version}
	if output == "" && !o.json && !o.check {
		opts.Stdout, opts.Stderr = c.stdout, c.stderr
	}
	// Cells see the notebook's folder, as they do in Jupyter.
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	for _, f := range nb.Run(ctx, c.mode.New(), opts) {
		r.Status = statusFailed
		if f.Parameters && ctx.Err() == nil {
			return fmt.Errorf("%s: %s", path, f.Message)
		}
		if opts.Stderr == nil && !o.check {
			fmt.Fprintln(c.stderr, strings.Join(f.Traceback, "\n"))
		}
		fmt.Fprintf(c.stderr, "lanebook: %s: %s failed\n", path, nb.Place(f.Index))
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.timedOut(o.timeout)
		fmt.Fprintf(c.stderr, "lanebook: %s: %s\n", path, r.Error)
	case ctx.Err() != nil:
		r.Status, output = statusInterrupted, "" // an older output is worth more than a part of a new one
	case o.check:
		c.showDifferences(nb, r)
	}
	if o.json {
		r.Models = nb.Models()
		if r.Cells, err = nb.Cells(); err != nil {
			return err
		}
	}
	if output == "" {
		return nil
	}
	return save(nb, output)
}

func readNotebook(path string, o *runOptions) (*jupyter.Notebook, error) {
	ext := extension(path)
	if ext != ".ipynb" && ext != ".go" {
		return nil, badCall("%s is neither a .go nor an .ipynb file", path)
	}
	nb, err := jupyter.ReadNotebook(path)
	switch program := errors.Is(err, jupyter.ErrProgram); {
	case program && o.child:
		return nil, badCall("%w, so it is a program: run it by itself, and without --json", err)
	case program:
		return nil, badCall("%w, so it is a program, and %s is for notebooks", err, o.forNotebook)
	case err == nil && ext == ".go" && (o.check || o.inPlace):
		return nil, badCall("%s holds no outputs, so --check and --in-place need an .ipynb: make one with -o", path)
	}
	return nb, err
}

func save(nb *jupyter.Notebook, path string) (err error) {
	var data []byte
	switch extension(path) {
	case ".ipynb":
		data = nb.IPYNB()
	case ".go":
		data, err = nb.Percent()
	default:
		data, err = nb.HTML(installedECharts())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, data, 0o666)
}

// checkOutput finds the usual faults of an output path before a long run, and makes it absolute.
func checkOutput(path string) (string, error) {
	if ext := extension(path); ext != ".ipynb" && ext != ".html" && ext != ".go" {
		return "", badCall("the output %s must end in .ipynb, .html or .go", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", fmt.Errorf("cannot write %s: it is a folder", path)
	}
	return filepath.Abs(path)
}
