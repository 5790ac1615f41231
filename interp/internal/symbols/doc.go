package symbols

import (
	"strconv"
	"strings"
)

// Doc returns a doc comment of a compiled package, or "". The name is "package", "F" or "T.Member".
// The comment of a function of package "builtin" has its signature as the first line.
func Doc(importPath, name string) string {
	text, _ := data.ReadFile("data/doc/" + fileName(importPath) + ".txt") // no file, no comment
	_, rest, _ := strings.Cut(string(text), "\n"+name+" ")
	quoted, _, _ := strings.Cut(rest, "\n")
	doc, _ := strconv.Unquote(quoted)
	return doc
}
