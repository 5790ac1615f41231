package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// reportVersion is that of the format of --json, which docs/reference/command.md describes.
const reportVersion = 1

// A report says what became of one notebook.
type report struct {
	Version  int             `json:"version"`
	Lanebook string          `json:"lanebook"`
	File     string          `json:"file"`
	Status   runStatus       `json:"status"`
	Error    string          `json:"error"`
	Models   map[string]int  `json:"models"`
	Cells    json.RawMessage `json:"cells"`
}

type runStatus string

const (
	statusOK          runStatus = "ok"
	statusFailed      runStatus = "failed"
	statusDiffers     runStatus = "differs"
	statusTimeout     runStatus = "timeout"
	statusRefused     runStatus = "refused"
	statusCrashed     runStatus = "crashed"
	statusInterrupted runStatus = "interrupted"
)

// exit returns the exit status that goes with s.
func (s runStatus) exit() int {
	switch s {
	case statusOK:
		return exitOK
	case statusRefused, statusCrashed:
		return exitBadCall
	case statusInterrupted:
		return exitInterrupted
	}
	return exitUserError
}

func newReport(path string) *report {
	return &report{
		Version:  reportVersion,
		Lanebook: version,
		File:     path,
		Status:   statusOK,
		Models:   map[string]int{},
		Cells:    json.RawMessage("[]"),
	}
}

func (r *report) timedOut(limit time.Duration) {
	r.Status, r.Error = statusTimeout, fmt.Sprintf("it ran for longer than %v", limit)
}

// write prints r as one line.
func (r *report) write(w io.Writer) error { return json.NewEncoder(w).Encode(r) }
