package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"lanebook/internal/atomicfile"
	"lanebook/jupyter"
)

// This file runs one notebook in this process: it reads the file, sets its parameters, runs its cells in its folder,
// and then reports, checks or saves. Whatever could be refused is looked at before the run, which may be long.

// runNotebook runs one notebook in this process. With --json it prints the report and nothing else.
func (c *runCommand) runNotebook(ctx context.Context, path string) (status int, err error) {
	r := newReport(path)
	if !c.json {
		err = c.execute(ctx, r)
		return r.Status.exit(), err
	}
	quiet := *c
	quiet.stdout, quiet.stderr = io.Discard, io.Discard
	if err := quiet.execute(ctx, r); err != nil {
		r.Status, r.Error = statusRefused, err.Error()
	}
	return r.Status.exit(), r.write(c.stdout)
}

// execute runs the notebook that r names, and fills in r.
func (c *runCommand) execute(ctx context.Context, r *report) error {
	path, output := r.File, c.output
	if c.inPlace {
		output = path
	}
	nb, err := c.readNotebook(path)
	if err != nil {
		return err
	}
	if output != "" {
		output, err = checkOutput(output)
		if err != nil {
			return err
		}
	}
	if len(c.parameters) > 0 {
		if err := nb.SetParameters(c.parameters); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if c.noRun {
		return save(nb, output)
	}
	opts := jupyter.RunOptions{AllowErrors: c.allowErrors, Profiles: c.json, Check: c.check, Version: version}
	if output == "" && !c.json && !c.check {
		opts.Stdout, opts.Stderr = c.stdout, c.stderr
	}
	// Cells see the notebook's folder, as they do in Jupyter.
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	for _, f := range nb.Run(ctx, c.mode.New(), opts) {
		r.Status = statusFailed
		if f.Parameters && ctx.Err() == nil {
			return fmt.Errorf("%s: %s", path, f.Message)
		}
		if opts.Stderr == nil && !c.check {
			fmt.Fprintln(c.stderr, strings.Join(f.Traceback, "\n"))
		}
		fmt.Fprintf(c.stderr, "lanebook: %s: %s failed\n", path, nb.Place(f.Index))
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		r.timedOut(c.timeout)
		fmt.Fprintf(c.stderr, "lanebook: %s: %s\n", path, r.Error)
	case ctx.Err() != nil:
		r.Status, output = statusInterrupted, "" // an older output is worth more than a part of a new one
	case c.check:
		c.showDifferences(nb, r)
	}
	if c.json {
		r.Models = nb.Models()
		r.Cells, err = nb.Cells()
		if err != nil {
			return err
		}
	}
	if output == "" {
		return nil
	}
	return save(nb, output)
}

// readNotebook reads a file, unless it or its kind does not suit the options.
func (c *runCommand) readNotebook(path string) (*jupyter.Notebook, error) {
	ext := extension(path)
	if ext != ".ipynb" && ext != ".go" {
		return nil, badCall("%s is neither a .go nor an .ipynb file", path)
	}
	nb, err := jupyter.ReadNotebook(path)
	switch program := errors.Is(err, jupyter.ErrProgram); {
	case program && c.child:
		return nil, badCall("%w, so it is a program: run it by itself, and without --json", err)
	case program:
		return nil, badCall("%w, so it is a program, and %s is for notebooks", err, c.forNotebook)
	case err == nil && ext == ".go" && (c.check || c.inPlace):
		return nil, badCall("%s holds no outputs, so --check and --in-place need an .ipynb: make one with -o", path)
	}
	return nb, err
}

// save writes nb in the format that the extension of path names.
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
