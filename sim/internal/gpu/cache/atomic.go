package cache

// This file carries out atomic operations, which L2 does: each of its slices one sector at a time,
// and lanes that share an address in turn. It counts the turns of each slice, and of each sector that holds floats.

// chainBuckets is how many sectors are told apart. It is a prime, so that no stride meets in one.
const chainBuckets = 4093

// atomic reads and writes line n, and returns the level that it has to wait for.
func (m *Model) atomic(g *Group, t *Counts, o *object, l *line, n uint64, p *LineAccess, float bool) Level {
	level := L2
	switch {
	case m.NoFastPaths || !m.repeats(g, l, p.Sectors):
		level = m.fetch(g, t, o, l, n, p.Sectors)
		m.write(g, t, o, l, n, p)
	case l.fetched == g.wave:
		level = DRAM
	}
	t.send(p, g.weight)
	if !float && m.lineInOneSlice {
		m.queue(t, o, n*LineSectors, g.weight*int64(p.Depth[0]+p.Depth[1]+p.Depth[2]+p.Depth[3]))
		return level
	}
	for s, depth := range p.Depth {
		turns, sector := g.weight*int64(depth), n*LineSectors+uint64(s)
		m.queue(t, o, sector, turns)
		if float {
			m.chains[(sector+o.index*1021)%chainBuckets] += turns
		}
	}
	return level
}

// queue gives atomic operations to the slice of L2 that serves a sector.
func (m *Model) queue(t *Counts, o *object, sector uint64, turns int64) {
	recent := &o.queues[sector/LineSectors%uint64(len(o.queues))]
	if recent.sector != sector || recent.slice == nil {
		recent.sector, recent.slice = sector, m.slice(o, sector)
	}
	t.Atomics += turns
	*recent.slice += turns
}

// slice returns the count of the slice that serves a sector. Objects begin in different slices.
func (m *Model) slice(o *object, sector uint64) *int64 {
	d := m.device
	if m.slices == nil {
		m.slices, m.chains = make([]int64, d.L2Slices), make([]int64, chainBuckets)
	}
	return &m.slices[(sector*uint64(d.SectorSize)/uint64(d.L2Interleave)+o.index*31)%uint64(len(m.slices))]
}
