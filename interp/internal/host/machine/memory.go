package machine

// This file ends a cell that would take more heap or stack than there is, which would otherwise end the process.

import (
	"fmt"

	"lanebook/internal/diag"
	"lanebook/internal/hostmem"
)

const (
	// maxAllocation is the largest single allocation.
	maxAllocation = 16 << 30

	// maxDepth is the deepest that calls may nest. It keeps a goroutine's stack well within Go's limit.
	maxDepth = 100_000

	// maxStack bounds the variables of the calls under way, once there are more than fewCalls.
	maxStack = 512 << 20
	fewCalls = 32
)

// Reserve ends the cell unless size more bytes can be allocated at once.
func (m *Machine) Reserve(size uintptr) {
	if size > maxAllocation {
		panic(diag.Errorf(diag.Pos{}, diag.OutOfMemory, "cannot allocate %d GiB on the host at once", size>>30).
			Help("keep each slice or array within %d GiB", maxAllocation>>30))
	}
	if !m.room.HasRoom(int64(size)) {
		panic(hostmem.Refusal(int64(size)))
	}
}

// Hold counts a variable that is no register as part of f.
func (f *Frame) Hold(size uintptr) { f.stack += size }

// overflow returns the panic that ends a call from f, or nil if there is room for one.
func (f *Frame) overflow() *Panic {
	var why string
	switch {
	case f.depth >= maxDepth:
		why = fmt.Sprintf("calls nest more than %d deep", maxDepth)
	case f.stack > maxStack && f.depth > fewCalls:
		why = fmt.Sprintf("the variables of %d nested calls take more than %d MiB", f.depth, maxStack>>20)
	default:
		return nil
	}
	return &Panic{value: "stack overflow: " + why, fatal: true}
}
