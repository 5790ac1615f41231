package codegen

// This file estimates how many registers a work-item needs: for the values that are live at once,
// and for the private arrays that unrolling leaves with constant indices.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
)

// registerBytes is the size of the registers that a device counts.
const registerBytes = 4

// Registers estimates the 32-bit registers of one work-item.
func Registers(d *device.Device, k *ir.Kernel) int {
	calibration := device.CalibrationOf(d)
	n := calibration.ReservedRegisters + analysis.MostLive(k.Func, registersOf)
	if slices.ContainsFunc(k.Vars, func(v *ir.Var) bool { return v.Space == ir.Private }) {
		for v, inMemory := range translate(d, k, Options{}).inMemory {
			if !inMemory {
				n += int(v.Size+registerBytes-1) / registerBytes
			}
		}
	}
	return min(max(n, calibration.MinRegisters), d.MaxRegisters)
}

// registersOf returns the registers that a value takes.
//
// Leaves take none, since constants and parameters are operands in their own right. An int takes one:
// it is mostly an index, which a CUDA program would keep in 32 bits.
func registersOf(in *ir.Instr) int {
	if in.Op.IsLeaf() || in.Type == ir.Void || in.Type == ir.Bool { // predicates have registers of their own
		return 0
	}
	return 1 + oneIf(isWide(in.Type) || in.Type == ir.Ptr)
}
