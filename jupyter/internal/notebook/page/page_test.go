package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

const hostile = `</script></title></pre><b onclick="x">`

// render returns the page of a notebook with one cell.
func render(t *testing.T, cellType, source string, outputs ...notebook.Output) string {
	t.Helper()
	nb, err := notebook.Parse(fmt.Appendf(nil, `{"nbformat":4,"cells":[{"cell_type":%q,"source":%q,
		"attachments":{"a b.png":{"image/png":["cG5n\n"]}},
		"outputs":[{"output_type":"display_data","data":{"text/html":%q}}]}]}`, cellType, source, hostile))
	if err != nil {
		t.Fatal(err)
	}
	nb.Cells[0].Outputs = outputs
	dir := t.TempDir()
	files := fstest.MapFS{"img/p.gif": {Data: []byte("gif")}, "secret.txt": {Data: []byte("gif")}}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	nb.Path = filepath.Join(dir, "name.ipynb")
	page, err := Render(nb, "", []byte(`library("</SCRIPT><!--")`))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func shown(b rich.Bundle) notebook.Output {
	return notebook.Output{Type: notebook.Display, Bundle: b}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"text":                              "<title>name</title>",
		"# A *tour*":                        "<title>A tour</title>",
		"## Next":                           `<h2 id="next">Next</h2>`,
		"|a|\n|-|\n|b|":                     "<td>b</td>",
		"```go\nfunc f()\n```":              `<span class="kd">func</span>`,
		"```nonsense\na<b\n```":             "<code>a&lt;b\n</code>",
		"a<br/>x<sup>2</sup> <T><!-- c -->": "<p>a<br>x<sup>2</sup> &lt;T&gt;</p>",
		"[x](javascript:run())":             `<a href="">x</a>`,
		"![alt](attachment:a%20b.png)":      `<img src="data:image/png;base64,cG5n" alt="alt">`,
		"![](./img/p.gif)":                  `<img src="data:image/gif;base64,Z2lm"`,
		"<img src='img/p.gif' width=20 onload=\"x\">": `<img src="data:image/gif;base64,Z2lm" width="20">`,
		`$a*b*c < \{d\}$ *e*`:                         `$a*b*c &lt; \{d\}$ <em>e</em>`,
		"> $$\n> a \\\\\n> *b*\n> $$ *c*":             "$$\na \\\\\n*b*\n$$ <em>c</em>",
		"$5 *or* $6, `$x` *y* `$`":                    "$5 <em>or</em> $6, <code>$x</code> <em>y</em> <code>$</code>",
		"![](secret.txt)":                             `<img src="secret.txt"`,
	} {
		if got := render(t, "markdown", source); !strings.Contains(got, want) {
			t.Errorf("%q: no %s in %s", source, want, got[strings.Index(got, "<main>"):])
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for name, page := range map[string]string{
		"heading":  render(t, "markdown", "# a "+hostile),
		"block":    render(t, "markdown", hostile),
		"picture":  render(t, "markdown", "!["+hostile+`](a"onclick="x)`),
		"formula":  render(t, "markdown", "$"+hostile+"$"),
		"raw":      render(t, "raw", hostile),
		"code":     render(t, "code", hostile),
		"stream":   render(t, "code", "x", notebook.Output{Type: notebook.Stream, Name: "stdout", Text: hostile}),
		"error":    render(t, "code", "x", notebook.Output{Type: notebook.Error, Traceback: []string{hostile}}),
		"value":    render(t, "code", "x", shown(rich.Bundle{Text: hostile})),
		"markdown": render(t, "code", "x", shown(rich.Bundle{Markdown: hostile})),
		"png":      render(t, "code", "x", shown(rich.Bundle{Text: hostile, PNG: []byte("png")})),
	} {
		if strings.Contains(page, "<b ") || strings.Contains(page, "</script") || strings.Contains(page, `onclick="`) {
			t.Errorf("%s: the text became markup", name)
		}
		if !strings.Contains(page, "onclick") {
			t.Errorf("%s: the text was lost", name)
		}
	}
}

func TestEChartsIsIncludedOnceAndOnlyForCharts(t *testing.T) {
	chart := shown(rich.Bundle{HTML: "<script>window.echarts</script>"})
	page := render(t, "code", "x", chart, chart)
	if strings.Count(page, `library("\x3c/SCRIPT>\x3c!--")`) != 1 || strings.Count(page, chart.Bundle.HTML) != 2 {
		t.Errorf("got %s", page[strings.Index(page, "</style>"):])
	}
	if strings.Contains(render(t, "code", "x", shown(rich.Bundle{HTML: "<table></table>"})), "library") {
		t.Error("a page without charts has the library")
	}
}

func TestTerminal(t *testing.T) {
	if got, want := terminal("\x1b[31mred\x1b[0m\r\n10% done\r99%\n"), "red\n99% done"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
