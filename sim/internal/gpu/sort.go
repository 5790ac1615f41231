package gpu

// This file sorts up to 32 addresses without branches, by counting for each how many are less.

import (
	"math/bits"
	"slices"
)

// Sort sorts the addresses of a request. Scattered ones defeat a processor's branch prediction,
// so where it has vector instructions, each goes straight to its rank.
func Sort(addrs []uint64) {
	if slices.IsSorted(addrs) {
		return
	}
	// A key is the bits in which the addresses differ, and then the index, so that no two are equal.
	var differ uint64
	for _, a := range addrs {
		differ |= a ^ addrs[0]
	}
	const indexBits, keyBits = 5, 31
	low := bits.TrailingZeros64(differ) & 63
	var keys, ranks [maxLanes]int32
	var old [maxLanes]uint64
	for i, a := range old[:copy(old[:], addrs)] {
		keys[i] = int32((a&differ)>>low<<indexBits) | int32(i)
	}
	for i := len(addrs); i < maxLanes; i++ {
		keys[i] = 1<<keyBits - 1
	}
	if differ>>low>>(keyBits-indexBits) != 0 || !rank(&keys, &ranks) {
		slices.Sort(addrs)
		return
	}
	for i, a := range old[:len(addrs)] {
		addrs[ranks[i]] = a
	}
}

func sorted(buf *[maxLanes]uint64, addrs []uint64) []uint64 {
	s := buf[:copy(buf[:], addrs)]
	Sort(s)
	return s
}
