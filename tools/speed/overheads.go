package main

// This file measures what surrounds the engine: many launches, memory, compiling, drawing and host code.
// It also times compiled Go, to show what the machine itself gains from a second core and loses on larger data.

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"

	yaegi "github.com/traefik/yaegi/interp"

	"lanebook/tools/internal/measure"
)

func measureOverheads() []figure {
	return []figure{
		{name: "Two cores against one: compiled Go's matmul, for scale", value: medianOf(compiledSpeedUp)},
		{name: "Time per item at ten times the size: compiled Go's scatter, for scale", value: compiledGrowth()},
		{name: "The last 1,000 of 10,000 small launches against the first 1,000", value: medianOf(slowdown), most: 1.3},
		{name: "Peak memory of a vector add over 2^26 elements, against its data", value: peak(), most: 3},
		{name: "Compiling a 50-line kernel at its first launch, ms", value: medianOf(firstLaunch), most: 20},
		{name: "Drawing a Profile's default view, ms", value: drawing(), most: 100},
		{name: "Filling a million elements of USM on the host, against plain yaegi", value: checkedFill(), most: 2},
	}
}

// medianOf returns the median of f's results in each round.
func medianOf(f func() float64) float64 {
	xs := make([]float64, rounds)
	for i := range xs {
		xs[i] = f()
	}
	return measure.Median(xs)
}

func compiledSpeedUp() float64 {
	work := func() {
		for range 10 {
			compiledMatmul()
		}
	}
	return 2 * timed(work) / timed(func() {
		var both sync.WaitGroup
		both.Go(work)
		both.Go(work)
		both.Wait()
	})
}

func compiledGrowth() float64 {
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
	})
}

// slowdown tells whether launches get slower as a notebook makes more of them.
func slowdown() float64 {
	times := newNotebook("kernels.go").launches(10_000, "small()")
	var first, last float64
	for i := range 1000 {
		first += times[i]
		last += times[9000+i]
	}
	return last / first
}

// peakFlag has the command run the large vector add, and print the most memory that its process has held, in KiB.
const peakFlag = "-peak"

// peak measures in a new process, since a process's peak never falls.
func peak() float64 {
	self, err := os.Executable()
	check(err)
	cmd := exec.Command(self, peakFlag)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	check(err)
	return numbers(string(out))[0] * 1024 / (3 * 4 << 26) // three arrays of float32
}

func printPeak() {
	newNotebook("kernels.go").launches(1, "vadd(64)")
	status, err := os.ReadFile("/proc/self/status")
	check(err)
	fmt.Printf("%s\n", regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)[1])
}

// firstLaunch returns milliseconds, which include running one work-group, and the model.
func firstLaunch() float64 { return 1e3 * numbers(newNotebook("fifty.go").out.String())[0] }

// drawing returns milliseconds.
func drawing() float64 {
	n := newNotebook("kernels.go")
	n.run("p := matmul(1)().Profile()")
	return medianOf(func() float64 { return 1e3 * n.run("p") })
}

// checkedFill shows what lowering and the checks on USM add to a host loop.
func checkedFill() float64 {
	const fill = "func fill() { for i := 0; i < len(a); i++ { a[i] = float32(i) } }"
	n, plain := newNotebook("kernels.go"), yaegi.New(yaegi.Options{})
	eval := func(code string) {
		_, err := plain.Eval(code)
		check(err)
	}
	n.run("a := sim.MallocShared[float32](q, 1e6)\n%s", fill)
	eval("var a = make([]float32, 1000000)\n" + fill)
	return medianOf(func() float64 { return n.run("fill()") / timed(func() { eval("fill()") }) })
}
