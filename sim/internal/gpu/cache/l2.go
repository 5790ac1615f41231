package cache

import (
	"slices"
	"unsafe"

	"lanebook/sim/internal/prefetch"
)

const (
	pageLines = 128

	// together is how many steps apart two groups of one wave may be, and still be at a line at once.
	together = 64
)

// An object is an allocation as L2 and DRAM see it.
type object struct {
	pool           *Pool
	index          uint64
	pages          []*[pageLines]line
	reads, writes  stream
	allocated      int64 // lines that L2 took in
	partial        int64 // dirty sectors whose other bytes must be fetched before they can be written back
	fromRow, fresh int64 // sectors that a group was first in its row to read, and that a row above had or had not

	// Sectors that have had atomic operations lately, and the counts of the slices that serve them.
	queues [32]struct {
		sector uint64
		slice  *int64
	}
}

// A stream counts one direction of an object's traffic with DRAM.
type stream struct {
	sectors  int64
	evicted  int64 // those of them that L2 had held before
	distant  int64 // hits on what a group more than a wave before had left
	lines    int64 // visits to a line, each for some of those sectors
	opened   int64 // visits that did not follow one to the other line of the pair
	distinct int64 // sectors that the launch used
	byGroup  int64 // the sum of those that each group used, by whole accesses of DRAM
	lo, hi   uint64
}

type line struct {
	born        uint32 // on L2's clock
	group, step uint32 // of its last use; group is 0 if there was none
	fetched     uint32 // the wave in which it last was

	// Sets of sectors.
	valid, dirty        uint8
	read, written       uint8 // by any group
	ownRead, ownWritten uint8 // by the last

	parts [LineSectors]uint32 // that have been written, of each sector that is not valid
}

func (m *Model) object(index int) *object {
	if index >= len(m.objects) {
		m.objects = slices.Grow(m.objects, index+1)[:index+1]
	}
	if m.objects[index] == nil {
		m.objects[index] = &object{index: uint64(index), pool: m.pool}
	}
	return m.objects[index]
}

// page returns page i of the object's lines.
func (o *object) page(i uint64) *[pageLines]line {
	if i >= uint64(len(o.pages)) {
		o.pages = slices.Grow(o.pages, int(i)+1-len(o.pages))[:i+1]
	}
	if o.pages[i] == nil {
		o.pages[i] = o.pool.page()
	}
	return o.pages[i]
}

// prefetch asks the host for l, which is line n, and for its partner.
func (l *line) prefetch(n uint64) {
	const size = int(unsafe.Sizeof(*l))
	pair := unsafe.Add(unsafe.Pointer(l), -size*int(n&1))
	prefetch.Lines(pair, unsafe.Add(pair, 2*size-1))
}

// partner returns the other line of the pair of l, which is line n. A page holds whole pairs.
func (l *line) partner(n uint64) *line {
	return (*line)(unsafe.Add(unsafe.Pointer(l), int(unsafe.Sizeof(*l))*(1-2*int(n&1))))
}

// place makes room in L2 for l, which is line n.
func (m *Model) place(c *Client, o *object, l *line, n uint64) {
	if l.group != 0 {
		m.revisit(c, o, l, n)
		return
	}
	o.allocated += c.Weight
	m.taken++
	m.clock++
	l.born = m.clock
}

// revisit is place for a line that has been used.
func (m *Model) revisit(c *Client, o *object, l *line, n uint64) {
	age, life := uint64(m.clock-l.born), lifetime(hash(n), m.l2Lines)
	switch {
	case l.group == c.group && l.step == c.step:
		age = 0
	case l.group == c.group:
		// Meanwhile the whole wave has taken in lines, at the rate seen so far.
		age = uint64(scale(int64(c.step-l.step)*int64(m.resident), int64(m.taken), int64(max(m.steps, 1))))
	case age >= life && m.wave(l.group) == c.wave && max(l.step, c.step)-min(l.step, c.step) <= together:
		age = life - min(life, 1)
	}
	if age >= life {
		l.valid, l.dirty, l.fetched, l.parts = 0, 0, 0, [LineSectors]uint32{}
		if o.allocated += c.Weight; l.group != c.group {
			m.taken++
		}
	}
	if 2*age >= life {
		m.clock++
		l.born = m.clock
	}
	if l.group != c.group {
		l.ownRead, l.ownWritten = 0, 0
	}
}

// read serves sectors that L1 asks for.
func (m *Model) read(c *Client, t *Tally, o *object, l *line, n uint64, sectors uint8) Level {
	t.ReadLines += c.Weight
	t.ReadSectors += c.Weight * count(sectors)
	return m.fetch(c, t, o, l, n, sectors)
}

// fetch makes sectors valid in L2.
func (m *Model) fetch(c *Client, t *Tally, o *object, l *line, n uint64, sectors uint8) Level {
	m.place(c, o, l, n)
	wide := m.widen[sectors]
	first := c.Weight * count(wide&^l.ownRead)
	o.reads.use(n, c.Weight*count(sectors&^l.read), first)
	level := L2
	if sectors&^l.valid != 0 {
		missed := wide &^ l.valid
		other := l.partner(n)
		o.reads.move(c, t, missed, true, other.group != c.group || other.valid == 0)
		o.partial -= c.Weight * count(missed&l.dirty)
		o.fresh += c.Weight * count(missed)
		o.reads.evicted += c.Weight * count(missed&m.widen[l.read])
		l.valid, l.fetched, level = l.valid|missed, c.wave, DRAM
	} else {
		if l.fetched == c.wave && l.step >= c.step {
			if level = DRAM; l.group > c.group && l.step > c.step {
				t.Overtaken += c.Weight * count(sectors)
			}
		}
		if m.row == 0 && int(c.group)-int(l.group) > m.resident {
			o.reads.distant += first
		}
		if m.row > 0 && int(c.group)-int(l.group) > m.row/2 {
			o.fromRow += first
		}
	}
	l.group, l.step, l.read, l.ownRead = c.group, c.step, l.read|sectors, l.ownRead|wide
	return level
}

func (m *Model) write(c *Client, t *Tally, o *object, l *line, n uint64, p *Piece) {
	m.place(c, o, l, n)
	o.writes.use(n, c.Weight*count(p.Sectors&^l.written), c.Weight*count(p.Sectors&^l.ownWritten))
	if clean := p.Sectors &^ l.dirty; clean != 0 {
		o.writes.move(c, t, clean, l.dirty == 0, l.partner(n).dirty == 0)
	}
	o.partial -= c.Weight * count(l.dirty&^l.valid)
	l.valid |= l.merge(p, 0) | l.merge(p, 1) | l.merge(p, 2) | l.merge(p, 3)
	l.dirty |= p.Sectors
	o.partial += c.Weight * count(l.dirty&^l.valid)
	l.group, l.step, l.written, l.ownWritten = c.group, c.step, l.written|p.Sectors, l.ownWritten|p.Sectors
}

// merge adds what p writes of sector s, and returns the sector's bit if that makes it whole.
func (l *line) merge(p *Piece, s int) uint8 {
	l.parts[s] |= p.Parts[s]
	return uint8((uint64(l.parts[s])+1)>>32) << s
}

// use records the use of line n.
func (s *stream) use(n uint64, distinct, byGroup int64) {
	if s.hi == 0 {
		s.lo = n
	}
	s.lo, s.hi = min(s.lo, n), max(s.hi, n+1)
	s.distinct += distinct
	s.byGroup += byGroup
}

// move records sectors that go to or from DRAM, which may take a visit to their line, and that may be the first to its pair.
func (s *stream) move(c *Client, t *Tally, sectors uint8, visit, opens bool) {
	s.sectors += c.Weight * count(sectors)
	t.DRAM += c.Weight * count(sectors)
	if visit {
		s.lines += c.Weight
	}
	if visit && opens {
		s.opened += c.Weight
	}
}
