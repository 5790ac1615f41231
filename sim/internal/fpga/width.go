package fpga

// This file finds where each value comes from, and how many of its bits are built.
//
// Go's int has 64 bits, but one that only counts or indexes gets the 32 that it would have in C. Origins spread
// forwards, from a node to its users, and say which values may really be wide. Then the need for bits spreads
// backwards, from a node to its arguments. Both only grow, so both end.

import (
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
)

// An origin says what a value is computed from.
type origin struct {
	loaded  bool // it depends on what memory or a pipe holds
	perItem bool // it differs between neighbouring work-items
	wide    bool // it may need more than 32 bits
}

// traceOrigins gives each live node its origin.
func (d *Design) traceOrigins() {
	for _, n := range d.liveNodes {
		n.inherit(origin{
			loaded:  n.op.Reads() || n.op == ir.PipeRead,
			perItem: d.isFastestID(n) || n.hasEffect(),
			wide:    d.startsWide(n),
		})
	}
}

// inherit adds o to the origin of n, and of all that is computed from it.
func (n *node) inherit(o origin) {
	o = origin{n.loaded || o.loaded, n.perItem || o.perItem, n.wide || o.wide && n.typ.Size() == 8}
	if o != n.origin {
		n.origin = o
		for _, user := range n.users {
			user.inherit(o)
		}
	}
}

// startsWide reports whether n, if its type has 64 bits, brings in a value that 32 cannot be trusted to hold.
func (d *Design) startsWide(n *node) bool {
	large := func(x uint64) bool { return ir.I32.Wrap(x) != x }
	switch {
	case n.typ != ir.I64:
		return true
	case n.constant():
		return large(n.imm)
	case n.op == ir.Arg:
		return n.src.Op != ir.Arg || large(d.kernel.Args[n.src.Imm].Bits)
	case n.op == ir.Shl:
		return n.args[1].constant() && n.args[1].imm >= 31
	}
	return n.hasEffect() || n.op == ir.Load || n.op == ir.Extract
}

// narrowWidths gives each value the bits that its users need.
func (d *Design) narrowWidths() {
	for _, n := range slices.Backward(d.liveNodes) {
		n.needBits(1)
	}
}

// needBits widens n to at least the given low bits, and its arguments to what it then needs of them.
func (n *node) needBits(width int) {
	if full := 8 * n.typ.Size(); n.typ.Integer() {
		width = min(width, full)
	} else if n.typ == ir.Bool {
		width = 1
	} else {
		width = max(1, full)
	}
	if width <= n.bits {
		return
	}
	n.bits = width
	for _, arg := range n.args {
		arg.needBits(n.bitsNeededOf(arg))
	}
	if n.next != nil {
		n.next.needBits(n.bits)
	}
}

// bitsNeededOf returns how many of an argument's low bits n needs.
func (n *node) bitsNeededOf(arg *node) int {
	whole := 32
	if slices.ContainsFunc(n.args, func(x *node) bool { return x.wide && x.typ == arg.typ }) {
		whole = 64
	}
	last := n.last()
	switch n.op {
	case ir.And:
		if last.constant() {
			return min(n.bits, bits.Len64(last.imm))
		}
		return n.bits
	case ir.Add, ir.Sub, ir.Mul, ir.Or, ir.Xor, ir.AndNot, ir.Neg, ir.Not, ir.Select, ir.Phi, opExit:
		return n.bits
	case ir.Shl:
		return max(n.bits, 8)
	case ir.Shr:
		if last.constant() && (arg.wide || last.imm < 32) {
			return max(n.bits, min(whole, n.bits+int(min(last.imm, 64))))
		}
	case ir.Convert:
		if n.typ.Integer() {
			return n.bits
		}
		return whole
	case ir.Offset:
		return 32
	case ir.Div, ir.Rem, ir.Min, ir.Max:
		return max(n.bits, whole)
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return whole
	}
	return 64
}
