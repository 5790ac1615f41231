package frontend

import (
	"strings"

	"lanebook/jupyter/internal/notebook"
)

// A Record gathers the outputs of one cell as a notebook would show them: it carries out clearings and updates,
// and joins the consecutive text of a stream, so that the outputs do not depend on how that was batched.
// The zero Record is empty.
type Record struct {
	Size int // the bytes that the outputs take, roughly

	outputs []notebook.Output
	panes   map[string]int // the index of the output with each id
	stream  string         // the name of the stream whose text is not yet among the outputs
	text    strings.Builder
}

// Fits reports whether the record is within a limit once it has o. There is always room for an error.
func (r *Record) Fits(o notebook.Output, limit int) bool {
	size := r.Size + o.Size()
	if i, ok := r.panes[o.ID]; ok && o.Type == notebook.Update {
		size -= r.outputs[i].Size()
	}
	return size <= limit || o.Type == notebook.Error || o.Type == notebook.Clear
}

// Elsewhere reports whether o updates an output that the record does not have.
func (r *Record) Elsewhere(o notebook.Output) bool {
	_, ok := r.panes[o.ID]
	return o.Type == notebook.Update && !ok
}

// Add takes the next output. It ignores an update of one that is elsewhere.
func (r *Record) Add(o notebook.Output) {
	const overhead = 64 // so that empty outputs count too
	switch {
	case o.Type == notebook.Clear:
		*r = Record{}
		return
	case o.Type == notebook.Update:
		if i, ok := r.panes[o.ID]; ok {
			r.Size += o.Size() - r.outputs[i].Size()
			r.outputs[i].Bundle = o.Bundle
		}
		return
	case o.Type != notebook.Stream || o.Name != r.stream:
		r.Size += overhead
		r.endStream()
	}
	r.Size += o.Size()
	if o.Type == notebook.Stream {
		r.stream = o.Name
		r.text.WriteString(o.Text)
		return
	}
	if o.ID != "" {
		if r.panes == nil {
			r.panes = map[string]int{}
		}
		r.panes[o.ID] = len(r.outputs)
	}
	r.outputs = append(r.outputs, o)
}

func (r *Record) endStream() {
	if r.stream != "" {
		r.outputs = append(r.outputs, notebook.Output{Type: notebook.Stream, Name: r.stream, Text: r.text.String()})
		r.stream = ""
		r.text.Reset()
	}
}

// All returns the outputs so far.
func (r *Record) All() []notebook.Output {
	r.endStream()
	return r.outputs
}
