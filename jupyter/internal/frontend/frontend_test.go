package frontend

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/notebook"
)

// play carries out commands such as "out a; pane b" on a cell.
func play(c repl.Screen, script string) {
	for command := range strings.SplitSeq(script, "; ") {
		verb, arg, _ := strings.Cut(command, " ")
		switch verb {
		case "out":
			fmt.Fprint(c.Stdout(), arg)
		case "err":
			fmt.Fprint(c.Stderr(), arg)
		case "pane", "update":
			c.Pane("p", rich.Bundle{Text: arg}, verb == "pane")
		case "clear":
			c.Clear()
		}
	}
}

func TestRecord(t *testing.T) {
	for script, want := range map[string]string{
		"out a; out b; err c; out d":     "stdout(ab) stderr(c) stdout(d)",
		"out \xc3; err a; out \xa9":      "stderr(a) stdout(é)",
		"out a\xc3":                      "stdout(a\xc3)",
		"pane a; out b; update c; out d": "display(c) stdout(bd)",
		"pane a; clear; out b; update c": "stdout(b)",
		"update a; out b; clear; pane c": "display(c)",
	} {
		var record Record
		c := &Cell{Batcher: new(Batcher), Emit: record.Add}
		play(c, script)
		c.end()
		var got []string
		for _, o := range record.All() {
			got = append(got, notebook.Kind(o.Type, o.Name)+"("+o.Plain()+")")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %q, want %q", script, got, want)
		}
	}
}

func TestPanelReplacesItsOutput(t *testing.T) {
	var got []string
	emit := func(o notebook.Output) { got = append(got, o.Type+" "+o.ID+": "+o.Plain()) }
	p, b := &Panel{ID: "panel"}, new(Batcher)
	p.Fill(b, "n = 1", emit, func(out repl.Frontend) *repl.Failure {
		play(out.(repl.Screen), "out a; update elsewhere; err b")
		return nil
	})
	p.Fill(b, "n = 2", emit, func(repl.Frontend) *repl.Failure { return Refusal(errors.New("no")) })
	const want = `update_display_data p: elsewhere
display_data panel: n = 1
a
b
update_display_data panel: n = 2
error[unsupported]: no`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
