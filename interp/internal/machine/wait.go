package machine

import (
	"reflect"
	"sync/atomic"
	"time"

	"lanebook/internal/diag"
	"lanebook/internal/seam"
)

// A role says on what kind of goroutine a frame runs.
type role uint8

const (
	anyGoroutine  role = iota // compiled code has called back
	ownGoroutine              // of a go statement
	mainGoroutine             // of a cell's statements, or of main
)

// An activity tells whether any of the user's code could still run.
type activity struct {
	awake   atomic.Int64  // goroutines and callbacks that wait for no other goroutine
	changes atomic.Uint64 // of awake
	timers  atomic.Bool
}

func (a *activity) start() { a.changes.Add(1); a.awake.Add(1) }
func (a *activity) stop()  { a.changes.Add(1); a.awake.Add(-1) }

// ExpectTimers says that time alone may end a wait, so that no deadlock is certain any more.
func (m *Machine) ExpectTimers() { m.activity.timers.Store(true) }

// deadlockPeriod is how often a task is examined for a deadlock.
// A goroutine that has been woken has several periods to show it.
const (
	deadlockPeriod  = 100 * time.Millisecond
	deadlockPeriods = 30
)

// watchForDeadlock stops t once every goroutine waits for another, as Go's runtime ends such a program.
func (t *Task) watchForDeadlock(finished <-chan struct{}) {
	a, seen := &t.m.activity, uint64(0)
	for quiet := 0; quiet < deadlockPeriods; quiet++ {
		select {
		case <-finished:
			return
		case <-time.After(deadlockPeriod):
		}
		if changes := a.changes.Load(); changes != seen || a.awake.Load() > 0 || a.timers.Load() {
			seen, quiet = changes, 0
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Stop(diag.Errorf(t.waitsAt, diag.Deadlock, "all goroutines are asleep").Help("another goroutine must send, receive, close or unlock for this wait to end"))
}

// Wait is reflect.Select for a wait on other goroutines. It leaves the function if the task
// is stopped, or if a goroutine has panicked: that may be the one whose work was awaited.
func (f *Frame) Wait(cases []reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	t := f.task
	if f.role == mainGoroutine {
		t.mu.Lock()
		t.waitsAt = f.Pos()
		t.mu.Unlock()
	}
	if f.role != anyGoroutine {
		t.m.activity.stop()
		defer t.m.activity.start()
	}
	chosen, received, ok = reflect.Select(append(cases,
		reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(t.ctx.Done())},
		reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(t.lost)}))
	select {
	case <-t.lost:
		t.Stop(t.orphan)
	default:
	}
	if t.ctx.Err() != nil {
		panic(seam.Interrupted{})
	}
	return chosen, received, ok
}
