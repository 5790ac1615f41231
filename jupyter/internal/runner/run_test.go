package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lanebook/internal/binding"
	"lanebook/internal/repl"
	"lanebook/internal/rich"
	"lanebook/jupyter/internal/frontend"
	"lanebook/jupyter/internal/notebook"
)

// The interpreter finds these by type assertions.
var (
	_ repl.Screen      = recorder{}
	_ repl.Pager       = recorder{}
	_ binding.Recorder = recorder{}
)

// A toy is an interpreter whose cells are commands, such as "out a; fail b".
type toy struct {
	repl.Interpreter
	first repl.Frontend
	ctx   context.Context // of the first cell
}

func (in *toy) Execute(ctx context.Context, cell repl.Cell, front repl.Frontend) *repl.Failure {
	out := front.(recorder)
	if in.first == nil {
		in.first, in.ctx = out, ctx
	}
	for command := range strings.SplitSeq(cell.Code, ";") {
		verb, arg, _ := strings.Cut(strings.TrimSpace(command), " ")
		switch verb {
		case "out":
			fmt.Fprint(out.Stdout(), arg)
		case "err":
			fmt.Fprint(out.Stderr(), arg)
		case "bytes": // each in a batch of its own
			for i := range len(arg) {
				fmt.Fprint(out.Stdout(), arg[i:i+1])
				out.Flush()
			}
		case "flood":
			for block := make([]byte, 1<<20); ctx.Err() == nil; {
				_, _ = out.Stdout().Write(block)
			}
		case "late": // as a goroutine of the first cell would
			fmt.Fprint(in.first.Stdout(), arg, " ", in.ctx.Err())
			_, err := in.first.Input(ctx, "")
			fmt.Fprint(out.Stdout(), err)
		case "show":
			out.Display(rich.Bundle{Text: arg, HTML: "<i>" + arg + "</i>"})
		case "value":
			out.Result(rich.Bundle{Text: arg})
		case "count":
			fmt.Fprint(out.Stdout(), cell.Count)
		case "pane", "update":
			out.Pane("p", rich.Bundle{Text: arg}, verb == "pane")
		case "clear":
			out.Clear()
		case "bar":
			out.Progress(&rich.Progress{What: "k"})
		case "nobar":
			out.Progress(nil)
		case "controls":
			if !out.Interact(nil, nil, nil) {
				fmt.Fprint(out.Stdout(), "<[0 0 0]")
			}
		case "wait":
			<-ctx.Done()
		case "fail":
			return &repl.Failure{Name: "panic", Message: arg, Traceback: []string{"trace", arg}}
		case "crash":
			panic(arg)
		}
		if ctx.Err() != nil {
			return &repl.Failure{Name: "interrupted", Message: "stopped"}
		}
	}
	return nil
}

// notebookOf returns a notebook with saved outputs. A cell is its code, or "tag: code".
func notebookOf(t *testing.T, cells ...string) *notebook.Notebook {
	t.Helper()
	for i, code := range cells {
		tag, rest, ok := strings.Cut(code, ": ")
		if ok {
			code = rest
		}
		const stale = `"execution_count":9,"outputs":[{"output_type":"stream","name":"stdout","text":["stale"]}]`
		cells[i] = fmt.Sprintf(`{"cell_type":"code","source":%q,"metadata":{"tags":[%q]},%s}`, code, tag, stale)
	}
	nb, err := notebook.Parse([]byte(`{"nbformat":4,"cells":[{"cell_type":"markdown","source":"fail"},` + strings.Join(cells, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

// saved sums up the code cells of the file that nb would be saved as.
func saved(t *testing.T, nb *notebook.Notebook) string {
	t.Helper()
	var file struct {
		Cells []struct {
			Count   int `json:"execution_count"`
			Outputs []struct {
				Type  string `json:"output_type"`
				Ename string
				Text  []string
			}
		}
	}
	if err := json.Unmarshal(nb.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, c := range file.Cells[1:] {
		fmt.Fprintf(&b, "[%d]", c.Count)
		for _, o := range c.Outputs {
			fmt.Fprintf(&b, " %s(%s%s)", o.Type, o.Ename, strings.Join(o.Text, ""))
		}
	}
	return b.String()
}

func TestRun(t *testing.T) {
	for _, test := range []struct {
		cells       []string
		allowErrors bool
		want        string
		failed      string
	}{
		{cells: []string{"out a; bytes bcde; err f; show g", " ", "count; value h"},
			want: "[1] stream(abcde) stream(f) display_data()[0][2] stream(2) execute_result()"},
		{cells: []string{"out a; fail x", "out b"}, want: "[1] stream(a) error(panic)[0]", failed: "1"},
		{cells: []string{"fail x", "out b", "crash y"}, allowErrors: true, want: "[1] error(panic)[2] stream(b)[3] error(internal)", failed: "13"},
		{cells: []string{"raises-exception: fail x", "skip-execution: fail y", "count"}, want: "[1] error(panic)[9] stream(stale)[2] stream(2)"},
		{cells: []string{"out a", "late b"}, want: "[1] stream(ab <nil>)[2] stream(EOF)"},
	} {
		nb := notebookOf(t, test.cells...)
		failed := ""
		for _, f := range Run(t.Context(), nb, new(toy), Options{AllowErrors: test.allowErrors}).Reports {
			if f.Failure != nil {
				failed += fmt.Sprint(f.Number - 1)
			}
		}
		if got := saved(t, nb); got != test.want || failed != test.failed {
			t.Errorf("got %s, failing %q\nwant %s, failing %q", got, failed, test.want, test.failed)
		}
	}
}

func TestRunPrints(t *testing.T) {
	var stdout, stderr strings.Builder
	Run(t.Context(), notebookOf(t, "out a; err b; show c; value d", "fail e"), new(toy), Options{Stdout: &stdout, Stderr: &stderr})
	if stdout.String() != "ac\nd\n" || stderr.String() != "btrace\ne\n" {
		t.Errorf("printed %q and %q", stdout.String(), stderr.String())
	}
}

func TestInterruptedRunStops(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*frontend.BatchDelay)
	defer cancel()
	nb := notebookOf(t, "wait", "out b")
	Run(ctx, nb, new(toy), Options{AllowErrors: true})
	if got, want := saved(t, nb), "[1] error(interrupted)[0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEndlessOutputEndsTheCell(t *testing.T) {
	nb := notebookOf(t, "flood")
	failed := Run(t.Context(), nb, new(toy), Options{}).Reports[0].Failure
	if failed == nil || failed.Message != "the cell has put out more than 64 MiB" {
		t.Errorf("got %v", failed)
	}
	if n := nb.Cells[1].Outputs[0].Size(); n > maxStored || n < maxStored-2*frontend.BatchSize {
		t.Errorf("kept %d bytes, want nearly %d", n, maxStored)
	}
}

func TestScreenWithoutJupyter(t *testing.T) {
	cells := []string{"out x; clear; pane old; bar; nobar", "update new; controls"}
	nb := notebookOf(t, slices.Clone(cells)...)
	Run(t.Context(), nb, new(toy), Options{})
	if got := strings.Join(strings.Fields(string(nb.Bytes())), ""); strings.Count(got, `"output_type"`) != 2 ||
		!regexp.MustCompile(`"text/plain":\["new"\].*\[000\]`).MatchString(got) || strings.Contains(got, "display_id") {
		t.Errorf("saved %s", got)
	}
	var text strings.Builder
	Run(t.Context(), notebookOf(t, cells...), new(toy), Options{Stdout: &text, Stderr: &text})
	if want := "xold\nnew\n<[0 0 0]"; text.String() != want {
		t.Errorf("printed %q, want %q", &text, want)
	}
}
