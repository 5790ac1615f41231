package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/passes"
	"lanebook/internal/diag"
)

// These tests use the builder and the passes as a front end other than Go's would.

func newBuilder() (b *ir.Builder, out, n *ir.Instr) {
	b = ir.NewBuilder(diag.Pos{}, ir.Shape{Form: ir.NDRange, Global: []int{64}, Local: []int{16}, SubGroupSize: 16})
	b.Param(&ir.Argument{Param: &ir.Param{Name: "unused", Type: ir.I64}})
	out = b.Param(&ir.Argument{Param: &ir.Param{Name: "out", Type: ir.Ptr}})
	n = b.Param(&ir.Argument{Param: &ir.Param{Name: "n", Type: ir.I64}, Bits: 5})
	return b, out, n
}

func load(b *ir.Builder, p *ir.Instr) *ir.Instr {
	in := b.Emit(ir.Load, ir.I64, p)
	in.Imm = 1
	return in
}

func TestPasses(t *testing.T) {
	for name, c := range map[string]struct {
		build func(b *ir.Builder, out, n *ir.Instr)
		want  string
	}{
		"constants fold, and equal values are shared": {func(b *ir.Builder, out, n *ir.Instr) {
			six := b.Op(ir.Mul, b.Int(2), b.Int(3))
			x := b.Op(ir.Add, b.Op(ir.Mul, b.Int(1), n), six)
			b.Op(ir.Store, out, b.Op(ir.Xor, x, b.Op(ir.Add, n, b.Int(6))))
		}, `
b0:
	v0 = add i64 n, 6
	v1 = xor i64 v0, v0
	store out, v1
	return
`},
		"a variable becomes a phi": {func(b *ir.Builder, out, n *ir.Instr) {
			sum := &ir.Var{Name: "sum", Space: ir.Private, Size: 8}
			b.Op(ir.Declare).Var = sum
			b.Repeat(n, func(i *ir.Instr) { b.Op(ir.Store, b.Addr(sum), b.Op(ir.Add, load(b, b.Addr(sum)), i)) })
			b.Op(ir.Store, out, load(b, b.Addr(sum)))
		}, `
b0:
	jump b1
b1: loop at line 0
	v0 = phi i64 b0: 0, b2: v3
	v1 = phi i64 b0: 0, b2: v4
	v2 = lt bool v1, n
	branch v2, b2, b3
b2:
	v3 = add i64 v0, v1
	v4 = add i64 v1, 1
	jump b1
b3:
	store out, v0
	return
`},
		"only what is static takes the values of the launch": {func(b *ir.Builder, out, n *ir.Instr) {
			size := b.Op(ir.Static, b.Op(ir.Mul, n, b.Op(ir.LocalRange, b.Int(0))))
			b.Op(ir.Store, out, b.Op(ir.Add, size, n))
		}, `
b0:
	v0 = add i64 80, n
	store out, v0
	return
`},
		"a decided branch goes, but an unused load stays": {func(b *ir.Builder, out, n *ir.Instr) {
			yes, no := b.Branch(b.Op(ir.Lt, b.Int(2), b.Int(1)))
			b.Block = yes
			b.Op(ir.Store, out, n)
			b.Jump(no)
			b.Block = no
			load(b, out)
			load(b, out).Optional = true
		}, `
b0:
	v0 = load i64 out
	return
`},
	} {
		b, out, n := newBuilder()
		c.build(b, out, n)
		b.Op(ir.Return)
		passes.Run(b, passes.Once("simplify", passes.Simplify), passes.Pass{Name: "specialize", Run: passes.Specialize})
		passes.Finish(b)
		if got := "\n" + b.Kernel.String(); got != c.want {
			t.Errorf("%s:%swant:%s", name, got, c.want)
		}
		for i, p := range b.Kernel.Params {
			if p.Name == "unused" || b.Kernel.Args[i].Param != p {
				t.Errorf("%s: parameter %d is %s, with the argument of %s", name, i, p.Name, b.Kernel.Args[i].Name)
			}
		}
	}
}

func TestCrashNamesItsPass(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, `in the pass "faulty"`) {
			t.Errorf("the panic is %s", got)
		}
	}()
	b, _, _ := newBuilder()
	passes.Run(b, passes.Once("faulty", func(b *ir.Builder) { b.Block.Terminator() }))
}
