package binding

import (
	"encoding/json"

	"lanebook/internal/diag"
)

// A Recorder is a Host, or an output behind one, that keeps a record of what the runtime does.
// The runtime may be locked during a call.
type Recorder interface {
	// UsedDevice is called for each new queue.
	UsedDevice(name string, modelVersion int)

	// Finished is called when a queue's command has ended. profile is nil for a kernel that was only
	// compiled, and report unless it is a kernel for an FPGA. Neither may be used after the call.
	Finished(profile, report json.Marshaler)

	// Diagnosed is called for each warning, and for each error that sim.Record catches.
	Diagnosed(d *diag.Diagnostic, text string, caught bool)

	// Unrepeatable is called when the running cell is given a live measurement.
	Unrepeatable()
}
