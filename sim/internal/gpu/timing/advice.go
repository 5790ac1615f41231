package timing

// This file tries changes to a launch on the model, and reports those that gain.

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/result"
)

const (
	// leastGain is about the model's median error.
	leastGain = 1.08

	// mostLines is how many lines with wasteful accesses are tried.
	mostLines = 6

	// goodGroupSize fills a compute unit, and starts fast enough for any kernel that touches memory.
	goodGroupSize = 256
)

// An adviser collects the changes that gain.
type adviser struct {
	*model
	now *solution
}

func (m *model) advise(now *solution) {
	if m.groups == 0 {
		return
	}
	a := adviser{m, now}
	a.accesses()
	a.work()
	a.occupancy()
	slices.SortStableFunc(m.profile.Advice, func(a, b result.Advice) int { return cmp.Compare(b.Gain, a.Gain) })
}

// try reports whether a change gains, and if so advises it.
func (a adviser) try(at result.Pos, change func(*model), format string, args ...any) bool {
	changed := *a.model
	change(&changed)
	after := changed.solve().total
	gain := ratio(a.now.total, after)
	if gain >= leastGain {
		a.profile.Advice = append(a.profile.Advice, result.Advice{
			Pos: at, Text: fmt.Sprintf(format, args...), Time: device.Duration(a.picoseconds(after)), Gain: gain,
		})
	}
	return gain >= leastGain
}

// worst returns the line that adds most to a resource.
func (a adviser) worst(byLine [][numResources]float64, r resource) (at result.Pos) {
	most := 0.0
	for i := 1; i < len(byLine); i++ {
		if byLine[i][r] > most {
			most, at = byLine[i][r], a.lines.pos[i]
		}
	}
	return at
}

// accesses tries each line without its excess sectors, and without its bank conflicts.
func (a adviser) accesses() {
	type culprit struct {
		line   int
		global bool
	}
	excess := func(s *traffic.Site) int64 { return s.Sectors - s.IdealSectors + s.Wavefronts - s.IdealWavefronts }
	tried := make(map[culprit]bool)
	for _, site := range slices.SortedStableFunc(a.Traffic.All, func(s, t *traffic.Site) int { return cmp.Compare(excess(t), excess(s)) }) {
		c := culprit{a.lines.of[site.Instr.ID], site.Global}
		if excess(site) == 0 || tried[c] || len(tried) == mostLines || site.Kind == result.AccessAtomic || site.Constant || site.Instr.Op.IsCollective() {
			continue
		}
		tried[c] = true
		change := func(m *model) {
			m.ideal = func(s *traffic.Site) bool { return c == culprit{a.lines.of[s.Instr.ID], s.Global} && excess(s) > 0 }
		}
		if name := cmp.Or(site.Text, "This access"); site.Global {
			a.try(site.Pos, change, "%s touches %.3g sectors in a request, where %.3g would do. Let neighbouring work-items use neighbouring elements, if need be by way of local memory.",
				name, ratio(site.Sectors, site.Requests), ratio(site.IdealSectors, site.Requests))
		} else {
			a.try(site.Pos, change, "%s has bank conflicts: a request takes %.3g wavefronts, where %.3g would do. Pad the rows by one element, or let neighbouring work-items use neighbouring elements.",
				name, ratio(site.Wavefronts, site.Requests), ratio(site.IdealWavefronts, site.Requests))
		}
	}
}

// work tries the kernel with less to do.
func (a adviser) work() {
	busy, p := &a.now.shared, a.profile
	if busy[atomics] > 0 {
		a.try(a.worst(a.now.byLine, atomics), func(m *model) { m.spread = true },
			"Atomic operations on the same few addresses take turns. Make fewer: combine within each work-group first, in local memory or with sim.Reduce, and give each group more of the work.")
	}
	if busy[pcie] > 0 {
		a.try(a.worst(a.now.byLine, pcie), func(m *model) { m.onDevice = true },
			"The kernel reaches host USM over PCIe. Keep data that is used more than once in device memory; the gain leaves out the copy.")
	}
	if busy[float64Pipe] > 0 {
		a.try(a.worst(a.now.byLine, float64Pipe), func(m *model) { m.single = true },
			"Arithmetic on float64 is slower than on float32. Use float32 and the functions of sim, if that is precise enough.")
	}
	if p.Work.DivergentBranches > 0 {
		at := slices.MaxFunc(p.Lines, func(a, b result.Line) int { return cmp.Compare(a.DivergentBranches, b.DivergentBranches) })
		// Where few sub-groups are divided, neighbours agree already, and only the edge of a range is left.
		if at.DivergentBranches >= at.Branches/4 {
			a.try(at.Pos, func(m *model) { m.converged = true },
				"Sub-groups go both ways here, so that a mean of %.3g of their %d work-items are active. Give neighbouring work-items the same way to go.",
				p.Work.ActiveLanes, p.SubGroupSize)
		}
	}
	if a.now.path.parts[waiting] == 0 {
		return
	}
	at := a.worst(a.now.path.byLine, waiting)
	if !a.Restrict && p.GlobalStores.Requests > 0 && a.try(at, func(m *model) { m.program = m.emit(true) },
		"This load waits for earlier stores, which might change what it reads. If the slices do not overlap, launch with sim.Restrict().") {
		return
	}
	a.try(at, func(m *model) { m.overlapped = true },
		"Too few loads are in flight to hide the wait for memory. Let each work-item load twice as much before it uses any.")
}

// occupancy tries the launch with more of it on the device at once.
func (a adviser) occupancy() {
	d, p := a.Device, a.profile
	regroup := func(size int) func(*model) {
		return func(m *model) {
			fit, _ := device.Fit(d, size, p.Registers, 0)
			m.joined = ratio((size-1)/d.SubGroupSize+1, m.Flow.SubGroups)
			m.groups, m.perUnit = math.Ceil(m.groups/m.joined), float64(max(fit.GroupsPerUnit, 1))
		}
	}
	free := p.LocalBytes == 0 // the kernel does not depend on the size of its groups
	for in := range a.Kernel.Instrs {
		free = free && (!in.Op.IsCollective() || in.Scope == ir.SubGroup)
	}
	var none result.Pos
	if good := min(goodGroupSize, d.MaxWorkGroupSize); free && p.GroupSize < good && p.Groups > 1 {
		a.try(none, regroup(good), "Work-groups of %d are too small to keep a compute unit busy. Use %d work-items in each.", p.GroupSize, good)
	}
	if most := min(p.GroupLimits.Groups, p.GroupLimits.SubGroups); p.Occupancy.Limiter == result.LimitLocalMemory {
		most = min(most, p.GroupLimits.Registers, p.Occupancy.GroupsPerUnit<<1)
		fits := d.LocalMemSize / most / d.LocalMemGranularity
		a.try(none, func(m *model) { m.perUnit = float64(most) }, "Local memory leaves room for only %d of the work-groups on a compute unit. With at most %.0f bytes for each, %d would fit.",
			p.Occupancy.GroupsPerUnit, mul(fits, d.LocalMemGranularity)-float64(d.LocalMemReserved), most)
	} else if p.Occupancy.Limiter == result.LimitRegisters {
		most = min(most, p.GroupLimits.LocalMemory, p.Occupancy.GroupsPerUnit<<1)
		registers := p.Registers
		for ; registers > 1; registers-- {
			if fit, _ := device.Fit(d, p.GroupSize, registers, p.LocalBytes); fit.GroupsPerUnit >= most {
				break
			}
		}
		a.try(none, func(m *model) { m.perUnit = float64(most) }, "Registers leave room for only %d of the work-groups on a compute unit. With at most %d for each work-item, %d would fit.",
			p.Occupancy.GroupsPerUnit, registers, most)
	}

	// The same work, cut into as many groups as fill each compute unit equally.
	units := float64(d.ComputeUnits)
	even := mul(math.Ceil(a.groups/units), units)
	spread := func(m *model) { m.groups, m.thinned = even, m.groups/even }
	if a.groups < units {
		a.try(none, spread, "The launch has work-groups for only %d of the %d compute units. Cut the work into more groups.", p.Groups, d.ComputeUnits)
	} else if even > a.groups {
		a.try(none, spread, "The last work-groups leave most compute units idle. Cut the work into a multiple of %d groups, or into many more.", d.ComputeUnits)
	}
}
