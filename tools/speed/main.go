// Speed measures the simulator beside Oclgrind and compiled Go, with every check and counter on.
//
//	go run ./tools/speed
//
// It needs oclgrind-kernel on the PATH, two idle cores, and a few minutes. The exit status is 1 if a figure misses
// its target. docs/reference/measurements.md has the method.
package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == peakFlag {
		printPeak()
		return
	}
	if len(os.Args) > 1 {
		check(errors.New("takes no arguments"))
	}
	kernels := measureKernels()
	figures := append(summarize(kernels), measureOverheads()...)

	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w,
		"kernel\tOclgrind s\tone core ms\tagainst Oclgrind\ttwo cores against one\tper item at ten times the size")
	for _, k := range kernels {
		fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.0f\t%.2f\t%.2f\n",
			k.name, k.oclgrind, 1e3*k.one, k.oclgrind/k.one, k.speedUp, k.growth)
	}
	fmt.Fprintln(w, "\nfigure\tmeasured\ttarget")
	missed := false
	for _, f := range figures {
		fmt.Fprintln(w, f)
		missed = missed || f.missed()
	}
	check(w.Flush())
	fmt.Printf("\n%s, %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	if missed {
		os.Exit(1)
	}
}

// check ends the program if err is not nil: no figure is worth printing once one has failed.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(2)
	}
}

// A figure is a measurement, and the least or the most that it should be. A bound of 0 is none.
type figure struct {
	name        string
	value       float64
	least, most float64
}

func (f figure) missed() bool { return f.value < f.least || f.most > 0 && f.value > f.most }

func (f figure) String() string {
	s := fmt.Sprintf("%s\t%.4g\t", f.name, f.value)
	switch {
	case f.least > 0:
		s += fmt.Sprintf("%g or more", f.least)
	case f.most > 0:
		s += fmt.Sprintf("%g or less", f.most)
	}
	if f.missed() {
		s += ": missed"
	}
	return s
}

func summarize(kernels []*kernel) []figure {
	var ratios, speedUps, growths []float64
	for _, k := range kernels {
		ratios = append(ratios, k.oclgrind/k.one)
		growths = append(growths, k.growth)
		if k.divisible {
			speedUps = append(speedUps, k.speedUp)
		}
	}
	matmul := kernels[1]
	return []figure{
		{"Against Oclgrind: geometric mean of vadd, matmul, reduce and hist", geometricMean(ratios[:4]), 1000, 0},
		{"Against Oclgrind: the worst of all six", slices.Min(ratios), 100, 0},
		{"matmul against compiled Go", matmul.one / matmul.compiled, 0, 10},
		{"Two cores against one: geometric mean of vadd, matmul, reduce and scatter", geometricMean(speedUps), 1.6, 0},
		{"Two cores against one: the worst of those", slices.Min(speedUps), 1.6, 0},
		{"Time per work-item at ten times the size: the worst of all six", slices.Max(growths), 0, 1.3},
	}
}

func geometricMean(xs []float64) float64 {
	sum := 0.0
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}
