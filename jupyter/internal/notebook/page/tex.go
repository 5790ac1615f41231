package page

import (
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// A tex parses a formula as plain text, so that its stars, underscores and backslashes are not read as Markdown.
type tex struct{}

// formula follows pandoc in telling one from two prices: no space lies inside its dollars, and no digit follows them.
var formula = regexp.MustCompile(`^(\$\$(?s:.+?)\$\$|\$[^\s$\x60](?:[^$\x60]*[^\s$\\\x60])?\$)(?:\D|$)`)

func (tex) Trigger() []byte { return []byte{'$'} }

func (tex) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	const maxLines = 50
	line, at := block.Position()
	var rest []byte
	for range maxLines {
		more, _ := block.PeekLine()
		rest = append(rest, more...)
		block.AdvanceLine()
	}
	block.SetPosition(line, at)
	m := formula.FindSubmatch(rest)
	if m == nil {
		return nil
	}
	block.Advance(len(m[1]))
	source := ast.NewString(m[1])
	source.SetRaw(true)
	return source
}
