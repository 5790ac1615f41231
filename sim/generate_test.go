package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seed    = flag.Uint64("seed", 1, "of the generated kernels")
	kernels = flag.Int("kernels", 120, "how many kernels to generate")
)

// TestGeneratedKernels compares the engine with compiled Go. Each kernel runs as 40
// work-items that take different paths, and each work-item yields a digest of its variables.
func TestGeneratedKernels(t *testing.T) {
	if testing.Short() {
		t.Skip("nothing here is concurrent")
	}
	t.Parallel()
	funcs, common := generate(*kernels)

	path := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(path, []byte(hostMain+common), 0o666); err != nil {
		t.Fatal(err)
	}
	want, err := exec.CommandContext(t.Context(), "go", "run", "-gcflags=-N -l", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, want)
	}
	o := runProgram(t, "generated.go", deviceMain+common)
	if o.failed {
		t.Fatal(o.stderr.String())
	}
	got, wanted := strings.Split(o.stdout.String(), "\n"), strings.Split(string(want), "\n")
	if len(got) != *kernels+1 || len(wanted) != len(got) {
		t.Fatalf("got %d lines and want %d for %d kernels", len(got), len(wanted), *kernels)
	}
	for i := range funcs {
		if got[i] != wanted[i] {
			t.Fatalf("%s\ngot  %s\nwant %s", funcs[i], got[i], wanted[i])
		}
	}
}

// TestGeneratedReports gives the FPGA model kernels that nobody would write. It may find one too large, and nothing else.
func TestGeneratedReports(t *testing.T) {
	if testing.Short() {
		t.Skip("nothing here is concurrent")
	}
	t.Parallel()
	_, common := generate(*kernels / 4)
	o := runProgram(t, "generated.go", reportMain+common)
	if got := o.stdout.String(); o.failed || strings.Count(got, "ok\n") != 2*(*kernels/4) {
		t.Fatal(got, o.stderr.String())
	}
}

// generate returns n kernels, and the source that has them in a table.
func generate(n int) (funcs []string, source string) {
	var names []string
	for i := range n {
		g := &generator{Rand: rand.New(rand.NewPCG(*seed, uint64(i)))}
		funcs, names = append(funcs, g.kernel(i)), append(names, fmt.Sprint("k", i))
	}
	return funcs, library + strings.Join(funcs, "") + "var all = []func(int, []uint64) uint64{" + strings.Join(names, ", ") + "}\n"
}

const reportMain = `package main
import ("fmt"; "math"; "math/bits"; "strings"; "lanebook/sim")
func main() {
	q := sim.NewQueue(sim.Arria10())
	for _, k := range all {
		out, memory := sim.MallocDevice[uint64](q, 8), sim.ToDevice(q, make([]uint64, 8*4))
		item := func(i int) { out[i] = k(i, memory[4*i:][:4]) }
		for _, launch := range []func(){
			func() { q.ParallelFor(sim.Range{8}, func(it sim.Item) { item(it.ID(0)) }) },
			func() { q.SingleTask(func() { for i := range out { item(i) } }) },
		} {
			t := sim.Record(launch)
			if len(t.Profiles) == 1 && t.Profiles[0].Time > 0 || strings.Contains(t.Diagnostics[0].Message, "not fit") {
				fmt.Println("ok")
			} else {
				fmt.Println(t.Diagnostics)
			}
		}
	}
}
`

const hostMain = `package main
import ("fmt"; "math"; "math/bits")
func main() {
	for _, k := range all {
		out, memory := make([]uint64, 40), make([]uint64, 40*4)
		for i := range out { out[i] = k(i, memory[4*i:][:4]) }
		fmt.Println(out, memory)
	}
}
`

const deviceMain = `package main
import ("fmt"; "math"; "math/bits"; "lanebook/sim")
func main() {
	q := sim.NewQueue(sim.H100())
	for _, k := range all {
		out, memory := sim.MallocShared[uint64](q, 40), sim.MallocShared[uint64](q, 40*4)
		sim.FillHost(memory, 0)
		q.ParallelFor(sim.Range{40}, func(it sim.Item) { i := it.ID(0); out[i] = k(i, memory[4*i:][:4]) }).Wait()
		fmt.Println(out, memory)
	}
}
`

const library = `
type integer interface { ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 }
type Inner struct { b int8; f float32 }
type S struct { Inner; c [3]uint16; d int64; ok bool }
func (s S) Sum() int64 { s.d += int64(s.b); return s.d + int64(s.c[1]) }
func (s *S) Stir(x uint16) { s.c[x%3] ^= x; s.d, s.b = int64(s.b)*7, int8(s.d) }
func id[T any](x T) T { return x }
func pick[T any](c bool, x, y T) T { if c { return x }; return y }
func gcd[T integer](a, b T) (steps, last T) { for ; b > 0 && steps < 5; steps++ { a, b = b, a%b }; return steps, a }
func first[T any](x, _ T) T { return x }
func total[T integer](s []T) (sum T) { for i, x := range s { if x == 3 { return -sum }; sum += x * T(i+1) }; return }
func small(f float64) float64 { if f != f { return 1 }; return min(math.Abs(f), 127) }
func digest(h *uint64, x uint64) { *h = bits.RotateLeft64(*h, 7)*0x9E3779B97F4A7C15 ^ x }
func floatBits(f float64) uint64 { if f != f { return 1 }; return math.Float64bits(f) }
var table = [5]int16{3, -7, 300, -32768, 11}
`

var numberTypes = []string{"int8", "int16", "int32", "int64", "int", "uint8", "uint16", "uint32", "uint64", "uint", "float32", "float64"}

// A generator writes one kernel. Its expressions have no side effects, since Go leaves their order open.
type generator struct {
	*rand.Rand
	labels   int
	loops    []string // the labels of those around
	counters []string
}

func (g *generator) of(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) intType() string { return g.of(numberTypes[:10]...) }

func (g *generator) kernel(n int) string {
	var declare, finish strings.Builder
	for i, t := range numberTypes {
		fmt.Fprintf(&declare, "\tx%s, y%[1]s := %[1]s(i*%[2]d-77), %[1]s(uint64(i+%[3]d)*%[4]d>>%[5]d)\n", t, g.IntN(40), i, g.Uint64(), g.IntN(60))
		bits := "uint64(%s)"
		if t[0] == 'f' {
			bits = "floatBits(float64(%s))"
		}
		fmt.Fprintf(&finish, "\tdigest(&h, "+bits+")\n\tdigest(&h, "+bits+")\n", "x"+t, "y"+t)
	}
	return fmt.Sprintf(`func k%d(i int, m []uint64) (h uint64) {
%s	var s, u S
	var a [6]int32
	p, part, f := &s, a[1:5], id[int32]
%s%s	digest(&h, uint64(s.Sum()+3*u.Sum()+5*p.Sum())+floatBits(float64(s.f+u.f)))
	digest(&h, uint64(total(a[:])+total(part)+f(9)+int32(total(s.c[:]))))
	return h
}
`, n, &declare, g.block(3, 4+g.IntN(6)), &finish)
}

// place returns a variable of type t.
func (g *generator) place(t string, depth int) string {
	index := func(n string) string { return fmt.Sprintf("uint(%s)%%%s", g.expr(g.intType(), depth-1), n) }
	if g.IntN(2) == 0 && depth > 0 {
		switch holder := g.of("s", "u", "p"); t {
		case "int8":
			return holder + ".b"
		case "float32":
			return holder + ".Inner.f"
		case "int64":
			return holder + ".d"
		case "uint16":
			return holder + ".c[" + g.of("1", index("3")) + "]"
		case "int32":
			return g.of("a["+index("6")+"]", "part["+index("uint(len(part))")+"]")
		case "uint64":
			return "m[" + index("4") + "]"
		}
	}
	return g.of("x", "y") + t
}

func (g *generator) expr(t string, depth int) string {
	if depth <= 0 {
		switch n := g.IntN(6); {
		case n == 0:
			return fmt.Sprintf("id[%s](%s)", t, g.of("0", "1", "2", "7", "100", "127"))
		case n == 1 && len(g.counters) > 0:
			return t + "(" + g.of(g.counters...) + ")"
		}
		return g.place(t, 0)
	}
	sub := func() string { return g.expr(t, depth-1-g.IntN(2)) }
	other := func() string { return g.expr(g.intType(), depth-1) }
	switch n := g.IntN(12); {
	case n == 0:
		return g.place(t, depth)
	case n == 1:
		return t + "(" + other() + ")"
	case n == 2 && t[0] == 'f':
		return t + "(" + g.expr(g.of("float32", "float64"), depth-1) + ")"
	case n == 2:
		return t + "(small(float64(" + g.expr(g.of("float32", "float64"), depth-1) + ")))"
	case n == 3:
		return fmt.Sprintf("pick(%s, %s, %s)", g.cond(depth-1), sub(), sub())
	case n == 4:
		return fmt.Sprintf("%s(%s, %s)", g.of("min", "max"), sub(), sub())
	case t[0] == 'f': // each product is rounded, so that no compiler fuses it
		return fmt.Sprintf("%s(%s(%s) %s %s)", t, g.of("", "-"), sub(), g.of("+", "-", "*", "/"), sub())
	case n == 5:
		return fmt.Sprintf("(%s %s (%s | 1))", sub(), g.of("/", "%"), sub())
	case n == 6:
		return fmt.Sprintf("(%s %s %s)", sub(), g.of("<<", ">>"), g.of("3", "0", "("+other()+" & 127)"))
	case n == 7:
		return t + "(" + g.of(
			"bits.OnesCount64(uint64("+other()+"))", "bits.LeadingZeros16(uint16("+other()+"))", "bits.TrailingZeros8(uint8("+other()+"))",
			"bits.Reverse32(uint32("+other()+"))", "bits.ReverseBytes64(uint64("+other()+"))", "bits.RotateLeft8(xuint8, int("+other()+"))",
			"first(bits.Mul64(xuint64, uint64("+other()+")))", "first(gcd(xuint32, uint32("+other()+")))",
			"p.Sum()", "total(part)", "f(int32("+other()+"))", "table[uint("+other()+")%5]", "id(s).c[uint("+other()+")%3]") + ")"
	}
	return fmt.Sprintf("(%s(%s) %s %s)", g.of("", "", "-", "^"), sub(), g.of("+", "-", "*", "&", "|", "^", "&^"), g.of(sub(), sub(), "1", "0"))
}

func (g *generator) cond(depth int) string {
	switch n := g.IntN(8); {
	case n == 0 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.cond(depth-1), g.of("&&", "||", "!="), g.cond(depth-1))
	case n == 1:
		return g.of("s.ok", "!p.ok", "(s == u)", "(p == &s)", "(s.c != u.c)", "id(true)", "id(false)")
	case n < 4:
		return fmt.Sprintf("(i%%%d == 0)", 2+g.IntN(4))
	}
	t := g.of(numberTypes...)
	return fmt.Sprintf("(%s %s %s)", g.expr(t, depth), g.of("<", "<=", ">", ">=", "==", "!="), g.expr(t, depth))
}

func (g *generator) block(depth, n int) string {
	var b strings.Builder
	for range n {
		b.WriteString("\t" + g.stmt(depth) + "\n")
	}
	return b.String()
}

func (g *generator) stmt(depth int) string {
	t := g.of(numberTypes...)
	body := func() string { return "{\n" + g.block(depth-1, 1+g.IntN(3)) + "\t}" }
	switch n := g.IntN(16); {
	case n == 0:
		return fmt.Sprintf("%s, %s = %s, %s", "x"+t, g.place(t, 1), g.of("y"+t, g.expr(t, 2)), "x"+t)
	case n == 1:
		return g.of("s, u = u, s", "*p = u", "u.Inner = p.Inner", "p = pick("+g.cond(1)+", &s, &u)", "p.Stir("+g.expr("uint16", 2)+")",
			"s.ok = "+g.cond(2), "u = S{d: "+g.expr("int64", 1)+", c: s.c}")
	case n == 2:
		return g.of("part = a[uint(i)%3:][:1+xuint8%3]", "copy(a[xuint8%4:], part)", "copy(part, a[:])", "clear(part[1:])", "a = [6]int32{2: xint32}",
			"for j, v := range a { a[(j+1)%6] += v }")
	case n == 3 && len(g.loops) > 0:
		return fmt.Sprintf("if %s { %s %s }", g.cond(1), g.of("break", "continue"), g.of(g.loops...))
	case n == 3:
		return fmt.Sprintf("if %s { %s }", g.cond(1), g.of("f = func(v int32) int32 { return v + xint32 }", "f = func(v int32) int32 { return -v }"))
	case n == 4 && depth < 3:
		return fmt.Sprintf("if %s && i%%7 == 0 { return uint64(%s) }", g.cond(1), g.expr(g.intType(), 1))
	case n < 9 || depth == 0:
		return fmt.Sprintf("%s %s %s", g.place(t, 2), g.of("=", "+=", "-="), g.expr(t, 3))
	case n < 11:
		return fmt.Sprintf("if %s %s else %s", g.cond(2), body(), body())
	case n == 11:
		return fmt.Sprintf("switch %s %% 4 {\n\tcase 0, 3: %s\n\t%s\n\tdefault: %s\n\tcase 1: %s\n\t}", g.expr("uint8", 1), body(), g.of("", "fallthrough"), body(), body())
	}
	return g.loop(body)
}

func (g *generator) loop(body func() string) string {
	g.labels++
	label, j, bound := fmt.Sprint("L", g.labels), fmt.Sprint("j", g.labels), g.of("3", "i%4", "int("+g.expr("uint8", 1)+"%4)")
	loops := g.loops
	g.counters = append(g.counters, j)
	defer func() { g.loops, g.counters = loops, g.counters[:len(g.counters)-1] }()
	if g.loops = append(g.loops, label); g.IntN(4) > 0 {
		head := g.of(j+" := range "+bound, j+" := "+bound+"; "+j+" > 0; "+j+"--")
		return fmt.Sprintf("%s: for %s {\n\tif %s < 0 { continue %[1]s }\n\t%[4]s\n\t}", label, head, j, body())
	}
	// A loop with two ways in.
	g.loops = append(loops[:len(loops):len(loops)], "once"+label)
	return fmt.Sprintf("once%[1]s: for %[2]s := range 1 {\n\tif i%%3 == 0 { goto mid%[1]s }\n\t%[1]s: %[3]s\n\tmid%[1]s: %[4]s\n\tif %[2]s++; %[2]s < %[5]s { goto %[1]s }\n\tbreak once%[1]s\n\t}",
		label, j, body(), body(), bound)
}
