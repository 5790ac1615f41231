package jupyter

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"lanebook/internal/diag"
	"lanebook/jupyter/internal/notebook"
)

// A cellFrontend is a *frontend, or something that adds to one.
type cellFrontend interface {
	Frontend
	prompt() int
	end()
}

// runCell executes code, and has passed on all of its output when it returns.
func runCell(ctx context.Context, in Interpreter, code string, out cellFrontend) (failure *Failure) {
	if len(code) > maxCell {
		return refusal(diag.Errorf(diag.Pos{}, diag.Budget, "the cell has %d bytes, and the limit is %s", len(code), mebibytes(maxCell)).
			Help("keep large data in a file, and read it from there"))
	}
	defer out.end()
	if fault := protect(func() { failure = in.Execute(ctx, Cell{Code: code, Count: out.prompt()}, out) }); fault != nil {
		return fault
	}
	return failure
}

// protect calls f, and describes the fault if f does not return.
// A fault of ours should cost the user a cell, and not every value in the notebook.
func protect(f func()) *Failure {
	fault := make(chan *Failure)
	go func() {
		returned := false
		defer func() {
			if returned {
				fault <- nil
				return
			}
			message := fmt.Sprintf("a fault in lanebook itself, and not in your code: %v", recover())
			trace := strings.Split(strings.TrimSpace("error[internal]: "+message+"\n"+string(debug.Stack())), "\n")
			fault <- &Failure{Name: "internal", Message: message, Traceback: trace}
		}()
		f()
		returned = true
	}()
	return <-fault
}

// refusal describes why a request was not carried out.
func refusal(err error) *Failure {
	d := diag.Errorf(diag.Pos{}, diag.Unsupported, "%v", err)
	errors.As(err, &d)
	text := d.Render(func(diag.Pos) string { return "" })
	return &Failure{Name: string(d.Code), Message: d.Message, Traceback: strings.Split(text, "\n"), Diagnostic: d}
}

// traceback returns what the user sees, which is never nothing.
func traceback(f *Failure) []string {
	if len(f.Traceback) == 0 {
		return []string{fmt.Sprintf("error[%s]: %s", f.Name, f.Message)}
	}
	return f.Traceback
}

func failureText(f *Failure) string { return strings.Join(traceback(f), "\n") }

func failureContent(f *Failure) *errorContent { return &errorContent{f.Name, f.Message, traceback(f)} }

func failureOutput(f *Failure) notebook.Output {
	return notebook.Output{Type: notebook.Error, Name: f.Name, Text: f.Message, Traceback: traceback(f)}
}
