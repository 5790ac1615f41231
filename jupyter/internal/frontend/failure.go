package frontend

// This file makes the failures that do not come from the interpreter, and turns any failure into an output.

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"lanebook/internal/diag"
	"lanebook/internal/repl"
	"lanebook/jupyter/internal/notebook"
)

// Protect returns what f does, or describes the fault if f panics or ends its goroutine.
// A fault of ours should cost the user a cell, and not every value in the notebook.
func Protect(f func() *repl.Failure) *repl.Failure {
	ended := make(chan *repl.Failure)
	go func() {
		returned := false
		defer func() {
			if returned {
				return
			}
			message := fmt.Sprintf("a fault in lanebook itself, and not in your code: %v", recover())
			trace := strings.TrimSpace(fmt.Sprintf("error[internal]: %s\n%s", message, debug.Stack()))
			ended <- &repl.Failure{Name: "internal", Message: message, Traceback: strings.Split(trace, "\n")}
		}()
		ended <- f()
		returned = true
	}()
	return <-ended
}

// Refusal describes why a request was not carried out.
func Refusal(err error) *repl.Failure {
	d := diag.Errorf(diag.Pos{}, diag.Unsupported, "%v", err)
	errors.As(err, &d)
	text := d.Render(func(diag.Pos) string { return "" })
	return &repl.Failure{Name: string(d.Code), Message: d.Message, Traceback: strings.Split(text, "\n"), Diagnostic: d}
}

// TooMuchInput returns the error for a cell or a message that is over its limit.
func TooMuchInput(format string, args ...any) error {
	return diag.Errorf(diag.Pos{}, diag.Budget, format, args...).Help("keep large data in a file, and read it from there")
}

// TooMuchOutput returns the error for output that is over a limit in bytes. The format takes that in MiB.
func TooMuchOutput(format string, limit int) error {
	return diag.Errorf(diag.Pos{}, diag.Budget, format, limit>>20).Help("print less, or write to a file")
}

// ErrorOutput returns f as an output, whose traceback is never empty.
func ErrorOutput(f *repl.Failure) notebook.Output {
	o := notebook.Output{Type: notebook.Error, Name: f.Name, Text: f.Message, Traceback: f.Traceback}
	if len(f.Traceback) == 0 {
		o.Traceback = []string{fmt.Sprintf("error[%s]: %s", f.Name, f.Message)}
	}
	return o
}
