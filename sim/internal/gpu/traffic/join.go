package traffic

// This file lets several machines count one launch, with the result that one would have had.

import (
	"cmp"
	"slices"

	"lanebook/sim/internal/gpu/cache"
	"lanebook/sim/internal/result"
)

// Fork returns a counter for a machine that runs some of the launch's groups, in ascending order.
// Its accesses reach the caches only through the logs that it hands over.
func (c *Counter) Fork() *Counter {
	f := newCounter(c.device, c.kernel, c.redundant)
	if c.caches != nil {
		f.UseCaches(c.caches)
		f.tallies = c.tallies
	}
	f.log = new(cache.Log)
	return f
}

// Logged returns the size of a fork's log.
func (c *Counter) Logged() int { return c.log.Size() }

// Swap gives a fork an empty log, and returns the one that it had.
func (c *Counter) Swap(empty *cache.Log) (full *cache.Log) {
	full, c.log = c.log, empty
	return full
}

// Replay sends a fork's log to the caches, and empties it. Logs must come in the order of their groups.
func (c *Counter) Replay(log *cache.Log) {
	if c.caches != nil {
		c.caches.Replay(log)
	}
}

// Join adds what a fork has counted.
func (c *Counter) Join(f *Counter) {
	c.fromHost += f.fromHost
	c.toHost += f.toHost
	c.most = max(c.most, f.most)
	if f.objects != nil {
		c.objects = f.objects
	}
	c.touches = append(c.touches, f.touches...)
	if c.crowded = c.crowded || f.crowded || len(c.touches) > maxTouches; c.crowded {
		c.touches = nil
	}
	slices.SortStableFunc(c.touches, func(a, b touch) int { return cmp.Compare(a.group, b.group) })
	for id, spaces := range f.sites {
		for space, site := range spaces {
			if own := &c.sites[id][space]; *own == nil {
				*own = site
			} else if site != nil {
				(*own).join(site)
			}
		}
	}
}

func (s *Site) join(other *Site) {
	addAccess(&s.Access, &other.Access)
	s.Executions += other.Executions
	s.Lines += other.Lines
	s.Cycles += other.Cycles
	s.IdealCycles += other.IdealCycles
	s.Waits[cache.Host] += other.Waits[cache.Host]
	if a, b := s.Example, other.Example; a != nil && (excess(b) > excess(a) || excess(b) == excess(a) && b.Group < a.Group) {
		s.Example, s.Merged = b, other.Merged
	}
}

func excess(r *result.Request) int { return r.Cost - r.Ideal }

func addAccess(a, b *result.Access) {
	a.Requests += b.Requests
	a.Bytes += b.Bytes
	a.Sectors += b.Sectors
	a.IdealSectors += b.IdealSectors
	a.Wavefronts += b.Wavefronts
	a.IdealWavefronts += b.IdealWavefronts
}
