// Package machine runs lowered functions.
//
// A function is a list of registers and a flat body of labels, gotos and three-address arithmetic,
// which yaegi evaluates. Whatever yaegi gets wrong or cannot see (memory, calls, interfaces, closures,
// defer, goroutines) is an [Op]: a compiled function that works on the registers by their addresses.
// The body runs a sequence of ops, a step, with one statement.
//
// A func value of the user's is a real one, which compiled code can call.
package machine

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"lanebook/internal/binding"
	"lanebook/internal/budget"
	"lanebook/internal/diag"
	"lanebook/internal/hostmem"
)

// A Machine holds the state that all functions of one notebook share.
type Machine struct {
	// Stray is told of a goroutine's panic that ended no cell.
	// If it is nil, every such panic ends the running task, as it ends a compiled program.
	Stray func(*diag.Diagnostic)

	// Meter is charged for what functions do, if it is set before they are lowered.
	Meter *budget.Meter

	// Alone says that there is one goroutine and no timer, so that a wait which blocks never ends.
	Alone bool

	// Maps is held during each operation on a map, since Go ends the process when two meet.
	Maps sync.Mutex

	task     atomic.Pointer[Task]
	outside  atomic.Int64 // frames that wait for compiled code which may call back
	closures registry
	activity activity
	room     hostmem.Gauge
}

// New returns an idle machine.
func New() *Machine {
	m := new(Machine)
	m.Begin().ended = true
	return m
}

// MapLock implements [value.Keeper].
func (m *Machine) MapLock() *sync.Mutex { return &m.Maps }

// A Task is one run of a cell or program, with the goroutines that it starts.
type Task struct {
	m       *Machine
	ctx     context.Context
	cancel  context.CancelCauseFunc
	stopped atomic.Bool

	mu      sync.Mutex
	ended   bool
	orphan  *diag.Diagnostic // the first panic of a goroutine
	waitsAt diag.Pos         // the latest wait of the task's own goroutine
	lost    chan struct{}    // closed once orphan is set
	alive   int              // its goroutines, its own included
	gone    chan struct{}    // closed when none is, if anyone waits for that
}

// Begin starts a task, which becomes the current one.
func (m *Machine) Begin() *Task {
	t := &Task{m: m, lost: make(chan struct{})}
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
	if t.alive += n; t.alive == 0 && t.gone != nil {
		close(t.gone)
		t.gone = nil
	}
}

// Gone returns a channel that is closed once t has no goroutine left.
// After Stop, only one that is in a call of compiled code can take long to leave.
func (t *Task) Gone() <-chan struct{} {
	t.mu.Lock()
	if t.gone == nil {
		t.gone = make(chan struct{})
	}
	gone := t.gone
	t.mu.Unlock()
	t.count(0)
	return gone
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

func (t *Task) run(main func(*Frame)) error {
	t.m.activity.start()
	finished := make(chan struct{})
	go t.watchForDeadlock(finished)
	err := t.guard(func(f *Frame) {
		f.goroutine = &goroutine{main: true}
		main(f)
	})
	close(finished)
	t.m.activity.stop()
	t.mu.Lock()
	t.ended = true
	orphan := t.orphan
	t.mu.Unlock()
	if spent := t.m.Meter.Spent(); spent != nil { // whatever has caught it since
		err = spent
	} else if cause := context.Cause(t.ctx); cause != nil {
		err = cause
	}
	if orphan != nil && !errors.Is(err, orphan) {
		t.m.Stray(orphan)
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
	t.m.activity.start()
	t.count(1)
	go func() {
		defer t.count(-1)
		defer t.m.activity.stop()
		bottom := &Frame{task: t, goroutine: new(goroutine)}
		t.goroutine(func(*Frame) { fn(bottom) })
		bottom.setUnwinding(false)
		if after != nil {
			t.goroutine(func(*Frame) { after() })
		}
	}()
}

// Later returns fn as the whole life of a goroutine that compiled code starts. It does nothing once t has been stopped.
func (t *Task) Later(fn func()) func() {
	return func() {
		t.count(1)
		defer t.count(-1)
		t.goroutine(func(f *Frame) {
			f.Poll()
			f.Invoke(fn)
		})
	}
}

// goroutine calls fn as the whole life of a goroutine, whose panic must not end the process.
func (t *Task) goroutine(fn func(*Frame)) {
	d, failed := errors.AsType[*diag.Diagnostic](t.guard(fn))
	if !failed {
		return
	}
	now := t.m.Current()
	now.mu.Lock()
	defer now.mu.Unlock()
	switch {
	case t.m.Stray == nil, d.Code != diag.Panic && !now.ended:
		now.Stop(d)
	case now.ended:
		t.m.Stray(d)
	case now.orphan == nil:
		now.orphan = d
		close(now.lost)
	}
}

// Task returns the task that f belongs to.
func (f *Frame) Task() *Task { return f.task }

// Machine returns the machine that runs f.
func (f *Frame) Machine() *Machine { return f.task.m }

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
