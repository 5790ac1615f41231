package stdlib

// This file replaces the waits of package sync. A goroutine that waited there could not be interrupted, and once
// its cell was run again it would take the wake-up that was meant for another. So a goroutine only ever tries a
// lock. If that fails, it joins a queue for the lock's address, and waits in the machine until an unlock wakes it.

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// waitQueues holds the goroutines that wait for a lock, a WaitGroup or a Cond, by its address.
type waitQueues struct {
	mu      sync.Mutex
	waiters map[unsafe.Pointer][]chan struct{}
}

func (q *waitQueues) overrides() map[string]any {
	return map[string]any{
		"sync.Mutex.Lock":      q.lock,
		"sync.Mutex.Unlock":    q.unlock,
		"sync.RWMutex.Lock":    q.lockWriter,
		"sync.RWMutex.Unlock":  q.unlockWriter,
		"sync.RWMutex.RLock":   q.lockReader,
		"sync.RWMutex.RUnlock": q.unlockReader,
		"sync.rlocker.Lock":    q.lockReader,
		"sync.rlocker.Unlock":  q.unlockReader,

		"sync.WaitGroup.Add":  q.add,
		"sync.WaitGroup.Done": func(g *group) { q.add(g, -1) },
		"sync.WaitGroup.Go":   q.goInGroup,
		"sync.WaitGroup.Wait": func(f *machine.Frame, g *group) {
			q.until(f, unsafe.Pointer(g), func() bool { return g.Load() == 0 })
			f.EndWait()
		},

		"sync.Cond.Wait":      q.awaitSignal,
		"sync.Cond.Signal":    func(c *sync.Cond) { q.wake(unsafe.Pointer(c), false) },
		"sync.Cond.Broadcast": func(c *sync.Cond) { q.wake(unsafe.Pointer(c), true) },
	}
}

// enqueue adds a waiter, unless ready holds.
func (q *waitQueues) enqueue(key unsafe.Pointer, ready func() bool) chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if ready() {
		return nil
	}
	if q.waiters == nil {
		q.waiters = map[unsafe.Pointer][]chan struct{}{}
	}
	turn := make(chan struct{})
	q.waiters[key] = append(q.waiters[key], turn)
	return turn
}

// wake wakes the first waiter, or all.
func (q *waitQueues) wake(key unsafe.Pointer, all bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := q.waiters[key]
	for first := true; len(queue) > 0 && (first || all); first = false {
		close(queue[0])
		queue = queue[1:]
	}
	q.set(key, queue)
}

func (q *waitQueues) set(key unsafe.Pointer, queue []chan struct{}) {
	if len(queue) == 0 {
		delete(q.waiters, key)
	} else {
		q.waiters[key] = queue
	}
}

// sleep waits for a turn. If it is interrupted, it gives up its place or passes its turn on.
func (q *waitQueues) sleep(f *machine.Frame, key unsafe.Pointer, turn chan struct{}) {
	woken := false
	defer func() {
		if woken {
			return
		}
		q.mu.Lock()
		queue := q.waiters[key]
		place := slices.Index(queue, turn)
		if place >= 0 {
			q.set(key, slices.Delete(queue, place, place+1))
		}
		q.mu.Unlock()
		if place < 0 {
			q.wake(key, false)
		}
	}()
	f.Wait([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(turn)}})
	woken = true
}

// until waits until ready holds.
func (q *waitQueues) until(f *machine.Frame, key unsafe.Pointer, ready func() bool) {
	for turn := q.enqueue(key, ready); turn != nil; turn = q.enqueue(key, ready) {
		q.sleep(f, key, turn)
	}
}

func (q *waitQueues) lock(f *machine.Frame, m *sync.Mutex) { q.until(f, unsafe.Pointer(m), m.TryLock) }

func (q *waitQueues) lockWriter(f *machine.Frame, m *sync.RWMutex) {
	q.until(f, unsafe.Pointer(m), m.TryLock)
}

func (q *waitQueues) lockReader(f *machine.Frame, m *sync.RWMutex) {
	q.until(f, unsafe.Pointer(m), m.TryRLock)
}

func (q *waitQueues) unlock(m *sync.Mutex) {
	release(m.TryLock, m.Unlock, m.Unlock)
	q.wake(unsafe.Pointer(m), false)
}

func (q *waitQueues) unlockWriter(m *sync.RWMutex) {
	release(m.TryRLock, m.RUnlock, m.Unlock)
	q.wake(unsafe.Pointer(m), true)
}

func (q *waitQueues) unlockReader(m *sync.RWMutex) {
	release(m.TryLock, m.Unlock, m.RUnlock)
	q.wake(unsafe.Pointer(m), true)
}

// release unlocks a lock. If try shows that it was not held, it panics where package sync would end the process.
func release(try func() bool, undo, unlock func()) {
	if try() {
		undo()
		machine.Throw(value.RuntimeError("sync: unlock of unlocked mutex"))
	}
	unlock()
}

// awaitSignal is Cond.Wait. It joins the queue before it unlocks, so that no signal is lost.
func (q *waitQueues) awaitSignal(f *machine.Frame, c *sync.Cond) {
	lock, unlock := func() { f.Outside(c.L.Lock) }, func() { f.Outside(c.L.Unlock) }
	switch l := c.L.(type) {
	case *sync.Mutex:
		lock, unlock = func() { q.lock(f, l) }, func() { q.unlock(l) }
	case *sync.RWMutex:
		lock, unlock = func() { q.lockWriter(f, l) }, func() { q.unlockWriter(l) }
	default:
		if v := reflect.ValueOf(l); v.Type() == reflect.TypeOf(new(sync.RWMutex).RLocker()) {
			m := (*sync.RWMutex)(v.UnsafePointer())
			lock, unlock = func() { q.lockReader(f, m) }, func() { q.unlockReader(m) }
		}
	}
	turn := q.enqueue(unsafe.Pointer(c), func() bool { return false })
	unlock()
	q.sleep(f, unsafe.Pointer(c), turn)
	lock()
}

// A group is the memory of a sync.WaitGroup, used as a plain counter.
type group = atomic.Int32

func (q *waitQueues) add(g *group, n int) {
	switch left := g.Add(int32(n)); {
	case left < 0:
		machine.Throw("sync: negative WaitGroup counter")
	case left == 0:
		q.wake(unsafe.Pointer(g), true)
	}
}

// goInGroup is WaitGroup.Go. The goroutine counts as done only once a panic in it is known.
func (q *waitQueues) goInGroup(f *machine.Frame, g *group, fn func()) {
	q.add(g, 1)
	f.Go(func(f *machine.Frame) { f.Invoke(fn) }, func() { q.add(g, -1) })
}
