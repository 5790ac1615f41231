package runtime

import (
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/engine/sample"
	"lanebook/sim/internal/gpu"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/flow"
	"lanebook/sim/internal/gpu/timing"
	"lanebook/sim/internal/result"
)

// A gpuModel gives a launch its occupancy and its time.
type gpuModel struct {
	*launch
	caches *cache.Model
	flow   *flow.Counts
}

func newGPUModel(l *launch) model {
	d, p := &l.queue.Device, l.profile
	fit := func() { p.Occupancy, p.GroupLimits = device.Fit(d, p.GroupSize, p.Registers, p.LocalBytes) }
	if given := l.options.Registers; given == nil {
		// Where a group would not fit, a compiler that knew its size would spill instead.
		p.Registers, p.RegistersEstimated = codegen.Registers(d, l.kernel), true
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
	p.OccupancyCurves = gpu.Curves(d, p.GroupSize, p.Registers, p.LocalBytes)
	p.SubGroupSize, p.SectorSize, p.BankWidth, p.Banks = d.SubGroupSize, d.SectorSize, d.BankWidth, d.LocalMemBanks
	return &gpuModel{launch: l}
}

func (m *gpuModel) resident() int {
	return m.profile.Occupancy.GroupsPerUnit * m.queue.Device.ComputeUnits
}

func (m *gpuModel) observe(machine *engine.Machine) {
	p, row := m.profile, 0
	if rows := sample.Rows(m.kernel.Shape); m.sampler != nil && len(rows) > 0 {
		row = rows[0]
	}
	m.caches = cache.New(&m.queue.Device, int(p.Groups), p.Occupancy.GroupsPerUnit, p.LocalBytes, row, &m.rt.caches)
	m.caches.Plain = m.rt.plain
	m.counter.UseCaches(m.caches)
	m.flow = flow.New(m.kernel)
	machine.Observe(m.flow)
}

func (m *gpuModel) assist(machine *engine.Machine) (join func()) {
	own := flow.New(m.kernel)
	machine.Observe(own)
	return func() { m.flow.Join(own) }
}

func (m *gpuModel) finish(p *result.Profile) device.Cost {
	m.caches.Close()
	cost, work := timing.Finish(&timing.Launch{
		Device: &m.queue.Device, Kernel: m.kernel, Restrict: m.options.Restrict,
		Flow: m.flow, Traffic: m.counter, Caches: m.caches.Totals(p.Sampled && p.SampledGroups < p.Groups),
	}, p)
	m.rt.chargeModel(2 * work) // its advice models them again
	return cost
}
