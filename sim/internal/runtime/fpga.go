package runtime

import (
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/fpga"
	"lanebook/sim/internal/result"
)

// An fpgaModel gives a launch its Report, and times it.
type fpgaModel struct {
	untimed
	*launch
	design *fpga.Design
	meter  *fpga.Meter
}

func newFPGAModel(l *launch) model {
	o := l.options
	design, fault := fpga.Build(l.kernel, &l.queue.Device, fpga.Options{
		Name: l.profile.Name, Restrict: o.Restrict, RequiredGroupSize: o.RequiredGroupSize, SIMD: o.SIMD, TargetMHz: o.TargetMHz,
	})
	l.rt.chargeModel(design.Work)
	if fault != nil {
		panic(fault)
	}
	if l.profile.Report = design.Report; !design.Report.Fits && !o.CompileOnly {
		panic(diag.Errorf(l.pos, diag.Unsupported, "the kernel does not fit %s: it needs %s", l.queue.Device.Name, fpga.Shortage(design.Report)).
			Help("unroll less, or use smaller arrays; with sim.CompileOnly() its Report shows the area of each line"))
	}
	// Launches of one kernel take turns at its hardware. With pipes, the same source may be several stages of a chain.
	l.unit = unit{device: l.queue.id(), kernel: l.kernel.Pos}
	for in := range l.kernel.Instrs {
		if in.Op.IsPipe() {
			l.unit = unit{}
		}
	}
	return &fpgaModel{launch: l, design: design}
}

func (m *fpgaModel) observe(machine *engine.Machine) {
	m.meter = m.design.NewMeter(m.times.Start + m.moving)
	machine.Observe(m.meter)
}

func (m *fpgaModel) finish(p *result.Profile) device.Cost { return m.meter.Finish(p) }
