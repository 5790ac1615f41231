package chart

import (
	"encoding/csv"
	"strconv"
	"strings"

	"lanebook/sim/internal/figure"
)

// String returns the chart as text.
func (c Chart) String() string { return strings.TrimSuffix(c.open().Text(), "\n") }

// SVG returns the chart as an SVG file.
func (c Chart) SVG() []byte { return c.open().SVG() }

// PNG returns the chart as a PNG file.
func (c Chart) PNG() []byte { return figure.PNG(c.open()) }

// CSV returns the chart's data as a CSV file. Text that a spreadsheet would take for a formula begins with an apostrophe.
func (c Chart) CSV() []byte {
	table := c.open().Data()
	for _, row := range table {
		for i, cell := range row {
			if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
				row[i] = "'" + cell
			}
		}
	}
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(table) // a Builder cannot fail
	return []byte(b.String())
}
