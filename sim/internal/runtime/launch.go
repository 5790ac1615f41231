package runtime

// This file launches kernels.

import (
	"fmt"
	"io"
	"time"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/engine/sample"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/sanitize"
)

// A model is what a kind of device makes of one launch. It is made at submission,
// when it refuses what the device cannot run and fills in what is known of the profile.
type model interface {
	// resident returns how many work-groups the device has under way at once.
	resident() int

	// observe adds the model's observers to a machine that is about to run.
	observe(m *engine.Machine)

	// finish completes the profile, which has the traffic already, and returns the kernel's time.
	finish(p *result.Profile) device.Cost
}

// A launch is the task of a kernel.
type launch struct {
	*Command
	kernel  *ir.Kernel
	options *Options
	model   model

	machine   *engine.Machine
	checker   *sanitize.Checker // nil unless the launch runs under it
	counter   *traffic.Counter
	sampler   *sample.Sampler // nil if all groups run
	shared    []*end          // the ends of pipes that it has been warned about
	rehearsal *rehearsal      // nil unless the order of its work-items may matter
	spent     time.Duration   // running, by the host's clock
}

// launchCommand compiles a kernel and returns the command that runs it.
func (q *Queue) launchCommand(at *binding.Site, l Launch, o *Options) *Command {
	d := &q.Device
	shape := l.shape(d, o)
	var k *ir.Kernel
	var refusal *diag.Diagnostic
	q.rt.call(func() { k, refusal = q.rt.Host.Compile(at.Pos, l.Kernel, shape) })
	if refusal != nil {
		panic(refusal)
	}
	q.rt.chargeLaunch(k)
	q.rt.checkCaptures(at, k)
	checkMemory(at.Pos, d, k, o)
	checkPipes(d, k)

	kind := [...]result.Command{ir.SingleTask: result.CommandSingleTask, ir.ParallelFor: result.CommandParallelFor, ir.NDRange: result.CommandNDRange}
	c := q.newCommand(at, "the kernel", kind[l.Form], o)
	p := c.profile
	if p.Name == "" {
		p.Name = k.Name
	}
	if p.Name != "" {
		c.noun = fmt.Sprintf("the kernel %q", p.Name)
	}
	if l.Form != ir.SingleTask {
		p.GlobalRange = shape.Global
	}
	if l.Form == ir.NDRange {
		p.LocalRange = shape.Local
	}
	p.GroupSize, p.Groups, p.ComputeUnits, p.LocalBytes = shape.GroupSize(), int64(shape.Groups()), d.ComputeUnits, int(k.LocalBytes())

	task := &launch{Command: c, kernel: k, options: o, model: processor{}}
	switch d.Kind {
	case result.KindGPU:
		task.model, c.unit = newGPUModel(task), unit{device: q.id(), part: compute}
	case result.KindFPGA:
		task.model = newFPGAModel(task)
	}
	task.checkPortable()
	if c.task = task; o.CompileOnly {
		c.task, c.ran = once(func(*Command) {}), false
	}
	return c
}

// checkCaptures checks the copying of what k captures, which is a read by the host.
func (rt *Runtime) checkCaptures(at *binding.Site, k *ir.Kernel) {
	read := func(name string, p unsafe.Pointer, n int64) {
		if deed := "copies " + name + " for the kernel"; p != nil && n > 0 {
			rt.checkUnowned(at.Pos, p, n, func() string { return "the host " + deed })
			rt.checkOrder(at, rt.hostTask(), memory.Read, p, n, func(int64) string { return deed })
			rt.auditCapture(at.Pos, p, n, deed)
		}
	}
	for _, p := range k.Args {
		read(p.Name, p.From, int64(p.Type.Size()))
	}
	for _, v := range k.Vars {
		if v.Space == ir.Constant {
			read(v.Name, k.Data[v].From, v.Size)
		}
	}
}

// untimed is the model of a device that only runs kernels.
type untimed struct{}

// resident is generous, since these devices promise nothing.
func (untimed) resident() int                      { return 1 << 12 }
func (untimed) observe(*engine.Machine)            {}
func (untimed) finish(*result.Profile) device.Cost { return device.Cost{} }

// processor is the model of a device that runs kernels on a processor, and claims no time.
type processor struct{ untimed }

func (processor) assist(*engine.Machine) (join func()) { return func() {} }

func (l *launch) newMachine() *engine.Machine { return l.machineIn(l) }

func (l *launch) machineIn(world engine.World) *engine.Machine {
	resident := min(l.model.resident(), int(maxGroupBytes/engine.GroupBytes(l.kernel)))
	return engine.New(l.kernel, world, resident, l.rt.plain)
}

// observe makes m the launch's machine, and has what it does counted from nothing.
func (l *launch) observe(m *engine.Machine) {
	l.machine, l.counter = m, traffic.New(&l.queue.Device, l.kernel, l.options.Restrict)
	m.Observe(l.counter)
	sanitize.Reductions(m)
	if l.options.Sampled {
		l.sample()
	}
	l.model.observe(m)
}

// runChecked runs the launch under the checker, as far as it can go.
func (l *launch) runChecked() (ended, progressed bool) {
	if l.checker == nil {
		m := l.newMachine()
		l.checker = sanitize.New(m, l, l.options.Restrict)
		m.Observe(l.checker)
		l.observe(m)
		l.limit(m, l.rt.meter)
		l.rehearsal.record(m)
	}
	l.checker.Refresh()
	before := l.machine.Progress()
	switch l.watch(func(report func(ended, total int)) engine.Status {
		l.machine.Pulse = report
		return l.machine.Run(l.rt.Host.Context())
	}) {
	case engine.Blocked:
		return false, l.machine.Progress() != before
	case engine.Interrupted:
		panic(binding.Interrupted{})
	case engine.Failed:
		panic(l.explain(l.rehearsal.advise(l.checker, l.machine.Fault(), false)))
	}
	for _, w := range l.machine.Warnings() {
		l.rt.warn(w)
	}
	return true, true
}

func (l *launch) advance(*Command) (ended, progressed bool) {
	if l.machine == nil {
		l.rehearse()
	}
	defer l.rehearsal.close()
	if l.checker != nil || !l.try() {
		if ended, progressed = l.runChecked(); !ended {
			return false, progressed
		}
	}
	l.rehearsal.conclude()
	for _, f := range l.footprints {
		if a := f.Allocation; a.PageSize > 0 {
			l.migrate(a, l.pages(f), device.Migrate)
		}
	}
	if l.options.Sampled {
		l.endSample()
	} else {
		l.hintAccessors()
	}
	l.audit()
	l.counter.Fill(l.profile)
	l.costs(l.model.finish(l.profile))
	return true, true
}

// explain adds the launch to a fault that could be mended there.
func (l *launch) explain(d *diag.Diagnostic) *diag.Diagnostic {
	switch d.Code {
	case diag.HostPointer, diag.OutOfBounds, diag.FalseRestrict, diag.UseAfterFree, diag.Unsupported, diag.BufferInUse:
		if diag.Cite(d.Pos) != diag.Cite(l.pos) {
			d.Note(l.pos, "the kernel is launched here")
		}
	}
	l.blameSample(d)
	return d
}

func (l *launch) waits(*Command) []diag.Note {
	if l.sampler != nil {
		return append(l.machine.Waits(), diag.Note{Pos: l.pos, Message: partial})
	}
	return l.machine.Waits()
}

// Find implements [engine.World].
func (l *launch) Find(p unsafe.Pointer) (*memory.Allocation, int64) { return l.rt.memory.Find(p, 1) }

// Stdout implements [engine.World].
func (l *launch) Stdout() io.Writer { return l.rt.Host.Stdout() }

// Footprint implements [sanitize.Command]. It is called once for each allocation.
func (l *launch) Footprint(a *memory.Allocation) *memory.Footprint {
	return l.track(memory.NewFootprint(a))
}

// Rules implements [sanitize.Command].
func (l *launch) Rules(a *memory.Allocation) sanitize.Rules {
	if barred := l.queue.barred(a); barred != nil {
		return func(_ memory.Use, _ int64, describe func() sanitize.Deed) *diag.Diagnostic {
			return barred(describe().Pos, describe().Text)
		}
	}
	if a.Kind == memory.Buffer {
		return l.bufferRules(a)
	}
	base := a.Base()
	rivals := l.rt.rivals(l.past, base, a.Bytes)
	lent, _ := l.rt.owned.Find(base, a.Bytes)
	if len(rivals) == 0 && lent == nil {
		return nil
	}
	return func(use memory.Use, offset int64, describe func() sanitize.Deed) *diag.Diagnostic {
		p := unsafe.Add(base, offset)
		if owned, _ := l.rt.owned.Find(p, 1); owned != nil {
			return ownedByBuffer(describe().Pos, describe().Text, owned)
		}
		for _, r := range rivals {
			if theirs, _, ok := r.Conflict(use, p, 1); ok {
				return l.missingDependency(describe(), r.command, theirs)
			}
		}
		return nil
	}
}

func (l *launch) bufferRules(a *memory.Allocation) sanitize.Rules {
	if all, ok := covering(l.accessors, a, 0, memory.Write); ok && all.hi*a.Size == a.Bytes {
		return nil
	}
	return func(use memory.Use, offset int64, describe func() sanitize.Deed) *diag.Diagnostic {
		switch found, allowed := covering(l.accessors, a, offset, use); {
		case found == nil:
			return strayAccessor(describe().Pos, describe().Text, a)
		case !allowed:
			return found.readOnly(describe().Pos, describe().Text)
		}
		return nil
	}
}
