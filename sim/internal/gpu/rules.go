// Package gpu models a GPU.
//
// The rules for one sub-group's access run for every access of every kernel,
// so they allocate nothing, and sort only addresses that do not already ascend.
package gpu

import (
	"math/bits"
	"slices"

	"lanebook/sim/internal/device"
)

const maxLanes = device.MaxSubGroupSize

// Rules says what a sub-group's access costs on one device.
type Rules struct {
	sectorShift, wordShift uint8
	banks                  uint8
}

// NewRules returns the rules of a valid GPU.
func NewRules(d *device.Device) *Rules {
	return &Rules{
		sectorShift: uint8(bits.TrailingZeros(uint(d.SectorSize))),
		wordShift:   uint8(bits.TrailingZeros(uint(d.BankWidth))),
		banks:       uint8(d.LocalMemBanks),
	}
}

// Sectors returns the distinct sectors of global memory that a request touches,
// and the fewest that could hold its distinct bytes. Each active lane
// moves width bytes at its address; there are at most 32.
func (r *Rules) Sectors(addrs []uint64, width int) (sectors, ideal int) {
	if len(addrs) == 0 || width <= 0 {
		return 0, 0
	}
	w, shift := uint64(width), r.sectorShift&63
	if consecutive(addrs, w) {
		return r.SpanSectors(addrs[0], len(addrs)*width)
	}
	if !slices.IsSorted(addrs) {
		var buf [maxLanes]uint64
		addrs = sorted(&buf, addrs)
	}
	// end and next are the first byte and sector that no earlier lane has reached.
	var count, bytes, end, next uint64
	for _, a := range addrs {
		bytes += a + w - max(a, end)
		end = a + w
		after := (end-1)>>shift + 1
		count += after - max(a>>shift, next)
		next = after
	}
	return int(count), int((bytes-1)>>shift + 1)
}

// SpanSectors is [Rules.Sectors] for a request that touches all of the size bytes at addr, and no others.
func (r *Rules) SpanSectors(addr uint64, size int) (sectors, ideal int) {
	if size <= 0 {
		return 0, 0
	}
	shift := r.sectorShift & 63
	return int((addr+uint64(size)-1)>>shift-addr>>shift) + 1, (size-1)>>shift + 1
}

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
		wavefronts, ideal, i = wavefronts+n, ideal+least, j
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

func consecutive(addrs []uint64, w uint64) bool {
	next := addrs[0]
	for _, a := range addrs {
		if a != next {
			return false
		}
		next += w
	}
	return true
}
