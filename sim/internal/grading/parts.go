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

// needed returns the ideal of a part with some excess. Among parts without any, the largest is to blame.
func needed(value, excess int64) float64 {
	return float64(value-excess) - float64(value)/float64(value+1)
}

// again says why an access may move what has been moved before, and what to do about it.
func again(a *result.Access) (detail, advice string) {
	if a.Kind == result.AccessLoad {
		return ", and comes back to elements that were loaded or stored before",
			"load each element once, and keep it in a variable, or in local memory if other work-items need it. " +
				"A store in between makes a compiler load again, unless the launch has sim.Restrict()"
	}
	return ", and comes back to elements that were stored before", "work the value out in a variable, and store it once"
}

// tableReads returns the part for the reads of a captured array. A request at one address is like an
// argument, and free. Each further address is fetched by itself, and counts as the given amount.
func tableReads(a *result.Access, each int64) part {
	n := (a.Wavefronts - a.IdealWavefronts) * each
	return part{
		at: a.Pos, value: float64(n), detail: fmt.Sprintf("the load of %s adds %d, since a captured array serves one address at a time", a.Text, n),
		advice: "keep the array in device memory, and let neighbouring work-items use neighbouring elements",
	}
}

func deviceCopy(c runtime.Audited, n int64) []part {
	return []part{{at: c.Pos, value: float64(n), detail: fmt.Sprintf("the copy within the device adds %d", n), advice: "let kernels use the data where it is"}}
}

func globalBytes(c runtime.Audited, p *result.Profile) (parts []part) {
	if c.Within {
		return deviceCopy(c, 2*p.Bytes)
	}
	for _, a := range p.Accesses {
		if a.Constant && a.Wavefronts > a.IdealWavefronts {
			parts = append(parts, tableReads(&a, c.Widths[traffic.PlaceOf(&a)]))
		}
		if !a.Global {
			continue
		}
		repeated := c.Repeated[traffic.PlaceOf(&a)]
		one := part{at: a.Pos, value: float64(a.Bytes), ideal: needed(a.Bytes, repeated), detail: fmt.Sprintf("the %s of %s moves %d", a.Kind, a.Text, a.Bytes)}
		if repeated > 0 {
			why, advice := again(&a)
			one.detail, one.advice = one.detail+why, advice
		}
		parts = append(parts, one)
	}
	return parts
}

func transfers(c runtime.Audited, p *result.Profile) (parts []part) {
	n := p.PCIeToDevice + p.PCIeToHost
	own := part{at: c.Pos, value: float64(n), ideal: needed(n, 0), detail: fmt.Sprintf("%d of them are for %s here", n, c.Noun)}
	if c.Needless != "" {
		own.ideal, own.advice = 0, c.Needless
	}
	for _, m := range p.Migrations {
		parts = append(parts, part{
			at: c.Pos, value: float64(m.Bytes), ideal: needed(m.Bytes, m.Avoidable),
			detail: fmt.Sprintf("%d of them move %s for %s here", m.Bytes, m.Name, c.Noun), advice: m.Hint,
		})
	}
	return append(parts, own)
}

func durations(c runtime.Audited, p *result.Profile) []part {
	t := microseconds(p.Time + p.Migration)
	longest := part{at: c.Pos, value: t, detail: fmt.Sprintf("the longest command is %s here, with %s µs", c.Noun, format(t))}
	if len(p.Advice) > 0 {
		longest.advice = p.Advice[0].Text
	}
	return []part{longest}
}

func sectors(c runtime.Audited, p *result.Profile) (parts []part) {
	if size := int64(c.Device.SectorSize); c.Within {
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
		one := part{at: a.Pos, value: float64(a.Sectors), ideal: needed(a.Sectors, scattered+repeated)}
		one.detail = fmt.Sprintf("the %s of %s takes %d", a.Kind, a.Text, a.Sectors)
		switch {
		case repeated > scattered:
			why, advice := again(&a)
			one.detail, one.advice = one.detail+why, advice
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
			parts = append(parts, part{
				at: a.Pos, value: float64(extra), detail: fmt.Sprintf("the %s of %s takes %d where %d would do", a.Kind, a.Text, a.Wavefronts, a.IdealWavefronts),
				advice: "let the work-items of a sub-group use different banks; sim.LaneMap draws a request",
			})
		}
	}
	return parts
}

func atomics(_ runtime.Audited, p *result.Profile) (parts []part) {
	for _, l := range p.Lines {
		if l.Atomics > 0 {
			parts = append(parts, part{at: l.Pos, value: float64(l.Atomics), detail: fmt.Sprintf("this line has %d", l.Atomics)})
		}
	}
	return parts
}

func occupancy(c runtime.Audited, p *result.Profile) []part {
	o := p.Occupancy
	return []part{{at: c.Pos, value: o.Fraction, detail: fmt.Sprintf("a compute unit holds %d of these groups of %d, limited by %s", o.GroupsPerUnit, p.GroupSize, o.Limiter)}}
}

func intervals(c runtime.Audited, p *result.Profile) (parts []part) {
	if p.Command != result.CommandSingleTask {
		return []part{{at: c.Pos, value: math.Inf(1), detail: c.Noun + " pipelines work-items, and has no II of its loops", advice: "write it as a loop in a SingleTask"}}
	}
	for _, l := range p.Report.Loops {
		one := part{at: l.Pos, value: float64(l.II), detail: strings.TrimPrefix(l.Explanation, fmt.Sprintf("II is %d: ", l.II)), advice: l.Advice}
		if !l.Pipelined && l.Bottleneck != result.BottleneckNone { // and otherwise no loop is built
			one.value = math.Inf(1)
		}
		parts = append(parts, one)
	}
	return parts
}

func cycles(c runtime.Audited, p *result.Profile) []part {
	whole := part{at: c.Pos, value: float64(p.Cycles), detail: fmt.Sprintf("%s here takes %d", c.Noun, p.Cycles)}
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
			parts = append(parts, part{at: l.Pos, value: l.DSPs, detail: "this line has " + format(l.DSPs)})
		}
	}
	return parts
}
