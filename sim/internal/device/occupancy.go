package device

// This file finds how many work-groups a compute unit holds at once: the least that any of its four limits allows.
// It follows CUDA's occupancy calculator.

import (
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// Occupancy is the occupancy calculator. registers is for one work-item, and localBytes,
// which may reach MaxLocalMemPerGroup, for one work-group. A group that asks for more
// than the device allows has no groups per unit. Only a GPU has occupancy.
func (d Device) Occupancy(groupSize, registers, localBytes int) result.Occupancy {
	Validate(&d)
	o, _ := Fit(&d, groupSize, registers, localBytes)
	return o
}

// Fit is [Device.Occupancy] for a valid device, with what each resource would allow.
func Fit(d *Device, groupSize, registers, localBytes int) (result.Occupancy, result.GroupLimits) {
	checkFit(d, groupSize, registers, localBytes)
	subGroups := (groupSize-1)/d.SubGroupSize + 1
	l := result.GroupLimits{Groups: d.MaxGroupsPerUnit}
	if groupSize <= d.MaxWorkGroupSize {
		l.SubGroups = d.MaxSubGroupsPerUnit / subGroups
	}
	if registers <= d.MaxRegisters {
		each := roundUp(max(registers, 1)*d.SubGroupSize, d.RegisterGranularity)
		l.Registers = d.RegistersPerUnit / d.RegisterFiles / each * d.RegisterFiles / subGroups
	}
	if localBytes <= d.MaxLocalMemPerGroup {
		l.LocalMemory = l.Groups // for groups that take none
		if each := roundUp(localBytes+d.LocalMemReserved, d.LocalMemGranularity); each > 0 {
			l.LocalMemory = d.LocalMemSize / each
		}
	}

	// In a tie the fixed limits come first, since saving on the others would gain nothing;
	// registers come last, since their number is usually an estimate.
	o := result.Occupancy{GroupsPerUnit: min(l.Groups, l.SubGroups, l.Registers, l.LocalMemory)}
	switch o.GroupsPerUnit {
	case l.Groups:
		o.Limiter = result.LimitGroups
	case l.SubGroups:
		o.Limiter = result.LimitSubGroups
	case l.LocalMemory:
		o.Limiter = result.LimitLocalMemory
	default:
		o.Limiter = result.LimitRegisters
	}
	o.Fraction = float64(o.GroupsPerUnit*subGroups) / float64(d.MaxSubGroupsPerUnit)
	return o, l
}

func checkFit(d *Device, groupSize, registers, localBytes int) {
	var at diag.Pos
	switch {
	case d.Kind == result.KindFPGA:
		panic(diag.Errorf(at, diag.Unsupported,
			"%s is an FPGA, which has no compute units for work-groups to occupy", d.Name).
			Help("launch the kernel and see Profile.Pipelines, which says how full each pipeline is"))
	case d.Kind != result.KindGPU:
		panic(diag.Errorf(at, diag.Unsupported, "%s has no model of occupancy", d.Name).
			Help("ask a GPU such as sim.H100(), or see Profile.Pipelines after a launch on sim.Arria10()"))
	case groupSize < 1:
		panic(diag.Errorf(at, diag.InvalidRange, "a work-group cannot have %d work-items", groupSize))
	case registers < 0:
		panic(diag.Errorf(at, diag.Unsupported, "a work-item cannot have %d registers", registers))
	case localBytes < 0:
		panic(diag.Errorf(at, diag.LocalMemorySize, "a work-group cannot have %d bytes of local memory", localBytes))
	}
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }
