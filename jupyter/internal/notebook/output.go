package notebook

// This file describes the outputs of a running cell, and encodes them for a message or for a file.

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"lanebook/internal/rich"
)

// The types of output, which are also the types of the messages that carry them.
const (
	Stream  = "stream"
	Display = "display_data"
	Result  = "execute_result"
	Error   = "error"

	// These change other outputs, and are never stored.
	Update = "update_display_data"
	Clear  = "clear_output"
)

// widgetView is the media type that names a widget.
const widgetView = "application/vnd.jupyter.widget-view+json"

// An Output is one thing that a cell has shown. Its Type says which fields apply.
type Output struct {
	Type      string
	Name      string      // Stream: "stdout" or "stderr". Error: its name
	Text      string      // Stream: the text. Error: the message
	Bundle    rich.Bundle // Display, Result, Update
	Count     int         // Result
	Traceback []string    // Error
	ID        string      // Display, Update: what an update names; never stored
	Widget    string      // Display: the model of a widget to show in place of Bundle
}

// Pane returns the display of b that has an id or, unless first is set, an update of that.
func Pane(id string, b rich.Bundle, first bool) Output {
	o := Output{Type: Update, Bundle: b, ID: id}
	if first {
		o.Type = Display
	}
	return o
}

// Plain returns o as text.
func (o Output) Plain() string {
	switch o.Type {
	case Stream:
		return o.Text
	case Error:
		return strings.Join(o.Traceback, "\n")
	}
	return o.Bundle.Text
}

// IsError reports whether o is an error, or text of the standard error.
func (o Output) IsError() bool { return o.Type == Error || o.Name == "stderr" }

// Kind returns the word by which reports tell of an output with the given Type and Name.
func Kind(outputType, name string) string {
	switch outputType {
	case Stream:
		return name
	case Error:
		return "error"
	case Result:
		return "result"
	case Display:
		return "display"
	}
	return "unknown"
}

// Content is the content of a message.
type Content = object

// Content returns the content of the message that carries o.
func (o Output) Content() Content {
	f := o.fields(raw[string])
	if o.ID != "" {
		f["transient"] = raw(object{"display_id": raw(o.ID)})
	}
	return f
}

// stored returns o as a file holds it, where text is split into lines.
func (o Output) stored() object {
	f := o.fields(lines)
	f["output_type"] = raw(o.Type)
	return f
}

// fields returns what a message and a file have in common. text encodes each form that is text.
func (o Output) fields(text func(string) json.RawMessage) object {
	switch o.Type {
	case Stream:
		return object{"name": raw(o.Name), "text": text(o.Text)}
	case Clear:
		return object{"wait": raw(false)}
	case Error:
		traceback := append([]string{}, o.Traceback...)
		return object{"ename": raw(o.Name), "evalue": raw(o.Text), "traceback": raw(traceback)}
	}
	data := object{"text/plain": text(o.Bundle.Text)}
	if o.Bundle.HTML != "" {
		data["text/html"] = text(o.Bundle.HTML)
	}
	if o.Bundle.Markdown != "" {
		data["text/markdown"] = text(o.Bundle.Markdown)
	}
	if len(o.Bundle.PNG) > 0 {
		data["image/png"] = raw(base64.StdEncoding.EncodeToString(o.Bundle.PNG))
	}
	if o.Widget != "" {
		data[widgetView] = raw(object{"model_id": raw(o.Widget), "version_major": raw(2), "version_minor": raw(0)})
	}
	f := object{"data": raw(data), "metadata": raw(object{})}
	if o.Bundle.Volatile || o.Bundle.Live {
		f["metadata"] = raw(object{provenanceKey: raw(object{"volatile": raw(true)})})
	}
	if o.Type == Result {
		f["execution_count"] = raw(o.Count)
	}
	return f
}

// Size returns the number of bytes of text and pictures in o.
func (o Output) Size() int {
	return len(o.Text) + len(o.Bundle.Text) + len(o.Bundle.HTML) + len(o.Bundle.Markdown) + len(o.Bundle.PNG)
}
