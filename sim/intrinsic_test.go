package sim_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
	"lanebook/interp"
)

// These tests hold the table of intrinsics to what surrounds it: the IR, the functions of sim, and the manual.
// That each row names a function, and that each function has a row or is host code, is tested with the restricted mode.

func TestEveryArithmeticOperationCanBeWritten(t *testing.T) {
	files, err := filepath.Glob("../internal/compiler/fromgo/*.go")
	if err != nil {
		t.Fatal(err)
	}
	var frontEnd strings.Builder
	for _, file := range append(files, "../internal/compiler/ir/build.go") {
		frontEnd.WriteString(strings.ToLower(read(t, file)))
	}
	made := make(map[ir.Op]bool)
	for _, f := range intrinsic.All {
		made[f.Op] = true
	}
	for op := range ir.NumOps {
		named := regexp.MustCompile(`(ir\.|emit\()` + op.String() + `\b`).MatchString(frontEnd.String())
		if op.IsArithmetic() && !made[op] && !named {
			t.Errorf("neither Go's operators nor an intrinsic make %s", op)
		}
	}
}

func TestEveryIntrinsicIsInTheManual(t *testing.T) {
	var manual string
	for _, page := range []string{"sycl", "kernels", "fpga"} {
		manual += read(t, "../docs/reference/"+page+".md")
	}
	for name := range intrinsic.All {
		if word := name[strings.Index(name, ".")+1:]; !regexp.MustCompile(`\b` + word + `\b`).MatchString(manual) {
			t.Errorf("the reference does not name sim.%s", name)
		}
	}
}

// TestArithmeticAgreesWithTheHost compares each such intrinsic in a kernel with its Go body, on random operands.
func TestArithmeticAgreesWithTheHost(t *testing.T) {
	for name, f := range intrinsic.All {
		if f.Kind != intrinsic.Arithmetic {
			continue
		}
		letters, _ := f.Op.Signature()
		var args []string
		for i, letter := range letters {
			args = append(args, fmt.Sprintf("%s(x[3*i+%d])", cmp.Or(map[rune]string{'i': "int"}[letter], "uint32"), i))
		}
		call := fmt.Sprintf("uint64(sim.%s(%s))", name, strings.Join(args, ", "))
		got := runCell(limited(t), interp.New(), 1, `q := sim.NewQueue(sim.H100())
x, out := sim.MallocShared[uint32](q, 3*256), sim.MallocShared[uint64](q, 256)
for i := range x { x[i] = uint32(i+1) * 2654435761 }
q.ParallelFor(sim.Range{256}, func(it sim.Item) { i := it.ID(0); out[i] = `+call+` }).Wait()
for i := range out { if out[i] != `+call+` { panic(fmt.Sprint("operands ", x[3*i:][:3], " give ", out[i], " in a kernel")) } }`)
		if got.stderr.Len() > 0 {
			t.Errorf("sim.%s:\n%s", name, &got.stderr)
		}
	}
}
