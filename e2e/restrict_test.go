package e2e

import (
	"strings"
	"testing"
)

// TestRestrictedMode turns it on in each way, and for each way of running cells.
func TestRestrictedMode(t *testing.T) {
	u := newUser(t)
	const refusal, spent = "does not allow os.Getenv", "more than its 5000 host steps"
	for _, name := range []string{"a.ipynb", "b.ipynb"} {
		u.write(name, notebook(`os.Getenv("ANSWERS")`, "for range 10000 {}", `"last" + " cell"`))
	}
	u.write("loop.go", program(`for range 10000 {}; fmt.Println()`))
	run := func(args ...string) result { return u.lanebook(append([]string{"run", "--allow-errors"}, args...)...) }
	run("a.ipynb", "-o", "saved.ipynb").want(0)
	run("--restricted", "--budget", "host-steps=5000", "a.ipynb").want(1, refusal, spent)
	reports := run("--restricted", "--budget", "host-steps=5000", "--json", "a.ipynb", "b.ipynb").want(1).stdout
	for report := range strings.Lines(strings.TrimSpace(reports) + "\n") {
		if !strings.Contains(report, refusal) || !strings.Contains(report, spent) {
			t.Errorf("a child process ran without the limits: %s", report)
		}
	}
	u.lanebook("run", "--budget", "host-steps=5000", "loop.go").want(1, spent)
	run("--budget", "step=1", "a.ipynb").refused(`no budget "step"`)

	u.setenv("LANEBOOK_RESTRICTED", "1")
	u.setenv("LANEBOOK_BUDGET", "host-steps=5000")
	run("--restricted=false", "a.ipynb").want(1, refusal, spent)
	u.lanebook("run", "--budget", "host-steps=1e6", "loop.go").want(0)
	u.run(u.python, "-m", "nbconvert", "--execute", "--allow-errors", "--ExecutePreprocessor.kernel_name=lanebook", "--to", "markdown", "--stdout", "saved.ipynb").
		want(0, refusal, spent, "last cell")

	u.setenv("LANEBOOK_BUDGET", "host-steps=many")
	u.lanebook("kernel", "connection.json").refused("LANEBOOK_BUDGET")
	u.setenv("LANEBOOK_RESTRICTED", "yes")
	u.lanebook("kernel", "connection.json").refused("LANEBOOK_RESTRICTED")
}
