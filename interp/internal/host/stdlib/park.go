package stdlib

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/host/value"
)

// A parking holds the goroutines that wait for a lock, a WaitGroup or a Cond, by its address.
//
// Package sync never gets to park one. It could not be interrupted there, and once
// its cell was run again it would take the wake-up that was meant for another.
type parking struct {
	mu      sync.Mutex
	waiters map[unsafe.Pointer][]chan struct{}
}

func (p *parking) overrides() map[string]any {
	return map[string]any{
		"sync.Mutex.Lock":      p.lock,
		"sync.Mutex.Unlock":    p.unlock,
		"sync.RWMutex.Lock":    p.lockWriter,
		"sync.RWMutex.Unlock":  p.unlockWriter,
		"sync.RWMutex.RLock":   p.lockReader,
		"sync.RWMutex.RUnlock": p.unlockReader,
		"sync.rlocker.Lock":    p.lockReader,
		"sync.rlocker.Unlock":  p.unlockReader,

		"sync.WaitGroup.Add":  p.add,
		"sync.WaitGroup.Done": func(g *group) { p.add(g, -1) },
		"sync.WaitGroup.Go":   p.goInGroup,
		"sync.WaitGroup.Wait": func(f *machine.Frame, g *group) {
			p.until(f, unsafe.Pointer(g), func() bool { return g.Load() == 0 })
			f.Awaited()
		},

		"sync.Cond.Wait":      p.awaitSignal,
		"sync.Cond.Signal":    func(c *sync.Cond) { p.wake(unsafe.Pointer(c), false) },
		"sync.Cond.Broadcast": func(c *sync.Cond) { p.wake(unsafe.Pointer(c), true) },
	}
}

// enqueue adds a waiter, unless ready holds.
func (p *parking) enqueue(key unsafe.Pointer, ready func() bool) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ready() {
		return nil
	}
	if p.waiters == nil {
		p.waiters = map[unsafe.Pointer][]chan struct{}{}
	}
	turn := make(chan struct{})
	p.waiters[key] = append(p.waiters[key], turn)
	return turn
}

// wake wakes the first waiter, or all.
func (p *parking) wake(key unsafe.Pointer, all bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue := p.waiters[key]
	for first := true; len(queue) > 0 && (first || all); first = false {
		close(queue[0])
		queue = queue[1:]
	}
	p.set(key, queue)
}

func (p *parking) set(key unsafe.Pointer, queue []chan struct{}) {
	if len(queue) == 0 {
		delete(p.waiters, key)
	} else {
		p.waiters[key] = queue
	}
}

// sleep waits for a turn. If it is interrupted, it gives up its place or passes its turn on.
func (p *parking) sleep(f *machine.Frame, key unsafe.Pointer, turn chan struct{}) {
	woken := false
	defer func() {
		if woken {
			return
		}
		p.mu.Lock()
		queue := p.waiters[key]
		place := slices.Index(queue, turn)
		if place >= 0 {
			p.set(key, slices.Delete(queue, place, place+1))
		}
		p.mu.Unlock()
		if place < 0 {
			p.wake(key, false)
		}
	}()
	f.Wait([]reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(turn)}})
	woken = true
}

func (p *parking) until(f *machine.Frame, key unsafe.Pointer, ready func() bool) {
	for turn := p.enqueue(key, ready); turn != nil; turn = p.enqueue(key, ready) {
		p.sleep(f, key, turn)
	}
}

func (p *parking) lock(f *machine.Frame, m *sync.Mutex) { p.until(f, unsafe.Pointer(m), m.TryLock) }

func (p *parking) lockWriter(f *machine.Frame, m *sync.RWMutex) {
	p.until(f, unsafe.Pointer(m), m.TryLock)
}

func (p *parking) lockReader(f *machine.Frame, m *sync.RWMutex) {
	p.until(f, unsafe.Pointer(m), m.TryRLock)
}

func (p *parking) unlock(m *sync.Mutex) {
	release(m.TryLock, m.Unlock, m.Unlock)
	p.wake(unsafe.Pointer(m), false)
}

func (p *parking) unlockWriter(m *sync.RWMutex) {
	release(m.TryRLock, m.RUnlock, m.Unlock)
	p.wake(unsafe.Pointer(m), true)
}

func (p *parking) unlockReader(m *sync.RWMutex) {
	release(m.TryLock, m.Unlock, m.RUnlock)
	p.wake(unsafe.Pointer(m), true)
}

// release unlocks a lock. If probe shows that it was not held, it panics where package sync would end the process.
func release(probe func() bool, undo, unlock func()) {
	if probe() {
		undo()
		machine.Throw(value.RuntimeError("sync: unlock of unlocked mutex"))
	}
	unlock()
}

func (p *parking) awaitSignal(f *machine.Frame, c *sync.Cond) {
	lock, unlock := func() { f.Outside(c.L.Lock) }, func() { f.Outside(c.L.Unlock) }
	switch l := c.L.(type) {
	case *sync.Mutex:
		lock, unlock = func() { p.lock(f, l) }, func() { p.unlock(l) }
	case *sync.RWMutex:
		lock, unlock = func() { p.lockWriter(f, l) }, func() { p.unlockWriter(l) }
	default:
		if v := reflect.ValueOf(l); v.Type() == reflect.TypeOf(new(sync.RWMutex).RLocker()) {
			m := (*sync.RWMutex)(v.UnsafePointer())
			lock, unlock = func() { p.lockReader(f, m) }, func() { p.unlockReader(m) }
		}
	}
	turn := p.enqueue(unsafe.Pointer(c), func() bool { return false })
	unlock()
	p.sleep(f, unsafe.Pointer(c), turn)
	lock()
}

// A group is the memory of a sync.WaitGroup, used as a plain counter.
type group = atomic.Int32

func (p *parking) add(g *group, n int) {
	switch left := g.Add(int32(n)); {
	case left < 0:
		machine.Throw("sync: negative WaitGroup counter")
	case left == 0:
		p.wake(unsafe.Pointer(g), true)
	}
}

// goInGroup is WaitGroup.Go. The goroutine counts as done only once a panic in it is known.
func (p *parking) goInGroup(f *machine.Frame, g *group, fn func()) {
	p.add(g, 1)
	f.Go(func(f *machine.Frame) { f.Invoke(fn) }, func() { p.add(g, -1) })
}
