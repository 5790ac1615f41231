// Package compare says how the outputs of a cell differ from those with which it was saved.
//
// It leaves aside what depends on the front end that saved them, and not on the cell:
// how text was cut into pieces, what a carriage return has overwritten, and the remains of widgets.
// If both sides then have the same kinds of output in the same order, they are compared in pairs, form by form.
// Otherwise the text of all of them is compared as a whole.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"lanebook/jupyter/internal/notebook"
)

// Outputs returns the difference as lines for a person to read, or "" if there is none.
func Outputs(saved, now []notebook.Saved) string {
	saved, now = normalize(saved), normalize(now)
	if !slices.EqualFunc(saved, now, func(a, b notebook.Saved) bool { return kind(a) == kind(b) }) {
		text := diff(transcript(saved), transcript(now))
		return fmt.Sprintf("It was saved with %s, and now has %s:\n%s", kinds(saved), kinds(now), text)
	}
	var b strings.Builder
	for i := range saved {
		if d := output(saved[i], now[i]); d != "" && len(saved) > 1 {
			fmt.Fprintf(&b, "In output %d of %d (%s):\n%s", i+1, len(saved), kind(now[i]), d)
		} else {
			b.WriteString(d)
		}
	}
	return b.String()
}

// normalize drops the outputs that are not compared, and joins the consecutive text of each stream.
func normalize(outputs []notebook.Saved) (normal []notebook.Saved) {
	outputs = slices.DeleteFunc(slices.Clone(outputs), func(o notebook.Saved) bool {
		empty := o.Text == "" && len(o.Forms) == 0 // as a progress bar may leave
		return o.Volatile || o.IsWidget() || empty && (o.Type == notebook.Display || o.Type == notebook.Stream)
	})
	for len(outputs) > 0 {
		o, n := outputs[0], 1
		if o.Type == notebook.Stream {
			parts := []string{o.Text}
			for ; n < len(outputs) && kind(outputs[n]) == kind(o); n++ {
				parts = append(parts, outputs[n].Text)
			}
			o.Text = overwrite(strings.Join(parts, ""))
		}
		normal = append(normal, o)
		outputs = outputs[n:]
	}
	return normal
}

// overwrite carries out carriage returns and backspaces, as JupyterLab does before it saves a stream.
func overwrite(text string) string {
	if !strings.ContainsAny(text, "\r\b") {
		return text
	}
	var b strings.Builder
	var line []rune
	at := 0
	for _, r := range text {
		switch {
		case r == '\n':
			b.WriteString(string(line) + "\n")
			line, at = line[:0], 0
		case r == '\r':
			at = 0
		case r == '\b':
			if at > 0 {
				line, at = slices.Delete(line, at-1, at), at-1
			}
		case at < len(line):
			line[at], at = r, at+1
		default:
			line, at = append(line, r), at+1
		}
	}
	return b.String() + string(line)
}

func kind(o notebook.Saved) string {
	if o.Type == notebook.Error {
		return "error[" + o.Name + "]"
	}
	return notebook.Kind(o.Type, o.Name)
}

// kinds sums up outputs in a few words.
func kinds(outputs []notebook.Saved) string {
	const most = 4
	var names []string
	for _, o := range outputs[:min(len(outputs), most)] {
		names = append(names, kind(o))
	}
	switch n := len(outputs); {
	case n == 0:
		return "no output"
	case n == 1:
		return "1 output (" + names[0] + ")"
	case n > most:
		names = append(names, "...")
	}
	return fmt.Sprintf("%d outputs (%s)", len(outputs), strings.Join(names, ", "))
}

func transcript(outputs []notebook.Saved) string {
	var b strings.Builder
	for _, o := range outputs {
		b.WriteString(strings.TrimSuffix(o.Text, "\n") + "\n")
	}
	return b.String()
}

// output compares two outputs of one kind. It shows each change once, in the plainest form that has it.
func output(saved, now notebook.Saved) string {
	text := cmp.Or(diff(saved.Text, now.Text), diff(saved.Message, now.Message))
	var rest string
	both := map[string]string{}
	maps.Copy(both, saved.Forms)
	maps.Copy(both, now.Forms)
	for _, mediaType := range slices.Backward(slices.Sorted(maps.Keys(both))) { // pictures last
		a, wasSaved := saved.Forms[mediaType]
		b, isMade := now.Forms[mediaType]
		switch {
		case !isMade:
			rest += fmt.Sprintf("It no longer has a form of type %s.\n", mediaType)
		case !wasSaved:
			rest += fmt.Sprintf("It was saved with no form of type %s.\n", mediaType)
		case a == b:
		case mediaType == "text/html":
			rest += diffHTML(a, b, saved.Text, now.Text)
		case mediaType == "image/png":
			if !strings.Contains(rest, "The chart ") { // or else it is a picture of those
				rest += diffPNG(a, b)
			}
		case text == "":
			rest += fmt.Sprintf("Its form of type %s differs:\n%s", mediaType, diff(a, b))
		}
	}
	return text + rest
}

// What a diff shows at most.
const (
	maxLines = 40
	maxWidth = 400
)

// diff returns the lines that differ, with "-" before those that were saved, or "" if there are none.
func diff(saved, now string) string {
	if saved == now {
		return ""
	}
	if strings.HasSuffix(saved, "\n") == strings.HasSuffix(now, "\n") || saved == "" || now == "" {
		saved, now = endLine(saved), endLine(now)
	}
	text, err := udiff.ToUnified("saved", "now", saved, udiff.Lines(saved, now), 2)
	if err != nil || text == "" {
		return "The text differs.\n"
	}
	lines := slices.Collect(strings.Lines(text))[2:] // without the two names
	var b strings.Builder
	for i, line := range lines[:min(len(lines), maxLines)] {
		switch runes := []rune(line); {
		case strings.HasPrefix(line, "@@"):
			if i > 0 {
				b.WriteString("  ...\n")
			}
		case len(runes) > maxWidth:
			fmt.Fprintf(&b, "%c %s ...\n", runes[0], string(runes[1:maxWidth]))
		default:
			fmt.Fprintf(&b, "%c %s", runes[0], string(runes[1:]))
		}
	}
	if len(lines) > maxLines {
		fmt.Fprintf(&b, "  ... and %d more lines\n", len(lines)-maxLines)
	}
	return b.String()
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
