package sample

import (
	"math/rand/v2"
	"testing"

	"lanebook/internal/ir"
	"lanebook/sim/internal/engine"
)

func TestWeightsAddUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		shape := ir.Shape{Form: ir.NDRange}
		for range 1 + rng.IntN(3) {
			shape.Global, shape.Local = append(shape.Global, 2*rng.IntN(1<<rng.IntN(7))), append(shape.Local, 2)
		}
		if rng.IntN(3) == 0 {
			shape.Form, shape.Local = ir.ParallelFor, []int{16}
		}
		const each = 100
		budget := int64(rng.IntN(1 << rng.IntN(20)))
		s, block := New(shape, budget), &ir.Block{Instrs: make([]*ir.Instr, 10)}
		ran, sum := make(map[int]bool), int64(0)
		for s.More() {
			index, weight := s.Next()
			if index < 0 || index >= shape.Groups() || ran[index] || weight < 0 {
				t.Fatalf("%+v: chose group %d with weight %d", shape, index, weight)
			}
			ran[index], sum = true, sum+weight
			s.Enter(nil, block, engine.Mask{{Hi: 2}})
		}
		if sum != int64(shape.Groups()) || s.Ran() != int64(len(ran)) || s.Ran() > budget/each+6 {
			t.Fatalf("%+v, budget %d: %d groups stand for %d", shape, budget, len(ran), sum)
		}
	}
}
