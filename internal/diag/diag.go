// Package diag defines the one form in which lanebook tells users of a fault.
//
// A [Diagnostic] has a position, a [Code] from code.go, a message, notes of other places and a remedy.
// It is built in one expression, as Errorf(…).Note(…).Help(…), and [Diagnostic.Render] prints it with the source lines.
package diag

import (
	"fmt"
	"strings"
)

// Pos is a place in a cell or file.
type Pos struct {
	File   string // the name of the file, or of the cell, such as "cell[3]"
	Line   int    // the line, counted from 1
	Column int    // the column, counted in bytes from 1
}

// Cite returns p as FILE:LINE, the way that a message names a second place.
// It is not a String method, which every result that embeds a Pos would inherit.
func Cite(p Pos) string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// A Diagnostic is one fault in the user's code, with all that is known of its cause.
// Code that cannot return an error to the user's program panics with a *Diagnostic.
type Diagnostic struct {
	Pos
	Code    Code
	Message string // short, lower-case, in the user's names
	Warning bool
	Notes   []Note // the other places involved
	Remedy  string // what to do about it
}

// A Note is another place that a diagnostic involves.
type Note struct {
	Pos
	Message string
}

// Errorf returns an error diagnostic.
func Errorf(at Pos, code Code, format string, args ...any) *Diagnostic {
	return &Diagnostic{Pos: at, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning.
func Warnf(at Pos, code Code, format string, args ...any) *Diagnostic {
	d := Errorf(at, code, format, args...)
	d.Warning = true
	return d
}

// Note adds another place to d, and returns d.
func (d *Diagnostic) Note(at Pos, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{at, fmt.Sprintf(format, args...)})
	return d
}

// Help sets the remedy of d, and returns d.
func (d *Diagnostic) Help(format string, args ...any) *Diagnostic {
	d.Remedy = fmt.Sprintf(format, args...)
	return d
}

// Error returns the diagnostic's first line.
func (d *Diagnostic) Error() string {
	severity := "error"
	if d.Warning {
		severity = "warning"
	}
	head := fmt.Sprintf("%s[%s]: %s", severity, d.Code, d.Message)
	if d.File == "" {
		return head
	}
	return fmt.Sprintf("%s:%d:%d: %s", d.File, d.Line, d.Column, head)
}

// Render returns the whole diagnostic, without a final newline.
// line returns the source line at a position, or "" if it is not known.
func (d *Diagnostic) Render(line func(Pos) string) string {
	var b strings.Builder
	b.WriteString(d.Error())
	quote(&b, d.Pos, line(d.Pos))
	for _, n := range d.Notes {
		fmt.Fprintf(&b, "\n  %s: %s", Cite(n.Pos), n.Message)
		if Cite(n.Pos) != Cite(d.Pos) {
			quote(&b, n.Pos, line(n.Pos))
		}
	}
	if d.Remedy != "" {
		b.WriteString("\n  help: " + d.Remedy)
	}
	return b.String()
}

// quote writes text without its indentation, and a caret under the column of at.
func quote(b *strings.Builder, at Pos, text string) {
	code := strings.TrimLeft(text, " \t")
	if code == "" {
		return
	}
	fmt.Fprintf(b, "\n  %4d | %s", at.Line, strings.TrimRight(code, " \t\r"))
	before := at.Column - 1 - (len(text) - len(code))
	if before < 0 || before > len(code) {
		return
	}
	blank := func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}
	fmt.Fprintf(b, "\n       | %s^", strings.Map(blank, code[:before]))
}

// Mark is in each name that the user did not write, and cannot.
const Mark = "·"

// Spelled returns text as the user wrote it, without the marks of hidden names.
func Spelled(text string) string { return strings.ReplaceAll(text, Mark, "") }

// Catch, when deferred, ends a panic with a diagnostic, and stores that in *d. Any other panic goes on.
func Catch(d **Diagnostic) {
	switch r := recover().(type) {
	case nil:
	case *Diagnostic:
		*d = r
	default:
		panic(r)
	}
}
