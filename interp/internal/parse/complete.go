package parse

import (
	"go/token"
	"strings"
)

// Unfinished reports whether code stops inside brackets, a comment, a raw string or an expression,
// and how many brackets are then open.
func Unfinished(code string) (unfinished bool, depth int) {
	lexemes, faults := scan("", code)
	open, stray := brackets(lexemes)
	if stray != nil {
		return false, 0
	}
	if len(faults) > 0 {
		msg := faults[0].Msg
		return strings.HasPrefix(msg, "comment not terminated") || strings.HasPrefix(msg, "raw string literal not terminated"), 0
	}
	return len(open) > 0 || len(lexemes) > 0 && lexemes[len(lexemes)-1].tok != token.SEMICOLON, len(open)
}
