package run

import (
	"time"

	"lanebook/internal/display"
	"lanebook/internal/seam"
	"lanebook/sim/internal/engine"
)

// longLaunch is how long a launch runs, by the host's clock, before it has a progress bar.
// Nothing but the bar depends on that clock.
const longLaunch = time.Second

// run runs the launch as far as it can go, and tells a host that cares how a long one is getting on.
func (l *launch) run() (status engine.Status) {
	watcher, ok := l.rt.Host.(seam.Watcher)
	if !ok {
		return l.machine.Run(l.rt.Host.Context())
	}
	start := time.Now()
	l.machine.Pulse = func(done, total int) {
		if spent := l.spent + time.Since(start); spent > longLaunch {
			watcher.Progress(&display.Progress{What: l.noun, Done: done, Total: total, Seconds: int(spent / time.Second)})
		}
	}
	defer func() {
		if l.spent += time.Since(start); l.spent > longLaunch && status != engine.Blocked {
			watcher.Progress(nil)
		}
	}()
	return l.machine.Run(l.rt.Host.Context())
}
