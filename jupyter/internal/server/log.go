package server

import (
	"context"
	"io"
	"log"
	"time"
)

// newLog returns a log to w that drops lines rather than wait or flood.
// Anyone who can connect can cause a line, and nobody may be reading them.
func newLog(ctx context.Context, w io.Writer) *log.Logger {
	const backlog, interval = 64, 20 * time.Millisecond
	if w == nil {
		return log.New(io.Discard, "", 0)
	}
	lines := make(lineQueue, backlog)
	go func() {
		for {
			select {
			case line := <-lines:
				_, _ = io.WriteString(w, line) // there is nowhere else to say it
				time.Sleep(interval)
			case <-ctx.Done():
				return
			}
		}
	}()
	return log.New(lines, "lanebook: ", 0)
}

type lineQueue chan string

func (q lineQueue) Write(line []byte) (int, error) {
	select {
	case q <- string(line):
	default:
	}
	return len(line), nil
}
