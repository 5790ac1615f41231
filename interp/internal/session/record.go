package session

// This file passes the runtime's events on to the output of the latest cell, if that records them.

import (
	"encoding/json"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
)

// A Recording is an Output that may keep a record of what the runtime does.
type Recording interface {
	Recorder() (binding.Recorder, bool)
}

var _ binding.Recorder = host{}

func (h host) recorder() (binding.Recorder, bool) {
	if out, ok := h.out().(Recording); ok {
		return out.Recorder()
	}
	return nil, false
}

func (h host) UsedDevice(name string, modelVersion int) {
	if w, ok := h.recorder(); ok {
		w.UsedDevice(name, modelVersion)
	}
}

func (h host) Finished(profile, report json.Marshaler) {
	if w, ok := h.recorder(); ok {
		w.Finished(profile, report)
	}
}

func (h host) Diagnosed(d *diag.Diagnostic, text string, caught bool) {
	if w, ok := h.recorder(); ok {
		w.Diagnosed(d, text, caught)
	}
}

func (h host) Unrepeatable() {
	if w, ok := h.recorder(); ok {
		w.Unrepeatable()
	}
}
