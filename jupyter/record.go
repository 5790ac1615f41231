package jupyter

import (
	"strings"

	"lanebook/jupyter/internal/notebook"
)

// A record gathers the outputs of one cell as a front end would, with consecutive text
// of a stream joined, so that they do not depend on how it was batched.
type record struct {
	outputs []notebook.Output
	panes   map[string]int // the index of the output with each id
	size    int
	stream  string
	text    strings.Builder
}

// fits reports whether the record is within a limit once it has o. There is always room for an error.
func (rec *record) fits(o notebook.Output, limit int) bool {
	size := rec.size + o.Size()
	if o.Type == notebook.Update && rec.has(o.ID) {
		size -= rec.outputs[rec.panes[o.ID]].Size()
	}
	return size <= limit || o.Type == notebook.Error || o.Type == notebook.Clear
}

func (rec *record) has(id string) bool {
	_, ok := rec.panes[id]
	return ok
}

func (rec *record) add(o notebook.Output) {
	const overhead = 64 // so that empty outputs count too
	switch {
	case o.Type == notebook.Clear:
		*rec = record{}
		return
	case o.Type == notebook.Update:
		if rec.has(o.ID) {
			old := &rec.outputs[rec.panes[o.ID]]
			rec.size += o.Size() - old.Size()
			old.Bundle = o.Bundle
		}
		return
	case o.Type != notebook.Stream || o.Name != rec.stream:
		rec.size += overhead
		rec.endStream()
	}
	rec.size += o.Size()
	if o.Type == notebook.Stream {
		rec.stream = o.Name
		rec.text.WriteString(o.Text)
		return
	}
	if o.ID != "" {
		if rec.panes == nil {
			rec.panes = map[string]int{}
		}
		rec.panes[o.ID] = len(rec.outputs)
	}
	rec.outputs = append(rec.outputs, o)
}

func (rec *record) endStream() {
	if rec.stream != "" {
		rec.outputs = append(rec.outputs, notebook.Output{Type: notebook.Stream, Name: rec.stream, Text: rec.text.String()})
		rec.stream = ""
		rec.text.Reset()
	}
}

// all returns the outputs so far.
func (rec *record) all() []notebook.Output {
	rec.endStream()
	return rec.outputs
}
