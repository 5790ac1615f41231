package runtime

// This file follows data through the commands and the host code of an audited call.

import (
	"reflect"
	"slices"
	"unsafe"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/codegen"
	"lanebook/sim/internal/gpu/traffic"
	"lanebook/sim/internal/memory"
)

// An Audit is a recording that also knows where data came from.
type Audit struct {
	*Recording
	Commands []Audited          // one for each profile
	Elapsed  device.Picoseconds // on the host's modelled clock
	Unwaited *diag.Note         // the first command that the call did not wait for
	Outsider *diag.Note         // a command from before the call that did some of its work during it
	Read     []bool             // by input: a kernel read some of it, or of a copy

	rt      *Runtime
	origins origins
	peek    *diag.Note // the host's first read of an input, or of what a kernel wrote
	move    *move
	details map[*Command]*Audited
	moved   map[*memory.Allocation]*moved
}

// Audited is what a profile does not say about its command.
type Audited struct {
	Pos            diag.Pos
	Noun           string
	Device         *device.Device
	NeedsRegisters int // the estimate, if the launch claimed to need fewer; and otherwise 0

	// Of a kernel's accesses: the bytes that the call had moved already, and for a captured array those of one work-item.
	Repeated, Widths map[traffic.Place]int64

	// Of a copy.
	Within   bool   // it stays in the device
	Needless string // why it need not cross to the device or back, if that is so
	to       span
}

// A move is the first half of the host's copy or append, whose store comes next.
type move struct {
	from unsafe.Pointer
	n    int64
	note diag.Note
}

// Audit is Record, and follows the given slices from the start of f to its end.
func (rt *Runtime) Audit(at *binding.Site, f func(), inputs []reflect.Value) *Audit {
	a := &Audit{rt: rt, Read: make([]bool, len(inputs)), details: make(map[*Command]*Audited), moved: make(map[*memory.Allocation]*moved)}
	for i, s := range inputs {
		n := int64(s.Len()) * int64(s.Type().Elem().Size())
		a.origins.set(s.UnsafePointer(), n, Origin{Maker: Input, Input: i})
		a.Read[i] = n == 0
	}
	locked := func(f func()) {
		rt.mu.Lock()
		defer rt.mu.Unlock()
		f()
	}
	var own *Recording
	var earlier []standing
	defer locked(func() { rt.audits = slices.DeleteFunc(rt.audits, func(other *Audit) bool { return other == a }) })
	a.Recording = rt.Record(at, func() {
		locked(func() {
			own, a.Elapsed, rt.audits = rt.recordings[len(rt.recordings)-1], -rt.now, append(rt.audits, a)
			for _, c := range rt.queued {
				earlier = append(earlier, c.standing())
			}
			rt.Watching.Store(true)
		})
		f()
		locked(func() {
			if i := slices.IndexFunc(own.commands, func(c *Command) bool { return c.ran && c.past != nil }); i >= 0 {
				a.Unwaited = &diag.Note{Pos: own.commands[i].pos, Message: own.commands[i].noun}
			}
		})
	})
	locked(func() {
		a.Elapsed += rt.now
		if i := slices.IndexFunc(earlier, func(s standing) bool { return s != s.command.standing() }); i >= 0 {
			a.Outsider = &diag.Note{Pos: earlier[i].command.pos, Message: earlier[i].command.noun}
		}
		for _, c := range a.commands {
			if c.state == ended && c.ran {
				a.Commands = append(a.Commands, a.conclude(c))
			}
		}
	})
	return a
}

// A standing is how far a command has got.
type standing struct {
	command  *Command
	state    state
	progress uint64
}

func (c *Command) standing() standing {
	s := standing{command: c, state: c.state}
	if l, ok := c.task.(*launch); ok && l.machine != nil {
		s.progress = l.machine.Progress()
	}
	return s
}

// auditAccess follows the host's use of the n bytes at p.
func (rt *Runtime) auditAccess(at diag.Pos, use binding.Use, p unsafe.Pointer, n int64, what func(int64) string) {
	for _, a := range rt.audits {
		if m := a.move; m != nil && use == binding.Store && m.n == n {
			a.move = nil
			a.origins.copy(p, m.from, n, Origin{Maker: Host, Pos: at})
			continue
		}
		a.settle()
		switch {
		case !a.origins.any(p, n, func(o Origin) bool { return o.Maker != Host }):
			continue
		case use == binding.Move:
			a.move = &move{p, n, diag.Note{Pos: at, Message: what(0)}}
			continue
		case use != binding.Store && a.peek == nil && a.origins.any(p, n, Origin.telling):
			a.peek = &diag.Note{Pos: at, Message: what(0)}
		}
		if use == binding.Store || use == binding.Lend {
			a.origins.set(p, n, Origin{Maker: Host, Pos: at})
		}
	}
}

// auditCapture follows the copying of the n bytes at p into a kernel's arguments, where no count would see them.
func (rt *Runtime) auditCapture(at diag.Pos, p unsafe.Pointer, n int64, deed string) {
	for _, a := range rt.audits {
		if a.settle(); a.peek == nil && a.origins.any(p, n, Origin.telling) {
			a.peek = &diag.Note{Pos: at, Message: deed}
		}
	}
}

// settle takes a move without its store for a read, since the data went where it cannot be followed.
func (a *Audit) settle() {
	if m := a.move; m != nil && a.peek == nil && a.origins.any(m.from, m.n, Origin.telling) {
		a.peek = &m.note
	}
	a.move = nil
}

// auditCopy follows a copy by a command or a buffer, or a fill if src is empty.
func (rt *Runtime) auditCopy(at diag.Pos, dst, src span) {
	for _, a := range rt.audits {
		if a.settle(); src.bytes == 0 {
			a.origins.set(dst.base, dst.bytes, Origin{Maker: Fill, Pos: at, Peek: a.peek})
		} else {
			a.origins.copy(dst.base, src.base, dst.bytes, Origin{})
		}
	}
}

// audit follows a kernel that has ended.
func (l *launch) audit() {
	for _, a := range l.rt.audits {
		a.settle()
		l.touched(func(p unsafe.Pointer, n int64) {
			a.origins.any(p, n, func(o Origin) bool {
				if o.Maker == Input {
					a.Read[o.Input] = true
				}
				return false
			})
		}, memory.Read, memory.AtomicRead, memory.AtomicWrite)
		a.findRepeats(l)
		made := Origin{Maker: Kernel, Pos: l.pos, Peek: a.peek}
		l.touched(func(p unsafe.Pointer, n int64) { a.origins.set(p, n, made) }, memory.Write, memory.AtomicWrite)
		if _, onGPU := l.model.(*gpuModel); onGPU && l.options.Registers != nil {
			if needs := codegen.Registers(&l.queue.Device, l.kernel); needs > l.profile.Registers {
				a.detail(l.Command).NeedsRegisters = needs
			}
		}
	}
}

// touched calls f for each stretch of memory of which l has made one of the given uses.
func (l *launch) touched(f func(p unsafe.Pointer, n int64), uses ...memory.Use) {
	for _, foot := range l.footprints {
		for _, use := range uses {
			for lo, hi := range foot.Grains[use].Runs(0, foot.Bytes>>foot.Shift) {
				f(unsafe.Add(foot.Base, lo<<foot.Shift), (hi-lo)<<foot.Shift)
			}
		}
	}
}

// Origin says where the value of element i of s came from, as of the end of the call.
func (a *Audit) Origin(s reflect.Value, i int) (found Origin) {
	a.origins.any(s.Index(i).Addr().UnsafePointer(), 1, func(o Origin) bool { found = o; return true })
	return found
}

// Inspect checks that a test may look at s, which is argument i of its call. Unlike the host, it may look at device memory.
func (a *Audit) Inspect(at *binding.Site, s reflect.Value, i int) {
	a.rt.enter()
	defer a.rt.leave(at)
	sp := a.rt.spanOf(s, arg(at, i, "the result"))
	if sp.bytes == 0 {
		return
	}
	if sp.allocation != nil && sp.allocation.Freed {
		panic(freed(at.Pos, "the test reads "+sp.name, sp.allocation))
	}
	a.rt.checkUnowned(at.Pos, sp.base, sp.bytes, func() string { return "the test reads " + sp.name })
}

// Runtime returns the runtime of a.
func (a *Audit) Runtime() *Runtime { return a.rt }

// Peek returns the host's first read of an input or of what a kernel wrote, or nil.
func (a *Audit) Peek() *diag.Note { return a.peek }
