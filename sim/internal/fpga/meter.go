package fpga

// This file watches a launch: it counts iterations, and the words that each unit moves.

import (
	"slices"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/result"
)

// A Meter observes one launch of a design.
type Meter struct {
	engine.Idle
	*Design
	start device.Picoseconds

	tallies  []tally  // by sourceLoop.index
	heads    []*tally // by Block.Index: the loop that it begins
	latches  []*tally // and the one that it ends
	previous *ir.Block
	nest     *region // the outermost loop that a single task is in
	streams  []*stream
	byInstr  []*stream
	within   map[*region][]*stream
	ends     map[*ir.Instr]*pipeEnd
	upstream engine.Stamp // the heaviest user of DDR among the kernels that feed this one
	crowded  int64        // cycles spent waiting because of it
	promises *promiseChecker

	scale float64 // of the counts, where only a sample ran
}

// A tally counts the runs of a loop.
type tally struct {
	*sourceLoop
	unroll     int64
	phase      int64 // trips since it was entered
	trips      int64
	iterations int64 // of the hardware, in a single task
	runs       int64 // with at least one trip
	stalled    int64 // cycles spent waiting for pipes
}

// A stream is the traffic of the units that serve one access in the source, or several that were merged.
type stream struct {
	units  []*unit
	instrs []*ir.Instr
	recent [2]uint64 // the words that it touched last, plus one
	cache  []uint64
	bytes  int64
	words  int64 // that follow the one before, and so are part of a burst
	jumps  int64 // that do not
}

// NewMeter returns a meter for a launch that starts at the given time.
func (d *Design) NewMeter(start device.Picoseconds) *Meter {
	k := d.kernel
	m := &Meter{
		Design: d, start: start, scale: 1, tallies: make([]tally, len(k.Loops)), byInstr: make([]*stream, k.NumInstrs),
		heads: make([]*tally, len(k.Blocks)), latches: make([]*tally, len(k.Blocks)),
		within: make(map[*region][]*stream), ends: make(map[*ir.Instr]*pipeEnd), promises: d.newPromiseChecker(),
	}
	for i, l := range k.Loops {
		t := &m.tallies[i]
		if t.sourceLoop, t.unroll = d.loops[l], 1; len(t.regions) > 0 {
			t.unroll = t.regions[0].unroll * t.regions[0].scale
		}
		m.heads[l.Header().Index], m.latches[l.Latch().Index] = t, t
	}
	for _, u := range d.units {
		if u.memory.global() {
			m.connect(u)
		}
	}
	for _, n := range d.nodes {
		if n.live && (n.op.IsPipe()) && m.ends[n.src] == nil {
			m.ends[n.src] = &pipeEnd{node: n}
		}
	}
	return m
}

func (m *Meter) connect(u *unit) {
	var s *stream
	for _, a := range u.members {
		if s == nil {
			s = m.byInstr[a.instr.ID]
		}
	}
	if s == nil {
		s = new(stream)
		m.streams = append(m.streams, s)
		for r := u.home; r != nil; r = r.parent {
			m.within[r] = append(m.within[r], s)
		}
		if u.kind == result.LSUBurstCoalescedCached {
			s.cache = make([]uint64, max(1, 8*m.fabric.CacheBytes/m.device.DDRWidthBits))
		}
	}
	s.units = append(s.units, u)
	for _, a := range u.members {
		if m.byInstr[a.instr.ID] == nil {
			m.byInstr[a.instr.ID], s.instrs = s, append(s.instrs, a.instr)
		}
	}
}

// Enter implements [engine.Tracer].
func (m *Meter) Enter(_ *engine.Group, b *ir.Block, lanes engine.Mask) {
	if m.workItems() {
		if t := m.latches[b.Index]; t != nil {
			t.trips += int64(lanes.Count())
		}
		return
	}
	if t := m.heads[b.Index]; t != nil {
		entering := m.previous != t.Latch()
		if entering {
			t.phase = 0
		}
		if len(t.regions) > 0 {
			m.nest = t.regions[0].nest()
		}
		m.promises.begin(t.sourceLoop, entering)
	}
	if t := m.latches[b.Index]; t != nil {
		if t.phase == 0 {
			t.runs++
		}
		if t.phase%t.unroll == 0 {
			t.iterations++
		}
		t.phase, t.trips = t.phase+1, t.trips+1
	}
	m.previous = b
}

// Access implements [engine.Observer].
func (m *Meter) Access(g *engine.Group, a *engine.Access) {
	m.promises.access(g, a)
	s := m.byInstr[a.Instr.ID]
	if s == nil {
		return
	}
	elem, n := a.Instr.Accessed()
	size := uint64(m.device.DDRWidthBits / 8)
	for _, run := range a.Lanes {
		for lane := run.Lo; lane < run.Hi; lane++ {
			s.bytes += int64(n * elem.Size())
			s.touch(uint64(a.Pointer(lane).Address())/size + 1)
		}
	}
}

// touch records an access to a word of DDR. A unit merges those that come one after another.
func (s *stream) touch(word uint64) {
	last := s.recent[0]
	if word == last || word == s.recent[1] {
		return
	}
	s.recent = [2]uint64{word, last}
	if s.cache != nil {
		line := &s.cache[word%uint64(len(s.cache))]
		if *line == word {
			return
		}
		*line = word
	}
	if word == last+1 || word == last-1 {
		s.words++
	} else {
		s.jumps++
	}
}

// requests returns how often the stream's units were used.
func (s *stream) requests() int64 {
	widest := slices.MaxFunc(s.units, func(a, b *unit) int { return int(a.bytes - b.bytes) })
	return ceilDiv(s.bytes, widest.bytes)
}
