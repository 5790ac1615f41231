package sim

import "lanebook/sim/internal/result"

// The parts of a Profile that the model of a GPU fills.
type (
	// Work counts what the work-items of a launch did, in all or on one line.
	Work = result.Work

	// A Line is all that happened on one line of the source.
	Line = result.Line

	// Levels gives the traffic that each level of a GPU's memory serves.
	Levels = result.Levels

	// A Level is the traffic at one level of memory, beside the ideal.
	Level = result.Level

	// Waves says how a launch filled a GPU over time.
	Waves = result.Waves

	// A Cause is one thing that takes time in a kernel.
	Cause = result.Cause

	// Peaks are a device's limits, as a roofline needs them.
	Peaks = result.Peaks

	// Advice is a change that the model expects to make a kernel faster.
	Advice = result.Advice

	// OccupancyCurves give the occupancy of a launch if one of its demands were different.
	OccupancyCurves = result.OccupancyCurves

	// An OccupancyPoint is the occupancy at one value of a demand.
	OccupancyPoint = result.OccupancyPoint

	// A Request is one sub-group's part in one execution of an Access.
	Request = result.Request

	// A Lane is an active work-item's part in a Request.
	Lane = result.Lane

	// A Touch is one work-item's use of one element of global memory.
	Touch = result.Touch
)

// The values of Bottleneck for a kernel on a GPU.
const (
	BottleneckLaunch        = result.BottleneckLaunch
	BottleneckGroupStart    = result.BottleneckGroupStart
	BottleneckIssue         = result.BottleneckIssue
	BottleneckFloat32       = result.BottleneckFloat32
	BottleneckFloat64       = result.BottleneckFloat64
	BottleneckInteger       = result.BottleneckInteger
	BottleneckSpecial       = result.BottleneckSpecial
	BottleneckLocalMemory   = result.BottleneckLocalMemory
	BottleneckL1            = result.BottleneckL1
	BottleneckL2            = result.BottleneckL2
	BottleneckDRAM          = result.BottleneckDRAM
	BottleneckPCIe          = result.BottleneckPCIe
	BottleneckAtomics       = result.BottleneckAtomics
	BottleneckMemoryLatency = result.BottleneckMemoryLatency
	BottleneckLatency       = result.BottleneckLatency
	BottleneckBarriers      = result.BottleneckBarriers
)
