package parallel

import (
	"slices"
	"sync"
	"testing"
)

type log []int

// A hand is a worker whose machine logs the index of each group.
type hand struct {
	*Worker[log]
	log *log
}

func newHand(c *Crew[log], rest func()) *hand {
	h := &hand{log: new(log)}
	h.Worker = c.Worker(func(empty *log) (full *log) {
		full, h.log = h.log, empty
		return full
	}, rest)
	return h
}

func (h *hand) runGroup() {
	index, _ := h.Next()
	if *h.log = append(*h.log, index); index%3 == 0 {
		h.Deliver()
		h.Ended()
	}
}

func (h *hand) runAll() {
	for h.More() {
		h.runGroup()
	}
}

func newCrew(groups, size int) (c *Crew[log], replayed *log) {
	replayed = new(log)
	return New(groups, size, func(l *log) { *replayed, *l = append(*replayed, *l...), (*l)[:0] }, new(sync.Pool)), replayed
}

func wantAll(t *testing.T, c *Crew[log], replayed log) {
	t.Helper()
	want := make(log, c.groups)
	for i := range want {
		want[i] = i
	}
	if !slices.Equal(replayed, want) || int(c.ended.Load()) != c.groups {
		t.Errorf("of %d groups on %d workers, %d ended and these were replayed: %v", c.groups, c.size, c.ended.Load(), replayed)
	}
}

func TestLogsAreReplayedInOrder(t *testing.T) {
	for _, groups := range []int{1, 7, 5000} {
		for _, size := range []int{1, 2, 8} {
			c, replayed := newCrew(groups, size)
			var all sync.WaitGroup
			for range size {
				all.Go(newHand(c, func() {}).runAll)
			}
			all.Wait()
			wantAll(t, c, *replayed)
		}
	}
}

// holdUp has one worker take the first group, and returns when another has had to wait for it.
func holdUp(t *testing.T, c *Crew[log]) (first *hand, otherEnded <-chan struct{}) {
	first = newHand(c, func() {})
	first.More()
	waits, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		newHand(c, sync.OnceFunc(func() { close(waits) })).runAll()
	}()
	select {
	case <-waits:
	case <-ended:
		t.Fatal("a worker ran all the other groups, though none of its logs could be replayed")
	}
	return first, ended
}

func TestWorkerWaitsForASlowOne(t *testing.T) {
	c, replayed := newCrew(1000, 2)
	first, otherEnded := holdUp(t, c)
	c.mu.Lock()
	if c.backlog != 2*mostLogs+1 || len(*replayed) > 0 {
		t.Errorf("%d logs wait, and %v were replayed before the first group", c.backlog, *replayed)
	}
	c.mu.Unlock()
	first.runGroup()
	first.runAll()
	<-otherEnded
	wantAll(t, c, *replayed)
}

func TestStopEndsAWait(t *testing.T) {
	c, _ := newCrew(1000, 2)
	first, otherEnded := holdUp(t, c)
	c.Stop()
	<-otherEnded
	if first.runGroup(); first.More() || c.next == c.groups {
		t.Error("groups were handed out after Stop")
	}
}

func TestEndedCountsWithinABatch(t *testing.T) {
	c, _ := newCrew(1000, 1)
	for h := newHand(c, func() {}); h.More(); {
		if index, _ := h.Next(); h.Ended() != index {
			t.Fatalf("while group %d runs, %d have ended", index, h.Ended())
		}
	}
}
