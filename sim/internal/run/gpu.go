package run

import (
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/result"
)

// A gpuModel gives a launch its occupancy.
type gpuModel struct{ *launch }

func newGPUModel(l *launch) model {
	d, p := &l.queue.Device, l.profile
	fit := func() { p.Occupancy, p.GroupLimits = device.Fit(d, p.GroupSize, p.Registers, p.LocalBytes) }
	if given := l.options.Registers; given == nil {
		// Where a group would not fit, a compiler that knew its size would spill instead.
		p.Registers, p.RegistersEstimated = gpu.Registers(d, l.kernel), true
		for fit(); p.GroupLimits.Registers == 0 && p.Registers > 1; fit() {
			p.Registers--
		}
	} else if p.Registers = *given; p.Registers < 1 || p.Registers > d.MaxRegisters {
		panic(diag.Errorf(l.pos, diag.Unsupported, "a work-item on %s has 1 to %d registers, not %d", d.Name, d.MaxRegisters, p.Registers).
			Help("leave out sim.Registers to have them estimated"))
	}
	if fit(); p.Occupancy.GroupsPerUnit == 0 {
		panic(diag.Errorf(l.pos, diag.InvalidRange, "a work-group of %d work-items with %d registers each does not fit a compute unit of %s: it runs out of %s",
			p.GroupSize, p.Registers, d.Name, p.Occupancy.Limiter).Help("use smaller work-groups, or fewer registers"))
	}
	return gpuModel{l}
}

func (m gpuModel) resident() int {
	return m.profile.Occupancy.GroupsPerUnit * m.queue.Device.ComputeUnits
}

func (gpuModel) observe(*engine.Machine)            {}
func (gpuModel) finish(*result.Profile) device.Cost { return device.Cost{} }
