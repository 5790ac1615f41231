package engine

import (
	"math"
	"math/rand/v2"
	"testing"

	"lanebook/internal/ir"
)

func TestLoopsAgreeWithEval(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for from := ir.I8; from <= ir.F64; from++ {
		var x, y []uint64
		for range 500 {
			draw := func() uint64 {
				if from.Float() {
					return ir.FromFloat(from, []float64{0, 1, -1e30, math.Inf(1), r.NormFloat64()}[r.IntN(5)])
				}
				return from.Wrap([]uint64{0, 1, math.MaxUint64, r.Uint64N(70), r.Uint64()}[r.IntN(5)])
			}
			x, y = append(x, draw()), append(y, draw())
		}
		try := func(op ir.Op, to ir.Type) {
			d := make([]uint64, len(x))
			loopFor(op, from, to, 0)(d, x, y)
			for i := range d {
				if want := ir.Eval(op, from, to, x[i], y[i]); d[i] != want {
					t.Fatalf("%s of %s %#x, %#x to %s = %#x, want %#x", op, from, x[i], y[i], to, d[i], want)
				}
			}
		}
		for op := ir.Add; op <= ir.Le; op++ {
			switch {
			case op.IsComparison():
				try(op, ir.Bool)
			case from.Integer(), op <= ir.Mul, op == ir.Div, op == ir.Min, op == ir.Max:
				try(op, from)
			}
		}
		for to := ir.I8; to <= ir.F64; to++ {
			try(ir.Convert, to)
		}
	}
}
