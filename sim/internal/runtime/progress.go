package runtime

import (
	"time"

	"lanebook/internal/binding"
	"lanebook/internal/rich"
	"lanebook/sim/internal/engine"
)

// longLaunch is how long a launch runs, by the host's clock, before it has a progress bar.
// Nothing but the bar depends on that clock.
const longLaunch = time.Second

// watch calls run, which runs the launch as far as it can go, and tells a host that cares how a long one is getting on.
func (l *launch) watch(run func(report func(ended, total int)) engine.Status) (status engine.Status) {
	watcher, ok := l.rt.Host.(binding.Watcher)
	if !ok {
		return run(func(int, int) {})
	}
	start := time.Now()
	defer func() {
		if l.spent += time.Since(start); l.spent > longLaunch && status != engine.Blocked {
			watcher.Progress(nil)
		}
	}()
	return run(func(ended, total int) {
		if spent := l.spent + time.Since(start); spent > longLaunch {
			watcher.Progress(&rich.Progress{What: l.noun, Done: ended, Total: total, Seconds: int(spent / time.Second)})
		}
	})
}
