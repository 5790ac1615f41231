package jupyter

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// notebookOf returns a notebook with saved outputs. A cell is its code, or "tag: code".
func notebookOf(t *testing.T, cells ...string) *Notebook {
	t.Helper()
	for i, code := range cells {
		tag, rest, ok := strings.Cut(code, ": ")
		if ok {
			code = rest
		}
		const stale = `"execution_count":9,"outputs":[{"output_type":"stream","name":"stdout","text":["stale"]}]`
		cells[i] = fmt.Sprintf(`{"cell_type":"code","source":%q,"metadata":{"tags":[%q]},%s}`, code, tag, stale)
	}
	path := filepath.Join(t.TempDir(), "n.ipynb")
	write(t, path, `{"nbformat":4,"cells":[{"cell_type":"markdown","source":"fail"},`+strings.Join(cells, ",")+`]}`)
	nb, err := ReadNotebook(path)
	if err != nil {
		t.Fatal(err)
	}
	return nb
}

// saved sums up the code cells of the file that nb would be saved as.
func saved(t *testing.T, nb *Notebook) string {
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
	if err := json.Unmarshal(nb.IPYNB(), &file); err != nil {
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
		for _, f := range nb.Run(t.Context(), newToy(), RunOptions{AllowErrors: test.allowErrors}) {
			failed += fmt.Sprint(f.Index)
		}
		if got := saved(t, nb); got != test.want || failed != test.failed {
			t.Errorf("got %s, failing %q\nwant %s, failing %q", got, failed, test.want, test.failed)
		}
	}
}

func TestRunPrints(t *testing.T) {
	var stdout, stderr strings.Builder
	notebookOf(t, "out a; err b; show c; value d", "fail e").Run(t.Context(), newToy(), RunOptions{Stdout: &stdout, Stderr: &stderr})
	if stdout.String() != "ac\nd\n" || stderr.String() != "btrace\ne\n" {
		t.Errorf("printed %q and %q", stdout.String(), stderr.String())
	}
}

func TestInterruptedRunStops(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 4*batchDelay)
	defer cancel()
	nb := notebookOf(t, "wait", "out b")
	nb.Run(ctx, newToy(), RunOptions{AllowErrors: true})
	if got, want := saved(t, nb), "[1] error(interrupted)[0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEndlessOutputEndsTheCell(t *testing.T) {
	nb := notebookOf(t, "flood")
	failed := nb.Run(t.Context(), newToy(), RunOptions{})
	if len(failed) != 1 || failed[0].Message != "the cell has put out more than 64 MiB" {
		t.Errorf("got %v", failed)
	}
	if n := nb.file.Cells[1].Outputs[0].Size(); n > maxStored || n < maxStored-2*batchSize {
		t.Errorf("kept %d bytes, want nearly %d", n, maxStored)
	}
}

func TestNotebookInAnotherLanguage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.ipynb")
	for _, metadata := range []string{`"kernelspec":{"language":"python"}`, `"language_info":{"name":"python"}`, `"kernelspec":{"name":"python3"}`} {
		write(t, path, `{"nbformat":4,"cells":[],"metadata":{`+metadata+`}}`)
		if _, err := ReadNotebook(path); err == nil || !strings.Contains(err.Error(), " python") {
			t.Errorf("with %s: got %v", metadata, err)
		}
	}
}
