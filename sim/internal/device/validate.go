package device

import (
	"fmt"
	"math"

	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// Validate panics with a diagnostic that names the first field of d whose value the models cannot take.
// The other functions of this package, and the models, assume a device that has passed.
func Validate(d *Device) {
	if fault := check(d); fault != nil {
		panic(fault)
	}
}

// The upper bounds lie far beyond any hardware, and keep products of fields within 64 bits.
const (
	maxCount   = 1 << 20
	maxLocal   = 1 << 30
	maxBytes   = 1 << 50
	maxLatency = 1e12

	// MaxSubGroupSize is the most lanes that a valid device's sub-group has.
	MaxSubGroupSize = 32
	// MaxBanks is the most banks that a valid device's local memory has.
	MaxBanks = 64
)

func check(d *Device) *diag.Diagnostic {
	c := checker{device: d.Name}
	if d.Name == "" {
		c.refuse("Name", `""`, "a name")
	}
	if d.Aspects&^allAspects != 0 {
		c.refuse("Aspects", fmt.Sprint(int(d.Aspects)), "a union of USMDevice, USMHost and USMShared")
	}
	c.within("Index", d.Index, 0, maxCount)
	c.within("ComputeUnits", d.ComputeUnits, 1, maxCount)
	c.powerOfTwo("SubGroupSize", d.SubGroupSize, 1, MaxSubGroupSize)
	c.within("MaxWorkGroupSize", d.MaxWorkGroupSize, 1, math.MaxInt32)
	c.within("MaxGroupsX", d.MaxGroupsX, 0, math.MaxInt32)
	c.within("MaxGroupsYZ", d.MaxGroupsYZ, 0, math.MaxInt32)
	c.within("MaxGroupSizeZ", d.MaxGroupSizeZ, 0, math.MaxInt32)
	c.within("MaxParameterBytes", d.MaxParameterBytes, 0, math.MaxInt32)
	c.within("MaxBarrierGroupSize", d.MaxBarrierGroupSize, 0, math.MaxInt32)
	c.within("LocalMemSize", d.LocalMemSize, 0, maxLocal)
	c.within("LocalMemPerGroup", d.LocalMemPerGroup, 0, maxLocal)
	c.within("MaxLocalMemPerGroup", d.MaxLocalMemPerGroup, 0, maxLocal)
	if d.LocalMemPerGroup > d.MaxLocalMemPerGroup {
		c.refuse("LocalMemPerGroup", fmt.Sprint(d.LocalMemPerGroup),
			fmt.Sprintf("at most MaxLocalMemPerGroup, which is %d", d.MaxLocalMemPerGroup))
	}
	c.within64("GlobalMemSize", d.GlobalMemSize, 1, maxBytes)
	c.within64("MaxAllocSize", d.MaxAllocSize, 1, maxBytes)
	c.powerOfTwo("AllocAlignment", d.AllocAlignment, 256, maxCount)

	switch d.Kind {
	case result.KindGPU:
		c.computeUnit(d)
		c.pipes(d)
		c.caches(d)
		c.timing(d)
	case result.KindFPGA:
		c.within("DDRChannels", d.DDRChannels, 1, 1024)
		c.powerOfTwo("DDRWidthBits", d.DDRWidthBits, 8, maxCount)
		c.powerOfTwo("DDRInterleave", d.DDRInterleave, 1, maxLocal)
		c.fabric(&d.Fabric)
		c.timing(d)
	case result.KindEmulator, result.KindCPU:
	default:
		c.refuse("Kind", fmt.Sprintf("%q", d.Kind), `"GPU", "FPGA", "emulator" or "CPU"`)
	}
	return c.fault
}

// A checker keeps the first fault that it finds.
type checker struct {
	device string
	fault  *diag.Diagnostic
}

func (c *checker) computeUnit(d *Device) {
	c.within("MaxGroupsPerUnit", d.MaxGroupsPerUnit, 1, maxCount)
	c.within("MaxSubGroupsPerUnit", d.MaxSubGroupsPerUnit, 1, maxCount)
	c.within("RegistersPerUnit", d.RegistersPerUnit, 1, maxLocal)
	c.within("RegisterFiles", d.RegisterFiles, 1, maxCount)
	c.within("RegisterGranularity", d.RegisterGranularity, 1, maxCount)
	c.within("MaxRegisters", d.MaxRegisters, 1, maxCount)
	c.within("LocalMemReserved", d.LocalMemReserved, 0, maxLocal)
	c.within("LocalMemGranularity", d.LocalMemGranularity, 1, maxCount)
	c.powerOfTwo("LocalMemBanks", d.LocalMemBanks, 1, MaxBanks)
	c.powerOfTwo("BankWidth", d.BankWidth, 1, 16)
	c.powerOfTwo("SectorSize", d.SectorSize, 1, 256)
}

func (c *checker) timing(d *Device) {
	c.within("ClockMHz", d.ClockMHz, 1, maxCount)
	c.within64("GlobalMemBandwidth", d.GlobalMemBandwidth, 1, maxBytes)
	c.link("PinnedToDevice", d.PinnedToDevice)
	c.link("DeviceToPinned", d.DeviceToPinned)
	c.link("PageableToDevice", d.PageableToDevice)
	c.link("DeviceToPageable", d.DeviceToPageable)
	c.link("DeviceCopy", d.DeviceCopy)
	c.link("DeviceFill", d.DeviceFill)
	if d.Has(USMHost) {
		c.link("HostAccess", d.HostAccess)
	}
	if d.Has(USMShared) {
		c.link("PageMigration", d.PageMigration)
		c.powerOfTwo("PageSize", d.PageSize, 256, maxLocal)
	}
}

func (c *checker) link(field string, l Link) {
	c.within64(field+".Bandwidth", l.Bandwidth, 1, maxBytes)
	c.within64(field+".Latency", int64(l.Latency), 0, maxLatency)
	c.within64(field+".InitialBytes", l.InitialBytes, 0, maxBytes)
	if l.InitialBytes > 0 {
		c.within64(field+".InitialBandwidth", l.InitialBandwidth, 1, maxBytes)
	}
}

func (c *checker) within(field string, v, lo, hi int) {
	c.within64(field, int64(v), int64(lo), int64(hi))
}

func (c *checker) within64(field string, v, lo, hi int64) {
	if v < lo || v > hi {
		c.refuse(field, fmt.Sprint(v), fmt.Sprintf("from %d to %d", lo, hi))
	}
}

func (c *checker) powerOfTwo(field string, v, lo, hi int) {
	if v < lo || v > hi || v&(v-1) != 0 {
		c.refuse(field, fmt.Sprint(v), fmt.Sprintf("a power of two from %d to %d", lo, hi))
	}
}

func (c *checker) refuse(field, value, want string) {
	if c.fault == nil {
		c.fault = diag.Errorf(diag.Pos{}, diag.Unsupported, "device %q has %s %s, which must be %s", c.device, field, value, want).
			Help("start from a built-in device such as sim.H100(), and change only the fields in question")
	}
}
