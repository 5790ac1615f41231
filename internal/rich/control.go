package rich

import (
	"fmt"
	"strings"
)

// A Kind is a kind of control.
type Kind uint8

// The kinds. The zero Kind is none.
const (
	Slider Kind = iota + 1
	Dropdown
	Checkbox
)

// A Control lets the user choose one of Min, Min+Step, and so on up to Max.
// For a drop-down that is the index of an option, and for a check box 0 or 1.
type Control struct {
	Kind           Kind
	Label          string
	Min, Max, Step int
	Options        []string
	Value          int
}

// Allows reports whether v is one of c's values.
func (c Control) Allows(v int) bool { return c.Min <= v && v <= c.Max && (v-c.Min)%c.Step == 0 }

// Caption says how controls are set.
func Caption(controls []Control) string {
	var parts []string
	for _, c := range controls {
		value := fmt.Sprint(c.Value)
		switch c.Kind {
		case Dropdown:
			value = c.Options[c.Value]
		case Checkbox:
			value = fmt.Sprint(c.Value != 0)
		}
		parts = append(parts, c.Label+" = "+value)
	}
	return strings.Join(parts, ", ")
}

// An Input is a control with the user's variable that it sets. It is opaque, so that users can hold one.
type Input struct {
	control Control
	set     func(int)
}

// NewInput joins a control to the function that stores its value.
func NewInput(c Control, set func(int)) Input { return Input{c, set} }

// Control returns the control at its initial value.
func (in Input) Control() Control { return in.control }

// Set stores a value of the control in its variable.
func (in Input) Set(v int) { in.set(v) }

// Progress says how far a launch has got.
type Progress struct {
	What        string // such as `the kernel "sum"`
	Done, Total int    // work-groups; Total is 0 if it is not known
	Seconds     int    // for which it has run
}
