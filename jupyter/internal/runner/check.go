package runner

// This file compares a run with the outputs that a notebook was saved with. Each run also stores the versions that
// made its outputs, so that a later check can say whether a new version may explain a difference.

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lanebook/jupyter/internal/notebook"
	"lanebook/jupyter/internal/runner/compare"
)

// provenanceFormat is the version of the format of a provenance.
const provenanceFormat = 1

// A provenance is the part of a notebook's metadata that says what made its outputs.
type provenance struct {
	Format  int            `json:"format"`
	Version string         `json:"version"`
	Models  map[string]int `json:"models"`
}

// storeProvenance puts the versions of this run in nb, and in the footer if nb has any code.
func (r *runner) storeProvenance(nb *notebook.Notebook) {
	data, _ := json.Marshal(provenance{provenanceFormat, r.Version, r.Models}) // it has only text and integers
	nb.SetProvenance(data)
	if r.Reports == nil {
		return
	}
	r.Footer = "Run with lanebook " + r.Version + "."
	var models []string
	for _, name := range slices.Sorted(maps.Keys(r.Models)) {
		models = append(models, fmt.Sprintf("%s (model %d)", name, r.Models[name]))
	}
	if len(models) > 0 {
		r.Footer += " Its devices are simulated: " + strings.Join(models, ", ") + "."
	}
}

func (c *Report) hadRun() bool { return c.savedCount > 0 || len(c.saved) > 0 }

func (c *Report) hadFailed() bool {
	return slices.ContainsFunc(c.saved, func(o notebook.Saved) bool { return o.Type == notebook.Error })
}

func (c *Report) hadControls() bool { return slices.ContainsFunc(c.saved, notebook.Saved.IsWidget) }

// markVolatile leaves the first saved display with the given text out of the comparison.
// JupyterLab saves a page of help as one, wherever among the outputs it arrives.
func (c *Report) markVolatile(text string) {
	for i, o := range c.saved {
		if o.Type == notebook.Display && !o.Volatile && o.Text == text {
			c.saved[i].Volatile = true
			return
		}
	}
}

// check notes the differences of a run that has ended, and their likely cause.
func (r *runner) check(nb *notebook.Notebook) {
	last := 0 // the number of the last cell that differs
	for _, c := range r.Reports {
		if c.Status != statusNotRun && !c.unrepeatable {
			now, _ := c.Cell.Saved()
			c.Difference = compare.Outputs(c.saved, now)
		}
		if c.Difference != "" {
			last = c.Number
		}
	}
	if last > 0 {
		r.Cause = r.cause(nb, last)
	}
}

// cause says whether versions explain differences, of which the last is in the cell with the given number.
func (r *runner) cause(nb *notebook.Notebook, last int) string {
	var saved provenance
	err := json.Unmarshal(nb.Provenance(), &saved)
	switch {
	case !slices.ContainsFunc(r.Reports, (*Report).hadRun):
		return "The notebook was saved without outputs."
	case saved.Format > provenanceFormat:
		return "A later lanebook than this " + r.Version + " saved the notebook, which may explain that."
	case err != nil || saved.Version == "":
		return "The notebook does not say which versions made its outputs, so whether those explain that is not known."
	}
	var changes []string
	if saved.Version != r.Version {
		changes = append(changes, fmt.Sprintf("lanebook was %s and is now %s", saved.Version, r.Version))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Models)) {
		now := r.Models[name]
		if was, ok := saved.Models[name]; ok && was != now && r.firstUse[name] <= last {
			changes = append(changes, fmt.Sprintf("the model of %s was version %d and is now %d", name, was, now))
		}
	}
	if len(changes) > 0 {
		return "The versions may explain that: " + strings.Join(changes, "; ") + "."
	}
	return "The versions of lanebook and of its device models do not explain that. " +
		"Look for an edit, a changed file, or output that depends on the clock, goroutines or addresses."
}
