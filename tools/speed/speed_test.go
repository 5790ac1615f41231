package main

import "testing"

// TestCellsRun keeps the benchmark's cells in step with the product. It checks no time. A cell that fails ends the test.
func TestCellsRun(t *testing.T) {
	n := newNotebook("kernels.go")
	for _, launch := range []string{"vadd(1)", "matmul(1)", "reduce(1)", "hist(1)", "scatter(1)", "scalar(1)", "small()"} {
		if times := n.launches(1, launch); len(times) != 1 || times[0] <= 0 {
			t.Fatalf("%s printed %v", launch, times)
		}
	}
	if ms := firstLaunch(); ms <= 0 {
		t.Fatalf("fifty.go printed %v", ms)
	}
}
