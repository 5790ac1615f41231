// Package parallel shares the work-groups of a launch among goroutines.
//
// Each worker takes a batch of consecutive groups at a time. What depends on the order of the groups,
// it writes in a log. The logs are replayed one at a time and in that order, by one of the workers,
// so the result does not depend on how many workers there are, or on who ran what.
package parallel

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Crew is the workers of one launch, whose logs have type L.
type Crew[L any] struct {
	groups, size int
	replay       func(*L)   // and empty it
	spare        *sync.Pool // of empty logs
	ended        atomic.Int64

	mu        sync.Mutex
	drained   sync.Cond
	next      int         // the first group that nobody has taken
	batches   []*batch[L] // that have yet to be replayed to their end, in order
	backlog   int         // their logs
	replaying bool
	keeper    *Worker[L] // that replayed last
	stopped   bool
}

type batch[L any] struct {
	logs   []*L
	closed bool
}

// New returns a crew of size workers for a launch of some groups. It keeps empty logs in spare, for the next crew.
func New[L any](groups, size int, replay func(*L), spare *sync.Pool) *Crew[L] {
	c := &Crew[L]{groups: groups, size: size, replay: replay, spare: spare}
	c.drained.L = &c.mu
	return c
}

// Stop hands out no more groups, and lets no worker wait any longer. What has been replayed is then of no use.
func (c *Crew[L]) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
	c.drained.Broadcast()
}

// A Worker chooses the groups of one machine. It is for one goroutine.
type Worker[L any] struct {
	crew *Crew[L]
	swap func(empty *L) (full *L)
	rest func()

	batch           *batch[L]
	first, next, hi int // its groups
	counted         int // the first of them that is not in Crew.ended
	began           time.Time
}

// Worker returns a worker, which gets the log of its machine from swap, and calls rest before it waits for others.
// Neither may call the crew.
func (c *Crew[L]) Worker(swap func(empty *L) (full *L), rest func()) *Worker[L] {
	return &Worker[L]{crew: c, swap: swap, rest: rest}
}

const (
	// batchTime is how long a batch should take: long beside handing it over, and short enough for its log to stay in a cache.
	batchTime = 200 * time.Microsecond

	// mostLogs is how many logs for each worker may wait to be replayed.
	mostLogs = 16
)

// More reports whether there is another group to run. The last one must have ended.
func (w *Worker[L]) More() bool {
	if w.next < w.hi {
		return true
	}
	c, n := w.crew, 1
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.batch != nil {
		done := w.hi - w.first
		n = min(2*done, int(time.Duration(done)*batchTime/max(time.Since(w.began), 1)))
		c.ended.Add(int64(w.hi - w.counted))
		w.batch.closed = true
		w.deliver()
		w.batch = nil
	}
	if c.stopped || c.next == c.groups {
		c.drain() // of logs that were left to this worker
		return false
	}
	n = max(1, min(n, (c.groups-c.next)/(2*c.size)))
	w.batch, w.first, w.next, w.hi, w.began = new(batch[L]), c.next, c.next, c.next+n, time.Now()
	w.counted, c.next, c.batches = w.first, w.hi, append(c.batches, w.batch)
	return true
}

// Next returns that group, which stands for itself alone.
func (w *Worker[L]) Next() (index int, weight int64) {
	w.next++
	return w.next - 1, 1
}

// Ended returns how many groups the crew has ended, as far as its workers have said. One of w's must be under way.
func (w *Worker[L]) Ended() int {
	more := w.next - 1 - w.counted
	w.counted += more
	return int(w.crew.ended.Add(int64(more)))
}

// Deliver hands over the log of a batch that is under way, so that it does not grow without bound.
func (w *Worker[L]) Deliver() {
	w.crew.mu.Lock()
	defer w.crew.mu.Unlock()
	w.deliver()
}

func (w *Worker[L]) deliver() {
	c := w.crew
	empty, ok := c.spare.Get().(*L)
	if !ok {
		empty = new(L)
	}
	w.batch.logs = append(w.batch.logs, w.swap(empty))
	c.backlog++
	// What a replay works on stays in one core's cache, so long as that core keeps up.
	if c.keeper != nil && c.keeper != w && 2*c.backlog <= mostLogs*c.size && c.next < c.groups {
		return
	}
	if !c.replaying {
		c.keeper = w
	}
	// The worker with the earliest batch waits only for its own logs, so that somebody always goes on.
	for c.drain(); !c.stopped && c.backlog > mostLogs*c.size && len(w.batch.logs) > 0; c.drain() {
		w.rest()
		c.drained.Wait()
	}
}

// drain replays the logs whose turn has come, unless another worker is at it. It releases the lock meanwhile.
func (c *Crew[L]) drain() {
	for !c.replaying && !c.stopped && len(c.batches) > 0 {
		switch b := c.batches[0]; {
		case len(b.logs) > 0:
			c.replayFirst(b)
		case b.closed:
			c.batches = slices.Delete(c.batches, 0, 1)
		default:
			return
		}
	}
}

func (c *Crew[L]) replayFirst(b *batch[L]) {
	log := b.logs[0]
	c.replaying = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		b.logs, c.replaying = b.logs[1:], false
		c.backlog--
		c.drained.Broadcast()
	}()
	c.replay(log)
	c.spare.Put(log)
}
