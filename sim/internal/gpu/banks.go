package gpu

// This file counts bank conflicts.
//
// Successive words of local memory lie in successive banks, and a bank serves one word in a cycle, to all the lanes
// that want it. So a request takes as many cycles, or wavefronts, as it has distinct words in its fullest bank.

import (
	"math/bits"
	"slices"

	"lanebook/sim/internal/device"
)

// Wavefronts returns the cycles for which a request keeps local memory busy,
// and what it would take without bank conflicts. The active lanes ascend,
// and lanes[i] moves width bytes at addrs[i].
//
// The banks serve as many lanes in a pass as they have bytes for: with 32 banks
// of 4 bytes, a whole sub-group up to width 4, halves at 8 and quarters at 16.
// A load serves twice as many when its lanes go in pairs.
func (r *Rules) Wavefronts(lanes []uint8, addrs []uint64, width int, store bool) (wavefronts, ideal int) {
	if len(addrs) == 0 || width <= 0 {
		return 0, 0
	}
	if r.OnePass(width) {
		return r.pass(addrs, uint64(width))
	}
	passShift := r.passShift(width)
	if !store && (paired(lanes, addrs, 1) || paired(lanes, addrs, 2)) {
		passShift++
	}
	for i := 0; i < len(lanes); {
		j := i + 1
		for j < len(lanes) && lanes[j]>>passShift == lanes[i]>>passShift {
			j++
		}
		n, least := r.pass(addrs[i:j], uint64(width))
		wavefronts += n
		ideal += least
		i = j
	}
	return wavefronts, ideal
}

// passShift returns the logarithm of the lanes that the banks serve at once, if each moves width bytes.
func (r *Rules) passShift(width int) int {
	slot := max(bits.Len(uint(width-1)), int(r.wordShift)) // log2 of the bytes that a lane takes
	return max(bits.TrailingZeros8(r.banks)+int(r.wordShift)-slot, 0)
}

// OnePass reports whether the banks serve a whole sub-group at once, if each lane moves width bytes.
func (r *Rules) OnePass(width int) bool { return 1<<r.passShift(width) >= maxLanes }

// pass returns the most distinct words that addrs have in one bank, and what that would be if they were spread evenly.
func (r *Rules) pass(addrs []uint64, w uint64) (wavefronts, ideal int) {
	shift, banks := r.wordShift&63, uint64(r.banks)
	lo, hi := addrs[0], addrs[0]
	for _, a := range addrs[1:] {
		lo, hi = min(lo, a), max(hi, a)
	}
	if (hi+w-1)>>shift-lo>>shift < banks {
		return 1, 1 // words so near each other cannot share a bank
	}
	if !slices.IsSorted(addrs) {
		var buf [maxLanes]uint64
		addrs = sorted(&buf, addrs)
	}
	var depth [device.MaxBanks]int32
	var deepest int32
	var words, next uint64
	for _, a := range addrs {
		last := (a + w - 1) >> shift
		for next = max(next, a>>shift); next <= last; next++ {
			bank := next & (banks - 1) % device.MaxBanks
			depth[bank]++
			deepest = max(deepest, depth[bank])
			words++
		}
	}
	return int(deepest), int((words-1)>>bits.TrailingZeros64(banks)) + 1
}

// paired reports whether each active lane's partner, lane^xor, is off or has the same address. xor is 1 or 2.
func paired(lanes []uint8, addrs []uint64, xor uint8) bool {
	for i, lane := range lanes {
		for j := i + 1; j < len(lanes) && j <= i+int(xor); j++ {
			if lanes[j] == lane^xor && addrs[j] != addrs[i] {
				return false
			}
		}
	}
	return true
}

// AtomicWavefronts returns the most lanes that have their address in one bank.
// At an atomic operation they take turns, even if it is the same word.
func (r *Rules) AtomicWavefronts(addrs []uint64) int {
	var depth [device.MaxBanks]uint8
	for _, a := range addrs {
		depth[a>>(r.wordShift&63)&uint64(r.banks-1)%device.MaxBanks]++
	}
	return int(slices.Max(depth[:]))
}
