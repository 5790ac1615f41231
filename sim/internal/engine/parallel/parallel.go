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

// A Scheduler hands the groups of one launch to its workers, and replays their logs, which have type L.
type Scheduler[L any] struct {
	groups, workers int
	replay          func(*L)   // and empty it
	spare           *sync.Pool // of empty logs
	ended           atomic.Int64

	mu        sync.Mutex
	drained   sync.Cond
	next      int         // the first group that nobody has taken
	batches   []*batch[L] // that have yet to be replayed to their end, in order
	backlog   int         // their logs
	replaying bool
	replayer  *Worker[L] // that replayed last
	stopped   bool
}

type batch[L any] struct {
	logs   []*L
	closed bool
}

// New returns a scheduler for a launch of some groups. It keeps empty logs in spare, for the next launch.
func New[L any](groups, workers int, replay func(*L), spare *sync.Pool) *Scheduler[L] {
	s := &Scheduler[L]{groups: groups, workers: workers, replay: replay, spare: spare}
	s.drained.L = &s.mu
	return s
}

// Stop hands out no more groups, and lets no worker wait any longer. What has been replayed is then of no use.
func (s *Scheduler[L]) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.drained.Broadcast()
}

// A Worker chooses the groups of one machine. It is for one goroutine.
type Worker[L any] struct {
	scheduler  *Scheduler[L]
	swap       func(empty *L) (full *L)
	beforeWait func()

	batch           *batch[L]
	first, next, hi int // its groups
	counted         int // the first of them that is not in Scheduler.ended
	began           time.Time
}

// Worker returns a worker, which gets the log of its machine from swap, and calls beforeWait before it waits
// for others. Neither may call the scheduler.
func (s *Scheduler[L]) Worker(swap func(empty *L) (full *L), beforeWait func()) *Worker[L] {
	return &Worker[L]{scheduler: s, swap: swap, beforeWait: beforeWait}
}

const (
	// batchTime is how long a batch should take: long beside handing it over,
	// and short enough for its log to stay in a cache.
	batchTime = 200 * time.Microsecond
	// maxLogs is how many logs for each worker may wait to be replayed.
	maxLogs = 16
)

// More reports whether there is another group to run. The last one must have ended.
func (w *Worker[L]) More() bool {
	if w.next < w.hi {
		return true
	}
	s, n := w.scheduler, 1
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.batch != nil {
		done := w.hi - w.first
		n = min(2*done, int(time.Duration(done)*batchTime/max(time.Since(w.began), 1)))
		s.ended.Add(int64(w.hi - w.counted))
		w.batch.closed = true
		w.deliver()
		w.batch = nil
	}
	if s.stopped || s.next == s.groups {
		s.drain() // of logs that were left to this worker
		return false
	}
	n = max(1, min(n, (s.groups-s.next)/(2*s.workers)))
	w.batch, w.began = new(batch[L]), time.Now()
	w.first, w.next, w.counted, w.hi = s.next, s.next, s.next, s.next+n
	s.next += n
	s.batches = append(s.batches, w.batch)
	return true
}

// Next returns that group, which stands for itself alone.
func (w *Worker[L]) Next() (index int, weight int64) {
	w.next++
	return w.next - 1, 1
}

// Ended returns how many groups have ended, as far as the workers have said. One of w's must be under way.
func (w *Worker[L]) Ended() int {
	more := w.next - 1 - w.counted
	w.counted += more
	return int(w.scheduler.ended.Add(int64(more)))
}

// Deliver hands over the log of a batch that is under way, so that it does not grow without bound.
func (w *Worker[L]) Deliver() {
	w.scheduler.mu.Lock()
	defer w.scheduler.mu.Unlock()
	w.deliver()
}

// deliver adds the machine's log to its batch, replays what it can, and waits if too many logs are held up.
func (w *Worker[L]) deliver() {
	s := w.scheduler
	empty, ok := s.spare.Get().(*L)
	if !ok {
		empty = new(L)
	}
	w.batch.logs = append(w.batch.logs, w.swap(empty))
	s.backlog++
	// What a replay works on stays in one core's cache, so long as that core keeps up.
	if s.replayer != nil && s.replayer != w && 2*s.backlog <= maxLogs*s.workers && s.next < s.groups {
		return
	}
	if !s.replaying {
		s.replayer = w
	}
	// The worker with the earliest batch waits only for its own logs, so that somebody always goes on.
	s.drain()
	for !s.stopped && s.backlog > maxLogs*s.workers && len(w.batch.logs) > 0 {
		w.beforeWait()
		s.drained.Wait()
		s.drain()
	}
}

// drain replays the logs whose turn has come, unless another worker is at it. It releases the lock meanwhile.
func (s *Scheduler[L]) drain() {
	for !s.replaying && !s.stopped && len(s.batches) > 0 {
		switch b := s.batches[0]; {
		case len(b.logs) > 0:
			s.replayFirst(b)
		case b.closed:
			s.batches = slices.Delete(s.batches, 0, 1)
		default:
			return
		}
	}
}

func (s *Scheduler[L]) replayFirst(b *batch[L]) {
	log := b.logs[0]
	s.replaying = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		b.logs, s.replaying = b.logs[1:], false
		s.backlog--
		s.drained.Broadcast()
	}()
	s.replay(log)
	s.spare.Put(log)
}
