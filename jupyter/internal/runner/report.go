package runner

// This file keeps what `lanebook run --json` says of each cell. docs/reference/command.md describes the JSON.

import (
	"cmp"
	"encoding/json"

	"lanebook/internal/diag"
	"lanebook/internal/repl"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
)

// maxListed bounds each list of a report, so that a loop of launches cannot fill the memory.
const maxListed = 1000

// A Report says how one code cell fared.
type Report struct {
	Number      int               `json:"cell"` // among all cells, from 1
	ID          string            `json:"id"`
	Count       int               `json:"execution_count"`
	Metadata    json.RawMessage   `json:"metadata"`
	Status      string            `json:"status"`
	Diagnostics []diagnostic      `json:"diagnostics"`
	Commands    int               `json:"commands"`
	Profiles    []json.RawMessage `json:"profiles"`
	Reports     []json.RawMessage `json:"reports"`
	Omitted     int               `json:"omitted"` // from the three lists above, for lack of room
	Outputs     []textOutput      `json:"outputs"`
	Difference  string            `json:"difference"`

	Cell    *notebook.Cell `json:"-"`
	Failure *repl.Failure  `json:"-"` // nil unless the cell failed, and was not expected to

	record frontend.Record

	// What the cell was saved with. Only a check reads it.
	saved      []notebook.Saved
	savedCount int

	unrepeatable bool // it has been given a live measurement, so a check passes it over
}

// The values of a report's Status.
const (
	statusOK      = "ok"
	statusError   = "error"
	statusSkipped = "skipped"
	statusNotRun  = "not-run"
)

type diagnostic struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	note
	Notes  []note `json:"notes"`
	Remedy string `json:"remedy"`
	Caught bool   `json:"caught"`
	Text   string `json:"text"`
}

type note struct {
	Message string `json:"message"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
}

type textOutput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// newReport returns the report of a cell that has not run. Its lists are not nil, so that JSON has no null for them.
func newReport(number int, cell *notebook.Cell, check bool) *Report {
	c := &Report{
		Number:      number,
		ID:          cell.ID(),
		Metadata:    cell.Metadata(),
		Status:      statusNotRun,
		Diagnostics: []diagnostic{},
		Profiles:    []json.RawMessage{},
		Reports:     []json.RawMessage{},
		Outputs:     []textOutput{},
		Cell:        cell,
	}
	if check {
		c.saved, c.savedCount = cell.Saved()
	}
	return c
}

// addDiagnostic lists d, which the user saw as text.
func (c *Report) addDiagnostic(d *diag.Diagnostic, text string, caught bool) {
	at := note{d.Message, d.File, d.Line, d.Column}
	entry := diagnostic{"error", string(d.Code), at, []note{}, d.Remedy, caught, text}
	if d.Warning {
		entry.Severity = "warning"
	}
	for _, n := range d.Notes {
		entry.Notes = append(entry.Notes, note{n.Message, n.File, n.Line, n.Column})
	}
	c.Diagnostics = append(c.Diagnostics, entry)
}

// fail notes the error that ended the cell, for which there is always room.
func (c *Report) fail(f *repl.Failure) {
	c.Status = statusError
	d := cmp.Or(f.Diagnostic, &diag.Diagnostic{Code: diag.Code(f.Name), Message: f.Message})
	c.addDiagnostic(d, frontend.ErrorOutput(f).Plain(), false)
}

// addJSON appends the JSON of v to one of c's lists, if there is any and there is room.
func (c *Report) addJSON(list *[]json.RawMessage, v json.Marshaler) {
	if v == nil {
		return
	}
	if len(*list) < maxListed {
		if data, err := v.MarshalJSON(); err == nil {
			*list = append(*list, data)
			return
		}
	}
	c.Omitted++
}

// A recorder is the front end of a cell under [Run]. The interpreter also tells it what the simulator does,
// through the interface of package binding that has its three methods.
type recorder struct {
	*frontend.Cell
	run    *runner
	report *Report
}

// whileRunning calls f under the batcher's lock, unless the run has ended.
func (r recorder) whileRunning(f func()) {
	r.Locked(func() {
		if !r.run.finished {
			f()
		}
	})
}

func (r recorder) UsedDevice(name string, modelVersion int) {
	r.whileRunning(func() {
		r.run.Models[name] = modelVersion
		r.run.firstUse[name] = cmp.Or(r.run.firstUse[name], r.report.Number)
	})
}

func (r recorder) Finished(profile, report json.Marshaler) {
	if c := r.report; r.run.Profiles {
		r.whileRunning(func() {
			c.Commands++
			c.addJSON(&c.Profiles, profile)
			c.addJSON(&c.Reports, report)
		})
	}
}

func (r recorder) Diagnosed(d *diag.Diagnostic, text string, caught bool) {
	r.whileRunning(func() {
		if len(r.report.Diagnostics) < maxListed {
			r.report.addDiagnostic(d, text, caught)
		} else {
			r.report.Omitted++
		}
	})
}

func (r recorder) Unrepeatable() { r.whileRunning(func() { r.report.unrepeatable = true }) }
