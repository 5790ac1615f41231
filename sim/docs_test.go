package sim_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"lanebook/interp"
)

var update = flag.Bool("update", false, "rewrite the messages in docs/reference/diagnostics.md, and the golden files")

// block returns the first fenced block of the given language in text.
func block(text, language string) string {
	_, rest, _ := strings.Cut(text, "```"+language+"\n")
	body, _, _ := strings.Cut(rest, "```")
	return body
}

// TestDiagnosticsPage runs each example of the page, compares its message, and applies its cure.
func TestDiagnosticsPage(t *testing.T) {
	const path = "../docs/reference/diagnostics.md"
	page := read(t, path)
	sections := strings.Split(page, "\n## ")
	grading, err := interp.Restricted().WithBudgets("steps=1e6")
	if err != nil {
		t.Fatal(err)
	}
	modes := map[string]interp.Mode{"budget": grading, "restricted": grading}
	run := func(mode interp.Mode, code string) *outcome {
		nb := mode.New()
		runCell(limited(t), nb, 1, block(sections[0], "go"))
		return runCell(limited(t), nb, 2, code)
	}
	for i, section := range sections[1:] {
		code, _, _ := strings.Cut(section, "\n")
		program, want := block(section, "go"), block(section, "text")
		got := run(modes[code], program).stderr.String()
		if !strings.Contains(got, "["+code+"]") || got != want && !*update {
			t.Errorf("%s: got\n%swant\n%s", code, got, want)
		}
		sections[i+1] = strings.Replace(section, "```text\n"+want, "```text\n"+got, 1)

		var before, after string
		for line := range strings.Lines(block(section, "diff")) {
			if line[0] == '-' {
				before += line[1:]
			} else {
				after += line[1:]
			}
		}
		if cured := run(modes[code], strings.Replace(program, before, after, 1)); cured.stderr.Len() > 0 {
			t.Errorf("%s: after the cure:\n%s", code, &cured.stderr)
		}
	}
	for _, m := range regexp.MustCompile(`Code = "(.*)"`).FindAllStringSubmatch(read(t, "../internal/diag/code.go"), -1) {
		if !strings.Contains(page, "\n## "+m[1]+"\n") {
			t.Errorf("the page lacks %s", m[1])
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(sections, "\n## ")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
