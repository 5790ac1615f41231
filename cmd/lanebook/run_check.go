package main

import (
	"fmt"
	"strings"

	"lanebook/jupyter"
)

// showDifferences prints what --check has found in the notebook that r names, and notes it in r.
func (c console) showDifferences(nb *jupyter.Notebook, r *report) {
	all, cause := nb.Differences()
	for _, d := range all {
		fmt.Fprintf(c.stderr, "%s: %s differs (- saved, + now)\n  | %s\n",
			r.File, nb.Place(d.Index), firstLine(nb.Source(d.Index)))
		for line := range strings.Lines(d.Text) {
			fmt.Fprint(c.stderr, "  ", line)
		}
		fmt.Fprintln(c.stderr)
	}
	switch {
	case len(all) > 0:
		count := "1 cell differs"
		if len(all) > 1 {
			count = fmt.Sprint(len(all), " cells differ")
		}
		r.Error = count + ". " + cause
		if r.Status == statusOK {
			r.Status = statusDiffers
		}
		fmt.Fprintf(c.stderr, "lanebook: %s: %s\nTo save the new outputs, run it with --in-place.\n", r.File, r.Error)
	case r.Status == statusOK:
		fmt.Fprintf(c.stdout, "%s: the outputs are as saved\n", r.File)
	}
}

// firstLine returns the start of a cell, by which a reader can find it.
func firstLine(source string) string {
	const most = 100
	line, _, more := strings.Cut(strings.TrimSpace(source), "\n")
	if runes := []rune(strings.TrimSpace(line)); more || len(runes) > most {
		return string(runes[:min(len(runes), most)]) + " ..."
	}
	return line
}
