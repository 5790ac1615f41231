package sim_test

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"lanebook/sim"
)

// Package sim is real code: all but a launch works without the interpreter.

func TestCompiledCopies(t *testing.T) {
	q := sim.NewQueue(sim.H100(), sim.InOrder())
	data := make([]int32, 4)
	sim.Iota(data, 1)
	dev, shared := sim.ToDevice(q, data), sim.MallocShared[int32](q, 4)
	sim.Fill(q, dev[2:], 9)
	if p := sim.Memcpy(q, shared, dev).Profile(); p.Bytes != 16 || p.Time <= 0 {
		t.Errorf("the copy moved %d bytes in %v", p.Bytes, p.Time)
	}
	sim.Free(q, dev)

	buf := sim.NewBuffer(shared)
	q.Submit(func(h *sim.Handler) {
		x := buf.Access(h, sim.ReadWrite, sim.Ranged(1, 1))
		h.HostTask(func() { x[0] *= 10 })
	})
	buf.HostAccess(sim.ReadWrite, func(x []int32) { sim.Store4(x, 0, sim.Vec4[int32]{-x[0], x[1], x[2], sim.Load4(x, 0)[3] + 1}) })
	buf.Close()
	if want := []int32{-1, 20, 9, 10}; !slices.Equal(sim.ToHost(q, shared), want) {
		t.Errorf("got %v, want %v", shared, want)
	}
}

func TestCompiledAtomics(t *testing.T) {
	var sum float32
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for range 100 {
				sim.AtomicAdd(&sum, sim.Sqrt(float32(4)))
			}
		})
	}
	wg.Wait()
	if seen, swapped := sim.AtomicCompareExchange(&sum, 1600, 1); seen != 1600 || !swapped || sim.AtomicLoad(&sum) != 1 {
		t.Errorf("saw %v, swapped %v, left %v", seen, swapped, sum)
	}
}

func TestCompiledLaunchSaysWhyNot(t *testing.T) {
	trace := sim.Record(func() { sim.NewQueue(sim.CPU()).SingleTask(func() {}) })
	if len(trace.Diagnostics) != 1 {
		t.Fatalf("got %v", trace.Diagnostics)
	}
	if d := trace.Diagnostics[0]; d.Code != sim.CodeUnsupported || filepath.Base(d.File) != "compiled_test.go" || !strings.Contains(d.Text, "lanebook run") {
		t.Errorf("got %s", d.Text)
	}
}
