// Package display has rich output and controls for notebooks.
//
// An [HTML], a [Markdown], a [Table], a [PNG] or an image.Image is shown as what it is
// when a cell ends with it, or when it is given to sim.Show or to a [Pane].
// Where there is only a terminal, each is printed as text.
package display

// The interpreter replaces the functions that need a front end. Their bodies here serve compiled programs.

import (
	"bytes"
	"fmt"
	"image/png"

	"lanebook/internal/rich"
)

// HTML is markup that is shown as it stands, scripts included.
type HTML string

// Markdown is text that is shown as a Markdown cell is.
type Markdown string

// PNG is the content of a PNG file.
type PNG []byte

// String gives the picture's size.
func (p PNG) String() string {
	c, err := png.DecodeConfig(bytes.NewReader(p))
	if err != nil {
		return "not a PNG image"
	}
	return fmt.Sprintf("an image of %d by %d pixels", c.Width, c.Height)
}

// A Table is rows of values, each shown as fmt.Println prints it. Its text is never read as markup.
type Table struct {
	Header []string // the title of each column; may be empty
	Rows   [][]any  // the values, by row and then by column
}

// String returns the table in aligned columns.
func (t Table) String() string {
	rows := make([][]string, len(t.Rows))
	for i, row := range t.Rows {
		for _, v := range row {
			rows[i] = append(rows[i], fmt.Sprint(v))
		}
	}
	return rich.Table(t.Header, rows).Text
}

// A Pane is an output that can be replaced. The zero Pane is ready to use, and must not be copied after that.
type Pane rich.Pane

// Show shows v as if a cell had ended with it. The first call adds an output to the running cell,
// and later ones replace that output, from any cell.
func (p *Pane) Show(v any) { fmt.Println(v) }

// Clear removes all that the running cell has shown and printed so far. It does nothing to a terminal.
func Clear() {}
