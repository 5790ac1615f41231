package codegen

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
)

// This file estimates how many registers a work-item needs: for the values that are live at once,
// and for the private arrays that unrolling leaves with constant indices.

const (
	// reserved is our allowance for the stack pointer and the compiler's own temporaries.
	reserved = 8
	// leastRegisters is what Nsight Compute reported for an empty kernel.
	leastRegisters = 16
)

// Registers estimates the 32-bit registers of one work-item.
func Registers(d *device.Device, k *ir.Kernel) int {
	n := reserved + analysis.MostLive(k.Func, words)
	if slices.ContainsFunc(k.Vars, func(v *ir.Var) bool { return v.Space == ir.Private }) {
		for v, inMemory := range translate(d, k, Options{}).inMemory {
			if !inMemory {
				n += int(v.Size+3) / 4
			}
		}
	}
	return min(max(n, leastRegisters), d.MaxRegisters)
}

// words returns the registers that a value takes.
//
// Leaves cost nothing, since constants and parameters are operands in their own right. An int counts as 32 bits:
// it is mostly an index, which a CUDA program would keep in an int.
func words(in *ir.Instr) int {
	switch {
	case in.Op.IsLeaf(), in.Type == ir.Void, in.Type == ir.Bool: // predicates have registers of their own
		return 0
	case in.Type == ir.I64:
		return 1
	}
	return (in.Type.Size() + 3) / 4
}
