package ir

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"lanebook/internal/diag"
)

func TestEveryOperationHasARow(t *testing.T) {
	signature := regexp.MustCompile(`^([biwpnT?]+\*?)?:[biwpT-]$`)
	names := map[string]bool{"": true}
	for op := Invalid + 1; op < NumOps; op++ {
		row := ops[op]
		if names[row.name] {
			t.Fatalf("the operation after %s has no name of its own in the table", op-1)
		}
		names[row.name] = true
		if !signature.MatchString(row.args + ":" + row.result) {
			t.Errorf("%s has the signature %q to %q", op, row.args, row.result)
		}
		if op.IsArithmetic() != (row.eval != nil) || op.IsArithmetic() && (!op.IsPure() || len(row.args) > 3) {
			t.Errorf("%s must have both a unit and a meaning, be pure and take at most three operands, or have neither", op)
		}
	}
}

func TestEveryTypeHasARow(t *testing.T) {
	for typ := Void + 1; typ < NumTypes; typ++ {
		row := types[typ]
		if row.name == "" || row.size == 0 || row.goValue == nil {
			t.Errorf("the type after %s has no whole row in the table", typ-1)
		}
		for _, name := range row.goNames {
			if GoType(name) != typ {
				t.Errorf("Go's %s is both %s and %s", name, GoType(name), typ)
			}
		}
	}
}

func TestEval(t *testing.T) {
	minus := func(x uint64) uint64 { return -x }
	for _, c := range []struct {
		op       Op
		from, to Type
		x, y     uint64
		want     string
	}{
		{Add, I8, I8, 127, 1, "-128"},
		{Sub, U16, U16, 0, 1, "65535"},
		{Div, I32, I32, minus(7), 2, "-3"},
		{Rem, I32, I32, minus(7), 2, "-1"},
		{Div, I64, I64, 1 << 63, minus(1), "-9223372036854775808"},
		{Rem, I64, I64, 1 << 63, minus(1), "0"},
		{Div, U8, U8, 7, 0, "0"},
		{MulHi, U64, U64, 1 << 63, 6, "3"},
		{Min, I16, I16, minus(1), 1, "-1"},
		{Max, U64, U64, minus(1), 1, "18446744073709551615"},
		{Shl, U32, U32, 1, 32, "0"},
		{Shr, I32, I32, minus(8), 70, "-1"},
		{Le, I8, Bool, minus(1), 0, "true"},
		{Lt, U64, Bool, minus(1), 0, "false"},
		{Not, Bool, Bool, 1, 0, "false"},
		{Not, U8, U8, 1, 0, "254"},
		{Reverse, U16, U16, 3, 0, "49152"},
		{OnesCount, I8, I64, minus(1), 0, "8"},
		{LeadingZeros, U16, I64, 0, 0, "16"},
		{LeadingZeros, U32, I64, 255, 0, "24"},
		{TrailingZeros, U8, I64, 0, 0, "8"},
		{Convert, F64, I8, math.Float64bits(1e9), 0, "127"},
		{Convert, F64, U32, math.Float64bits(math.NaN()), 0, "0"},
		{Convert, I64, F32, 1<<60 + 1<<36 + 1, 0, "1.1529216e+18"}, // by way of a float64 it would round down
		{Bitcast, F32, I32, 1 << 31, 0, "-2147483648"},
		{Eq, F64, Bool, math.Float64bits(math.NaN()), math.Float64bits(math.NaN()), "false"},
	} {
		if got := Format(c.to, Eval(c.op, c.from, c.to, c.x, c.y)); got != c.want {
			t.Errorf("%s of %s %#x, %#x = %s, want %s", c.op, c.from, c.x, c.y, got, c.want)
		}
	}
}

func TestSignatures(t *testing.T) {
	for _, c := range []struct {
		op     Op
		result Type
		args   []Type
		ok     bool
	}{
		{Add, I32, []Type{I32, I32}, true},
		{Add, I32, []Type{I32, I64}, false},
		{Add, I64, []Type{I32, I32}, false},
		{Add, I32, []Type{I32}, false},
		{Shl, I32, []Type{I32, U8}, true},
		{Shl, I32, []Type{I32, F32}, false},
		{Lt, Bool, []Type{F32, F32}, true},
		{Store, Void, []Type{Ptr, F32, F32, F32}, true},
		{Store, Void, []Type{Ptr, F32, I32}, false},
		{Store, Void, []Type{Ptr}, false},
		{Print, Void, nil, true},
		{Barrier, Void, []Type{Bool}, false},
	} {
		in := &Instr{Op: c.op, Type: c.result}
		for _, typ := range c.args {
			in.Args = append(in.Args, &Instr{Type: typ})
		}
		if wellTyped(in) != c.ok {
			t.Errorf("%s of %v to %s: well typed is %t", c.op, c.args, c.result, !c.ok)
		}
	}
}

// TestArrange gives blocks by their successors, and expects them in order, with each loop in brackets.
func TestArrange(t *testing.T) {
	for graph, want := range map[string]string{
		"a:cb b:d c:d d:":              "a c b d",
		"a:b b:ce c:cd d:b e:":         "a [b [c] d] e",
		"a:bc b:c c:bd d:":             "a [c b]! d", // entered at both
		"a:d b: c:d d:ce e:fb f:e":     "a [d c] [e f] b",
		"a:b b:cd c:be d:b e:":         "a [b c d] e",
		"a:b b:c c:de d:c e:bf f:":     "a [b [c d] e] f",
		"a:b b:cf c:df d:ce e:b f:":    "a [b [c d] e] f",
		"a:bd b:bc c:e d:de e:":        "a [b] c [d] e",
		"a:b b:c c:d d:be e:":          "a [b c d] e",
		"a:b b:ce c:d d:b e:f f:eg g:": "a [b c d] [e f] g",
	} {
		b := NewBuilder(diag.Pos{}, Shape{})
		lines := strings.Fields(graph)
		names := map[*Block]string{b.Block: "a"}
		for _, line := range lines[1:] {
			names[b.NewBlock()] = line[:1]
		}
		f := b.Kernel.Func
		for i, line := range lines {
			for _, to := range line[2:] {
				f.Blocks[i].Link(f.Blocks[to-'a'])
			}
		}
		f.Arrange()
		for _, l := range f.Loops {
			names[l.Header()] = "[" + names[l.Header()]
			names[l.Latch()] += "]"
			if l.Irreducible() {
				names[l.Latch()] += "!"
			}
		}
		var got []string
		for _, block := range f.Blocks {
			got = append(got, names[block])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is arranged as %v, want %s", graph, got, want)
		}
	}
}
