package run

// This file connects kernels to pipes.

import (
	"reflect"
	"unsafe"
	"weak"

	"lanebook/internal/diag"
	"lanebook/internal/ir"
	"lanebook/internal/seam"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/engine"
	"lanebook/sim/internal/result"
)

// A Pipe is a FIFO between two kernels. A pointer to the user's sim.Pipe is a pointer to one.
type Pipe struct {
	fifo engine.Pipe
	used bool // it is among the runtime's pipes
}

// pipes are those that kernels have used.
type pipes []weak.Pointer[Pipe]

// empty discards what the pipes hold.
func (all *pipes) empty() {
	for _, w := range *all {
		if p := w.Value(); p != nil {
			p.fifo.Empty()
			p.used = false
		}
	}
	*all = nil
}

// InitPipe makes p a pipe with room for depth elements. With depth 0 it has room for one.
func (rt *Runtime) InitPipe(at *seam.Site, p *Pipe, elem reflect.Type, depth int) {
	rt.enter()
	defer rt.leave(at)
	if depth < 0 {
		panic(diag.Errorf(at.Pos, diag.InvalidRange, "a pipe cannot hold %d elements", depth).Help("give a depth of 0 or more"))
	}
	element(at, elem)
	p.fifo.Depth = max(1, depth)
}

// checkPipes refuses a kernel with pipes on a device that has none.
func checkPipes(d *device.Device, k *ir.Kernel) {
	for in := range k.Instrs {
		if in.Op != ir.PipeRead && in.Op != ir.PipeWrite {
			continue
		}
		if d.Kind != result.KindFPGA && d.Kind != result.KindEmulator {
			panic(diag.Errorf(in.Pos, diag.Unsupported, "%s has no pipes", d.Name).
				Help("launch the kernel on sim.Arria10() or sim.FPGAEmulator(), or pass the data through memory"))
		}
		for _, part := range in.Args[1:] {
			if part.Type == ir.Ptr {
				panic(diag.Errorf(in.Pos, diag.KernelLanguage, "kernels do not support pointers in a pipe").Help("send an index"))
			}
		}
	}
}

// Pipe implements [engine.World].
func (l *launch) Pipe(handle unsafe.Pointer, use *ir.Instr) (*engine.Pipe, *diag.Diagnostic) {
	p := (*Pipe)(handle)
	if p == nil || p.fifo.Depth == 0 {
		return nil, diag.Errorf(use.Pos, diag.NilDereference, "%s uses a pipe that was never made", use.Text).Help("make it on the host with sim.NewPipe")
	}
	if !p.used {
		p.used, l.rt.pipes = true, append(l.rt.pipes, weak.Make(p))
	}
	return &p.fifo, nil
}
