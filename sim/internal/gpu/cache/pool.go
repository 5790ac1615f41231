package cache

// This file recycles the pages of L2's records and the tables of L1. Each is cleared when it is taken.

import (
	"math/bits"
	"sync"
)

// A Pool keeps the memory of a model for the next, which spares the collector most of a launch's garbage.
// The zero Pool is ready to use.
type Pool struct {
	pages, l1s sync.Pool
	tables     [16]sync.Pool // by the logarithm of their sets
}

func (p *Pool) page() *[pageLines]line {
	page, ok := p.pages.Get().(*[pageLines]line)
	if !ok {
		return new([pageLines]line)
	}
	clear(page[:])
	return page
}

func (p *Pool) l1() *l1Cache {
	c, ok := p.l1s.Get().(*l1Cache)
	if !ok {
		return new(l1Cache)
	}
	*c = l1Cache{pending: c.pending[:0]}
	return c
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
	for _, c := range m.l1s {
		if c != nil {
			m.pool.putTable(c.sets)
			m.pool.l1s.Put(c)
		}
	}
	for _, o := range m.used {
		for _, page := range o.pages {
			if page != nil {
				m.pool.pages.Put(page)
			}
		}
		o.pages = nil
	}
	m.l1s = nil
}
