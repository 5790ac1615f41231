package result

import "time"

// A Report says how the FPGA compiler would build a kernel.
type Report struct {
	Loops      []Loop // in source order after inlining, outer before inner
	LSUs       []LSU
	Area       Area    // this kernel alone, without interconnect or board logic
	FmaxMHz    float64 // as scheduled
	WorkItemII int     // ND-range kernels: cycles between work-items, or 0 if that depends on trip counts

	Name         string // the kernel's
	Device       string // the device's name
	ModelVersion int    // of the device's data

	ClockMHz  float64 // expected after place and route; a Profile's time goes by this
	Latency   int     // cycles through the kernel, with one iteration of each loop
	SIMD      int     // ND-range kernels: the work-items that enter together
	Memories  []OnChipMemory
	Notes     []Note   // such as attributes that have no effect
	Estimates []string // the figures that it rests on and that were never published

	Lines        []LineArea // they add up to Area
	Interconnect Area       // between its load-store units and DDR
	Available    Area       // what the board leaves to kernels
	Fits         bool
}

// A Note is a remark in a Report.
type Note struct {
	Pos
	Text string
}

// A LineArea is the area that one line of source costs. The kernel's fixed cost is at its first line.
type LineArea struct {
	Pos
	Area
}

// An OnChipMemory is an array of an FPGA kernel, as it was built.
type OnChipMemory struct {
	Pos
	Name                             string
	Bytes, BuiltBytes                int64
	Registers                        bool // it needs no RAM, and so has no banks
	Banks, Replicates, PrivateCopies int
	DoublePumped                     bool
	StallFree                        bool // and otherwise arbitrated
	Area                             Area
	Explanation                      string
}

// A Loop is one loop of a kernel, as it was scheduled.
type Loop struct {
	Pos
	Unroll        int // 1 when not unrolled
	FullyUnrolled bool
	Pipelined     bool
	II            int // cycles between iterations; 0 where there is none
	Bottleneck    Bottleneck

	Depth       int    // how many loops enclose it
	Explanation string // why II is what it is, in a sentence
	IIEstimated bool   // II rests on a delay that was not published

	TimedII              int    // the cycles that a Profile goes by: with DDR's real latency, and with waits for on-chip ports
	Advice               string // the change that would make it faster
	Latency              int    // cycles of one iteration
	SpeculatedIterations int
	Interleaving         int         // iterations of the outer loop that can be in it at once
	Recurrence           *Recurrence // its worst, if that takes more than a cycle or makes a serial region
}

// A Recurrence is a path from one iteration of a loop to a later one. II is at least its cycles over its Distance.
type Recurrence struct {
	Kind     Bottleneck // a data or a memory dependency
	Variable string
	From, To Pos // where the value is made, and where the later iteration needs it
	Distance int // iterations
	Start    int // the cycle of an iteration in which the path begins
	Steps    []Step
}

// A Step is an operator on a Recurrence.
type Step struct {
	Pos
	Operation string
	Cycles    float64
	Estimated bool
}

// A Bottleneck is what keeps a loop or a command from going faster.
type Bottleneck string

// The values of Bottleneck.
const (
	BottleneckNone             Bottleneck = ""
	BottleneckDataDependency   Bottleneck = "data dependency"
	BottleneckMemoryDependency Bottleneck = "memory dependency"
	BottleneckExitCondition    Bottleneck = "exit condition"
	BottleneckSerialRegion     Bottleneck = "serial region"
	BottleneckClock            Bottleneck = "clock"
	BottleneckNDRangeLoop      Bottleneck = "ND-range loop" // work-items go round it, and hold back new ones
	BottleneckMemoryPorts      Bottleneck = "memory ports"  // of on-chip memory
	BottleneckConcurrency      Bottleneck = "concurrency"   // too few private copies, or MaxConcurrency
	BottleneckAttribute        Bottleneck = "attribute"     // the loop asks to be slower than it could be
	BottleneckPipe             Bottleneck = "pipe"
	BottleneckDDR              Bottleneck = "DDR bandwidth"
)

// An LSU is a load-store unit: the hardware that serves one access, or several that were coalesced.
type LSU struct {
	Pos
	Store     bool
	Global    bool
	Kind      LSUKind
	WidthBits int

	Text        string // the expression of its first access
	Accesses    int    // how many were coalesced into it
	Latency     int    // cycles, as the scheduler assumes
	Explanation string // why it is of its Kind
	NotMerged   string // why it is not one with another that reaches the same memory
}

// A Stream is the traffic of a load-store unit in DDR, together with those that unrolling made of the same access.
type Stream struct {
	Pos
	Text      string
	Store     bool
	Kind      LSUKind
	WidthBits int
	Requests  int64
	Bytes     int64 // that the kernel asked for
	DDRBytes  int64 // that DDR moved, in whole words
	Jumps     int64 // words that did not follow the one before
}

// A PipeUse is the traffic of one read or write of a pipe.
type PipeUse struct {
	Pos
	Text        string
	Write       bool
	Values      int64
	Stall       time.Duration // for which the kernel waited there
	First, Last time.Duration // when a value passed, on the clock of Event.Times
}

// An LSUKind is a style of load-store unit.
type LSUKind string

// The values of LSUKind. The pipelined kinds serve on-chip memory, and the others DDR.
const (
	LSUPrefetching              LSUKind = "prefetching"
	LSUBurstCoalesced           LSUKind = "burst-coalesced"
	LSUBurstCoalescedCached     LSUKind = "burst-coalesced cached"
	LSUBurstCoalescedNonAligned LSUKind = "burst-coalesced non-aligned"
	LSUBurstCoalescedWriteAck   LSUKind = "burst-coalesced write-ack"
	LSUPipelinedNeverStall      LSUKind = "pipelined never-stall"
	LSUPipelined                LSUKind = "pipelined"
	LSUAtomic                   LSUKind = "atomic"
)

// Area counts an FPGA's resources.
type Area struct{ ALUTs, FFs, RAMs, MLABs, DSPs float64 }
