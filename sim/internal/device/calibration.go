package device

// This file has the finer figures of a GPU, which a device may leave out.

import (
	"cmp"
	"reflect"
	"sync"
)

// A Calibration holds the finer figures of a GPU's model: what its long operations cost,
// what registers its compiler needs, and for how long its caches keep a line.
// A GPU whose Calibration is zero throughout is modelled with the H100's.
type Calibration struct {
	IntegerDivide Routine // an integer division or remainder, by a divisor that is not constant
	Divide        Routine // a division of floats
	Sqrt          Routine // a square root
	Exp           Routine // Exp and Exp2
	Tanh          Routine // a hyperbolic tangent
	Sin           Routine // Sin, Cos and Tan
	Pow           Routine // Pow and Gamma
	Log           Routine // a logarithm, and any other function that takes a routine

	// ReferenceLatency is the ArithmeticLatency, in cycles, at which the routines' latencies are given.
	// They grow and shrink with the device's own.
	ReferenceLatency int

	WideMultiplies   int // instructions, one after another, in a multiplication of 64-bit integers
	MaxScaleExponent int // a float32 product can also double or halve its result up to this many times, at no cost

	ReservedRegisters int // registers of a work-item that hold its stack pointer and the compiler's temporaries
	MinRegisters      int // the fewest registers that the compiler gives a work-item

	LoadsInFlight         int // successive loads that a sub-group issues before any other can evict their lines from L1
	WaveSkew              int // accesses by which two work-groups of a wave may differ and still share a line of L2
	LifetimeSpreadPercent int // the percentage by which a line may stay in a cache longer or shorter than the mean
	GroupActivePercent    int // the percentage of GroupLatency that counts towards achieved occupancy
}

// A Routine is the cost of an operation that takes many instructions.
type Routine struct {
	Cycles32  int // cycles for which it keeps a scheduler busy, with operands of 32 bits
	Latency32 int // cycles until its result can be used, with operands of 32 bits
	Cycles64  int // cycles for which it keeps a scheduler busy, with operands of 64 bits
	Latency64 int // cycles until its result can be used, with operands of 64 bits
}

// CalibrationOf returns the calibration with which a GPU is modelled. The models never read the field itself.
func CalibrationOf(d *Device) Calibration { return cmp.Or(d.Calibration, defaultCalibration()) }

var defaultCalibration = sync.OnceValue(func() Calibration { return H100().Calibration })

// Same reports whether two devices give the same results. Their indices and their limits on what is portable
// may differ, and either may leave out the figures that have defaults, as the files of earlier releases do.
func Same(a, b Device) bool {
	for _, d := range []*Device{&a, &b} {
		d.Calibration, d.Fabric = CalibrationOf(d), *FabricOf(d)
		d.Index, d.MaxParameterBytes, d.MaxBarrierGroupSize = 0, 0, 0
		d.ComputeCapability, d.TensorLanes, d.TensorLatency = 0, 0, 0
		d.MaxGroupsX, d.MaxGroupsYZ, d.MaxGroupSizeZ = 0, 0, 0
	}
	return reflect.DeepEqual(a, b)
}
