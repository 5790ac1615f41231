package sim

// This file draws profiles as charts of package chart, and binds that package's generic functions.

import (
	"reflect"
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/chart"
	"lanebook/sim/internal/number"
	"lanebook/sim/internal/report"
	"lanebook/sim/internal/report/figure"
)

// Ladder compares the times of variants of a kernel, in microseconds, each against the first.
// Name each with the option Name. A cell that ends with a []*Profile shows its ladder.
func Ladder(variants ...*Profile) chart.Chart { return public(report.Ladder(nonNil(variants...))) }

// Sweep calls launch for each value of a parameter, and draws the times, in microseconds, with the best marked.
func Sweep(parameter string, values []int, launch func(value int) *Profile) chart.Chart {
	values = slices.Clone(values)
	var profiles []*Profile
	for _, v := range values {
		profiles = append(profiles, launch(v))
	}
	return public(report.Sweep(parameter, values, nonNil(profiles...)))
}

// Roofline places launches on one GPU by their floating-point operations per second, and per byte of DRAM traffic.
func Roofline(launches ...*Profile) chart.Chart {
	return public(report.Roofline(nonNil(launches...)...))
}

// LaneMap shows which sector or bank each lane of a sub-group uses, in the worst request of one access.
// That is the most wasteful of those whose text begins with access, such as "tile[tx]"; "" stands for any.
func LaneMap(p *Profile, access string) chart.Chart {
	c, ok := report.LaneMap(nonNil(p)[0], access)
	if !ok {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "the profile has no access on a GPU that begins with %q", access).
			Help("Profile.Accesses has the text of each"))
	}
	return public(inWordsOf(p, c))
}

func inWordsOf(p *Profile, c figure.Chart) figure.Chart {
	if p.CUDA {
		c.Reword(diag.InCUDA)
	}
	return c
}

// TouchMap shows which work-item touched which element of global memory, in a launch with up to 4,096 accesses.
func TouchMap(p *Profile) chart.Chart { return public(inWordsOf(p, report.TouchMap(nonNil(p)[0]))) }

// ProfileCharts returns the charts in the view of a profile, folded ones too, so that they can be changed or saved.
func ProfileCharts(p *Profile) []chart.Chart { return standard.profileCharts(caller(), p) }

func (n notebook) profileCharts(_ *binding.Site, p *Profile) []chart.Chart {
	return publicAll(report.ProfileCharts(nonNil(p)[0], n.rt.Host.Line))
}

// ReportCharts returns the charts in the view of a report, so that they can be changed or saved.
func ReportCharts(r *Report) []chart.Chart { return standard.reportCharts(caller(), r) }

func (n notebook) reportCharts(at *binding.Site, r *Report) []chart.Chart {
	if r == nil {
		panic(diag.Errorf(at.Pos, diag.NilDereference, "the report is nil").Help("only a kernel for an FPGA has one"))
	}
	return publicAll(report.ReportCharts(r, n.rt.Host.Line))
}

// Timeline shows when each command ran, by queue, and the migrations before them.
// A cell that ends with a Trace shows it.
func (t *Trace) Timeline() chart.Chart { return public(report.Timeline(t.moments, t.HostMigrations)) }

// Charts returns the charts in the view of a trace:
// its Timeline, and what commands on an FPGA moved over PCIe, if anything.
func (t *Trace) Charts() []chart.Chart {
	return publicAll(report.WithPCIe(report.Timeline(t.moments, t.HostMigrations), t.Profiles))
}

func public(c figure.Chart) chart.Chart { return chart.Chart(figure.Seal(c)) }

func publicAll(charts []figure.Chart) (all []chart.Chart) {
	for _, c := range charts {
		all = append(all, public(c))
	}
	return all
}

// nonNil returns the profiles, and fails if one is nil.
func nonNil(profiles ...*Profile) []*Profile {
	if i := slices.Index(profiles, nil); i >= 0 {
		panic(diag.Errorf(diag.Pos{}, diag.NilDereference, "profile %d of %d is nil", i+1, len(profiles)))
	}
	return profiles
}

// floats reads a slice of numbers, which is argument i of the call at a site.
func (n notebook) floats(at *binding.Site, s reflect.Value, i int) []float64 {
	n.rt.Touch(at, binding.Load, s, i)
	out := make([]float64, s.Len())
	for j := range out {
		out[j] = number.Float(s.Index(j))
	}
	return out
}

func (n notebook) chartXY(at *binding.Site, name string, x, y reflect.Value) chart.Series {
	return chart.XY(name, n.floats(at, x, 1), n.floats(at, y, 2))
}

func (n notebook) chartValues(at *binding.Site, name string, y reflect.Value) chart.Series {
	return chart.Values(name, n.floats(at, y, 1))
}

func (n notebook) chartHeatMap(at *binding.Site, title string, values reflect.Value, columns int) chart.Chart {
	return chart.HeatMap(title, n.floats(at, values, 1), columns)
}

func (n notebook) sweep(at *binding.Site, parameter string, values []int, launch func(int) *Profile) chart.Chart {
	n.rt.Touch(at, binding.Load, reflect.ValueOf(values), 1)
	return Sweep(parameter, values, launch)
}
