package assist_test

import (
	"go/types"
	"strings"
	"testing"

	"lanebook/internal/diag"
	"lanebook/interp/internal/assist"
	"lanebook/interp/internal/typecheck"
)

type library struct{}

func (library) Imported(string)                      {}
func (library) Refuse(types.Object) *diag.Diagnostic { return nil }

func TestAssignment(t *testing.T) {
	const code = `
		const n, scale = 4, 0.5
		var small int8
		name, wait := "", time.Second
		sizes, pair, weights := []int{}, [2]bool{}, map[string]float64{}`
	checker := typecheck.New(library{}, ".")
	cell, fault := checker.Cell(typecheck.NewEnv(), checker.Name(1, code), code)
	if fault != nil {
		t.Fatal(fault)
	}
	a := assist.Assistant{Checker: checker, Env: cell.Env}
	for setting, want := range map[string]string{
		"n=1<<10":        "const n = 1024",
		"scale=2":        "const scale = (2) * 1.0",
		`name=a "b"`:     `name = "a \"b\""`,
		"wait=250us":     "wait = 250000",
		"sizes=1,2":      "sizes = []int{1, 2, }",
		"sizes=[]int{3}": "sizes = []int{3}",
		"weights={a: 1}": `weights = map[string]float64{"a": (1) * 1.0, }`,

		"small=200": "the parameter small has the type int8, and 200 is no whole number in its range",
		"scale=1/2": `the parameter scale has the type float64, and "1/2" has a division: give its result`,
		"pair=true": "the parameter pair has the type [2]bool, and it takes 2 values, not 1",
		"m=1":       "there is no parameter m: there are n, name, pair, scale, sizes, small, wait, weights",
	} {
		name, value, _ := strings.Cut(setting, "=")
		got, fault := a.Assignment(name, value)
		if fault != nil {
			got = fault.Message
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}
