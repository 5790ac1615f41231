package binding

import (
	"slices"

	"lanebook/internal/diag"
	"lanebook/internal/rich"
)

// An Exporter is a Host that lets launches leave the simulator.
type Exporter interface {
	// Exports returns what the command line asks for, or nil. Its answer never changes.
	Exports() *Exports

	// Display shows something at once.
	Display(rich.Bundle)

	// Unrepeatable says that the running cell has been given a live measurement, which may be in any of its outputs.
	Unrepeatable()
}

// Exports says what is to be done with launches that have no option for it, and records what was.
// The runtime uses it under its lock.
type Exports struct {
	Dir     string   // in which each gets a folder, if any
	Limit   int      // of the folders
	Measure bool     // on this machine's card
	Names   []string // of the launches that are meant, or nil for all

	Seen       []string // the distinct names of all launches
	Folders    []string // that have been written
	Refusals   []*diag.Diagnostic
	Beyond     int // launches that were meant, and came after the limit was reached
	Unfinished int // launches that wait for the rest of their pipes' kernels
}

// Means reports whether a launch with the given name is one that e is about.
func (e *Exports) Means(name string) bool { return e.Names == nil || slices.Contains(e.Names, name) }
