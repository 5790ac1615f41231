package server

// This file answers the requests about code that is being typed: whether it is complete, how a name may go on, and
// what a name means. The protocol counts a cursor in code points, and the interpreter in bytes.

import (
	"encoding/json"
	"unicode/utf8"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
)

// examine calls f, unless code is over the limit. A fault in f costs only its answer.
func (s *server) examine(code string, f func()) {
	if len(code) > frontend.MaxCode {
		return
	}
	fault := frontend.Protect(func() *repl.Failure {
		f()
		return nil
	})
	if fault != nil {
		s.log.Print(frontend.ErrorOutput(fault).Plain())
	}
}

// A codeOnly is the content of an is_complete_request.
type codeOnly = struct {
	Code string `json:"code"`
}

func (s *server) isComplete(c codeOnly) map[string]string {
	// A cell over the limit is passed as complete, so that the console sends it and shows the refusal.
	status, indent := repl.Complete, ""
	s.examine(c.Code, func() {
		status = "unknown" // this stays after a fault
		status, indent = s.Interpreter.IsComplete(c.Code)
	})
	content := map[string]string{"status": string(status)}
	if status == repl.Incomplete {
		content["indent"] = indent
	}
	return content
}

// A query is the content of a complete_request or an inspect_request.
type query struct {
	Code   string `json:"code"`
	Cursor int    `json:"cursor_pos"` // in code points
}

// offset returns the cursor in bytes. One that is outside the code is at its nearer end.
func (q query) offset() int {
	for i := range q.Code {
		if q.Cursor <= 0 {
			return i
		}
		q.Cursor--
	}
	return len(q.Code)
}

// A typedMatch is a match as JupyterLab and the console read it from a reply's metadata.
type typedMatch struct {
	Start     int    `json:"start"`
	End       int    `json:"end"`
	Text      string `json:"text"`
	Kind      string `json:"type"`
	Signature string `json:"signature"`
}

type completeReply struct {
	Status   string   `json:"status"`
	Matches  []string `json:"matches"`
	Start    int      `json:"cursor_start"`
	End      int      `json:"cursor_end"`
	Metadata struct {
		Types []typedMatch `json:"_jupyter_types_experimental,omitempty"`
	} `json:"metadata"`
}

func (s *server) complete(q query) completeReply {
	var matches []repl.Match
	cursor := q.offset()
	start, end := cursor, cursor
	if in, ok := s.Interpreter.(repl.Completer); ok {
		s.examine(q.Code, func() { matches, start, end = in.Complete(q.Code, cursor) })
	}
	c := completeReply{
		Status:  "ok",
		Matches: []string{},
		Start:   utf8.RuneCountInString(q.Code[:start]),
		End:     utf8.RuneCountInString(q.Code[:end]),
	}
	for _, m := range matches {
		c.Matches = append(c.Matches, m.Text)
		c.Metadata.Types = append(c.Metadata.Types, typedMatch{c.Start, c.End, m.Text, m.Kind, m.Signature})
	}
	return c
}

type inspectReply struct {
	Status   string          `json:"status"`
	Found    bool            `json:"found"`
	Data     json.RawMessage `json:"data"`
	Metadata struct{}        `json:"metadata"`
}

func (s *server) inspect(q query) inspectReply {
	c := inspectReply{Status: "ok", Data: json.RawMessage("{}")}
	if in, ok := s.Interpreter.(repl.Inspector); ok {
		s.examine(q.Code, func() {
			if b, found := in.Inspect(q.Code, q.offset()); found {
				c.Found, c.Data = true, mimeBundle(b)
			}
		})
	}
	return c
}

// mimeBundle returns the forms of b by their media types.
func mimeBundle(b rich.Bundle) json.RawMessage { return notebook.Output{Bundle: b}.Content()["data"] }
