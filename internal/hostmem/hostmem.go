// Package hostmem says whether this computer will give the process more memory.
//
// Go's allocator cannot be asked: it ends the process when it is refused, and a container ends one that
// outgrows its limit. So whoever allocates for the user asks here first.
package hostmem

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"lanebook/internal/diag"
)

const (
	// interval is how many bytes pass without a look at the system.
	interval = 32 << 20
	// reserve is kept for those, for the collector, and for reporting the error.
	reserve = 192 << 20
)

// A Gauge follows one notebook's allocations. It is safe for concurrent use, and the zero Gauge is ready.
type Gauge struct{ unchecked atomic.Int64 }

// HasRoom reports whether n more bytes can be had, if need be after collecting garbage.
func (g *Gauge) HasRoom(n int64) bool {
	if n < interval && g.unchecked.Add(n) < interval {
		return true
	}
	g.unchecked.Store(0)
	if fits(n) {
		return true
	}
	runtime.GC()
	return fits(n)
}

// fits reports whether n more bytes are within the limits of the container, the computer and the address space.
func fits(n int64) bool {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	idle := int64(samples[1].Value.Uint64() + samples[2].Value.Uint64())
	used := int64(samples[0].Value.Uint64()) - idle
	limit, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err == nil && uint64(used+n+reserve) > limit {
		return false
	}
	// What the heap has idle may be in pieces, so only half of it counts.
	return 2*n+reserve <= idle || mappable(n+reserve)
}

// Refusal returns the error for n bytes that cannot be had. It has no position.
func Refusal(n int64) *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.OutOfMemory, "this computer cannot give the notebook %d more bytes", n).
		Help("try a smaller problem, and set variables that are no longer needed to nil")
}
