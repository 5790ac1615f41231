package fpga

// This file lays out on-chip memory, so that each access has a port of its own if it can.

import (
	"fmt"
	"slices"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/result"
)

// A geometry is how an on-chip variable is built.
type geometry struct {
	word         int64 // bytes
	banks        int
	bankStride   int64 // bytes that lie in one bank before the next takes over
	replicates   int
	copies       int
	doublePumped bool
	peak         load            // on the busiest bank
	slowdown     map[*region]int // by phase: the cycles that one iteration's accesses need
	owner        *region         // the loop in each iteration of which it begins anew
	limited      bool            // its copies are fewer than its loop could use
}

// A load is the accesses that want a bank in the same cycle.
type load struct{ reads, writes int }

const (
	maxBanks             = 256
	defaultMaxReplicates = 16
	maxCopies            = 64
)

// phase returns the part of the kernel that runs together with r. Different ones can share ports.
func (d *Design) phase(r *region) *region {
	if d.workItems() {
		return d.root
	}
	return r.nest()
}

func (d *Design) layOut() {
	for _, m := range d.memories {
		if m.global() {
			continue
		}
		for _, a := range m.accesses {
			m.word = max(m.word, a.size)
		}
		loads := d.chooseBanks(m)
		steer := m.v.Steering
		ports := 2
		if m.doublePumped = steer.Pumps == 2 || steer.Pumps == 0 && m.peak.writes > 0 && m.peak.reads+m.peak.writes > 2; m.doublePumped {
			ports = 4
		}
		// Every replicate takes every write, and reads get the ports that are left.
		limit := defaultMaxReplicates
		if steer.MaxReplicates > 0 {
			limit = steer.MaxReplicates
		}
		if m.replicates = 1; m.peak.writes < ports {
			m.replicates = max(1, min(limit, ceilDiv(m.peak.reads, ports-m.peak.writes)))
		}
		m.slowdown = make(map[*region]int)
		for phase, l := range loads {
			m.slowdown[phase] = ceilDiv(l.writes+ceilDiv(l.reads, m.replicates), ports)
		}
	}
}

// chooseBanks finds the fewest banks that leave the busiest with the least to do, and returns its load in each phase.
func (d *Design) chooseBanks(m *memory) (best map[*region]load) {
	strides := []int64{m.word}
	for l := m.v.Layout; l != nil && l.Elem != nil && l.Elem.Size > m.word; l = l.Elem {
		strides = append(strides, l.Elem.Size)
	}
	for banks := 1; banks <= maxBanks; banks *= 2 {
		if asked := m.v.Steering.Banks; asked > 0 && banks != min(roundUp(asked), maxBanks) {
			continue
		}
		for _, stride := range strides {
			if best != nil && (int64(banks)*stride >= 2*m.v.Size || m.peak.reads+m.peak.writes <= 2 && m.peak.reads < 2) {
				continue
			}
			loads, peak := d.bankLoads(m, banks, stride)
			if best == nil || 2*peak.writes+peak.reads < 2*m.peak.writes+m.peak.reads {
				best, m.peak, m.banks, m.bankStride = loads, peak, banks, stride
			}
		}
	}
	return best
}

func (d *Design) bankLoads(m *memory, banks int, stride int64) (loads map[*region]load, peak load) {
	byBank := make(map[*region][]load) // the last is for accesses that may go to any
	for _, a := range m.accesses {
		phase := d.phase(a.home)
		if phase == d.root && !d.workItems() {
			continue // it happens once, and can wait its turn
		}
		if byBank[phase] == nil {
			byBank[phase] = make([]load, banks+1)
		}
		for lane := range int64(d.lanes) {
			grain, offset := a.grain, a.address.Offset
			if step, ok := d.itemStride(a.address); d.lanes > 1 && ok && step != 0 {
				grain, offset = gcd(d.grainBesideID(a.address), step*int64(d.lanes)), offset+lane*step
			} else if ok && lane > 0 {
				break
			}
			bank := banks
			inRow := stride > m.word && !slices.ContainsFunc(a.address.Terms, func(t term) bool { return t.Atom.y != nil || max(t.Factor, -t.Factor) >= stride })
			if grain%(stride*int64(banks)) == 0 || inRow {
				bank = int(modulo(offset/stride, int64(banks)))
			}
			l := &byBank[phase][bank]
			l.reads, l.writes = l.reads+int(ir.FromBool(a.op.Reads())), l.writes+int(ir.FromBool(a.op.Writes()))
		}
	}
	loads = make(map[*region]load)
	for _, phase := range d.regions {
		all := byBank[phase]
		if all == nil {
			continue
		}
		var most load
		for _, l := range all[:banks] {
			most = load{max(most.reads, l.reads+all[banks].reads), max(most.writes, l.writes+all[banks].writes)}
		}
		if loads[phase] = most; most.reads+most.writes > peak.reads+peak.writes {
			peak = most
		}
	}
	return loads, peak
}

func (d *Design) grainBesideID(f *affine) int64 {
	return d.grain(&affine{Terms: slices.DeleteFunc(slices.Clone(f.Terms), func(t term) bool { return t.Atom.y == nil && d.fastestID(t.Atom.x) })})
}

// chooseCopies gives a variable a copy for each iteration or work-group that is using it at one time.
func (d *Design) chooseCopies(m *memory) {
	home := m.accesses[0].home
	for r := home; r.loop != nil && m.owner == nil; r = r.parent {
		if slices.Contains(r.loop.declared, m.v) {
			m.owner = r
		}
	}
	if m.owner == nil && d.workItems() && m.v.Space != ir.Constant {
		m.owner = d.root
	}
	want := 1
	switch r := m.owner; {
	case r == nil:
	case m.v.Space == ir.Local:
		want = min(8, ceilDiv(r.latency*d.lanes, d.kernel.Shape.GroupSize()))
	case len(r.children) > 0 && r != d.root:
		want = len(d.stagesUsing(m)) + 1
	default:
		first, last := m.accesses[0], m.accesses[len(m.accesses)-1]
		want = min(maxCopies, (last.ready-first.start)/max(r.ii, 1)+1)
	}
	m.copies = max(1, want)
	if n, _ := m.owner.attr(ir.MaxConcurrency); n > 0 {
		m.copies = int(min(int64(m.copies), n))
	}
	for m.copies > 1 && d.ramArea(m).RAMs > d.fabric.Available.RAMs/4 {
		m.copies--
	}
	if asked := m.v.Steering.PrivateCopies; asked > 0 && m.owner != nil {
		m.copies = asked
	} else if asked > 0 {
		d.note(m.v.Pos, "PrivateCopies(%d) has no effect: %s is not declared in a loop, so only one is ever in use.", asked, m.name)
	}
	m.limited = m.copies < want
}

// stagesUsing returns the loops directly within m's owner that access it.
func (d *Design) stagesUsing(m *memory) []*region {
	return slices.DeleteFunc(slices.Clone(m.owner.children), func(c *region) bool {
		return !slices.ContainsFunc(m.accesses, func(a *access) bool { return c.contains(a.home) })
	})
}

func (r *region) attr(a ir.Attr) (int64, bool) {
	if r == nil {
		return 0, false
	}
	return r.loop.attr(a)
}

// The shapes of the two kinds of RAM block.
const (
	ramBytes, ramBits   = 2048, 40
	mlabWords, mlabBits = 32, 20
)

func (m *memory) bankBytes() int64 {
	return max(m.word, int64(roundUp(ceilDiv(m.v.Size, int64(m.banks))))) * int64(m.copies)
}

func (d *Design) ramArea(m *memory) result.Area {
	var bank result.Area
	if words := m.bankBytes() / m.word; m.v.Steering.MLAB || words <= mlabWords {
		bank.MLABs = float64(ceilDiv(8*m.word, mlabBits) * ceilDiv(words, mlabWords))
	} else {
		bank.RAMs = float64(max(ceilDiv(8*m.word, ramBits), ceilDiv(m.bankBytes(), ramBytes)))
	}
	if m.doublePumped {
		bank = plus(bank, d.fabric.DoublePump.Area)
	}
	return scale(bank, float64(m.banks*m.replicates))
}

func (m *memory) arbitrated() bool {
	for _, n := range m.slowdown {
		if n > 1 {
			return true
		}
	}
	return false
}

func (d *Design) describeMemory(m *memory) result.OnChipMemory {
	var why []string
	say := func(when bool, format string, args ...any) {
		if when {
			why = append(why, fmt.Sprintf(format, args...))
		}
	}
	if i := slices.IndexFunc(m.accesses, func(a *access) bool { return len(a.address.Terms) > 1 }); i >= 0 && m.v.Space == ir.Private {
		say(true, "It is in RAM because the index of %s at %s is no constant.", m.accesses[i].text(), line(m.accesses[i].instr.Pos))
	}
	say(m.v.Steering != ir.Steering{}, "Its options steer the layout.")
	say(m.banks > 1, "Its banks take turns every %s.", plural(m.bankStride, "byte"))
	say(m.peak != load{}, "A bank has up to %s and %s in a cycle.", plural(m.peak.reads, "read"), plural(m.peak.writes, "write"))
	say(m.doublePumped, "Double pumping gives a block four ports instead of two, and limits the clock.")
	say(m.replicates > 1, "Every replicate takes all the writes, and adds ports for reading.")
	say(m.arbitrated(), "That is more than its ports, so accesses wait for each other: write less often, or use constant indices so that more banks help.")
	if m.v.Space == ir.Local {
		say(m.copies > 1, "Each private copy serves a work-group in flight.")
	} else {
		say(m.copies > 1, "Each private copy serves an iteration or work-item in flight.")
	}
	say(m.limited, "More private copies would let more be in flight.")
	return result.OnChipMemory{
		Pos: m.v.Pos, Name: m.name, Bytes: m.v.Size, BuiltBytes: m.bankBytes() * int64(m.banks*m.replicates),
		Banks: m.banks, Replicates: m.replicates, PrivateCopies: m.copies, DoublePumped: m.doublePumped, StallFree: !m.arbitrated(),
		Area: d.ramArea(m), Explanation: strings.Join(why, " "),
	}
}

func plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
