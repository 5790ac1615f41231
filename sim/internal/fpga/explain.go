package fpga

// This file puts a design into words: why each loop and memory is as it is, what would make a loop faster,
// and which attributes have no effect. It changes nothing in the design.

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/sim/internal/result"
)

// note adds a note to the Report, unless it is there already.
func (d *Design) note(at diag.Pos, format string, args ...any) {
	d.Report.Notes = include(d.Report.Notes, result.Note{Pos: at, Text: fmt.Sprintf(format, args...)})
}

// line names a place as the Report's tables do.
func line(at diag.Pos) string { return fmt.Sprint(path.Base(at.File), ":", at.Line) }

// decimal writes x with at most two decimals.
func decimal(x float64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", x), "0"), ".")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (a *access) text() string { return cmp.Or(a.instr.Text, a.memory.name) }

func (a *access) verb() string {
	switch a.op {
	case ir.Load:
		return "load of"
	case ir.Store:
		return "store to"
	}
	return "atomic operation on"
}

// seenFrom names a in a sentence about another access.
func (a *access) seenFrom(other *access) string {
	if a.instr == other.instr {
		return a.text() + " in another copy of the body"
	}
	return a.text() + " at " + line(a.instr.Pos)
}

// maxPathParts is how many kinds of operator a path names.
const maxPathParts = 8

// path lists a recurrence's delays, with repeated operators together.
func (r recurrence) path() string {
	var names, parts []string
	times, cycles := make(map[string]int), make(map[string]float64)
	for _, s := range r.steps() {
		names = include(names, s.Operation)
		times[s.Operation]++
		cycles[s.Operation] += s.Cycles
	}
	for i, name := range names {
		if i == maxPathParts {
			parts = append(parts, "…")
			break
		}
		part := name + " " + decimal(cycles[name]/float64(times[name]))
		if times[name] > 1 {
			part = fmt.Sprint(times[name], " × ", part)
		}
		parts = append(parts, part)
	}
	text := strings.Join(parts, " + ") + " = " + decimal(float64(r.delay(scheduled))/cycle) + " cycles"
	if n := r.distance(); n > 1 {
		text += fmt.Sprintf(", spread over %d iterations", n)
	}
	return text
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
	operators := slices.DeleteFunc(slices.Clone(r), func(e edge) bool {
		return e.to.isPhi() || e.to.op == opExit || e.to.op == ir.Select
	})
	if len(operators) == 0 {
		operators = r[:1]
	}
	return operators[len(operators)-1].to.src.Pos, operators[0].to.src.Pos
}

// joinsMemories reports whether r begins with a dependence between two memories that may overlap.
func (r recurrence) joinsMemories() bool {
	return r[0].memory && r[0].from.access.memory != r[0].to.access.memory
}

// dependency states both ends of a recurrence.
func (r recurrence) dependency() string {
	from, to := r.ends()
	if !r[0].memory {
		return fmt.Sprintf("%s needs the %s that an earlier iteration computes at %s", line(to), r.variable(), line(from))
	}
	a, b := r[0].from.access, r[0].to.access
	why := "which may be the same element"
	if r.joinsMemories() {
		why = fmt.Sprintf("because %s and %s may overlap", a.memory.name, b.memory.name)
	}
	return fmt.Sprintf("the %s at %s must wait for an earlier iteration's %s at %s, %s",
		b.cost.name, line(to), a.cost.name, line(from), why)
}

// remedy says what would shorten a recurrence.
func (d *Design) remedy(r recurrence) string {
	cycles := ceilDiv(r.delay(scheduled), cycle)
	if r[0].memory {
		a, b := r[0].from.access, r[0].to.access
		switch {
		case r.joinsMemories() && !d.options.Restrict:
			return "If they never overlap, launch with sim.Restrict()."
		case !a.memory.global():
			return fmt.Sprintf("If iterations fewer than %d apart never touch the same element, "+
				"say so with sim.SafeLen(%[1]d); or keep the latest values in variables.", cycles)
		case a.terms == b.terms && !b.region.contains(a.args[0]):
			return "Keep " + a.text() + " in a variable during the loop, and store it once afterwards."
		}
		return "Work on a copy of " + a.memory.name + " in an array declared in the kernel, which is on chip; " +
			"or, if iterations never touch the same element, say so with sim.IVDep."
	}
	addsFloats := r.passes(func(n *node) bool { return n.typ.Float() && n.reduction() == ir.Add })
	doesMore := r.passes(func(n *node) bool { return n.cost.delay > 0 && n.reduction() != ir.Add && n.op != ir.Select })
	floatSum := addsFloats && !doesMore
	switch {
	case floatSum && r[0].to.typ == ir.F32 && r.distance() == 1:
		return "A float32 sum has II 1 if it starts at zero and adds in every iteration: " +
			"add 0 instead of skipping, and add the starting value after the loop."
	case floatSum, r.passes(func(n *node) bool { return n.running != nil && n.cost.pipelined }):
		return fmt.Sprintf("Keep %d partial results in a shift register, so that each is needed only "+
			"%[1]d iterations later, and combine them after the loop.", cycles)
	}
	return "Move work that does not need " + r.variable() +
		" off this path, or interleave independent copies of the computation."
}

// explainLoop says why r runs as it does, and what would make it faster.
func (d *Design) explainLoop(r *region) (why, advice string) {
	why, advice = d.explainBottleneck(r)
	if r.bottleneck == result.BottleneckExitCondition {
		return why, advice
	}
	if r.interleaving > 1 {
		why += fmt.Sprintf(" Up to %d iterations of the outer loop can use the idle cycles.", r.interleaving)
	}
	if r.coalesced {
		why += " It is coalesced with the loop around it."
	}
	if r.fusedWith != nil {
		why += " It is fused with the loop at " + line(r.fusedWith.loop.Pos) + "."
	}
	return why, advice
}

func (d *Design) explainBottleneck(r *region) (why, advice string) {
	critical := r.critical
	switch r.bottleneck {
	case result.BottleneckDataDependency, result.BottleneckMemoryDependency:
		why = fmt.Sprintf("II is %d: %s. The path is %s.", r.ii, critical.dependency(), critical.path())
		if r.actualII < r.ii {
			why += fmt.Sprintf(" That assumes the worst of DDR: on the board, expect about %d.", r.actualII)
		}
		if r.fmaxKHz < 1000*d.targetMHz {
			why += fmt.Sprintf(" To fit it, the clock is lowered to %d MHz.", r.fmaxKHz/1000)
		}
		advice = d.remedy(critical)

	case result.BottleneckClock:
		why = fmt.Sprintf("II is 1, but only at %d MHz: %s. The path is %s at %d MHz.",
			r.fmaxKHz/1000, critical.dependency(), critical.path(), d.targetMHz)
		advice = fmt.Sprintf("Shorten the path; or, if this loop is not the busy one, "+
			"sim.InitiationInterval(%d) keeps the clock for the rest.", critical.ii(scheduled))

	case result.BottleneckSerialRegion:
		why = fmt.Sprintf("Only one iteration at a time can be in the loop at %s: %s.",
			line(r.serial[0].loop.Pos), r.serialPath.dependency())
		advice = "Give each iteration a partial result of its own, and combine it after the inner loop."
		if r.serialPath.joinsMemories() {
			advice = d.remedy(r.serialPath)
		} else if r.serialPath[0].memory {
			advice = "If iterations of this loop never touch the same element, say so with sim.IVDep."
		}

	case result.BottleneckExitCondition:
		if r.loop.irreducible {
			return "It is not pipelined, because a goto enters it in the middle.", "Write it as a for loop."
		}
		if !r.pipelined {
			return "It is not pipelined: it has inner loops, and whether it goes on is not decided by a counter.",
				"Count its iterations with a variable that moves by a constant, and derive the other from that."
		}
		why = fmt.Sprintf("II is %d: it takes %d cycles to know whether another iteration follows, "+
			"and only %d may start before that.", r.ii, r.exitLatency, r.speculated)
		advice = fmt.Sprintf("sim.SpeculatedIterations(%d) would hide that, and waste as many at the loop's end; "+
			"or test something simpler.", r.exitLatency)

	case result.BottleneckNDRangeLoop:
		why = "A loop among work-items is not pipelined by iteration: other work-items fill it, " +
			"and each trip takes the cycle in which a new one could have entered."
		advice = "Write the kernel as a SingleTask to pipeline this loop's iterations."
		if r.trips >= 0 {
			advice = "sim.UnrollFully() would make it straight-line code."
		}

	case result.BottleneckPipe:
		why = fmt.Sprintf("II is %d: the pipe at %s is used that often in an iteration, and moves one value in a cycle.",
			r.ii, line(r.busiestPipe.src.Pos))
		advice = "Send an array or a struct in one call."

	case result.BottleneckMemoryPorts:
		why = fmt.Sprintf("II is 1, but an iteration stalls until %d cycles have passed, "+
			"because its accesses share the ports of on-chip memory.", r.portCycles)
		advice = "Use constant indices, so that each access has a bank of its own, or unroll less."

	case result.BottleneckAttribute:
		why = fmt.Sprintf("II is %d because of its InitiationInterval or MaxConcurrency.", r.ii)
		if !r.pipelined {
			why = fmt.Sprintf("DisablePipelining makes each iteration wait the %d cycles of the one before.", r.latency)
		}

	default:
		why = "A new iteration starts every cycle."
		switch {
		case !r.innermost():
			why = "A new iteration starts whenever its inner loops have room."
		case r.accumulator != nil:
			why += " A DSP's one-cycle accumulator keeps " + r.accumulator.name + "."
		case critical.distance() > 1 && critical.delay(scheduled) > cycle:
			why += fmt.Sprintf(" The path of %s is %s.", critical.variable(), critical.path())
		}
	}
	return why, advice
}

// impossibleII returns the error for an InitiationInterval that no clock allows.
func (d *Design) impossibleII(r *region, asked int) *diag.Diagnostic {
	why, advice := d.explainLoop(r)
	at := r.loop.Pos
	if r.critical != nil {
		at, _ = r.critical.ends()
	}
	return diag.Errorf(r.loop.attrs[ir.InitiationInterval].Pos, diag.Unsupported,
		"the loop cannot have an II of %d: it needs at least %d", asked, r.leastII).
		Note(at, "%s", why).
		Help("%s", cmp.Or(advice, "Ask for more, or leave the attribute out."))
}

// noteIdleAttributes says which of l's attributes can have no effect. r is nil if no loop is left of it.
func (d *Design) noteIdleAttributes(l *sourceLoop, r *region) {
	for _, in := range l.Attributes {
		a, n := ir.Attr(in.Imm), int(in.Args[0].Imm)
		name := a.String()
		if a != ir.UnrollFully && a != ir.IVDep && a < ir.NoFusion {
			name = fmt.Sprintf("%s(%d)", a, n)
		}
		why := d.whyIdle(r, a, n)
		if l.attrs[a] != in && a != ir.IVDep && a != ir.SafeLen {
			why = "a later one replaces it"
		}
		if why != "" {
			d.note(in.Pos, "%s has no effect: %s.", name, why)
		}
	}
}

// whyIdle says why an attribute with the number n has no effect on r, or returns "".
func (d *Design) whyIdle(r *region, a ir.Attr, n int) string {
	unrolls := a == ir.Unroll || a == ir.UnrollFully
	isIVDep := a == ir.IVDep || a == ir.SafeLen
	switch {
	case n < 0, n == 0 && (a == ir.InitiationInterval || a == ir.Unroll || a == ir.SafeLen || a == ir.LoopCoalesce):
		return "it takes a positive number"
	case r == nil && (unrolls || isIVDep && !d.workItems):
	case r == nil:
		return "the loop is fully unrolled, so none is left"

	case unrolls && r.areaCopies > 1:
		return fmt.Sprintf("%d copies are more than the model can schedule, "+
			"so the loop is shown rolled, with the area of them all", r.areaCopies)
	case unrolls && r.loop.irreducible:
		return "a goto enters the loop in the middle"
	case a == ir.UnrollFully:
		return "the trip count is no constant; give a captured bound as sim.Const(n), or use Unroll with a factor"
	case unrolls:

	case d.workItems:
		return "it is for the pipelined loops of a SingleTask, and here work-items are pipelined instead"
	case !r.pipelined && a != ir.DisablePipelining:
		return "the loop is not pipelined"
	case isIVDep && !r.ivdepHelps:
		return "the loop has no assumed dependency through memory for it to remove"
	case a == ir.LoopCoalesce && (len(r.children) != 1 || n == 1):
		return "it needs two levels or more, each with exactly one loop"

	case a == ir.MaxConcurrency:
		switch {
		case n == 0:
			return "0 means no limit, which is the default"
		case r.innermost() && r.bottleneck != result.BottleneckAttribute:
			inFlight := plural(ceilDiv(r.latency, r.ii), "iteration")
			return "it only sets a limit, and the loop has no more than " + inFlight + " in flight anyway"
		case !r.innermost() && n > len(r.children)*r.latency:
			return "it only sets a limit, and the loop never has that many iterations in flight"
		}

	case a == ir.MaxInterleaving:
		why := r.whyNotInterleaved()
		if why == "" && (n == 0 || n >= r.ii) {
			return fmt.Sprintf("it only sets a limit, and an II of %d has room for no more than %[1]d", r.ii)
		}
		return why
	}
	return ""
}

// explain says why an on-chip variable has its layout.
func (m *memory) explain() string {
	var sentences []string
	say := func(when bool, sentence string) {
		if when {
			sentences = append(sentences, sentence)
		}
	}
	for _, a := range m.accesses {
		if len(a.address.Terms) > 1 {
			say(m.v.Space == ir.Private,
				"It is in RAM because the index of "+a.text()+" at "+line(a.instr.Pos)+" is no constant.")
			break
		}
	}
	say(m.v.Steering != ir.Steering{}, "Its options steer the layout.")
	say(m.banks > 1, "Its banks take turns every "+plural(int(m.bankStride), "byte")+".")
	say(m.peak.total() > 0,
		"A bank has up to "+plural(m.peak.reads, "read")+" and "+plural(m.peak.writes, "write")+" in a cycle.")
	say(m.doublePumped, "Double pumping gives a block four ports instead of two, and limits the clock.")
	say(m.replicates > 1, "Every replicate takes all the writes, and adds ports for reading.")
	say(m.arbitrated(), "That is more than its ports, so accesses wait for each other: "+
		"write less often, or use constant indices so that more banks help.")
	user := "an iteration or work-item"
	if m.v.Space == ir.Local {
		user = "a work-group"
	}
	say(m.privateCopies > 1, "Each private copy serves "+user+" in flight.")
	say(m.tooFewCopies, "More private copies would let more be in flight.")
	return strings.Join(sentences, " ")
}
