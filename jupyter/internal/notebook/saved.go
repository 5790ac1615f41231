package notebook

// This file gives outputs as a file holds them, whichever program wrote it.

import (
	"encoding/json"
	"strings"
)

// A Saved is an output in a file.
type Saved struct {
	Type     string
	Name     string            // Stream: "stdout" or "stderr". Error: its name
	Text     string            // Stream: the text. Error: the traceback. Otherwise the plain form
	Message  string            // Error
	Forms    map[string]string // the other forms by media type, each encoded as the format says
	Volatile bool              // it differs from run to run
}

// IsWidget reports whether s stands for a widget, which a file does not hold.
func (s Saved) IsWidget() bool { return s.Forms[widgetView] != "" }

// Saved returns the outputs that the cell would be written with, and its execution count, or 0.
func (c *Cell) Saved() (outputs []Saved, count int) {
	f := c.stored()
	for _, data := range field[[]json.RawMessage](f, "outputs") {
		var o object
		_ = json.Unmarshal(data, &o) // what is no object has no type, and so equals no output
		outputs = append(outputs, saved(o))
	}
	return outputs, field[int](f, "execution_count")
}

func saved(o object) Saved {
	s := Saved{Type: field[string](o, "output_type")}
	switch s.Type {
	case Stream:
		s.Name = field[string](o, "name")
		s.Text, _ = multiline(o["text"])
		return s
	case Error:
		s.Name, s.Message = field[string](o, "ename"), field[string](o, "evalue")
		s.Text = strings.Join(field[[]string](o, "traceback"), "\n")
		return s
	}
	s.Forms = map[string]string{}
	for mediaType, data := range child(o, "data") {
		text, ok := multiline(data)
		if !ok {
			text = string(raw(data))
		}
		s.Forms[mediaType] = text
	}
	s.Text = s.Forms["text/plain"]
	delete(s.Forms, "text/plain")
	s.Volatile = field[bool](child(child(o, "metadata"), provenanceKey), "volatile")
	return s
}
