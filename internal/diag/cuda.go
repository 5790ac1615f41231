package diag

// This file puts what the simulator says into CUDA's words. All of it is written once, in those of SYCL and package sim.

import "strings"

var cudaWords = strings.NewReplacer(
	"work-item", "thread", "Work-item", "Thread",
	"work-group", "block", "Work-group", "Block",
	"sub-group", "warp", "Sub-group", "Warp",
	"local memory", "shared memory", "Local memory", "Shared memory", "private memory", "local memory",
	"local load", "shared load", "Local load", "Shared load", "local store", "shared store", "Local store", "Shared store",
	"local atomic", "shared atomic", "Local atomic", "Shared atomic",
	"a compute unit", "an SM", "A compute unit", "An SM", "compute unit", "SM", "Compute unit", "SM",
	" group", " block", "Groups", "Blocks",
	"captured arrays", "constant memory", "a nil pointer", "a null pointer",

	"it.Barrier()", "__syncthreads()", "sim.Fence()", "__threadfence()", "sim.Local", "shared memory",
	"sim.CommitCopies()", "__pipeline_commit()", "sim.WaitCopies", "__pipeline_wait_prior",
	" or with sim.Reduce", " or with shuffles", "launch with sim.Restrict()", "declare them __restrict__, and launch with sim.Restrict()",
	"sim.AtomicCompareExchange", "atomicCAS", "sim.AtomicLoad", "cuda::atomic_ref's load", "sim.AtomicStore", "cuda::atomic_ref's store",
	"sim.Atomic", "atomic", "sim.Acquire", "memory_order_acquire", "sim.Release", "memory_order_release",
	"sim.GroupScope", "the block's, as in atomicAdd_block", "sim.SubGroupScope", "the block's, as in atomicAdd_block",
	"sim.DeviceScope", "the device's, as in atomicAdd and __threadfence",
	"does not run in lock step", "does not run in lock step, and volatile does not make it; __syncwarp() is a barrier for one",
)

// InCUDA returns text in CUDA's words.
func InCUDA(text string) string { return cudaWords.Replace(text) }

// InCUDA puts d into CUDA's words.
func (d *Diagnostic) InCUDA() {
	d.Message, d.Remedy = InCUDA(d.Message), InCUDA(d.Remedy)
	for i := range d.Notes {
		d.Notes[i].Message = InCUDA(d.Notes[i].Message)
	}
}
