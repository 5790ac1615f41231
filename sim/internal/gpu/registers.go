package gpu

// This file estimates how many registers a work-item needs, from the values that are live at once.

import (
	"maps"

	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
)

const (
	// reserved is our allowance for the stack pointer and the compiler's own temporaries.
	reserved = 8

	// leastRegisters is what Nsight Compute reported for an empty kernel.
	leastRegisters = 16

	// largestArray is the size in bytes up to which a private array is taken to be kept in registers.
	largestArray = 512
)

// Registers estimates the 32-bit registers of one work-item.
//
// Leaves cost nothing, since constants and parameters are operands in their own right. An int counts as 32 bits:
// it is mostly an index, which a CUDA program would keep in an int.
func Registers(d *device.Device, k *ir.Kernel) int {
	n := reserved + mostLive(k)
	for _, v := range k.Vars {
		if v.Space == ir.Private && v.Size <= largestArray {
			n += int(v.Size+3) / 4
		}
	}
	return min(max(n, leastRegisters), d.MaxRegisters)
}

func words(in *ir.Instr) int {
	switch {
	case in.Op.IsLeaf(), in.Type == ir.Void, in.Type == ir.Bool: // predicates have registers of their own
		return 0
	case in.Type == ir.I64:
		return 1
	}
	return (in.Type.Size() + 3) / 4
}

// mostLive returns the most words that are live at any point.
func mostLive(k *ir.Kernel) (most int) {
	essential := k.Essential()
	entering := make([]map[*ir.Instr]bool, len(k.Blocks))
	for changed := true; changed; {
		changed = false
		for i := len(k.Blocks) - 1; i >= 0; i-- {
			b, live, n := k.Blocks[i], make(map[*ir.Instr]bool), 0
			use := func(in *ir.Instr) {
				if !live[in] && words(in) > 0 {
					live[in] = true
					n += words(in)
				}
			}
			for _, s := range b.Succs {
				for in := range entering[s.Index] {
					use(in)
				}
				for _, phi := range s.Phis() {
					for j, p := range s.Preds {
						if p == b && essential[phi.ID] {
							use(phi.Args[j])
						}
					}
				}
			}
			for j := len(b.Instrs) - 1; j >= 0; j-- {
				in := b.Instrs[j]
				if most = max(most, n); live[in] {
					delete(live, in)
					n -= words(in)
				}
				if essential[in.ID] && in.Op != ir.Phi {
					for _, arg := range in.Args {
						use(arg)
					}
				}
			}
			if !maps.Equal(live, entering[i]) {
				entering[i], changed = live, true
			}
		}
	}
	return most
}
