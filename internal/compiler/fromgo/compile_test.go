package fromgo_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"lanebook/internal/compiler/compilertest"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the IR in testdata")

func build(t *testing.T, source string) *ir.Kernel {
	return compilertest.Kernel(t, source, ir.Shape{Global: []int{1}, Local: []int{1}, SubGroupSize: 1})
}

// TestIR compares the printed IR of each file of an archive with the file that follows it.
func TestIR(t *testing.T) {
	const path = "testdata/ir.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		source, want := archive.Files[i], &archive.Files[i+1]
		if got := build(t, string(source.Data)).String(); *update {
			want.Data = []byte(got)
		} else if got != string(want.Data) {
			t.Errorf("%s:\n%swant:\n%s", source.Name, got, want.Data)
		}
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLoopsAreInSourceOrder(t *testing.T) {
	k := build(t, `var a []int
func inner() {
	for i := range a { a[i]++ }
}
func kernel() {
	for range 3 {
		if a[0] > 0 {
			for a[1] > 0 { a[1]-- }
		} else {
			inner()
		}
	}
	for range 2 {
		for range 2 {
			a[0]++
		}
	}
}`)
	var got []string
	for _, l := range k.Loops {
		depth := ""
		for p := l.Parent; p != nil; p = p.Parent {
			depth += ">"
		}
		got = append(got, depth+strings.TrimPrefix(diag.Cite(l.Pos), "k.go:"))
	}
	if want := "6 >8 >3 13 >14"; strings.Join(got, " ") != want {
		t.Errorf("loops %v, want %s", got, want)
	}
}

func TestVerifierRejectsDamage(t *testing.T) {
	find := func(k *ir.Kernel, op ir.Op) *ir.Instr {
		for in := range k.Instrs {
			if in.Op == op {
				return in
			}
		}
		panic("no " + op.String())
	}
	for want, damage := range map[string]func(*ir.Kernel){
		"wrong operands":             func(k *ir.Kernel) { find(k, ir.Add).Type = ir.F32 },
		"not defined before its use": func(k *ir.Kernel) { find(k, ir.Lt).Args[0] = find(k, ir.Load) },
		"does not match":             func(k *ir.Kernel) { find(k, ir.Phi).Args = nil },
		"left over":                  func(k *ir.Kernel) { find(k, ir.Store).Op = ir.Call },
		"wrong successors":           func(k *ir.Kernel) { find(k, ir.Branch).Op = ir.Jump },
		"not its latch":              func(k *ir.Kernel) { k.Loops[0].Latch().Loop = nil },
	} {
		k := build(t, "var a []int; func kernel() { for i := 0; i < len(a); i++ { a[i]++ } }")
		damage(k)
		if err := k.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Verify = %v, want %q", err, want)
		}
	}
}
