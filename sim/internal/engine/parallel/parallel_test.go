package parallel

import (
	"slices"
	"sync"
	"testing"
)

type log []int

// A logger is a worker whose machine logs the index of each group.
type logger struct {
	*Worker[log]
	log *log
}

func newLogger(s *Scheduler[log], rest func()) *logger {
	w := &logger{log: new(log)}
	w.Worker = s.Worker(func(empty *log) (full *log) {
		full, w.log = w.log, empty
		return full
	}, rest)
	return w
}

func (w *logger) runGroup() {
	index, _ := w.Next()
	if *w.log = append(*w.log, index); index%3 == 0 {
		w.Deliver()
		w.Ended()
	}
}

func (w *logger) runAll() {
	for w.More() {
		w.runGroup()
	}
}

func newScheduler(groups, size int) (s *Scheduler[log], replayed *log) {
	replayed = new(log)
	return New(groups, size, func(l *log) { *replayed, *l = append(*replayed, *l...), (*l)[:0] }, new(sync.Pool)), replayed
}

func wantAll(t *testing.T, s *Scheduler[log], replayed log) {
	t.Helper()
	want := make(log, s.groups)
	for i := range want {
		want[i] = i
	}
	if !slices.Equal(replayed, want) || int(s.ended.Load()) != s.groups {
		t.Errorf("of %d groups on %d workers, %d ended and these were replayed: %v", s.groups, s.workers, s.ended.Load(), replayed)
	}
}

func TestLogsAreReplayedInOrder(t *testing.T) {
	for _, groups := range []int{1, 7, 5000} {
		for _, size := range []int{1, 2, 8} {
			s, replayed := newScheduler(groups, size)
			var all sync.WaitGroup
			for range size {
				all.Go(newLogger(s, func() {}).runAll)
			}
			all.Wait()
			wantAll(t, s, *replayed)
		}
	}
}

// holdUp has one worker take the first group, and returns when another has had to wait for it.
func holdUp(t *testing.T, s *Scheduler[log]) (first *logger, otherEnded <-chan struct{}) {
	first = newLogger(s, func() {})
	first.More()
	waits, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		newLogger(s, sync.OnceFunc(func() { close(waits) })).runAll()
	}()
	select {
	case <-waits:
	case <-ended:
		t.Fatal("a worker ran all the other groups, though none of its logs could be replayed")
	}
	return first, ended
}

func TestWorkerWaitsForASlowOne(t *testing.T) {
	s, replayed := newScheduler(1000, 2)
	first, otherEnded := holdUp(t, s)
	s.mu.Lock()
	if s.backlog != 2*maxLogs+1 || len(*replayed) > 0 {
		t.Errorf("%d logs wait, and %v were replayed before the first group", s.backlog, *replayed)
	}
	s.mu.Unlock()
	first.runGroup()
	first.runAll()
	<-otherEnded
	wantAll(t, s, *replayed)
}

func TestStopEndsAWait(t *testing.T) {
	s, _ := newScheduler(1000, 2)
	first, otherEnded := holdUp(t, s)
	s.Stop()
	<-otherEnded
	if first.runGroup(); first.More() || s.next == s.groups {
		t.Error("groups were handed out after Stop")
	}
}

func TestEndedCountsWithinABatch(t *testing.T) {
	s, _ := newScheduler(1000, 1)
	for w := newLogger(s, func() {}); w.More(); {
		if index, _ := w.Next(); w.Ended() != index {
			t.Fatalf("while group %d runs, %d have ended", index, w.Ended())
		}
	}
}
