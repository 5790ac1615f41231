package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"lanebook/internal/atomicfile"
	"lanebook/internal/textfile"
	"lanebook/interp"
	"lanebook/jupyter"
)

func (c console) run(args []string) (status int, err error) {
	flags := newFlags("run")
	output := flags.StringP("output", "o", "", "")
	allowErrors := flags.Bool("allow-errors", false, "")
	path, err := parse(flags, args, ".go or .ipynb file")
	if err != nil {
		return 0, err
	}

	// The first Ctrl-C interrupts the user's code, and a second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)

	switch ext := extension(path); {
	case ext == ".ipynb":
		status, err = c.runNotebook(ctx, path, *output, *allowErrors)
	case ext != ".go":
		err = badCall("%s is neither a .go nor an .ipynb file", path)
	case flags.NFlag() > 0:
		err = badCall("-o and --allow-errors are for notebooks, and %s is a program", path)
	default:
		status, err = c.runProgram(ctx, path)
	}
	if ctx.Err() != nil {
		status = exitInterrupted
	}
	return status, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func (c console) runProgram(ctx context.Context, path string) (status int, err error) {
	src, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	if src, err = textfile.Decode(src); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return interp.RunProgram(ctx, path, src, c.stdin, c.stdout, c.stderr), nil
}

func (c console) runNotebook(ctx context.Context, path, output string, allowErrors bool) (status int, err error) {
	opts := jupyter.RunOptions{AllowErrors: allowErrors}
	if output == "" {
		opts.Stdout, opts.Stderr = c.stdout, c.stderr
	} else if output, err = checkOutput(output); err != nil {
		return 0, err
	}
	nb, err := jupyter.ReadNotebook(path)
	if err != nil {
		return 0, err
	}
	// Cells see the notebook's folder, as they do in Jupyter.
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return 0, err
	}
	for _, f := range nb.Run(ctx, interp.New(), opts) {
		status = exitUserError
		if output != "" {
			fmt.Fprintln(c.stderr, strings.Join(f.Traceback, "\n"))
		}
		fmt.Fprintf(c.stderr, "lanebook: %s: cell %d failed\n", path, f.Index+1)
	}
	if output == "" {
		return status, nil
	}
	var data []byte
	if extension(output) == ".ipynb" {
		data = nb.IPYNB()
	} else if data, err = nb.HTML(installedECharts()); err != nil {
		return 0, err
	}
	return status, atomicfile.Write(output, data, 0o666)
}

// checkOutput finds the usual faults of an output path before a long run, and makes it absolute.
func checkOutput(path string) (string, error) {
	if ext := extension(path); ext != ".ipynb" && ext != ".html" {
		return "", badCall("the output %s must end in .ipynb or .html", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	return filepath.Abs(path)
}

// installedECharts returns the library that was installed with this binary, or else the user's, or nil.
func installedECharts() []byte {
	prefixes := []string{""}
	if self, err := os.Executable(); err == nil {
		prefixes = []string{filepath.Dir(filepath.Dir(self)), ""}
	}
	for _, prefix := range prefixes {
		if in, err := jupyter.NewInstallation(prefix); err == nil {
			if js := in.ECharts(); js != nil {
				return js
			}
		}
	}
	return nil
}
