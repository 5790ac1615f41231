package runtime

// This file runs commands as their dependencies allow.

import (
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/memory"
	"lanebook/sim/internal/result"
	"lanebook/sim/internal/sanitize/vclock"
)

// A Queue takes commands for one device.
type Queue struct {
	Device  device.Device
	InOrder bool

	rt   *Runtime
	last *Command
}

// NewQueue returns a queue for d.
func (rt *Runtime) NewQueue(at *binding.Site, d device.Device, inOrder bool) *Queue {
	rt.enter()
	defer rt.leave(at)
	device.Validate(&d)
	if w, ok := rt.Host.(binding.Witness); ok {
		w.UsedDevice(d.Name, d.ModelVersion)
	}
	rt.checkName(d)
	return &Queue{Device: d, InOrder: inOrder, rt: rt}
}

// Runtime returns the runtime of q.
func (q *Queue) Runtime() *Runtime { return q.rt }

func (q *Queue) id() memory.DeviceID {
	return memory.DeviceID{Name: q.Device.Name, Index: q.Device.Index}
}

// A task is the work of a command.
type task interface {
	// advance does what it can, and reports whether the task has ended and whether it got anywhere.
	advance(c *Command) (ended, progressed bool)

	// waits says where and why a task that has not ended waits.
	waits(c *Command) []diag.Note
}

// once is a task that never has to wait.
type once func(c *Command)

func (f once) advance(c *Command) (bool, bool) { f(c); return true, true }
func (once) waits(*Command) []diag.Note        { return nil }

type state uint8

const (
	held state = iota // by its dependencies
	started
	hosted // the user's code is running for it
	ended
	abandoned
)

// A Command is work that was submitted to a queue, or the host's access to a buffer.
type Command struct {
	rt    *Runtime
	queue *Queue // nil for a host access
	pos   diag.Pos
	noun  string // such as "the copy"
	task  task
	state state
	owner string // the goroutine that hosts it

	after  []*Command    // its dependencies, until it starts
	past   *vclock.Clock // the commands that happen before its end, itself included
	chain  *chain
	number uint32 // in its chain
	cell   int    // that submitted it
	blamed bool   // a missing wait has been reported since it ended

	accessors  []accessor
	footprints []*memory.Footprint

	profile *result.Profile
	ran     bool // false for a kernel that is only compiled
	times   Times
	unit    unit
	length  device.Picoseconds
	moving  device.Picoseconds // migration, before the work itself
}

// Times are the moments of a command on the modelled clock.
type Times struct{ Submit, Start, End device.Picoseconds }

// A unit is a part of a device that does one thing at a time. The zero unit is unlimited.
type unit struct {
	device memory.DeviceID
	part   part
	kernel diag.Pos // on an FPGA, where each kernel has hardware of its own
}

type part uint8

const (
	compute part = iota + 1
	inbound
	outbound
)

func (q *Queue) newCommand(at *binding.Site, noun string, kind result.Command, o *Options) *Command {
	c := &Command{rt: q.rt, queue: q, pos: at.Pos, noun: noun, ran: true, profile: &result.Profile{
		Name: o.Name, Command: kind, Device: q.Device.Name, DeviceKind: q.Device.Kind, ModelVersion: q.Device.ModelVersion,
	}}
	c.dependOn(o.After)
	return c
}

func (c *Command) dependOn(others []*Command) {
	for _, other := range others {
		if other != nil {
			c.after = append(c.after, other)
		}
	}
}

// cite names c for a diagnostic.
func (c *Command) cite() string { return c.noun + " at " + diag.Cite(c.pos) }

// submit takes a command, and runs all that can run.
func (rt *Runtime) submit(c *Command) *Command {
	rt.chargeCommand()
	rt.checkCaller(c.pos, "submits a command")
	if q := c.queue; q != nil {
		if q.InOrder && q.last != nil {
			c.after = append(c.after, q.last)
		}
		q.last = c
		for _, r := range rt.recordings {
			r.commands = append(r.commands, c)
		}
	}
	for _, a := range c.accessors {
		a.buffer.enlist(c, a)
	}
	c.times.Submit = rt.now
	rt.order(c)
	rt.queued = append(rt.queued, c)
	rt.Watching.Store(true)
	rt.pump()
	return c
}

// pump runs commands until none can go on.
func (rt *Runtime) pump() {
	for again := true; again; {
		again = false
		for _, c := range slices.Clone(rt.queued) {
			if c.state == started || c.state == held && !slices.ContainsFunc(c.after, (*Command).pending) {
				again = rt.advance(c) || again
			}
		}
	}
}

// onHost reports whether c, which has not ended, runs the host's code.
func (c *Command) onHost() bool {
	_, ok := c.task.(hostCode)
	return ok
}

func (c *Command) pending() bool { return c.state < ended }

// advance runs c as far as it goes, and reports whether it got anywhere.
func (rt *Runtime) advance(c *Command) bool {
	// On hardware, a command's error would surface at a wait. So it counts as one.
	failed := true
	defer func() {
		if failed {
			c.state = abandoned
			rt.tidy()
			rt.retireAll()
		}
	}()
	if c.state == held {
		c.state, c.times.Start = started, c.times.Submit
		for _, other := range c.after {
			c.times.Start = max(c.times.Start, other.times.End)
		}
		c.after = nil
		for _, a := range c.accessors {
			a.buffer.prepare(c, a)
		}
	}
	done, progressed := c.task.advance(c)
	if failed = false; done {
		if c.queue != nil && !c.onHost() {
			c.checkContexts()
		}
		rt.finish(c)
	}
	return progressed
}

func (rt *Runtime) finish(c *Command) {
	if c.unit != (unit{}) {
		c.times.Start = max(c.times.Start, rt.busy[c.unit])
	}
	c.times.Start += c.moving
	c.times.End = c.times.Start + c.length
	rt.busy[c.unit] = c.times.End
	c.profile.Time, c.profile.Migration = device.Duration(c.length), device.Duration(c.moving)
	c.state, c.task, c.accessors = ended, nil, nil
	rt.queued = slices.DeleteFunc(rt.queued, func(other *Command) bool { return other == c })
	rt.testify(c)
}

// tidy makes the runtime fit to go on after an error. What has not ended is abandoned, and the pipes are emptied.
// What has ended still needs a wait before the host may rely on it, but later commands are
// taken to follow it: the cell that is run again must not collide with its own first attempt.
func (rt *Runtime) tidy() {
	rt.queued = slices.DeleteFunc(rt.queued, func(c *Command) bool {
		if c.state != hosted {
			c.state, c.task, c.after, c.accessors, c.footprints = abandoned, nil, nil, nil, nil
		}
		return c.state != hosted
	})
	for _, ch := range rt.chains {
		ended := ch.length
		if i := slices.IndexFunc(ch.commands, (*Command).pending); i >= 0 {
			ended = ch.commands[i].number - 1
		}
		rt.excused = rt.excused.With(ch.id, ended)
	}
	rt.pipes.empty()
}

// moved records a migration that c causes.
func (c *Command) moved(name string, toDevice bool, bytes, pages int64, cost device.Cost) {
	if cost.Time == 0 {
		return
	}
	c.moving += cost.Time
	c.profile.Migrations = append(c.profile.Migrations, result.Migration{
		Name: name, ToDevice: toDevice, Bytes: bytes, Pages: pages, Time: device.Duration(cost.Time), TimeEstimated: cost.Estimated,
	})
}

// costs sets the time of c's own work.
func (c *Command) costs(cost device.Cost) {
	c.length, c.profile.TimeEstimated = cost.Time, cost.Estimated
}
