// Package budget counts what a cell uses, and ends one that uses too much.
//
// [Limits] says how much of each [Kind] a cell may use, and a [Meter] counts down from that. The interpreter and the
// runtime charge their work to it, and the first charge that does not fit ends the cell.
// Nothing here reads a clock or asks the collector, so a cell ends at the same point on every machine.
package budget

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"lanebook/internal/diag"
)

// A Kind is something that is counted.
type Kind int

// The kinds. Memory is counted as it is allocated, and never given back.
const (
	Steps      Kind = iota // of kernels, copies and launches
	Memory                 // bytes of USM and buffers
	HostSteps              // of host code
	HostMemory             // bytes
	Output                 // bytes that are shown or written to files
	kinds
)

func names() []string { return []string{"steps", "memory", "host-steps", "host-memory", "output"} }

func (k Kind) String() string { return names()[k] }

// Limits holds how much of each kind a cell may use. Zero is no limit.
type Limits [kinds]int64

// Defaults returns the limits of the restricted mode.
func Defaults() Limits {
	return Limits{Steps: 1e9, Memory: 512 << 20, HostSteps: 100e6, HostMemory: 1 << 30, Output: 8 << 20}
}

// most is the largest limit. A sum of it and any one charge fits an int64.
const most = 1 << 60

// Set changes the limits that a list such as "steps=2e9,memory=64MiB" names.
func (l *Limits) Set(list string) error {
	if list == "" {
		return nil
	}
	for item := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(item, "=")
		k := slices.Index(names(), strings.TrimSpace(name))
		if k < 0 {
			return fmt.Errorf("there is no budget %q: the budgets are %s", name, strings.Join(names(), ", "))
		}
		n, ok := amount(strings.TrimSpace(text))
		if !ok {
			return fmt.Errorf("the budget %s is %q, and must be a whole number above 0, such as 5000, 2e9 or 64MiB",
				Kind(k), text)
		}
		l[k] = n
	}
	return nil
}

// amount parses a whole number above 0, which may have a binary unit.
func amount(text string) (int64, bool) {
	unit := 1.0
	for i, suffix := range []string{"KiB", "MiB", "GiB"} {
		if number, ok := strings.CutSuffix(text, suffix); ok {
			text, unit = number, float64(int64(1)<<(10*(i+1)))
			break
		}
	}
	n, err := strconv.ParseFloat(text, 64)
	n *= unit
	return int64(n), err == nil && n >= 1 && n <= most && n == math.Trunc(n)
}

// A Meter counts for one notebook, a cell at a time. It is safe for concurrent use.
// A nil Meter has no limits.
//
// Once one budget is spent every charge fails, so that no deferred call can carry on.
type Meter struct {
	limits [kinds]atomic.Int64
	left   [kinds]atomic.Int64
	spent  atomic.Pointer[diag.Diagnostic]
}

// New returns a meter with full budgets, or nil if there are no limits.
func New(limits Limits) *Meter {
	if limits == (Limits{}) {
		return nil
	}
	m := new(Meter)
	m.Limit(limits)
	m.Refill()
	return m
}

// Limit changes the limits. The running cell keeps no more than they allow.
func (m *Meter) Limit(limits Limits) {
	for k, n := range limits {
		n = cmp.Or(n, most)
		m.limits[k].Store(n)
		m.left[k].Store(min(n, m.left[k].Load()))
	}
}

// Within returns l, lowered to a ceiling where that has a limit.
func (l Limits) Within(ceiling Limits) Limits {
	for k, n := range ceiling {
		if n > 0 {
			l[k] = min(cmp.Or(l[k], n), n)
		}
	}
	return l
}

// Refill begins a cell.
func (m *Meter) Refill() {
	if m == nil {
		return
	}
	for k := range kinds {
		m.left[k].Store(m.limits[k].Load())
	}
	m.spent.Store(nil)
}

// Left returns how much of a budget remains.
func (m *Meter) Left(k Kind) int64 {
	if m == nil {
		return most
	}
	return max(0, m.left[k].Load())
}

// Take charges n to a budget, and reports whether the cell may go on.
func (m *Meter) Take(k Kind, n int64) bool {
	return m == nil || m.take(k, n)
}

func (m *Meter) take(k Kind, n int64) bool {
	if m.spent.Load() != nil {
		return false
	}
	left := m.left[k].Add(-min(max(n, 0), 2*most))
	if left < 0 {
		m.exhaust(k)
	}
	return left >= 0
}

// Spend is Take for code that may panic with a diagnostic.
func (m *Meter) Spend(k Kind, n int64) {
	if !m.Take(k, n) {
		panic(m.Spent())
	}
}

// Spent returns the error that ends the cell, or nil. It is a copy, since every goroutine of the cell gets one,
// and is without a position until one is given to [Meter.Place].
func (m *Meter) Spent() *diag.Diagnostic {
	if m == nil {
		return nil
	}
	return clone(m.spent.Load())
}

// Place keeps d as the error that ends the cell, if it is the first copy of that to have a position.
func (m *Meter) Place(d *diag.Diagnostic) {
	if m == nil {
		return
	}
	if old := m.spent.Load(); old != nil && old.File == "" && d.Code == old.Code && d.Message == old.Message {
		m.spent.CompareAndSwap(old, clone(d))
	}
}

func clone(d *diag.Diagnostic) *diag.Diagnostic {
	if d == nil {
		return nil
	}
	own := *d
	own.Notes = slices.Clone(d.Notes)
	return &own
}

// exhaust makes a kind's error the one that ends the cell, unless there is one already.
func (m *Meter) exhaust(k Kind) {
	words := [kinds]struct{ unit, remedy string }{
		Steps:  {"simulated steps", "look for a kernel's loop that never ends, or launch less work"},
		Memory: {"bytes of USM and buffers", "allocate less, and outside loops: what is freed still counts"},
		HostSteps: {"host steps",
			"look for a loop or a recursion that never ends, and leave work on large arrays to a kernel"},
		HostMemory: {"bytes of host memory", "allocate less, and outside loops: what is collected still counts"},
		Output:     {"bytes of output", "print, show and write less"},
	}[k]
	d := diag.Errorf(diag.Pos{}, diag.Budget, "the cell needs more than its %d %s", m.limits[k].Load(), words.unit).
		Help("%s; --budget or the notebook's %%budget sets this limit, as %s=N", words.remedy, k)
	m.spent.CompareAndSwap(nil, d)
}

// Times returns a*b for a charge, without overflow. A negative factor gives 0.
func Times(a, b int64) int64 {
	switch {
	case a <= 0 || b <= 0:
		return 0
	case a > 2*most/b:
		return 2 * most
	}
	return a * b
}
