package jupyter

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A parrot is an interpreter that prints each cell, and fails on one that sets parameters.
type parrot struct {
	Interpreter
	suffix string
}

func (p parrot) Execute(_ context.Context, cell Cell, out Frontend) *Failure {
	if strings.Contains(cell.Code, "%param") {
		return &Failure{Name: "compile", Message: "no such parameter"}
	}
	fmt.Fprintln(out.Stdout(), cell.Code+p.suffix)
	return nil
}

func readScript(t *testing.T) *Notebook {
	t.Helper()
	path := filepath.Join(t.TempDir(), "n.go")
	write(t, path, "// %% [markdown]\n// Text\n\n// %% tags=[\"parameters\"]\nn := 1\n")
	nb, err := ReadNotebook(path)
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

func TestDifferences(t *testing.T) {
	nb := readScript(t)
	nb.Run(t.Context(), parrot{}, RunOptions{Version: "1"})
	nb.Run(t.Context(), parrot{suffix: "!"}, RunOptions{Version: "2", Check: true})
	all, cause := nb.Differences()
	if want := (Difference{1, "- n := 1\n+ n := 1!\n"}); len(all) != 1 || all[0] != want {
		t.Errorf("got %+v, want %+v", all, want)
	}
	if want := "The versions may explain that: lanebook was 1 and is now 2."; cause != want {
		t.Errorf("the cause is %q, want %q", cause, want)
	}
	if page, err := nb.HTML(nil); err != nil || !strings.Contains(string(page), "<footer>Run with lanebook 2.</footer>") {
		t.Errorf("the page is %s, %v", page, err)
	}
}

func TestFailingParameters(t *testing.T) {
	nb := readScript(t)
	if err := nb.SetParameters([]string{"m=2"}); err != nil {
		t.Fatal(err)
	}
	failed := nb.Run(t.Context(), parrot{}, RunOptions{})
	if len(failed) != 1 || failed[0].Index != 2 || !failed[0].Parameters || failed[0].Message != "no such parameter" {
		t.Errorf("got %+v", failed)
	}
}
