package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// TestStyles checks other answers to the course's exercises as a student does, but with the hidden tests.
// The comment of testdata/styles.txtar gives the format.
func TestStyles(t *testing.T) {
	u := newUser(t)
	archive, err := txtar.ParseFile("testdata/styles.txtar")
	u.must(err)
	args := []string{"run", "--json", "--restricted", "--allow-errors"}
	tried := make(map[string]bool)
	for i, file := range archive.Files {
		name := strings.Split(file.Name, "/")
		var edits []edit
		for answer := range strings.SplitSeq(string(file.Data), "----\n") {
			edits = append(edits, edit{name[1], wholeSolution, answer})
		}
		path := u.path(fmt.Sprint(i, ".ipynb"))
		source := readSheet(t, filepath.Join(courseFolder, "source"), name[0])
		source.answered(t, source, edits).write(t, path)
		args = append(args, path)
		tried[name[0]] = true
	}
	reports := u.lanebook(args...).reports()
	if len(reports) != len(archive.Files) || len(tried) != 8 {
		t.Fatalf("got %d reports for %d answers to %d assignments", len(reports), len(archive.Files), len(tried))
	}
	loses := regexp.MustCompile(`(?m)^// loses: (.*)$`)
	for i, file := range archive.Files {
		var said strings.Builder
		for _, c := range reports[i].Cells {
			for _, d := range c.Diagnostics {
				if !d.Caught {
					fmt.Fprintln(&said, d.Text)
				}
			}
			for _, o := range c.Outputs {
				if strings.Contains(o.Text, "% of the marks") {
					fmt.Fprintln(&said, o.Text)
				}
			}
		}
		want := loses.FindSubmatch(file.Data)
		switch {
		case want == nil && (said.Len() > 0 || reports[i].Status != "ok"):
			t.Errorf("%s: want full marks, got %s %s\n%s", file.Name, reports[i].Status, reports[i].Error, &said)
		case want != nil && !regexp.MustCompile("(?s)"+string(want[1])).MatchString(said.String()):
			t.Errorf("%s: want %s, got\n%s", file.Name, want[1], &said)
		}
	}
}
