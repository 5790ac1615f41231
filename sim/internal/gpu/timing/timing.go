// Package timing gives a kernel on a GPU its time, and says where that goes.
//
// The instructions that package emit expects are weighted by how often each block ran and by what each access cost.
// That gives a demand on every resource, and the length of a work-group's critical path. Groups that share
// a compute unit queue for its resources, which mean value analysis resolves; see Reiser and Lavenberg,
// "Mean-Value Analysis of Closed Multichain Queuing Networks". The resources that all units share set lower bounds.
//
// Times are in cycles until the end. They are floats, but the same on every machine:
// sums have a fixed order, and each product is rounded by [mul], so that none is fused.
package timing

import (
	"math"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/flow"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/result"
)

// A Launch is what was observed of a kernel that has run.
type Launch struct {
	Device   *device.Device
	Kernel   *ir.Kernel
	Restrict bool
	Flow     *flow.Counts
	Traffic  *traffic.Counter
	Caches   cache.Totals
}

// A model is a launch as it was, or with a change whose gain is in question.
type model struct {
	*Launch
	profile *result.Profile
	program *codegen.Program
	lines   *lines

	groups, perUnit float64 // in the launch, and at once on a compute unit
	thinned         float64 // what part of one of its own groups each of these does
	joined          float64 // how many of the launch's own groups make one of these

	ideal      func(*traffic.Site) bool // which accesses cost no more than they must
	converged  bool                     // no sub-group runs with lanes off
	spread     bool                     // atomic operations do not meet
	onDevice   bool                     // host USM is device memory
	single     bool                     // doubles are floats
	overlapped bool                     // twice as many loads are in flight
}

// Finish completes p, which has the traffic already, and returns the kernel's time, and the instructions that it had to model.
func Finish(l *Launch, p *result.Profile) (cost device.Cost, work int) {
	m := &model{
		Launch: l, profile: p, lines: newLines(l.Kernel), ideal: func(*traffic.Site) bool { return false },
		groups: float64(p.Groups), perUnit: float64(p.Occupancy.GroupsPerUnit), joined: 1, thinned: 1,
	}
	m.program = m.emit(l.Restrict)
	s := m.solve()
	m.describe(s)
	m.advise(s)
	return device.Cost{Time: m.picoseconds(s.total), Estimated: !l.Device.Measured}, m.program.NumOps
}

func (m *model) emit(restrict bool) *codegen.Program {
	return codegen.Emit(m.Device, m.Kernel, codegen.Options{Restrict: restrict, Flow: m.Flow})
}

type number interface{ ~int | ~int64 | ~float64 }

// mul returns x*y, rounded so that it cannot be fused with an addition.
func mul[X, Y number](x X, y Y) float64 { return float64(float64(x) * float64(y)) }

// ratio returns x/y, or 0 if y is.
func ratio[X, Y number](x X, y Y) float64 {
	if y == 0 {
		return 0
	}
	return float64(float64(x) / float64(y))
}

// longest is where a time saturates, as that of a transfer does.
const longest = 1 << 60

func (m *model) picoseconds(cycles float64) device.Picoseconds {
	return device.Picoseconds(min(math.Round(ratio(mul(cycles, 1e6), m.Device.ClockMHz)), longest))
}

func (m *model) cycles(t device.Picoseconds) float64 { return ratio(mul(t, m.Device.ClockMHz), 1e6) }

// at returns the cycles that an amount takes at a rate per second.
func (m *model) at(amount, rate float64) float64 {
	return ratio(mul(amount, mul(m.Device.ClockMHz, 1e6)), rate)
}

// A solution is a launch's time, and its parts.
type solution struct {
	demands
	path path

	total     float64
	residence float64 // of a group in a full wave
	waves     float64 // on the busiest unit
	resident  float64 // groups in a full wave there
	starting  float64 // the time that it takes to start its groups
	latency   float64 // the time that they would take if they never had to queue
	tail      float64 // what the last wave takes beyond its share
	occupied  float64 // the mean number of groups at work on a unit that has any
}

// bisections is enough to fix DRAM's load to a millionth.
const bisections = 20

func (m *model) solve() *solution {
	d := m.Device
	s := &solution{demands: m.demands(), path: m.criticalPath(), total: m.cycles(d.LaunchTime)}
	if m.groups == 0 {
		return s
	}
	each := math.Ceil(m.groups / float64(d.ComputeUnits))
	s.resident = min(each, m.perUnit)
	full := math.Floor(each / s.resident)
	rest := each - mul(full, s.resident)
	s.waves = math.Ceil(each / s.resident)

	// The launch's own cost includes that of one empty group.
	fixed := s.total - min(float64(d.GroupLatency), s.total)
	if s.dramRead > 0 {
		fixed += m.cycles(d.FirstLoadTime)
	}
	alone := m.residence(s, 1, 0)
	s.starting = mul(each-1, d.GroupStartCycles) + alone
	s.latency = mul(s.waves, s.path.length()+m.turnover())
	slowest := mul(alone-m.turnover(), ratio(mul(m.Flow.MostSteps, m.profile.Groups), m.Flow.Steps)) + m.turnover()

	// A shared resource is idle until the first request reaches it, or after it has served the last.
	ramp := float64(d.GroupLatency) + min(s.path.parts[waiting], float64(d.DRAMLatency))
	floor := max(s.starting, slowest, ramp+max(s.shared[l2], s.shared[dram], s.shared[pcie]))
	if s.shared[atomics] > 0 {
		floor = max(floor, float64(d.GroupLatency)+s.path.beforeAtomics+s.shared[atomics])
	}

	// The busier DRAM is, the longer a load takes, and the less busy DRAM is.
	var busy, last float64
	for lo, hi, i := 0.0, 1.0, 0; i < bisections; i++ {
		u := ratio(lo+hi, 2)
		delay := mul(d.DRAMQueueLatency, u/math.Sqrt(1-u))
		s.residence, last = m.residence(s, s.resident, delay), m.residence(s, rest, mul(delay, rest/s.resident))
		if busy = mul(full, s.residence) + last; s.path.trips == 0 {
			break
		}
		if mul(u, busy) < s.shared[dram] {
			lo = u
		} else {
			hi = u
		}
	}
	s.total = fixed + max(busy, floor)
	if m.groups > mul(m.perUnit, d.ComputeUnits) {
		even := mul(m.groups/mul(s.resident, d.ComputeUnits), s.residence)
		s.tail = max(busy, floor) - max(min(even, busy), floor)
	}

	// A group that waits for a shared resource holds its place; one that has yet to start does not,
	// and a quarter of GroupLatency is its first and last instructions.
	held := mul(full, mul(s.resident, s.residence-float64(d.GroupLatency))) + mul(rest, last-float64(d.GroupLatency))
	s.occupied = min(max(ratio(held+mul(each, ratio(d.GroupLatency, 4)), busy), 1), s.resident)
	if s.waves == 1 { // some units have a group fewer
		s.occupied = max(mul(s.occupied, m.groups/mul(each, min(m.groups, float64(d.ComputeUnits)))), 1)
	}
	if s.starting >= max(busy, floor) && s.waves > 1 {
		s.occupied = max(mul(s.occupied, busy/s.starting), 1)
	}
	return s
}

func (m *model) subGroups() float64 { return mul(m.Flow.SubGroups, m.joined) }

// turnover returns the time for which a group holds its place beside its own work.
func (m *model) turnover() float64 {
	return float64(m.Device.GroupLatency) + mul(m.subGroups(), m.Device.SubGroupStartCycles)
}

// residence returns how long a group stays on a compute unit that holds n, if each trip to DRAM takes delay longer.
//
// The sub-groups of a group start together and meet at barriers, so they all wait for memory at once, and
// only other groups can fill the gap. In a loop without barriers they drift apart, and fill it for each other.
func (m *model) residence(s *solution, n, delay float64) float64 {
	if n == 0 {
		return 0
	}
	w, p := m.subGroups(), &s.path
	stations := [2]float64{s.core() / m.groups, s.memory() / m.groups}
	each := [2]float64{stations[0] / w, stations[1] / w}
	waits := p.parts[waiting] + mul(p.trips, delay)
	free := ratio(p.freeWaits, p.parts[waiting])
	own := p.length() - p.parts[waiting]

	together := queue(n, m.turnover()+waits+queue(w, own, each), stations)
	apart := m.turnover() + queue(mul(n, w), own+waits, each)
	return mul(free, apart) + mul(1-free, together)
}

// mostCustomers is more than any device has sub-groups on a unit. Beyond it, only saturation is reckoned with.
const mostCustomers = 256

// queue returns the time that each of n customers takes for a round, given what one takes alone and asks of each station.
func queue(n, alone float64, demands [2]float64) float64 {
	var lengths [2]float64
	round, most := alone, max(demands[0], demands[1])
	for i := 1.0; i <= min(n, mostCustomers); i++ {
		round = max(alone+mul(demands[0], lengths[0])+mul(demands[1], lengths[1]), mul(i, most))
		for k, demand := range demands {
			lengths[k] = min(mul(ratio(i, round), mul(demand, 1+lengths[k])), i)
		}
	}
	return max(round, mul(n, most))
}
