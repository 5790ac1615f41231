package runtime

// This file holds the origin of each byte that an audit follows, as sorted intervals within pages of the address space.

import (
	"iter"
	"slices"
	"sort"
	"unsafe"

	"lanebook/internal/diag"
)

// A Source is what gave some bytes their value. Copies make nothing: they pass an origin on.
type Source uint8

// The makers.
const (
	Host Source = iota // or anything from before the audit
	Input
	Fill
	Kernel
)

// An Origin says where some bytes came from.
type Origin struct {
	Source Source
	Pos    diag.Pos   // of the command or the host's store, if it is known
	Input  int        // which one
	Moved  uintptr    // for an input: how far its bytes now are from their own place, modulo the address space
	Peek   *diag.Note // the host's first read of bytes that reveal an input, if that came before
}

// revealsInput reports whether the host could learn about the inputs by reading such bytes.
func (o Origin) revealsInput() bool { return o.Source == Input || o.Source == Kernel }

// originPage bounds the cost of an insertion, however scattered a kernel's stores are.
const originPage = 1 << 14

// origins maps each page to its intervals. Bytes that it lacks have the zero Origin.
type origins map[uintptr][]interval

// An interval is the bytes from lo up to hi, within one page.
type interval struct {
	lo, hi uintptr
	origin *Origin
	pin    unsafe.Pointer // keeps the addresses from being used again
}

// overlap returns the indices of the intervals that hold any byte from lo up to hi.
func overlap(page []interval, lo, hi uintptr) (i, j int) {
	i = sort.Search(len(page), func(i int) bool { return page[i].hi > lo })
	return i, i + sort.Search(len(page)-i, func(j int) bool { return page[i+j].lo >= hi })
}

// byPage yields the bounds of the part of the n bytes at p that lies in each page.
func byPage(p unsafe.Pointer, n int64) iter.Seq2[uintptr, uintptr] {
	return func(yield func(lo, hi uintptr) bool) {
		for lo, end := uintptr(p), uintptr(p)+uintptr(n); lo < end; {
			hi := min(end, (lo/originPage+1)*originPage)
			if !yield(lo, hi) {
				return
			}
			lo = hi
		}
	}
}

// set gives the n bytes at p an origin.
func (m origins) set(p unsafe.Pointer, n int64, o Origin) {
	for lo, hi := range byPage(p, n) {
		page := m[lo/originPage]
		i, j := overlap(page, lo, hi)
		with := []interval{{lo, hi, &o, p}}
		if i < j && page[i].lo < lo {
			before := page[i]
			before.hi = lo
			with = slices.Insert(with, 0, before)
		}
		if i < j && page[j-1].hi > hi {
			after := page[j-1]
			after.lo = hi
			with = append(with, after)
		}
		m[lo/originPage] = slices.Replace(page, i, j, with...)
	}
}

// within yields the intervals that hold any of the n bytes at p, cut to those.
func (m origins) within(p unsafe.Pointer, n int64) iter.Seq[interval] {
	return func(yield func(interval) bool) {
		for lo, hi := range byPage(p, n) {
			page := m[lo/originPage]
			i, j := overlap(page, lo, hi)
			for _, s := range page[i:j] {
				s.lo, s.hi = max(s.lo, lo), min(s.hi, hi)
				if !yield(s) {
					return
				}
			}
		}
	}
}

// any reports whether ok holds for one of the known origins of the n bytes at p.
func (m origins) any(p unsafe.Pointer, n int64, ok func(Origin) bool) bool {
	for s := range m.within(p, n) {
		if ok(*s.origin) {
			return true
		}
	}
	return false
}

// copy gives the n bytes at dst the origins of those at src, or the given one where those have none.
func (m origins) copy(dst, src unsafe.Pointer, n int64, otherwise Origin) {
	known := slices.Collect(m.within(src, n))
	m.set(dst, n, otherwise)
	for _, s := range known {
		o := *s.origin
		o.Moved += uintptr(dst) - uintptr(src)
		m.set(unsafe.Add(dst, s.lo-uintptr(src)), int64(s.hi-s.lo), o)
	}
}
