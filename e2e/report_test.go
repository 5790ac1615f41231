package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

// A runReport is a line that `lanebook run --json` prints.
type runReport struct {
	Version             int
	File, Status, Error string
	Models              map[string]int
	Cells               []struct {
		Cell, Commands, Omitted int
		Status                  string
		Diagnostics             []struct {
			Severity, Code, File, Text string
			Line                       int
			Caught                     bool
		}
		Profiles []struct {
			Name, Command string
			Time          int
			GlobalStores  struct{ Sectors int }
		}
		Reports []struct{ Loops []struct{ II int } }
		Outputs []struct{ Type, Text string }
	}
}

func (r result) reports() (all []runReport) {
	r.t.Helper()
	for line := range strings.Lines(r.stdout) {
		var report runReport
		if err := json.Unmarshal([]byte(line), &report); err != nil || report.Version != 1 {
			r.t.Fatalf("%v in the report %s", err, line)
		}
		all = append(all, report)
	}
	return all
}

func TestJSONReport(t *testing.T) {
	u := newUser(t)
	u.write("n.ipynb", notebook("# Title",
		"q := sim.NewQueue(sim.H100())\na := sim.MallocShared[int32](q, 64)\n"+
			"q.ParallelFor(sim.Range{64}, func(it sim.Item) { a[it.ID(0)] = 1 }, sim.Name(\"ones\")).Wait()\nfmt.Println(a[3])",
		"race := func() { q.ParallelFor(sim.Range{64}, func(it sim.Item) { a[0] = int32(it.ID(0)) }).Wait() }\nsim.Record(race);",
		"f := sim.NewQueue(sim.Arria10())\nd := sim.MallocDevice[int32](f, 8)\nf.SingleTask(func() { for i := range d { d[i] = 1 } }, sim.CompileOnly());",
		"for range 1003 { q.SingleTask(func() {}).Wait() }",
		"race()", "1"))
	r := u.lanebook("run", "--json", "n.ipynb").want(1)
	report := r.reports()[0]
	var got []string
	for _, c := range report.Cells {
		got = append(got, fmt.Sprint(c.Cell, " ", c.Status, " ", c.Commands, len(c.Profiles), len(c.Reports), c.Omitted))
		for _, d := range c.Diagnostics {
			got = append(got, fmt.Sprintf("%s[%s] %s:%d %v", d.Severity, d.Code, d.File, d.Line, d.Caught))
		}
	}
	const want = "2 ok 1 1 0 0; 3 ok 0 0 0 0; error[race] cell[2]:1 true; 4 ok 1 0 1 0; 5 ok 1003 1000 0 3; " +
		"6 error 0 0 0 0; error[race] cell[2]:1 false; 7 not-run 0 0 0 0"
	if got := strings.Join(got, "; "); got != want || report.Status != "failed" || len(report.Models) != 2 || r.stderr != "" {
		t.Fatalf("got %s\nwant %s\nwith status %s, models %v and on standard error %q", got, want, report.Status, report.Models, r.stderr)
	}
	first := report.Cells[0]
	if p := first.Profiles[0]; p.Name != "ones" || p.GlobalStores.Sectors != 8 || p.Time == 0 || fmt.Sprint(first.Outputs) != "[{stdout 1\n}]" {
		t.Errorf("the first cell is %+v", first)
	}
	if loops := report.Cells[2].Reports[0].Loops; len(loops) != 1 || loops[0].II != 1 {
		t.Errorf("the loops are %+v", loops)
	}
	if u.lanebook("run", "--json", "n.ipynb").stdout != r.stdout {
		t.Error("a second run gave other bytes")
	}
}

func TestBrokenNotebooksDoNotStopTheRest(t *testing.T) {
	u := newUser(t)
	u.setenv("GREETING", "hello")
	// The first can end only after the last has run.
	u.write("waits.ipynb", notebook(`for { if _, err := os.Stat("done"); err == nil { break }; time.Sleep(time.Millisecond) }`))
	u.write("cut.ipynb", notebook("1")[:40])
	u.write("killed.ipynb", notebook("!kill -KILL $PPID"))
	u.write("aborts.ipynb", notebook("!kill -ABRT $PPID", "time.Sleep(time.Minute)"))
	u.write("-last.ipynb", notebook("absent", `fmt.Println(os.Getenv("GREETING"))`, `os.WriteFile("done", nil, 0o666);`))
	files := []string{"--", "waits.ipynb", "cut.ipynb", "absent.ipynb", "killed.ipynb", "aborts.ipynb", "-last.ipynb"}

	reports := u.lanebook(append([]string{"run", "--json", "-j2", "--allow-errors"}, files...)...).want(2).reports()
	for i, want := range []string{"ok: ", "refused: cut.ipynb: the file is truncated", "refused: open absent", "crashed: its process died (signal: killed)", "crashed: its process died (SIGABRT", "failed: "} {
		if r := reports[i]; r.File != files[i+1] || !strings.HasPrefix(r.Status+": "+r.Error, want) {
			t.Errorf("%s is %s: %s; want %s to be %s", r.File, r.Status, r.Error, files[i+1], want)
		}
	}
	if got := fmt.Sprint(reports[5].Cells[1].Outputs); got != "[{stdout hello\n}]" {
		t.Errorf("with the option and the environment, the last put out %s", got)
	}

	r := u.lanebook(append([]string{"run", "--allow-errors"}, files...)...)
	if r.want(2, "truncated", "killed.ipynb: its process died", "aborts.ipynb: its process died", "-last.ipynb: cell 1 failed"); r.stdout != "==> -last.ipynb <==\nhello\n" {
		t.Errorf("printed %q", r.stdout)
	}

	u.write("loop.ipynb", notebook("for {}"))
	u.lanebook("run", "--timeout", "100ms", "loop.ipynb").want(1, "longer than 100ms")
	if r := u.lanebook("run", "--timeout=100ms", "--json", "loop.ipynb").want(1).reports()[0]; r.Status != "timeout" || len(r.Cells) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestChildrenEndWithTheCommand(t *testing.T) {
	u := newUser(t)
	u.must(syscall.Mkfifo(u.path("alive"), 0o666))
	u.write("loop.ipynb", notebook("f, _ := os.OpenFile(\"alive\", os.O_WRONLY, 0)\nfmt.Fprintln(f)\nfor {}"))
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		var stdout strings.Builder
		cmd := u.command(t.Context(), u.binary(), "run", "--json", "-j1", "loop.ipynb", "loop.ipynb")
		cmd.Stdout = &stdout
		u.must(cmd.Start())
		alive, err := os.Open(u.path("alive"))
		u.must(err)
		_, err = bufio.NewReader(alive).ReadString('\n')
		u.must(err)
		u.must(cmd.Process.Signal(signal))
		_, err = io.ReadAll(alive) // until the child has gone
		u.must(err)
		alive.Close()
		if err := cmd.Wait(); signal == os.Interrupt && (cmd.ProcessState.ExitCode() != 130 || strings.Count(stdout.String(), `"status":"interrupted"`) != 2) {
			t.Errorf("got %v and %s", err, &stdout)
		}
	}
}
