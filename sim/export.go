package sim

// This file takes kernels out of the simulator, and brings their measured times back. See docs/reference/export.md.

import (
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/chart"
	"lanebook/sim/internal/report"
	"lanebook/sim/internal/runtime"
	"lanebook/sim/internal/runtime/export"
)

// Source is the text of a C++ file. A cell that ends with one shows it highlighted.
type Source string

// CUDA returns the event's kernel in CUDA C++, with a function that launches it. It does not wait.
func (e *Event) CUDA() Source { return cudaSource(caller(), e) }

// SYCL returns the event's kernel in SYCL 2020, with a function that launches it. It does not wait.
// A kernel for an FPGA has the pipes and the attributes of Intel's oneAPI.
func (e *Event) SYCL() Source { return syclSource(caller(), e) }

func cudaSource(at *binding.Site, e *Event) Source { return Source(e.command.Source(at, true)) }
func syclSource(at *binding.Site, e *Event) Source { return Source(e.command.Source(at, false)) }

// Export writes a launch to the folder dir once it has ended: its kernel in CUDA and in SYCL, its inputs, its results,
// and a Makefile. There, make cuda or make sycl runs it, checks its results and times it.
// Of kernels that pipes join, give it to the first, and they all go in the one folder.
func Export(dir string) Option { return Option{func(o *runtime.Options) { o.Export = &dir }} }

// Measure also runs a launch on this machine's GPU, checks its results, and shows its time beside the modelled one.
// Without a GPU and a compiler it says so, and the launch goes on as usual.
func Measure() Option { return Option{func(o *runtime.Options) { o.Measure = true }} }

// Measured returns what the option Measure, or lanebook run --measure, has found for a launch. It is nil if nothing was
// measured. The figures differ from run to run, so lanebook run --check does not compare a cell that calls it.
func Measured(p *Profile) *Measurement { return standard.measured(caller(), p) }

func (n notebook) measured(_ *binding.Site, p *Profile) *Measurement {
	return n.rt.Measured(nonNil(p)[0])
}

// LoadMeasurements reads what make has measured in exported folders. A path is one file, or a folder in which to look
// for all that are named measured-*.json. A cell that ends with them shows them as CompareMeasured does.
func LoadMeasurements(paths ...string) []Measurement { return loadMeasurements(caller(), paths...) }

func loadMeasurements(at *binding.Site, paths ...string) (all []Measurement) {
	for _, path := range paths {
		some, err := export.Load(path)
		if err != nil {
			panic(diag.Errorf(at.Pos, diag.Unsupported, "cannot load measurements: %v", err))
		}
		all = append(all, some...)
	}
	return all
}

// CompareMeasured draws measured times beside the modelled ones, in microseconds.
//
// Without launches, the modelled times are those of the day of the export. Otherwise they are those of the launches,
// each of which must have a measurement with its name and its range.
func CompareMeasured(measurements []Measurement, launches ...*Profile) chart.Chart {
	var rows []Measurement
	if len(launches) == 0 {
		rows = measurements
	}
	for _, p := range nonNil(launches...) {
		n := len(rows)
		for _, m := range measurements {
			// Under the same model, another prediction means that the kernel or its data has changed.
			changed := m.Device == p.Device && m.ModelVersion == p.ModelVersion && m.Predicted != p.Time
			if m.Name == p.Name && slices.Equal(m.GlobalRange, p.GlobalRange) && !changed {
				m.Predicted, m.Device, m.ModelVersion = p.Time, p.Device, p.ModelVersion
				rows = append(rows, m)
			}
		}
		if len(rows) == n {
			panic(diag.Errorf(Pos{}, diag.Unsupported, "no measurement is of the launch %q with the range %v, as it is now", p.Name, p.GlobalRange).
				Help("export and measure it again, or leave it out"))
		}
	}
	return public(report.Measured(rows))
}
