package fpga

import (
	"math/rand/v2"
	"testing"
)

// TestHeaviestRecurrence compares the search with an enumeration of all cycles, on random graphs.
func TestHeaviestRecurrence(t *testing.T) {
	for seed := range uint64(3000) {
		rng := rand.New(rand.NewPCG(seed, 0))
		r := &region{end: 1 + rng.IntN(8)}
		c := &dependenceGraph{region: r, into: make([][]edge, r.end)}
		for id := range r.end {
			c.nodes = append(c.nodes, &node{id: id, region: r, live: true})
		}
		for range rng.IntN(16) {
			e := edge{from: c.nodes[rng.IntN(r.end)], to: c.nodes[rng.IntN(r.end)], delays: delays{cycle * rng.IntN(20)}}
			if e.from.id >= e.to.id {
				e.distance = 1 + rng.IntN(3)
			}
			c.link(e)
		}
		want := 1
		var extend func(path recurrence, start, at *node, seen uint)
		extend = func(path recurrence, start, at *node, seen uint) {
			for _, e := range c.into[at.id] {
				if longer := append(path[:len(path):len(path)], e); e.from == start {
					want = max(want, longer.ii(scheduled))
				} else if seen>>e.from.id&1 == 0 {
					extend(longer, start, e.from, seen|1<<e.from.id)
				}
			}
		}
		for _, n := range c.nodes {
			extend(nil, n, n, 0)
		}
		worst := c.heaviestRecurrence(func(e *edge) int { return e.delays[scheduled] })
		if got := worst.ii(scheduled); got != want {
			t.Fatalf("seed %d: II %d, want %d", seed, got, want)
		}
		for i, e := range worst {
			if e.to != worst[(i+1)%len(worst)].from {
				t.Fatalf("seed %d: edge %d does not lead to the next", seed, i)
			}
		}
	}
}
