package sim

import (
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// Results are plain data to assert on, and show as tables and charts when a cell ends with one.
// A figure that no model gives is zero.
type (
	// A Profile says what one command did, and what that would cost on its device.
	Profile = result.Profile

	// GlobalTraffic counts the loads or stores of a kernel in global memory.
	GlobalTraffic = result.GlobalTraffic

	// LocalTraffic counts the loads or stores of a kernel in local memory.
	LocalTraffic = result.LocalTraffic

	// An Access is the traffic of one load, store or atomic operation in the source.
	Access = result.Access

	// Occupancy says how many work-groups a GPU's compute unit can hold at once.
	Occupancy = result.Occupancy

	// GroupLimits gives the work-groups per compute unit that each resource alone would allow.
	GroupLimits = result.GroupLimits

	// A Pipeline gives the shares of cycles in which a new iteration or work-item entered, and in which it stalled.
	Pipeline = result.Pipeline

	// A Migration is a move of shared memory or of a buffer.
	Migration = result.Migration

	// A Report says how the FPGA compiler would build a kernel.
	Report = result.Report

	// A Loop is one loop of a kernel, as it was scheduled.
	Loop = result.Loop

	// An LSU is a load-store unit of an FPGA kernel.
	LSU = result.LSU

	// Area counts an FPGA's resources.
	Area = result.Area

	// A Command is a kind of work that a queue takes.
	Command = result.Command

	// A DeviceKind says which model a device has.
	DeviceKind = result.DeviceKind

	// An AccessKind says what an Access does to memory.
	AccessKind = result.AccessKind

	// A Limiter is the resource of a compute unit that runs out first.
	Limiter = result.Limiter

	// A Bottleneck is what keeps a loop or a command from going faster.
	Bottleneck = result.Bottleneck

	// An LSUKind is a style of load-store unit.
	LSUKind = result.LSUKind

	// Pos is a place in a cell or file.
	Pos = diag.Pos

	// A Code names a kind of diagnostic.
	Code = diag.Code
)

// The values of Command.
const (
	CommandSingleTask  = result.CommandSingleTask
	CommandParallelFor = result.CommandParallelFor
	CommandNDRange     = result.CommandNDRange
	CommandCopy        = result.CommandCopy
	CommandFill        = result.CommandFill
	CommandPrefetch    = result.CommandPrefetch
	CommandHostTask    = result.CommandHostTask
)

// The values of DeviceKind.
const (
	KindGPU      = result.KindGPU
	KindFPGA     = result.KindFPGA
	KindEmulator = result.KindEmulator
	KindCPU      = result.KindCPU
)

// The values of AccessKind.
const (
	AccessLoad   = result.AccessLoad
	AccessStore  = result.AccessStore
	AccessAtomic = result.AccessAtomic
)

// The values of Limiter.
const (
	LimitGroups      = result.LimitGroups
	LimitSubGroups   = result.LimitSubGroups
	LimitRegisters   = result.LimitRegisters
	LimitLocalMemory = result.LimitLocalMemory
)

// The values of Bottleneck.
const (
	BottleneckNone             = result.BottleneckNone
	BottleneckDataDependency   = result.BottleneckDataDependency
	BottleneckMemoryDependency = result.BottleneckMemoryDependency
	BottleneckExitCondition    = result.BottleneckExitCondition
	BottleneckSerialRegion     = result.BottleneckSerialRegion
	BottleneckClock            = result.BottleneckClock
)

// The values of LSUKind.
const (
	LSUPrefetching              = result.LSUPrefetching
	LSUBurstCoalesced           = result.LSUBurstCoalesced
	LSUBurstCoalescedCached     = result.LSUBurstCoalescedCached
	LSUBurstCoalescedNonAligned = result.LSUBurstCoalescedNonAligned
	LSUBurstCoalescedWriteAck   = result.LSUBurstCoalescedWriteAck
	LSUPipelinedNeverStall      = result.LSUPipelinedNeverStall
	LSUPipelined                = result.LSUPipelined
)

// The values of Code. All are errors but the last two, which are warnings.
const (
	CodeCompile            = diag.Compile
	CodeUnsupportedGo      = diag.UnsupportedGo
	CodePanic              = diag.Panic
	CodeKernelLanguage     = diag.KernelLanguage
	CodeUnsupported        = diag.Unsupported
	CodeInvalidRange       = diag.InvalidRange
	CodeLocalMemorySize    = diag.LocalMemorySize
	CodeOutOfMemory        = diag.OutOfMemory
	CodeOutOfBounds        = diag.OutOfBounds
	CodeMisaligned         = diag.Misaligned
	CodeNilDereference     = diag.NilDereference
	CodeUninitialized      = diag.Uninitialized
	CodeUseAfterFree       = diag.UseAfterFree
	CodeHostPointer        = diag.HostPointer
	CodeDeviceMemoryOnHost = diag.DeviceMemoryOnHost
	CodeBufferInUse        = diag.BufferInUse
	CodeMissingWait        = diag.MissingWait
	CodeMissingDependency  = diag.MissingDependency
	CodeRace               = diag.Race
	CodeBarrierDivergence  = diag.BarrierDivergence
	CodeDeadlock           = diag.Deadlock
	CodeFalseIVDep         = diag.FalseIVDep
	CodeFalseRestrict      = diag.FalseRestrict
	CodeExpectation        = diag.Expectation
	CodeBudget             = diag.Budget
	CodeRestricted         = diag.Restricted
	CodeSameValueRace      = diag.SameValueRace
	CodeNotPortable        = diag.NotPortable
)
