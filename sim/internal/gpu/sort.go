package gpu

import "slices"

// Sort sorts the addresses of a request. Scattered ones defeat a processor's branch prediction,
// so they go through Batcher's merge exchange (Knuth, algorithm 5.2.2M), which has no branch that depends on them.
func (r *Rules) Sort(addrs []uint64) {
	if len(addrs) < maxLanes/2 {
		slices.Sort(addrs)
		return
	}
	if slices.IsSorted(addrs) {
		return
	}
	var a [maxLanes]uint64
	for i := copy(a[:], addrs); i < maxLanes; i++ {
		a[i] = ^uint64(0)
	}
	for _, pair := range r.network {
		i, j := pair[0]%maxLanes, pair[1]%maxLanes
		a[i], a[j] = min(a[i], a[j]), max(a[i], a[j])
	}
	copy(addrs, a[:])
}

// sortingNetwork returns the pairs of places that Sort puts in order, one after another.
func sortingNetwork() (pairs [][2]uint8) {
	for p := uint8(maxLanes / 2); p > 0; p /= 2 {
		for q, r, d := uint8(maxLanes/2), uint8(0), p; d > 0; q, r, d = q/2, p, q-p {
			for i := range maxLanes - d {
				if i&p == r {
					pairs = append(pairs, [2]uint8{i, i + d})
				}
			}
		}
	}
	return pairs
}

func (r *Rules) sorted(buf *[maxLanes]uint64, addrs []uint64) []uint64 {
	s := buf[:copy(buf[:], addrs)]
	r.Sort(s)
	return s
}
