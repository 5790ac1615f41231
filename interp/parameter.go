package interp

import (
	"context"
	"go/token"
	"strconv"
	"strings"

	"lanebook/internal/diag"
	"lanebook/interp/internal/assist"
	"lanebook/interp/internal/parse"
)

// setting reads the NAME = VALUE of a %param. A value in quotes stands for what they hold.
func (c cellRun) setting(s parse.Section) (name, value string, fault *diag.Diagnostic) {
	name, value, ok := strings.Cut(c.Code[s.Body:s.End], "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !ok || !token.IsIdentifier(name) {
		return "", "", diag.Errorf(c.position(s.Start), diag.Compile, "%%param takes NAME = VALUE")
	}
	if text, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		value = text
	}
	return name, value, nil
}

// param gives a variable or a constant a value, which is read as its type asks.
func (c cellRun) param(ctx context.Context, s parse.Section) error {
	name, value, fault := c.setting(s)
	var code string
	if fault == nil {
		c.session.Assist(func(a assist.Assistant) { code, fault = a.Assignment(name, value) })
	}
	at := c.position(s.Start)
	if fault != nil {
		fault.Pos = at
		return fault
	}
	return c.session.Cell(ctx, c.name(), strings.Repeat("\n", at.Line-1)+code, newCellOutput(c.out, c.session))
}
