//go:build !amd64

package engine

import "lanebook/internal/compiler/ir"

func vectorLoop(ir.Op, ir.Type, ir.Type, uint64, loop) loop     { return nil }
func vectorExtremes([]uint64, uint64) (lo, hi uint64, done int) { return ^lo, 0, 0 }
func vectorGather(ir.Type) spanMover                            { return nil }
func vectorScatter(ir.Type) spanMover                           { return nil }
