package sim_test

// These tests run text through the real interpreter. A line marked "// want CODE" must be cited by a
// diagnostic with that code, and no other diagnostic may appear. Text that defines buggy as true
// runs again with false, and must then be silent. A run that succeeds prints its "// Output:" block.

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"lanebook/internal/rich"
	"lanebook/interp"
	"lanebook/jupyter"
)

var (
	wantMark       = regexp.MustCompile(`// want ([a-z-]+)(?: "(.*)")?$`)
	diagnosticHead = regexp.MustCompile(`(?m)^\S+:\d+:\d+: (?:error|warning)\[([a-z-]+)\]: `)
)

// An outcome is what a run printed, and its diagnostics.
type outcome struct {
	stdout, stderr strings.Builder
	failed         bool
}

func (o *outcome) Stdout() io.Writer     { return &o.stdout }
func (o *outcome) Stderr() io.Writer     { return &o.stderr }
func (o *outcome) Display(b rich.Bundle) { fmt.Fprintln(&o.stderr, b.Text) }
func (o *outcome) Result(b rich.Bundle)  { fmt.Fprintln(&o.stdout, b.Text) }

func (*outcome) Input(context.Context, string) (string, error) { return "", io.EOF }

// limited returns a context that turns a hang into a failure.
func limited(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func runProgram(t testing.TB, name, source string) *outcome {
	o := new(outcome)
	o.failed = interp.RunProgram(limited(t), name, []byte(source), nil, &o.stdout, &o.stderr) != 0
	return o
}

func runCell(ctx context.Context, nb *interp.Notebook, count int, code string) *outcome {
	o := new(outcome)
	if failure := nb.Execute(ctx, jupyter.Cell{Code: code, Count: count}, o); failure != nil {
		o.failed = true
		fmt.Fprintln(&o.stderr, strings.Join(failure.Traceback, "\n"))
	}
	return o
}

// judge compares an outcome with the marks in its source, which diagnostics know by the given name.
func judge(t *testing.T, name, source string, o *outcome) {
	t.Helper()
	stderr := o.stderr.String()
	heads := diagnosticHead.FindAllStringSubmatch(stderr, -1)
	codes, errors := make(map[string]bool), false
	for i, line := range strings.Split(source, "\n") {
		m := wantMark.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		codes[m[1]], errors = true, errors || m[1] != "same-value-race" && m[1] != "not-portable" || strings.HasPrefix(m[2], "error")
		cited := regexp.MustCompile(fmt.Sprintf(`%s:%d\b`, regexp.QuoteMeta(name), i+1))
		quoted := regexp.MustCompile(`(?m)^ +\d+ \| .*$`)
		if !strings.Contains(stderr, "["+m[1]+"]") || !cited.MatchString(stderr) || !strings.Contains(quoted.ReplaceAllString(stderr, ""), m[2]) {
			t.Errorf("no %s diagnostic cites line %d and says %q:\n%s", m[1], i+1, m[2], stderr)
		}
	}
	if len(heads) != len(codes) || o.failed != errors || len(codes) == 0 && stderr != "" {
		t.Errorf("want %d diagnostics and failure %v, got failure %v and:\n%s", len(codes), errors, o.failed, stderr)
	}
	_, block, _ := strings.Cut(source, "// Output:\n")
	want := ""
	for line := range strings.Lines(block) {
		want += strings.TrimPrefix(strings.TrimPrefix(line, "//"), " ")
	}
	if got := o.stdout.String(); !o.failed && strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("printed:\n%swant:\n%s", got, want)
	}
}

// versions returns source, and then its cure if it has one.
func versions(source string) []string {
	cured := strings.Replace(source, " buggy = true", " buggy = false", 1)
	if cured == source {
		return []string{source}
	}
	return []string{source, strings.ReplaceAll(cured, "// want ", "// ")}
}

func files(t *testing.T, pattern string) []string {
	names, _ := filepath.Glob(pattern)
	if len(names) == 0 {
		t.Fatalf("no %s", pattern)
	}
	return names
}

func read(t testing.TB, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPrograms(t *testing.T) {
	for _, path := range files(t, "testdata/programs/*.go") {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			if testing.Short() && strings.Contains(name, "transpose") {
				t.Skip("too large for the race detector")
			}
			t.Parallel()
			for _, source := range versions(read(t, path)) {
				judge(t, name, source, runProgram(t, name, source))
			}
		})
	}
}

// TestCells runs the archives in testdata/cells. An archive's comment is a cell that comes before
// each of its files, in a new notebook. A file is one cell, or several between lines of "----".
func TestCells(t *testing.T) {
	for _, path := range files(t, "testdata/cells/*.txtar") {
		archive := txtar.Parse([]byte(read(t, path)))
		for _, file := range archive.Files {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+file.Name, func(t *testing.T) {
				t.Parallel()
				for _, source := range versions(string(file.Data)) {
					nb := interp.New()
					for i, cell := range append([]string{string(archive.Comment)}, strings.Split(source, "----\n")...) {
						judge(t, fmt.Sprintf("cell[%d]", i+1), cell, runCell(limited(t), nb, i+1, cell))
					}
				}
			})
		}
	}
}

// An impatient front end interrupts a launch that shows its progress.
type impatient struct {
	jupyter.Screen
	cancel func()
}

func (*impatient) Stdout() io.Writer         { return io.Discard }
func (*impatient) Stderr() io.Writer         { return io.Discard }
func (i *impatient) Progress(*rich.Progress) { i.cancel() }

func TestInterruptStopsAKernel(t *testing.T) {
	nb := interp.New()
	runCell(limited(t), nb, 1, "q := sim.NewQueue(sim.H100())\nout := sim.MallocShared[int](q, 64)")
	ctx, cancel := context.WithCancel(limited(t))
	defer cancel()
	const endless = "q.ParallelFor(sim.Range{64}, func(it sim.Item) { for i := 0; ; i++ { out[it.ID(0)] = i } }).Wait()"
	if f := nb.Execute(ctx, jupyter.Cell{Code: endless, Count: 2}, &impatient{cancel: cancel}); f == nil || f.Name != "interrupted" {
		t.Errorf("an endless kernel ended with %v", f)
	}
	const after = "q.SingleTask(func() { out[0] = 7 }).Wait()\nfmt.Println(out[0])\n// Output:\n// 7\n"
	judge(t, "cell[3]", after, runCell(limited(t), nb, 3, after))
}
