package chart

// This file gives a chart as the contents of a file: its picture, or its data.

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"lanebook/internal/diag"
	"lanebook/sim/internal/report/figure"
)

// String returns the chart as text.
func (c Chart) String() string { return strings.TrimSuffix(c.open().Text(), "\n") }

// SVG returns the chart as an SVG file.
func (c Chart) SVG() []byte { return c.open().SVG() }

// PNG returns the chart as a PNG file.
func (c Chart) PNG() []byte { return figure.PNG(c.open()) }

// CSV returns the chart's data as a CSV file.
// Text that a spreadsheet would take for a formula begins with an apostrophe.
func (c Chart) CSV() []byte {
	table := c.open().Data()
	if table.Columns == nil {
		return nil
	}
	records := make([][]string, 1+len(table.Rows))
	for _, name := range table.Columns {
		records[0] = append(records[0], escapeFormula(name))
	}
	for i, row := range table.Rows {
		for _, d := range row {
			text := escapeFormula(d.Text)
			if d.IsNumber {
				text = exact(d.Number)
			}
			records[i+1] = append(records[i+1], text)
		}
	}
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(records) // a Builder cannot fail
	return []byte(b.String())
}

func escapeFormula(text string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// exact returns the shortest text that means v, with no exponent on a count.
func exact(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// JSON returns the chart's data as a JSON file: an object with version (which is 1), title, subtitle, source,
// and the columns and rows that CSV has. A number that is not finite is null.
func (c Chart) JSON() []byte {
	f := c.open()
	table := f.Data()
	rows := make([][]datum, len(table.Rows))
	for i, row := range table.Rows {
		for _, d := range row {
			rows[i] = append(rows[i], datum(d))
		}
	}
	data, err := json.Marshal(struct {
		Version  int       `json:"version"`
		Title    string    `json:"title"`
		Subtitle string    `json:"subtitle"`
		Source   string    `json:"source"`
		Columns  []string  `json:"columns"`
		Rows     [][]datum `json:"rows"`
	}{1, f.Title, f.Subtitle, f.Source, append([]string{}, table.Columns...), rows})
	if err != nil {
		panic(err) // it has only text and finite numbers
	}
	return append(data, '\n')
}

type datum figure.Datum

func (d datum) MarshalJSON() ([]byte, error) {
	switch {
	case !d.IsNumber:
		return json.Marshal(d.Text)
	case math.IsNaN(d.Number) || math.IsInf(d.Number, 0):
		return []byte("null"), nil
	}
	return json.Marshal(d.Number)
}

// FromECharts returns the still picture of a chart that was built with go-echarts, so that it can be saved.
// It must have unstacked upright bars, lines or dots, on one pair of axes.
func FromECharts(e figure.EChart) Chart {
	_, still, err := figure.FromECharts(e)
	if err != nil {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "cannot draw this chart: %v", err))
	}
	if still.Plot == nil {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "only a browser can draw this kind of chart").
			Help("draw its data with chart.Bar, chart.Line, chart.Scatter or chart.HeatMap"))
	}
	return seal(still)
}
