package typecheck_test

import (
	"fmt"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/internal/diag"
	"lanebook/interp/internal/typecheck"
)

type library struct{}

func (library) Imported(string)                      {}
func (library) Refuse(types.Object) *diag.Diagnostic { return nil }

// TestCells checks the files of each archive in turn, as the cells of one notebook. The lines of a cell that start
// with "// want " give what [describe] says of it.
func TestCells(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no archives")
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		checker, env := typecheck.New(library{}, "."), typecheck.NewEnv()
		units := map[string]*typecheck.Unit{} // of the functions whose code is up to date
		for i, file := range archive.Files {
			code := string(file.Data)
			var got, want string
			for line := range strings.Lines(code) {
				if rest, ok := strings.CutPrefix(line, "// want "); ok {
					want += rest
				}
			}
			cell, fault := checker.Cell(env, checker.Name(i+1, code), code)
			if fault != nil {
				got = fault.Error() + "\n"
			} else {
				got, env = describe(cell, units), cell.Env
			}
			if got != want {
				t.Errorf("%s: %s: got:\n%swant:\n%s", path, file.Name, got, want)
			}
		}
	}
}

// describe lists a cell's new variables and functions, and the older functions that it makes stale.
// It brings units up to date.
func describe(cell *typecheck.Cell, units map[string]*typecheck.Unit) string {
	var b strings.Builder
	for _, def := range cell.Vars {
		fmt.Fprintln(&b, "var", diag.Spelled(def.Name), def.Var.Type)
	}
	for _, def := range cell.Funcs {
		fmt.Fprintln(&b, "func", def.Name)
		units[def.Name] = cell.Decls
	}
	for _, name := range cell.Env.Names() {
		if u := units[name]; u != nil && cell.Env.Stale(u) {
			fmt.Fprintln(&b, "stale", name)
			delete(units, name)
		}
	}
	return b.String()
}
