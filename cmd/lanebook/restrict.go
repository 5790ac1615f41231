package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"lanebook/interp"
)

// The environment variables that do what --restricted and --budget do.
const (
	restrictedVar = "LANEBOOK_RESTRICTED"
	budgetVar     = "LANEBOOK_BUDGET"
)

// modeFlags adds --restricted and --budget to flags. After parsing, mode combines them with the
// environment, and leaves the outcome there for any lanebook that this one starts.
func modeFlags(flags *pflag.FlagSet) (mode func() (interp.Mode, error)) {
	restricted, budgets := flags.Bool("restricted", false, ""), flags.StringArray("budget", nil, "")
	return func() (m interp.Mode, err error) {
		if text, set := os.LookupEnv(restrictedVar); set {
			on, err := strconv.ParseBool(text)
			if err != nil {
				return m, fmt.Errorf("%s is %q, and must be 1 or 0", restrictedVar, text)
			}
			*restricted = *restricted || on
		}
		if *restricted {
			m = interp.Restricted()
		}
		lists := *budgets
		if slices.Contains(lists, "") {
			return m, badCall("--budget has an empty value")
		}
		if list := os.Getenv(budgetVar); list != "" {
			if m, err = m.WithBudgets(list); err != nil {
				return m, fmt.Errorf("%s: %w", budgetVar, err)
			}
			lists = append([]string{list}, lists...)
		}
		list := strings.Join(lists, ",")
		if m, err = m.WithBudgets(list); err != nil {
			return m, badCall("--budget: %w", err)
		}
		if *restricted {
			err = os.Setenv(restrictedVar, "1")
		}
		if list != "" {
			err = errors.Join(err, os.Setenv(budgetVar, list))
		}
		return m, err
	}
}
