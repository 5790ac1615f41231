package session

import (
	"context"
	"maps"
	"weak"

	"lanebook/interp/internal/host/machine"
)

// begin starts a task, and remembers it for as long as it may have goroutines.
func (s *Session) begin() *machine.Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.tasks, func(t weak.Pointer[machine.Task], _ bool) bool { return t.Value() == nil })
	task := s.machine.Begin()
	s.tasks[weak.Make(task)] = true
	return task
}

// Context returns a context that is cancelled once the latest cell has been stopped.
func (s *Session) Context() context.Context { return s.machine.Current().Context() }

// Close stops the goroutines that any cell has left running. After it the session runs nothing.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for t := range s.tasks {
		if task := t.Value(); task != nil {
			task.Stop(machine.ErrInterrupted)
		}
	}
}
