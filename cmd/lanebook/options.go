package main

// This file parses the options that follow a command, and words what is wrong with them.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"lanebook/internal/binding"
	"lanebook/interp"
)

// checkDashes refuses a long option in the style of Go's own tools, since pflag would read -json as -j son.
func checkDashes(flags *pflag.FlagSet, args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		word, _, _ := strings.Cut(arg, "=")
		if name, ok := strings.CutPrefix(word, "-"); ok && flags.Lookup(name) != nil {
			return badCall("%s needs two dashes: -%[1]s", word)
		}
	}
	return nil
}

func badCall(format string, args ...any) error {
	return fmt.Errorf(format+" (see lanebook --help)", args...)
}

func newFlags(command string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(command, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// parse reads flags, which may come before or after a command's one operand, and returns that.
// want says what it is, or is "" if the command has none. In brackets, it may be left out.
// With "..." after it, further operands are ignored: a client such as "jupyter run" passes its own on to the kernel.
func parse(flags *pflag.FlagSet, args []string, want string) (operand string, err error) {
	if err := checkDashes(flags, args); err != nil {
		return "", err
	}
	if err := flags.Parse(args); err != nil {
		return "", badCall("%w", err)
	}
	// An empty value is most often a shell variable that was never set.
	flags.Visit(func(f *pflag.Flag) {
		if f.Value.String() == "" {
			err = badCall("--%s has an empty value", f.Name)
		}
	})
	want, more := strings.CutSuffix(want, "...")
	switch n := flags.NArg(); {
	case want == "" && n > 0:
		return "", badCall("%s takes only options, and got %q", flags.Name(), flags.Arg(0))
	case want != "" && want[0] != '[' && n == 0:
		return "", badCall("%s needs a %s", flags.Name(), want)
	case n > 1 && !more:
		return "", badCall("%s takes one %s, and got %q", flags.Name(), strings.Trim(want, "[]"), flags.Args())
	}
	return flags.Arg(0), err
}

// The environment variables that do what --restricted and --budget do.
const (
	restrictedVar = "LANEBOOK_RESTRICTED"
	budgetVar     = "LANEBOOK_BUDGET"
)

// modeOptions are the options that choose the mode of the user's code.
type modeOptions struct {
	restricted bool
	budgets    []string
	exports    *binding.Exports
}

func (o *modeOptions) define(flags *pflag.FlagSet) {
	flags.BoolVar(&o.restricted, "restricted", false, "")
	flags.StringArrayVar(&o.budgets, "budget", nil, "")
}

// mode combines the options with the environment, and leaves the outcome there for any lanebook that this one starts.
func (o modeOptions) mode() (m interp.Mode, err error) {
	if text, set := os.LookupEnv(restrictedVar); set {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return m, fmt.Errorf("%s is %q, and must be 1 or 0", restrictedVar, text)
		}
		o.restricted = o.restricted || on
	}
	if o.restricted {
		m = interp.Restricted()
	}
	m, err = m.WithExports(o.exports)
	if err != nil {
		return m, err
	}

	if slices.Contains(o.budgets, "") {
		return m, badCall("--budget has an empty value")
	}
	if list := os.Getenv(budgetVar); list != "" {
		m, err = m.WithBudgets(list)
		if err != nil {
			return m, fmt.Errorf("%s: %w", budgetVar, err)
		}
		o.budgets = slices.Insert(o.budgets, 0, list)
	}
	list := strings.Join(o.budgets, ",")
	m, err = m.WithBudgets(list)
	if err != nil {
		return m, badCall("--budget: %w", err)
	}

	if o.restricted {
		err = os.Setenv(restrictedVar, "1")
	}
	if list != "" {
		err = errors.Join(err, os.Setenv(budgetVar, list))
	}
	return m, err
}
