package sample

import (
	"math"
	"math/rand/v2"
	"testing"

	"lanebook/internal/compiler/ir"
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
		budget := int64(rng.IntN(1 << rng.IntN(20)))
		units := 1 + rng.IntN(200)
		// The probes take up to half a budget, and to keep to the same units up to as much again.
		if _, spent := draw(t, shape, units, budget, func(int) int { return 1 }); spent > 2*budget+8*each {
			t.Fatalf("%+v, budget %d: groups that are alike took %d", shape, budget, spent)
		}
		draw(t, shape, units, budget, func(int) int { return 1 + rng.IntN(1<<rng.IntN(8)) })
	}
}

// each is what a block costs in [draw].
const each = 100

// draw samples a launch in which a group runs some blocks. It returns the number of all blocks by the sample, and its own cost.
func draw(t *testing.T, shape ir.Shape, units int, budget int64, blocks func(group int) int) (estimate, spent int64) {
	t.Helper()
	s, block := New(shape, units, budget), &ir.Block{Instrs: make([]*ir.Instr, 10)}
	ran, sum := make(map[int]bool), int64(0)
	for s.More() {
		index, weight := s.Next()
		if index < 0 || index >= shape.Groups() || ran[index] || weight < 0 {
			t.Fatalf("%+v: chose group %d with weight %d", shape, index, weight)
		}
		ran[index], sum = true, sum+weight
		for range blocks(index) {
			s.Enter(nil, block, engine.Mask{{Hi: 2}})
			estimate, spent = estimate+weight, spent+each
		}
	}
	if sum != int64(shape.Groups()) || s.Ran() != int64(len(ran)) {
		t.Fatalf("%+v, budget %d: %d groups stand for %d", shape, budget, len(ran), sum)
	}
	return estimate, spent
}

func TestUnevenGroups(t *testing.T) {
	costly := func(is bool) int {
		if is {
			return 40
		}
		return 1
	}
	for name, blocks := range map[string]func(y, x, n int) int{
		"ramp":     func(y, _, n int) int { return 1 + 40*y/n },
		"columns":  func(_, x, n int) int { return 1 + 40*x/n },
		"lower":    func(y, x, _ int) int { return costly(x <= y) },
		"upper":    func(y, x, _ int) int { return costly(x >= y) },
		"guard":    func(y, _, n int) int { return costly(3*y < n) },
		"margin":   func(_, x, n int) int { return costly(3*x < 2*n) },
		"disc":     func(y, x, n int) int { return costly((2*x-n)*(2*x-n)+(2*y-n)*(2*y-n) < n*n) },
		"periodic": func(y, x, n int) int { return costly((y*n+x)%4 == 1) },
	} {
		for _, n := range []int{48, 64, 80, 100, 120, 132, 150, 192, 216, 256, 320, 500} {
			for _, units := range []int{40, 108, 132} {
				shape := ir.Shape{Form: ir.NDRange, Global: []int{2 * n, 2 * n}, Local: []int{2, 2}}
				of, all := func(group int) int { return blocks(group/n, group%n, n) }, 0
				for group := range n * n {
					all += of(group)
				}
				const budget = 200 * 20 * each
				estimate, spent := draw(t, shape, units, budget, of)
				if e := float64(estimate)/float64(all) - 1; math.Abs(e) > 0.05 || spent > 2*unevenBudgets*budget {
					t.Errorf("%s, %d by %d on %d units: %+.1f%% off, for %d budgets", name, n, n, units, 100*e, spent/budget)
				}
			}
		}
	}
}
