package device

import "lanebook/sim/internal/result"

// A Fabric is what an FPGA's compiler knows of the chip and the board.
type Fabric struct {
	Available result.Area // what the board's own logic leaves to kernels

	ReferenceMHz   int // the clock at which delays are given
	MinMHz, MaxMHz int // the scheduler lowers the clock no further than MinMHz to keep an II
	FitPercent     int // the clock after place and route, against the scheduled one
	DoublePumpMHz  int // the most that it reaches with double-pumped memory
	ControlLatency int // cycles that every pipeline has beside its operators
	MaxSpeculated  int // iterations that the compiler starts ahead of an exit test unasked

	// The latencies of DDR that the scheduler assumes, in cycles. They grow with the units that share it, up to MaxSharers.
	LoadLatency, StoreLatency, LatencyPerLSU, MaxSharers int

	// What the board really takes.
	LaunchTime, LoadTime, StoreTime Picoseconds
	JumpTime                        Picoseconds // for a word of DDR that does not follow the one before
	DDREfficiencyPercent            int         // of the peak, for one stream
	StreamPenaltyPercent            int         // more time for each further stream, up to four
	CacheBytes                      int         // of a cached load-store unit

	// Integers, at 32 bits; the wide ones at 64.
	Add, WideAdd, Compare, Logic, Select, Shift, BitCount, Address      Operator
	Multiply, WideMultiply                                              Operator
	UnsignedDivide, SignedDivide, Remainder, ConstantDivide             Operator
	FloatAdd, FloatMultiply, FloatDivide, FloatSqrt, FloatFunction      Operator
	FloatCompare, FloatRound, IntToFloat, FloatToInt                    Operator
	DoubleAdd, DoubleMultiply, DoubleDivide, DoubleSqrt, DoubleFunction Operator
	Pipe, Print, Barrier                                                Operator

	// Load-store units of 32 bits, and what each further 32 add in DDR.
	PrefetchingLoad, BurstLoad, CachedLoad, BurstStore, NonAlignedLSU, AtomicLSU, WiderLSU Operator
	ChipLoad, UrgentChipLoad, DoublePumpedLoad, ChipStore, SharedPortLoad, SharedPortStore Operator

	// Fixed costs.
	SingleTaskKernel, WorkItemKernel, LoopControl, StallBuffer, DoublePump Operator
	Interconnect, InterconnectPerLSU, RingInterconnect                     Operator
}

// An Operator is a piece of hardware that the compiler builds from.
type Operator struct {
	Name      string
	Delay     int  // hundredths of a cycle at ReferenceMHz
	Pipelined bool // it takes whole cycles, however slow the clock
	Area      result.Area

	DelayEstimated, AreaEstimated bool // no figure is published
	Source                        string
}

func (c *checker) fabric(f *Fabric) {
	const second = 1e12
	c.within("Fabric.ReferenceMHz", f.ReferenceMHz, 1, maxCount)
	c.within("Fabric.MinMHz", f.MinMHz, 1, maxCount)
	c.within("Fabric.MaxMHz", f.MaxMHz, 1, 1e4)
	c.within("Fabric.FitPercent", f.FitPercent, 1, 400)
	c.within("Fabric.DoublePumpMHz", f.DoublePumpMHz, 1, 1e4)
	c.within("Fabric.ControlLatency", f.ControlLatency, 1, 1e4)
	c.within("Fabric.MaxSpeculated", f.MaxSpeculated, 0, 1e4)
	c.within("Fabric.LoadLatency", f.LoadLatency, 0, 1e4)
	c.within("Fabric.StoreLatency", f.StoreLatency, 0, 1e4)
	c.within("Fabric.LatencyPerLSU", f.LatencyPerLSU, 0, 1e3)
	c.within("Fabric.MaxSharers", f.MaxSharers, 0, 1e3)
	c.within64("Fabric.LaunchTime", int64(f.LaunchTime), 0, second)
	c.within64("Fabric.LoadTime", int64(f.LoadTime), 0, second/1e4)
	c.within64("Fabric.StoreTime", int64(f.StoreTime), 0, second/1e4)
	c.within64("Fabric.JumpTime", int64(f.JumpTime), 0, second/1e4)
	c.within("Fabric.DDREfficiencyPercent", f.DDREfficiencyPercent, 1, 100)
	c.within("Fabric.StreamPenaltyPercent", f.StreamPenaltyPercent, 0, 1000)
	c.within("Fabric.CacheBytes", f.CacheBytes, 0, 1<<24)
}
