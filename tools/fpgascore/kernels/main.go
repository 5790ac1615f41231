// Command kernels holds published Arria 10 kernels, written in Go from their descriptions.
// It runs in lanebook's interpreter, and prints the model's figure for each published row that it covers.
package main

import (
	"fmt"

	"lanebook/sim"
)

func main() {
	reports()
	onChipReports()
	workItemReports()
	tutorials()
	nests()
	bandwidths()
}

func number(id string, v float64) { fmt.Printf("%s\t%g\n", id, v) }

func pac() *sim.Queue { return sim.NewQueue(sim.Arria10(), sim.InOrder()) }

// filled returns n elements of device memory, each of which is v.
func filled[T any](q *sim.Queue, n int, v T) []T {
	s := sim.MallocDevice[T](q, n)
	sim.Fill(q, s, v).Wait()
	return s
}

// compiled returns the report of a single task with Restrict.
func compiled(kernel func()) *sim.Report {
	return pac().SingleTask(kernel, sim.Restrict(), sim.CompileOnly()).Report()
}

// whole prints all of a report's figures.
func whole(group string, r *sim.Report) {
	for i, l := range r.Loops {
		loop(fmt.Sprintf("%s.loop%d", group, i+1), l)
	}
	for _, u := range r.LSUs {
		fmt.Printf("%s.lsus\t%s %s %db\n", group, map[bool]string{false: "load", true: "store"}[u.Store], u.Kind, u.WidthBits)
	}
	number(group+".alut", r.Area.ALUTs)
	number(group+".ff", r.Area.FFs)
	number(group+".ram", r.Area.RAMs)
	number(group+".dsp", r.Area.DSPs)
	number(group+".mlab", r.Area.MLABs)
	number(group+".fmax", r.ClockMHz)
	number(group+".sched_fmax", r.FmaxMHz)
}

func loop(id string, l sim.Loop) {
	number(id+".ii", float64(l.II))
	status(id+".status", l)
}

// status prints a loop's bottleneck in the words of the published reports.
func status(id string, l sim.Loop) {
	text := string(l.Bottleneck)
	switch {
	case !l.Pipelined:
		text = "not pipelined: " + text
	case l.Bottleneck == sim.BottleneckSerialRegion:
		text += ": " + string(l.Recurrence.Kind)
	case l.Bottleneck == sim.BottleneckClock:
		text = "fmax: " + string(l.Recurrence.Kind)
	}
	fmt.Printf("%s\t%s\n", id, text)
}

// seconds returns the time of a launch of the full size, on the line through those of sizes n and 2n.
// The published runs have up to 10^10 iterations.
func seconds(n int, full float64, launch func(n int) *sim.Event) float64 {
	small, large := launch(n).Profile().Time.Seconds(), launch(2*n).Profile().Time.Seconds()
	return small + (large-small)*(full/float64(n)-1)
}
