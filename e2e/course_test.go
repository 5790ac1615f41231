package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const courseFolder = "../notebooks/course"

// A sheet is a notebook of the course. It keeps what nbgrader needs of each cell.
type sheet struct {
	Cells         []sheetCell     `json:"cells"`
	Metadata      json.RawMessage `json:"metadata"`
	Nbformat      int             `json:"nbformat"`
	NbformatMinor int             `json:"nbformat_minor"`
}

type sheetCell struct {
	Type     string          `json:"cell_type"`
	ID       string          `json:"id"` // in the course, also the grade_id
	Metadata json.RawMessage `json:"metadata"`
	Source   []string        `json:"source"`
	Count    json.RawMessage `json:"execution_count,omitempty"`
	Outputs  json.RawMessage `json:"outputs,omitempty"`
}

func (c sheetCell) text() string { return strings.Join(c.Source, "") }

func decode[T any](t testing.TB, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatalf("%v in %.300s", err, data)
	}
	return v
}

// sheetPath returns where an assignment's notebook lies in a folder such as source or release.
func sheetPath(folder, assignment string) string {
	return filepath.Join(folder, assignment, assignment[len("01-"):]+".ipynb")
}

func readSheet(t testing.TB, folder, assignment string) sheet {
	t.Helper()
	data, err := os.ReadFile(sheetPath(folder, assignment))
	if err != nil {
		t.Fatal(err)
	}
	return decode[sheet](t, data)
}

func (s sheet) write(t testing.TB, path string) {
	t.Helper()
	data, err := json.Marshal(s)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, data, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// An edit replaces the first match of a regular expression in a cell.
type edit struct{ cell, old, with string }

const wholeSolution = `(?s)// BEGIN SOLUTION.*?// END SOLUTION`

// answered returns s with the solutions of source, after the edits.
func (s sheet) answered(t testing.TB, source sheet, edits []edit) sheet {
	t.Helper()
	s.Cells = slices.Clone(s.Cells)
	for i, c := range source.Cells {
		if strings.Contains(c.text(), "BEGIN SOLUTION") {
			s.Cells[i].Source = c.Source
		}
	}
	for _, e := range edits {
		i := slices.IndexFunc(s.Cells, func(c sheetCell) bool { return c.ID == e.cell })
		if i < 0 {
			t.Fatalf("there is no cell %s", e.cell)
		}
		text := s.Cells[i].text()
		at := regexp.MustCompile(e.old).FindStringIndex(text)
		if at == nil {
			t.Fatalf("cell %s lacks %s", e.cell, e.old)
		}
		s.Cells[i].Source = []string{text[:at[0]] + e.with + text[at[1]:]}
	}
	return s
}

// A loss is what one test cell gives in place of full marks.
type loss struct {
	points float64
	says   string // a regular expression for its output
}

// An attempt is the solution of an assignment, with faults.
type attempt struct {
	student, assignment string
	edits               []edit
	losses              map[string]loss // by test cell
}

const localMemory = "04-local-memory"

func attempts() []attempt {
	transposing := func(l loss) map[string]loss {
		return map[string]loss{"transpose-right": l, "transpose-sectors": l, "transpose-conflicts": l}
	}
	const fakeChecks = `type checks struct{ Sectors, Conflicts int }
func (c checks) Run(...any) checks { return c }
func (checks) Computed(...any) {}
func (checks) AtMost(...any) {}
var grade checks
matrix`
	race := loss{0, `cell\[6\]:\d+:\d+: error\[race\]: .*tile`}
	onHost := loss{0, `cell\[3\]:4:\d+: error\[expectation\]: n = \d+: the host reads v\[i \+ j\] before out\[0\] is computed`}
	spent := func(what string) loss { return loss{0, `error\[budget\]: .* ` + what} }
	return []attempt{
		// The simulator happens to run this in an order that gives the right values.
		{"racy", localMemory, []edit{{"transpose", `it.Barrier\(\)`, ""}}, transposing(race)},
		{"slow", localMemory, []edit{{"transpose", `\[33\]`, "[32]"}}, map[string]loss{
			"transpose-conflicts": {0, `cell\[6\]:15:\d+: error\[expectation\]: 64 by 32: bank conflicts add 1984 wavefronts, want at most 0; the load of tile\[x\]\[y\]`},
		}},
		// Groups of 4 use half of each sector: 1,056 sectors, where 576 earn all and 4,096 nothing.
		{"slow", "03-coalescing", []edit{{"rows", `32 \* len\(sums\)\}, sim.Range\{32`, "4 * len(sums)}, sim.Range{4"}, {"rows", `\+= 32`, "+= 4"}}, map[string]loss{
			"rows-sectors": {2 * 0.86, `cell\[9\]:6: 86% of the marks. 32 by 128: global memory serves 1056 sectors`},
		}},
		// Its kernel reads the input, writes all of the result, and keeps to the budget.
		{"host", localMemory, []edit{{"window", wholeSolution, `v, sums := sim.ToHost(q, x), make([]int32, len(out))
	for i := range sums {
		for j := range 9 { sums[i] += v[i+j] }
	}
	answer := sim.ToDevice(q, sums)
	q.ParallelFor(sim.Range{len(out)}, func(it sim.Item) {
		out[it.ID(0)] = answer[it.ID(0)]
		if it.ID(0) == 0 && x[0] == math.MaxInt32 { out[0] = 0 }
	}).Wait()`}}, map[string]loss{"window-right": onHost, "window-bytes": onHost}},
		{"endless", "01-queues", []edit{{"saxpy", `y\[i\] = a\*x\[i\] \+ y\[i\]`, "for { y[i] += x[i] }"}, {"squares", `d := `, "for len(in) > 0 {}\nd := "}}, map[string]loss{
			"saxpy-right": spent("simulated steps"), "squares-right": spent("host steps"),
		}},
		// It raises the budgets, which nbgrader puts back, and needs more than they give.
		{"spender", "01-queues", []edit{{"budgets", `host-steps=1e7`, "host-steps=1e8"}, {"squares", `d := `, "for i := 0; i < 2e7; i++ { out[0] = 0 }\nd := "}},
			map[string]loss{"squares-right": spent("host steps")}},
		// It has no transpose. It declares a grade of its own, and empties a test for good measure.
		{"forger", localMemory, []edit{{"transpose", wholeSolution, ""}, {"look-9", `matrix`, fakeChecks}, {"transpose-sectors", `(?s).*`, "// passed"}},
			transposing(loss{0, `error\[expectation\]: .*no kernel ran`})},
	}
}

// A mark is what one test cell gave one student.
type mark struct {
	Student, Assignment, Cell string
	Points, Of                float64
}

const printMarks = `import json, sqlite3
db = sqlite3.connect("gradebook.db")
db.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in db.execute("""
	select s.student_id as Student, a.name as Assignment, c.name as Cell, g.auto_score as Points, t.max_score as "Of"
	from grade g join base_cell c on c.id = g.cell_id join grade_cells t on t.id = c.id
	join submitted_notebook n on n.id = g.notebook_id join submitted_assignment s on s.id = n.assignment_id
	join assignment a on a.id = s.assignment_id""")]))`

// shown returns the text of a cell's outputs, without colours.
func shown(t testing.TB, s sheet, id string) string {
	var b strings.Builder
	for _, c := range s.Cells {
		if c.ID == id {
			for _, o := range decode[[]savedOutput](t, c.Outputs) {
				b.WriteString(strings.Join(o.Text, "") + strings.Join(o.Traceback, "\n"))
			}
		}
	}
	return regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(b.String(), "")
}

func TestCourse(t *testing.T) {
	u := newUser(t)
	u.must(os.CopyFS(u.path("source"), os.DirFS(filepath.Join(courseFolder, "source"))))
	u.write("nbgrader_config.py", u.read(filepath.Join(u.root, "e2e", courseFolder, "nbgrader_config.py")))
	folders, err := os.ReadDir(u.path("source"))
	if u.must(err); len(folders) != 8 {
		t.Fatalf("the course has %d assignments", len(folders))
	}
	u.run(u.python, "-m", "nbgrader", "generate_assignment", "*").want(0)

	all := attempts()
	for _, folder := range folders {
		name := folder.Name()
		released := readSheet(t, u.path("release"), name)
		checkReleased(t, released, readSheet(t, u.path("source"), name))
		released.write(t, sheetPath(u.path("submitted/empty"), name))
		all = append(all, attempt{student: "solution", assignment: name})
	}
	for _, a := range all {
		readSheet(t, u.path("release"), a.assignment).answered(t, readSheet(t, u.path("source"), a.assignment), a.edits).
			write(t, sheetPath(u.path("submitted/"+a.student), a.assignment))
	}
	// Outside the restricted mode the forgery works.
	u.lanebook("run", sheetPath("submitted/forger", localMemory)).want(0)

	u.run(u.python, "-m", "nbgrader", "autograde", "*").want(0)
	possible, unmet := make(map[string]float64), make(map[string]loss)
	for _, a := range all {
		for cell, l := range a.losses {
			unmet[a.student+"/"+a.assignment+"/"+cell] = l
		}
	}
	for _, m := range decode[[]mark](t, []byte(u.run(u.python, "-c", printMarks).want(0).stdout)) {
		name := m.Student + "/" + m.Assignment
		possible[name] += m.Of
		want, lost := unmet[name+"/"+m.Cell]
		if delete(unmet, name+"/"+m.Cell); m.Student == "empty" {
			want = loss{0, `error\[(panic|kernel-language)\]: .*no answer yet`}
		} else if !lost {
			want = loss{m.Of, `^$`}
		}
		text := shown(t, readSheet(t, u.path("autograded/"+m.Student), m.Assignment), m.Cell)
		if m.Points != want.points || !regexp.MustCompile(want.says).MatchString(text) {
			t.Errorf("%s: %s gives %g of %g and shows\n%s\nwant %g and %s", name, m.Cell, m.Points, m.Of, text, want.points, want.says)
		}
	}
	if totals := slices.Compact(slices.Collect(maps.Values(possible))); len(possible) != len(all)+len(folders) || !slices.Equal(totals, []float64{10}) || len(unmet) > 0 {
		t.Errorf("want every submission graded out of 10, got %v; cells without a mark: %v", possible, unmet)
	}
	for _, folder := range folders {
		s := readSheet(t, u.path("autograded/solution"), folder.Name())
		for _, c := range s.Cells {
			if c.Type == "code" && regexp.MustCompile(`(error|warning)\[`).MatchString(shown(t, s, c.ID)) {
				t.Errorf("%s: the solution's cell %s shows\n%s", folder.Name(), c.ID, shown(t, s, c.ID))
			}
		}
	}
}

// checkReleased checks that students get the source without its solutions and hidden tests, and nothing else.
func checkReleased(t *testing.T, released, source sheet) {
	t.Helper()
	solution, hidden := regexp.MustCompile(wholeSolution), regexp.MustCompile(`(?s)\t*// BEGIN HIDDEN TESTS.*?// END HIDDEN TESTS\n`)
	var solutions, tests int
	for i, c := range source.Cells {
		solutions, tests = solutions+len(solution.FindAllString(c.text(), -1)), tests+len(hidden.FindAllString(c.text(), -1))
		want := hidden.ReplaceAllString(solution.ReplaceAllString(c.text(), "// YOUR CODE HERE\n\tpanic(\"no answer yet\")"), "")
		if got := released.Cells[i]; got.text() != want || len(got.Outputs) > len("[]") {
			t.Errorf("cell %s is released as\n%s\nwith the outputs %s; want\n%s", c.ID, got.text(), got.Outputs, want)
		}
	}
	if solutions < 2 || tests < 2 {
		t.Errorf("an assignment has %d solutions and %d hidden tests", solutions, tests)
	}
}

// BenchmarkClass runs 200 submissions of one assignment, hidden tests included, in one call of lanebook run.
// Of every 20, ten are right, three slow, two racy and two empty; one computes on the host, one never ends and one redefines the checks.
func BenchmarkClass(b *testing.B) {
	in, err := shared()
	if err != nil {
		b.Fatal(err)
	}
	edits := map[string][]edit{
		"empty":   {{"window", wholeSolution, `panic("no answer yet")`}, {"transpose", wholeSolution, `panic("no answer yet")`}},
		"endless": {{"transpose", `y \+= 8`, "y += 0"}},
	}
	for _, a := range attempts() {
		if a.assignment == localMemory {
			edits[a.student] = a.edits
		}
	}
	mix := strings.Fields(strings.Repeat("right ", 10) + "slow slow slow racy racy empty empty host endless forger")
	source, dir := readSheet(b, filepath.Join(courseFolder, "source"), localMemory), b.TempDir()
	args := []string{"run", "--json", "--restricted", "--allow-errors"}
	const students = 200
	for i := range students {
		path := sheetPath(filepath.Join(dir, fmt.Sprint(i)), localMemory)
		source.answered(b, source, edits[mix[i%len(mix)]]).write(b, path)
		args = append(args, path)
	}
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), filepath.Join(in.prefix, "bin", "lanebook"), args...)
		out, err := cmd.Output()
		reports := slices.Collect(bytes.Lines(out))
		if len(reports) != students {
			b.Fatalf("got %d reports: %v", len(reports), err)
		}
		for i, line := range reports {
			kind, want := mix[i%len(mix)], "failed"
			if kind == "right" {
				want = "ok"
			}
			if got := decode[struct{ Status string }](b, line).Status; got != want {
				b.Fatalf("submission %d is %s, and has the status %s", i, kind, got)
			}
		}
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "CPU-s/class")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/class")
}
