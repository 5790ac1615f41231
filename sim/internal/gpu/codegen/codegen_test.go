package codegen_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/internal/compiler/compilertest"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/flow"
)

var update = flag.Bool("update", false, "rewrite the listings in testdata")

var pipeNames = []string{"any", "float32", "float64", "integer", "multiply", "special", "tensor", "memory", "shuffle", "barrier"}

// build compiles the statements of a kernel for a work-group of 64. Line 1 is the first of them.
func build(t *testing.T, statements string) *ir.Kernel {
	const declarations = `
type NDItem struct{}
func (NDItem) LocalID(int) int
func (NDItem) Barrier()
func Local(NDItem) *[256]float32
func Exp(float32) float32
var x, y []float32
var u []uint64
var n int
var a float32
`
	shape := ir.Shape{Form: ir.NDRange, Global: []int{64}, Local: []int{64}, SubGroupSize: 32}
	return compilertest.Kernel(t, "func kernel(it NDItem) { i := it.LocalID(0); _ = i; "+statements+"}"+declarations, shape)
}

// compile compiles a kernel whose loops have each run for 1,000 trips.
func compile(d device.Device, k *ir.Kernel) *codegen.Program {
	counts := flow.New(k)
	for i := range counts.Blocks {
		counts.Blocks[i].SubGroups, counts.Entries[i].SubGroups = 1000, 1
	}
	return codegen.Compile(&d, k, codegen.Options{Flow: counts})
}

// list prints the runs of p. It leaves out the ops that take no instruction, and gives their operands to their users.
func list(p *codegen.Program) string {
	var b strings.Builder
	operands := make(map[*codegen.Op][]string)
	numbers := make(map[*codegen.Op]int)
	for i, r := range p.Runs {
		fmt.Fprintf(&b, "run %d: b%d", i, r.Block.Index)
		if r.Copies > 1 {
			fmt.Fprintf(&b, ", unrolled %d times", r.Copies)
		}
		if r.Issuer != r {
			fmt.Fprintf(&b, ", predicated in run %d", slices.Index(p.Runs, r.Issuer))
		}
		b.WriteString("\n")
		for _, op := range r.Ops {
			var args []string
			for _, arg := range op.Args {
				args = append(args, operands[arg]...)
			}
			if op.Count == 0 {
				operands[op] = args
				continue
			}
			numbers[op] = len(numbers)
			operands[op] = []string{fmt.Sprint("r", numbers[op])}
			name := op.Instr.Op.String()
			if op.ID == 0 {
				name = "prologue"
			} else if op.Instr.Op.IsAccess() && op.Pipe != codegen.Memory {
				name = "operand"
			}
			fmt.Fprintf(&b, "\tr%d = %s(%s) on %s", numbers[op], name, strings.Join(args, ", "), pipeNames[op.Pipe])
			for _, detail := range []struct {
				show bool
				text string
			}{
				{op.Count > 1, fmt.Sprintf("%d instructions", op.Count)},
				{op.Latency > 0, fmt.Sprintf("%d cycles", op.Latency)},
				{op.Width > 0, fmt.Sprintf("%d bytes", op.Width)},
				{op.After != nil, fmt.Sprint("after r", numbers[op.After])},
			} {
				if detail.show {
					b.WriteString(", " + detail.text)
				}
			}
			b.WriteString("\n")
		}
	}
	return b.String()
}

// instructions returns the number of instructions that p has for each pipe, by its name.
func instructions(p *codegen.Program) map[string]int {
	counts := make(map[string]int)
	for _, r := range p.Runs {
		for _, op := range r.Ops {
			counts[pipeNames[op.Pipe]] += op.Count
		}
	}
	return counts
}

// TestListings compares each kernel of an archive with the listing that follows it, and with its own want comment.
func TestListings(t *testing.T) {
	const path = "testdata/listings.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		source, listing := archive.Files[i], &archive.Files[i+1]
		p := compile(device.H100(), build(t, string(source.Data)))
		if *update {
			listing.Data = []byte(list(p))
		} else if got := list(p); got != string(listing.Data) {
			t.Errorf("%s:\n%swant:\n%s", source.Name, got, listing.Data)
		}

		_, wants, ok := strings.Cut(string(source.Data), "// want ")
		if !ok {
			t.Errorf("%s wants nothing", source.Name)
		}
		for _, want := range strings.Fields(wants) {
			pipe, _, _ := strings.Cut(want, "=")
			if got := fmt.Sprintf("%s=%d", pipe, instructions(p)[pipe]); got != want || !slices.Contains(pipeNames, pipe) {
				t.Errorf("%s: got %s, want %s", source.Name, got, want)
			}
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCostsComeFromTheDevice(t *testing.T) {
	k := build(t, "y[i] = Exp(x[i])")
	d := device.H100()
	d.ArithmeticLatency = 8 // twice the reference
	d.Calibration.Exp = device.Routine{Cycles32: 5, Latency32: 50}
	if got := list(compile(d, k)); !strings.Contains(got, "5 instructions, 100 cycles") {
		t.Errorf("got\n%s", got)
	}

	d.Calibration = device.Calibration{} // which stands for the H100's 9 and 43
	if got := list(compile(d, k)); !strings.Contains(got, "9 instructions, 86 cycles") {
		t.Errorf("without a calibration, got\n%s", got)
	}
}

func TestRegisters(t *testing.T) {
	// With none reserved and no minimum to speak of, the estimate is what the kernel itself needs.
	bare := device.H100()
	bare.Calibration.ReservedRegisters, bare.Calibration.MinRegisters = 0, 1
	registers := func(d device.Device, statements string) int { return codegen.Registers(&d, build(t, statements)) }

	// The most is live before the second load: i, the first value, and an address of two words.
	const sum = "y[i] = x[i] + x[i+1]"
	if got := registers(bare, sum); got != 4 {
		t.Errorf("a sum takes %d registers, want 4", got)
	}
	if got := registers(device.H100(), sum); got != 16 {
		t.Errorf("on the H100 a sum takes %d registers, want the minimum of 16", got)
	}

	// Only the array's length differs within each pair, so the difference is the array's own.
	array := func(length int, index string) string {
		return fmt.Sprintf("var t [%d]float32; for j := range 8 { t[j] = x[j] }; for j := range 8 { y[j] = t[%s] }", length, index)
	}
	for _, c := range []struct {
		name, index  string
		length, want int
	}{
		{"constant indices after unrolling", "7-j", 40, 32},
		{"an index known at run time", "i", 40, 0},
		{"more words than a work-item has registers", "7-j", 256, -8},
	} {
		if got := registers(bare, array(c.length, c.index)) - registers(bare, array(8, c.index)); got != c.want {
			t.Errorf("%s: %d elements take %d registers more than 8, want %d", c.name, c.length, got, c.want)
		}
	}
	if got := registers(device.H100(), array(255, "7-j")); got != 255 {
		t.Errorf("a full file has %d registers, want 255", got)
	}
}
