package main

// This file measures what surrounds the engine: many launches, memory, compiling, drawing and host code.

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"

	yaegi "github.com/traefik/yaegi/interp"
)

func measureRest() (figures []figure, err error) {
	for _, m := range []struct {
		figure
		measure func() (float64, error)
	}{
		{figure{name: "Two cores against one: compiled Go's matmul, for scale"}, twoCompiled},
		{figure{name: "Time per item at ten times the size: compiled Go's scatter, for scale"}, compiledGrowth},
		{figure{name: "The last 1,000 of 10,000 small launches against the first 1,000", most: 1.3}, manyLaunches},
		{figure{name: "Peak memory of a vector add over 2^26 elements, against its data", most: 3}, peak},
		{figure{name: "Compiling a 50-line kernel at its first launch, ms", most: 20}, firstLaunch},
		{figure{name: "Drawing a Profile's default view, ms", most: 100}, drawing},
		{figure{name: "Filling a million elements of USM on the host, against plain yaegi", most: 2}, checkedFill},
	} {
		if m.value, err = m.measure(); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		figures = append(figures, m.figure)
	}
	return figures, nil
}

// medianOf returns the median of f's results in each round.
func medianOf(f func() float64) float64 {
	xs := make([]float64, rounds)
	for i := range xs {
		xs[i] = f()
	}
	return median(xs)
}

func twoCompiled() (float64, error) {
	work := func() {
		for range 10 {
			compiledMatmul()
		}
	}
	return medianOf(func() float64 {
		return 2 * timed(work) / timed(func() {
			var both sync.WaitGroup
			both.Go(work)
			both.Go(work)
			both.Wait()
		})
	}), nil
}

func compiledGrowth() (float64, error) {
	scatter := func(out []uint32, n uint32) float64 {
		return timed(func() {
			for x := range n {
				out[x*2654435761&uint32(len(out)-1)] = x
			}
		}) / float64(n)
	}
	normal, large := make([]uint32, 1<<20), make([]uint32, 1<<24)
	return medianOf(func() float64 {
		scatter(normal, 1<<20) // so that it is as warm as in a second launch
		each := scatter(normal, 1<<20)
		return scatter(large, 10<<20) / each
	}), nil
}

func manyLaunches() (ratio float64, err error) {
	ratio = medianOf(func() float64 {
		n := newNotebook("kernels.go")
		var first, last float64
		for i, t := range n.launches(10_000, "small()") {
			if i < 1000 {
				first += t
			} else if i >= 9000 {
				last += t
			}
		}
		err = errors.Join(err, n.err)
		return last / first
	})
	return ratio, err
}

// peakFlag has the command run the large vector add, and print the most memory that its process has held.
const peakFlag = "-peak"

func peak() (float64, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, peakFlag)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kibibytes * 1024 / (3 * 4 << 26), err
}

func printPeak() error {
	n := newNotebook("kernels.go")
	n.launches(1, "vadd(64)")
	status, err := os.ReadFile("/proc/self/status")
	if m := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); m != nil {
		fmt.Println(string(m[1]))
	}
	return errors.Join(n.err, err)
}

// firstLaunch includes running one work-group, and the model.
func firstLaunch() (ms float64, err error) {
	ms = medianOf(func() float64 {
		n := newNotebook("fifty.go")
		seconds, bad := strconv.ParseFloat(strings.TrimSpace(n.out.String()), 64)
		err = errors.Join(err, n.err, bad)
		return 1e3 * seconds
	})
	return ms, err
}

func drawing() (ms float64, err error) {
	n := newNotebook("kernels.go")
	n.run("p := matmul(1)().Profile()")
	ms = medianOf(func() float64 { return 1e3 * n.run("p") })
	return ms, n.err
}

func checkedFill() (ratio float64, err error) {
	const fill = "func fill() { for i := 0; i < len(a); i++ { a[i] = float32(i) } }"
	n, plain := newNotebook("kernels.go"), yaegi.New(yaegi.Options{})
	eval := func(code string) {
		_, failed := plain.Eval(code)
		err = errors.Join(err, failed)
	}
	n.run("a := sim.MallocShared[float32](q, 1e6)\n%s", fill)
	eval("var a = make([]float32, 1000000)\n" + fill)
	ratio = medianOf(func() float64 { return n.run("fill()") / timed(func() { eval("fill()") }) })
	return ratio, errors.Join(err, n.err)
}
