package sim

// This file declares groups and their algorithms. The device compiler translates each call itself.

// A Group is a work-group, a sub-group or a part of one. Every one of its work-items must make each call of
// Barrier or of a group algorithm, which orders their accesses to memory before it ahead of those after it.
type Group struct {
	_ uint8 // to the device compiler: 0 for a work-group, 1 for a sub-group, or the size of a part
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

// Partition divides a sub-group into parts of adjacent work-items, and returns the work-item's: SYCL's fixed-size group,
// and CUDA's tiled_partition. size is a power of two that is known at submission. Each part can make its calls alone.
// Its ID and its Count are within the sub-group.
func (Group) Partition(size int) Group { panic(kernelOnly("Group.Partition")) }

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

// ReduceFunc is Reduce for any type, with an operation of your own. That must be associative, and need not commute.
// It gets the values of earlier work-items first, and may use no group algorithm itself.
func ReduceFunc[T any](g Group, v T, op func(x, y T) T) T { panic(kernelOnly("ReduceFunc")) }

// InclusiveScanFunc is InclusiveScan with an operation as for ReduceFunc.
func InclusiveScanFunc[T any](g Group, v T, op func(x, y T) T) T {
	panic(kernelOnly("InclusiveScanFunc"))
}

// ExclusiveScanFunc is ExclusiveScan with an operation as for ReduceFunc. The first work-item gets identity.
func ExclusiveScanFunc[T any](g Group, v, identity T, op func(x, y T) T) T {
	panic(kernelOnly("ExclusiveScanFunc"))
}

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

// Ballot returns a bit for each work-item of a sub-group, or of a part of one, that is set if its ok holds.
// The lowest bit is that of LocalID 0.
func Ballot(g Group, ok bool) uint32 { panic(kernelOnly("Ballot")) }

// Match is the Ballot of the work-items whose v has the same bits as this one's: CUDA's __match_any_sync.
func Match[T Scalar](g Group, v T) uint32 { panic(kernelOnly("Match")) }

// ActiveLanes returns a bit, as Ballot does, for each work-item that is making this call just now: CUDA's __activemask.
// It waits for none. Here that is all which have come the same way, but a device promises only the work-item's own.
func ActiveLanes(g Group) uint32 { panic(kernelOnly("ActiveLanes")) }
