package jupyter

import (
	"errors"
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lanebook/jupyter/internal/notebook"
)

// The tags of parameters, as papermill has them.
const (
	parametersTag = "parameters"
	injectedTag   = "injected-parameters"
)

// plainValue matches a value that needs no quotes in a cell.
var plainValue = regexp.MustCompile(`^[\w(\[{.+-]([\w ,.:+*<()\[\]{}-]*[\w)\]}.])?$`)

// SetParameters puts a cell that sets parameters after the one tagged parameters, or in place of an earlier such cell.
// Each setting is NAME=VALUE. Run finds out whether the names and values suit the notebook.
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
	find := func(tag string) int {
		return slices.IndexFunc(nb.file.Cells, func(c *notebook.Cell) bool { return c.Type == notebook.Code && c.HasTag(tag) })
	}
	switch old, declared := find(injectedTag), find(parametersTag); {
	case old >= 0:
		nb.injected = nb.file.Cells[old]
		nb.injected.SetSource(source)
	case declared >= 0:
		nb.injected = nb.file.Insert(declared+1, injectedTag, source)
	default:
		return errors.New("no code cell has the tag parameters: give it to the one that declares them")
	}
	return nil
}
