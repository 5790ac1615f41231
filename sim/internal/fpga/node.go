package fpga

// This file defines the dataflow graph, and folds it as it is built.

import (
	"math/bits"

	"lanebook/internal/compiler/ir"
)

// opExit is the value that its argument had when an inner loop ended. All other operations are the IR's.
const opExit ir.Op = 255

// A node is one operator of the hardware, and the value that it yields.
type node struct {
	id   int // its place in graph.nodes; arguments come first
	op   ir.Op
	typ  ir.Type
	args []*node
	imm  uint64
	src  *ir.Instr
	home *region // the innermost loop in which it changes

	name   string  // of a phi: the variable
	next   *node   // of a phi: its value in the next iteration. args[0] is that in the first
	when   *node   // of an effect: whether it happens, or nil for always
	access *access // of a load, a store or an atomic operation
	form   *affine

	live        bool
	users       int
	bits        int   // of its value that are built
	wide        bool  // it may need more than 32
	loaded      bool  // it depends on what memory or a pipe holds
	perItem     bool  // it differs between neighbouring work-items
	chained     *node // in a regrouped reduction: the argument that has the running value
	accumulator bool  // it is part of a sum that a DSP keeps by itself
	cost        cost
	start       int // the cycle of its loop's iteration in which it begins
	ready       int // and that in which its value is there
}

func (n *node) constant() bool      { return n.op == ir.Const }
func (n *node) is(bits uint64) bool { return n.op == ir.Const && n.imm == bits }

// inputs yields all that n waits for within an iteration.
func (n *node) inputs(yield func(*node) bool) {
	for _, arg := range n.args {
		if !yield(arg) {
			return
		}
	}
	if n.when != nil {
		yield(n.when)
	}
}

// A graph is a kernel with its loops unrolled and its branches turned into conditions.
type graph struct {
	nodes    []*node
	root     *region
	regions  []*region // outer before inner
	accesses []*access
	memories []*memory

	at        *ir.Instr // the source of new nodes
	repeating bool      // they are part of a body that is built several times
	shared    map[expression]*node
	shapes    map[string]int
}

// An expression identifies what a pure node computes.
type expression struct {
	op   ir.Op
	typ  ir.Type
	imm  uint64
	name string
	args [3]*node
}

func (g *graph) add(home *region, op ir.Op, t ir.Type, args ...*node) *node {
	n := &node{id: len(g.nodes), op: op, typ: t, args: args, src: g.at, home: home}
	g.nodes = append(g.nodes, n)
	return n
}

// pure returns the one node for an expression. It lies outside every loop in which its arguments do not change.
func (g *graph) pure(op ir.Op, t ir.Type, imm uint64, args ...*node) *node {
	key := expression{op: op, typ: t, imm: imm}
	if copy(key.args[:], args); op == ir.Math {
		key.name = g.at.Text
	}
	n := g.shared[key]
	if n == nil {
		home := g.root
		for _, arg := range args {
			if arg.home.depth > home.depth {
				home = arg.home
			}
		}
		n = g.add(home, op, t, args...)
		n.imm, n.name, g.shared[key] = imm, key.name, n
	}
	return n
}

func (g *graph) number(t ir.Type, x uint64) *node { return g.pure(ir.Const, t, t.Wrap(x)) }
func (g *graph) truth(b bool) *node               { return g.number(ir.Bool, ir.FromBool(b)) }

func (g *graph) unary(op ir.Op, t ir.Type, x *node) *node {
	switch {
	case x.constant():
		return g.number(t, ir.Eval(op, x.typ, t, x.imm, 0))
	case op == ir.Not && x.op == ir.Not:
		return x.args[0]
	case op == ir.Convert && t == ir.F32 && x.op == ir.Math && exactInFloat(x.name) && x.args[0].op == ir.Convert && x.args[0].args[0].typ == t:
		// Package math has only float64, but these give the same bits in float32.
		at := g.at
		defer func() { g.at = at }()
		g.at = x.src
		return g.pure(ir.Math, t, 0, x.args[0].args[0])
	}
	return g.pure(op, t, 0, x)
}

func exactInFloat(name string) bool { return name == "Sqrt" || name == "Abs" || rounds(name) }

func rounds(name string) bool {
	return name == "Floor" || name == "Ceil" || name == "Trunc" || name == "Round" || name == "RoundToEven"
}

func (g *graph) binary(op ir.Op, t ir.Type, x, y *node) *node {
	if x.constant() && y.constant() {
		return g.number(t, ir.Eval(op, x.typ, t, x.imm, y.imm))
	}
	if op.Commutes() && !y.constant() && (x.constant() || x.id > y.id) {
		x, y = y, x
	}
	if !x.typ.Float() {
		if n := g.simplerInteger(op, t, x, y); n != nil {
			return n
		}
	}
	return g.pure(op, t, 0, x, y)
}

// simplerInteger returns a cheaper form of an operation on integers or booleans, or nil.
func (g *graph) simplerInteger(op ir.Op, t ir.Type, x, y *node) *node {
	if op == ir.Mul && !y.constant() {
		return g.shareProduct(t, x, y)
	}
	for _, pair := range [][2]*node{{x, y}, {y, x}} {
		// A counter that wraps is compared before it is stepped, not after.
		sum, limit := pair[0], pair[1]
		if (op == ir.Eq || op == ir.Ne) && sum.op == ir.Add && sum.args[1].constant() && limit.home.depth < sum.home.depth {
			return g.binary(op, t, sum.args[0], g.binary(ir.Sub, sum.typ, limit, sum.args[1]))
		}
	}
	if !y.constant() || op.IsComparison() {
		return nil
	}
	switch power := bits.OnesCount64(y.imm) == 1; {
	case op == ir.Sub:
		return g.binary(ir.Add, t, x, g.number(t, -y.imm))
	case op.Associates() && y.imm == ir.Identity(op, t), (op == ir.Shl || op == ir.Shr) && y.imm == 0:
		return x
	case (op == ir.Mul || op == ir.And) && y.imm == 0, op == ir.Or && y.imm == ir.Identity(ir.And, t):
		return y
	case op.Associates() && x.op == op && x.args[1].constant():
		return g.binary(op, t, x.args[0], g.binary(op, t, x.args[1], y))
	case op == ir.Rem && power && !t.Signed():
		return g.binary(ir.And, t, x, g.number(t, y.imm-1))
	case op == ir.Div && power && !t.Signed():
		return g.binary(ir.Shr, t, x, g.number(t, uint64(bits.TrailingZeros64(y.imm))))
	}
	return nil
}

// shareProduct regroups (a*b)*c where b*c is there already, and otherwise returns nil.
func (g *graph) shareProduct(t ir.Type, x, y *node) *node {
	for _, pair := range [][2]*node{{x, y}, {y, x}} {
		product, c := pair[0], pair[1]
		for i := 0; i < 2 && product.op == ir.Mul; i++ {
			a, b := product.args[i], product.args[1-i]
			key := expression{op: ir.Mul, typ: t, args: [3]*node{b, c}}
			if b.id > c.id {
				key.args = [3]*node{c, b}
			}
			if known := g.shared[key]; known != nil && known != product {
				return g.pure(ir.Mul, t, 0, a, known)
			}
		}
	}
	return nil
}

// choose returns x where cond holds, and y elsewhere.
func (g *graph) choose(cond, x, y *node) *node {
	t := x.typ
	switch {
	case x == y, cond.is(1):
		return x
	case cond.is(0):
		return y
	case cond.op == ir.Not:
		return g.choose(cond.args[0], y, x)
	case (cond.op == ir.Lt || cond.op == ir.Le) && t != ir.Ptr && cond.args[0] == x && cond.args[1] == y:
		return g.binary(ir.Min, t, x, y)
	case (cond.op == ir.Lt || cond.op == ir.Le) && t != ir.Ptr && cond.args[0] == y && cond.args[1] == x:
		return g.binary(ir.Max, t, x, y)
	}
	// In an unrolled body a conditional integer sum adds zero instead, so that its terms can be regrouped.
	for i := 0; i < 2 && t.Integer() && g.repeating; i++ {
		if x.op == ir.Add && x.args[i] == y {
			return g.pure(ir.Add, t, 0, y, g.pure(ir.Select, t, 0, cond, x.args[1-i], g.number(t, 0)))
		}
		if y.op == ir.Add && y.args[i] == x {
			return g.pure(ir.Add, t, 0, x, g.pure(ir.Select, t, 0, cond, g.number(t, 0), y.args[1-i]))
		}
	}
	return g.pure(ir.Select, t, 0, cond, x, y)
}
