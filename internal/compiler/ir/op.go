package ir

// An Op is the kind of an instruction. Each is documented with its Args, then the other fields that it uses.
type Op uint8

// The operations.
const (
	Invalid Op = iota

	// Leaves. They stand in the entry block.

	Const // Imm is the value
	Arg   // the value of Kernel.Params[Imm]
	Addr  // the address of Var

	// Arithmetic, with Go's meaning; see [Eval].

	Add    // x, y
	Sub    // x, y
	Mul    // x, y
	MulHi  // x, y: the upper half of a U64 product
	Div    // x, y
	Rem    // x, y
	And    // x, y
	Or     // x, y
	Xor    // x, y
	AndNot // x, y
	Min    // x, y
	Max    // x, y
	Shl    // x, count of any integer type
	Shr    // x, count of any integer type
	Eq     // x, y
	Ne     // x, y
	Lt     // x, y
	Le     // x, y

	Neg           // x
	Not           // x: logical or bitwise
	Reverse       // x: its bits in the other order
	OnesCount     // x
	LeadingZeros  // x
	TrailingZeros // x
	Convert       // x
	Bitcast       // x

	Select // cond, x, y
	Math   // up to three floats; Text is the name of a function of package math
	Offset // pointer, I64 index: pointer + index*Imm

	// The work-item's place in the launch. All yield an I64.

	GlobalID    // dimension
	LocalID     // dimension
	GroupID     // dimension
	GlobalRange // dimension
	LocalRange  // dimension
	GroupRange  // dimension
	Member      // the linear id within the work-group or sub-group, as Scope says
	Members     // the number of work-items there

	Phi     // one value for each of Block.Preds
	Extract // Load or pipe operation: its value number Imm

	// Go's run-time checks, and ours. Text is what is checked.

	CheckIndex     // index, length
	CheckSlice     // low, high: 0 <= low <= high
	CheckDimension // dimension, number of dimensions
	CheckMember    // linear id in a group, its size
	CheckDivisor   // x: not zero
	CheckShift     // count: not negative
	CheckAligned   // pointer: a multiple of Imm

	// Memory. Text is the expression that names the place.

	Declare        // Var, a private one, begins a new life as zero
	Load           // pointer: Imm adjacent elements in one access. Its own value is the first
	Store          // pointer, adjacent elements...
	AtomicLoad     // pointer; Order, Scope
	AtomicStore    // pointer, x; Order, Scope
	AtomicExchange // pointer, x; Order, Scope. Yields the old value, as do the next two
	AtomicCAS      // pointer, expected bits, x; Order, Scope
	AtomicUpdate   // pointer, x; Combine, Order, Scope. Imm is 1 in a reduction over the launch
	Fence          // Order, Scope

	// Each of these waits for the whole work-group or sub-group, as Scope says. Text is the call.

	Barrier
	Reduce        // x; Combine
	InclusiveScan // x; Combine
	ExclusiveScan // x; Combine
	Shuffle       // x, member: that work-item's x, or its own if there is none. Imm is a [Route]

	PipeRead  // pipe: Imm is 1 if it waits. Yields whether it read; Extract yields the parts
	PipeWrite // pipe, parts...: Imm is 1 if it waits. Yields whether it wrote
	Attribute // of the loop around it: Imm is an [Attr]. A constant, then IVDep's arrays
	Print     // values: as fmt's function Text. A string is a pointer and then its length

	// Terminators.

	Jump
	Branch // cond: to Succs[0] if it holds, and otherwise to Succs[1]
	Return
	Panic // values, as for Print. Imm is 1 if it stands for a call that would recurse

	// These exist only while the compiler works.

	Call    // func value, arguments...
	Static  // x, which must be known at submission
	Reserve // count: Var holds that many elements
	Renew   // Var begins a new life with its old contents
	Header  // marks the header of a source loop
	Steer   // pointer, a field of [Steering] counted from 1, its value
)

var opNames = [...]string{
	Invalid: "invalid", Const: "const", Arg: "arg", Addr: "addr",
	Add: "add", Sub: "sub", Mul: "mul", MulHi: "mulhi", Div: "div", Rem: "rem",
	And: "and", Or: "or", Xor: "xor", AndNot: "andnot", Min: "min", Max: "max", Shl: "shl", Shr: "shr",
	Eq: "eq", Ne: "ne", Lt: "lt", Le: "le", Neg: "neg", Not: "not", Reverse: "reverse",
	OnesCount: "onescount", LeadingZeros: "leadingzeros", TrailingZeros: "trailingzeros",
	Convert: "convert", Bitcast: "bitcast", Select: "select", Math: "math", Offset: "offset",
	GlobalID: "globalid", LocalID: "localid", GroupID: "groupid",
	GlobalRange: "globalrange", LocalRange: "localrange", GroupRange: "grouprange",
	Member: "member", Members: "members", Phi: "phi", Extract: "extract",
	CheckIndex: "check.index", CheckSlice: "check.slice", CheckDimension: "check.dimension", CheckMember: "check.member",
	CheckDivisor: "check.divisor", CheckShift: "check.shift", CheckAligned: "check.aligned",
	Declare: "declare", Load: "load", Store: "store",
	AtomicLoad: "atomic.load", AtomicStore: "atomic.store", AtomicExchange: "atomic.exchange",
	AtomicCAS: "atomic.cas", AtomicUpdate: "atomic.update", Fence: "fence",
	Barrier: "barrier", Reduce: "reduce", InclusiveScan: "scan.inclusive", ExclusiveScan: "scan.exclusive", Shuffle: "shuffle",
	PipeRead: "pipe.read", PipeWrite: "pipe.write", Attribute: "attribute", Print: "print",
	Jump: "jump", Branch: "branch", Return: "return", Panic: "panic",
	Call: "call", Static: "static", Reserve: "reserve", Renew: "renew", Header: "header", Steer: "steer",
}

func (op Op) String() string { return opNames[op] }

// IsLeaf reports whether op yields a value that is fixed before the kernel starts.
func (op Op) IsLeaf() bool { return Const <= op && op <= Addr }

// IsBinary reports whether op is arithmetic on two values.
func (op Op) IsBinary() bool { return Add <= op && op <= Le }

// IsComparison reports whether op compares two values.
func (op Op) IsComparison() bool { return Eq <= op && op <= Le }

// IsUnary reports whether op is arithmetic on one value.
func (op Op) IsUnary() bool { return Neg <= op && op <= Bitcast }

// IsQuery reports whether op asks for the work-item's place in the launch.
func (op Op) IsQuery() bool { return GlobalID <= op && op <= Members }

// IsPure reports whether op does nothing but yield a value.
func (op Op) IsPure() bool { return Const <= op && op <= Extract }

// IsCheck reports whether op is a run-time check.
func (op Op) IsCheck() bool { return CheckIndex <= op && op <= CheckAligned }

// IsAccess reports whether op reads or writes the memory at its first argument.
func (op Op) IsAccess() bool { return Load <= op && op <= AtomicUpdate }

// IsAtomic reports whether op is an atomic access.
func (op Op) IsAtomic() bool { return AtomicLoad <= op && op <= AtomicUpdate }

// Reads reports whether op reads memory.
func (op Op) Reads() bool { return op.IsAccess() && op != Store && op != AtomicStore }

// Writes reports whether op may write memory.
func (op Op) Writes() bool { return op.IsAccess() && op != Load && op != AtomicLoad }

// IsCollective reports whether a whole work-group or sub-group must execute op together.
func (op Op) IsCollective() bool { return Barrier <= op && op <= Shuffle }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return Jump <= op && op <= Panic }

// A Route says how the work-items of a Shuffle name their sources.
type Route uint8

// The routes, named as in package sim. In all but the first, the whole group is meant to give the same argument.
const (
	SelectFrom Route = iota
	Broadcast
	ShiftLeft
	ShiftRight
	PermuteXor
)

// Argument returns what a member gave for its source to be from.
func (r Route) Argument(member, from uint64) uint64 {
	switch r {
	case ShiftLeft:
		return from - member
	case ShiftRight:
		return member - from
	case PermuteXor:
		return from ^ member
	}
	return from
}

// An Attr is a kind of loop attribute.
type Attr uint8

// The loop attributes, named as in package sim. Those that take no number have 0 as their constant.
const (
	Unroll Attr = iota
	UnrollFully
	IVDep
	SafeLen
	InitiationInterval
	SpeculatedIterations
	MaxConcurrency
	MaxInterleaving
	LoopCoalesce
	NoFusion
	DisablePipelining
	NumAttrs
)

func (a Attr) String() string {
	return [...]string{"Unroll", "UnrollFully", "IVDep", "SafeLen", "InitiationInterval",
		"SpeculatedIterations", "MaxConcurrency", "MaxInterleaving", "LoopCoalesce", "NoFusion", "DisablePipelining"}[a]
}
