package interp_test

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"lanebook/interp"
)

// liveBytes returns the size of the heap without its garbage.
func liveBytes() float64 {
	for range 3 { // pools and cleanups each take a cycle
		runtime.GC()
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc)
}

func TestRedefinitionFreesValues(t *testing.T) {
	const size = 128 << 20
	for _, cells := range [][2]string{
		{"big := make([]byte, 128<<20)", "big := []byte{}"},
		{"type T struct{ b []byte }\nbig := T{make([]byte, 128<<20)}\nfunc f() int { return len(big.b) }\nfmt.Sprint(T{}, f())", "big := 1"},
		{"func hold(b []byte) func() int { return func() int { return len(b) } }\nf := hold(make([]byte, 128<<20))\nf()", "f := 1"},
		{"type G[E any] struct{ b []E }\nfunc (g G[E]) Len() int { return len(g.b) }\nfunc size[E any](g G[E]) int { return g.Len() }\nbig := G[byte]{make([]byte, 128<<20)}\nsize(big)", "big := G[byte]{}"},
	} {
		nb := interp.New()
		mustRun(t, nb, cells[0])
		before := liveBytes()
		mustRun(t, nb, cells[1])
		if freed := before - liveBytes(); freed < size/2 {
			t.Errorf("%q freed %.0f bytes of %q", cells[1], freed, cells[0])
		}
		runtime.KeepAlive(nb)
	}
}

// A run may keep its name, by which a diagnostic finds the text to quote, and nothing else.
func TestRepeatedCellLeavesMemoryFlat(t *testing.T) {
	const warm, runs, allowed = 100, 1000, 128 // bytes a run
	for name, code := range map[string]string{
		"declarations": "import \"sort\"\ntype T struct{ n int }\nfunc (t T) f() int { return t.n }\nx := []int{T{2}.f(), 1}\nsort.Ints(x)\nx",
		"launch":       "a := sim.MallocShared[int32](q, 64)\nq.ParallelFor(sim.Range{64}, func(it sim.Item) { a[it.ID(0)] = 1 }).Wait()",
	} {
		t.Run(name, func(t *testing.T) {
			nb, count := interp.New(), 1
			mustRun(t, nb, "q := sim.NewQueue(sim.H100())")
			// The records of what has been collected are dropped in batches, so the heap rises and falls.
			// A leak raises its least size over the last runs.
			repeat := func(n int) float64 {
				least := math.Inf(1)
				for i := range n {
					if i >= n-warm && i%4 == 0 {
						least = min(least, liveBytes())
					} else if i%8 == 0 {
						runtime.GC() // keeps a batch shorter than those runs
					}
					count++
					if failure := execute(t, nb, count, strings.Clone(code), new(screen)); failure != nil {
						t.Fatal(failure.Traceback)
					}
				}
				return least
			}
			before := repeat(2 * warm)
			kept := (repeat(runs) - before) / runs
			if t.Logf("%.0f bytes a run", kept); kept > allowed {
				t.Errorf("each run keeps more than %d bytes", allowed)
			}
			runtime.KeepAlive(nb)
		})
	}
}
