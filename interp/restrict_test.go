package interp_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/interp"
)

func restricted(t testing.TB, budgets string) interp.Mode {
	t.Helper()
	mode, err := interp.Restricted().WithBudgets(budgets)
	if err != nil {
		t.Fatal(err)
	}
	return mode
}

// TestRestricted runs the notebooks in testdata/restricted, each in a folder that has a secret beside it.
// An archive is as for TestTranscripts, but a diagnostic is given by its first line. A line of its comment may set
// budgets. A name with a dot is a file, and "a -> b" a symbolic link. In a cell, $OUTSIDE is the path of the secret's folder.
func TestRestricted(t *testing.T) {
	eachArchive(t, "testdata/restricted", func(t *testing.T, archive *txtar.Archive) {
		outside := t.TempDir()
		save(t, filepath.Join(outside, "secret.txt"), []byte("secret"))
		save(t, filepath.Join(outside, "assignment", "data.txt"), []byte("data"))
		t.Chdir(filepath.Join(outside, "assignment"))
		_, budgets, _ := strings.Cut(string(archive.Comment), "budgets: ")
		nb, count := restricted(t, strings.TrimSpace(budgets)).New(), 0
		for _, file := range archive.Files {
			if link, target, ok := strings.Cut(file.Name, " -> "); ok {
				if err := os.Symlink(target, link); err != nil {
					t.Fatal(err)
				}
				continue
			}
			if strings.Contains(file.Name, ".") {
				save(t, file.Name, file.Data)
				continue
			}
			count++
			code, want := cutOutput(string(file.Data))
			out := &screen{typed: []string{"typed"}}
			failure := execute(t, nb, count, strings.ReplaceAll(code, "$OUTSIDE", filepath.ToSlash(outside)), out)
			got, _ := out.text()
			if failure != nil {
				got += strings.TrimPrefix(failure.Traceback[0], fmt.Sprintf("cell[%d]:", count)) + "\n"
			}
			if got = strings.ReplaceAll(got, filepath.ToSlash(outside), "$OUTSIDE"); !matches(got, want) {
				t.Errorf("cell[%d] %s:\n%s\ngot:\n%swant:\n%s", count, file.Name, code, got, want)
			}
		}
		if secret, _ := os.ReadFile("../secret.txt"); string(secret) != "secret" {
			t.Errorf("the file outside the folder now holds %q", secret)
		}
		if _, err := os.Stat("../new.txt"); err == nil {
			t.Error("a file was made outside the folder")
		}
	})
}

// runaways are cells that never end, or not soon. Each is given with the unit of the budget that it spends.
func runaways() [][3]string {
	const q = "q := sim.NewQueue(sim.H100())\n"
	const a = q + "a := sim.MallocShared[float32](q, 4096)\nsim.Iota(a, 0)\n"
	return [][3]string{
		{"loop", "host steps", "for {}"},
		{"arithmetic", "host steps", "for i := 0; ; i++ { i ^= i * 3 }"},
		{"goto", "host steps", "again: goto again"},
		{"recursion", "host steps", "func f(n int) int { if n == 0 { return 1 }; return f(n-1) + f(n-1) }\nf(99)"},
		{"recover", "host steps", "for { func() { defer func() { recover() }(); panic(1) }() }"},
		{"closures", "host steps", "var f func()\nfor i := 0; ; i++ { f = func() { i++ } }"},
		{"deferred", "host steps", "func f() { defer f(); for {} }\nf()"},
		{"record", "host steps", "for { sim.Record(func() { for {} }) }"},
		{"stringer", "host steps", "type T int\nfunc (T) String() string { for {} }\n_ = fmt.Sprint(T(0))"},
		{"sort", "host steps", "sort.Slice([]int{1, 2}, func(i, j int) bool { for {} })"},
		{"sleep", "host steps", "time.Sleep(time.Hour)"},
		{"naps", "host steps", "for { time.Sleep(time.Microsecond) }"},
		{"native", "host steps", "for { _ = fmt.Sprint(1.5, 2) }"},
		{"map range", "host steps", "m := map[int]int{}\nfor i := range 1000 { m[i] = i }\nfor { for range m { break } }"},
		{"copy", "host steps", "s := make([]byte, 1<<20)\nfor { copy(s, s[1:]) }"},
		{"tree", "host steps", "x := []any{1}\nfor range 60 { x = []any{x, x} }\nfmt.Println(x)"},
		{"devices", "host steps", "for { sim.H100() }"},
		{"files", "host steps", "for { os.Stat(\"none\") }"},
		{"shared memory", "host steps", a + "for { a[0]++ }"},
		{"helper", "host steps", a + "for { sim.Random(a, 1, 0, 1) }"},
		{"charts", "host steps", "for { chart.Line(\"\", chart.Values(\"\", []int{1, 2})).PNG() }"},
		{"make", "host memory", "n := 1 << 40\n_ = make([]byte, n)"},
		{"array", "host memory", "var big [1 << 33]byte"},
		{"zero value", "host memory", "func f() { _ = any([1 << 33]byte{}) }\nf()"},
		{"append", "host memory", "s := []int{1}\nfor { s = append(s, s...) }"},
		{"concatenation", "host memory", "s := \"a\"\nfor { s += s }"},
		{"map", "host memory", "m := map[int][4096]byte{}\nfor i := 0; ; i++ { m[i] = [4096]byte{} }"},
		{"channel", "host memory", "_ = make(chan int, 1<<32)"},
		{"repeat", "host memory", "_ = strings.Repeat(\"ab\", 1<<40)"},
		{"padding", "host memory", "_ = fmt.Sprintf(strings.Repeat(\"%999999[1]d\", 10000), 1)"},
		{"builder", "host memory", "var b bytes.Buffer\ns := make([]byte, 1<<20)\nfor { b.Write(s) }"},
		{"printing", "output", "for { fmt.Println(\"0123456789012345678901234567890123456789\") }"},
		{"showing", "output", "for { sim.Show(1) }"},
		{"kernel printing", "output", q + "q.SingleTask(func() { for { fmt.Printf(\"%80d\\n\", 1) } })"},
		{"allocation", "USM", q + "sim.MallocDevice[float32](q, 1<<32)"},
		{"allocations", "USM", q + "for { sim.Free(q, sim.MallocDevice[float32](q, 1<<18)) }"},
		{"task", "simulated steps", a + "q.SingleTask(func() { for { a[0] = -a[0] - 1 } })"},
		{"FPGA task", "simulated steps", "q := sim.NewQueue(sim.Arria10())\na := sim.ToDevice(q, []int{0})\nq.SingleTask(func() { for i := 0; i >= 0; i++ { a[0] += i } })"},
		{"kernel", "simulated steps", a + "q.ParallelFor(sim.Range{4096}, func(it sim.Item) { for i := it.ID(0); ; { a[i] = -a[i] - 1 } })"},
		{"kernel arithmetic", "simulated steps", a + "q.ParallelFor(sim.Range{4096}, func(it sim.Item) { x := a[0]; for i := 0; i >= 0; i++ { x = x*x + 1 }; a[it.ID(0)] = x })"},
		{"range", "simulated steps", q + "q.ParallelFor(sim.Range{1<<32 - 1}, func(sim.Item) {})"},
		{"recorded kernel", "simulated steps", a + "for { sim.Record(func() { q.SingleTask(func() { for { a[0] = -a[0] - 1 } }) }) }"},
		{"launches", "simulated steps", a + "for { q.SingleTask(func() { a[0]++ }).Wait() }"},
		{"FPGA compiles", "simulated steps", "q := sim.NewQueue(sim.Arria10())\na := sim.MallocDevice[int32](q, 1024)\n" +
			"for { q.SingleTask(func() { for i := range 1024 { sim.Unroll(128); a[a[i]]++ } }, sim.CompileOnly()) }"},
		{"FPGA refusals", "simulated steps", "q := sim.NewQueue(sim.Arria10())\na := sim.MallocDevice[int32](q, 1024)\n" +
			"for { sim.Record(func() { q.SingleTask(func() { for range 9999 { sim.InitiationInterval(1); for range 9999 { sim.UnrollFully(); a[0] *= a[a[0]] } } }) }) }"},
		{"GPU compiles", "simulated steps", a + "for { q.SingleTask(func() { if a[0] < 0 { for i := range 4096 { sim.UnrollFully(); a[i] += a[i/2] } } }).Wait() }"},
		{"unawaited", "simulated steps", a + "for { q.SingleTask(func() { _ = a[0] }) }"},
		{"host tasks", "simulated steps", q + "for { q.HostTask(func() {}) }"},
		{"fills", "simulated steps", a + "for { sim.Fill(q, a, 1).Wait() }"},
	}
}

// TestRunaways wants each to end as budget, at a line of the cell and the same point each time, and the next cell to run.
func TestRunaways(t *testing.T) {
	t.Parallel()
	mode := restricted(t, "steps=2e6,memory=4MiB,host-steps=4e5,host-memory=4MiB,output=8KiB")
	for _, r := range runaways() {
		t.Run(r[0], func(t *testing.T) {
			var ends [2]string
			for i := range ends {
				nb, out := mode.New(), new(screen)
				f := execute(t, nb, 1, r[2], out)
				if f == nil || f.Name != "budget" || !strings.Contains(f.Message, r[1]) || !strings.HasPrefix(f.Traceback[0], "cell[1]:") {
					t.Fatalf("got %v, want the budget of %s", f, r[1])
				}
				shown, _ := out.text()
				ends[i] = shown + strings.Join(f.Traceback, "\n")
				mustRun(t, nb, "sim.NewQueue(sim.CPU()).SingleTask(func() { fmt.Println(1) }).Wait()")
			}
			if ends[0] != ends[1] {
				t.Errorf("it ended as\n%s\nand then as\n%s", ends[0], ends[1])
			}
		})
	}
}

// TestLargeDesignsCostMore wants a budget that allows many small FPGA compiles to allow only a few large ones.
func TestLargeDesignsCostMore(t *testing.T) {
	t.Parallel()
	const loop = "q := sim.NewQueue(sim.Arria10())\na := sim.MallocDevice[int32](q, 1024)\n" +
		"for range 10 { q.SingleTask(func() { for i := range 1024 { sim.Unroll(%d); a[a[i]]++ } }, sim.CompileOnly()) }"
	nb := restricted(t, "steps=2e7").New()
	mustRun(t, nb, fmt.Sprintf(loop, 1))
	if f := execute(t, nb, 1, fmt.Sprintf(loop, 128), new(screen)); f == nil || f.Name != "budget" {
		t.Errorf("got %v, want budget", f)
	}
}

// BenchmarkRunaway times each runaway until the default budgets end it.
func BenchmarkRunaway(b *testing.B) {
	for _, r := range runaways() {
		b.Run(r[0], func(b *testing.B) {
			for b.Loop() {
				if f := execute(b, interp.Restricted().New(), 1, r[2], new(screen)); f == nil || f.Name != "budget" {
					b.Fatal(f)
				}
			}
		})
	}
}

// TestBudgetAlone sets a budget without the restricted mode, where a cell can do more to get past it.
func TestBudgetAlone(t *testing.T) {
	t.Parallel()
	mode, err := interp.Mode{}.WithBudgets("host-steps=1e5")
	if err != nil {
		t.Fatal(err)
	}
	nb := mode.New()
	for _, code := range []string{"defer os.Exit(0)\nfor {}", "go func() { for {} }()\nselect {}", "for { go func() { select {} }() }", "%reset\nfor {}"} {
		if f := execute(t, nb, 1, code, new(screen)); f == nil || f.Name != "budget" {
			t.Errorf("%s: got %v, want budget", code, f)
		}
	}
	mustRun(t, nb, "len := unsafe.Pointer(new(make([]byte, 1<<20)))")
}
