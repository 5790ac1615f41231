package result

// A Report says how the FPGA compiler would build a kernel.
type Report struct {
	Loops      []Loop // in source order after inlining, outer before inner
	LSUs       []LSU
	Area       Area // this kernel alone, without interconnect or board logic
	FmaxMHz    float64
	WorkItemII int // ND-range kernels: cycles between work-items

	Name         string // the kernel's
	Device       string // the device's name
	ModelVersion int    // of the device's data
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
)

// An LSU is a load-store unit: the hardware that serves one access, or several that were coalesced.
type LSU struct {
	Pos
	Store     bool
	Global    bool
	Kind      LSUKind
	WidthBits int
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
)

// Area counts an FPGA's resources.
type Area struct{ ALUTs, FFs, RAMs, MLABs, DSPs float64 }
