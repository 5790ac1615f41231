package fpga

// This file finds which nodes are needed, and how many of their bits.

import (
	"math/bits"
	"slices"

	"lanebook/internal/compiler/ir"
)

// prune marks the nodes that an effect or a loop's exit needs, and drops the other accesses.
func (d *Design) prune() {
	var stack []*node
	use := func(n *node) {
		if n.users++; !n.live {
			n.live, stack = true, append(stack, n)
		}
	}
	for _, n := range d.nodes {
		if !n.op.IsPure() && n.op != ir.Load && n.op != opExit {
			use(n)
		}
	}
	for _, r := range d.regions[1:] {
		use(r.again)
	}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for in := range n.inputs {
			use(in)
		}
		if n.next != nil {
			use(n.next)
		}
	}
	d.accesses = slices.DeleteFunc(d.accesses, func(a *access) bool { return !a.live })
	for i, a := range d.accesses {
		a.index, a.grain, a.memory.accesses = i, d.grain(a.address), append(a.memory.accesses, a)
	}
	d.memories = slices.DeleteFunc(d.memories, func(m *memory) bool { return len(m.accesses) == 0 })
}

// spread sets flag in every node that it reaches from those that have it, along the edges that carries allows.
func (d *Design) spread(users [][]*node, flag func(*node) *bool, carries func(to *node) bool) {
	stack := slices.DeleteFunc(slices.Clone(d.nodes), func(n *node) bool { return !*flag(n) })
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, user := range users[n.id] {
			if !*flag(user) && carries(user) {
				*flag(user), stack = true, append(stack, user)
			}
		}
	}
}

// classify says of each value where it comes from.
func (d *Design) classify() {
	users := make([][]*node, len(d.nodes))
	for _, n := range d.nodes {
		if !n.live {
			continue
		}
		for _, arg := range n.args {
			users[arg.id] = append(users[arg.id], n)
		}
		if n.next != nil {
			users[n.next.id] = append(users[n.next.id], n)
		}
		n.loaded = n.op.Reads() || n.op == ir.PipeRead
		n.perItem = d.fastestID(n) || !n.op.IsPure() && n.op != ir.Load && n.op != opExit
		n.wide = d.needsAllBits(n)
	}
	all := func(*node) bool { return true }
	d.spread(users, func(n *node) *bool { return &n.loaded }, all)
	d.spread(users, func(n *node) *bool { return &n.perItem }, all)
	d.spread(users, func(n *node) *bool { return &n.wide }, func(n *node) bool { return n.typ.Size() == 8 })
}

// needsAllBits reports whether n brings in a value that 32 bits cannot be trusted to hold.
func (d *Design) needsAllBits(n *node) bool {
	large := func(x uint64) bool { return int64(x) != int64(int32(x)) }
	switch {
	case n.typ != ir.I64:
		return n.typ.Size() == 8
	case n.op == ir.Const:
		return large(n.imm)
	case n.op == ir.Arg:
		return n.src.Op != ir.Arg || large(d.kernel.Args[n.src.Imm].Bits)
	case n.op == ir.Shl:
		return n.args[1].constant() && n.args[1].imm >= 31
	}
	return !n.op.IsPure() && n.op != opExit || n.op == ir.Extract
}

// narrow gives each value the bits that its users need. Go's int has 64, but one that only counts
// or indexes gets the 32 that it would have in C.
func (d *Design) narrow() {
	var stack []*node
	need := func(n *node, bits int) {
		full := 8 * n.typ.Size()
		if n.typ == ir.Bool {
			full = 1
		} else if !n.typ.Integer() {
			bits = full
		}
		if bits = max(1, min(bits, full)); bits > n.bits {
			n.bits, stack = bits, append(stack, n)
		}
	}
	for _, n := range d.nodes {
		if n.live {
			need(n, 1)
		}
	}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, arg := range n.args {
			need(arg, demand(n, arg))
		}
		if n.next != nil {
			need(n.next, n.bits)
		}
	}
}

// demand returns how many of arg's low bits n needs.
func demand(n, arg *node) int {
	whole := 32
	if arg.wide || slices.ContainsFunc(n.args, func(x *node) bool { return x.wide && x.typ == arg.typ }) {
		whole = 64
	}
	last := n.args[len(n.args)-1]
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
		return 64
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
