package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// copyNotebooks puts the shipped notebooks in the user's folder.
func (u *user) copyNotebooks() {
	u.t.Helper()
	u.must(os.CopyFS(u.dir, os.DirFS(filepath.Join(u.root, "notebooks"))))
}

// transcript returns the text that a notebook shows, and fails the test unless it has run clean.
func (u *user) transcript(name string) string {
	u.t.Helper()
	var b strings.Builder
	for i, c := range u.cells(name) {
		if c.Type == "code" && c.Count == 0 && strings.TrimSpace(strings.Join(c.Source, "")) != "" {
			u.t.Errorf("%s: cell %d did not run", name, i+1)
		}
		for _, o := range c.Outputs {
			if o.Name == "stderr" || o.Type == "error" {
				u.t.Errorf("%s: cell %d: %q", name, i+1, slices.Concat(o.Text, o.Traceback))
			}
			if plain, ok := o.Data["text/plain"]; ok {
				u.must(json.Unmarshal(plain, &o.Text))
			}
			b.WriteString(strings.Join(o.Text, ""))
		}
	}
	return b.String()
}

func TestShippedNotebooksRunClean(t *testing.T) {
	t.Parallel()
	var names []string
	err := fs.WalkDir(os.DirFS("../notebooks"), ".", func(path string, _ fs.DirEntry, err error) error {
		if path == "course" { // TestCourse runs it
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".ipynb") && !strings.Contains(path, ".ipynb_checkpoints") {
			names = append(names, path)
		}
		return err
	})
	if !slices.Contains(names, "tour.ipynb") {
		t.Fatalf("no tour among %q: %v", names, err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.copyNotebooks()
			u.run(u.python, "-m", "jupyter", "nbconvert", "--execute", "--to", "notebook", "--output-dir", ".", "--output", "theirs", name).want(0)
			u.lanebook("run", name, "-o", "ours.ipynb").want(0)
			if ours, theirs := u.transcript("ours.ipynb"), u.transcript("theirs.ipynb"); ours == "" || ours != theirs {
				t.Errorf("lanebook run shows\n%s\nand nbconvert shows\n%s", ours, theirs)
			}
			u.lanebook("run", name, "-o", "again.ipynb").want(0)
			if u.read("ours.ipynb") != u.read("again.ipynb") {
				t.Error("two runs gave different bytes")
			}
		})
	}
}
