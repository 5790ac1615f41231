package cache

// This file models L2, a write-back cache that fills and writes single sectors.
//
// Every line that the launch uses has a record, in pages that belong to its object, and the record's age on
// L2's clock says whether the line is still there. A sector counts as written to DRAM when it becomes dirty.

import (
	"slices"
	"unsafe"

	"lanebook/sim/internal/prefetch"
)

const pageLines = 128

// An object is an allocation as L2 and DRAM see it.
type object struct {
	index         uint64
	pages         []*[pageLines]line
	reads, writes stream
	allocated     int64 // lines that L2 took in
	partial       int64 // dirty sectors whose other bytes must be fetched before they can be written back
	fromRow       int64 // sectors that a group was first in its row to read, and that a row above had

	// Sectors that have had atomic operations lately, and the counts of the slices that serve them.
	queues [32]struct {
		sector uint64
		slice  *int64
	}
}

// A line is L2's record of one.
type line struct {
	inserted    uint32 // on L2's clock
	group, step uint32 // of its last use; group is 0 if there was none
	fetched     uint32 // the wave in which it last was

	// Sets of sectors.
	valid, dirty        uint8
	read, written       uint8 // by any group
	ownRead, ownWritten uint8 // by the last

	mask [LineSectors]uint32 // what has been written of each sector that is not valid
}

func (m *Model) object(index int) *object {
	for index >= len(m.objects) {
		m.objects = append(m.objects, nil)
	}
	if m.objects[index] == nil {
		m.objects[index] = &object{index: uint64(index)}
		m.used = append(m.used, m.objects[index])
	}
	return m.objects[index]
}

// page returns page i of the object's lines.
func (o *object) page(pool *Pool, i uint64) *[pageLines]line {
	if i >= uint64(len(o.pages)) {
		o.pages = slices.Grow(o.pages, int(i)+1-len(o.pages))[:i+1]
	}
	if o.pages[i] == nil {
		o.pages[i] = pool.page()
	}
	return o.pages[i]
}

const recordSize = int(unsafe.Sizeof(line{}))

// prefetch asks the host for l, which is line n, and for its partner.
func (l *line) prefetch(n uint64) {
	pair := unsafe.Add(unsafe.Pointer(l), -recordSize*int(n&1))
	prefetch.Lines(pair, unsafe.Add(pair, 2*recordSize-1))
}

// partner returns the other line of the pair of l, which is line n. A page holds whole pairs.
func (l *line) partner(n uint64) *line {
	return (*line)(unsafe.Add(unsafe.Pointer(l), recordSize*(1-2*int(n&1))))
}

// allocate makes room in L2 for l, which is line n.
func (m *Model) allocate(g *Group, o *object, l *line, n uint64) {
	if l.group != 0 {
		m.revisit(g, o, l, n)
		return
	}
	o.allocated += g.weight
	m.taken++
	m.clock++
	l.inserted = m.clock
}

// revisit is allocate for a line that has been used. It empties the line if that has been evicted since.
func (m *Model) revisit(g *Group, o *object, l *line, n uint64) {
	age, life := uint64(m.clock-l.inserted), m.l2.lifetime(hash(n))
	switch {
	case l.group == g.id && l.step == g.step:
		age = 0
	case l.group == g.id:
		// Meanwhile the whole wave has taken in lines, at the rate seen so far.
		age = uint64(scale(int64(g.step-l.step)*int64(m.resident), int64(m.taken), int64(max(m.steps, 1))))
	case age >= life && m.wave(l.group) == g.wave && max(l.step, g.step)-min(l.step, g.step) <= m.waveSkew:
		age = life - min(life, 1)
	}
	if age >= life {
		l.valid, l.dirty, l.fetched, l.mask = 0, 0, 0, [LineSectors]uint32{}
		o.allocated += g.weight
		if l.group != g.id {
			m.taken++
		}
	}
	if 2*age >= life {
		m.clock++
		l.inserted = m.clock
	}
	if l.group != g.id {
		l.ownRead, l.ownWritten = 0, 0
	}
}

// read serves sectors that L1 asks for.
func (m *Model) read(g *Group, t *Counts, o *object, l *line, n uint64, sectors uint8) Level {
	t.ReadLines += g.weight
	t.ReadSectors += g.scaled(sectors)
	return m.fetch(g, t, o, l, n, sectors)
}

// fetch makes sectors valid in L2, and returns the level that g has to wait for.
func (m *Model) fetch(g *Group, t *Counts, o *object, l *line, n uint64, sectors uint8) Level {
	m.allocate(g, o, l, n)
	wide := m.widen[sectors]
	first := g.scaled(wide &^ l.ownRead)
	o.reads.use(n, g.scaled(sectors&^l.read), first)
	level := L2
	if sectors&^l.valid != 0 {
		missed, other := wide&^l.valid, l.partner(n)
		o.reads.move(g, t, missed, true, other.group != g.id || other.valid == 0)
		o.partial -= g.scaled(missed & l.dirty)
		o.reads.evicted += g.scaled(missed & m.widen[l.read])
		l.valid |= missed
		l.fetched, level = g.wave, DRAM
	} else {
		if l.fetched == g.wave && l.step >= g.step { // the line is still on its way
			level = DRAM
			if l.group > g.id && l.step > g.step {
				t.Overtaken += g.scaled(sectors)
			}
		}
		distance := int(g.id) - int(l.group)
		if m.row == 0 && distance > m.resident {
			o.reads.distant += first
		}
		if m.row > 0 && distance > m.row/2 {
			o.fromRow += first
		}
	}
	l.group, l.step = g.id, g.step
	l.read |= sectors
	l.ownRead |= wide
	return level
}

// write makes sectors dirty in L2, and valid once all of their bytes have been written.
func (m *Model) write(g *Group, t *Counts, o *object, l *line, n uint64, p *LineAccess) {
	m.allocate(g, o, l, n)
	o.writes.use(n, g.scaled(p.Sectors&^l.written), g.scaled(p.Sectors&^l.ownWritten))
	if clean := p.Sectors &^ l.dirty; clean != 0 {
		o.writes.move(g, t, clean, l.dirty == 0, l.partner(n).dirty == 0)
	}
	o.partial -= g.scaled(l.dirty &^ l.valid)
	l.valid |= l.merge(p, 0) | l.merge(p, 1) | l.merge(p, 2) | l.merge(p, 3)
	l.dirty |= p.Sectors
	o.partial += g.scaled(l.dirty &^ l.valid)
	l.group, l.step = g.id, g.step
	l.written |= p.Sectors
	l.ownWritten |= p.Sectors
}

// merge adds what p writes of sector s, and returns the sector's bit if that makes it whole.
func (l *line) merge(p *LineAccess, s int) uint8 {
	l.mask[s] |= p.Mask[s]
	return uint8((uint64(l.mask[s])+1)>>32) << s
}
