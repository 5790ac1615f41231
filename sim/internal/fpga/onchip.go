package fpga

// This file lays out on-chip memory, so that each access has a port of its own if it can.
//
// The means are those of the memory_attributes tutorial, in this order. Banks split the data, so accesses that are
// known to go to different ones do not compete. Double pumping doubles a bank's ports. Replicates copy the data to
// add ports for reading. Accesses that still lack a port are arbitrated. Once the schedule is known, private copies
// let several iterations or work-groups use a variable at once.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/result"
)

// A layout is how an on-chip variable is built.
type layout struct {
	wordBytes    int64
	banks        int
	bankStride   int64      // bytes that lie in one bank before the next takes over
	peak         portDemand // on the busiest bank
	doublePumped bool
	replicates   int
	portCycles   map[*region]int // by phase: the cycles that one iteration's accesses need

	owner         *region // the loop in each iteration of which it begins anew, or nil
	privateCopies int
	tooFewCopies  bool // its owner could use more
}

// A portDemand is the accesses that want a bank in the same cycle.
type portDemand struct{ reads, writes int }

func (p portDemand) total() int { return p.reads + p.writes }

// bankPorts is how many accesses a bank serves in a cycle, unless it is double pumped.
const bankPorts = 2

// These limits on what the compiler does unasked are our own choices.
const (
	maxBanks           = 256
	maxReplicates      = 16
	maxIterationCopies = 64
	maxGroupCopies     = 8
	maxCopiesRAMShare  = 0.25 // of the chip's RAM blocks, for the private copies of one variable
)

// phase returns the part of the kernel that runs together with r. Different phases can use the same ports.
func (d *Design) phase(r *region) *region {
	if d.workItems {
		return d.root
	}
	return r.nest()
}

// layOutMemories chooses the banks, the pumping and the replicates of each on-chip variable.
func (d *Design) layOutMemories() {
	for _, m := range d.memories {
		for _, a := range m.accesses {
			m.wordBytes = max(m.wordBytes, a.size)
		}
		demands := d.chooseBanks(m)

		asked := m.v.Steering
		ports := bankPorts
		m.doublePumped = asked.Pumps == 2 || asked.Pumps == 0 && m.peak.writes > 0 && m.peak.total() > ports
		if m.doublePumped {
			ports *= 2
		}

		// Every replicate takes every write, and reads get the ports that are left.
		limit := maxReplicates
		if asked.MaxReplicates > 0 {
			limit = asked.MaxReplicates
		}
		m.replicates = 1
		if left := ports - m.peak.writes; left > 0 {
			m.replicates = max(1, min(limit, ceilDiv(m.peak.reads, left)))
		}

		m.portCycles = make(map[*region]int)
		for phase, p := range demands {
			m.portCycles[phase] = ceilDiv(p.writes+ceilDiv(p.reads, m.replicates), ports)
		}
	}
}

// chooseBanks finds the fewest banks that leave the busiest with the least to do, and returns its demand by phase.
// The banks may take turns by words, or by the rows of any dimension.
func (d *Design) chooseBanks(m *memory) (best map[*region]portDemand) {
	strides := []int64{m.wordBytes}
	for l := m.v.Layout; l != nil && l.Elem != nil && l.Elem.Size > m.wordBytes; l = l.Elem {
		strides = append(strides, l.Elem.Size)
	}
	asked := m.v.Steering.Banks
	for banks := 1; banks <= maxBanks; banks *= 2 {
		if asked > 0 && banks != min(ceilPow2(asked), maxBanks) {
			continue
		}
		for _, stride := range strides {
			halfEmpty := int64(banks)*stride >= 2*m.v.Size
			goodEnough := m.peak.total() <= bankPorts && m.peak.reads < bankPorts
			if best != nil && (halfEmpty || goodEnough) {
				continue
			}
			// A write counts double, since replicates cannot share it out.
			demands, peak := d.bankDemands(m, banks, stride)
			if best == nil || peak.total()+peak.writes < m.peak.total()+m.peak.writes {
				best = demands
				m.peak = peak
				m.banks = banks
				m.bankStride = stride
			}
		}
	}
	return best
}

// bankDemands returns the demand on the busiest bank in each phase, and the greatest of those.
func (d *Design) bankDemands(m *memory, banks int, stride int64) (demands map[*region]portDemand, peak portDemand) {
	byBank := make(map[*region][]portDemand) // the last is for accesses that may go to any bank
	for _, a := range m.accesses {
		phase := d.phase(a.region)
		if phase == d.root && !d.workItems {
			continue // it happens once, and can wait its turn
		}
		if byBank[phase] == nil {
			byBank[phase] = make([]portDemand, banks+1)
		}
		for _, bank := range d.banksOf(a, int64(banks), stride) {
			if a.op.Reads() {
				byBank[phase][bank].reads++
			}
			if a.op.Writes() {
				byBank[phase][bank].writes++
			}
		}
	}
	demands = make(map[*region]portDemand)
	for _, phase := range d.regions {
		all := byBank[phase]
		if all == nil {
			continue
		}
		var most portDemand
		for _, p := range all[:banks] {
			most.reads = max(most.reads, p.reads+all[banks].reads)
			most.writes = max(most.writes, p.writes+all[banks].writes)
		}
		demands[phase] = most
		if most.total() > peak.total() {
			peak = most
		}
	}
	return demands, peak
}

// banksOf returns the bank that a uses for each lane that needs a port, or banks where it may use any.
func (d *Design) banksOf(a *access, banks, stride int64) (used []int64) {
	lanes, grain := int64(d.lanes), a.granularity
	step, regular := d.itemStride(a)
	if regular && step == 0 {
		lanes = 1
	} else if regular && lanes > 1 {
		// The first lane's id is a multiple of the number of lanes.
		isID := func(t term) bool { return t.Atom.y == nil && d.isFastestID(t.Atom.x) }
		grain = gcd(granularity(slices.DeleteFunc(slices.Clone(a.address.Terms), isID)), step*lanes)
	}
	leavesRow := func(t term) bool { return t.Atom.y != nil || max(t.Factor, -t.Factor) >= stride }
	withinRow := stride > a.memory.wordBytes && !slices.ContainsFunc(a.address.Terms, leavesRow)
	for lane := range lanes {
		bank := banks
		if withinRow || grain%(stride*banks) == 0 {
			bank = modulo((a.address.Offset+lane*step)/stride, banks)
		}
		used = append(used, bank)
	}
	return used
}

// choosePrivateCopies gives each variable a copy for each iteration or work-group that is using it at one time.
func (d *Design) choosePrivateCopies() {
	for _, m := range d.memories {
		asked := m.v.Steering.PrivateCopies
		m.owner = d.ownerOf(m)
		if m.owner == nil {
			m.privateCopies = 1
			if asked > 0 {
				d.note(m.v.Pos, "PrivateCopies(%d) has no effect: %s is not declared in a loop, so only one is ever in use.",
					asked, m.name)
			}
			continue
		}
		useful := d.usefulCopies(m)
		m.privateCopies = max(1, useful)
		if limit := m.owner.loop.attr(ir.MaxConcurrency); limit > 0 {
			m.privateCopies = min(m.privateCopies, limit)
		}
		for m.privateCopies > 1 && d.memoryArea(m).RAMs > maxCopiesRAMShare*d.fabric.Available.RAMs {
			m.privateCopies--
		}
		if asked > 0 {
			m.privateCopies = asked
		}
		m.tooFewCopies = m.privateCopies < useful
	}
}

// ownerOf returns the loop that declares m, or the root if each work-item or work-group has an m, or else nil.
func (d *Design) ownerOf(m *memory) *region {
	for r := m.accesses[0].region; r != d.root; r = r.parent {
		if slices.Contains(r.loop.declared, m.v) {
			return r
		}
	}
	if d.workItems && m.v.Space != ir.Constant {
		return d.root
	}
	return nil
}

// usefulCopies returns how many of the owner's iterations, work-items or work-groups could be using m at once.
func (d *Design) usefulCopies(m *memory) int {
	r := m.owner
	if m.v.Space == ir.Local {
		return min(maxGroupCopies, ceilDiv(r.latency*d.lanes, d.kernel.Shape.GroupSize()))
	}
	if r.innermost() || r == d.root {
		lifetime := m.accesses[len(m.accesses)-1].ready - m.accesses[0].start
		return min(maxIterationCopies, lifetime/r.ii+1)
	}
	// Each inner loop that uses m can be in another iteration.
	copies := 1
	for _, inner := range r.children {
		if slices.ContainsFunc(m.accesses, func(a *access) bool { return inner.contains(a.node) }) {
			copies++
		}
	}
	return copies
}

// bankBytes returns the size of one bank. The compiler rounds each private copy up to a power of two.
func (m *memory) bankBytes() int64 {
	return max(m.wordBytes, ceilPow2(ceilDiv(m.v.Size, int64(m.banks)))) * int64(m.privateCopies)
}

// memoryArea returns the area of all the banks and replicates of m. A bank that one MLAB is deep enough for uses those.
func (d *Design) memoryArea(m *memory) result.Area {
	f := d.fabric
	bytes, wordBytes := int(m.bankBytes()), int(m.wordBytes)
	words := bytes / wordBytes
	var bank result.Area
	if m.v.Steering.MLAB || words <= f.MLABWords {
		bank.MLABs = float64(ceilDiv(8*wordBytes, f.MLABBits) * ceilDiv(words, f.MLABWords))
	} else {
		bank.RAMs = float64(max(ceilDiv(8*wordBytes, f.RAMBits), ceilDiv(bytes, f.RAMBytes)))
	}
	if m.doublePumped {
		bank = plus(bank, f.DoublePump.Area, 1)
	}
	return scale(bank, float64(m.banks*m.replicates))
}

// arbitrated reports whether accesses to m may have to wait for a port.
func (m *memory) arbitrated() bool {
	for _, cycles := range m.portCycles {
		if cycles > 1 {
			return true
		}
	}
	return false
}
