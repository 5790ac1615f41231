package cache

import (
	"math/bits"
	"sync"
)

// A Pool keeps the memory of a model for the next, which spares the collector most of a launch's garbage.
// The zero Pool is ready to use.
type Pool struct {
	pages, units sync.Pool
	tables       [16]sync.Pool // by the logarithm of their sets
}

type table = [][ways]entry

func (p *Pool) page() *[pageLines]line {
	page, ok := p.pages.Get().(*[pageLines]line)
	if !ok {
		return new([pageLines]line)
	}
	clear(page[:])
	return page
}

func (p *Pool) unit() *unit {
	u, ok := p.units.Get().(*unit)
	if !ok {
		return new(unit)
	}
	*u = unit{arrivals: u.arrivals[:0]}
	return u
}

func (p *Pool) table(sets int) table {
	t, ok := p.tables[bits.Len(uint(sets))].Get().(*table)
	if !ok {
		return make(table, sets)
	}
	clear(*t)
	return *t
}

func (p *Pool) putTable(t table) {
	if t != nil {
		p.tables[bits.Len(uint(len(t)))].Put(&t)
	}
}

// Close gives the model's memory back to its pool. Only [Model.Totals] may be called afterwards.
func (m *Model) Close() {
	for _, u := range m.units {
		if u != nil {
			m.pool.putTable(u.sets)
			m.pool.units.Put(u)
		}
	}
	for _, o := range m.objects {
		if o == nil {
			continue
		}
		for _, page := range o.pages {
			if page != nil {
				m.pool.pages.Put(page)
			}
		}
		o.pages = nil
	}
	m.units = nil
}
