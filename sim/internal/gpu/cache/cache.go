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
	"slices"

	"lanebook/sim/internal/device"
	"lanebook/sim/internal/prefetch"
)

// LineSectors is the number of sectors in a cache line.
const LineSectors = 4

// A Piece is the part of a request that lies in one line.
type Piece struct {
	Line    uint64
	Sectors uint8 // a bit for each
	Last    bool  // of its request
	packets uint8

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

	// Sectors that a later group had fetched, though at a later step. Only a sample runs its groups in such an order.
	Overtaken int64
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
	Plain bool // it takes no short cuts

	pool       *Pool
	device     *device.Device
	groups     int
	perUnit    int  // groups at once
	resident   int  // on all units
	row        int  // groups from one to its neighbour in the next row, if the launch is sampled and has rows
	wholeLines bool // one slice of L2 serves all of a line
	widen      [1 << LineSectors]uint8

	units   []*unit
	l1Lines uint64

	objects []*object
	clock   uint32
	l2Lines uint64

	steps, taken uint64 // the accesses of all groups, and the lines that L2 took in for a group that had not had them

	slices, chains []int64 // atomic operations by slice of L2, and those on floats by sector

	replayed Client  // see Replay
	lines    []*line // of the access being served
}

// New returns the empty caches of d, for a launch of groups that each take localBytes, of which a unit holds perUnit.
// See [Model.Totals] for row.
func New(d *device.Device, groups, perUnit, localBytes, row int, pool *Pool) *Model {
	perUnit = max(min(perUnit, (groups+d.ComputeUnits-1)/d.ComputeUnits), 1)
	line := LineSectors * d.SectorSize
	m := &Model{
		device: d, pool: pool, groups: groups, perUnit: perUnit, resident: max(min(groups, perUnit*d.ComputeUnits), 1), row: row, units: make([]*unit, min(groups, d.ComputeUnits)),
		l1Lines: uint64(max(d.L1Size-perUnit*(localBytes+d.LocalMemReserved), 0) / line),
		l2Lines: uint64(d.L2Size * int64(d.L2ReusePercent) / 100 / int64(line)),
	}
	m.wholeLines = d.L2Interleave%line == 0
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
		u = m.pool.unit()
		m.units[group%m.device.ComputeUnits] = u
	}
	return Client{Weight: weight, group: uint32(group + 1), wave: uint32(group/m.resident + 1), unit: u}
}

// An Op is a kind of access.
type Op uint8

// The kinds.
const (
	Load        Op = iota
	Fetch          // a load that passes L1 by
	Store          // through L1, which keeps nothing of it
	Update         // an atomic operation
	UpdateFloat    // one that has to wait for the last result at its address
)

// An Access is the requests that the sub-groups of a work-group make together in one object.
type Access struct {
	Begins bool // it is not a further part of the group's last access
	Op     Op
	Tally  *Tally
	Object int
	First  uint64 // the line from which those of the pieces are counted
	Pieces []Piece
}

// nearLines is how far apart the lines of an access may be for the host to have them at hand.
const nearLines = 256

// Serve carries out an access.
func (m *Model) Serve(c *Client, a *Access) {
	if a.Begins {
		c.step++
		m.steps++
	}
	if len(a.Pieces) == 0 {
		return
	}
	t, o, worst := a.Tally, m.object(a.Object), L1
	lines := slices.Grow(m.lines[:0], len(a.Pieces))[:len(a.Pieces)]
	var page *[pageLines]line
	for i, last := 0, ^uint64(0); i < len(lines); i++ {
		n := a.First + a.Pieces[i].Line
		if n/pageLines != last {
			page, last = o.page(n/pageLines), n/pageLines
		}
		if page != nil { // which spares the compiler's own test, a load that the host may be slow to serve
			lines[i] = &page[n%pageLines]
		}
	}
	m.lines = lines
	asked := len(lines) // the first line that the host has yet to be asked for, if they are far apart
	if int64(a.Pieces[len(lines)-1].Line-a.Pieces[0].Line) > nearLines {
		asked = 0
	}
	for i := 0; i < len(lines); i++ {
		for ; asked < min(len(lines), i+prefetch.Ahead); asked++ {
			lines[asked].prefetch(a.First + a.Pieces[asked].Line)
		}
		p, l := &a.Pieces[i], lines[i]
		if a.Op == Load && l.group == 0 && !m.Plain {
			served, requests := m.loadNew(c, t, o, a.First, a.Pieces[i:], lines[i:])
			t.Waits[DRAM] += c.Weight * requests
			if i, worst = i+served-1, DRAM; a.Pieces[i].Last {
				worst = L1
			}
			continue
		}
		switch n := a.First + p.Line; a.Op {
		case Load:
			worst = max(worst, m.load(c, t, o, l, n, p.Sectors))
		case Fetch:
			worst = max(worst, m.read(c, t, o, l, n, p.Sectors))
		case Store:
			m.store(c, t, o, l, n, p)
			continue
		default:
			worst = max(worst, m.update(c, t, o, l, n, p, a.Op == UpdateFloat))
		}
		if p.Last {
			t.Waits[worst] += c.Weight
			worst = L1
		}
	}
}

func (m *Model) store(c *Client, t *Tally, o *object, l *line, n uint64, p *Piece) {
	t.send(p, c.Weight)
	m.write(c, t, o, l, n, p)
}

// send counts the packets that take p to L2. The operands of atomic operations travel as a store's values do.
func (t *Tally) send(p *Piece, weight int64) {
	t.WrittenSectors += weight * count(p.Sectors)
	t.Packets += weight * int64(p.packets)
	if p.packets == 1 {
		t.LonePackets += weight
	}
}

// Pack works out the number of packets in which p is written to L2, and returns it. A store needs that.
func (p *Piece) Pack() int {
	partial := (p.Parts[0] + 1) | (p.Parts[1] + 1) | (p.Parts[2] + 1) | (p.Parts[3] + 1) // none and all leave no bit but the lowest
	p.packets = uint8(count(p.Sectors)) + uint8(min(partial>>1, 1))
	return int(p.packets)
}

// chainBuckets is how many sectors are told apart. It is a prime, so that no stride meets in one.
const chainBuckets = 4093

// update carries out atomic operations, which L2 does: each of its slices one sector at a time,
// and lanes that share an address in turn.
func (m *Model) update(c *Client, t *Tally, o *object, l *line, n uint64, p *Piece, float bool) Level {
	level := L2
	switch {
	case m.Plain || !m.repeats(c, l, p.Sectors):
		level = m.fetch(c, t, o, l, n, p.Sectors)
		m.write(c, t, o, l, n, p)
	case l.fetched == c.wave:
		level = DRAM
	}
	t.send(p, c.Weight)
	if !float && m.wholeLines {
		m.queue(t, o, n*LineSectors, c.Weight*int64(p.Depth[0]+p.Depth[1]+p.Depth[2]+p.Depth[3]))
		return level
	}
	for s, depth := range p.Depth {
		turns, sector := c.Weight*int64(depth), n*LineSectors+uint64(s)
		if m.queue(t, o, sector, turns); float {
			m.chains[(sector+o.index*1021)%chainBuckets] += turns
		}
	}
	return level
}

// queue gives atomic operations to the slice of L2 that serves a sector.
func (m *Model) queue(t *Tally, o *object, sector uint64, turns int64) {
	recent := &o.queues[sector/LineSectors%uint64(len(o.queues))]
	if recent.sector != sector || recent.slice == nil {
		recent.sector, recent.slice = sector, m.slice(o, sector)
	}
	t.Atomics += turns
	*recent.slice += turns
}

func (m *Model) slice(o *object, sector uint64) *int64 {
	d := m.device
	if m.slices == nil {
		m.slices, m.chains = make([]int64, d.L2Slices), make([]int64, chainBuckets)
	}
	return &m.slices[(sector*uint64(d.SectorSize)/uint64(d.L2Interleave)+o.index*31)%uint64(len(m.slices))]
}

func count(sectors uint8) int64 { return int64(bits.OnesCount8(sectors)) }

func hash(x uint64) uint64 {
	x *= 0x9E3779B97F4A7C15
	return (x ^ x>>32) * 0x9E3779B97F4A7C15
}

// lifetime returns for how many ticks a line stays in a cache of the given capacity.
// Some stay longer than others, as in a real cache, so that hits fall off gradually as it overflows.
func lifetime(hash, capacity uint64) uint64 { return capacity * (192 + hash>>24&127) >> 8 }
