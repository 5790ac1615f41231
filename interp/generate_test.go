package interp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 2, "how many programs TestGeneratedPrograms makes")

// TestGeneratedPrograms compares random programs with compiled Go.
func TestGeneratedPrograms(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
			compare(t, "generated.go", []byte(g.program()))
		})
	}
}

// A generator writes functions that mix arithmetic with every kind of control flow and storage.
// It leaves out what the language leaves open: the order of a map, fused floating-point
// operations, floats out of an integer's range, and the order of a call against a load.
type generator struct {
	*rand.Rand
	typ   string // of every variable in the function at hand
	loops int    // around the statement at hand
	count int
}

const prelude = `package main

import "fmt"

type pair[T any] struct {
	x, y T
	next *pair[T]
}

func (p *pair[T]) swap()      { p.x, p.y = p.y, p.x }
func (p pair[T]) first() T    { return p.x }
func flip[T any](a, b T) (x, y T) { x, y = a, b; return y, x }
func id[T any](v T) T         { return v }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}
`

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) float() bool { return strings.HasPrefix(g.typ, "float") }

func (g *generator) program() string {
	var funcs, calls strings.Builder
	types := strings.Fields("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64")
	for i := range 2 * len(types) {
		g.typ = types[i%len(types)]
		fmt.Fprintf(&funcs, `
func f%d(a, b %s) (r %[2]s) {
	c, d, ok := a+b, a-b, a < b
	s, array, m, p := []%[2]s{a, b, 3, 4}, [4]%[2]s{b, a}, map[int]%[2]s{}, &pair[%[2]s]{x: a, y: b}
	defer func() { fmt.Println(%[1]d, recover(), r, s, array, m, p.x, p.y) }()
	%[3]s
	fmt.Println(a, b, c, d, ok)
	return %[4]s
}
`, i, g.typ, g.block(6, 3), g.expr(2))
		for range 3 {
			fmt.Fprintf(&calls, "\tfmt.Println(f%d(%d, %d))\n", i, g.IntN(128), g.IntN(128))
		}
	}
	return prelude + funcs.String() + "\nfunc main() {\n" + calls.String() + "}\n"
}

func (g *generator) place() string {
	return g.pick("a", "b", "c", "d", "a", "b", "c", "d", "r", "p.x", "p.y",
		fmt.Sprintf("s[%d]", g.IntN(4)), fmt.Sprintf("array[%d]", g.IntN(4)), fmt.Sprintf("m[%d]", g.IntN(3)))
}

func (g *generator) expr(depth int) string {
	if depth == 0 {
		return g.place()
	}
	x, y := g.expr(depth-1), g.expr(g.IntN(depth))
	if g.IntN(4) == 0 {
		y = fmt.Sprint(1 + g.IntN(127))
	}
	forms := []string{"(%s + %s)", "(%s - %s)", "(-%s + %s)", "min(%s, %s)", "max(%s, %s)", "id(%s - %s)", g.typ + "(%s * %s)"}
	if g.float() {
		forms = append(forms, g.typ+"(%s / %s)", g.typ+"(float32(%s) - float32(%s))")
	} else {
		other := g.pick("int8", "uint8", "int16", "uint32", "int64", "uint64")
		forms = append(forms, "(%s / (%s | 1))", "(%s %% (%s | 1))", "(%s & %s)", "(%s | %s)", "(%s ^ %s)", "(%s &^ %s)", "(^%s + %s)",
			"(%s << (%s & 71))", "(%s >> (%s & 71))", "(%s >> uint8(%s))", "s[(%s+%s)&3]",
			g.typ+"("+other+"(%s) * "+other+"(%s))", g.typ+"(float32(int8(%s)&63) + float32(int8(%s)&63))")
	}
	return fmt.Sprintf(g.pick(forms...), x, y)
}

func (g *generator) cond(depth int) string {
	if depth == 0 {
		return g.expr(1) + g.pick(" < ", " <= ", " > ", " >= ", " == ", " != ") + g.expr(g.IntN(2))
	}
	x, y := g.cond(depth-1), g.cond(g.IntN(depth))
	return fmt.Sprintf(g.pick("(%s && %s)", "(%s || %s)", "(!(%s) || ok && %s)", "((%s) == (%s))", "((%s) != (%s))"), x, y)
}

func (g *generator) block(statements, depth int) string {
	var b strings.Builder
	for range statements {
		b.WriteString(g.statement(depth) + "\n")
	}
	return b.String()
}

func (g *generator) statement(depth int) string {
	if depth == 0 || g.IntN(2) == 0 {
		return g.simple()
	}
	body := func() string { return g.block(1+g.IntN(3), depth-1) }
	switch g.IntN(5) {
	case 0:
		return fmt.Sprintf("if %s {\n%s} else {\n%s}", g.cond(g.IntN(3)), body(), body())
	case 1:
		return fmt.Sprintf("switch {\ndefault:\n%scase %s, %s:\n%sfallthrough\ncase ok:\n%s}", body(), g.cond(0), g.cond(0), body(), body())
	case 2:
		loops := g.loops
		g.loops = 0
		defer func() { g.loops = loops }()
		return fmt.Sprintf("%sfunc(a %s) (d %[2]s) {\n%sreturn\n}(%s)", g.pick("", "defer "), g.typ, body(), g.expr(1))
	}
	g.loops++
	g.count++
	defer func() { g.loops-- }()
	label := fmt.Sprint("L", g.count)
	head := g.pick("i := range 3", "i := 0; i < 4; i++", "i := range s", "i := range upTo(3)", "i, j := 0, 5; i < j; i, j = i+1, j-1", "i := range \"aé\"")
	return fmt.Sprintf("%s:\nfor %s {\nc += %s(i)\n%sif %s {\n%s %[1]s\n}\n%[7]s}", label, head, g.typ, body(), g.cond(0), g.pick("break", "continue"), body())
}

func (g *generator) simple() string {
	switch g.IntN(16) {
	case 0:
		return g.pick("a, b, c = b, c, a", "a, d = d, a", "p.swap()", "p.x, p.y = flip(a, d)", "copy(s[1:], s)", "array = [4]"+g.typ+"(s)")
	case 1:
		return fmt.Sprintf("%s, %s = %s, %s", g.place(), g.place(), g.expr(1), g.expr(1))
	case 2:
		return "ok = " + g.cond(g.IntN(2))
	case 3:
		return fmt.Sprintf("%s, ok = m[%d]", g.pick("a", "c", "r"), g.IntN(3))
	case 4:
		return fmt.Sprintf("%s = any(*p).(interface{ first() %s }).first()", g.place(), g.typ)
	case 5:
		if g.loops > 0 {
			return fmt.Sprintf("if %s {\n%s\n}", g.cond(0), g.pick("break", "continue"))
		}
	case 6:
		if !g.float() && g.IntN(4) == 0 { // each of these may panic
			return g.pick("a /= b & 7", "b = s[c&7]", "c <<= int8(d)", "d = p.next.x")
		}
	case 7:
		return g.place() + g.pick("++", "--")
	}
	return g.place() + g.pick(" = ", " = ", " += ", " -= ") + g.expr(1+g.IntN(3))
}
