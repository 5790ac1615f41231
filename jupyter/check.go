package jupyter

// This file compares a run with the outputs that a notebook was saved with, and keeps the versions that made those.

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

func (p provenance) String() string {
	text := "Run with lanebook " + p.Version + "."
	var models []string
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		models = append(models, fmt.Sprintf("%s (model %d)", name, p.Models[name]))
	}
	if len(models) > 0 {
		text += " Its devices are simulated: " + strings.Join(models, ", ") + "."
	}
	return text
}

func (nb *Notebook) provenance() (p provenance) {
	if json.Unmarshal(nb.file.Section(notebook.Provenance), &p) != nil {
		return provenance{Format: p.Format}
	}
	return p
}

func (nb *Notebook) setProvenance(version string) {
	data, _ := json.Marshal(provenance{provenanceFormat, version, nb.models}) // it has only text and integers
	nb.file.SetSection(notebook.Provenance, data)
}

// A past is what a cell was saved with. Without Check it is empty.
type past struct {
	outputs []notebook.Saved
	count   int
}

func (p past) ran() bool { return p.count > 0 || len(p.outputs) > 0 }

func (p past) failed() bool {
	return slices.ContainsFunc(p.outputs, func(o notebook.Saved) bool { return o.Type == notebook.Error })
}

func (p past) hadControls() bool {
	return slices.ContainsFunc(p.outputs, func(o notebook.Saved) bool { return o.Forms[notebook.WidgetView] != "" })
}

// excuse marks a saved display as volatile. JupyterLab saves a page of help as one, wherever among the outputs it arrives.
func (p past) excuse(text string) {
	if i := slices.IndexFunc(p.outputs, func(o notebook.Saved) bool { return o.Type == notebook.Display && !o.Volatile && o.Text == text }); i >= 0 {
		p.outputs[i].Volatile = true
	}
}

// A Difference is a cell whose outputs are not those with which it was saved.
type Difference struct {
	Index int    // among all cells, from 0
	Text  string // lines for a person to read
}

// Differences returns those of the last Run, if that had the option Check.
// If there are any, cause says whether the versions of lanebook and of its device models explain them.
func (nb *Notebook) Differences() (all []Difference, cause string) {
	for _, l := range nb.ledgers {
		if l.Difference != "" {
			all = append(all, Difference{l.Cell - 1, l.Difference})
		}
	}
	return all, nb.cause
}

// compare notes the differences of a run that has ended.
func (nb *Notebook) compare(r *runner) {
	last, ran := 0, false
	for _, l := range nb.ledgers {
		ran = ran || l.past.ran()
		if cell := nb.file.Cells[l.Cell-1]; l.Status != cellNotRun {
			now, _ := cell.Saved()
			if l.Difference = compare.Outputs(l.past.outputs, now); l.Difference != "" {
				last = l.Cell
			}
		}
	}
	switch saved := nb.provenance(); {
	case last == 0:
	case !ran:
		nb.cause = "The notebook was saved without outputs."
	case saved.Format > provenanceFormat:
		nb.cause = "A later lanebook than this " + r.Version + " saved the notebook, which may explain that."
	case saved.Version == "":
		nb.cause = "The notebook does not say which versions made its outputs, so whether those explain that is not known."
	default:
		nb.cause = r.blame(saved, last)
	}
}

// blame says whether versions explain differences, of which the last is in the cell with the given number.
func (r *runner) blame(saved provenance, last int) string {
	var changes []string
	if saved.Version != r.Version {
		changes = append(changes, fmt.Sprintf("lanebook was %s and is now %s", saved.Version, r.Version))
	}
	for _, name := range slices.Sorted(maps.Keys(r.models)) {
		if was, ok := saved.Models[name]; ok && was != r.models[name] && r.firstUse[name] <= last {
			changes = append(changes, fmt.Sprintf("the model of %s was version %d and is now %d", name, was, r.models[name]))
		}
	}
	if len(changes) > 0 {
		return "The versions may explain that: " + strings.Join(changes, "; ") + "."
	}
	return "The versions of lanebook and of its device models do not explain that. " +
		"Look for an edit, a changed file, or output that depends on the clock, goroutines or addresses."
}
