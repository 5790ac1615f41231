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
	ModelVersion int // grows whenever the device's data changes

	GlobalMemSize      int64 // bytes
	MaxAllocSize       int64 // bytes in one allocation
	AllocAlignment     int   // bytes
	ClockMHz           int   // on an FPGA, the scheduler's target
	GlobalMemBandwidth int64 // peak bytes per second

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
