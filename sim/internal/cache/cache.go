// Package cache models a GPU's L1 and L2 caches, from the addresses that ran.
//
// The engine runs one work-group after another, where the device runs a wave of them side by side.
// So the model keeps no order of lines. Each cache has a clock that ticks when it takes in a line, and
// a line is still there if the clock has not moved too far since. Two rules restore what the order hides:
//
//   - A group that comes back to its own line has had to share the cache with all the others in its wave.
//   - Groups of one wave that reach a line at the same step of their work do so at the same time.
//     The later one finds it whatever the clock says, but still has to wait for it to arrive.
//
// Work-groups go to the compute units in turn. Each launch starts with empty caches.
package cache

import (
	"math/bits"

	"lanebook/sim/internal/device"
)

// LineSectors is the number of sectors in a cache line.
const LineSectors = 4

// A Piece is the part of a request that lies in one line.
type Piece struct {
	Line    uint64 // counted from the request's first
	Sectors uint8  // a bit for each

	// For each sector: a bit for each 32nd of it that is touched, and the most lanes that touch one address.
	Parts [LineSectors]uint32
	Depth [LineSectors]uint8
}

// A Level is how far a load has to go for its slowest sector.
type Level uint8

// The levels.
const (
	L1 Level = iota
	L2
	DRAM
	Host
	NumLevels
)

// A Tally is what one access in the kernel asks of the caches.
type Tally struct {
	Waits [NumLevels]int64 // requests, by their level

	ReadLines, ReadSectors int64 // from L2

	// A line goes to L2 as a packet for each sector, and one more with the mask if any is written in part.
	WrittenSectors, Packets, LonePackets int64

	Atomics int64 // operations of L2 on a sector
	DRAM    int64 // sectors fetched or made dirty
}

// A Client is a work-group as the caches know it.
type Client struct {
	Weight int64 // how many groups it stands for

	step        uint32 // the number of its accesses so far
	group, wave uint32 // from 1
	unit        *unit
}

// A Model is the caches during one launch.
type Model struct {
	device   *device.Device
	groups   int
	perUnit  int // groups at once
	resident int // on all units
	row      int // groups from one to its neighbour in the next row, if the launch is sampled and has rows
	widen    [1 << LineSectors]uint8

	units   map[int]*unit
	l1Lines uint64

	objects []*object
	clock   uint32
	l2Lines uint64

	steps, taken uint64 // the accesses of all groups, and the lines that L2 took in for a group that had not had them

	slices, chains []int64 // atomic operations by slice of L2, and those on floats by sector
}

// New returns the empty caches of d, for a launch of groups that each take localBytes, of which a unit holds perUnit.
// See [Model.Totals] for row.
func New(d *device.Device, groups, perUnit, localBytes, row int) *Model {
	perUnit = max(min(perUnit, (groups+d.ComputeUnits-1)/d.ComputeUnits), 1)
	line := LineSectors * d.SectorSize
	m := &Model{
		device: d, groups: groups, perUnit: perUnit, resident: max(min(groups, perUnit*d.ComputeUnits), 1), row: row, units: make(map[int]*unit),
		l1Lines: uint64(max(d.L1Size-perUnit*(localBytes+d.LocalMemReserved), 0) / line),
		l2Lines: uint64(d.L2Size * int64(d.L2ReusePercent) / 100 / int64(line)),
	}
	together := min(max(d.DRAMAccessSize/d.SectorSize, 1), LineSectors)
	for set := range m.widen {
		for first := 0; first < LineSectors; first += together {
			if all := (1<<together - 1) << first; set&all != 0 {
				m.widen[set] |= uint8(all)
			}
		}
	}
	return m
}

// Client returns the state of a work-group that begins.
func (m *Model) Client(group int, weight int64) Client {
	u := m.units[group%m.device.ComputeUnits]
	if u == nil {
		u = &unit{sets: make([][ways]entry, firstSets)}
		m.units[group%m.device.ComputeUnits] = u
	}
	return Client{Weight: weight, group: uint32(group + 1), wave: uint32(group/m.resident + 1), unit: u}
}

// Step says that c begins another access, which all its sub-groups make together.
func (m *Model) Step(c *Client) {
	c.step++
	m.steps++
}

// Load reads pieces of an object, from its line first on.
func (m *Model) Load(c *Client, t *Tally, object int, first uint64, pieces []Piece) {
	worst := L1
	for i := range pieces {
		p := &pieces[i]
		e, level := m.lookUp(c, object, first+p.Line)
		if missed := p.Sectors &^ e.sectors; missed != 0 {
			level = max(level, m.read(c, t, object, first+p.Line, missed))
			e.sectors, e.wave, e.step, e.level = e.sectors|missed, c.wave, c.step, level
		}
		worst = max(worst, level)
	}
	t.Waits[worst] += c.Weight
}

// Store writes pieces through L1, which keeps nothing of them.
func (m *Model) Store(c *Client, t *Tally, object int, first uint64, pieces []Piece) {
	for i := range pieces {
		p := &pieces[i]
		n := Packets(p)
		t.WrittenSectors += c.Weight * count(p.Sectors)
		if t.Packets += c.Weight * n; n == 1 {
			t.LonePackets += c.Weight
		}
		m.write(c, t, object, first+p.Line, p)
	}
}

// Packets returns the number of packets in which a piece is written to L2.
func Packets(p *Piece) int64 {
	for _, parts := range p.Parts {
		if parts != 0 && parts != whole {
			return count(p.Sectors) + 1
		}
	}
	return count(p.Sectors)
}

// Fetch is a load that passes L1 by.
func (m *Model) Fetch(c *Client, t *Tally, object int, first uint64, pieces []Piece) {
	worst := L2
	for i := range pieces {
		worst = max(worst, m.read(c, t, object, first+pieces[i].Line, pieces[i].Sectors))
	}
	t.Waits[worst] += c.Weight
}

// chainBuckets is how many sectors are told apart. It is a prime, so that no stride meets in one.
const chainBuckets = 4093

// Update carries out atomic operations, which L2 does: each of its slices one sector at a time,
// and lanes that share an address in turn. A float also has to wait for the last result at its address.
func (m *Model) Update(c *Client, t *Tally, object int, first uint64, pieces []Piece, float bool) {
	d := m.device
	if m.slices == nil {
		m.slices, m.chains = make([]int64, d.L2Slices), make([]int64, chainBuckets)
	}
	worst := L2
	for i := range pieces {
		p := &pieces[i]
		line := first + p.Line
		worst = max(worst, m.fetch(c, t, object, line, p.Sectors))
		m.write(c, t, object, line, p)
		t.WrittenSectors += c.Weight * count(p.Sectors)
		for s, depth := range p.Depth {
			if depth == 0 {
				continue
			}
			n, sector := c.Weight*int64(depth), line*LineSectors+uint64(s)
			t.Atomics += n
			m.slices[(sector*uint64(d.SectorSize)/uint64(d.L2Interleave)+uint64(object)*31)%uint64(len(m.slices))] += n
			if float {
				m.chains[(sector+uint64(object)*1021)%chainBuckets] += n
			}
		}
		t.Packets += c.Weight * count(p.Sectors)
	}
	t.Waits[worst] += c.Weight
}

const whole = 1<<32 - 1

func count(sectors uint8) int64 { return int64(bits.OnesCount8(sectors)) }

func hash(x uint64) uint64 {
	x *= 0x9E3779B97F4A7C15
	return (x ^ x>>32) * 0x9E3779B97F4A7C15
}

// lifetime returns for how many ticks a line stays in a cache of the given capacity.
// Some stay longer than others, as in a real cache, so that hits fall off gradually as it overflows.
func lifetime(hash, capacity uint64) uint64 { return capacity * (192 + hash>>24&127) >> 8 }
