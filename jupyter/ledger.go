package jupyter

// This file keeps what `lanebook run --json` says of each cell.

import (
	"cmp"
	"encoding/json"
	"strings"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/jupyter/internal/notebook"
)

// maxListed bounds each list of a ledger, so that a loop of launches cannot fill the memory.
const maxListed = 1000

// A ledger is the account of one code cell. docs/reference/command.md describes its JSON.
type ledger struct {
	Cell        int               `json:"cell"`
	ID          string            `json:"id"`
	Count       int               `json:"execution_count"`
	Metadata    json.RawMessage   `json:"metadata"`
	Status      string            `json:"status"`
	Diagnostics []diagnostic      `json:"diagnostics"`
	Commands    int               `json:"commands"`
	Profiles    []json.RawMessage `json:"profiles"`
	Reports     []json.RawMessage `json:"reports"`
	Omitted     int               `json:"omitted"`
	Outputs     []textOutput      `json:"outputs"`
	Difference  string            `json:"difference"`

	past past
}

// The values of a ledger's Status.
const (
	cellOK      = "ok"
	cellError   = "error"
	cellSkipped = "skipped"
	cellNotRun  = "not-run"
)

type diagnostic struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	place
	Notes  []place `json:"notes"`
	Remedy string  `json:"remedy"`
	Caught bool    `json:"caught"`
	Text   string  `json:"text"`
}

type place struct {
	Message string `json:"message"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
}

type textOutput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func newLedger(index int, cell *notebook.Cell) *ledger {
	return &ledger{
		Cell: index + 1, ID: cell.ID(), Metadata: cell.Metadata(), Status: cellNotRun,
		Diagnostics: []diagnostic{}, Profiles: []json.RawMessage{}, Reports: []json.RawMessage{}, Outputs: []textOutput{},
	}
}

func describe(d *diag.Diagnostic, text string, caught bool) diagnostic {
	out := diagnostic{"error", string(d.Code), place{d.Message, d.File, d.Line, d.Column}, []place{}, d.Remedy, caught, text}
	if d.Warning {
		out.Severity = "warning"
	}
	for _, n := range d.Notes {
		out.Notes = append(out.Notes, place{n.Message, n.File, n.Line, n.Column})
	}
	return out
}

// end notes how the cell ended. There is always room for its error.
func (l *ledger) end(f *Failure) {
	if l.Status = cellOK; f == nil {
		return
	}
	d := f.Diagnostic
	if d == nil {
		d = diag.Errorf(diag.Pos{}, diag.Code(f.Name), "%s", f.Message)
	}
	l.Status, l.Diagnostics = cellError, append(l.Diagnostics, describe(d, failureText(f), false))
}

// list adds the JSON of v, if there is any and there is room.
func (l *ledger) list(to *[]json.RawMessage, v json.Marshaler) {
	if v == nil {
		return
	}
	if len(*to) < maxListed {
		if data, err := v.MarshalJSON(); err == nil {
			*to = append(*to, data)
			return
		}
	}
	l.Omitted++
}

// textOf returns an output as a terminal would show it, and a word for its kind.
func textOf(o notebook.Output) textOutput {
	switch o.Type {
	case notebook.Stream:
		return textOutput{o.Name, o.Text}
	case notebook.Error:
		return textOutput{"error", strings.Join(o.Traceback, "\n")}
	case notebook.Result:
		return textOutput{"result", o.Bundle.Text}
	}
	return textOutput{"display", o.Bundle.Text}
}

// A witness is the front end of a cell under [Notebook.Run].
type witness struct {
	*frontend
	runner *runner
	ledger *ledger
}

var _ binding.Witness = witness{}

// note calls do under the lock, unless the run has ended.
func (w witness) note(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.runner.finished {
		do()
	}
}

func (w witness) UsedDevice(name string, modelVersion int) {
	w.note(func() {
		w.runner.models[name], w.runner.firstUse[name] = modelVersion, cmp.Or(w.runner.firstUse[name], w.ledger.Cell)
	})
}

func (w witness) Finished(profile, report json.Marshaler) {
	if l := w.ledger; w.runner.Profiles {
		w.note(func() {
			l.Commands++
			l.list(&l.Profiles, profile)
			l.list(&l.Reports, report)
		})
	}
}

func (w witness) Diagnosed(d *diag.Diagnostic, text string, caught bool) {
	w.note(func() {
		if l := w.ledger; len(l.Diagnostics) < maxListed {
			l.Diagnostics = append(l.Diagnostics, describe(d, text, caught))
		} else {
			l.Omitted++
		}
	})
}

// Cells returns a JSON list that says how each code cell fared in the last Run.
func (nb *Notebook) Cells() (json.RawMessage, error) {
	return json.Marshal(append([]*ledger{}, nb.ledgers...))
}

// Models returns the version of the model of each device for which the last Run made a queue.
func (nb *Notebook) Models() map[string]int { return nb.models }
