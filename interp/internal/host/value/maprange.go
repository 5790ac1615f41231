package value

// This file ranges over maps in an order that is the same on every run. Go allows any order. A range sorts the keys
// when it starts, and looks each one up when its turn comes, so it skips an entry that has been deleted since.

import (
	"cmp"
	"reflect"
	"slices"
	"weak"
)

// A MapRange starts the ranges over maps at one place in the code. The zero MapRange is ready for use.
// It and its iterators need the lock on all maps.
//
// Sorting at each start would make quadratic work of taking any one key from a large map, again and again.
// So it keeps the keys of such a map until some range reaches their end, and a later range begins with them.
type MapRange struct {
	of   weak.Pointer[byte]
	keys []Entry
}

// largeMap is the size above which a MapRange keeps keys.
const largeMap = 64

// A MapIter is a range over a map, in the order in which package fmt prints one.
type MapIter struct {
	origin  *MapRange
	m       Value
	entries []Entry // with an Elem only if the key is not equal to itself, and so cannot be looked up
	next    int
	stale   bool // the map may have had other keys when the range began
}

// Start begins a range over the map m.
func (w *MapRange) Start(m Value) *MapIter {
	if m.Len() > largeMap && w.of.Value() == (*byte)(m.UnsafePointer()) {
		for len(w.keys) > 0 && !m.MapIndex(m.key(w.keys[0])).IsValid() {
			w.keys = w.keys[1:]
		}
		if len(w.keys) > 0 {
			return &MapIter{origin: w, m: m, entries: w.keys, stale: true}
		}
	}
	entries := m.sortedKeys()
	*w = MapRange{}
	if len(entries) > largeMap && !slices.ContainsFunc(entries, func(e Entry) bool { return e.Elem.IsValid() }) {
		*w = MapRange{weak.Make((*byte)(m.UnsafePointer())), entries}
	}
	return &MapIter{origin: w, m: m, entries: entries}
}

// Next returns the next entry that is still in the map, as values of the map's own reflect types.
func (w *MapIter) Next() (key, elem reflect.Value, ok bool) {
	for ; w.next < len(w.entries) && w.m.Len() > 0; w.next++ {
		e := w.entries[w.next]
		key = w.m.key(e)
		if e.Elem.IsValid() {
			elem = At(w.m.Type().Elem(), e.Elem.Addr())
		} else {
			elem = w.m.MapIndex(key)
		}
		if elem.IsValid() {
			w.next++
			return key, elem, true
		}
	}
	*w.origin = MapRange{}
	if !w.stale {
		return key, elem, false
	}
	// Go on with the keys that the kept ones lacked.
	seen := make(map[any]bool, len(w.entries))
	for _, e := range w.entries {
		seen[w.m.key(e).Interface()] = true
	}
	w.entries = slices.DeleteFunc(w.m.sortedKeys(), func(e Entry) bool { return seen[w.m.key(e).Interface()] })
	w.next, w.stale = 0, false
	return w.Next()
}

// key returns the key of an entry as the map v takes it.
func (v Value) key(e Entry) reflect.Value {
	if r := v.Type().Key(); r != e.Key.Type() {
		return At(r, e.Key.Addr())
	}
	return e.Key.Value
}

// sortedKeys returns the entries of a map as a MapIter holds them.
func (v Value) sortedKeys() []Entry {
	r, n := v.Type().Key(), v.Len()
	keys, entries := reflect.MakeSlice(reflect.SliceOf(r), n, n), make([]Entry, 0, n)
	for it := v.MapRange(); it.Next(); {
		key := keys.Index(len(entries))
		key.SetIterKey(it)
		e := Entry{Key: v.mapKey(key)}
		if !key.CanInt() && !key.Equal(key) {
			e.Elem = v.mapElem(it.Value())
		}
		entries = append(entries, e)
	}
	if n > 0 && entries[0].Key.CanInt() {
		return sortedBy(entries, reflect.Value.Int)
	}
	if r.Kind() == reflect.String {
		return sortedBy(entries, reflect.Value.String)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return compare(a.Key, b.Key) })
	return entries
}

// sortedBy sorts by the commonest kinds of key, with no reflection in a comparison.
func sortedBy[K cmp.Ordered](entries []Entry, plain func(reflect.Value) K) []Entry {
	type place struct {
		key   K
		index int
	}
	order := make([]place, len(entries))
	for i, e := range entries {
		order[i] = place{plain(e.Key.Value), i}
	}
	slices.SortFunc(order, func(a, b place) int { return cmp.Compare(a.key, b.key) })
	sorted := make([]Entry, len(entries))
	for i, p := range order {
		sorted[i] = entries[p.index]
	}
	return sorted
}
