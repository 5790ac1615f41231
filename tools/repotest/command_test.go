package repotest

// This file holds the commands and flags of each release, as listed in testdata/releases/VERSION.commands.
// A listing comes from the release's help. The check does not trust today's help: it has the binary parse each line.

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// build returns the binary of the module in a folder.
func build(t *testing.T, dir string) string {
	binary := filepath.Join(t.TempDir(), "lanebook")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/lanebook")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// run runs the binary in a home of its own and with no PATH, so that a call that is misread changes nothing.
func run(t *testing.T, binary string, args ...string) (string, error) {
	cmd := exec.Command(binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// listCommands returns lines such as "run", "run --check" and "run -o OUT".
func listCommands(t *testing.T, binary string) []string {
	help := func(args ...string) string {
		out, err := run(t, binary, append(args, "--help")...)
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return out
	}
	commandLine := regexp.MustCompile(`(?m)^  lanebook (\S+)`)
	flagLine := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( [A-Z]+)?`)
	var lines []string
	for _, m := range commandLine.FindAllStringSubmatch(help(), -1) {
		command := m[1]
		lines = append(lines, command)
		if command == "help" || command == "--version" {
			continue
		}
		for _, m := range flagLine.FindAllStringSubmatch(help(command), -1) {
			short, long, value := m[1], m[2], m[3]
			lines = append(lines, command+" "+long+value)
			if short != "" {
				lines = append(lines, command+" "+short+value)
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// accepts reports whether the binary takes a line of a listing. A last --help keeps it from doing the work.
func accepts(t *testing.T, binary, line string) bool {
	args := strings.Fields(line)
	if len(args) == 3 {
		value := "2"
		if args[2] == "DURATION" {
			value = "90s"
		}
		args = []string{args[0], args[1] + "=" + value}
	}
	want := "lanebook"
	if line != "help" && line != "--version" {
		args = append(args, "--help")
		want = "Usage:\n  lanebook " + args[0]
	}
	out, err := run(t, binary, args...)
	return err == nil && strings.HasPrefix(out, want)
}

func TestCommands(t *testing.T) {
	needGo(t)
	if *update != "" {
		writeListing(t, ".commands", listCommands(t, build(t, *source)))
	}
	binary := build(t, root)
	for version, lines := range releases(t, ".commands") {
		for _, line := range lines {
			if !accepts(t, binary, line) {
				t.Errorf("since %s: lanebook no longer takes %q", version, line)
			}
		}
	}
	// These are what a lost command, a lost flag, and a flag that has lost or gained its value look like.
	for _, line := range []string{"walk", "run --chock", "run --check FILE", "run --output"} {
		if accepts(t, binary, line) {
			t.Errorf("%q passes the check", line)
		}
	}
}
