package analysis_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
)

// TestApplyHoldsEveryResult draws intervals, and values in them, from the edges of each type.
func TestApplyHoldsEveryResult(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func(typ ir.Type) (int64, analysis.Interval) {
		var x [3]int64
		for i := range x {
			x[i] = int64(typ.Wrap(uint64(1)<<r.IntN(64)*uint64(r.IntN(3)-1) + uint64(r.IntN(9)-4)))
		}
		return x[0], analysis.Interval{Lo: min(x[0], x[1]), Hi: max(x[0], x[2])}
	}
	exactly := map[ir.Op]func(z, x, y *big.Int) *big.Int{ir.Add: (*big.Int).Add, ir.Sub: (*big.Int).Sub, ir.Mul: (*big.Int).Mul}
	narrowed := 0
	for range 200_000 {
		op, typ := ir.Add+ir.Op(r.IntN(int(ir.Shr-ir.Add+1))), ir.I8+ir.Type(r.IntN(8))
		x, xs := draw(typ)
		y, ys := draw(typ)
		if y == 0 && (op == ir.Div || op == ir.Rem) || y < 0 && (op == ir.Shl || op == ir.Shr) {
			continue // a check stops these
		}
		got, exact := analysis.Apply(op, typ, xs, ys)
		z := int64(ir.Eval(op, typ, typ, uint64(x), uint64(y)))
		wrapped := exactly[op] != nil && exactly[op](new(big.Int), big.NewInt(x), big.NewInt(y)).Cmp(big.NewInt(z)) != 0
		if !got.Has(z) || exact && wrapped {
			t.Fatalf("%s %s of %d in %v and %d in %v is %d, but got %v, %v", op, typ, x, xs, y, ys, z, got, exact)
		}
		if got != analysis.Whole(typ) {
			narrowed++
		}
	}
	if narrowed < 50_000 {
		t.Errorf("only %d intervals say anything", narrowed)
	}
}
