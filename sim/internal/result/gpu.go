package result

// This file defines the parts of a Profile that the model of a GPU fills.

import "time"

// Work counts what the work-items of a launch did, in all or on one line.
type Work struct {
	// Instructions is an estimate of what sub-groups would issue after a good compiler.
	// ActiveLanes is the mean number of work-items that take part in one, up to SubGroupSize.
	Instructions int64
	ActiveLanes  float64

	// Floating-point operations as the source has them, by work-item: a*b+c is two, and so is math.FMA.
	// A function of package math is one. Comparisons, conversions and changes of sign are none.
	Float32Ops, Float64Ops int64

	Atomics  int64 // atomic operations, by work-item
	Barriers int64 // passed, by sub-group

	// Branches counts the conditions that sub-groups tested,
	// and DivergentBranches those on which a sub-group's work-items disagreed.
	Branches, DivergentBranches int64
}

// A Line is all that happened on one line of the source, whichever call led there.
type Line struct {
	Pos // of the first thing on it that ran
	Work
	GlobalLoads, GlobalStores, GlobalAtomics GlobalTraffic
	LocalLoads, LocalStores, LocalAtomics    LocalTraffic
	ConstantLoads                            LocalTraffic

	Share float64 // of what the kernel's Bottleneck is spent on; the shares of all lines add up to at most 1
}

// Levels gives the traffic that each level of a GPU's memory serves, from the nearest to the farthest.
// Every launch starts with empty caches. The caches are modelled, so L2 and DRAM are estimates.
type Levels struct {
	Local Level // wavefronts, each as wide as all the banks together
	L1    Level // the sectors of all requests to global memory
	L2    Level // what L1 missed, and all stores and atomic operations
	DRAM  Level // what L2 missed, and what it had to write back before the kernel ended
	PCIe  Level // host USM
}

// A Level is the traffic at one level of memory, in bytes.
//
// The ideal is without bank conflicts in local memory, and with ideal sectors in L1. Beyond L1 it
// has each byte that the launch reads or writes move once, and is never more than what did move.
type Level struct {
	Read, Written           int64
	IdealRead, IdealWritten int64
	HitRate                 float64 // L1 and L2: the share of Read that the level held
}

// Waves says how a launch filled a GPU over time. A wave is as many work-groups as all compute units hold at once.
type Waves struct {
	Count float64 // Groups divided by a wave; below 1, the launch cannot fill the device
	Tail  float64 // the share of Time that would be saved if the last, partial wave cost only its part of a full one

	// AchievedOccupancy is the mean share of sub-group slots in use, on a compute unit while it has work.
	// It is at most Occupancy.Fraction.
	AchievedOccupancy float64
}

// A Cause is one thing that takes time in a kernel. Causes overlap, so their times do not add up.
type Cause struct {
	Bottleneck Bottleneck
	Time       time.Duration // what the kernel would take if only this held it back, without the cost of the launch
	Pos                      // of the line that adds most to it; zero if it belongs to none
}

// The values of Bottleneck for a kernel on a GPU.
const (
	BottleneckLaunch        Bottleneck = "launch"            // the fixed cost of any kernel
	BottleneckGroupStart    Bottleneck = "group start"       // the rate at which work-groups start
	BottleneckIssue         Bottleneck = "instruction issue" // of all kinds together
	BottleneckFloat32       Bottleneck = "float32 arithmetic"
	BottleneckFloat64       Bottleneck = "float64 arithmetic"
	BottleneckInteger       Bottleneck = "integer arithmetic"
	BottleneckSpecial       Bottleneck = "special functions" // roots, reciprocals, transcendentals and conversions
	BottleneckLocalMemory   Bottleneck = "local memory"      // wavefronts, bank conflicts among them
	BottleneckL1            Bottleneck = "L1 bandwidth"
	BottleneckL2            Bottleneck = "L2 bandwidth"
	BottleneckDRAM          Bottleneck = "DRAM bandwidth"
	BottleneckPCIe          Bottleneck = "PCIe bandwidth"
	BottleneckAtomics       Bottleneck = "atomic contention"
	BottleneckMemoryLatency Bottleneck = "memory latency"   // too few loads in flight to hide the wait for them
	BottleneckLatency       Bottleneck = "dependency chain" // too few sub-groups to hide the wait for results
	BottleneckBarriers      Bottleneck = "barriers"
)

// Peaks are a device's limits, as a roofline needs them. Each is for the whole device, and per second.
type Peaks struct {
	Float32Ops, Float64Ops                  int64 // with every instruction a fused multiply-add
	LocalBytes, L1Bytes, L2Bytes, DRAMBytes int64
	PCIeBytes                               int64 // in one direction
}

// Advice is a change that the model expects to make a kernel faster.
type Advice struct {
	Pos                // of the line to change; zero if it is about the launch
	Text string        // what is wrong and what to do, in a sentence or two, without the gain
	Time time.Duration // the kernel's Time after this change alone
	Gain float64       // the present Time divided by that; above 1
}

// OccupancyCurves give the occupancy of a launch if one of its demands were different, and the others the same.
// Each ascends by Value, has a point on both sides of every step, and includes the launch's own value.
type OccupancyCurves struct {
	GroupSize  []OccupancyPoint // work-items, by whole sub-groups
	Registers  []OccupancyPoint // for each work-item
	LocalBytes []OccupancyPoint // for each work-group, up to MaxLocalMemPerGroup
}

// An OccupancyPoint is the occupancy at one value of a demand.
type OccupancyPoint struct {
	Value int
	Occupancy
}

// A Request is one sub-group's part in one execution of an Access.
type Request struct {
	Group    int // the work-group's linear id
	SubGroup int // within it
	Width    int // bytes that each lane moves
	Cost     int // sectors in global memory, or wavefronts in local memory
	Ideal    int // likewise
	Lanes    []Lane
}

// A Lane is an active work-item's part in a Request.
type Lane struct {
	Index  int   // within the sub-group
	Offset int64 // bytes from the start of its allocation, or of the work-group's local memory

	// Of the first byte:
	Sector int64 // global memory: Offset divided by the size of a sector
	Bank   int   // local memory
	Word   int64 // local memory: Offset divided by the width of a bank. Different words in one bank conflict
}

// A Touch is one work-item's use of one element of global memory.
type Touch struct {
	Item    int    // the work-item's linear global id, in which the last dimension varies fastest
	Group   int    // its work-group's linear id
	Access  int    // an index into Profile.Accesses
	Memory  string // the name of the allocation or buffer
	Element int64  // an index into that
}
