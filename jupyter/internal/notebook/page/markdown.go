package page

// This file renders Markdown with goldmark, but for four kinds of node: code is highlighted by chroma, pictures are
// embedded, and raw HTML, inline or as a block, is shown as text.

import (
	"bytes"
	"html"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
	chromahtml "github.com/alecthomas/chroma/v2/formatters/html"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"lanebook/jupyter/internal/notebook"
)

// A markdown renders the Markdown of one page.
type markdown struct {
	goldmark goldmark.Markdown
	ids      parser.IDs     // of headings, unique in the page
	files    fs.FS          // the notebook's folder, or nil
	cell     *notebook.Cell // being rendered, or nil
	heading  string         // the first
}

func newMarkdown() *markdown {
	m := &markdown{ids: parser.NewContext().IDs()}
	m.goldmark = goldmark.New(
		goldmark.WithExtensions(extension.GFM),
		goldmark.WithParserOptions(parser.WithAutoHeadingID(), parser.WithInlineParsers(util.Prioritized(tex{}, 150))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(m, 0))),
	)
	return m
}

// render converts source, whose attachments, if any, are those of cell.
func (m *markdown) render(source string, cell *notebook.Cell) template.HTML {
	m.cell = cell
	src := []byte(source)
	doc := m.goldmark.Parser().Parse(text.NewReader(src), parser.WithContext(parser.NewContext(parser.WithIDs(m.ids))))
	if h, ok := doc.FirstChild().(*ast.Heading); ok && m.heading == "" {
		m.heading = plain(h, src)
	}
	var b bytes.Buffer
	if err := m.goldmark.Renderer().Render(&b, src, doc); err != nil {
		return preformatted(source)
	}
	return template.HTML(b.String())
}

// RegisterFuncs replaces how goldmark renders code, pictures and raw HTML.
func (m *markdown) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	leaf := func(kind ast.NodeKind, render func(n ast.Node, src []byte) string) {
		r.Register(kind, func(w util.BufWriter, src []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			_, err := w.WriteString(render(n, src))
			return ast.WalkSkipChildren, err
		})
	}
	leaf(ast.KindFencedCodeBlock, func(n ast.Node, src []byte) string {
		return string(highlight(string(n.Lines().Value(src)), string(n.(*ast.FencedCodeBlock).Language(src))))
	})
	leaf(ast.KindImage, func(n ast.Node, src []byte) string {
		address := m.picture(string(n.(*ast.Image).Destination))
		return `<img src="` + html.EscapeString(address) + `" alt="` + html.EscapeString(plain(n, src)) + `">`
	})
	leaf(ast.KindRawHTML, func(n ast.Node, src []byte) string {
		return m.escapeHTML(n.(*ast.RawHTML).Segments.Value(src))
	})
	leaf(ast.KindHTMLBlock, func(n ast.Node, src []byte) string {
		raw := n.Lines().Value(src)
		if b := n.(*ast.HTMLBlock); b.HasClosure() {
			raw = append(raw, b.ClosureLine.Value(src)...)
		}
		return m.escapeHTML(raw)
	})
}

var (
	comment     = regexp.MustCompile(`(?s)<!--.*?-->`)
	harmlessTag = regexp.MustCompile(`&lt;(/?(?:br|sub|sup|kbd|details|summary)) ?/?&gt;`)
	imageTag    = regexp.MustCompile(`(?i)<img\s[^<>]*>`)
	attribute   = regexp.MustCompile(`(?i)\s(src|alt|width|height)\s*=\s*("[^"]*"|'[^']*'|[^\s"'>]+)`)
)

// escapeHTML shows raw HTML as text, but for comments, pictures with a size, and a few bare tags for which Markdown
// has no form.
func (m *markdown) escapeHTML(raw []byte) string {
	source := string(comment.ReplaceAll(raw, nil))
	images := imageTag.FindAllString(source, -1)
	var b strings.Builder
	for i, between := range imageTag.Split(source, -1) {
		b.WriteString(harmlessTag.ReplaceAllString(html.EscapeString(between), "<$1>"))
		if i == len(images) {
			break
		}
		b.WriteString("<img")
		for _, a := range attribute.FindAllStringSubmatch(images[i], -1) {
			name, value := strings.ToLower(a[1]), html.UnescapeString(strings.Trim(a[2], `"'`))
			if name == "src" {
				value = m.picture(value)
			}
			b.WriteString(" " + name + `="` + html.EscapeString(value) + `"`)
		}
		b.WriteString(">")
	}
	return b.String()
}

// plain returns the text under n.
func plain(n ast.Node, src []byte) string {
	switch n := n.(type) {
	case *ast.Text:
		return string(n.Value(src))
	case *ast.String:
		return string(n.Value)
	case *ast.RawHTML:
		return string(n.Segments.Value(src))
	}
	var b strings.Builder
	for c := n.FirstChild(); c != nil; c = c.NextSibling() {
		b.WriteString(plain(c, src))
	}
	return b.String()
}

// picture returns an attachment, or a file in the notebook's folder, as a data URI.
// Any other address is returned as it is.
func (m *markdown) picture(address string) string {
	formats := [...]struct{ ext, mediaType string }{
		{".png", "image/png"}, {".jpg", "image/jpeg"}, {".jpeg", "image/jpeg"},
		{".gif", "image/gif"}, {".webp", "image/webp"}, {".svg", "image/svg+xml"},
	}
	name := address
	if unescaped, err := url.PathUnescape(address); err == nil {
		name = unescaped
	}
	name, attached := strings.CutPrefix(name, "attachment:")
	var forms map[string]string
	if attached && m.cell != nil {
		forms = m.cell.Attachment(name)
	}
	for _, f := range formats {
		if data, ok := forms[f.mediaType]; ok {
			if strings.Contains(data, "<") { // SVG may be stored as text
				return dataURI(f.mediaType, []byte(data))
			}
			return "data:" + f.mediaType + ";base64," + strings.Join(strings.Fields(data), "")
		}
		if !attached && m.files != nil && strings.EqualFold(path.Ext(name), f.ext) {
			if data, err := fs.ReadFile(m.files, path.Clean(name)); err == nil {
				return dataURI(f.mediaType, data)
			}
		}
	}
	return address
}

// highlight returns code as a pre element, with the classes that page.css colours.
func highlight(code, language string) template.HTML {
	lexer := lexers.Get(language)
	if lexer == nil || language == "" {
		return preformatted(code)
	}
	tokens, err := chroma.Coalesce(lexer).Tokenise(nil, code)
	if err != nil {
		return preformatted(code)
	}
	var b strings.Builder
	formatter := chromahtml.New(chromahtml.WithClasses(true), chromahtml.PreventSurroundingPre(true))
	_ = formatter.Format(&b, chroma.MustNewStyle("none", nil), tokens) // a Builder cannot fail
	return template.HTML(`<pre class="code"><code>` + b.String() + "</code></pre>")
}

func preformatted(code string) template.HTML {
	return template.HTML(`<pre class="code"><code>` + html.EscapeString(code) + "</code></pre>")
}
