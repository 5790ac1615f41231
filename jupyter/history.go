package jupyter

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unique"

	"lanebook/jupyter/internal/notebook"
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
	code, result unique.Handle[string]
}

func (e entry) size() int { return len(e.code.Value()) + len(e.result.Value()) }

// record adds a cell that is about to run, if its request asks for that, and later its result.
func (h *history) record(c executeRequest, out *frontend) {
	if !c.StoreHistory || c.Silent || len(c.Code) > maxCell {
		return
	}
	h.add(out.count, c.Code)
	emit := out.emit
	out.emit = func(o notebook.Output) {
		h.observe(o)
		emit(o)
	}
}

func (h *history) add(count int, code string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, entry{count, unique.Make(code), unique.Make("")})
	h.grow(len(code))
}

// observe keeps an output if it is the result of the latest entry.
func (h *history) observe(o notebook.Output) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if n := len(h.entries); o.Type == notebook.Result && n > 0 && h.entries[n-1].count == o.Count && len(o.Bundle.Text) <= maxCell {
		last := &h.entries[n-1]
		h.size -= len(last.result.Value())
		last.result = unique.Make(o.Bundle.Text)
		h.grow(len(o.Bundle.Text))
	}
}

// grow accounts for more text, and makes room for it. h.mu is held.
func (h *history) grow(size int) {
	for h.size += size; len(h.entries) > maxHistory || h.size > maxHistoryText; {
		h.size -= h.entries[0].size()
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
		glob, err := regexp.Compile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(c.Pattern)) + `$`)
		if err != nil {
			return nil, fmt.Errorf("cannot search for %.80q", c.Pattern)
		}
		wanted = func(e entry) bool { return glob.MatchString(e.code.Value()) }
	default:
		return nil, fmt.Errorf("hist_access_type is %.80q, and not tail, range or search", c.Access)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []entry
	seen := map[unique.Handle[string]]bool{}
	for _, e := range slices.Backward(h.entries) {
		if len(found) != c.N && (!c.Unique || !seen[e.code]) && wanted(e) {
			found, seen[e.code] = append(found, e), true
		}
	}
	slices.Reverse(found)
	return found, nil
}

func (s *server) recall(r request) error {
	c := historyRequest{N: -1, Pattern: "*"}
	if err := decode(r.Message, &c); err != nil {
		return err
	}
	found, err := s.history.find(c)
	if err != nil {
		return err
	}
	rows := []json.RawMessage{}
	for _, e := range found {
		text, _ := json.Marshal(e.code.Value()) // strings always encode
		if c.Output {
			result := []byte("null")
			if e.result.Value() != "" {
				result, _ = json.Marshal(e.result.Value())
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
