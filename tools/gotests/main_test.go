package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

func unpack(t *testing.T, archive string) {
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	unpack(t, `
-- a.go --
// run
-- a.out --
// run
-- folder.go/b.go --
// run
import "fmt"
-- arguments.go --
// run -gcflags=-l
-- compile.go --
// compile
-- tags.go --
// run
//go:build amd64
-- runtime.go --
// run
import "runtime/debug"
-- disk.go --
// run
var _ = os.Create
-- parts.dir/c.go --
// run
`)
	if got, err := find("."); err != nil || !slices.Equal(got, []string{"a.go", filepath.Join("folder.go", "b.go")}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := find("missing"); err == nil {
		t.Error("a missing folder is no error")
	}
}

// The binary here is sh, so "sh run TEST" runs the script named run, which takes the test for a script too.
func TestRun(t *testing.T) {
	if testing.Short() {
		t.Skip("runs sh")
	}
	unpack(t, `
-- run --
. "./$1"
-- silent.go --
-- prints.go --
echo a; echo b >&2
-- prints.out --
a
b
-- noisy.go --
echo a
-- fails.go --
exit 1
-- refused.go --
echo 'a.go:1:1: error[unsupported-go]: no' >&2; exit 1
-- late.go --
echo a; echo 'a.go:1:1: error[unsupported-go]: no'; exit 1
-- endless.go --
while :; do :; done
`)
	for test, want := range map[string]string{
		"silent.go": "right", "prints.go": "right", "refused.go": "refused",
		"noisy.go": "wrong", "fails.go": "wrong", "late.go": "wrong",
	} {
		if got, err := run("sh", test, time.Hour); got != want {
			t.Errorf("%s is %s (%v), want %s", test, got, err, want)
		}
	}
	if got, _ := run("sh", "endless.go", 50*time.Millisecond); got != "wrong" {
		t.Errorf("an endless test is %s", got)
	}
}
