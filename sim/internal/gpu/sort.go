package gpu

import "slices"

// Sort sorts the addresses of a request. Scattered ones defeat a processor's branch prediction,
// so where it has vector instructions, each goes straight to its rank.
func Sort(addrs []uint64) {
	if slices.IsSorted(addrs) {
		return
	}
	var keys, ranks [maxLanes]int32
	var differ uint64
	for i := range keys {
		keys[i] = 1<<31 - 1
	}
	for i, a := range addrs {
		keys[i%maxLanes], differ = int32(a&(1<<31-1)), differ|(a^addrs[0])
	}
	if differ>>31 != 0 || !rank(&keys, &ranks) {
		slices.Sort(addrs)
		return
	}
	var equal [maxLanes]uint8 // that have been placed, by rank
	upper := addrs[0] >> 31 << 31
	for i := range addrs {
		r := ranks[uint(i)%maxLanes] & (maxLanes - 1)
		addrs[int(r)+int(equal[r])] = upper | uint64(keys[uint(i)%maxLanes])
		equal[r]++
	}
}

func sorted(buf *[maxLanes]uint64, addrs []uint64) []uint64 {
	s := buf[:copy(buf[:], addrs)]
	Sort(s)
	return s
}
