package fpga

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/internal/compiler/compilertest"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// declarations follow each kernel. The functions are package sim's.
const declarations = `
var (
	x, y []int32
	f    []float32
	d    []float64
	n    int
	k    int32
)

type Item struct{}

func (Item) ID(int) int
func Unroll(int)
func UnrollFully()
func IVDep(...any)
func SafeLen(int, ...any)
func InitiationInterval(int)
func SpeculatedIterations(int)
`

// TestLoops checks each loop's trip count, II and bottleneck.
func TestLoops(t *testing.T) {
	runCases(t, "testdata/loops.txtar", func(d *Design, found func(line int, text string)) {
		for i, l := range d.Report.Loops {
			r := d.loops[d.kernel.Loops[i]].slowest()
			if r == nil {
				found(l.Line, fmt.Sprint(l.Unroll, " copies"))
				continue
			}
			trips, ii := "unknown trips", "not pipelined"
			if r.trips >= 0 {
				trips = fmt.Sprint(r.trips, " trips")
			}
			if l.Pipelined {
				ii = fmt.Sprint("II ", l.II)
			}
			text := trips + ", " + ii
			if l.Bottleneck != result.BottleneckNone {
				text += ", " + string(l.Bottleneck)
			}
			found(l.Line, text)
		}
	})
}

// TestLSUs checks the kind and the width of each load-store unit.
func TestLSUs(t *testing.T) {
	runCases(t, "testdata/lsus.txtar", func(d *Design, found func(line int, text string)) {
		for _, u := range d.Report.LSUs {
			found(u.Line, fmt.Sprintf("%d-bit %s", u.WidthBits, u.Kind))
		}
	})
}

// runCases builds each file of an archive for the Arria 10. What describe finds on a line,
// joined by semicolons, must be that line's "// want" comment, or nothing if it has none.
//
// A file's name may end with options in parentheses. A kernel that takes an Item runs as 64 work-items.
func runCases(t *testing.T, path string, describe func(d *Design, found func(line int, text string))) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			source := string(file.Data)
			shape := ir.Shape{Global: []int{1}, Local: []int{1}, SubGroupSize: 1}
			if strings.Contains(source, "Item)") {
				shape.Form = ir.ParallelFor
				shape.Global = []int{64}
			}
			options := Options{Restrict: strings.Contains(file.Name, "Restrict")}
			if strings.Contains(file.Name, "TargetClock 240") {
				options.TargetMHz = new(240)
			}
			if strings.Contains(file.Name, "SIMD 4") {
				options.SIMD = new(4)
			}
			design, fault := Build(compilertest.Kernel(t, source+declarations, shape), new(device.Arria10()), options)

			got := make(map[int][]string)
			if fault != nil {
				got[fault.Line] = []string{fault.Message}
			} else {
				describe(design, func(line int, text string) { got[line] = append(got[line], text) })
			}
			for i, line := range strings.Split(source, "\n") {
				code, want, _ := strings.Cut(line, "// want ")
				if got := strings.Join(got[i+1], "; "); got != want {
					t.Errorf("line %d: %s\ngot  %s\nwant %s", i+1, strings.TrimSpace(code), got, want)
				}
			}
		})
	}
}
