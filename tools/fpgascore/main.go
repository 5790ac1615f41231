// Command score compares the Arria 10 model with published figures: go run ./tools/fpgascore.
// It lists every row, then those that it leaves out and why, and then the scores.
package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"lanebook/interp"
)

//go:embed published.json
var published []byte

//go:embed kernels/*.go
var kernels embed.FS

// A row is one published figure: a Value, a Kind of bottleneck, or the number of each kind of load-store unit.
type row struct {
	ID, Metric, Unit string
	Value            float64
	Kind             string
	Units            map[string]int
}

// leftOut says why rows are not scored, by the start of their ID.
func leftOut() [][2]string {
	const placement = "it turns interleaving off and places each array in one DDR bank, which the model has no option for"
	return [][2]string{
		{"scan_ocl.localram", "it rests on OpenCL's default of 16 KiB for a local pointer without a size, and Go's slices have one"},
		{"lut_cached.", "it needs the compiler's flag for a read-only cache, which the model has no option for"},
		{"gridding_onchip.", "only the innermost loop of the nest is described"},
		{"stream_ni.", placement},
		{"membench_ni_v16.", placement},
	}
}

// A score is a share of rows that are right, or a median error, in percent.
type score struct {
	name   string
	median bool
	values []float64
}

func (s *score) percent() float64 {
	if !s.median {
		var sum float64
		for _, v := range s.values {
			sum += v
		}
		return 100 * sum / float64(len(s.values))
	}
	sorted := slices.Sorted(slices.Values(s.values))
	return 50 * (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2])
}

type card struct {
	scores  []*score
	kernels map[string]bool
}

func (c *card) add(name string, median bool, v float64) {
	i := slices.IndexFunc(c.scores, func(s *score) bool { return s.name == name })
	if i < 0 {
		i, c.scores = len(c.scores), append(c.scores, &score{name: name, median: median})
	}
	c.scores[i].values = append(c.scores[i].values, v)
}

func (c *card) judge(name string, right bool) string {
	if right {
		c.add(name, false, 1)
		return "right"
	}
	c.add(name, false, 0)
	return "WRONG"
}

// compare scores a row against what the kernels printed for it, and returns the line for it.
func (c *card) compare(r row, ours []string) (string, error) {
	if r.Kind != "" {
		return fmt.Sprintf("%s, ours %s: %s", r.Kind, ours[0], c.judge("kind of bottleneck", r.Kind == ours[0])), nil
	}
	if r.Units != nil {
		var wanted, matched int
		for _, n := range r.Units {
			wanted += n
		}
		for _, unit := range ours {
			if r.Units[unit]--; r.Units[unit] >= 0 {
				matched++
			}
		}
		for i := range max(wanted, len(ours)) {
			c.judge("kind and width of LSU", i < matched)
		}
		c.judge("kernels with every LSU right", matched == max(wanted, len(ours)))
		return fmt.Sprintf("%d units, ours %d, of which %d match", wanted, len(ours), matched), nil
	}
	v, err := strconv.ParseFloat(ours[0], 64)
	miss := math.Abs(v-r.Value) / r.Value
	verdict := fmt.Sprintf("%+.0f%%", 100*(v-r.Value)/r.Value)
	switch r.Metric {
	case "II":
		if r.Value <= 2 {
			verdict = c.judge("II of 1 or 2, exact", v == r.Value)
		} else {
			verdict += " " + c.judge("other II, within 15% or a cycle", miss <= 0.15 || math.Abs(v-r.Value) <= 1)
		}
	case "DSP":
		verdict = c.judge("DSPs, exact", v == r.Value)
	case "ALUT", "FF", "RAM", "MLAB":
		c.add(r.Metric+"s", true, miss)
	case "fmax":
		c.add("clock", true, miss)
	default:
		c.add("time and bandwidth", true, miss)
	}
	return fmt.Sprintf("%g %s, ours %.5g: %s", r.Value, r.Unit, v, verdict), err
}

// model runs the kernels, and returns what they print by row.
func model(ctx context.Context) (map[string][]string, error) {
	program := "package main\nimport (\"fmt\"; \"lanebook/sim\")\n"
	names, _ := fs.Glob(kernels, "kernels/*.go")
	for _, name := range names {
		text, err := kernels.ReadFile(name)
		if err != nil {
			return nil, err
		}
		_, rest, _ := strings.Cut(string(text), "\"lanebook/sim\"\n")
		program += strings.TrimPrefix(rest, ")")
	}
	var stdout, stderr strings.Builder
	if interp.RunProgram(ctx, "kernels.go", []byte(program), nil, &stdout, &stderr) != 0 {
		return nil, fmt.Errorf("the kernels failed:\n%s", &stderr)
	}
	ours := make(map[string][]string)
	for line := range strings.Lines(stdout.String()) {
		id, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		ours[id] = append(ours[id], value)
	}
	return ours, nil
}

func run(ctx context.Context, w io.Writer) (*card, error) {
	var file struct {
		Version int
		Rows    []row
	}
	if err := json.Unmarshal(published, &file); err != nil {
		return nil, err
	}
	ours, err := model(ctx)
	if err != nil {
		return nil, err
	}
	c, omitted := &card{kernels: make(map[string]bool)}, ""
	for _, r := range file.Rows {
		if i := slices.IndexFunc(leftOut(), func(o [2]string) bool { return strings.HasPrefix(r.ID, o[0]) }); i >= 0 {
			omitted += fmt.Sprintf("%-32s %s\n", r.ID, leftOut()[i][1])
			continue
		}
		if ours[r.ID] == nil {
			return nil, fmt.Errorf("no kernel gives %s, and no reason is given for leaving it out", r.ID)
		}
		line, err := c.compare(r, ours[r.ID])
		if err != nil {
			return nil, err
		}
		group, _, _ := strings.Cut(r.ID, ".")
		c.kernels[group] = true
		fmt.Fprintf(w, "%-32s published %s\n", r.ID, line)
	}
	delete(c.kernels, "pcie") // it has none
	fmt.Fprintf(w, "\nLeft out:\n%s\nScores over %d kernels:\n", omitted, len(c.kernels))
	for _, s := range c.scores {
		fmt.Fprintf(w, "%-32s %5.1f%% %s %d\n", s.name, s.percent(), map[bool]string{true: "median error of", false: "right of"}[s.median], len(s.values))
	}
	return c, nil
}

func main() {
	if _, err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
