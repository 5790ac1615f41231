package notebook

// This file reads an .ipynb file. It mends what Jupyter would mend, and names the likely cause of any other fault.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lanebook/internal/textfile"
)

// firstMinorWithIDs is the version 4.x from which cells must have ids, and before which they must not.
const firstMinorWithIDs = 5

// newestMinor is the latest version 4.x that is known.
const newestMinor = 5

var (
	validID      = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	conflictMark = regexp.MustCompile(`(?m)^<<<<<<<`)
)

// Parse reads a notebook, and supplies what the format requires where that is missing.
func Parse(data []byte) (*Notebook, error) {
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	nb := new(Notebook)
	if err := json.Unmarshal(data, &nb.fields); err != nil {
		return nil, explain(data, err)
	}
	switch major := field[float64](nb.fields, "nbformat"); {
	case major == 0:
		return nil, errors.New(`not a notebook: it has no "nbformat" number`)
	case major != 4:
		return nil, fmt.Errorf("nbformat %v is not supported: convert it to 4 with jupyter nbconvert --to notebook", major)
	}
	nb.fields["nbformat"] = raw(4)
	nb.metadata, err = metadata(nb.fields)
	if err != nil {
		return nil, err
	}
	var cells []json.RawMessage
	if json.Unmarshal(nb.fields["cells"], &cells) != nil || cells == nil {
		return nil, errors.New(`not a notebook: it has no list of "cells"`)
	}
	for i, data := range cells {
		c, err := parseCell(data)
		if err != nil {
			return nil, fmt.Errorf("cell %d: %w", i+1, err)
		}
		// Only a later version may have other types. Otherwise it is a slip, and its code would silently not run.
		if !c.hasKnownType() && field[int](nb.fields, "nbformat_minor") <= newestMinor {
			return nil, fmt.Errorf("cell %d: its type is %q, and must be code, markdown or raw", i+1, c.Type)
		}
		nb.Cells = append(nb.Cells, c)
	}
	nb.assignIDs()
	return nb, nil
}

func (c *Cell) hasKnownType() bool { return c.Type == Code || c.Type == Markdown || c.Type == Raw }

// explain names the likely cause of data not being a JSON object.
func explain(data []byte, err error) error {
	start := strings.ToLower(string(bytes.TrimSpace(data[:min(len(data), 256)])))
	var syntax *json.SyntaxError
	conflict := conflictMark.FindIndex(data)
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("the file is empty")
	case conflict != nil:
		return fmt.Errorf("line %d starts an unresolved merge conflict", textfile.Line(data, conflict[0]))
	case strings.HasPrefix(start, "<!doctype html"), strings.HasPrefix(start, "<html"):
		return errors.New("this is a web page, not a notebook: download the raw file")
	case strings.HasPrefix(start, "version https://git-lfs"):
		return errors.New("this is a Git LFS pointer, not a notebook: run git lfs pull")
	case !errors.As(err, &syntax):
		return errors.New("not a notebook: it is JSON, but no object")
	case strings.Contains(err.Error(), "unexpected end"):
		return fmt.Errorf("the file is truncated: it ends at line %d, inside the JSON", textfile.Line(data, len(data)))
	}
	at := max(0, min(int(syntax.Offset), len(data))-1)
	return fmt.Errorf("line %d is not valid JSON: %w", textfile.Line(data, at), err)
}

// metadata returns the metadata of a notebook or a cell, which is empty if absent.
func metadata(fields object) (object, error) {
	if data, ok := fields["metadata"]; ok && json.Unmarshal(data, new(object)) != nil {
		return nil, errors.New(`"metadata" is not an object`)
	}
	return child(fields, "metadata"), nil
}

func parseCell(data json.RawMessage) (*Cell, error) {
	c := new(Cell)
	if json.Unmarshal(data, &c.fields) != nil {
		return nil, errors.New("not an object")
	}
	c.Type = field[string](c.fields, "cell_type")
	if c.Type == "" {
		return nil, errors.New(`no "cell_type"`)
	}
	m, err := metadata(c.fields)
	if err != nil {
		return nil, err
	}
	c.fields["metadata"] = raw(m)

	var ok bool
	c.Source, ok = multiline(c.fields["source"])
	if ok {
		c.fields["source"] = lines(c.Source)
	} else if c.hasKnownType() {
		return nil, errors.New(`"source" is missing, or is neither a string nor a list of strings`)
	}
	if c.Type == Code {
		if field[[]json.RawMessage](c.fields, "outputs") == nil {
			c.fields["outputs"] = json.RawMessage("[]")
		}
		if c.fields["execution_count"] == nil {
			c.fields["execution_count"] = json.RawMessage("null")
		}
	}
	return c, nil
}

// assignIDs makes the cells' ids and the minor version agree. Each valid id stays with the first cell that has it.
func (nb *Notebook) assignIDs() {
	minor := max(0, field[int](nb.fields, "nbformat_minor"))
	if slices.ContainsFunc(nb.Cells, func(c *Cell) bool { return c.fields["id"] != nil }) {
		minor = max(minor, firstMinorWithIDs)
	}
	nb.fields["nbformat_minor"] = raw(minor)
	if minor < firstMinorWithIDs {
		return
	}
	taken := make(map[string]bool)
	var nameless []*Cell
	for _, c := range nb.Cells {
		if id := c.ID(); validID.MatchString(id) && !taken[id] {
			taken[id] = true
		} else {
			nameless = append(nameless, c)
		}
	}
	for n := 1; len(nameless) > 0; n++ {
		if id := fmt.Sprintf("cell-%d", n); !taken[id] {
			nameless[0].fields["id"] = raw(id)
			nameless = nameless[1:]
		}
	}
}
