package gpu

// This file says how occupancy depends on each of a launch's demands.
// It tries every size of work-group, and finds the steps for registers and local memory by bisection.

import (
	"slices"
	"sort"

	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// Curves returns the occupancy of a launch if one of its demands were different.
func Curves(d *device.Device, groupSize, registers, localBytes int) result.OccupancyCurves {
	fit := func(groupSize, registers, localBytes int) result.Occupancy {
		o, _ := device.Fit(d, groupSize, registers, localBytes)
		return o
	}
	bySize := curve(func(n int) result.Occupancy { return fit(n, registers, localBytes) })
	byRegisters := curve(func(n int) result.Occupancy { return fit(groupSize, n, localBytes) })
	byLocal := curve(func(n int) result.Occupancy { return fit(groupSize, registers, n) })

	var sizes []int
	for i := range min(d.MaxWorkGroupSize/d.SubGroupSize, d.MaxSubGroupsPerUnit, maxPoints) {
		sizes = append(sizes, (i+1)*d.SubGroupSize)
	}
	return result.OccupancyCurves{
		GroupSize:  bySize.points(sizes, groupSize),
		Registers:  byRegisters.points(byRegisters.steps(1, d.MaxRegisters), registers),
		LocalBytes: byLocal.points(byLocal.steps(0, d.MaxLocalMemPerGroup), localBytes),
	}
}

// maxPoints is more than any real device needs.
const maxPoints = 256

// A curve gives the occupancy at each value of one demand.
type curve func(int) result.Occupancy

// steps returns lo, hi and both sides of each step between them, of a curve that never rises.
func (f curve) steps(lo, hi int) []int {
	values := []int{lo, hi}
	for lo < hi && f(lo).GroupsPerUnit != f(hi).GroupsPerUnit && len(values) < maxPoints {
		level := f(lo).GroupsPerUnit
		lo += sort.Search(hi-lo, func(i int) bool { return f(lo+i).GroupsPerUnit != level })
		values = append(values, lo-1, lo)
	}
	return values
}

// points returns the curve at the values and at the launch's own, in ascending order.
func (f curve) points(values []int, own int) (list []result.OccupancyPoint) {
	values = append(values, own)
	slices.Sort(values)
	for _, v := range slices.Compact(values) {
		list = append(list, result.OccupancyPoint{Value: v, Occupancy: f(v)})
	}
	return list
}
