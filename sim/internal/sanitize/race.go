package sanitize

// This file looks for races.
//
// Plain accesses that race are harmless, and get a warning, if every write among them stores the same value and
// every read is ordered after some write of that value. So a write is judged against two eras: racing
// with this era's accesses is harmless if it changes nothing, and racing with the last era's never is.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/memory"
)

// race checks a touch against the history of its grain and adds it. It reports whether the launch goes on.
func (c *Checker) race(t *touch, s *shadow, grain int64) bool {
	g, at := t.state, s.cell(grain)
	now := record{g.start + uint32(t.lane), g.now, uint32(t.in.ID)}
	if s.local && !g.publishes && s.last(at) < g.met {
		s.forget(at)
	}
	switch {
	case at.time == 0 && (!t.use.Atomic() || !g.publishes):
		*at = cell{record: now, use: t.use, changed: t.use == memory.Write && t.changes}
		return true
	case at.time == now.time && at.item == now.item && !t.use.Atomic() && !at.use.Atomic():
		if t.use == memory.Write {
			*at = cell{now, t.use, at.changed || t.changes, at.crossed || t.changes}
		}
		return true
	case at.time != inCrowd:
		c.gather(s, at)
	}
	var rival record
	var racy bool
	crowd := s.crowds[at.item]
	crowd.last = g.now
	switch t.use {
	case memory.Read:
		rival, racy = c.read(t, crowd, now)
	case memory.Write:
		rival, racy = c.write(t, crowd, now)
	default:
		rival, racy = c.atomic(t, crowd, now)
	}
	if racy {
		c.machine.Stop(c.raced(t, rival))
	}
	return !racy
}

// gather moves a cell's history to a new crowd.
func (c *Checker) gather(s *shadow, at *cell) {
	index, crowd := s.newCrowd()
	switch {
	case at.time == 0:
	case at.use == memory.Read:
		crowd.reads = append(crowd.reads, at.record)
	case at.use == memory.Write:
		crowd.writes = append(crowd.writes, at.record)
	default:
		*crowd.atomicSet(at.use, c.sites[at.site]) = []record{at.record}
	}
	if at.changed {
		crowd.sources = append(crowd.sources, at.record)
	}
	if at.crossed {
		crowd.stale = append(crowd.stale, at.record)
	}
	*at = cell{record: record{item: index, time: inCrowd}}
}

func (c *crowd) atomicSet(use memory.Use, in *ir.Instr) *[]record {
	if c.atomics == nil {
		c.atomics = new(atomics)
	}
	if use.Writes() {
		return &c.atomics.writes[min(in.Scope, ir.Device)]
	}
	return &c.atomics.reads[min(in.Scope, ir.Device)]
}

// atomicRival returns an atomic access that races with a plain one.
func (c *crowd) atomicRival(t *touch) (record, bool) {
	a := c.atomics
	if a == nil {
		return record{}, false
	}
	for scope := range scopes {
		if !t.state.sawAll(t.lane, &a.channel) {
			if r, ok := t.state.unordered(a.writes[scope], t.lane); ok {
				return r, true
			}
		}
		if t.use.Writes() {
			if r, ok := t.state.unordered(a.reads[scope], t.lane); ok {
				return r, true
			}
		}
	}
	return record{}, false
}

func (c *Checker) read(t *touch, crowd *crowd, now record) (record, bool) {
	g := t.state
	if r, ok := crowd.atomicRival(t); ok {
		return r, true
	}
	if r, ok := g.unordered(crowd.writes, t.lane); ok {
		if len(crowd.sources) > 0 && !g.follows(crowd.sources, t.lane) {
			return r, true
		}
		c.warn(t, r)
	}
	crowd.reads = g.add(crowd.reads, now, t.lane)
	return record{}, false
}

func (c *Checker) write(t *touch, crowd *crowd, now record) (record, bool) {
	g := t.state
	if r, ok := crowd.atomicRival(t); ok {
		return r, true
	}
	rival, racy := g.unordered(crowd.writes, t.lane)
	if !racy {
		rival, racy = g.unordered(crowd.reads, t.lane)
	}
	if t.changes {
		if racy {
			return rival, true
		}
		crowd.stale = append(append(crowd.stale[:0], crowd.writes...), crowd.reads...)
		crowd.sources = append(crowd.sources[:0], now)
	} else if r, ok := g.unordered(crowd.stale, t.lane); ok {
		return r, true
	} else if n := len(crowd.sources); n > 0 && !g.ordered(crowd.sources[0], t.lane) && !g.ordered(crowd.sources[n-1], t.lane) {
		crowd.sources = appendRecord(crowd.sources, now, 1)
	}
	if a := crowd.atomics; a != nil {
		a.carried = nil // the value no longer comes from a release
	}
	if racy {
		c.warn(t, rival)
		crowd.writes = g.add(crowd.writes, now, t.lane)
	} else {
		crowd.reads, crowd.writes = crowd.reads[:0], append(crowd.writes[:0], now)
	}
	return record{}, false
}

func (c *Checker) atomic(t *touch, crowd *crowd, now record) (record, bool) {
	g, own := t.state, crowd.atomicSet(t.use, t.in)
	a := crowd.atomics
	if g.publishes && t.in.Op.Reads() {
		g.receive(t.lane, t.in, &a.channel)
	}
	if r, ok := g.unordered(crowd.writes, t.lane); ok {
		return r, true
	}
	if t.use.Writes() {
		if r, ok := g.unordered(crowd.reads, t.lane); ok {
			return r, true
		}
	}
	if t.changes { // the plain accesses so far saw another value
		crowd.stale = append(append(crowd.stale[:0], crowd.writes...), crowd.reads...)
	}
	// Atomics race with each other where either's scope leaves the other work-item out.
	for scope := range scopes {
		reach := min(scope, t.in.Scope)
		if !g.narrow || reach == ir.Device {
			continue
		}
		outside := func(r record) bool { return !g.ordered(r, t.lane) && g.distance(r.item, now.item) > reach }
		if i := slices.IndexFunc(a.writes[scope], outside); i >= 0 {
			return a.writes[scope][i], true
		}
		if t.use.Writes() {
			if i := slices.IndexFunc(a.reads[scope], outside); i >= 0 {
				return a.reads[scope][i], true
			}
		}
	}
	if g.narrow && g.publishes {
		// A later atomic cannot stand for an earlier one of another team: it may be within a scope that the other is not.
		*own = appendRecord(*own, now, -1)
	} else {
		*own = g.add(*own, now, t.lane)
	}
	if g.publishes && t.use.Writes() {
		g.send(t.lane, t.in, &a.channel)
		if t.in.Op.Reads() {
			g.receive(t.lane, t.in, &a.channel) // for sawAll
		}
	}
	return record{}, false
}

func (c *Checker) who(r record) string {
	return c.machine.Kernel.Shape.Who(int(r.item/c.groupSize), int(r.item%c.groupSize))
}

// warn reports a harmless race, once for each line that writes.
func (c *Checker) warn(t *touch, rival record) {
	write, other := t.in, c.sites[rival.site]
	writer, second := record{item: t.state.start + uint32(t.lane)}, rival
	if !t.use.Writes() {
		write, other, writer, second = other, write, second, writer
	}
	at := t.at
	c.machine.Warn(write, func() *diag.Diagnostic {
		return diag.Warnf(write.Pos, diag.SameValueRace, "%s writes %s, which %s %s at %s with nothing between; with this data the value is the same",
			c.who(writer), c.machine.Describe(at), c.who(second), useOf(other).Verb(), diag.Cite(other.Pos)).
			Help("it is harmless only if the values can never differ: otherwise put a barrier between the two, or use atomics")
	})
}

func (c *Checker) raced(t *touch, rival record) *diag.Diagnostic {
	other := c.sites[rival.site]
	distance := c.distance(rival.item, t.state.start+uint32(t.lane))
	who, how := c.who(rival), "with no barrier between"
	if distance == ir.Device {
		if how = "with nothing to order the two"; c.grouped {
			who += " of another work-group"
		}
	}
	if t.use.Atomic() && other.Op.IsAtomic() {
		how = "outside the scope of the operation"
	}
	verb := useOf(other).Verb()
	d := diag.Errorf(t.in.Pos, diag.Race, "%s, which %s %s at %s %s", c.deed(t).Text, who, verb, diag.Cite(other.Pos), how)
	t.in.Frame.Explain(d)
	if diag.Cite(other.Pos) != diag.Cite(t.in.Pos) {
		d.Note(other.Pos, "%s %s it here", c.who(rival), verb)
	}
	c.found = conflict{other, t.in, distance, c.machine.Objects[t.at.Object()]}
	return d.Help("%s", c.remedy())
}
