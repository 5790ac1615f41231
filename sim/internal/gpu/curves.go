package gpu

// This file says how occupancy depends on each of a launch's demands.

import (
	"slices"

	"lanebook/sim/internal/device"
	"lanebook/sim/internal/result"
)

// Curves returns the occupancy of a launch if one of its demands were different.
func Curves(d *device.Device, groupSize, registers, localBytes int) result.OccupancyCurves {
	fit := func(groupSize, registers, localBytes int) result.Occupancy {
		o, _ := device.Fit(d, groupSize, registers, localBytes)
		return o
	}
	var sizes []int
	for n := d.SubGroupSize; n <= d.MaxWorkGroupSize && n <= d.MaxSubGroupsPerUnit*d.SubGroupSize && len(sizes) < mostPoints; n += d.SubGroupSize {
		sizes = append(sizes, n)
	}
	bySize := func(n int) result.Occupancy { return fit(n, registers, localBytes) }
	byRegisters := func(n int) result.Occupancy { return fit(groupSize, n, localBytes) }
	byLocal := func(n int) result.Occupancy { return fit(groupSize, registers, n) }
	return result.OccupancyCurves{
		GroupSize:  points(append(sizes, groupSize), bySize),
		Registers:  points(append(steps(1, d.MaxRegisters, byRegisters), registers), byRegisters),
		LocalBytes: points(append(steps(0, d.MaxLocalMemPerGroup, byLocal), localBytes), byLocal),
	}
}

// mostPoints is more than any real device needs.
const mostPoints = 256

// steps returns lo, hi and both sides of each step between them, of an occupancy that never rises.
func steps(lo, hi int, f func(int) result.Occupancy) []int {
	values := []int{lo, hi}
	for lo < hi && f(lo).GroupsPerUnit != f(hi).GroupsPerUnit && len(values) < mostPoints {
		same, other := lo, hi
		for level := f(lo).GroupsPerUnit; other-same > 1; {
			if middle := (same + other) / 2; f(middle).GroupsPerUnit == level {
				same = middle
			} else {
				other = middle
			}
		}
		values, lo = append(values, same, other), other
	}
	return values
}

func points(values []int, f func(int) result.Occupancy) (list []result.OccupancyPoint) {
	slices.Sort(values)
	for _, v := range slices.Compact(values) {
		list = append(list, result.OccupancyPoint{Value: v, Occupancy: f(v)})
	}
	return list
}
