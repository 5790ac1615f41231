package vclock

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestAgainstMaps(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	keys := []uint64{0, 1, 2, 3, 7, 8, 1 << 40, 1<<40 + 1, 3 << 40, 1 << 63, 1<<64 - 1}
	clocks, plain := []*Clock{nil}, []map[uint64]uint32{{}}
	for range 3000 {
		i, j, key, time := r.IntN(len(clocks)), r.IntN(len(clocks)), keys[r.IntN(len(keys))], r.Uint32N(9)
		joined, want := Join(clocks[i], clocks[j]), maps.Clone(plain[i])
		for k, v := range plain[j] {
			want[k] = max(want[k], v)
		}
		c := joined.With(key, time)
		want[key] = max(want[key], time)
		for _, k := range keys {
			if c.Get(k) != want[k] {
				t.Fatalf("key %#x has time %d, want %d", k, c.Get(k), want[k])
			}
		}
		if Join(clocks[i], c) != c {
			t.Fatal("a join that adds nothing made a new clock")
		}
		clocks, plain = append(clocks, c), append(plain, want)
	}
}
