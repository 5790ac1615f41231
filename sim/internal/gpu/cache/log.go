package cache

// This file lets a launch run on several cores. What the caches do depends on the order of the accesses,
// so each core logs its own, and the logs are served in the order of their work-groups.

import (
	"unsafe"

	"lanebook/sim/internal/prefetch"
)

// A Log holds the accesses of whole work-groups, or of parts of them, until it is their turn to be served.
// The zero Log is empty.
type Log struct {
	entries []logged
	copies  []LineAccess
	size    int
}

type logged struct {
	Access
	group int
}

// Add adds a group's access. It copies its lines, unless they are immutable.
func (l *Log) Add(group int, a Access, immutable bool) {
	if n := len(l.copies); !immutable {
		l.copies = append(l.copies, a.Lines...)
		a.Lines = l.copies[n:]
	}
	l.entries = append(l.entries, logged{a, group})
	l.size += 1 + len(a.Lines)
}

// Size returns the number of accesses and lines in l.
func (l *Log) Size() int { return l.size }

// Replay serves the accesses in l, which follow those of the last log, and empties it.
func (m *Model) Replay(l *Log) {
	for i := range l.entries {
		if next := i + prefetch.Ahead/2; next < len(l.entries) { // another core may have written it
			lines := l.entries[next-prefetch.Ahead/4].Lines
			prefetch.Lines(unsafe.Pointer(&l.entries[next]), unsafe.Pointer(unsafe.SliceData(lines)))
		}
		e := &l.entries[i]
		if m.replayed.id != uint32(e.group+1) {
			m.replayed = m.Begin(e.group, 1)
		}
		m.Serve(&m.replayed, &e.Access)
	}
	clear(l.entries) // which would keep the launch alive
	*l = Log{entries: l.entries[:0], copies: l.copies[:0]}
}
