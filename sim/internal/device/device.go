// Package device describes hardware as plain data, and derives occupancy and the cost of transfers from it.
//
// Package sim aliases [Device] and the types of its fields, so their fields and
// methods are promises to users. What only the runtime needs is a function.
package device

import "lanebook/sim/internal/result"

// Device describes hardware as plain data: copy one and change a field to ask "what if".
// Values with the same Name and Index are one device, and share its allocations.
// A field that does not apply to the device's Kind is zero.
type Device struct {
	_                   [0]func() // not comparable, so that fields can be added
	Name, Vendor        string
	Index               int
	Aspects             Aspect
	ComputeUnits        int
	SubGroupSize        int
	MaxWorkGroupSize    int
	LocalMemSize        int // bytes per compute unit: SYCL's local_mem_size; on an FPGA it is nominal, and limits nothing
	LocalMemPerGroup    int // bytes for one work-group by default: CUDA's sharedMemPerBlock; on an FPGA, the free on-chip RAM
	MaxLocalMemPerGroup int // bytes for one work-group with LargeLocalMemory

	Kind         result.DeviceKind
	ModelVersion int // grows whenever data changes that a Profile or a Report rests on

	GlobalMemSize      int64 // bytes
	MaxAllocSize       int64 // bytes in one allocation
	AllocAlignment     int   // bytes
	ClockMHz           int   // on an FPGA, the scheduler's target
	GlobalMemBandwidth int64 // peak bytes per second

	// Beyond these limits the hardware refuses a launch, and lanebook warns. Zero is no limit.
	// X is the last dimension of a range, and Z the first of three.
	MaxGroupsX, MaxGroupsYZ int // work-groups in one dimension
	MaxGroupSizeZ           int // work-items of a work-group in that dimension
	MaxParameterBytes       int // of all that a kernel captures
	MaxBarrierGroupSize     int // work-items of a work-group that has barriers and no required size

	// A GPU's compute unit.
	MaxGroupsPerUnit    int
	MaxSubGroupsPerUnit int
	RegistersPerUnit    int // of 32 bits
	RegisterFiles       int // equal parts of RegistersPerUnit; a sub-group's registers lie in one
	RegisterGranularity int // a sub-group gets a multiple of this many
	MaxRegisters        int // for one work-item
	LocalMemReserved    int // bytes that each work-group takes beside its own
	LocalMemGranularity int // a work-group gets a multiple of this many bytes
	LocalMemBanks       int
	BankWidth           int // bytes
	SectorSize          int // bytes: the unit in which global memory is read and written

	// A GPU's pipes. A pipe takes so many lanes in a cycle, on the whole compute unit.
	Schedulers   int // each issues one sub-group's instruction in a cycle
	Float32Lanes int
	Float64Lanes int
	IntegerLanes int // logic, shifts and comparisons; and, apart from those, multiplication
	SpecialLanes int // roots, reciprocals, transcendentals and conversions
	LocalLanes   int // of local memory and L1: a wavefront takes a whole sub-group's

	// A GPU's latencies and other costs, in cycles.
	ArithmeticLatency, Float64Latency, SpecialLatency int
	ShuffleLatency, BranchLatency                     int
	BarrierLatency, BarrierCycles                     int // for any barrier, and for each sub-group that meets there
	LocalLatency, L1Latency, L2Latency, DRAMLatency   int // of a load on an idle device
	DRAMSpreadLatency                                 int // more for the slowest line, each time that their number doubles
	DRAMQueueLatency                                  int // times u/sqrt(1-u) more, when DRAM is busy for a share u of the time
	LocalFloatAtomicCycles                            int // for each turn of an atomic operation on floats in local memory
	GroupStartCycles                                  int // from one work-group's start on a compute unit to the next
	GroupLatency, SubGroupStartCycles                 int // for which a work-group holds its place, beside its own work

	// A GPU's caches. A line has four sectors.
	L1Size                            int   // bytes on a compute unit, of which local memory takes what it needs
	L1LinesPerCycle                   int   // that L1 looks up
	UnitReadWidth, UnitWriteWidth     int   // bytes in a cycle between a compute unit and L2
	L2Size                            int64 // bytes
	L2ReusePercent                    int   // of L2Size, that holds data which all compute units read
	L2StreamPercent, L2DirtyPercent   int   // that holds data which is used once, and that may be dirty
	L2ReadBandwidth, L2WriteBandwidth int64 // bytes per second; filling a line from DRAM is a write
	L2ReadRate, L2WriteRate           int64 // lines per second, however few their bytes
	L2Slices, L2Interleave            int   // its parts, and the bytes that lie in one before the next takes over

	// A GPU's DRAM. Lines come in pairs. A visit to one takes at least the time of so many bytes:
	// more if it is the first of its pair.
	DRAMAccessSize                        int // bytes that a miss fetches
	DRAMPercent, DRAMMixedPercent         int // of GlobalMemBandwidth, in one direction and with as much in each
	DRAMFirstLineBytes, DRAMNextLineBytes int

	// A GPU's other times.
	LaunchTime      Picoseconds // of a kernel that does nothing
	FirstLoadTime   Picoseconds // more for one that reads from DRAM
	AtomicTime      Picoseconds // for which an atomic operation on a sector keeps its slice of L2 busy
	FloatAtomicTime Picoseconds // from one on a float to the next at its address
	Measured        bool        // the times, latencies and rates were measured on this device

	// An FPGA board's DDR.
	DDRChannels   int
	DDRWidthBits  int // of one channel, on the kernel's side
	DDRInterleave int // bytes that lie in one channel before the next takes over

	Fabric Fabric // an FPGA's operators and area

	// Transfers. An emulator and a CPU have none.
	PinnedToDevice, DeviceToPinned     Link // copies from and to host USM
	PageableToDevice, DeviceToPageable Link // copies from and to ordinary slices
	DeviceCopy, DeviceFill             Link // within global memory, by bytes written
	HostAccess                         Link // a kernel's use of host USM, by bytes read and written together
	PageMigration                      Link // shared USM that moves on demand
	PageSize                           int  // bytes: the unit in which shared USM moves
}

// An Aspect is a set of optional features.
type Aspect int

// The kinds of unified shared memory that a device may have.
const (
	USMDevice Aspect = 1 << iota
	USMHost
	USMShared

	allAspects = USMDevice | USMHost | USMShared
)

// Has reports whether d has every aspect in a.
func (d Device) Has(a Aspect) bool { return d.Aspects&a == a }

// Timed reports whether d has a model of time.
func Timed(d *Device) bool { return d.Kind == result.KindGPU || d.Kind == result.KindFPGA }
