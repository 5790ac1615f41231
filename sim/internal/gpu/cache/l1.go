package cache

const (
	ways = 4

	// inFlight is how many successive loads a sub-group issues back to back, so that nothing comes between them.
	inFlight = 8

	// A unit's table starts small, since most launches are, and grows until it has twice the entries that L1 has lines.
	firstSets = 16
	mostSets  = 1 << 14
)

// A unit is one compute unit's L1. Its table only finds lines: the clock says whether they are still there.
type unit struct {
	sets     table
	clock    uint32
	arrivals []arrival
}

type entry struct {
	tag        uint64 // the hash of the object and line; 0 if there is none
	born       uint32 // on the unit's clock
	group      uint32 // that last used it
	wave, step uint32 // at which it was last filled
	sectors    uint8
	level      Level // from which that came
}

// load serves sectors of line n through L1.
func (m *Model) load(c *Client, t *Tally, o *object, l *line, n uint64, sectors uint8) Level {
	if len(c.unit.arrivals) > 0 {
		m.settle(c.unit)
	}
	e, level := m.lookUp(c, o.index<<40|n)
	if missed := sectors &^ e.sectors; missed != 0 {
		level = max(level, m.read(c, t, o, l, n, missed))
		e.sectors, e.wave, e.step, e.level = e.sectors|missed, c.wave, c.step, level
	}
	return level
}

// seek returns the tag of a line, and its entry or else the one that should make way for it.
func (m *Model) seek(u *unit, name uint64) (e *entry, tag uint64) {
	if n := uint64(len(u.sets)); n == 0 || uint64(u.clock) > n && n*ways < 2*m.l1Lines && n < mostSets {
		u.grow(m.pool)
	}
	tag = hash(name) | 1
	return u.find(tag), tag
}

// lookUp returns the entry of a line, which is empty if L1 does not have it,
// and the level from which its sectors are still on their way.
func (m *Model) lookUp(c *Client, name uint64) (*entry, Level) {
	u := c.unit
	e, tag := m.seek(u, name)
	if e.tag == tag {
		age, life := uint64(u.clock-e.born), lifetime(tag, m.l1Lines)
		level := L1
		switch {
		case e.step == c.step && e.wave == c.wave:
			age, level = 0, e.level
		case e.group == c.group && c.step-e.step < inFlight:
			age = 0
		case e.group == c.group:
			age *= uint64(m.perUnit)
		}
		if age < life {
			if e.group = c.group; 2*age > life { // a line in use keeps its place, and others leave sooner for it
				u.clock++
				e.born = u.clock
			}
			return e, level
		}
	}
	u.clock++
	*e = entry{tag: tag, born: u.clock, group: c.group}
	return e, L1
}

func (m *Model) wave(group uint32) uint32 { return (group-1)/uint32(m.resident) + 1 }

// find returns the entry with a tag, or else the one that should make way for it.
func (u *unit) find(tag uint64) *entry {
	set := &u.sets[tag>>40&uint64(len(u.sets)-1)]
	oldest := &set[0]
	for i := range set {
		if e := &set[i]; e.tag == tag {
			return e
		} else if u.clock-e.born > u.clock-oldest.born {
			oldest = e
		}
	}
	return oldest
}

func (u *unit) grow(pool *Pool) {
	old := u.sets
	u.sets = pool.table(max(firstSets, 2*len(old)))
	for i := range old {
		for j := range old[i] {
			if e := &old[i][j]; e.tag != 0 {
				*u.find(e.tag) = *e
			}
		}
	}
	pool.putTable(old)
}
