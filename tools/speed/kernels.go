package main

// This file times the six kernels, here and in Oclgrind. Each figure is the median over several rounds, in which the
// two sides of a ratio take turns. Oclgrind is so slow that it runs only once, in the middle round.

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"lanebook/tools/internal/measure"
)

// A kernel's times are in seconds.
type kernel struct {
	name      string
	divisible bool // it has several work-groups, and no global atomics

	oclgrind, one float64 // on one core
	compiled      float64 // for matmul
	speedUp       float64 // on two cores
	growth        float64 // of the time for each work-item, at ten times the size
}

// rounds is how often the two sides of a ratio take turns, so that a machine whose speed drifts slows both alike.
const rounds = 9

func measureKernels() []*kernel {
	startUp := oclgrind("startup")
	kernels := []*kernel{
		{name: "vadd", divisible: true}, {name: "matmul", divisible: true}, {name: "reduce", divisible: true},
		{name: "hist"}, {name: "scatter", divisible: true}, {name: "scalar"},
	}
	for _, k := range kernels {
		fmt.Fprintln(os.Stderr, "measuring", k.name)
		k.measure()
		k.oclgrind -= startUp
	}
	return kernels
}

// oclgrind returns the seconds that Oclgrind takes for a launch in testdata.
func oclgrind(name string) float64 {
	dir, err := os.MkdirTemp("", "speed")
	check(err)
	check(os.CopyFS(dir, files))
	cmd := exec.Command("oclgrind-kernel", "--data-races", "--uninitialized", "--num-threads", "1", name+".sim")
	cmd.Dir = dir + "/testdata"
	var out []byte
	seconds := timed(func() { out, err = cmd.CombinedOutput() })
	os.RemoveAll(dir)
	if err != nil {
		check(fmt.Errorf("oclgrind-kernel, from the package oclgrind, could not run %s: %w\n%s", name, err, out))
	}
	return seconds
}

func (k *kernel) measure() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	n := newNotebook("kernels.go")
	on := func(cores, count int, launch string) float64 {
		runtime.GOMAXPROCS(cores)
		return measure.Median(n.launches(count, launch))
	}
	n.run("normal := %s(1)", k.name)
	var ones, compiled, speedUps []float64
	for round := range rounds {
		if round == rounds/2 {
			k.oclgrind = oclgrind(k.name)
		}
		one := on(1, 5, "normal")
		ones = append(ones, one)
		speedUps = append(speedUps, one/on(2, 5, "normal"))
		compiled = append(compiled, compiledMatmul())
	}
	k.one, k.compiled, k.speedUp = measure.Median(ones), measure.Median(compiled), measure.Median(speedUps)
	n.run("large := %s(10)", k.name)
	k.growth = medianOf(func() float64 { return on(1, 1, "large") / 10 / on(1, 5, "normal") })
}

// compiledMatmul returns the seconds that matmul's computation takes as a plain loop.
func compiledMatmul() float64 {
	const m = 128
	a, b, c := make([]float32, m*m), make([]float32, m*m), make([]float32, m*m)
	for i := range a {
		a[i], b[i] = 1, 2
	}
	defer runtime.KeepAlive(c)
	return timed(func() {
		for row := range m {
			for col := range m {
				var acc float32
				for k := range m {
					acc += a[row*m+k] * b[k*m+col]
				}
				c[row*m+col] = acc
			}
		}
	})
}
