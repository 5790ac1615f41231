package engine

// This file chooses loops with AVX2 instructions, which give the same bits as the portable ones. They take four lanes
// at a time, and leave the lanes that remain to the portable loop. Their code is in vector_amd64.s.

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"lanebook/internal/compiler/ir"
)

// A quadLoop is a loop on a positive multiple of four lanes. What n means is up to each.
type quadLoop func(d, x, y *uint64, lanes int, n uint64)

// vectorLoop returns the fastest loop for in, which may be the portable one that it is given.
func vectorLoop(in *ir.Instr, portable loop) loop {
	code, from, to := in.Op, in.Args[0].Type, in.Type
	var quad quadLoop
	n := to.Wrap(^uint64(0))
	wide := from.Integer() && to.Integer() && (!to.Signed() || to.Size() == 8) // the result needs no sign extension
	switch {
	case !cpu.X86.HasAVX2:
	case code == ir.Offset && bits.OnesCount64(in.Imm) == 1:
		quad, n = quadOffset, uint64(bits.TrailingZeros64(in.Imm))
	case from == ir.F32:
		quad = [ir.NumOps]quadLoop{ir.Add: quadAddF32, ir.Sub: quadSubF32, ir.Mul: quadMulF32}[code]
	case from == ir.F64:
		quad = [ir.NumOps]quadLoop{ir.Add: quadAddF64, ir.Sub: quadSubF64, ir.Mul: quadMulF64}[code]
	case !wide:
	case code == ir.Mul && to.Size() <= 4:
		quad = quadMul32
	case code == ir.Shr && !from.Signed():
		quad = quadShr
	default:
		quad = [ir.NumOps]quadLoop{
			ir.Add: quadAdd, ir.Sub: quadSub, ir.Shl: quadShl,
			ir.And: quadAnd, ir.Or: quadOr, ir.Xor: quadXor, ir.Convert: quadAnd,
		}[code]
	}
	if quad == nil {
		return portable
	}
	return func(d, x, y []uint64) {
		most := len(d) &^ 3
		if most > 0 {
			_, _ = x[most-1], y[most-1]
			quad(&d[0], &x[0], &y[0], most, n)
		}
		if most < len(d) {
			portable(d[most:], x[most:], y[most:])
		}
	}
}

// vectorFMA returns the fastest loop for f, the fused multiply-add of float32s.
func vectorFMA(f func(x, y, z uint64) uint64) tripleLoop {
	portable := tripleLoopOf(f)
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return portable
	}
	return func(d, x, y, z []uint64) {
		most := len(d) &^ 3
		if most > 0 {
			_, _, _ = x[most-1], y[most-1], z[most-1]
			if quadFMA32(&d[0], &x[0], &y[0], &z[0], most) != 0 {
				most = 0 // processors differ in the NaNs that they make
			}
		}
		portable(d[most:], x[most:], y[most:], z[most:])
	}
}

// quadFMA32 returns 0 unless some result is a NaN.
func quadFMA32(d, x, y, z *uint64, lanes int) uint64

// vectorGather returns a function that loads spans of a type, or nil.
func vectorGather(t ir.Type) spanMover {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	return [ir.NumTypes]spanMover{ir.I32: gatherI32, ir.U32: gatherU32, ir.F32: gatherU32}[t]
}

// vectorScatter returns a function that stores spans of a type, or nil.
func vectorScatter(t ir.Type) spanMover {
	if !cpu.X86.HasAVX2 || t.Size() != 4 {
		return nil
	}
	return scatter32
}

// vectorExtremes returns the least and the greatest of base plus some of the first offsets, and how many those are.
func vectorExtremes(offsets []uint64, base uint64) (lo, hi uint64, done int) {
	done = len(offsets) &^ 3
	if done < 16 || !cpu.X86.HasAVX2 {
		return ^lo, 0, 0
	}
	const sign = 1 << 63 // AVX2 compares only signed numbers
	var found [8]int64
	quadExtremes(&offsets[0], done, base+sign, &found)
	least, most := min(found[0], found[1], found[2], found[3]), max(found[4], found[5], found[6], found[7])
	return uint64(least) - sign, uint64(most) - sign, done
}

//go:noescape
func quadExtremes(offsets *uint64, lanes int, base uint64, found *[8]int64)

// The integer loops keep the bits of each result that n has. quadOffset shifts y by n.

func quadAdd(d, x, y *uint64, lanes int, n uint64)
func quadSub(d, x, y *uint64, lanes int, n uint64)
func quadMul32(d, x, y *uint64, lanes int, n uint64)
func quadAnd(d, x, y *uint64, lanes int, n uint64)
func quadOr(d, x, y *uint64, lanes int, n uint64)
func quadXor(d, x, y *uint64, lanes int, n uint64)
func quadShl(d, x, y *uint64, lanes int, n uint64)
func quadShr(d, x, y *uint64, lanes int, n uint64)
func quadOffset(d, x, y *uint64, lanes int, n uint64)
func quadAddF32(d, x, y *uint64, lanes int, n uint64)
func quadSubF32(d, x, y *uint64, lanes int, n uint64)
func quadMulF32(d, x, y *uint64, lanes int, n uint64)
func quadAddF64(d, x, y *uint64, lanes int, n uint64)
func quadSubF64(d, x, y *uint64, lanes int, n uint64)
func quadMulF64(d, x, y *uint64, lanes int, n uint64)

func gatherI32(row []uint64, spans []Span, start unsafe.Pointer, bias uint64)
func gatherU32(row []uint64, spans []Span, start unsafe.Pointer, bias uint64)
func scatter32(row []uint64, spans []Span, start unsafe.Pointer, bias uint64)
