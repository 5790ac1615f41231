package symbols_test

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lanebook/interp/internal/symbols"
)

// TestSimIsCurrent fails when package sim's declarations have changed since go generate was run.
// The standard packages are left out: theirs are a snapshot of one release of Go.
func TestSimIsCurrent(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "run", "./gen", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	names, _ := fs.Glob(os.DirFS(dir), "data/sim/*")
	if len(names) == 0 {
		t.Fatal("no export data was generated")
	}
	for _, name := range append(names, "sim_generated.go") {
		want, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(name); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go generate ./interp/internal/symbols", name)
		}
	}
}

func TestEveryPackageIsWholeAndDocumented(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/notebooks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range symbols.Paths() {
		_, described := symbols.ExportData(path)
		compiled, interpreted := symbols.Lookup(path) != nil, len(symbols.Source(path)) > 0
		if path != "unsafe" && (described != compiled || compiled == interpreted) {
			t.Errorf("%s: export data %t, symbols %t, source %t", path, described, compiled, interpreted)
		}
		if !strings.HasPrefix(path, "lanebook/") && !bytes.Contains(docs, []byte(path)) {
			t.Errorf("docs/notebooks.md does not list %s", path)
		}
	}
}
