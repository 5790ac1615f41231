// Package rich defines rich output, which every stage may make and only the front ends read.
//
// A [Bundle] is one output, and [Table] makes one. A [Pane] names an output that can be replaced. A [Control] and a
// [Progress] describe what a live front end can show besides.
package rich

// A Bundle is one output in several forms, of which a front end shows the richest that it can.
// Text is always set; an empty form is absent.
type Bundle struct {
	Text     string
	HTML     string
	Markdown string
	PNG      []byte

	// Volatile marks what is for the moment alone, such as a reading of the clock.
	// `lanebook run` neither saves nor checks it.
	Volatile bool

	// Live marks a measurement of real hardware. `lanebook run` saves it, and never checks it.
	Live bool
}
