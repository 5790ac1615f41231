package session

import (
	"encoding/json"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
)

// A Witnessed is an Output that may keep a record of what the runtime does.
type Witnessed interface {
	Witness() (binding.Witness, bool)
}

var _ binding.Witness = host{}

func (h host) witness() (binding.Witness, bool) {
	if out, ok := h.out().(Witnessed); ok {
		return out.Witness()
	}
	return nil, false
}

func (h host) UsedDevice(name string, modelVersion int) {
	if w, ok := h.witness(); ok {
		w.UsedDevice(name, modelVersion)
	}
}

func (h host) Finished(profile, report json.Marshaler) {
	if w, ok := h.witness(); ok {
		w.Finished(profile, report)
	}
}

func (h host) Diagnosed(d *diag.Diagnostic, text string, caught bool) {
	if w, ok := h.witness(); ok {
		w.Diagnosed(d, text, caught)
	}
}
