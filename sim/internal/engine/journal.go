package engine

// This file lets a launch be taken back. Before a page of global memory is first written, a journal keeps a copy of it.
// To undo, it copies back only the bytes that were written. In a speculative run the caller knows which those are;
// a journal that records keeps the set itself.

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/memory"
)

const pageBytes = 1 << 14

type page [pageBytes]byte

// A Pool keeps the memory of journals from one launch to the next. The zero Pool is ready to use.
type Pool struct{ pages sync.Pool }

// A Journal keeps the old contents of each page of global memory that a launch writes.
// Several machines of one launch may share it, each on a goroutine of its own.
type Journal struct {
	pool    *Pool
	objects []*Object
	pages   [][]saved      // by object; nil for one that is not global
	unsaved []atomic.Int64 // how many of each object's pages have no copy yet

	// After Record.
	machine  *Machine
	written  []memory.Set                       // bytes, by object
	pointers map[*unsafe.Pointer]unsafe.Pointer // the old ones, which the pages would not keep alive
}

type saved struct {
	once sync.Once
	old  atomic.Pointer[page]
}

// NewJournal returns an empty journal for the launch that m is about to run.
func NewJournal(m *Machine, pool *Pool) *Journal {
	j := &Journal{pool: pool, objects: m.Objects, unsaved: make([]atomic.Int64, len(m.Objects))}
	for i, o := range m.Objects {
		j.pages = append(j.pages, newPages(o))
		j.unsaved[i].Store(int64(len(j.pages[i])))
	}
	return j
}

func newPages(o *Object) []saved {
	if o.Space != ir.Global {
		return nil
	}
	return make([]saved, (o.Size+pageBytes-1)/pageBytes)
}

// Speculate makes the run of m one that j can take back. It must be called before Run, and only if [Machine.Simple].
//
// A speculative run leaves [Access.Effects] unset.
// It is abandoned where it would load or store a pointer in global memory.
func (m *Machine) Speculate(j *Journal) { m.journal, m.speculative = j, true }

// Record has j keep all that m overwrites, for [Journal.UndoAll]. It must be called before Run; with nil, it ends that.
func (m *Machine) Record(j *Journal) {
	m.journal = j
	if j != nil {
		j.machine, j.pointers = m, make(map[*unsafe.Pointer]unsafe.Pointer)
	}
}

// recordAccess records which bytes of global memory an access is about to overwrite.
func (j *Journal) recordAccess(a *Access) {
	j.objects = j.machine.Objects // which grow as pointers are loaded
	for len(j.pages) < len(j.objects) {
		j.pages = append(j.pages, newPages(j.objects[len(j.pages)]))
	}
	j.written = slices.Grow(j.written, len(j.objects)-len(j.written))[:len(j.objects)]
	elem, _ := a.Instr.Accessed()
	for lane := range a.Lanes.All {
		p := a.Pointer(lane)
		o := j.objects[p.Object()]
		if o.Space != ir.Global {
			continue
		}
		j.save(o, p.Offset(), p.Offset()+a.Width)
		j.written[o.Index].Put(p.Offset(), p.Offset()+a.Width, true)
		if elem == ir.Ptr {
			at := (*unsafe.Pointer)(unsafe.Add(o.base, p.Offset()))
			if _, ok := j.pointers[at]; !ok {
				j.pointers[at] = *at
			}
		}
	}
}

// UndoAll puts back all that a machine has written since [Machine.Record].
func (j *Journal) UndoAll() {
	for at, old := range j.pointers {
		*at = old // in a way that the collector sees
	}
	for object := range j.written {
		for lo, hi := range j.written[object].Runs(0, j.objects[object].Size) {
			j.Undo(object, lo, hi)
		}
	}
}

// memory returns the part of an object that page n holds.
func (o *Object) memory(n int64) []byte {
	return unsafe.Slice((*byte)(o.base), o.Size)[n*pageBytes : min(o.Size, (n+1)*pageBytes)]
}

// saveAccess saves what an access is about to overwrite.
func (j *Journal) saveAccess(a *Access) {
	switch o := a.Object; {
	case j.machine != nil:
		j.recordAccess(a)
	case o != nil && j.unsaved[o.Index].Load() == 0:
	case o != nil && (a.Hi-a.Lo)/pageBytes < int64(a.Lanes.Count()): // there are fewer pages to look at than lanes
		j.save(o, a.Lo, a.Hi)
	default:
		for lane := range a.Lanes.All {
			p := a.Pointer(lane)
			j.save(j.objects[p.Object()], p.Offset(), p.Offset()+a.Width)
		}
	}
}

// save makes sure of a copy of each page that holds the bytes of o from lo up to hi.
func (j *Journal) save(o *Object, lo, hi int64) {
	pages := j.pages[o.Index]
	for n := lo / pageBytes; pages != nil && n*pageBytes < hi; n++ {
		if s := &pages[n]; s.old.Load() == nil {
			s.once.Do(func() {
				old, ok := j.pool.pages.Get().(*page)
				if !ok {
					old = new(page)
				}
				copy(old[:], o.memory(n))
				s.old.Store(old)
				if j.machine == nil {
					j.unsaved[o.Index].Add(-1)
				}
			})
		}
	}
}

// Undo puts back the bytes of an object from lo up to hi, when no machine is running.
// The rest of their pages is left alone, since another goroutine of the host may have stored there.
func (j *Journal) Undo(object int, lo, hi int64) {
	for n := lo / pageBytes; n*pageBytes < hi; n++ {
		if old, from := j.pages[object][n].old.Load(), max(0, lo-n*pageBytes); old != nil {
			copy(j.objects[object].memory(n)[from:], old[from:min(pageBytes, hi-n*pageBytes)])
		}
	}
}

// Close ends the journal.
func (j *Journal) Close() {
	for _, pages := range j.pages {
		for n := range pages {
			if old := pages[n].old.Load(); old != nil {
				j.pool.pages.Put(old)
			}
		}
	}
}
