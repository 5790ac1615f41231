package gpu

// This file counts the sectors that a request to global memory touches.
// It sweeps the addresses in ascending order, so that each byte and each sector is counted once.

import "slices"

// Sectors returns the distinct sectors of global memory that a request touches,
// and the fewest that could hold its distinct bytes. Each active lane
// moves width bytes at its address; there are at most 32.
func (r *Rules) Sectors(addrs []uint64, width int) (sectors, ideal int) {
	if len(addrs) == 0 || width <= 0 {
		return 0, 0
	}
	w, shift := uint64(width), r.sectorShift&63
	if consecutive(addrs, w) {
		last := uint64(len(addrs))*w - 1
		return int((addrs[0]+last)>>shift-addrs[0]>>shift) + 1, int(last>>shift) + 1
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
