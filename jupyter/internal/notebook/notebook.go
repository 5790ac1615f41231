// Package notebook reads and writes .ipynb files of version 4
// (https://nbformat.readthedocs.io/en/latest/format_description.html), and Go files with cell marks.
//
// What it does not understand it keeps, so that a notebook loses nothing by being run.
package notebook

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An object is a JSON object whose values are left as they were written.
type object = map[string]json.RawMessage

// A Notebook is the content of a file.
type Notebook struct {
	Cells []*Cell

	metadata object
	fields   object
}

// The types of cell.
const (
	Code     = "code"
	Markdown = "markdown"
)

// A Cell is a cell of any type. Write stores Count and Outputs of a cell that has been cleared,
// and all else as it was read.
type Cell struct {
	Type    string
	Source  string
	Count   int // 0 if it has not run
	Outputs []Output
	Line    int // where it starts, if it was read from Go with cell marks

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
	return slices.Contains(field[[]string](field[object](c.fields, "metadata"), "tags"), tag)
}

// Attachment returns an attached file by its media types, each encoded as the format says.
func (c *Cell) Attachment(name string) map[string]string {
	forms := make(map[string]string)
	for mediaType, data := range field[object](field[object](c.fields, "attachments"), name) {
		if text, ok := multiline(data); ok {
			forms[mediaType] = text
		}
	}
	return forms
}

// Title returns the title in the notebook's metadata, or "".
func (nb *Notebook) Title() string { return field[string](nb.metadata, "title") }

// Language returns the language that the notebook says it is in, or "".
func (nb *Notebook) Language() string {
	if language := field[string](field[object](nb.metadata, "kernelspec"), "language"); language != "" {
		return language
	}
	return field[string](field[object](nb.metadata, "language_info"), "name")
}

// Kernel returns the name of the notebook's kernel, or "".
func (nb *Notebook) Kernel() string {
	return field[string](field[object](nb.metadata, "kernelspec"), "name")
}

// Describe adds to a section of the notebook's metadata, such as "kernelspec".
// Where the section has a value already, that stays.
func (nb *Notebook) Describe(section string, values map[string]string) {
	merged := make(object)
	for key, value := range values {
		merged[key] = raw(value)
	}
	maps.Copy(merged, field[object](nb.metadata, section))
	nb.metadata[section] = raw(merged)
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

// encode returns v as JSON and a newline. v is made of strings, numbers and JSON that has been parsed.
func encode[T any](v T, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err)
	}
	return b.Bytes()
}

func raw[T any](v T) json.RawMessage { return bytes.TrimSuffix(encode(v, ""), []byte("\n")) }

// lines returns text as a list of lines.
func lines(text string) json.RawMessage {
	return raw(slices.AppendSeq([]string{}, strings.Lines(text)))
}

// field returns o[key], or zero if it is absent or no T.
func field[T any](o object, key string) T {
	var v, zero T
	if json.Unmarshal(o[key], &v) != nil {
		return zero
	}
	return v
}

// multiline returns text that is stored as a string or as a list of strings.
func multiline(data json.RawMessage) (text string, ok bool) {
	if json.Unmarshal(data, &text) == nil {
		return text, true
	}
	var parts []string
	ok = json.Unmarshal(data, &parts) == nil
	return strings.Join(parts, ""), ok
}
