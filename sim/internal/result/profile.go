// Package result defines what a command leaves behind, as plain data.
//
// Package sim aliases these types, so every exported name here is a promise to users.
// A figure that no model gives is zero, and views leave it out.
package result

import (
	"time"

	"lanebook/internal/diag"
)

// Pos is a place in a cell or file.
type Pos = diag.Pos

// A Profile says what one command did, and what that would cost on its device.
type Profile struct {
	Name                      string
	Time                      time.Duration // modelled time of the command itself; 0 if it is not modelled
	Migration                 time.Duration // moving shared memory or buffers for it, on top of Time
	Bottleneck                Bottleneck
	GlobalLoads, GlobalStores GlobalTraffic
	LocalLoads, LocalStores   LocalTraffic
	Occupancy                 Occupancy  // GPU
	Pipelines                 []Pipeline // FPGA: one for each loop, or for the work-item pipeline

	Command       Command
	Device        string // the device's name
	DeviceKind    DeviceKind
	ModelVersion  int  // of the device's data
	TimeEstimated bool // Time rests on a constant that was not measured

	GlobalRange        []int       // nil for a single task
	LocalRange         []int       // nil unless the launch names it
	GroupSize          int         // work-items in a work-group, named or chosen
	Groups             int64       // work-groups in the launch
	ComputeUnits       int         // that share those groups
	Registers          int         // GPU: for each work-item
	RegistersEstimated bool        // false if the launch gave the Registers option
	LocalBytes         int         // local memory of one work-group
	GroupLimits        GroupLimits // GPU
	Accesses           []Access    // in source order
	Report             *Report     // FPGA kernels

	// Sampled says that only SampledGroups of the work-groups ran, and that all counts are scaled up from theirs.
	Sampled       bool
	SampledGroups int64

	// Kernels on a GPU.
	Work                  Work
	Lines                 []Line        // those on which anything ran, in source order
	GlobalAtomics         GlobalTraffic // which are neither loads nor stores
	LocalAtomics          LocalTraffic
	ConstantLoads         LocalTraffic // of captured arrays; a wavefront serves one address
	MostAccesses          int64        // to global and local memory, by any one work-item
	Levels                Levels
	Waves                 Waves
	Causes                []Cause // the longest first; that one is Bottleneck, and its share of Time says how near the limit the kernel is
	Peaks                 Peaks
	Advice                []Advice // the greatest gain first; empty if the model expects none
	OccupancyCurves       OccupancyCurves
	Touches               []Touch // in the order in which they ran; nil if there are more than 4,096, or the launch is sampled
	SubGroupSize          int
	SectorSize, BankWidth int // bytes
	Banks                 int

	// Kernels on an FPGA.
	Cycles  int64
	Streams []Stream
	DDRPeak int64 // bytes per second
	Pipes   []PipeUse

	Bytes        int64       // written by a copy or a fill, or named by a prefetch
	PCIeToDevice int64       // bytes that the command itself moved over PCIe, without its migrations
	PCIeToHost   int64       // likewise
	Migrations   []Migration // their times add up to Migration
}

// A Command is a kind of work that a queue takes.
type Command string

// The values of Command.
const (
	CommandSingleTask  Command = "single task"
	CommandParallelFor Command = "parallel for"
	CommandNDRange     Command = "ND-range"
	CommandCopy        Command = "copy"
	CommandFill        Command = "fill"
	CommandPrefetch    Command = "prefetch"
	CommandHostTask    Command = "host task"
)

// A DeviceKind says which model a device has.
type DeviceKind string

// The values of DeviceKind. An emulator and a CPU run and check kernels, and claim no timing.
const (
	KindGPU      DeviceKind = "GPU"
	KindFPGA     DeviceKind = "FPGA"
	KindEmulator DeviceKind = "emulator"
	KindCPU      DeviceKind = "CPU"
)

// Occupancy says how many work-groups a GPU's compute unit can hold at once.
type Occupancy struct {
	GroupsPerUnit int     // 0 when one group does not fit
	Fraction      float64 // of the compute unit's sub-group slots
	Limiter       Limiter
}

// GroupLimits gives the work-groups per compute unit that each resource alone would allow.
// The least of them is Occupancy.GroupsPerUnit.
type GroupLimits struct{ Groups, SubGroups, Registers, LocalMemory int }

// A Limiter is the resource of a compute unit that runs out first.
type Limiter string

// The values of Limiter.
const (
	LimitGroups      Limiter = "groups"
	LimitSubGroups   Limiter = "sub-groups"
	LimitRegisters   Limiter = "registers"
	LimitLocalMemory Limiter = "local memory"
)

// Pipeline gives the shares of cycles in which a new iteration or work-item entered, and in which it stalled.
type Pipeline struct {
	Pos
	Occupancy, Stall float64
	WorkItems        bool  // the kernel's pipeline of work-items, not a loop
	Iterations       int64 // or work-items that entered, counting those that entered together as one
}

// GlobalTraffic counts accesses to global memory.
// A request is one load or store by a sub-group with at least one active work-item; on an FPGA, by an LSU.
// Bytes is what the program asked for. Sectors are a GPU's: the ideal is the
// fewest that could hold the distinct bytes of each request.
type GlobalTraffic struct{ Requests, Bytes, Sectors, IdealSectors int64 }

// LocalTraffic counts accesses to local memory.
// Wavefronts are a GPU's: the ideal is what the requests would take without bank conflicts.
type LocalTraffic struct{ Requests, Wavefronts, IdealWavefronts int64 }

// An Access is the traffic of one load, store or atomic operation in the source, unless a compiler would leave that out.
// A group algorithm that spans several sub-groups has two: a store to local memory and a load.
type Access struct {
	Pos
	Text                        string // the expression, such as "tile[j*pitch+tx]"
	Kind                        AccessKind
	Global                      bool // in global memory
	Constant                    bool // in a captured array or string; with neither, it is in local memory
	Requests, Bytes             int64
	Sectors, IdealSectors       int64 // GPU, global memory
	Wavefronts, IdealWavefronts int64 // GPU, local and constant memory

	Example *Request // GPU: the first of the requests that are furthest above their ideal
}

// An AccessKind says what an Access does to memory.
type AccessKind string

// The values of AccessKind.
const (
	AccessLoad   AccessKind = "load"
	AccessStore  AccessKind = "store"
	AccessAtomic AccessKind = "atomic"
)

// A Migration is a move of shared memory or of a buffer that a command caused.
type Migration struct {
	Name          string // of the allocation or buffer, as the user knows it
	ToDevice      bool   // and otherwise to the host
	Bytes         int64
	Pages         int64 // 0 for a buffer
	Time          time.Duration
	TimeEstimated bool   // Time rests on a constant that was not measured
	Avoidable     int64  // bytes that would not move, now or back, if the accessor followed Hint
	Hint          string // empty unless the accessor asks for much more than its kernel used
}
