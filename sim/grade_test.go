package sim_test

import (
	"strings"
	"testing"

	"lanebook/interp"
)

// TestInstructorsPage runs the page's test on its solution, and on one that is too slow.
func TestInstructorsPage(t *testing.T) {
	page := read(t, "../docs/guides/instructors.md")
	solution := block(page, "go")
	_, rest, _ := strings.Cut(page, solution)
	for source, want := range map[string]string{solution: "", strings.Replace(solution, "2 * x[it.ID(0)]", "2*x[it.ID(0)] + 0*x[0]", 1): "18 sectors, want at most 16"} {
		nb := interp.New()
		runCell(limited(t), nb, 1, source)
		if o := runCell(limited(t), nb, 2, block(rest, "go")); o.failed != (want != "") || !strings.Contains(o.stderr.String(), want) {
			t.Errorf("want %q for\n%sgot:\n%s", want, source, &o.stderr)
		}
	}
}
