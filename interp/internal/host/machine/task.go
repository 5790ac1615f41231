package machine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
)

// This file starts and stops the goroutines of a cell or a program. Go cannot stop a goroutine from outside, so
// each one polls its task at every call, loop iteration and wait, and leaves by a panic that the user's recover
// does not see.

// A Task is one run of a cell or program, with the goroutines that it starts.
type Task struct {
	m       *Machine
	ctx     context.Context
	cancel  context.CancelCauseFunc
	stopped atomic.Bool

	mu       sync.Mutex
	ended    bool
	goPanic  *diag.Diagnostic // the first panic of a goroutine
	waitsAt  diag.Pos         // the latest wait of the task's own goroutine
	panicked chan struct{}    // closed once goPanic is set
	alive    int              // its goroutines, its own included
	exited   chan struct{}    // closed when none is, if anyone waits for that
}

// Begin starts a task, which becomes the current one.
func (m *Machine) Begin() *Task {
	t := &Task{m: m, panicked: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(context.Background())
	m.task.Store(t)
	return t
}

// Current returns the latest task.
func (m *Machine) Current() *Task { return m.task.Load() }

// Context returns a context that is cancelled when t is stopped.
func (t *Task) Context() context.Context { return t.ctx }

// ErrInterrupted is the cause with which the user stops a task.
var ErrInterrupted = errors.New("interrupted")

// An Exit is a call of os.Exit.
type Exit struct {
	At     diag.Pos
	Status int
}

func (e *Exit) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// Stop makes every goroutine of t leave at its next call, loop iteration or wait.
// The first cause is the task's outcome.
func (t *Task) Stop(cause error) {
	t.cancel(cause)
	t.stopped.Store(true)
}

// count adds to the number of t's goroutines.
func (t *Task) count(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.alive += n
	if t.alive == 0 && t.exited != nil {
		close(t.exited)
		t.exited = nil
	}
}

// Exited returns a channel that is closed once t has no goroutine left.
// After Stop, only one that is in a call of compiled code can take long to leave.
func (t *Task) Exited() <-chan struct{} {
	t.mu.Lock()
	if t.exited == nil {
		t.exited = make(chan struct{})
	}
	exited := t.exited
	t.mu.Unlock()
	t.count(0)
	return exited
}

// Start calls main on a new goroutine. The channel then gives nil, ErrInterrupted, an *Exit or a *diag.Diagnostic.
func (t *Task) Start(main func(*Frame)) <-chan error {
	done := make(chan error, 1)
	t.count(1)
	go func() {
		defer t.count(-1)
		done <- t.run(main)
	}()
	return done
}

// run calls main as the task's own goroutine, and returns the task's outcome.
func (t *Task) run(main func(*Frame)) error {
	t.m.activity.add(1)
	finished := make(chan struct{})
	go t.watchForDeadlock(finished)
	err := t.guard(func(f *Frame) {
		f.goroutine = &goroutine{main: true}
		main(f)
	})
	close(finished)
	t.m.activity.add(-1)
	t.mu.Lock()
	t.ended = true
	goPanic := t.goPanic
	t.mu.Unlock()
	if spent := t.m.Meter.Spent(); spent != nil { // whatever has caught it since
		err = spent
	} else if cause := context.Cause(t.ctx); cause != nil {
		err = cause
	}
	if goPanic != nil && !errors.Is(err, goPanic) {
		t.m.ReportPanic(goPanic)
	}
	return err
}

// guard calls fn as the bottom of a goroutine, and returns what ended it early.
func (t *Task) guard(fn func(*Frame)) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	cause := try(func() { fn(&Frame{task: t}) })
	if cause == nil {
		return nil
	}
	return outcome(cause)
}

// outcome turns a panic value into the outcome of a task.
func outcome(cause any) error {
	switch cause := cause.(type) {
	case binding.Interrupted:
		return ErrInterrupted
	case goexit:
		return nil
	case *diag.Diagnostic:
		return cause
	}
	return asPanic(cause).Diagnostic()
}

// Abort stops the current task with a panic value.
func (m *Machine) Abort(cause any) {
	if err := outcome(cause); err != nil && !errors.Is(err, ErrInterrupted) {
		m.Current().Stop(err)
	}
}

// Go calls fn on a new goroutine of f's task, and then after, unless that is nil.
func (f *Frame) Go(fn func(*Frame), after func()) {
	t := f.task
	t.m.activity.add(1)
	t.count(1)
	go func() {
		defer t.count(-1)
		defer t.m.activity.add(-1)
		bottom := &Frame{task: t, goroutine: new(goroutine)}
		t.goroutine(func(*Frame) { fn(bottom) })
		bottom.setUnwinding(false)
		if after != nil {
			t.goroutine(func(*Frame) { after() })
		}
	}()
}

// AsGoroutine returns fn as the whole life of a goroutine that compiled code starts. It does nothing once t has
// been stopped.
func (t *Task) AsGoroutine(fn func()) func() {
	return func() {
		t.count(1)
		defer t.count(-1)
		t.goroutine(func(f *Frame) {
			f.Poll()
			f.Invoke(fn)
		})
	}
}

// goroutine calls fn as the whole life of a goroutine, whose failure must not end the process.
// A diagnostic stops the running task at once. A panic stops it at its next wait, and is otherwise only reported.
func (t *Task) goroutine(fn func(*Frame)) {
	d, failed := errors.AsType[*diag.Diagnostic](t.guard(fn))
	if !failed {
		return
	}
	now := t.m.Current()
	now.mu.Lock()
	defer now.mu.Unlock()
	switch {
	case t.m.ReportPanic == nil, d.Code != diag.Panic && !now.ended:
		now.Stop(d)
	case now.ended:
		t.m.ReportPanic(d)
	case now.goPanic == nil:
		now.goPanic = d
		close(now.panicked)
	}
}

// Poll leaves the function if its task has been stopped.
func (f *Frame) Poll() {
	if f.task.stopped.Load() {
		panic(binding.Interrupted{})
	}
}

// Exit ends the task as os.Exit ends a program.
func (f *Frame) Exit(status int) {
	f.task.Stop(&Exit{f.Pos(), status})
	panic(binding.Interrupted{})
}
