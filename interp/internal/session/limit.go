package session

// This file applies a session's limits to its input and output, and lets the caller change its budgets.

import (
	"io"
	"strings"

	"lanebook/internal/binding"
	"lanebook/internal/budget"
	"lanebook/internal/diag"
	"lanebook/internal/rich"
)

// Limits say what a session's code may do, and how much of it.
type Limits struct {
	Restricted bool
	Budgets    budget.Limits
	Exports    *binding.Exports // what the command line wants of launches, or nil
}

func (h host) Meter() *budget.Meter { return h.machine.Meter }
func (h host) Restricted() bool     { return h.machine.SingleThreaded }

func (h host) Exports() *binding.Exports { return h.exports }
func (h host) Display(b rich.Bundle)     { h.out().Display(b) }

// Refill gives the next cell its budgets.
func (s *Session) Refill() { s.machine.Meter.Refill() }

// Limit changes the budgets, and reports whether it could. Code that was compiled without any does not count its steps.
func (s *Session) Limit(budgets budget.Limits) bool {
	if s.machine.Meter != nil {
		s.machine.Meter.Limit(budgets)
	}
	return s.machine.Meter != nil
}

// Fresh reports whether no cell has been compiled.
func (s *Session) Fresh() bool { return s.epoch.Load() == 0 }

// Lock has the cell with the given Name lock what it defines, in the restricted mode.
func (s *Session) Lock(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checker.Lock(name)
}

const (
	outputBytes = 256 // what showing anything counts as, beside its contents
	pixelSteps  = 20  // for each byte of a picture, which takes far longer to draw than text
)

// chargeOutput charges for showing b, and ends the cell if it cannot.
func (s *Session) chargeOutput(b rich.Bundle) rich.Bundle {
	s.machine.Meter.Spend(budget.Output, int64(outputBytes+len(b.Text)+len(b.HTML)+len(b.Markdown)+len(b.PNG)))
	s.machine.Meter.Spend(budget.HostSteps, pixelSteps*int64(len(b.PNG)))
	return b
}

func (h host) Warn(d *diag.Diagnostic) {
	if h.Meter().Take(budget.Output, int64(outputBytes+len(d.Message))) {
		h.out().Warn(d)
	}
}

// Stdin is empty in the restricted mode, where nobody is there to type.
func (h host) Stdin() io.Reader {
	if h.Restricted() {
		return strings.NewReader("")
	}
	return h.out().Stdin()
}

func (h host) Stderr() io.Writer { return meteredWriter{h.out().Stderr(), h.Meter()} }

// A meteredWriter drops what is beyond the budget. The cell ends at its next charge.
type meteredWriter struct {
	io.Writer
	meter *budget.Meter
}

func (w meteredWriter) Write(b []byte) (int, error) {
	if !w.meter.Take(budget.Output, int64(len(b))) {
		return 0, io.ErrShortWrite
	}
	return w.Writer.Write(b)
}
