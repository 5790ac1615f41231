package judge

// This file splits each figure of one command among the lines that cause it.

import (
	"fmt"
	"math"
	"strings"

	"lanebook/sim/internal/result"
	"lanebook/sim/internal/run"
)

func launches(c run.Audited, _ *result.Profile) []part { return []part{{at: c.Pos, value: 1}} }

func globalBytes(_ run.Audited, p *result.Profile) (parts []part) {
	for _, a := range p.Accesses {
		if a.Global {
			parts = append(parts, part{at: a.Pos, value: float64(a.Bytes), detail: fmt.Sprintf("the %s of %s moves %d", a.Kind, a.Text, a.Bytes)})
		}
	}
	return parts
}

func transfers(c run.Audited, p *result.Profile) []part {
	n := p.PCIeToDevice + p.PCIeToHost
	for _, m := range p.Migrations {
		n += m.Bytes
	}
	return []part{{at: c.Pos, value: float64(n), detail: fmt.Sprintf("%d of them are for %s here", n, c.Noun)}}
}

func durations(c run.Audited, p *result.Profile) []part {
	t := microseconds(p.Time + p.Migration)
	longest := part{at: c.Pos, value: t, detail: fmt.Sprintf("the longest command is %s here, with %s µs", c.Noun, format(t))}
	if len(p.Advice) > 0 {
		longest.advice = p.Advice[0].Text
	}
	return []part{longest}
}

func sectors(_ run.Audited, p *result.Profile) (parts []part) {
	for _, a := range p.Accesses {
		if !a.Global {
			continue
		}
		one := part{at: a.Pos, value: float64(a.Sectors), detail: fmt.Sprintf("the %s of %s takes %d", a.Kind, a.Text, a.Sectors)}
		// Waste is the first to blame. Without any, it is the busiest access.
		if one.ideal = one.value - one.value/(one.value+1); a.Sectors > a.IdealSectors {
			one.ideal, one.detail = float64(a.IdealSectors), fmt.Sprintf("%s where %d would do", one.detail, a.IdealSectors)
			one.advice = "let neighbouring work-items use neighbouring elements; sim.LaneMap draws a request"
		}
		parts = append(parts, one)
	}
	return parts
}

func conflicts(_ run.Audited, p *result.Profile) (parts []part) {
	for _, a := range p.Accesses {
		if extra := a.Wavefronts - a.IdealWavefronts; extra > 0 {
			parts = append(parts, part{
				at: a.Pos, value: float64(extra), detail: fmt.Sprintf("the %s of %s takes %d where %d would do", a.Kind, a.Text, a.Wavefronts, a.IdealWavefronts),
				advice: "let the work-items of a sub-group use different banks; sim.LaneMap draws a request",
			})
		}
	}
	return parts
}

func atomics(_ run.Audited, p *result.Profile) (parts []part) {
	for _, l := range p.Lines {
		if l.Atomics > 0 {
			parts = append(parts, part{at: l.Pos, value: float64(l.Atomics), detail: fmt.Sprintf("this line has %d", l.Atomics)})
		}
	}
	return parts
}

func occupancy(c run.Audited, p *result.Profile) []part {
	o := p.Occupancy
	return []part{{at: c.Pos, value: o.Fraction, detail: fmt.Sprintf("a compute unit holds %d of these groups of %d, limited by %s", o.GroupsPerUnit, p.GroupSize, o.Limiter)}}
}

func intervals(c run.Audited, p *result.Profile) (parts []part) {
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

func cycles(c run.Audited, p *result.Profile) []part {
	whole := part{at: c.Pos, value: float64(p.Cycles), detail: fmt.Sprintf("%s here takes %d", c.Noun, p.Cycles)}
	slowest := 1
	for _, l := range p.Report.Loops {
		if l.II > slowest {
			slowest, whole.advice = l.II, fmt.Sprintf("the loop at line %d has II %d. %s", l.Line, l.II, l.Advice)
		}
	}
	return []part{whole}
}

func dsps(_ run.Audited, p *result.Profile) (parts []part) {
	for _, l := range p.Report.Lines {
		if l.DSPs > 0 {
			parts = append(parts, part{at: l.Pos, value: l.DSPs, detail: "this line has " + format(l.DSPs)})
		}
	}
	return parts
}
