package runtime

// This file implements waits, and the results that come with them.

import (
	"bytes"
	"context"
	"runtime"
	"slices"

	"lanebook/internal/binding"
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// Wait orders the host after all commands of q.
func (q *Queue) Wait(at *binding.Site) {
	q.rt.enter()
	defer q.rt.leave(at)
	q.rt.await(at, q.outstanding())
	// The queue of a command from before an error may be gone, since its cell was run again.
	q.rt.retirePast(q.rt.excused)
}

// outstanding returns the commands of q that the host has not waited for.
func (q *Queue) outstanding() (commands []*Command) {
	for _, ch := range q.rt.chains {
		for _, c := range ch.commands {
			if c.queue == q {
				commands = append(commands, c)
			}
		}
	}
	return commands
}

// Wait orders the host after c, and returns its times.
func (c *Command) Wait(at *binding.Site) Times {
	c.rt.enter()
	defer c.rt.leave(at)
	c.rt.await(at, []*Command{c})
	return c.times
}

// Profile waits for c and returns its profile.
func (c *Command) Profile(at *binding.Site) *result.Profile {
	c.rt.enter()
	defer c.rt.leave(at)
	c.rt.await(at, []*Command{c})
	switch {
	case c.state == abandoned:
		panic(diag.Errorf(at.Pos, diag.Unsupported, "%s has no profile, since an error stopped it", c.cite()).Help("submit it again"))
	case !c.ran:
		panic(diag.Errorf(at.Pos, diag.Unsupported, "%s has no profile, since it was only compiled", c.cite()).
			Help("ask for its Report, or leave out sim.CompileOnly"))
	}
	return detached(c.profile)
}

// Report returns the report of an FPGA kernel.
func (c *Command) Report(at *binding.Site) *result.Report {
	c.rt.enter()
	defer c.rt.leave(at)
	if c.profile.Report == nil {
		panic(diag.Errorf(at.Pos, diag.Unsupported, "%s has no report: only a kernel for an FPGA has one, and this is on %s", c.cite(), c.profile.Device).
			Help("ask for its Profile, or launch a kernel on sim.Arria10()"))
	}
	return detached(c.profile.Report)
}

// Runtime returns the runtime of c.
func (c *Command) Runtime() *Runtime { return c.rt }

// Status says whether c has run, and if it has not ended, what it waits for. It does not wait.
func (c *Command) Status(at *binding.Site) (ran bool, waits []diag.Note) {
	c.rt.enter()
	defer c.rt.leave(at)
	if c.rt.pump(); c.pending() {
		return false, c.rt.stuck()
	}
	return c.ran, nil
}

// await orders the host after commands.
func (rt *Runtime) await(at *binding.Site, commands []*Command) {
	rt.block(at, func() bool { return slices.ContainsFunc(commands, (*Command).pending) })
	for _, c := range slices.Backward(commands) {
		if c.past != nil {
			rt.retire(c)
		}
	}
}

// block runs commands while waiting holds. If they cannot end the wait, that is a deadlock.
func (rt *Runtime) block(at *binding.Site, waiting func() bool) {
	for rt.pump(); waiting(); rt.pump() {
		me := goroutine()
		if !slices.ContainsFunc(rt.hosting, func(c *Command) bool { return c.owner != me }) {
			d := diag.Errorf(at.Pos, diag.Deadlock, "the host waits for commands that can never end").Help("%s", rt.deadlockRemedy())
			d.Notes = rt.stuck()
			rt.tidy()
			rt.retireAll()
			panic(d)
		}
		ctx := rt.Host.Context()
		stop := context.AfterFunc(ctx, func() {
			rt.mu.Lock()
			defer rt.mu.Unlock()
			rt.released.Broadcast()
		})
		rt.released.Wait()
		if stop(); ctx.Err() != nil {
			panic(binding.Interrupted{})
		}
	}
}

// goroutine identifies the caller's goroutine, to tell a host task that waits for itself from one that is just slow.
func goroutine() string {
	var buf [40]byte
	id, _, _ := bytes.Cut(buf[:runtime.Stack(buf[:], false)], []byte("["))
	return string(id)
}

// stuck says why each command that has not ended cannot go on, once for each line.
func (rt *Runtime) stuck() (notes []diag.Note) {
	for _, c := range rt.queued {
		found := []diag.Note{{Pos: c.pos, Message: c.noun + " has not returned"}}
		switch c.state {
		case held:
			found[0].Message = c.noun + " cannot start before " + c.after[slices.IndexFunc(c.after, (*Command).pending)].cite() + " ends"
		case started:
			found = c.task.waits(c)
		}
		for _, n := range found {
			if !slices.Contains(notes, n) {
				notes = append(notes, n)
			}
		}
	}
	return notes
}

func (rt *Runtime) deadlockRemedy() string {
	switch {
	case len(rt.hosting) > 0:
		return "wait only after the host access or host task has returned"
	case slices.ContainsFunc(rt.queued, func(c *Command) bool { return c.state == held && c.queue != nil && c.queue.InOrder }):
		return "kernels that wait for each other must run at the same time, and an in-order queue runs one after the other"
	}
	return "each wait needs someone who is running to end it: match every pipe read with a write, and release every lock"
}

// A Recording collects what happens during a call of [Runtime.Record].
type Recording struct {
	Profiles       []*result.Profile
	Places         []Place // one for each profile
	Diagnostics    []*diag.Diagnostic
	HostMigrations []result.Migration

	commands []*Command
	warned   []string // see Runtime.warn
}

// A Place says when a command ran, and on which queue. A recording numbers its queues by first use.
type Place struct {
	Times
	Queue int
}

// Record runs f, waits for its commands, and returns what happened. It catches every error but a spent budget.
func (rt *Runtime) Record(at *binding.Site, f func()) *Recording {
	rt.enter()
	defer rt.leave(at)
	r := new(Recording)
	rt.recordings = append(rt.recordings, r)
	defer func() {
		rt.recordings = slices.DeleteFunc(rt.recordings, func(other *Recording) bool { return other == r })
	}()

	before := slices.Clone(rt.fresh)
	if rt.catch(func() { rt.call(f) }) {
		rt.fresh = slices.DeleteFunc(rt.fresh, func(b *Buffer) bool {
			if !slices.Contains(before, b) {
				rt.stranded = append(rt.stranded, b)
			}
			return !slices.Contains(before, b)
		})
	}
	rt.catch(func() { rt.await(at, r.commands) })
	var queues []*Queue
	for _, c := range r.commands {
		if c.state == ended && c.ran {
			if !slices.Contains(queues, c.queue) {
				queues = append(queues, c.queue)
			}
			r.Places = append(r.Places, Place{c.times, slices.Index(queues, c.queue)})
			r.Profiles = append(r.Profiles, detached(c.profile))
		}
	}
	return r
}

// catch runs f, records the error that ends it, and reports whether there was one.
func (rt *Runtime) catch(f func()) (failed bool) {
	defer func() {
		var d *diag.Diagnostic
		r := recover()
		switch r := r.(type) {
		case nil:
			return
		case *diag.Diagnostic:
			d = r
		case interface{ Diagnostic() *diag.Diagnostic }: // the user's panic
			d = r.Diagnostic()
		}
		if d == nil || d.Code == diag.Budget {
			panic(r)
		}
		rt.tidy()
		rt.record(d)
		failed = true
	}()
	f()
	return false
}

func (rt *Runtime) record(d *diag.Diagnostic) {
	if w, ok := rt.Host.(binding.Witness); ok {
		w.Diagnosed(d, d.Render(rt.Host.Line), len(rt.recordings) > 0)
	}
	for _, r := range rt.recordings {
		r.Diagnostics = append(r.Diagnostics, d)
	}
}
