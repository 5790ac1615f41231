package sim_test

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/interp"
)

// TestClassics runs correct kernels at awkward sizes, and then without each of their barriers and memory orders in turn.
func TestClassics(t *testing.T) {
	archive := txtar.Parse([]byte(read(t, "testdata/classics.txtar")))
	needed := regexp.MustCompile(`it\.Barrier\(\)|, sim\.(Acquire|Release)`)
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			nb, source := interp.New(), string(file.Data)
			judge(t, "cell[1]", "", runCell(limited(t), nb, 1, string(archive.Comment)))
			judge(t, "cell[2]", "", runCell(limited(t), nb, 2, source+"for _, n := range []int{1, 2, 64, 999, 1001} { try(n) }"))
			places := needed.FindAllStringIndex(source, -1)
			if len(places) == 0 {
				t.Fatal("nothing to take out")
			}
			for i, at := range places {
				o := runCell(limited(t), nb, 3+i, source[:at[0]]+source[at[1]:]+"try(999)")
				if got := o.stderr.String(); !strings.Contains(got, "error[race]") {
					t.Errorf("without line %d's %q, want a race, got:\n%s", 1+strings.Count(source[:at[0]], "\n"), source[at[0]:at[1]], got)
				}
			}
		})
	}
}
