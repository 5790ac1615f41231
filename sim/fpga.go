package sim

// Loop attributes stand first in the body of their loop. Their arguments are evaluated at submission.
// On the host they do nothing.

import (
	"lanebook/internal/seam"
	"lanebook/sim/internal/run"
)

// Unroll asks for factor copies of the loop's body.
func Unroll(factor int) {}

// UnrollFully asks for a copy of the loop's body for each iteration. The trip count must be a constant.
func UnrollFully() {}

// IVDep promises that no iteration depends on another through the given slices or pointers, or through any if none is given.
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

// A Pipe is a FIFO between two FPGA kernels that run at the same time.
type Pipe[T any] struct{ pipe run.Pipe }

// anyPipe stands for every Pipe in interpreted code.
type anyPipe = Pipe[struct{}]

// NewPipe returns a pipe with room for depth values.
func NewPipe[T any](depth int) *Pipe[T] { return (*Pipe[T])(standard.newPipe(callerFor[T](), depth)) }

func (n notebook) newPipe(at *seam.Site, depth int) *anyPipe {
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
