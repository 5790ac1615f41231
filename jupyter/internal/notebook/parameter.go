package notebook

// This file sets a notebook's parameters as papermill does: in a cell of their own, after the one that declares them.

import (
	"errors"
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The tags of parameters, as papermill has them.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

// plainValue matches a value that needs no quotes in a cell.
var plainValue = regexp.MustCompile(`^[\w(\[{.+-]([\w ,.:+*<()\[\]{}-]*[\w)\]}.])?$`)

// SetParameters puts a cell that sets parameters after the one tagged parameters, or in place of an earlier such cell.
// Each setting is NAME=VALUE. Only a run finds out whether the names and values suit the notebook.
func (nb *Notebook) SetParameters(settings []string) error {
	source := "// Parameters"
	for _, s := range settings {
		name, value, ok := strings.Cut(s, "=")
		if !ok || !token.IsIdentifier(name) {
			return fmt.Errorf("the parameter %q is not of the form NAME=VALUE", s)
		}
		if !plainValue.MatchString(value) {
			value = strconv.Quote(value)
		}
		source += "\n%param " + name + " = " + value
	}
	i := nb.findTag(injectedTag)
	if i < 0 {
		declared := nb.findTag(parametersTag)
		if declared < 0 {
			return errors.New("no code cell has the tag parameters: give it to the one that declares them")
		}
		fields := object{"cell_type": raw(Code), "metadata": raw(object{"tags": raw([]string{injectedTag})})}
		i = declared + 1
		nb.Cells = slices.Insert(nb.Cells, i, &Cell{Type: Code, cleared: true, fields: fields})
		nb.assignIDs()
	}
	c := nb.Cells[i]
	c.Source, c.Injected = source, true
	c.fields["source"] = lines(source)
	return nil
}

// findTag returns the index of the first code cell with a tag, or -1.
func (nb *Notebook) findTag(tag string) int {
	return slices.IndexFunc(nb.Cells, func(c *Cell) bool { return c.Type == Code && c.HasTag(tag) })
}
