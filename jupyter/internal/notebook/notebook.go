// Package notebook reads and writes .ipynb files of version 4
// (https://nbformat.readthedocs.io/en/latest/format_description.html), and Go files with cell marks.
//
// What it does not understand it keeps, so that a notebook loses nothing by being run: a notebook and each of its
// cells hold the JSON objects that they were read from, and writing changes only the fields that a run replaces.
// An [Output] is what a running cell makes, and a [Saved] is one as a file holds it. Package page writes HTML.
package notebook

import (
	"encoding/json"
	"maps"
	"slices"
)

// A Notebook is the content of a file.
type Notebook struct {
	Path  string // absolute; set by Read
	Cells []*Cell

	metadata object
	fields   object
}

// The types of cell.
const (
	Code     = "code"
	Markdown = "markdown"
	Raw      = "raw"
)

// A Cell is a cell of any type. [Notebook.Bytes] stores Count and Outputs of a cell that has been cleared,
// and all else as it was read.
type Cell struct {
	Type     string
	Source   string
	Count    int // 0 if it has not run
	Outputs  []Output
	Line     int  // where it starts, if it was read from Go with cell marks
	Injected bool // SetParameters has written it

	cleared bool
	fields  object
}

// Clear forgets the outputs with which a code cell was saved.
func (c *Cell) Clear() { c.cleared, c.Count, c.Outputs = true, 0, nil }

// ID returns the cell's id, or "".
func (c *Cell) ID() string { return field[string](c.fields, "id") }

// Metadata returns the cell's metadata, which is a JSON object.
func (c *Cell) Metadata() json.RawMessage { return c.fields["metadata"] }

// HasTag reports whether the cell has a tag.
func (c *Cell) HasTag(tag string) bool {
	return slices.Contains(field[[]string](child(c.fields, "metadata"), "tags"), tag)
}

// Attachment returns an attached file by its media types, each encoded as the format says.
func (c *Cell) Attachment(name string) map[string]string {
	forms := make(map[string]string)
	for mediaType, data := range child(child(c.fields, "attachments"), name) {
		if text, ok := multiline(data); ok {
			forms[mediaType] = text
		}
	}
	return forms
}

// Title returns the title in the notebook's metadata, or "".
func (nb *Notebook) Title() string { return field[string](nb.metadata, "title") }

// provenanceKey is the key, in a notebook's metadata and in an output's, of what lanebook says there.
const provenanceKey = "lanebook"

// Provenance returns lanebook's section of the notebook's metadata, or nil.
func (nb *Notebook) Provenance() json.RawMessage { return nb.metadata[provenanceKey] }

// SetProvenance stores the fields of a JSON object in that section. Its other fields stay.
func (nb *Notebook) SetProvenance(fields json.RawMessage) {
	merged := child(nb.metadata, provenanceKey)
	_ = json.Unmarshal(fields, &merged) // what is no object has no fields
	nb.metadata[provenanceKey] = raw(merged)
}

// Bytes returns the file, laid out as Jupyter does: sorted keys, an indent of one, text in lines.
func (nb *Notebook) Bytes() []byte {
	cells := make([]object, len(nb.Cells))
	for i, c := range nb.Cells {
		cells[i] = c.stored()
	}
	top := maps.Clone(nb.fields)
	top["cells"], top["metadata"] = raw(cells), raw(nb.metadata)
	return encode(top, " ")
}

func (c *Cell) stored() object {
	f := maps.Clone(c.fields)
	if !c.cleared {
		return f
	}
	outputs := make([]object, len(c.Outputs))
	for i, o := range c.Outputs {
		outputs[i] = o.stored()
	}
	f["outputs"], f["execution_count"] = raw(outputs), json.RawMessage("null")
	if c.Count > 0 {
		f["execution_count"] = raw(c.Count)
	}
	return f
}
