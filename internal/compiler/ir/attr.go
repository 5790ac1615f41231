package ir

// This file defines the small enumerations that instructions carry.

// An Order is a memory order.
type Order uint8

// The orders.
const (
	Relaxed Order = iota
	Acquire
	Release
	AcqRel
	SeqCst
)

func (o Order) String() string {
	return [...]string{"Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"}[o]
}

// Acquires reports whether o includes Acquire.
func (o Order) Acquires() bool { return o == Acquire || o >= AcqRel }

// Releases reports whether o includes Release.
func (o Order) Releases() bool { return o >= Release }

// A Scope is a set of work-items that synchronise. Each includes those before it.
type Scope uint8

// The scopes.
const (
	SubGroup Scope = iota
	Group
	Device
	System
)

func (s Scope) String() string {
	return [...]string{"SubGroupScope", "GroupScope", "DeviceScope", "SystemScope"}[s]
}

// A Route says how the work-items of a Shuffle name their sources.
type Route uint8

// The routes, named as in package sim. In all but the first and the last, the whole group is meant to give the same argument.
const (
	SelectFrom Route = iota
	Broadcast
	ShiftLeft
	ShiftRight
	PermuteXor
	Exchange // a SelectFrom that is a step of a group algorithm, and not the user's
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

// Combiner returns the operation for a value of sim.Op, and whether there is one that applies to t.
func Combiner(op uint64, t Type) (Op, bool) {
	ops := []Op{Add, Min, Max, Mul, And, Or, Xor}
	if t.Float() {
		ops = ops[:4]
	}
	if op >= uint64(len(ops)) {
		return Invalid, false
	}
	return ops[op], true
}

// CombinerHelp is the remedy for an operation that [Combiner] refuses.
const CombinerHelp = "use sim.Plus, Minimum, Maximum or Multiplies, or on integers BitAnd, BitOr or BitXor"
