package grading

// This file splits each figure of one command among the lines that cause it.

import (
	"fmt"
	"math"
	"strings"

	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/runtime"
)

func launches(c runtime.Audited, _ *result.Profile) []part { return []part{{at: c.Pos, value: 1}} }

// repeating returns the part of an access, with advice for one that moves what has been moved before.
func repeating(p part, a *result.Access) part {
	if a.Kind == result.AccessLoad {
		p.detail += ", and comes back to elements that were loaded or stored before"
		return p.withAdvice(
			"load each element once, and keep it in a variable, or in local memory if other work-items need it. " +
				"A store in between makes a compiler load again, unless the launch has sim.Restrict()")
	}
	p.detail += ", and comes back to elements that were stored before"
	return p.withAdvice("work the value out in a variable, and store it once")
}

// tableReads returns the part for the reads of a captured array. A request at one address is like an
// argument, and free. Each further address is fetched by itself, and counts as the given amount.
func tableReads(a *result.Access, each int64) part {
	n := (a.Wavefronts - a.IdealWavefronts) * each
	return newPart(a.Pos, n, "the load of %s adds %d, since a captured array serves one address at a time", a.Text, n).
		withAdvice("keep the array in device memory, and let neighbouring work-items use neighbouring elements")
}

func deviceCopy(c runtime.Audited, n int64) []part {
	p := newPart(c.Pos, n, "the copy within the device adds %d", n)
	return []part{p.withAdvice("let kernels use the data where it is")}
}

func globalBytes(c runtime.Audited, p *result.Profile) (parts []part) {
	if c.OnDevice {
		return deviceCopy(c, 2*p.Bytes)
	}
	for _, a := range p.Accesses {
		place := traffic.PlaceOf(&a)
		if a.Constant && a.Wavefronts > a.IdealWavefronts {
			parts = append(parts, tableReads(&a, c.Widths[place]))
		}
		if !a.Global {
			continue
		}
		one := newPart(a.Pos, a.Bytes, "the %s of %s moves %d", a.Kind, a.Text, a.Bytes).withExcess(c.Repeated[place])
		if c.Repeated[place] > 0 {
			one = repeating(one, &a)
		}
		parts = append(parts, one)
	}
	return parts
}

func transfers(c runtime.Audited, p *result.Profile) (parts []part) {
	for _, m := range p.Migrations {
		one := newPart(c.Pos, m.Bytes, "%d of them move %s for %s here", m.Bytes, m.Name, c.Noun)
		parts = append(parts, one.withExcess(m.Avoidable).withAdvice(m.Hint))
	}
	n := p.PCIeToDevice + p.PCIeToHost
	own := newPart(c.Pos, n, "%d of them are for %s here", n, c.Noun).withAdvice(c.Needless)
	if c.Needless == "" { // and otherwise all of it is excess
		own = own.withExcess(0)
	}
	return append(parts, own)
}

func durations(c runtime.Audited, p *result.Profile) []part {
	t := microseconds(p.Time + p.Migration)
	longest := newPart(c.Pos, t, "the longest command is %s here, with %s µs", c.Noun, format(t))
	if len(p.Advice) > 0 {
		longest.advice = p.Advice[0].Text
	}
	return []part{longest}
}

func sectors(c runtime.Audited, p *result.Profile) (parts []part) {
	if c.OnDevice {
		size := int64(c.Device.SectorSize)
		return deviceCopy(c, 2*((p.Bytes+size-1)/size))
	}
	for _, a := range p.Accesses {
		if a.Constant && a.Wavefronts > a.IdealWavefronts {
			parts = append(parts, tableReads(&a, 1))
		}
		if !a.Global {
			continue
		}
		scattered := a.Sectors - a.IdealSectors
		repeated := int64(float64(a.IdealSectors) * float64(c.Repeated[traffic.PlaceOf(&a)]) / float64(max(a.Bytes, 1)))
		one := newPart(a.Pos, a.Sectors, "the %s of %s takes %d", a.Kind, a.Text, a.Sectors).withExcess(scattered + repeated)
		switch {
		case repeated > scattered:
			one = repeating(one, &a)
		case scattered > 0:
			one.detail += fmt.Sprintf(" where %d would do", a.IdealSectors)
			one.advice = "let neighbouring work-items use neighbouring elements; sim.LaneMap draws a request"
		}
		parts = append(parts, one)
	}
	return parts
}

func conflicts(_ runtime.Audited, p *result.Profile) (parts []part) {
	for _, a := range p.Accesses {
		if extra := a.Wavefronts - a.IdealWavefronts; extra > 0 && !a.Constant {
			one := newPart(a.Pos, extra, "the %s of %s takes %d where %d would do",
				a.Kind, a.Text, a.Wavefronts, a.IdealWavefronts)
			one.advice = "let the work-items of a sub-group use different banks; sim.LaneMap draws a request"
			parts = append(parts, one)
		}
	}
	return parts
}

func atomics(_ runtime.Audited, p *result.Profile) (parts []part) {
	for _, l := range p.Lines {
		if l.Atomics > 0 {
			parts = append(parts, newPart(l.Pos, l.Atomics, "this line has %d", l.Atomics))
		}
	}
	return parts
}

func occupancy(c runtime.Audited, p *result.Profile) []part {
	o := p.Occupancy
	return []part{newPart(c.Pos, o.Fraction, "a compute unit holds %d of these groups of %d, limited by %s",
		o.GroupsPerUnit, p.GroupSize, o.Limiter)}
}

func intervals(c runtime.Audited, p *result.Profile) (parts []part) {
	if p.Command != result.CommandSingleTask {
		whole := newPart(c.Pos, math.Inf(1), "%s pipelines work-items, and has no II of its loops", c.Noun)
		return []part{whole.withAdvice("write it as a loop in a SingleTask")}
	}
	for _, l := range p.Report.Loops {
		why := strings.TrimPrefix(l.Explanation, fmt.Sprintf("II is %d: ", l.II))
		one := part{at: l.Pos, value: float64(l.II), detail: why, advice: l.Advice}
		if !l.Pipelined && l.Bottleneck != result.BottleneckNone { // and otherwise no loop is built
			one.value = math.Inf(1)
		}
		parts = append(parts, one)
	}
	return parts
}

func cycles(c runtime.Audited, p *result.Profile) []part {
	whole := newPart(c.Pos, p.Cycles, "%s here takes %d", c.Noun, p.Cycles)
	slowest := 1
	for _, l := range p.Report.Loops {
		if l.II > slowest {
			slowest, whole.advice = l.II, fmt.Sprintf("the loop at line %d has II %d. %s", l.Line, l.II, l.Advice)
		}
	}
	return []part{whole}
}

func dsps(_ runtime.Audited, p *result.Profile) (parts []part) {
	for _, l := range p.Report.Lines {
		if l.DSPs > 0 {
			parts = append(parts, newPart(l.Pos, l.DSPs, "this line has %s", format(l.DSPs)))
		}
	}
	return parts
}
