package cache

import (
	"unsafe"

	"lanebook/sim/internal/prefetch"
)

// A Log holds the accesses of whole work-groups, or of parts of them, until it is their turn to be served.
// The zero Log is empty.
type Log struct {
	entries []logged
	pieces  []Piece // copies
	size    int
}

type logged struct {
	Access
	group int
}

// Add adds a group's access. Unless its pieces are lasting, it copies them.
func (l *Log) Add(group int, a Access, lasting bool) {
	if n := len(l.pieces); !lasting {
		l.pieces = append(l.pieces, a.Pieces...)
		a.Pieces = l.pieces[n:]
	}
	l.entries, l.size = append(l.entries, logged{a, group}), l.size+1+len(a.Pieces)
}

// Size returns the number of accesses and pieces in l.
func (l *Log) Size() int { return l.size }

// Replay serves the accesses in l, which follow those of the last log, and empties it.
func (m *Model) Replay(l *Log) {
	for i := range l.entries {
		if next := i + prefetch.Ahead/2; next < len(l.entries) { // another core may have written it
			prefetch.Lines(unsafe.Pointer(&l.entries[next]), unsafe.Pointer(unsafe.SliceData(l.entries[next-prefetch.Ahead/4].Pieces)))
		}
		e := &l.entries[i]
		if m.replayed.group != uint32(e.group+1) {
			m.replayed = m.Client(e.group, 1)
		}
		m.Serve(&m.replayed, &e.Access)
	}
	clear(l.entries) // which would keep the launch alive
	l.entries, l.pieces, l.size = l.entries[:0], l.pieces[:0], 0
}
