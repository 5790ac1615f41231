package runtime

// This file runs a launch as a trial: quickly, on all cores, and in the hope that it has no fault.
// If there is any doubt, memory is put back and the launch runs in order under the checker.
// So a diagnostic never depends on the cores, and the counts of a trial are those of that run.

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"lanebook/internal/binding"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/engine/parallel"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/sanitize"
)

// A divisible model can have the groups of a launch run by several machines.
type divisible interface {
	// assist adds the model's observers to a further machine. Once that is done, join adds what they saw.
	assist(m *engine.Machine) (join func())
}

const (
	// coreWork is the least work, in instructions of a work-item, for which a further core is worth waking.
	coreWork = 1 << 15

	// loopTrips is a guess at how often a loop goes round.
	loopTrips = 16

	// mostLogged is the size at which a machine hands over its log.
	mostLogged = 1 << 12
)

// try runs the launch as a trial, and reports whether that passed. If not, it has had no effect.
func (l *launch) try() (passed bool) {
	if l.rt.plain {
		return false
	}
	m := l.newMachine()
	trial := sanitize.NewTrial(m, l, l.options.Restrict)
	if trial == nil {
		return false
	}
	journal := engine.NewJournal(m, &l.rt.journals)
	defer func() {
		if !passed {
			trial.Undo(journal)
		}
		journal.Close()
	}()
	screen := func(m *engine.Machine) *sanitize.Screen {
		s := trial.NewScreen(m)
		m.Try(journal)
		m.Observe(s)
		return s
	}
	l.observe(m)
	charge := l.limitTrial(m)
	ctx := l.rt.Host.Context()
	l.watch(func(report func(ended, total int)) engine.Status {
		if n := l.cores(trial); n > 1 {
			passed = l.runTogether(ctx, n, screen, report)
		} else {
			passed = runScreened(ctx, m, screen(m), report)
		}
		return engine.Done
	})
	if passed {
		trial.Commit()
		charge()
	} else if ctx.Err() != nil {
		panic(binding.Interrupted{})
	}
	return passed
}

// cores returns the number of machines that should share a trial.
func (l *launch) cores(trial *sanitize.Trial) int {
	if _, ok := l.model.(divisible); !ok || l.sampler != nil || l.rt.meter != nil || !trial.Divisible() {
		return 1
	}
	k, work := l.kernel, 0.0
	for _, b := range k.Blocks {
		n := float64(len(b.Instrs) * k.Shape.Items())
		for loop := b.Loop; loop != nil; loop = loop.Parent {
			n *= loopTrips
		}
		work += n
	}
	return int(min(float64(runtime.GOMAXPROCS(0)), float64(k.Shape.Groups()), work/coreWork, maxGroupBytes/engine.GroupBytes(k)))
}

// runScreened runs a machine of a trial, and reports whether it got to its end without doubt.
func runScreened(ctx context.Context, m *engine.Machine, s *sanitize.Screen, pulse func(ended, total int)) bool {
	m.Pulse = func(ended, total int) {
		s.Pulse()
		pulse(ended, total)
	}
	status := m.Run(ctx)
	return s.Flush() && status == engine.Done
}

// runTogether runs a trial on n machines, and reports whether all of them got to their end without doubt.
func (l *launch) runTogether(ctx context.Context, n int, screen func(*engine.Machine) *sanitize.Screen, report func(ended, total int)) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	groups := l.kernel.Shape.Groups()
	team := parallel.New[cache.Log](groups, n, l.counter.Replay, &l.rt.logs)
	passed, joins, bugs := make([]bool, n), make([]func(), n), make([]error, n)
	var reporting sync.Mutex
	work := func(i int) {
		defer func() {
			if r := recover(); r != nil {
				bugs[i] = fmt.Errorf("%v\n%s", r, debug.Stack())
			}
			if !passed[i] {
				cancel()
				team.Stop()
			}
		}()
		m, counter := l.newMachine(), l.counter.Fork()
		s, join := screen(m), l.model.(divisible).assist(m)
		worker := team.Worker(counter.Swap, func() {
			if !s.Flush() { // the group that it would wait for may have read what this one wrote, and never end
				cancel()
			}
		})
		m.Observe(counter)
		m.Choose(worker)
		joins[i] = func() {
			l.counter.Join(counter)
			join()
		}
		passed[i] = runScreened(ctx, m, s, func(int, int) {
			if ended := worker.Ended(); reporting.TryLock() { // any one machine may be the only one still running
				report(ended, groups)
				reporting.Unlock()
			}
			if counter.Logged() > mostLogged {
				worker.Deliver()
			}
		})
	}
	var others sync.WaitGroup
	for i := 1; i < n; i++ {
		others.Go(func() { work(i) })
	}
	work(0)
	others.Wait()
	for _, bug := range bugs {
		if bug != nil {
			panic(bug)
		}
	}
	if slices.Contains(passed, false) {
		return false
	}
	for _, join := range joins {
		join()
	}
	return true
}
