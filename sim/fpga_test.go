package sim_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"lanebook/interp"
)

// TestFPGAModelTakesAnyKernel builds and runs generated kernels with random attributes, as tasks and as work-items.
func TestFPGAModelTakesAnyKernel(t *testing.T) {
	if testing.Short() {
		t.Skip("nothing here is concurrent")
	}
	t.Parallel()
	loop := regexp.MustCompile(`L\d+: for .*\{\n`)
	var funcs, names []string
	for i := range *kernels / 4 {
		g := &generator{Rand: rand.New(rand.NewPCG(*seed+1, uint64(i)))}
		names, funcs = append(names, fmt.Sprint("k", i)), append(funcs, loop.ReplaceAllStringFunc(g.kernel(i), func(head string) string {
			return head + g.of("", "sim.UnrollFully()", "sim.UnrollFully()", "sim.Unroll(2)", "sim.Unroll(3)", "sim.LoopCoalesce(2)",
				"sim.MaxConcurrency(1)", "sim.SpeculatedIterations(0)", "sim.DisablePipelining()") + "\n"
		}))
	}
	source := anyKernelMain + library + strings.Join(funcs, "") + "var all = []func(int, []uint64) uint64{" + strings.Join(names, ", ") + "}\n"
	if o := runProgram(t, "generated.go", source); o.failed || strings.Count(o.stdout.String(), "true\n") != 2*len(names) {
		t.Fatal(o.stdout.String(), o.stderr.String())
	}
}

const anyKernelMain = `package main
import ("fmt"; "math"; "math/bits"; "lanebook/sim")
func main() {
	d := sim.Arria10()
	d.Fabric.Available = sim.Area{ALUTs: 1e12, FFs: 1e12, RAMs: 1e12, MLABs: 1e12, DSPs: 1e12}
	q := sim.NewQueue(d, sim.InOrder())
	for _, k := range all {
		out, memory := sim.MallocDevice[uint64](q, 8), sim.ToDevice(q, make([]uint64, 8*4))
		for _, e := range []*sim.Event{
			q.SingleTask(func() { for i := range out { out[i] = k(i, memory[4*i:][:4]) } }),
			q.ParallelFor(sim.Range{8}, func(it sim.Item) { i := it.ID(0); out[i] = k(i, memory[4*i:][:4]) }, sim.SIMD(2)),
		} {
			p := e.Profile()
			sane := p.Time > 0 && p.Report.FmaxMHz >= 100 && p.Report.Area.ALUTs > 0
			for _, l := range p.Report.Loops { sane = sane && l.Pipelined == (l.II > 0) && l.Explanation != "" }
			for _, l := range p.Pipelines { sane = sane && l.Stall >= 0 && l.Occupancy+l.Stall <= 1.001 }
			fmt.Println(sane)
		}
	}
}
`

// BenchmarkReport runs a cell that asks for the Report of a 50-line kernel, unrolled 16 times.
// The time includes checking the cell and compiling the kernel.
func BenchmarkReport(b *testing.B) {
	var body strings.Builder
	for i := range 11 {
		fmt.Fprintf(&body, "\t\tv = v*x[i+%d] + table[(k+%d)&255]\n\t\tif k = k*31 + a[i+%d]; k&1 == 0 {\n\t\t\tv -= float32(k)\n\t\t}\n", 16*i, i, i)
	}
	nb := interp.New()
	setup := `q, n := sim.NewQueue(sim.Arria10()), 1024
a, x, y := sim.MallocDevice[int32](q, 2*n), sim.MallocDevice[float32](q, 2*n), sim.MallocDevice[float32](q, n)
kernel := func() {
	var table [256]float32
	for i := range n {
		sim.Unroll(16)
		v, k := x[i], a[i]
` + body.String() + "\t\ty[i], table[k&255] = v, v\n\t}\n}"
	if o := runCell(b.Context(), nb, 1, setup); o.failed {
		b.Fatal(o.stderr.String())
	}
	for b.Loop() {
		o := runCell(b.Context(), nb, 2, "q.SingleTask(kernel, sim.Restrict(), sim.CompileOnly()).Report().Loops[0].Unroll")
		if got := strings.TrimSpace(o.stdout.String()); got != "16" {
			b.Fatal(got, o.stderr.String())
		}
	}
}
