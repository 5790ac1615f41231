package interp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"lanebook/internal/budget"
	"lanebook/internal/diag"
	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/interp/internal/assist"
	"lanebook/interp/internal/host/machine"
	"lanebook/interp/internal/parse"
	"lanebook/interp/internal/restrict"
)

const help = `A cell is Go: imports, declarations and statements, in any order. Its last expression is shown.
Tab completes a name, and Shift-Tab describes it. Package sim and the standard packages need no import.

%help             shows this
%help NAME        describes a name, as in %help sim.Queue
%who              lists what the notebook has defined
%reset            forgets all of that, and stops every goroutine
%lock             in the restricted mode, keeps other cells from changing what this one defines
%budget NAME=N,.. limits each later cell, as --budget does; it cannot raise a limit of that
%time STATEMENT   runs it, and says how long this computer took
%time             does so for the lines that follow
%param NAME = V   sets a variable or a constant, reading V as its type asks
!COMMAND          runs a shell command in the notebook's folder`

func magics() []string {
	return []string{"%budget", "%help", "%lock", "%param", "%reset", "%time", "%who"}
}

// sections divides a cell at its magics and commands.
func (n *Notebook) sections(ctx context.Context, code string) []parse.Section {
	return parse.Sections(code, func(text string, name int) (defined bool) {
		if ctx.Err() == nil {
			n.session.Assist(func(a assist.Assistant) { defined = a.Defined(text, name) })
		}
		return defined
	})
}

// A cellRun is a cell while it runs.
type cellRun struct {
	*Notebook
	repl.Cell
	out repl.Frontend
}

// run runs the sections of a cell in order, until one fails. Its error is like that of a session's Cell.
func (n *Notebook) run(ctx context.Context, cell repl.Cell, out repl.Frontend) (err error) {
	c, sections := cellRun{n, cell, out}, n.sections(ctx, cell.Code)
	if ctx.Err() != nil {
		return machine.ErrInterrupted
	}
	if n.unlocked != "" {
		return restrict.Refusal("any more cells", n.unlocked+" was to lock its definitions, and failed").Help("mend what made that cell fail")
	}
	if n.mode.restricted && slices.ContainsFunc(sections, func(s parse.Section) bool { return s.Magic == "%lock" }) {
		n.session.Lock(c.name())
		defer func() {
			if err != nil { // an earlier cell's definitions may stand in the place of its own
				n.unlocked = c.name()
			}
		}()
	}
	n.session.Refill()
	for _, s := range sections {
		if fault := c.vet(s); fault != nil {
			return fault
		}
	}
	for _, s := range sections {
		if err := c.section(ctx, s); err != nil {
			return err
		}
		if ctx.Err() != nil && s != sections[len(sections)-1] {
			return machine.ErrInterrupted
		}
	}
	return nil
}

func (c cellRun) name() string { return c.session.Name(c.Count, c.Code) }

func (c cellRun) position(offset int) diag.Pos {
	before := c.Code[:offset]
	return diag.Pos{File: c.name(), Line: strings.Count(before, "\n") + 1, Column: offset - strings.LastIndex(before, "\n")}
}

func (c cellRun) argument(s parse.Section) string {
	text := c.Code[s.Body:s.End]
	if s.Magic != "!" {
		text, _, _ = strings.Cut(text, "//")
	}
	return strings.TrimSpace(text)
}

// vet reports a magic that is unknown or wrongly used.
func (c cellRun) vet(s parse.Section) *diag.Diagnostic {
	switch {
	case s.Magic == "":
	case c.mode.restricted && s.Magic == "!":
		return c.refuse(s, "shell commands", "a cell may not start processes")
	case c.mode.restricted && s.Magic == "%reset":
		return c.refuse(s, s.Magic, "it would forget what other cells have defined and locked")
	case s.Magic == "!":
		if c.argument(s) == "" {
			return diag.Errorf(c.position(s.Start), diag.Compile, "no command follows !")
		}
	case !slices.Contains(magics(), s.Magic):
		return diag.Errorf(c.position(s.Start), diag.Compile, "unknown magic %s", c.Code[s.Start:s.Body]).
			Help("there are %s and !COMMAND", strings.Join(magics(), ", "))
	case s.Magic == "%budget":
		_, fault := c.budgets(s)
		return fault
	case s.Magic == "%param":
		_, _, fault := c.setting(s)
		return fault
	case s.Magic == "%time":
		if strings.TrimSpace(c.Code[s.Body:s.End]) == "" {
			return diag.Errorf(c.position(s.Start), diag.Compile, "no Go follows %%time")
		}
	case s.Magic != "%help" && c.argument(s) != "":
		return diag.Errorf(c.position(s.Start), diag.Compile, "%s takes no argument", s.Magic)
	}
	return nil
}

func (c cellRun) refuse(s parse.Section, what, reason string) *diag.Diagnostic {
	d := restrict.Refusal(what, reason).Help("remove this line")
	d.Pos = c.position(s.Start)
	return d
}

func (c cellRun) section(ctx context.Context, s parse.Section) error {
	switch s.Magic {
	case "!":
		return c.shell(ctx, s)
	case "%help":
		return c.help(s)
	case "%budget":
		c.limit(s)
	case "%lock":
	case "%who":
		var list string
		c.session.Assist(func(a assist.Assistant) { list = a.Who() })
		fmt.Fprint(c.out.Stdout(), cmp.Or(list, "nothing is defined\n"))
	case "%param":
		return c.param(ctx, s)
	case "%reset":
		c.session.Close()
		c.session = c.mode.New().session
	default:
		start := time.Now()
		if err := c.session.Cell(ctx, c.name(), s.Go(c.Code), newCellOutput(c.out, c.session)); err != nil || s.Magic == "" {
			return err
		}
		c.out.Display(rich.Bundle{Text: fmt.Sprintf("%v on this computer, which is no device's time", rounded(time.Since(start))), Volatile: true})
	}
	return nil
}

// budgets returns the limits after a %budget. In the restricted mode they only ever fall, so a student's own line gains nothing.
func (c cellRun) budgets(s parse.Section) (budget.Limits, *diag.Diagnostic) {
	limits, list := c.mode.limits, c.argument(s)
	if err := limits.Set(cmp.Or(list, " ")); err != nil {
		return limits, diag.Errorf(c.position(s.Start), diag.Compile, "%v", err).Help("write a list such as %%budget steps=1e8,host-steps=1e7")
	}
	if c.mode.restricted {
		return limits.Within(c.mode.limits), nil
	}
	return limits.Within(c.ceiling), nil
}

func (c cellRun) limit(s parse.Section) {
	c.mode.limits, _ = c.budgets(s)
	switch {
	case c.session.Limit(c.mode.limits):
	case c.session.Fresh():
		c.session = c.mode.New().session
	default:
		fmt.Fprintln(c.out.Stdout(), "budgets count only if they come before any Go: restart the kernel or run %reset, and then run this cell first")
	}
}

// rounded returns d to three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

func (c cellRun) help(s parse.Section) error {
	name := c.argument(s)
	if name == "" {
		fmt.Fprintf(c.out.Stdout(), "%s\n", help)
		return nil
	}
	b, found := c.Inspect(name, len(name))
	if !found {
		return diag.Errorf(c.position(s.Start), diag.Compile, "undefined: %s", name)
	}
	if pager, ok := c.out.(repl.Pager); ok {
		pager.Page(b)
	} else {
		c.out.Display(b)
	}
	return nil
}

// assisted returns the Go of a cell that is being typed, and the magic or command that the cursor is in, if any.
// What follows %help counts as Go while the cursor is there.
func (n *Notebook) assisted(code string, cursor int) (text string, in parse.Section) {
	sections := n.sections(context.Background(), code)
	for i, s := range sections {
		switch {
		case s.Magic == "" || cursor <= s.Start || cursor > s.End:
		case cursor > s.Body && (s.Magic == "%help" || s.Magic == "%time"):
			sections[i].End = s.Body
		default:
			in = s
		}
	}
	return parse.Blank(code, sections), in
}
