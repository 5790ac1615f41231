package main

import "testing"

// TestCellsRun keeps the benchmark's cells in step with the product. It judges no time.
func TestCellsRun(t *testing.T) {
	n := newNotebook("kernels.go")
	for _, launch := range []string{"vadd(1)", "matmul(1)", "reduce(1)", "hist(1)", "scatter(1)", "scalar(1)", "small()"} {
		if times := n.launches(1, launch); n.err != nil || times[0] <= 0 {
			t.Fatalf("%s printed %v: %v", launch, times, n.err)
		}
	}
	if n := newNotebook("fifty.go"); n.err != nil {
		t.Fatal(n.err)
	}
}
