package server

// This file keeps the latest cells and their results in memory, and answers a history_request from them.

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lanebook/jupyter/internal/frontend"
)

// The history drops its oldest cells to stay within these limits, which docs/reference/protocol.md states.
const (
	maxHistory     = 1000
	maxHistoryText = 16 << 20
)

// thisSession is the number of the one session that a history knows.
const thisSession = 1

// A history holds the latest cells that were run with store_history.
type history struct {
	mu      sync.Mutex
	entries []entry
	size    int // of their text
}

type entry struct {
	count        int
	code, result string
}

// add appends a cell that is about to run.
func (h *history) add(count int, code string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, entry{count: count, code: code})
	h.grow(len(code))
}

// setResult keeps the result of the cell with the given count, if that is the latest entry.
func (h *history) setResult(count int, result string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	last := &h.entries[len(h.entries)-1] // the limits always leave room for one
	if last.count == count && len(result) <= frontend.MaxCode {
		growth := len(result) - len(last.result)
		last.result = result
		h.grow(growth)
	}
}

// grow accounts for more text, and makes room for it. h.mu is held.
func (h *history) grow(size int) {
	h.size += size
	for len(h.entries) > maxHistory || h.size > maxHistoryText {
		oldest := h.entries[0]
		h.size -= len(oldest.code) + len(oldest.result)
		h.entries = slices.Delete(h.entries, 0, 1)
	}
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"` // 0 is this one
	Start   int    `json:"start"`
	Stop    int    `json:"stop"` // 0 is the end
	N       int    `json:"n"`    // negative for all
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

// find returns the entries that a request asks for, oldest first.
func (h *history) find(c historyRequest) ([]entry, error) {
	var wanted func(entry) bool
	switch c.Access {
	case "tail":
		wanted = func(entry) bool { return true }
	case "range":
		c.N = -1
		wanted = func(e entry) bool {
			return (c.Session == 0 || c.Session == thisSession) && c.Start <= e.count && (c.Stop == 0 || e.count < c.Stop)
		}
	case "search":
		pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(c.Pattern))
		glob, err := regexp.Compile(`(?s)^` + pattern + `$`)
		if err != nil {
			return nil, fmt.Errorf("cannot search for %.80q", c.Pattern)
		}
		wanted = func(e entry) bool { return glob.MatchString(e.code) }
	default:
		return nil, fmt.Errorf("hist_access_type is %.80q, and not tail, range or search", c.Access)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []entry
	seen := map[string]bool{}
	for _, e := range slices.Backward(h.entries) {
		if len(found) != c.N && (!c.Unique || !seen[e.code]) && wanted(e) {
			found = append(found, e)
			seen[e.code] = true
		}
	}
	slices.Reverse(found)
	return found, nil
}

// searchHistory answers a history_request. A row is [session, count, code], or with output
// [session, count, [code, result]].
func (s *server) searchHistory(r request) error {
	c := historyRequest{N: -1, Pattern: "*"}
	if err := decode(r, &c); err != nil {
		return err
	}
	found, err := s.history.find(c)
	if err != nil {
		return err
	}
	rows := []json.RawMessage{}
	for _, e := range found {
		text := toJSON(e.code)
		if c.Output {
			result := []byte("null")
			if e.result != "" {
				result = toJSON(e.result)
			}
			text = fmt.Appendf(nil, "[%s,%s]", text, result)
		}
		rows = append(rows, fmt.Appendf(nil, "[%d,%d,%s]", thisSession, e.count, text))
	}
	reply(s, r, struct {
		Status  string            `json:"status"`
		History []json.RawMessage `json:"history"`
	}{"ok", rows})
	return nil
}
