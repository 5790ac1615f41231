package session

import "lanebook/interp/internal/assist"

// Assist calls f with an assistant for the newest definitions, which f must not keep.
func (s *Session) Assist(f func(assist.Assistant)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f(assist.Assistant{Checker: s.checker, Env: s.env})
}
