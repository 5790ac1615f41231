package session

import (
	"encoding/json"

	"lanebook/internal/diag"
	"lanebook/internal/seam"
)

// A Witnessed is an Output that may keep a record of what the runtime does.
type Witnessed interface {
	Witness() (seam.Witness, bool)
}

var _ seam.Witness = host{}

func (h host) witness() (seam.Witness, bool) {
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
