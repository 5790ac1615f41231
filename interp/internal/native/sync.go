package native

import (
	"context"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"lanebook/internal/seam"
	"lanebook/interp/internal/machine"
	"lanebook/interp/internal/value"
)

// syncOverrides replaces what blocks, starts a goroutine, or ends the process when it is misused.
func syncOverrides() map[string]any {
	return map[string]any{
		"time.Sleep": func(f *machine.Frame, d time.Duration) {
			timer := time.NewTimer(d)
			defer timer.Stop()
			select {
			case <-timer.C:
			case <-f.Task().Context().Done():
				panic(seam.Interrupted{})
			}
		},
		"time.AfterFunc": func(f *machine.Frame, d time.Duration, fn func()) *time.Timer {
			return time.AfterFunc(d, guarded(f, fn))
		},
		"context.AfterFunc": func(f *machine.Frame, ctx context.Context, fn func()) func() bool {
			return context.AfterFunc(ctx, guarded(f, fn))
		},
		"runtime.Goexit": machine.Goexit,

		"sync.WaitGroup.Go":   goInGroup,
		"sync.WaitGroup.Wait": func(f *machine.Frame, wg *sync.WaitGroup) { await(f, nonNil(wg).Wait, func() {}) },
		"sync.Cond.Wait":      func(f *machine.Frame, c *sync.Cond) { f.Outside(c.Wait) },

		"sync.Mutex.Lock":      func(f *machine.Frame, m *sync.Mutex) { acquire(f, m.TryLock, m) },
		"sync.RWMutex.Lock":    func(f *machine.Frame, m *sync.RWMutex) { acquire(f, m.TryLock, m) },
		"sync.RWMutex.RLock":   func(f *machine.Frame, m *sync.RWMutex) { acquire(f, m.TryRLock, m.RLocker()) },
		"sync.Mutex.Unlock":    func(m *sync.Mutex) { release(m.TryLock, m.Unlock, m.Unlock) },
		"sync.RWMutex.Unlock":  func(m *sync.RWMutex) { release(m.TryRLock, m.RUnlock, m.Unlock) },
		"sync.RWMutex.RUnlock": func(m *sync.RWMutex) { release(m.TryLock, m.Unlock, m.RUnlock) },

		"sync.OnceValue":  intrinsic(once),
		"sync.OnceValues": intrinsic(once),
		"iter.Pull":       intrinsic(pull),
		"iter.Pull2":      intrinsic(pull),
	}
}

func nonNil[T any](p *T) *T {
	if p == nil {
		machine.FaultNil()
	}
	return p
}

// guarded returns fn as the whole life of a goroutine that compiled code starts.
func guarded(f *machine.Frame, fn func()) func() {
	task := f.Task()
	return func() { task.Goroutine(func(*machine.Frame) { fn() }) }
}

// goInGroup is wg.Go. The goroutine counts as done only once a panic in it is known.
func goInGroup(f *machine.Frame, wg *sync.WaitGroup, fn func()) {
	wg.Add(1)
	f.Go(func(g *machine.Frame) {
		if c := g.Machine().Closure(*(*unsafe.Pointer)(unsafe.Pointer(&fn))); c != nil {
			c.Callee.Call(g, c.Free, nil, nil)
		} else {
			fn()
		}
	}, wg.Done)
}

// await calls wait, but can be interrupted. It then calls undo once wait has returned.
func await(f *machine.Frame, wait, undo func()) {
	done, left := make(chan struct{}), make(chan struct{})
	defer close(left)
	go guarded(f, func() {
		wait()
		select {
		case done <- struct{}{}:
		case <-left:
			undo()
		}
	})()
	f.Wait([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(done)}})
}

func acquire(f *machine.Frame, try func() bool, lock sync.Locker) {
	if !try() {
		await(f, lock.Lock, lock.Unlock)
	}
}

// release unlocks a lock, and panics if probe shows that it was not held.
func release(probe func() bool, undo, unlock func()) {
	if probe() {
		undo()
		machine.Throw(value.RuntimeError("sync: unlock of unlocked mutex"))
	}
	unlock()
}

func setFunc(dst value.Value, fn func([]reflect.Value) []reflect.Value) {
	dst.V.Set(reflect.MakeFunc(dst.V.Type(), fn))
}

func once(_ *machine.Frame, in, out []value.Value) {
	results := sync.OnceValue(func() []reflect.Value { return in[0].V.Call(nil) })
	setFunc(out[0], func([]reflect.Value) []reflect.Value { return results() })
}

func pull(_ *machine.Frame, in, out []value.Value) {
	seq := in[0].V
	next, stop := iter.Pull(func(yield func([]reflect.Value) bool) {
		seq.Call([]reflect.Value{reflect.MakeFunc(seq.Type().In(0), func(args []reflect.Value) []reflect.Value {
			return []reflect.Value{reflect.ValueOf(yield(args))}
		})})
	})
	sig := out[0].V.Type()
	setFunc(out[0], func([]reflect.Value) []reflect.Value {
		values, ok := next()
		results := make([]reflect.Value, sig.NumOut())
		for i := range len(results) - 1 {
			if results[i] = reflect.Zero(sig.Out(i)); ok {
				results[i] = value.At(sig.Out(i), value.AddressOf(values[i]))
			}
		}
		results[len(results)-1] = reflect.ValueOf(ok)
		return results
	})
	out[1].V.Set(reflect.ValueOf(stop))
}

// StartsTimer reports whether a compiled function may later wake a goroutine with no help from another.
func StartsTimer(fn *types.Func) bool {
	switch name := fn.Name(); fn.Pkg().Path() {
	case "time":
		return fn.Signature().Recv() == nil && slices.Contains([]string{"After", "AfterFunc", "NewTicker", "NewTimer", "Tick"}, name)
	case SimPath:
		return name == "HostTask"
	case "context":
		return strings.HasPrefix(name, "WithDeadline") || strings.HasPrefix(name, "WithTimeout")
	}
	return false
}
