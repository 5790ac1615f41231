package sim

// This file declares groups and their algorithms. The device compiler translates each call itself.

// A Group is a work-group or a sub-group. Every one of its work-items must make each call of
// Barrier or of a group algorithm, which orders their accesses to memory before it ahead of those after it.
type Group struct {
	_ bool // to the device compiler, whether it is a sub-group
}

// Barrier waits until every work-item of the group has reached it.
func (Group) Barrier() { panic(kernelOnly("Group.Barrier")) }

// LocalID returns the work-item's linear index in the group.
func (Group) LocalID() int { panic(kernelOnly("Group.LocalID")) }

// Size returns the number of work-items in the group. The last sub-group of a work-group may be short.
func (Group) Size() int { panic(kernelOnly("Group.Size")) }

// ID returns the linear index of a work-group in the launch, or of a sub-group in its work-group.
func (Group) ID() int { panic(kernelOnly("Group.ID")) }

// Count returns the number of work-groups in the launch, or of sub-groups in the work-group.
func (Group) Count() int { panic(kernelOnly("Group.Count")) }

// Leader reports whether the work-item is the group's first.
func (Group) Leader() bool { panic(kernelOnly("Group.Leader")) }

// An Op is a way to combine two values. Floats are combined in the order of the work-items.
type Op int

// The operations. The last three are for integers.
const (
	Plus Op = iota
	Minimum
	Maximum
	Multiplies
	BitAnd
	BitOr
	BitXor
)

// Reduce returns the combination of every work-item's v.
func Reduce[T Number](g Group, v T, op Op) T { panic(kernelOnly("Reduce")) }

// InclusiveScan returns the combination of v over the work-items up to and including this one.
func InclusiveScan[T Number](g Group, v T, op Op) T { panic(kernelOnly("InclusiveScan")) }

// ExclusiveScan returns the combination of v over the work-items before this one. The first gets the identity of op.
func ExclusiveScan[T Number](g Group, v T, op Op) T { panic(kernelOnly("ExclusiveScan")) }

// Broadcast returns the v of the work-item whose LocalID in the group is from.
func Broadcast[T any](g Group, v T, from int) T { panic(kernelOnly("Broadcast")) }

// SelectFrom is Broadcast in which each work-item names its own source.
// If there is no such work-item it gets its own v.
func SelectFrom[T any](g Group, v T, from int) T { panic(kernelOnly("SelectFrom")) }

// ShiftLeft returns the v of the work-item delta places later, or else its own: CUDA's __shfl_down_sync.
func ShiftLeft[T any](g Group, v T, delta int) T { panic(kernelOnly("ShiftLeft")) }

// ShiftRight returns the v of the work-item delta places earlier, or else its own: CUDA's __shfl_up_sync.
func ShiftRight[T any](g Group, v T, delta int) T { panic(kernelOnly("ShiftRight")) }

// PermuteXor returns the v of the work-item whose LocalID differs in the bits of mask, or else its own:
// CUDA's __shfl_xor_sync.
func PermuteXor[T any](g Group, v T, mask int) T { panic(kernelOnly("PermuteXor")) }

// AnyOf reports whether ok holds for some work-item of the group.
func AnyOf(g Group, ok bool) bool { panic(kernelOnly("AnyOf")) }

// AllOf reports whether ok holds for every work-item of the group.
func AllOf(g Group, ok bool) bool { panic(kernelOnly("AllOf")) }

// NoneOf reports whether ok holds for no work-item of the group.
func NoneOf(g Group, ok bool) bool { panic(kernelOnly("NoneOf")) }
