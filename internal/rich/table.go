package rich

// This file lays out a table twice, as HTML and as text whose columns line up in a terminal.

import (
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Verbatim is the class of an element in which MathJax must leave dollars and backslashes alone.
const Verbatim = "tex2jax_ignore mathjax_ignore"

// Table lays out text under a header, which may be empty. Short rows are padded,
// and a column that has only numbers is aligned to the right.
func Table(header []string, rows [][]string) Bundle {
	all := rows
	if len(header) > 0 {
		all = append([][]string{header}, rows...)
	}
	var widths []int
	for _, row := range all {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(oneLine(cell)))
		}
	}
	hasWords := make([]bool, len(widths))
	for _, row := range rows {
		for i, cell := range row {
			_, err := strconv.ParseFloat(cell, 64)
			hasWords[i] = hasWords[i] || err != nil && cell != ""
		}
	}

	var page strings.Builder
	var lines []string
	fmt.Fprintf(&page, `<table class="%s">`, Verbatim)
	for r, row := range all {
		tag, before, after := "td", "<tr>", "</tr>"
		if r == 0 && len(header) > 0 {
			tag, before, after = "th", "<thead><tr>", "</tr></thead>"
		}
		page.WriteString(before)
		cells := make([]string, len(widths))
		copy(cells, row)
		for i, cell := range cells {
			text := oneLine(cell)
			gap, align := strings.Repeat(" ", widths[i]-columns(text)), "right"
			cells[i] = gap + text
			if hasWords[i] {
				cells[i], align = text+gap, "left"
			}
			const format = `<%s style="text-align:%s;white-space:pre-wrap">%s</%[1]s>`
			fmt.Fprintf(&page, format, tag, align, html.EscapeString(cell))
		}
		page.WriteString(after + "\n")
		lines = append(lines, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	return Bundle{Text: strings.Join(lines, "\n"), HTML: page.String() + "</table>"}
}

// oneLine spells out the characters that would move a terminal's cursor.
func oneLine(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// columns returns how wide s is in a terminal.
func columns(s string) (n int) {
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.Is(unicode.Mn, r):
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
