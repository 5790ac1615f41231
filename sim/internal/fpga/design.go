// Package fpga schedules a kernel as an FPGA's compiler would, and times its launches.
//
// [Build] unrolls the IR into a dataflow graph in which branches are conditions, gives each operator
// the delay and area in the device's data, groups accesses into load-store units, lays out on-chip
// memory, and takes each loop's initiation interval (II) from its worst recurrence. A [Meter] then
// watches the launch, and turns its real trip counts and addresses into time.
//
// The model never changes what a kernel computes: the engine runs the IR as it was written.
package fpga

import (
	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// Options are those of a launch that bear on the hardware.
type Options struct {
	Name              string
	Restrict          bool
	RequiredGroupSize []int
	SIMD, TargetMHz   *int
}

// A Design is the hardware for one kernel.
type Design struct {
	Report *result.Report
	Work   int // that building it took, in instructions elaborated

	*graph
	kernel    *ir.Kernel
	device    *device.Device
	fabric    *device.Fabric
	options   Options
	essential []bool
	loops     map[*ir.Loop]*sourceLoop
	registers map[*ir.Var][]slot
	units     []*unit
	notes     []result.Note

	target       int // MHz
	lanes        int // work-items that enter together
	gateDelay    int
	storeLatency int // cycles until a store to DDR is acknowledged, as the scheduler assumes
	fmaxKHz      int
	period       device.Picoseconds // of the clock that is expected after place and route
}

// Build compiles k for a device. It fails if an option or an attribute asks for the impossible,
// but not if the design is too large: see Report.Fits. After a failure the design has only its Work.
func Build(k *ir.Kernel, dev *device.Device, o Options) (*Design, *diag.Diagnostic) {
	d := &Design{kernel: k, device: dev, fabric: &dev.Fabric, options: o, essential: analysis.Essential(k.Func), target: dev.ClockMHz, lanes: 1}
	if o.TargetMHz != nil {
		if d.target = *o.TargetMHz; d.target < 1 || d.target > d.fabric.MaxMHz {
			return d, diag.Errorf(diag.Pos{}, diag.Unsupported, "%s takes a clock of 1 to %d MHz, not %d", dev.Name, d.fabric.MaxMHz, d.target).
				Help("leave out sim.TargetClock to aim at %d MHz", dev.ClockMHz)
		}
	}
	d.gateDelay = d.build(&d.fabric.Logic, 0).delay
	d.loops = describeLoops(k, d.essential)
	d.elaborate()
	d.prune()
	d.classify()
	d.narrow()
	d.vectorise()
	d.price()
	d.coalesce()
	d.layOut()
	d.chooseUnits()
	if fault := d.scheduleAll(); fault != nil {
		return d, fault
	}
	d.Report = d.report()
	return d, nil
}

func (d *Design) workItems() bool { return d.kernel.Shape.Form != ir.SingleTask }

// cycles returns a time as a delay at the target clock.
func (d *Design) cycles(t device.Picoseconds) int {
	return int(int64(t) * int64(d.target) * int64(d.fabric.FitPercent) / 1e6)
}
