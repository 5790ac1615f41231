// Package codegen estimates the instructions that a good GPU compiler would make of a kernel.
//
// The result serves for time alone: it is never run. The IR is evaluated symbolically, with integers and
// pointers kept as sums of terms, which gives folded addresses, common subexpressions and hoisted invariants.
// Short loops are unrolled whole and counted ones in part; private arrays with constant indices become registers;
// repeated loads are dropped and neighbouring local ones merged; multiplications fuse with additions;
// and short branches become predicates. An int counts as 32 bits, since it is mostly an index.
package codegen

import (
	"slices"

	"lanebook/internal/compiler/analysis"
	"lanebook/internal/compiler/ir"
	"lanebook/sim/internal/device"
	"lanebook/sim/internal/gpu/flow"
)

// A Pipe is a part of a compute unit that takes instructions at its own rate.
type Pipe uint8

// The pipes.
const (
	Any Pipe = iota // whichever is free, so that only issuing it counts
	Float32
	Float64
	Integer
	Multiply // of integers
	Special
	Memory // a load, a store or an atomic operation; its cost depends on its addresses
	Shuffle
	Barrier
	NumPipes
)

// An Op is one instruction, or a few that belong together.
type Op struct {
	ID      int
	Instr   *ir.Instr // that it comes from
	Pipe    Pipe
	Count   int   // of instructions; 0 if it has become part of another
	Latency int   // cycles until its result; of an access, only what it adds to that of memory
	Args    []*Op // whose results it needs
	After   *Op   // a store that must be issued first

	Width  int  // of a local load that others were merged into, in bytes
	Copies int  // of an access: how many of the same load may be in flight together
	Fence  bool // nothing after it is issued before it is done

	run     *Run
	scope   *scope // the innermost loop in which it varies
	role    role
	uses    int
	needed  bool
	carried []*Op   // what it has from the last iteration
	masked  *masked // if it keeps the low bits of a value
	address value   // of an access
}

// A role says how an op can fuse with another.
type role uint8

const (
	plain role = iota
	product
	sum
	scaling // by a small power of two, which a product of floats can do as well
)

// A Run is a stretch of instructions without a branch.
type Run struct {
	Ops []*Op

	// It runs once for each Copies executions of Block; with Entry, of only those that begin its loop.
	Block  *ir.Block
	Entry  bool
	Copies int64

	// Issuer is the run with whose sub-groups its instructions are issued: itself, unless it is predicated.
	Issuer *Run

	// Drain lists the values that must have arrived at its end, since a loop begins or repeats there.
	Drain []*Op

	// Free says that it lies in a loop without a barrier, in which sub-groups drift apart.
	Free bool

	guard *Op // the branch that alone leads to it
	scope *scope
}

// A Program is a kernel's runs, in order.
type Program struct {
	Runs   []*Run
	NumOps int
}

// Options are what the compiler knows beside the kernel.
type Options struct {
	Restrict bool

	// Flow is how often each block ran. Unrolling by more than a loop's trips would not show in its time.
	// Before the launch it is nil, and no loop is unrolled in part.
	Flow *flow.Counts
}

// A scope is a loop that remains one.
type scope struct {
	parent *scope
	depth  int
	before *Run // takes its invariants
	first  *Run // with which each iteration begins
	closed bool
	free   bool
	writes [2]bool // global and local memory, by ir.Space
	inputs []*Op
}

type emitter struct {
	Options
	d         *device.Device
	k         *ir.Kernel
	essential []bool
	roots     map[*ir.Instr][]*ir.Instr
	inMemory  map[*ir.Var]bool // private variables that cannot be registers
	state
}

// state is what a new attempt starts afresh.
type state struct {
	prog   Program
	in     *ir.Instr // being translated
	run    *Run
	scope  *scope
	copies int64
	steps  int
	again  bool // a variable has turned out to be in memory

	values []value       // by Instr.ID
	from   [][]*ir.Block // by Block.Index: the predecessors that can lead there
	guards []*Op         // likewise, the branch that does; nil after a jump
	known  map[key]*Op
	kept   []*Op // the ops with effects

	slots  map[slot]*Op
	loaded map[key]*Op
	stores []*Op // in this run
}

// Emit translates k for d.
func Emit(d *device.Device, k *ir.Kernel, o Options) *Program {
	e := translate(d, k, o)
	e.finish()
	return &e.prog
}

// translate goes through k, and again each time that a private array has turned out to need memory.
func translate(d *device.Device, k *ir.Kernel, o Options) *emitter {
	e := &emitter{Options: o, d: d, k: k, essential: analysis.Essential(k.Func), roots: make(map[*ir.Instr][]*ir.Instr), inMemory: make(map[*ir.Var]bool)}
	for _, v := range k.Vars {
		e.inMemory[v] = v.Space != ir.Private || v.Size > int64(4*d.MaxRegisters)
	}
	for e.again = true; e.again; {
		e.state = state{
			scope: new(scope), copies: 1, values: make([]value, k.NumInstrs), from: make([][]*ir.Block, len(k.Blocks)),
			guards: make([]*Op, len(k.Blocks)), known: make(map[key]*Op), slots: make(map[slot]*Op), loaded: make(map[key]*Op),
		}
		e.begin(k.Blocks[0], nil)
		e.prologue()
		e.blocks(k.Blocks, nil, nil)
	}
	return e
}

// prologue emits what every kernel begins with: loading its stack pointer, and the descriptor of global memory if it uses any.
func (e *emitter) prologue() {
	e.in = e.k.Blocks[0].Instrs[0]
	e.keep(&Op{Count: 1 + index(slices.ContainsFunc(e.k.Params, func(p *ir.Param) bool { return p.Type == ir.Ptr }))})
}

// begin starts a new run.
func (e *emitter) begin(b *ir.Block, guard *Op) {
	e.run = &Run{Block: b, Copies: e.copies, Free: e.scope.free, guard: guard, scope: e.scope}
	e.run.Issuer = e.run
	e.prog.Runs = append(e.prog.Runs, e.run)
	e.stores = nil
}

// resume starts a new run that is executed as often as r.
func (e *emitter) resume(r *Run) {
	e.begin(r.Block, nil)
	e.run.Entry, e.run.Copies = r.Entry, r.Copies
}

// blocks translates blocks of a loop, or of the kernel. The branch that ends skip is taken to stay in the loop.
func (e *emitter) blocks(list []*ir.Block, loop *ir.Loop, skip *ir.Block) {
	for i := 0; i < len(list); i++ {
		b := list[i]
		head := b.Index == 0 || loop != nil && b == loop.Header()
		reached := head || len(e.from[b.Index]) > 0
		if reached && !head {
			e.arrive(b)
		}
		if reached && b.Loop == loop {
			e.block(b, b == skip)
		} else if b.Loop != loop && slices.ContainsFunc(b.Loop.Blocks, func(c *ir.Block) bool { return c == b && reached || len(e.from[c.Index]) > 0 }) {
			e.loop(b.Loop)
		}
		if b.Loop != loop {
			i += len(b.Loop.Blocks) - 1
		}
	}
}

// arrive gives the phis of b their values, and begins a run unless b simply continues the last.
func (e *emitter) arrive(b *ir.Block) {
	from, guard := e.from[b.Index], e.guards[b.Index]
	incoming := make([][]value, len(b.Phis()))
	for i, phi := range b.Phis() {
		for _, p := range from {
			incoming[i] = append(incoming[i], e.values[phi.Incoming(p).ID])
		}
	}
	var ops [][]*Op
	for i, phi := range b.Phis() {
		ops = append(ops, nil)
		for _, v := range incoming[i] {
			if e.in = phi; len(from) > 1 && e.essential[phi.ID] {
				ops[i] = append(ops[i], e.register(v, phi.Type))
			}
		}
	}
	if len(from) > 1 {
		guard = nil
	}
	if len(from) > 1 || guard != nil {
		e.begin(b, guard)
		e.run.Entry = b.Loop != nil && b.Loop.Header() == b
	}
	for i, phi := range b.Phis() {
		if e.in, e.values[phi.ID] = phi, incoming[i][0]; len(from) > 1 {
			e.values[phi.ID] = analysis.Of(e.place(&Op{Args: ops[i]}))
		}
	}
	e.from[b.Index], e.guards[b.Index] = nil, nil
}

func (e *emitter) block(b *ir.Block, stay bool) {
	e.steps += len(b.Instrs)
	for _, in := range b.Instrs {
		if e.in = in; in.Op == ir.Declare {
			e.forget(in.Var)
		} else if e.essential[in.ID] && in.Op != ir.Phi && !in.Op.IsTerminator() {
			e.values[in.ID] = e.instr(in)
		}
	}
	end, succs := b.Terminator(), b.Succs
	var guard *Op
	switch e.in = end; {
	case end.Op == ir.Return:
		e.keep(&Op{Count: 1})
	case end.Op != ir.Branch:
	case stay:
		succs = []*ir.Block{succs[index(!b.Loop.Contains(succs[0]))]}
	case e.values[end.Args[0].ID].Constant():
		succs = []*ir.Block{succs[index(e.values[end.Args[0].ID].Offset == 0)]}
	case succs[0].Panics() || succs[1].Panics(): // a check of the user's
		succs = []*ir.Block{succs[index(succs[0].Panics())]}
	default:
		guard = e.branch(end, 1+index(succs[0].Loop == succs[1].Loop)) // with the instruction by which lanes meet again
	}
	for _, s := range succs {
		if !slices.Contains(e.from[s.Index], b) {
			e.from[s.Index] = append(e.from[s.Index], b)
		}
		if guard != nil {
			e.guards[s.Index] = guard
		}
	}
}

func index(second bool) int { return int(ir.FromBool(second)) }

func (e *emitter) branch(end *ir.Instr, count int) *Op {
	return e.keep(&Op{Count: count, Latency: e.d.BranchLatency, Fence: true, Args: []*Op{e.operand(end.Args[0])}})
}

// place puts op at the end of the current run.
func (e *emitter) place(op *Op) *Op { return e.placeIn(e.run, op) }

func (e *emitter) placeIn(r *Run, op *Op) *Op {
	op.ID, op.Instr, op.run, op.scope = e.prog.NumOps, e.in, r, r.scope
	e.prog.NumOps++
	r.Ops = append(r.Ops, op)
	for _, arg := range op.Args {
		// What a loop needs from outside must have arrived before its first iteration.
		for s := r.scope; s.depth > arg.level().depth; s = s.parent {
			if s.parent == arg.level() && arg.Pipe == Memory {
				s.inputs = append(s.inputs, arg)
			}
		}
	}
	return op
}

// keep places an op that has an effect.
func (e *emitter) keep(op *Op) *Op {
	e.kept = append(e.kept, op)
	return e.place(op)
}

// level returns the innermost loop around the current place in which op varies.
func (op *Op) level() *scope {
	s := op.scope
	for s.closed {
		s = s.parent
	}
	return s
}

// home returns the run for what depends on args alone: the one before the outermost loop in which none of them varies.
func (e *emitter) home(args []*Op) *Run {
	depth, r := 0, e.run
	for _, arg := range args {
		depth = max(depth, arg.level().depth)
	}
	for s := e.scope; s.depth > depth; s = s.parent {
		r = s.before
	}
	return r
}

// A key identifies a computation.
type key struct {
	op   ir.Op
	typ  ir.Type
	args [3]*Op
	imm  int64
	text string
}

// pure returns the op for a computation, making it from the template unless it is at hand.
func (e *emitter) pure(k key, template Op, args ...*Op) *Op {
	copy(k.args[:], args)
	if op := e.known[k]; op != nil && e.available(op) {
		return op
	}
	template.Args = args
	op := e.placeIn(e.home(args), &template)
	e.known[k] = op
	return op
}

// available reports whether op has been executed on every way to the current place.
func (e *emitter) available(op *Op) bool {
	return op.run == e.run || op.Count == 0 && len(op.Args) == 0 || !op.scope.closed && op.run.Block.Dominates(e.run.Block)
}
