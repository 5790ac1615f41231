package notebook

import (
	"encoding/json"
	"maps"
	"slices"
)

// Section returns a section of the notebook's metadata, or nil.
func (nb *Notebook) Section(name string) json.RawMessage { return nb.metadata[name] }

// SetSection stores the fields of a JSON object in a section of the metadata. Its other fields stay.
func (nb *Notebook) SetSection(name string, fields json.RawMessage) {
	merged := object{}
	maps.Copy(merged, field[object](nb.metadata, name))
	maps.Copy(merged, field[object](object{name: fields}, name))
	nb.metadata[name] = raw(merged)
}

// Insert adds a code cell with one tag at an index.
func (nb *Notebook) Insert(index int, tag, source string) *Cell {
	c := &Cell{Type: Code, cleared: true, fields: object{"cell_type": raw(Code), "metadata": raw(object{"tags": raw([]string{tag})})}}
	c.SetSource(source)
	nb.Cells = slices.Insert(nb.Cells, index, c)
	nb.identify()
	return c
}

// SetSource replaces the text of a cell.
func (c *Cell) SetSource(text string) { c.Source, c.fields["source"] = text, lines(text) }
