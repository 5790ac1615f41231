package fpga

// This file writes the Report.

import (
	"fmt"
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/result"
)

func (d *Design) report() *result.Report {
	rep := &result.Report{
		Name: d.options.Name, Device: d.device.Name, ModelVersion: d.device.ModelVersion, Latency: d.root.latency,
		FmaxMHz: float64(d.fmaxKHz/10) / 100, ClockMHz: math.Round(1e6 / float64(d.period)),
	}
	for _, l := range d.kernel.Loops {
		rep.Loops = append(rep.Loops, d.describeLoop(d.loops[l]))
	}
	for _, u := range d.units {
		for range u.repeats {
			rep.LSUs = append(rep.LSUs, result.LSU{
				Pos: u.instr.Pos, Store: u.op.Writes(), Global: u.memory.global(), Kind: u.kind, WidthBits: 8 * roundUp(u.bytes),
				Text: u.text(), Accesses: int(u.bytes / u.size), Latency: u.cost.delay / cycle, Explanation: u.reason, NotMerged: u.apart,
			})
		}
	}
	for _, v := range d.kernel.Vars {
		if d.registers[v] != nil {
			rep.Memories = append(rep.Memories, result.OnChipMemory{
				Pos: v.Pos, Name: v.Name, Bytes: v.Size, BuiltBytes: v.Size, Registers: true, StallFree: true,
				Explanation: "After unrolling all its indices are constants, so each element is a register.",
			})
		}
		if i := slices.IndexFunc(d.memories, func(m *memory) bool { return m.v == v }); i >= 0 {
			rep.Memories = append(rep.Memories, d.describeMemory(d.memories[i]))
		}
	}
	if d.workItems() {
		rep.WorkItemII, rep.SIMD = int(min(turns(d.root), math.MaxInt32)), d.lanes
		for _, n := range d.nodes {
			if n.live && n.op.IsCollective() && n.src.Scope == ir.Group {
				d.note(n.src.Pos, "%s holds each work-item for %d cycles, until its whole group has arrived.", n.src.Text, n.cost.delay/cycle)
			}
		}
	}
	d.measureArea(rep)
	rep.Notes = d.notes
	return rep
}

// turns returns the cycles for which a work-item occupies the busiest part of r, or 0 if a trip count is not known.
func turns(r *region) int64 {
	most := int64(r.slowdown)
	for _, inner := range r.children {
		each := turns(inner)
		if each == 0 || !inner.exact() {
			return 0
		}
		most = max(most, min(each, math.MaxInt32)*min(inner.iterations(), math.MaxInt32))
	}
	return most
}

// slowest returns the region that stands for l in the Report, or nil.
func (l *sourceLoop) slowest() *region {
	if len(l.regions) == 0 {
		return nil
	}
	return slices.MaxFunc(l.regions, func(a, b *region) int { return a.ii - b.ii })
}

func (d *Design) describeLoop(l *sourceLoop) result.Loop {
	loop := result.Loop{Pos: l.Pos, Unroll: 1}
	for outer := l.Parent; outer != nil; outer = outer.Parent {
		loop.Depth++
	}
	r := l.slowest()
	if r == nil && l.unrolled == 0 {
		loop.Explanation = "It can never run, so it is not built."
		return loop
	}
	if d.noteAttributes(l, r); r == nil {
		loop.Unroll, loop.FullyUnrolled = l.unrolled, true
		loop.Explanation = fmt.Sprintf("Its body is built %s, and no loop is left.", plural(l.unrolled, "time"))
		return loop
	}
	loop.Unroll, loop.Pipelined, loop.Bottleneck, loop.Latency = int(r.unroll), r.pipelined, r.bottleneck, r.latency
	loop.Explanation, loop.Advice = d.explain(r)
	if !r.pipelined {
		return loop
	}
	loop.II, loop.SpeculatedIterations, loop.Interleaving = r.ii, r.speculated, r.interleave
	loop.TimedII = max(r.actualII, r.slowdown)
	path := r.critical
	if r.serial != nil {
		path = r.serialPath
	}
	if len(path) > 0 && (r.serial != nil || path.delay(reported) > cycle) {
		rec := &result.Recurrence{Kind: path.kind(), Variable: path.variable(), Distance: int(path.distance()), Steps: path.steps(), Start: path[0].to.start}
		rec.From, rec.To = path.ends()
		loop.Recurrence = rec
		loop.IIEstimated = r.ii > 1 && slices.ContainsFunc(rec.Steps, func(s result.Step) bool { return s.Estimated })
	}
	return loop
}

// Image returns the report of one image that holds the given kernels, which must be for one device. They share its slowest clock.
func Image(kernels []*result.Report) *result.Report {
	first := kernels[0]
	image := &result.Report{
		Name: "an image of " + plural(len(kernels), "kernel"), Device: first.Device, ModelVersion: first.ModelVersion,
		FmaxMHz: first.FmaxMHz, ClockMHz: first.ClockMHz, Available: first.Available,
	}
	for _, k := range kernels {
		image.FmaxMHz, image.ClockMHz = min(image.FmaxMHz, k.FmaxMHz), min(image.ClockMHz, k.ClockMHz)
		image.Area, image.Interconnect = plus(image.Area, k.Area), plus(image.Interconnect, k.Interconnect)
		image.Loops, image.LSUs = append(image.Loops, k.Loops...), append(image.LSUs, k.LSUs...)
		image.Memories, image.Lines, image.Notes = append(image.Memories, k.Memories...), append(image.Lines, k.Lines...), append(image.Notes, k.Notes...)
		for _, guess := range k.Estimates {
			image.Estimates = include(image.Estimates, guess)
		}
	}
	for i, k := range kernels {
		if k.FmaxMHz > image.FmaxMHz {
			name := fmt.Sprint("Kernel ", i+1)
			if k.Name != "" {
				name = k.Name
			}
			text := fmt.Sprintf("%s alone would be scheduled at %.0f MHz, but all kernels of an image share one clock. To time it so, launch it with sim.TargetClock(%.0f).",
				name, k.FmaxMHz, image.FmaxMHz)
			image.Notes = append(image.Notes, result.Note{Text: text})
		}
	}
	image.Fits = Shortage(image) == ""
	return image
}
