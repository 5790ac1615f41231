package notebook

import (
	"encoding/base64"
	"encoding/json"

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

// WidgetView is the media type that names a widget.
const WidgetView = "application/vnd.jupyter.widget-view+json"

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

func (o Output) fields(text func(string) json.RawMessage) object {
	switch o.Type {
	case Stream:
		return object{"name": raw(o.Name), "text": text(o.Text)}
	case Clear:
		return object{"wait": raw(false)}
	case Error:
		return object{"ename": raw(o.Name), "evalue": raw(o.Text), "traceback": raw(append([]string{}, o.Traceback...))}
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
		data[WidgetView] = raw(object{"model_id": raw(o.Widget), "version_major": raw(2), "version_minor": raw(0)})
	}
	f := object{"data": raw(data), "metadata": raw(object{})}
	if o.Bundle.Volatile {
		f["metadata"] = raw(object{Provenance: raw(object{"volatile": raw(true)})})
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
