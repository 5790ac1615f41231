package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"lanebook/internal/rich"
	"lanebook/interp"
	"lanebook/jupyter"
)

//go:embed testdata
var files embed.FS

// A notebook runs cells, and remembers the first failure.
type notebook struct {
	*interp.Notebook
	count int
	out   strings.Builder
	err   error
}

func (n *notebook) Stdout() io.Writer   { return &n.out }
func (n *notebook) Stderr() io.Writer   { return io.Discard }
func (n *notebook) Display(rich.Bundle) {}
func (n *notebook) Result(rich.Bundle)  {}

func (*notebook) Input(context.Context, string) (string, error) { return "", io.EOF }

// newNotebook returns a notebook that has run the cell in a file of testdata.
func newNotebook(file string) *notebook {
	n := &notebook{Notebook: interp.New()}
	code, err := files.ReadFile("testdata/" + file)
	if n.err = err; err == nil {
		n.run("%s", code)
	}
	return n
}

// run runs a cell, and returns the seconds that it took.
func (n *notebook) run(format string, args ...any) float64 {
	n.count++
	n.out.Reset()
	return timed(func() {
		if f := n.Execute(context.Background(), jupyter.Cell{Code: fmt.Sprintf(format, args...), Count: n.count}, n); f != nil && n.err == nil {
			n.err = errors.New(strings.Join(f.Traceback, "\n"))
		}
	})
}

// launches returns the seconds that each of count calls of a launching function takes.
func (n *notebook) launches(count int, launch string) []float64 {
	n.run("seconds(%d, %s)", count, launch)
	times := make([]float64, count)
	for i, line := range strings.Fields(n.out.String()) {
		if t, err := strconv.ParseFloat(line, 64); err != nil {
			n.err = errors.Join(n.err, err)
		} else if i < count {
			times[i] = t
		}
	}
	return times
}

func timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
