// Package report shows results as words, tables and charts.
//
// A figure that is zero because no model gives it is left out. The HTML takes its
// colours from the page, and uses only what JupyterLab leaves in an untrusted notebook.
package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"text/tabwriter"

	"lanebook/internal/rich"
	"lanebook/sim/internal/report/figure"
)

// A page builds the forms of one view side by side. Its methods take plain text.
type page struct {
	html, text strings.Builder
	charts     []figure.Chart // those that are not folded
	all        []figure.Chart
	live       bool // there is a chart to bring to life
}

func escape(text string) string { return html.EscapeString(figure.Clean(text)) }

// heading writes "NAME on DEVICE".
func (p *page) heading(name, device string) {
	if device != "" {
		device = " on " + device
	}
	fmt.Fprintf(&p.html, `<div style="font-size:15px;margin:4px 0"><b>%s</b>%s</div>`, escape(name), escape(device))
	fmt.Fprintln(&p.text, figure.Clean(name+device))
}

// say writes sentences as one paragraph, leaving out those that are empty.
func (p *page) say(sentences ...string) {
	if text := join(" ", sentences...); text != "" {
		fmt.Fprintf(&p.html, `<div style="margin:2px 0">%s</div>`, escape(text))
		fmt.Fprintln(&p.text, figure.Clean(text))
	}
}

func (p *page) draw(charts ...figure.Chart) {
	p.charts = append(p.charts, charts...)
	p.html.WriteString(p.cards(charts))
	for _, c := range charts {
		p.text.WriteString("\n" + c.Text())
	}
}

func (p *page) cards(charts []figure.Chart) string {
	p.all = append(p.all, charts...)
	p.live = p.live || slices.ContainsFunc(charts, func(c figure.Chart) bool { return c.Plot != nil })
	return figure.Cards(charts...)
}

// fold writes charts that show when their title is clicked. They are absent from the text and the picture.
func (p *page) fold(title string, charts ...figure.Chart) {
	if len(charts) > 0 {
		fmt.Fprintf(&p.html, folded+"%s</details>", escape(title), p.cards(charts))
	}
}

const folded = `<details style="margin:2px 0"><summary style="cursor:pointer">%s</summary>`

// callout writes a sentence that stands out, and a list under it.
func (p *page) callout(sentence string, items []string) {
	if sentence == "" && len(items) == 0 {
		return
	}
	fmt.Fprintf(&p.html, `<div style="margin:4px 0 6px;padding:4px 10px;border-left:3px solid %s;background-color:rgba(128,128,128,0.1)"><b>%s</b>`,
		figure.Blue.CSS(), escape(sentence))
	fmt.Fprintln(&p.text, figure.Clean(sentence))
	for _, item := range items {
		fmt.Fprintf(&p.html, `<div style="margin:2px 0 0 14px;text-indent:-14px">→ %s</div>`, escape(item))
		fmt.Fprintf(&p.text, "  - %s\n", figure.Clean(item))
	}
	p.html.WriteString("</div>")
}

func (p *page) bundle() rich.Bundle {
	return rich.Bundle{
		// The classes keep MathJax from reading dollar signs in the user's text.
		HTML: fmt.Sprintf(`<div class="lanebook-view tex2jax_ignore mathjax_ignore" style="max-width:%dpx;font-size:13px;line-height:1.45">%s</div>`,
			figure.Width+2, p.html.String()+when(p.live, figure.Script())),
		Text: strings.Trim(p.text.String(), "\n"),
		PNG:  figure.PNG(p.charts...),
	}
}

// A table leaves out each column that is empty in every row.
type table struct {
	title   string
	folded  bool // and absent from the text, where it could not be folded
	compact bool // with tight rows and no lines between them, as source code is set
	columns []column
	rows    []row
}

type column struct {
	name         string
	number, code bool
}

type row struct {
	cells  []string
	marked []int   // the cells that need attention
	quote  string  // source code, which goes above the row and takes its first cell along
	note   string  // under the row
	share  float64 // from 0 to 1: how strongly the row is tinted
}

func (p *page) table(t table) {
	if len(t.rows) == 0 {
		return
	}
	var shown []int
	for i := range t.columns {
		if slices.ContainsFunc(t.rows, func(r row) bool { return r.cells[i] != "" }) {
			shown = append(shown, i)
		}
	}
	if t.folded {
		fmt.Fprintf(&p.html, folded, escape(t.title))
		t.writeHTML(&p.html, shown)
		p.html.WriteString("</details>")
		return
	}
	if t.title != "" {
		fmt.Fprintf(&p.html, `<div style="margin:10px 0 0"><b>%s</b></div>`, escape(t.title))
	}
	t.writeHTML(&p.html, shown)
	t.writeText(&p.text, shown)
}

func (t table) writeHTML(b *strings.Builder, shown []int) {
	// A plain background overrides JupyterLab's stripes, which would part a row from its note.
	const tr = `<tr style="background:transparent%s">`
	const line = ";border-top:1px solid rgba(128,128,128,0.3)"
	align := func(c column) string {
		if c.number {
			return "text-align:right"
		}
		return "text-align:left"
	}
	fmt.Fprintf(b, `<div style="overflow-x:auto"><table cellpadding="4" style="width:100%%;margin:2px 0;border-collapse:collapse;table-layout:auto;font-size:12px">`+tr, "")
	for _, i := range shown {
		fmt.Fprintf(b, `<th style="%s">%s</th>`, align(t.columns[i])+when(t.compact, ";white-space:nowrap;padding:2px 6px")+when(t.compact && t.columns[i].code, ";width:99%"), escape(t.columns[i].name))
	}
	b.WriteString("</tr>")
	for _, r := range t.rows {
		if r.quote != "" {
			fmt.Fprintf(b, tr+`<td style="text-align:left;white-space:nowrap">%s</td><td colspan="%d" style="text-align:left;font-family:monospace;opacity:0.75">%s</td></tr>`,
				line, escape(r.cells[0]), len(shown)-1, escape(r.quote))
			r.cells = append([]string{""}, r.cells[1:]...)
		}
		fmt.Fprintf(b, tr, when(!t.compact && (r.cells[0] != "" || shown[0] != 0), line)+
			when(r.share >= 0.05, fmt.Sprintf(";background-color:rgba(217,98,15,%.2f)", 0.2*min(r.share, 1))))
		for _, i := range shown {
			if r.cells[i] == "" {
				b.WriteString(`<td style="padding:0"></td>`)
				continue
			}
			style := align(t.columns[i]) + when(t.compact, ";padding:1px 6px")
			if t.columns[i].code {
				style += ";font-family:monospace;white-space:pre-wrap" + when(t.compact, ";font-size:11px")
			} else if strings.Contains(r.cells[i], " ") {
				style += ";white-space:nowrap"
			}
			if slices.Contains(r.marked, i) {
				style += ";font-weight:bold;color:" + figure.Orange.CSS()
			}
			fmt.Fprintf(b, `<td style="%s">%s</td>`, style, escape(r.cells[i]))
		}
		b.WriteString("</tr>")
		if r.note != "" {
			fmt.Fprintf(b, tr+`<td></td><td colspan="%d" style="text-align:left;padding-top:0;opacity:0.75">%s</td></tr>`, "", len(shown)-1, escape(r.note))
		}
	}
	b.WriteString("</table></div>")
}

func (t table) writeText(b *strings.Builder, shown []int) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	rows := []row{{}}
	for _, c := range t.columns {
		rows[0].cells = append(rows[0].cells, c.name)
	}
	rows = append(rows, t.rows...)
	for _, r := range rows {
		for _, i := range shown {
			fmt.Fprintf(w, "%s\t", figure.Clean(r.cells[i]))
		}
		fmt.Fprintln(w)
	}
	w.Flush()
	fmt.Fprintf(b, "\n%s", when(t.title != "", t.title+"\n"))
	for i, line := range slices.Collect(strings.Lines(aligned.String())) {
		fmt.Fprintf(b, "  %s\n", strings.TrimRight(line, " \n"))
		if rows[i].note != "" {
			fmt.Fprintf(b, "    %s\n", figure.Clean(rows[i].note))
		}
	}
}
