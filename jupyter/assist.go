package jupyter

import (
	"encoding/json"
	"math"
	"unicode/utf8"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

// A query is the content of a complete_request or an inspect_request.
type query struct {
	Code   string `json:"code"`
	Cursor int    `json:"cursor_pos"` // in code points
}

// offset returns the cursor in bytes. One that is outside the code is at its nearer end.
func (q query) offset() int {
	n := 0
	for i := range q.Code {
		if n++; n > q.Cursor {
			return i
		}
	}
	return len(q.Code)
}

// consult calls f, unless the code is over the limit. A fault in f costs only its answer.
func (s *server) consult(q query, f func()) {
	if len(q.Code) > maxCell {
		return
	}
	if fault := protect(f); fault != nil {
		s.log.Print(failureText(fault))
	}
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

func (s *server) complete(r request) error {
	q := query{Cursor: math.MaxInt}
	if err := decode(r.Message, &q); err != nil {
		return err
	}
	var matches []Match
	cursor := q.offset()
	start, end := cursor, cursor
	if c, ok := s.Interpreter.(Completer); ok {
		s.consult(q, func() { matches, start, end = c.Complete(q.Code, cursor) })
	}
	c := completeReply{Status: "ok", Matches: []string{}, Start: utf8.RuneCountInString(q.Code[:start]), End: utf8.RuneCountInString(q.Code[:end])}
	for _, m := range matches {
		c.Matches = append(c.Matches, m.Text)
		c.Metadata.Types = append(c.Metadata.Types, typedMatch{c.Start, c.End, m.Text, m.Kind, m.Signature})
	}
	reply(s, r, c)
	return nil
}

type inspectReply struct {
	Status   string          `json:"status"`
	Found    bool            `json:"found"`
	Data     json.RawMessage `json:"data"`
	Metadata struct{}        `json:"metadata"`
}

func (s *server) inspect(r request) error {
	q := query{Cursor: math.MaxInt}
	if err := decode(r.Message, &q); err != nil {
		return err
	}
	c := inspectReply{Status: "ok", Data: json.RawMessage("{}")}
	if in, ok := s.Interpreter.(Inspector); ok {
		s.consult(q, func() {
			if b, found := in.Inspect(q.Code, q.offset()); found {
				c.Found, c.Data = true, mimeBundle(b)
			}
		})
	}
	reply(s, r, c)
	return nil
}

func mimeBundle(b rich.Bundle) json.RawMessage {
	return notebook.Output{Type: notebook.Display, Bundle: b}.Content()["data"]
}

// A pagePayload is the part of an execute_reply that opens the pager.
type pagePayload struct {
	Source string          `json:"source"`
	Data   json.RawMessage `json:"data"`
	Start  int             `json:"start"`
}

// Page shows b in the client's pager, or as an output where there is no client.
func (f *frontend) Page(b rich.Bundle) {
	if f.pages == nil {
		b.Volatile = true
		f.Display(b)
		return
	}
	*f.pages = append(*f.pages, pagePayload{Source: "page", Data: mimeBundle(b)})
}
