package fpga

// This file puts a schedule into words.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

func (d *Design) note(at diag.Pos, format string, args ...any) {
	d.notes = include(d.notes, result.Note{Pos: at, Text: fmt.Sprintf(format, args...)})
}

// steps returns the operators round a recurrence that take time.
func (r recurrence) steps() (steps []result.Step) {
	add := func(n *node, name string, delay int) {
		if delay > 0 {
			steps = append(steps, result.Step{Pos: n.src.Pos, Operation: name, Cycles: float64(delay) / cycle, Estimated: n.cost.guessedDelay})
		}
	}
	for i, e := range r {
		if i > 0 {
			add(e.from, e.from.cost.name, e.wait)
			add(e.to, cmp.Or(e.to.cost.name, "feedback register"), e.delays[reported]-e.wait)
		} else if e.memory {
			add(e.to, e.to.cost.name, e.delays[reported]-e.wait)
		}
	}
	if e := r[0]; e.memory {
		add(e.from, e.from.cost.name, e.wait)
	} else {
		add(e.to, "feedback register", e.delays[reported])
	}
	return steps
}

// path lists a recurrence's delays, with repeated operators together.
func (r recurrence) path() string {
	var names, parts []string
	times, cycles := make(map[string]int), make(map[string]float64)
	for _, s := range r.steps() {
		names = include(names, s.Operation)
		times[s.Operation]++
		cycles[s.Operation] += s.Cycles
	}
	for _, name := range names[:min(len(names), 8)] {
		part := name + " " + decimal(cycles[name])
		if times[name] > 1 {
			part = fmt.Sprintf("%d × %s", times[name], name+" "+decimal(cycles[name]/float64(times[name])))
		}
		parts = append(parts, part)
	}
	if len(names) > 8 {
		parts = append(parts, "…")
	}
	text := fmt.Sprintf("%s = %s cycles", strings.Join(parts, " + "), decimal(float64(r.delay(reported))/cycle))
	if n := r.distance(); n > 1 {
		text += fmt.Sprintf(", spread over %d iterations", n)
	}
	return text
}

func decimal(x float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(x, 'f', 2, 64), "0"), ".")
}

// variable names what a recurrence carries.
func (r recurrence) variable() string {
	if r[0].memory {
		return r[0].from.access.memory.name
	}
	return cmp.Or(r[0].to.name, "a variable")
}

// ends returns where a recurrence's value is made, and where the next iteration uses it.
func (r recurrence) ends() (from, to diag.Pos) {
	if r[0].memory {
		return r[0].from.src.Pos, r[0].to.src.Pos
	}
	steps := slices.DeleteFunc(slices.Clone(r), func(e edge) bool { return e.to.op == ir.Phi || e.to.op == opExit || e.to.op == ir.Select })
	if len(steps) == 0 {
		return r[0].to.src.Pos, r[0].to.src.Pos
	}
	return steps[len(steps)-1].to.src.Pos, steps[0].to.src.Pos
}

// dependency states both ends of a recurrence.
func (r recurrence) dependency() string {
	from, to := r.ends()
	if !r[0].memory {
		return fmt.Sprintf("%s needs the %s that an earlier iteration computes at %s", line(to), r.variable(), line(from))
	}
	a, b := r[0].from.access, r[0].to.access
	why := "which may be the same element"
	if a.memory != b.memory {
		why = fmt.Sprintf("because %s and %s may overlap", a.memory.name, b.memory.name)
	}
	return fmt.Sprintf("the %s at %s must wait for an earlier iteration's %s at %s, %s", b.cost.name, line(to), a.cost.name, line(from), why)
}

// remedy says what would shorten a recurrence.
func (d *Design) remedy(r recurrence) string {
	has := func(match func(*node) bool) bool {
		return slices.ContainsFunc(r, func(e edge) bool { return match(e.to) })
	}
	need := ceilDiv(r.delay(reported), cycle)
	if r[0].memory {
		a, b := r[0].from.access, r[0].to.access
		switch {
		case a.memory != b.memory && !d.options.Restrict:
			return "If they never overlap, launch with sim.Restrict()."
		case a.memory.global() && a.shape == b.shape && !r[0].to.home.contains(a.args[0].home):
			return fmt.Sprintf("Keep %s in a variable during the loop, and store it once afterwards.", a.text())
		case a.memory.global():
			return fmt.Sprintf("Work on a copy of %s in an array declared in the kernel, which is on chip; or, if iterations never touch the same element, say so with sim.IVDep.", a.memory.name)
		}
		return fmt.Sprintf("If iterations fewer than %d apart never touch the same element, say so with sim.SafeLen(%d); or keep the latest values in variables.", need, need)
	}
	sums := has(func(n *node) bool { return n.typ.Float() && (n.op == ir.Add || n.op == ir.Sub) })
	plain := !has(func(n *node) bool { return n.cost.delay > 0 && n.op != ir.Add && n.op != ir.Sub && n.op != ir.Select })
	switch {
	case sums && plain && r[0].to.typ == ir.F32 && r.distance() == 1:
		return "A float32 sum has II 1 if it starts at zero and adds in every iteration: add 0 instead of skipping, and add the starting value after the loop."
	case sums && plain, has(func(n *node) bool { return n.chained != nil && n.cost.pipelined }):
		return fmt.Sprintf("Keep %d partial results in a shift register, so that each is needed only %d iterations later, and combine them after the loop.", need, need)
	}
	return fmt.Sprintf("Move work that does not need %s off this path, or interleave independent copies of the computation.", r.variable())
}

// explain says why r runs as it does, and what would make it faster.
func (d *Design) explain(r *region) (why, advice string) {
	switch r.bottleneck {
	case result.BottleneckDataDependency, result.BottleneckMemoryDependency:
		why, advice = fmt.Sprintf("II is %d: %s. The path is %s.", r.ii, r.critical.dependency(), r.critical.path()), d.remedy(r.critical)
		if r.actualII < r.ii {
			why += fmt.Sprintf(" That assumes the worst of DDR: on the board, expect about %d.", r.actualII)
		}
		if r.fmaxKHz < 1000*d.target {
			why += fmt.Sprintf(" To fit it, the clock is lowered to %d MHz.", r.fmaxKHz/1000)
		}
	case result.BottleneckClock:
		why = fmt.Sprintf("II is 1, but only at %d MHz: %s. The path is %s at %d MHz.", r.fmaxKHz/1000, r.critical.dependency(), r.critical.path(), d.target)
		advice = fmt.Sprintf("Shorten the path; or, if this loop is not the busy one, sim.InitiationInterval(%d) keeps the clock for the rest.", r.critical.interval(reported))
	case result.BottleneckSerialRegion:
		why = fmt.Sprintf("Only one iteration at a time can be in the loop at %s: %s.", line(r.serial[0].loop.Pos), r.serialPath.dependency())
		if advice = "Give each iteration a partial result of its own, and combine it after the inner loop."; r.serialPath[0].memory {
			advice = "If iterations of this loop never touch the same element, say so with sim.IVDep."
		}
		if e := r.serialPath[0]; e.memory && e.from.access.memory != e.to.access.memory {
			advice = d.remedy(r.serialPath)
		}
	case result.BottleneckExitCondition:
		return explainExit(r)
	case result.BottleneckNDRangeLoop:
		why = "A loop among work-items is not pipelined by iteration: other work-items fill it, and each trip takes the cycle in which a new one could have entered."
		if advice = "Write the kernel as a SingleTask to pipeline this loop's iterations."; r.trips >= 0 {
			advice = "sim.UnrollFully() would make it straight-line code."
		}
	case result.BottleneckPipe:
		why = fmt.Sprintf("II is %d: the pipe at %s is used that often in an iteration, and moves one value in a cycle.", r.ii, line(r.port.src.Pos))
		advice = "Send an array or a struct in one call."
	case result.BottleneckMemoryPorts:
		why = fmt.Sprintf("II is 1, but an iteration stalls until %d cycles have passed, because its accesses share the ports of on-chip memory.", r.slowdown)
		advice = "Use constant indices, so that each access has a bank of its own, or unroll less."
	case result.BottleneckAttribute:
		if why = fmt.Sprintf("II is %d because of its InitiationInterval or MaxConcurrency.", r.ii); !r.pipelined {
			why = fmt.Sprintf("DisablePipelining makes each iteration wait the %d cycles of the one before.", r.latency)
		}
	default:
		why = "A new iteration starts every cycle."
		switch {
		case len(r.children) > 0:
			why = "A new iteration starts whenever its inner loops have room."
		case r.accumulator != nil:
			why += fmt.Sprintf(" A DSP's one-cycle accumulator keeps %s.", r.accumulator.name)
		case r.critical.distance() > 1 && r.critical.delay(reported) > cycle:
			why += fmt.Sprintf(" The path of %s is %s.", r.critical.variable(), r.critical.path())
		}
	}
	if r.interleave > 1 {
		why += fmt.Sprintf(" Up to %d iterations of the outer loop can use the idle cycles.", r.interleave)
	}
	if r.flattened {
		why += " It is coalesced with the loop around it."
	}
	if r.fusedWith != nil {
		why += fmt.Sprintf(" It is fused with the loop at %s.", line(r.fusedWith.loop.Pos))
	}
	return why, advice
}

func explainExit(r *region) (why, advice string) {
	switch {
	case r.loop.irreducible:
		return "It is not pipelined, because a goto enters it in the middle.", "Write it as a for loop."
	case !r.pipelined:
		return "It is not pipelined: it has inner loops, and whether it goes on is not decided by a counter.",
			"Count its iterations with a variable that moves by a constant, and derive the other from that."
	}
	return fmt.Sprintf("II is %d: it takes %d cycles to know whether another iteration follows, and only %d may start before that.", r.ii, r.exitLatency, r.speculated),
		fmt.Sprintf("sim.SpeculatedIterations(%d) would hide that, and waste as many at the loop's end; or test something simpler.", r.exitLatency)
}

// unmet returns the error for an II that no clock allows.
func (d *Design) unmet(r *region, asked, least int) *diag.Diagnostic {
	why, advice := d.explain(r)
	fault := diag.Errorf(r.loop.attrs[ir.InitiationInterval].Pos, diag.Unsupported, "the loop cannot have an II of %d: it needs at least %d", asked, least)
	at := r.loop.Pos
	if len(r.critical) > 0 {
		at, _ = r.critical.ends()
	}
	return fault.Note(at, "%s", why).Help("%s", cmp.Or(advice, "Ask for more, or leave the attribute out."))
}

// noteAttributes says which of l's attributes can have no effect. r is nil if no loop is left of it.
func (d *Design) noteAttributes(l *sourceLoop, r *region) {
	for _, in := range l.Attributes {
		a, n := ir.Attr(in.Imm), int64(in.Args[0].Imm)
		name := a.String()
		if a != ir.UnrollFully && a != ir.IVDep && a < ir.NoFusion {
			name = fmt.Sprintf("%s(%d)", a, n)
		}
		if why := d.futile(l, r, in, n); why != "" {
			d.note(in.Pos, "%s has no effect: %s.", name, why)
		}
	}
}

// futile says why an attribute with the number n has no effect, or returns "".
func (d *Design) futile(l *sourceLoop, r *region, in *ir.Instr, n int64) string {
	a := ir.Attr(in.Imm)
	promise := a == ir.IVDep || a == ir.SafeLen
	switch {
	case l.attrs[a] != in && !promise:
		return "a later one replaces it"
	case n < 0, n == 0 && (a == ir.InitiationInterval || a == ir.Unroll || a == ir.SafeLen || a == ir.LoopCoalesce):
		return "it takes a positive number"
	case r == nil && (a == ir.Unroll || a == ir.UnrollFully || promise && !d.workItems()):
		return ""
	case r == nil:
		return "the loop is fully unrolled, so none is left"
	case a == ir.Unroll || a == ir.UnrollFully:
		switch {
		case r.scale > 1:
			return fmt.Sprintf("%d copies are more than the model can schedule, so the loop is shown rolled, with the area of them all", r.scale)
		case l.irreducible:
			return "a goto enters the loop in the middle"
		case a == ir.UnrollFully:
			return "the trip count is no constant; give a captured bound as sim.Const(n), or use Unroll with a factor"
		}
		return ""
	case d.workItems():
		return "it is for the pipelined loops of a SingleTask, and here work-items are pipelined instead"
	case !r.pipelined && a != ir.DisablePipelining:
		return "the loop is not pipelined"
	}
	switch a {
	case ir.IVDep, ir.SafeLen:
		if !r.relaxed {
			return "the loop has no assumed dependency through memory for it to remove"
		}
	case ir.MaxConcurrency:
		if n == 0 {
			return "0 means no limit, which is the default"
		}
		if len(r.children) == 0 && r.bottleneck != result.BottleneckAttribute {
			return fmt.Sprintf("it only sets a limit, and the loop has no more than %s in flight anyway", plural(ceilDiv(r.latency, r.ii), "iteration"))
		}
		if n > int64(len(r.children)*r.latency) && len(r.children) > 0 {
			return "it only sets a limit, and the loop never has that many iterations in flight"
		}
	case ir.MaxInterleaving:
		if why := d.canInterleave(r); why != "" {
			return why
		}
		if n == 0 || n >= int64(r.ii) {
			return fmt.Sprintf("it only sets a limit, and an II of %d has room for no more than %d", r.ii, r.ii)
		}
	case ir.LoopCoalesce:
		if len(r.children) != 1 || n == 1 {
			return "it needs two levels or more, each with exactly one loop"
		}
	}
	return ""
}
