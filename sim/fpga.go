package sim

// This file has what only an FPGA uses: attributes of loops and of on-chip memory, images, and pipes.

// Loop attributes stand first in the body of their loop. Their arguments are evaluated at submission.
// On the host they do nothing.

import (
	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/fpga"
	"lanebook/sim/internal/runtime"
)

// Unroll asks for factor copies of the loop's body.
func Unroll(factor int) {}

// UnrollFully asks for a copy of the loop's body for each iteration. The trip count must be a constant.
func UnrollFully() {}

// IVDep promises that no iteration depends on another through the given slices or pointers,
// or through any if none is given.
func IVDep(arrays ...any) {}

// SafeLen is IVDep for iterations that are fewer than the given number apart: ivdep(safelen).
func SafeLen(iterations int, arrays ...any) {}

// InitiationInterval demands that an iteration start every ii cycles.
func InitiationInterval(ii int) {}

// SpeculatedIterations sets how many iterations may start before the exit condition is known.
func SpeculatedIterations(n int) {}

// MaxConcurrency limits the iterations in flight.
func MaxConcurrency(n int) {}

// MaxInterleaving limits how many iterations of the outer loop may be in this one at once.
func MaxInterleaving(n int) {}

// LoopCoalesce flattens the given number of nested loops into one.
func LoopCoalesce(levels int) {}

// NoFusion keeps the loop from being fused with its neighbours.
func NoFusion() {}

// DisablePipelining makes each iteration wait for the end of the one before.
func DisablePipelining() {}

// TargetClock schedules an FPGA kernel for a clock, and raises II rather than lower that: scheduler_target_fmax_mhz.
func TargetClock(mhz int) Option { return Option{func(o *runtime.Options) { o.TargetMHz = &mhz }} }

// OnChip steers how an FPGA builds an array that the kernel declares. Local and LocalSlice take the same options.
// Their arguments are evaluated at submission, and 0 leaves the choice to the compiler.
// On other devices they do nothing.
func OnChip[T any](array *T, o ...MemOption) {}

// Banks splits on-chip memory into n parts, each with ports of its own. n is a power of two.
func Banks(n int) MemOption { return MemOption{steer: 1, amount: n} }

// MaxReplicates limits the copies of on-chip memory that are made to get more ports for reading.
func MaxReplicates(n int) MemOption { return MemOption{steer: 2, amount: n} }

// PrivateCopies sets how many iterations or work-groups can use on-chip memory at once.
func PrivateCopies(n int) MemOption { return MemOption{steer: 3, amount: n} }

// Pumps runs on-chip memory at 1 or 2 times the kernel's clock, which gives it two or four ports.
func Pumps(n int) MemOption { return MemOption{steer: 4, amount: n} }

// InMLABs builds on-chip memory from MLABs, not from M20K blocks.
func InMLABs() MemOption { return MemOption{steer: 5, amount: 1} }

// Image returns the Report of one FPGA image that holds several kernels. They share its area and its slowest clock.
func Image(kernel *Report, others ...*Report) *Report { return image(caller(), kernel, others...) }

func image(at *binding.Site, kernel *Report, others ...*Report) *Report {
	all := append([]*Report{kernel}, others...)
	for _, r := range all {
		if r == nil || r.Device != kernel.Device {
			panic(diag.Errorf(at.Pos, diag.Unsupported, "an image takes the Reports of kernels for one device").
				Help("get each from Event.Report"))
		}
	}
	return fpga.Image(all)
}

// A Pipe is a FIFO between two FPGA kernels that run at the same time.
type Pipe[T any] struct {
	_    [0]*T // so that it cannot be converted to a pipe of another type
	pipe runtime.Pipe
}

// anyPipe stands for every Pipe in interpreted code.
type anyPipe = Pipe[struct{}]

// NewPipe returns a pipe with room for depth values.
func NewPipe[T any](depth int) *Pipe[T] {
	return &Pipe[T]{pipe: standard.newPipe(callerFor[T](), depth).pipe}
}

func (n notebook) newPipe(at *binding.Site, depth int) *anyPipe {
	p := new(anyPipe)
	n.rt.InitPipe(at, &p.pipe, at.TypeArgs[0].Type, depth)
	return p
}

// Read waits for a value, and takes it.
func (*Pipe[T]) Read() T { panic(kernelOnly("Pipe.Read")) }

// Write waits for room, and adds v.
func (*Pipe[T]) Write(v T) { panic(kernelOnly("Pipe.Write")) }

// TryRead takes a value if there is one.
func (*Pipe[T]) TryRead() (v T, ok bool) { panic(kernelOnly("Pipe.TryRead")) }

// TryWrite adds v if there is room.
func (*Pipe[T]) TryWrite(v T) (ok bool) { panic(kernelOnly("Pipe.TryWrite")) }
