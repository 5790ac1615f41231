package runtime

// This file implements command groups and host tasks. The user's function fills a Group with accessors,
// dependencies and at most one command, which is submitted when the function returns.

import (
	"fmt"
	"reflect"
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// A Group collects one command with its accessors and dependencies.
type Group struct {
	queue     *Queue
	open      bool
	command   *Command
	after     []*Command
	accessors []accessor
}

// Submit runs define, and submits the command that it defines.
func (q *Queue) Submit(at *binding.Site, define func(*Group)) *Command {
	rt := q.rt
	rt.enter()
	defer rt.leave(at)
	g := &Group{queue: q, open: true}
	defer func() { g.open = false }()
	rt.call(func() { define(g) })
	g.open = false

	c := g.command
	if c == nil {
		c = q.newCommand(at, "the command group", "", new(Options))
		c.task = immediate(func() {})
	}
	c.dependOn(g.after)
	if c.ran {
		c.accessors = g.accessors
	}
	return rt.submit(c)
}

// Runtime returns the runtime of g.
func (g *Group) Runtime() *Runtime { return g.queue.rt }

// do runs the body of a method of g, under the runtime's lock.
func (g *Group) do(at *binding.Site, f func()) {
	g.queue.rt.enter()
	defer g.queue.rt.leave(at)
	if !g.open {
		panic(diag.Errorf(at.Pos, diag.Unsupported, "the handler is used after its command group has returned").
			Help("call Submit again"))
	}
	f()
}

// DependsOn makes g's command wait for others.
func (g *Group) DependsOn(at *binding.Site, commands []*Command) {
	g.do(at, func() { g.after = append(g.after, commands...) })
}

// Access gives g's command an accessor of b, and returns the slice for it to use.
func (g *Group) Access(at *binding.Site, b *Buffer, how Access) (slice reflect.Value) {
	g.do(at, func() {
		var a accessor
		a, slice = b.accessor(at, how)
		d := &g.queue.Device
		checkAllocSize(at, d, b.allocation)
		if start := b.lo * b.allocation.Size; start%int64(d.AllocAlignment) != 0 {
			g.queue.rt.warn(notPortable(at.Pos,
				"%s begins at byte %d, but on %s must begin at a multiple of %d or more (SYCL 2020, 4.7.2.1)",
				b.name(), start, d.Name, d.AllocAlignment).Help("divide the buffer at such a multiple, or use sim.Ranged"))
		}
		g.accessors = append(g.accessors, a)
	})
	return slice
}

// Launch makes a kernel g's command.
func (g *Group) Launch(at *binding.Site, l Launch, o *Options) {
	g.define(at, func() *Command { return g.queue.launchCommand(at, l, o) })
}

// HostTask makes g's command one that runs f on the host.
func (g *Group) HostTask(at *binding.Site, f func(), o *Options) {
	g.define(at, func() *Command {
		if f == nil {
			panic(diag.Errorf(at.Pos, diag.NilDereference, "the host task is a nil func"))
		}
		c := g.queue.newCommand(at, "the host task", result.CommandHostTask, o)
		if o.Name != "" {
			c.noun = fmt.Sprintf("the host task %q", o.Name)
		}
		c.task = hostCode(f)
		return c
	})
}

// define makes g's one command.
func (g *Group) define(at *binding.Site, command func() *Command) {
	g.do(at, func() {
		if g.command != nil {
			panic(diag.Errorf(at.Pos, diag.Unsupported, "a command group holds one command, and this is its second").
				Note(g.command.pos, "the first is here").Help("call Submit for each"))
		}
		g.command = command()
	})
}

// hostCode is the task of a host task, and of a host access.
type hostCode func()

func (f hostCode) advance(c *Command) (bool, bool) {
	rt := c.rt
	c.state, c.goroutine, rt.hosting = inHostCode, goroutine(), append(rt.hosting, c)
	defer func() {
		c.state = started
		rt.hosting = without(rt.hosting, c)
		rt.released.Broadcast()
	}()
	rt.call(f)
	return true, true
}

// hostTask returns the host task that is running, or nil.
func (rt *Runtime) hostTask() *Command {
	for _, c := range slices.Backward(rt.hosting) {
		if c.queue != nil {
			return c
		}
	}
	return nil
}
