package grading

// This file measures a run. Each figure is split into parts, one for each line that adds to it. Most figures are the
// sum of their parts. An error points at the part that is furthest above its ideal.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/runtime"
)

// A Figure is something to measure. Package grade documents each, and promises its number.
type Figure int

// The figures.
const (
	Kernels Figure = iota + 1
	GlobalBytes
	Transferred
	Microseconds
	Sectors
	Conflicts
	Atomics
	Occupancy
	II
	Cycles
	DSPs
)

// A part is what one line adds to a figure.
type part struct {
	at     diag.Pos
	value  float64
	ideal  float64 // what the value could be at best
	detail string
	advice string
}

// newPart returns a part whose ideal is zero.
func newPart[N int64 | float64](at diag.Pos, value N, format string, args ...any) part {
	return part{at: at, value: float64(value), detail: fmt.Sprintf(format, args...)}
}

// withExcess returns p with an ideal that is less by the given excess, and by a fraction that grows with its value.
// So among parts without any excess, the largest is the furthest above its ideal.
func (p part) withExcess(excess int64) part {
	p.ideal = p.value - float64(excess) - p.value/(p.value+1)
	return p
}

func (p part) withAdvice(advice string) part {
	p.advice = advice
	return p
}

// A measure says how to work out a figure.
type measure struct {
	wording string // with a verb for the value
	on      func(*device.Device) bool
	parts   func(c runtime.Audited, p *result.Profile) []part
	remedy  string // for when the worst part has no advice of its own
}

func measureOf(f Figure) measure {
	all := func(*device.Device) bool { return true }
	gpu := func(d *device.Device) bool { return d.Kind == result.KindGPU }
	fpga := func(d *device.Device) bool { return d.Kind == result.KindFPGA }
	m, ok := map[Figure]measure{
		Kernels: {"the number of launches is %s", all, launches, "do the work of several launches in one kernel"},
		GlobalBytes: {"kernels move %s bytes of global memory", all, globalBytes,
			"load each element once and store each result once: keep what is needed again in a variable, or in local memory"},
		Transferred: {"%s bytes cross between host and device", device.Timed, transfers,
			"move each input to the device once, and each result back once; a buffer that is only written needs sim.NoInit()"},
		Microseconds: {"the modelled time is %s µs", device.Timed, durations,
			"give each launch enough work-items to fill the device, use few commands, and let those that are independent overlap"},
		Sectors: {"global memory serves %s sectors", gpu, sectors,
			"let each request use whole sectors, and load each element once"},
		Conflicts: {"bank conflicts add %s wavefronts", gpu, conflicts, ""},
		Atomics: {"the number of atomic operations is %s", gpu, atomics,
			"combine within each work-group first, with sim.Reduce, and let one of its work-items make the atomic operation"},
		Occupancy: {"occupancy is %s", gpu, occupancy,
			"change the size of the work-groups, or use less of what limits them"},
		II:     {"II is %s", fpga, intervals, "the kernel's Report names the dependency between iterations"},
		Cycles: {"kernels take %s cycles", fpga, cycles, "do more in each cycle, with sim.Unroll"},
		DSPs:   {"the number of DSPs is %s", fpga, dsps, "unroll less"},
	}[f]
	if !ok {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "%d is no figure", f).
			Help("use a constant of package grade, such as grade.Sectors"))
	}
	return m
}

// measure returns a figure, and the part of it that most needs to change.
func (r *record) measure(f Figure) (value float64, worst part) {
	m, ofKernels := measureOf(f), f != Transferred && f != Microseconds
	if !m.on(r.device) {
		panic(diag.Errorf(diag.Pos{}, diag.Unsupported, "%s has no such figure", r.device.Name).
			Help("the constants of package grade say which devices have each"))
	}
	var parts []part
	for i, p := range r.Profiles {
		c := r.Commands[i]
		if c.NeedsRegisters > 0 && (f == Occupancy || f == Microseconds) {
			panic(r.fail(c.Pos, "%s claims %d registers, but needs about %d", c.Noun, p.Registers, c.NeedsRegisters).
				Help("the model does not charge for spills, so leave out sim.Registers"))
		}
		if isKernel(p) || !ofKernels || c.OnDevice && (f == GlobalBytes || f == Sectors) {
			parts = append(parts, m.parts(c, p)...)
		}
	}
	if ofKernels { // a place for the error if no line adds to the figure
		parts = append(parts, part{at: r.lastKernel(), ideal: math.Inf(1)})
	}
	if f == Transferred {
		for _, back := range r.HostMigrations {
			p := newPart(diag.Pos{}, back.Bytes, "the host's use of %s brings back %d", back.Name, back.Bytes)
			parts = append(parts, p.withExcess(0))
		}
	}
	for i, p := range parts {
		value += p.value
		if i == 0 || p.value-p.ideal > worst.value-worst.ideal {
			worst = p
		}
	}
	switch f {
	case Microseconds:
		value = microseconds(device.Duration(r.Elapsed))
	case II:
		value = max(1, worst.value)
	case Occupancy:
		worst = slices.MinFunc(parts[:len(parts)-1], func(a, b part) int { return cmp.Compare(a.value, b.value) })
		value = worst.value
	}
	return value, worst
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func format(x float64) string {
	if math.IsInf(x, 1) {
		return "unbounded"
	}
	return strconv.FormatFloat(math.Round(x*1000)/1000, 'f', -1, 64)
}

// miss returns the error for a figure that is not what the test wants.
func (r *record) miss(f Figure, want string) *diag.Diagnostic {
	value, worst := r.measure(f)
	d := r.fail(worst.at, measureOf(f).wording+", want %s", format(value), want)
	d.Remedy = cmp.Or(worst.advice, measureOf(f).remedy)
	if worst.detail != "" {
		d.Message += "; " + worst.detail
	}
	return d
}

// Value returns a figure.
func (r *Result) Value(f Figure) float64 {
	value, _ := r.open().measure(f)
	return value
}

// AtMost fails unless a figure is at most limit.
func (r *Result) AtMost(f Figure, limit float64) {
	if ok := r.Value(f) <= limit; !ok {
		panic(r.sealed.miss(f, "at most "+format(limit)))
	}
}

// AtLeast fails unless a figure is at least limit.
func (r *Result) AtLeast(f Figure, limit float64) {
	if ok := r.Value(f) >= limit; !ok {
		panic(r.sealed.miss(f, "at least "+format(limit)))
	}
}

// Credit returns how far a figure has come from none to full, as a share that is rounded down to hundredths.
// It fails at 0, and explains any other share below 1.
func (r *Result) Credit(f Figure, full, none float64) float64 {
	if span := full - none; span == 0 || math.IsNaN(span) || math.IsInf(span, 0) {
		panic(diag.Errorf(diag.Pos{}, diag.InvalidRange, "credit cannot fall evenly from %g to %g", full, none).
			Help("for all or nothing, use AtMost or AtLeast"))
	}
	r.open().Runtime().Credited.Store(true)
	share := math.Floor(100*(r.Value(f)-none)/(full-none)+1e-9) / 100
	if share >= 1 {
		return 1
	}
	bound, beyond := "at most", "below"
	if full > none {
		bound, beyond = "at least", "above"
	}
	d := r.sealed.miss(f, fmt.Sprintf("%s %s for full marks and %s %s for any", bound, format(full), beyond, format(none)))
	if share <= 0 {
		panic(d)
	}
	text := fmt.Sprintf("%.0f%% of the marks. %s\n", 100*share, d.Message)
	if d.File != "" {
		text = diag.Cite(d.Pos) + ": " + text
	}
	if d.Remedy != "" {
		text += "  help: " + d.Remedy + "\n"
	}
	_, _ = fmt.Fprint(r.sealed.Runtime().Host.Stdout(), text) // the share stands without its reason
	return share
}
