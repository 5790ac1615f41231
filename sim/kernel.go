package sim

// The device compiler translates the functions in this file itself. Their bodies are for the host.

import (
	"lanebook/internal/diag"
)

// kernelOnly returns the error for calling on the host what has a meaning only in a kernel.
func kernelOnly(name string) *diag.Diagnostic {
	return diag.Errorf(Pos{}, diag.Unsupported, "sim.%s works only in a kernel", name).
		Help("launch the function with ParallelFor, NDRange or SingleTask instead of calling it")
}

// An Item tells a work-item of a ParallelFor where it is.
type Item struct{}

// ID returns the work-item's index in a dimension.
func (Item) ID(dim int) int { panic(kernelOnly("Item.ID")) }

// LinearID returns the work-item's index with all dimensions taken as one.
func (Item) LinearID() int { panic(kernelOnly("Item.LinearID")) }

// Range returns the number of work-items in a dimension.
func (Item) Range(dim int) int { panic(kernelOnly("Item.Range")) }

// An NDItem tells a work-item of an NDRange where it is.
type NDItem struct{}

// GlobalID returns the work-item's index in the launch.
func (NDItem) GlobalID(dim int) int { panic(kernelOnly("NDItem.GlobalID")) }

// LocalID returns the work-item's index in its work-group: CUDA's threadIdx.
func (NDItem) LocalID(dim int) int { panic(kernelOnly("NDItem.LocalID")) }

// GroupID returns the index of the work-item's work-group: CUDA's blockIdx.
func (NDItem) GroupID(dim int) int { panic(kernelOnly("NDItem.GroupID")) }

// GlobalRange returns the number of work-items in the launch.
func (NDItem) GlobalRange(dim int) int { panic(kernelOnly("NDItem.GlobalRange")) }

// LocalRange returns the number of work-items in a work-group: CUDA's blockDim.
func (NDItem) LocalRange(dim int) int { panic(kernelOnly("NDItem.LocalRange")) }

// GroupRange returns the number of work-groups: CUDA's gridDim.
func (NDItem) GroupRange(dim int) int { panic(kernelOnly("NDItem.GroupRange")) }

// GlobalLinearID is GlobalID with all dimensions taken as one.
func (NDItem) GlobalLinearID() int { panic(kernelOnly("NDItem.GlobalLinearID")) }

// LocalLinearID is LocalID with all dimensions taken as one.
func (NDItem) LocalLinearID() int { panic(kernelOnly("NDItem.LocalLinearID")) }

// GroupLinearID is GroupID with all dimensions taken as one.
func (NDItem) GroupLinearID() int { panic(kernelOnly("NDItem.GroupLinearID")) }

// Barrier is Group().Barrier(): CUDA's __syncthreads.
func (NDItem) Barrier() { panic(kernelOnly("NDItem.Barrier")) }

// Group returns the work-item's work-group.
func (NDItem) Group() Group { panic(kernelOnly("NDItem.Group")) }

// SubGroup returns the work-item's sub-group: CUDA's warp.
func (NDItem) SubGroup() Group { panic(kernelOnly("NDItem.SubGroup")) }

// Local returns the work-group's variable for this place in the source, undefined until written.
// Like a function-scope __shared__ it is static: every call of the enclosing function gets the same one.
func Local[T any](it NDItem, o ...MemOption) *T { panic(kernelOnly("Local")) }

// LocalSlice is Local with a length that is evaluated at submission.
func LocalSlice[T any](it NDItem, n int, o ...MemOption) []T { panic(kernelOnly("LocalSlice")) }

// Const evaluates v at submission and compiles the kernel for that value, as a C++ template argument would.
// It gives a sweep constant trip counts, and private arrays: make([]float32, sim.Const(depth)).
func Const[T any](v T) T { return v }

type (
	// Integer is any integer type.
	Integer interface {
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
	}

	// Float is any floating-point type.
	Float interface{ ~float32 | ~float64 }

	// Number is any integer or floating-point type.
	Number interface{ Integer | Float }
)
