package result

import "time"

// A Measurement is the time that an exported launch took on real hardware, beside the time that was predicted for it.
// There is one only if the hardware's results passed the comparison with the simulator's.
type Measurement struct {
	Name      string        // the launch's name, or ""
	Time      time.Duration // the median of the runs, each of which began with cold caches
	Predicted time.Duration // the launch's Profile.Time when it was exported, or 0 if that is not modelled

	Hardware string        // the device that ran it, as its driver names it
	Language string        // "CUDA" or "SYCL"
	Runs     int           // the number of runs that were timed
	Least    time.Duration // the time of the fastest run
	Most     time.Duration // the time of the slowest run

	Device       string // the simulated device that the prediction is for
	ModelVersion int    // the version of that device's model
	GlobalRange  []int  // the launch's work-items in each dimension; nil for a single task
	OrderMatters bool   // whether some results depend on the order of atomics, and so did not have to agree
}

// Measured returns the live measurement that p has been given, or nil.
func Measured(p *Profile) *Measurement { return p.measured }

// SetMeasured gives p a live measurement.
func SetMeasured(p *Profile, m *Measurement) { p.measured = m }
