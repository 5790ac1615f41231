package cache

// This file has short cuts for the two commonest cases, which must agree with the rules in l1.go and l2.go.

// An arrival is a run of lines that a unit took in, one after another, each when the launch first used it.
type arrival struct {
	first             uint64 // the object and line
	lines             uint32
	group, wave, step uint32
	sectors           uint8
}

// loadNew serves the pieces of a load for as long as they are alike, adjacent, and in lines that the launch has not used.
// It returns how many it has served, and how many requests they have ended.
//
// No L1 can have such a line, and most are never asked for again. So their entries are put off until the unit has to search.
func (m *Model) loadNew(c *Client, t *Tally, o *object, first uint64, pieces []Piece, lines []*line) (served int, requests int64) {
	start, sectors := first+pieces[0].Line, pieces[0].Sectors
	wide := m.widen[sectors]
	var opened int64
	for i, l := range lines {
		p, n := &pieces[i], start+uint64(i)
		if l.group != 0 || first+p.Line != n || p.Sectors != sectors {
			break
		}
		if other := l.partner(n); other.group != c.group || other.valid == 0 {
			opened++
		}
		if served++; p.Last {
			requests++
		}
		*l = line{born: m.clock + uint32(served), group: c.group, step: c.step, fetched: c.wave, valid: wide, read: sectors, ownRead: wide}
	}
	u, n := c.unit, c.Weight*int64(served)
	u.arrivals = append(u.arrivals, arrival{o.index<<40 | start, uint32(served), c.group, c.wave, c.step, sectors})
	m.clock += uint32(served)
	m.taken += uint64(served)
	t.ReadLines += n
	t.ReadSectors += n * count(sectors)
	t.DRAM += n * count(wide)
	o.allocated += n
	o.fresh += n * count(wide)
	o.reads.use(start, n*count(sectors), n*count(wide))
	o.reads.use(start+uint64(served)-1, 0, 0)
	o.reads.sectors += n * count(wide)
	o.reads.lines += n
	o.reads.opened += c.Weight * opened
	return served, requests
}

// settle enters a unit's arrivals in its table.
func (m *Model) settle(u *unit) {
	for _, a := range u.arrivals {
		for i := range uint64(a.lines) {
			e, tag := m.seek(u, a.first+i)
			u.clock++
			*e = entry{tag, u.clock, a.group, a.wave, a.step, a.sectors, DRAM}
		}
	}
	u.arrivals = u.arrivals[:0]
}

// repeats reports whether an atomic operation on sectors of l would leave it as it is, since the same access has made one.
func (m *Model) repeats(c *Client, l *line, sectors uint8) bool {
	return l.group == c.group && l.step == c.step && m.l2Lines > 1 &&
		sectors&^(l.valid&l.dirty&l.read&l.ownWritten)|m.widen[sectors]&^l.ownRead == 0
}
