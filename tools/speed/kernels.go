package main

// This file times the six kernels, here and in Oclgrind.

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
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

func measureKernels() ([]*kernel, error) {
	dir, err := os.MkdirTemp("", "speed")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	inputs, _ := fs.Sub(files, "testdata") // the name is valid
	if err := os.CopyFS(dir, inputs); err != nil {
		return nil, err
	}
	startUp, err := oclgrind(dir, "startup")
	if err != nil {
		return nil, err
	}
	kernels := []*kernel{
		{name: "vadd", divisible: true}, {name: "matmul", divisible: true}, {name: "reduce", divisible: true},
		{name: "hist"}, {name: "scatter", divisible: true}, {name: "scalar"},
	}
	for _, k := range kernels {
		fmt.Fprintln(os.Stderr, "measuring", k.name)
		if err := k.measure(dir); err != nil {
			return nil, err
		}
		k.oclgrind -= startUp
	}
	return kernels, nil
}

func oclgrind(dir, name string) (seconds float64, err error) {
	cmd := exec.Command("oclgrind-kernel", "--data-races", "--uninitialized", "--num-threads", "1", name+".sim")
	cmd.Dir = dir
	var out []byte
	if seconds = timed(func() { out, err = cmd.CombinedOutput() }); err != nil {
		return 0, fmt.Errorf("oclgrind-kernel, from the package oclgrind, could not run %s: %w\n%s", name, err, out)
	}
	return seconds, nil
}

func (k *kernel) measure(dir string) (err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	n := newNotebook("kernels.go")
	on := func(cores, count int, launch string) float64 {
		runtime.GOMAXPROCS(cores)
		return median(n.launches(count, launch))
	}
	n.run("normal := %s(1)", k.name)
	var ones, compiled, speedUps, growths []float64
	for round := range rounds {
		if round == rounds/2 {
			if k.oclgrind, err = oclgrind(dir, k.name); err != nil {
				return err
			}
		}
		one := on(1, 5, "normal")
		ones, speedUps = append(ones, one), append(speedUps, one/on(2, 5, "normal"))
		compiled = append(compiled, compiledMatmul())
	}
	n.run("large := %s(10)", k.name)
	for range rounds {
		growths = append(growths, on(1, 1, "large")/10/on(1, 5, "normal"))
	}
	k.one, k.compiled, k.speedUp, k.growth = median(ones), median(compiled), median(speedUps), median(growths)
	return n.err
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
