// Package page renders a notebook as one HTML file that works offline.
package page

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io/fs"
	"regexp"
	"strings"

	"lanebook/jupyter/internal/notebook"
)

var (
	//go:embed page.html
	layout string

	//go:embed page.css
	style string
)

// Options are what a page needs besides the notebook.
type Options struct {
	Name    string // the title, if the notebook has neither a title nor a heading
	Footer  string // says what made the outputs
	Files   fs.FS  // the notebook's folder, for pictures; may be nil
	ECharts []byte // included if an output uses it
}

// A block is a cell or an output, ready for the template.
type block struct {
	Class string
	Count int
	HTML  template.HTML // ours, and trusted
	Text  string
	Image template.URL
}

// Render returns the page. Of code cells it shows only the outputs made since the notebook was read:
// those saved in the file could hold anyone's scripts.
func Render(nb *notebook.Notebook, opts Options) ([]byte, error) {
	doc := struct {
		Title   string
		Footer  string
		Style   template.CSS
		ECharts template.JS
		Blocks  []block
	}{Footer: opts.Footer, Style: template.CSS(style)}
	md := newMarkdown(opts.Files)
	charts := false
	for _, cell := range nb.Cells {
		switch {
		case strings.TrimSpace(cell.Source) == "":
		case cell.Type == notebook.Markdown:
			doc.Blocks = append(doc.Blocks, block{Class: "prose", HTML: md.render(cell.Source, cell)})
		case cell.Type == notebook.Code:
			doc.Blocks = append(doc.Blocks, block{Class: "input", Count: cell.Count, HTML: highlight(cell.Source, "go")})
		default:
			doc.Blocks = append(doc.Blocks, block{Class: "raw", Text: cell.Source})
		}
		for _, o := range cell.Outputs {
			doc.Blocks = append(doc.Blocks, output(o, md))
			charts = charts || strings.Contains(o.Bundle.HTML, "echarts")
		}
	}
	doc.Title = cmp.Or(nb.Title(), md.heading, opts.Name)
	if charts {
		doc.ECharts = script(opts.ECharts)
	}
	t, err := template.New("page").Parse(layout)
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	if err := t.Execute(&b, doc); err != nil {
		return nil, err
	}
	return bytes.ToValidUTF8(b.Bytes(), []byte("\ufffd")), nil
}

func output(o notebook.Output, md *markdown) block {
	switch b := o.Bundle; {
	case o.Type == notebook.Stream:
		return block{Class: "output " + o.Name, Text: terminal(o.Text)}
	case o.Type == notebook.Error:
		return block{Class: "output error", Text: terminal(strings.Join(o.Traceback, "\n"))}
	case b.HTML != "":
		return block{Class: "output", HTML: template.HTML(b.HTML)}
	case b.Markdown != "":
		return block{Class: "output prose", HTML: md.render(b.Markdown, nil)}
	case len(b.PNG) > 0:
		return block{Class: "output", Image: template.URL(dataURI("image/png", b.PNG)), Text: b.Text}
	default:
		return block{Class: "output", Text: terminal(b.Text)}
	}
}

func dataURI(mediaType string, data []byte) string {
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

var (
	escapeSequence = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	endOfScript    = regexp.MustCompile(`(?i)<(/script|!--)`)
)

// terminal returns what stays on a screen after text is printed, without its colours.
func terminal(text string) string {
	lines := strings.Split(strings.TrimSuffix(escapeSequence.ReplaceAllString(text, ""), "\n"), "\n")
	for i, line := range lines {
		if !strings.Contains(line, "\r") {
			continue
		}
		var screen []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			screen = append(screen, over[copy(screen, over):]...)
		}
		lines[i] = string(screen)
	}
	return strings.Join(lines, "\n")
}

// script makes JavaScript safe inside a script element. The sequences that would end
// the element occur only in its strings, patterns and comments, where \x3c means the same.
func script(js []byte) template.JS {
	return template.JS(endOfScript.ReplaceAll(js, []byte(`\x3c$1`)))
}
