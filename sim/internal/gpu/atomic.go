package gpu

// This file says when lanes take turns at an atomic operation.

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
)

// Turns returns the most lanes that have their address in one bank, whether it is the same word or not.
func (r *Rules) Turns(addrs []uint64) int {
	var depth [device.MaxBanks]uint8
	for _, a := range addrs {
		depth[a>>(r.wordShift&63)&uint64(r.banks-1)%device.MaxBanks]++
	}
	return int(slices.Max(depth[:]))
}

// Combined reports whether the lanes of a sub-group that share an address make one atomic operation together.
// The compiler sees to that for integers at an address that it knows to be the same for all,
// and local memory has an instruction for adding one.
func Combined(k *ir.Kernel, in *ir.Instr, space ir.Space) bool {
	if in.Op != ir.AtomicUpdate || !in.Type.Integer() {
		return false
	}
	if analysis.Uniform(in.Args[0]) {
		return true
	}
	x := in.Args[1]
	addsOne := in.Combine == ir.Add && x.Op == ir.Const && x.Imm == 1
	return space == ir.Local && addsOne && !analysis.CountUses(k.Func).Any(in)
}
