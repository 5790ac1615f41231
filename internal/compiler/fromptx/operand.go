package fromptx

// This file reads and writes operands.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
	"lanebook/internal/compiler/ptx"
)

func (c *compiler) operand(i int) ptx.Operand {
	if i >= len(c.in.Operands) {
		c.malformed("has too few operands")
	}
	return c.in.Operands[i]
}

// arg returns operand number i as a t.
func (c *compiler) arg(i int, t ir.Type) *ir.Instr { return c.value(c.operand(i), t) }

// constant returns operand number i, which must be a number.
func (c *compiler) constant(i int) uint64 {
	if c.operand(i).Kind != ptx.Integer {
		c.malformed("needs a constant as operand %d", i+1)
	}
	return c.operand(i).Bits
}

// parts returns the n elements of an operand, which need no braces if there is one.
func (c *compiler) parts(x ptx.Operand, n int) []ptx.Operand {
	all := []ptx.Operand{x}
	if x.Kind == ptx.Vector {
		all = x.Parts
	}
	if len(all) != n {
		c.malformed("needs %d values where it has %d", n, len(all))
	}
	return all
}

// values returns the n elements of an operand as ts.
func (c *compiler) values(x ptx.Operand, t ir.Type, n int) (all []*ir.Instr) {
	for _, part := range c.parts(x, n) {
		all = append(all, c.value(part, t))
	}
	return all
}

func (c *compiler) setAll(x ptx.Operand, values []*ir.Instr) {
	for i, part := range c.parts(x, len(values)) {
		c.set(part, values[i])
	}
}

// as returns the bits of x as a t. An integer is cut, or extended as its own type asks.
func (c *compiler) as(t ir.Type, x *ir.Instr) *ir.Instr {
	switch {
	case x.Type == t:
		return x
	case t == ir.Bool:
		return c.Op(ir.Ne, x, c.Const(x.Type, 0))
	case x.Type == ir.Bool:
		return c.Op(ir.Select, x, c.Const(t, 1), c.Const(t, 0))
	case x.Type.Size() == t.Size():
		return c.Bitcast(t, x)
	case x.Type.Float():
		x = c.Bitcast(x.Type.Bits(), x)
	}
	if t.Float() {
		return c.Bitcast(t, c.Convert(t.Bits(), x))
	}
	return c.Convert(t, x)
}

func (c *compiler) value(x ptx.Operand, t ir.Type) *ir.Instr {
	switch {
	case x.Negated:
		x.Negated = false
		return c.as(t, c.Op(ir.Not, c.value(x, ir.Bool)))
	case x.Kind == ptx.Integer && t == ir.Bool:
		return c.Const(t, ir.FromBool(x.Bits != 0))
	case x.Kind == ptx.Single && t == ir.F64:
		return c.Float(t, ir.ToFloat(ir.F32, x.Bits))
	case x.Kind == ptx.Double && t == ir.F32:
		return c.Float(t, ir.ToFloat(ir.F64, x.Bits))
	case x.Kind == ptx.Integer, x.Kind == ptx.Single, x.Kind == ptx.Double:
		return c.as(t, c.Const(t, x.Bits))
	case x.Kind != ptx.Name:
		c.malformed("has an operand of the wrong form")
	case x.Symbol == nil:
		return c.as(t, c.special(x.Text))
	case x.Symbol.Space == ptx.Register && x.Bits == 0:
		return c.as(t, c.read(x.Symbol))
	}
	base := c.symbolValue(x.Symbol)
	return c.as(t, c.Op(ir.Add, base, c.Int(int64(x.Bits))))
}

// symbolValue returns the address in a register, or that of a variable within its own space.
func (c *compiler) symbolValue(s *ptx.Symbol) *ir.Instr {
	if s.Space == ptx.Register {
		return c.as(ir.I64, c.read(s))
	}
	address := c.Op(ir.Address, c.addressOf(s))
	if s.Space == ptx.Shared {
		return c.window(address, toWindow)
	}
	return address
}

func (c *compiler) registerType(s *ptx.Symbol) ir.Type {
	t := held(typeOf(s.Type))
	if t == ir.Void || s.Array {
		c.refuse("registers of the type ."+s.Type, "use scalars of up to 64 bits")
	}
	return t
}

// refresh forgets what another block knew of the registers.
func (c *compiler) refresh() {
	if c.knownIn != c.Block {
		c.known, c.knownIn = make(map[*ptx.Symbol]*ir.Instr), c.Block
	}
}

func (c *compiler) read(s *ptx.Symbol) *ir.Instr {
	c.refresh()
	if c.known[s] == nil {
		c.known[s] = c.Load(c.registerType(s), 1, c.addressOf(s))[0]
	}
	return c.known[s]
}

func (c *compiler) write(s *ptx.Symbol, x *ir.Instr) {
	c.refresh()
	c.known[s] = c.as(c.registerType(s), x)
	c.Op(ir.Store, c.addressOf(s), c.known[s])
}

// set assigns values to a register, or to the two of a pair. One that has no register is dropped.
func (c *compiler) set(to ptx.Operand, values ...*ir.Instr) {
	switch {
	case to.Kind == ptx.Pair && len(values) == 2:
		c.set(to.Parts[0], values[0])
		c.set(to.Parts[1], values[1])
	case to.Text == "_":
	case to.Kind != ptx.Name || to.Symbol == nil || to.Symbol.Space != ptx.Register:
		c.malformed("writes to what is no register")
	default:
		c.write(to.Symbol, values[0])
	}
}

// maxOwnBytes bounds a thread's or a block's variable, far above what any device allows.
const maxOwnBytes = 1 << 26

// addressOf returns a pointer to a register or a variable, which it makes on first use.
func (c *compiler) addressOf(s *ptx.Symbol) *ir.Instr {
	if p := cmp.Or(c.places[s], c.addresses[s]); p != nil {
		return p
	}
	v := &ir.Var{Name: s.Name, Pos: c.Pos, Space: ir.Private, Size: s.Size}
	if s.Space != ptx.Register {
		v.Name, v.Layout = VariableName(s), &ir.Layout{Size: s.Size}
	}
	switch {
	case s.Space == ptx.Global && s.Size > 0 && !s.Extern:
		c.addresses[s] = c.Param(c.launch.Global(s))
	case s.Space == ptx.Shared && s.Extern:
		if !slices.Contains(c.shared, c.dynamic) {
			c.dynamic.Name, c.shared = v.Name, append(c.shared, c.dynamic)
		}
		c.addresses[s] = c.Addr(c.dynamic)
	case s.Space == ptx.Function && s.Func.Entry:
		c.refuse("device launches", "launch from the host")
	case s.Space == ptx.Function:
		c.refuse("pointers to functions", "use a template or a switch")
	case s.Size == 0 || s.Size > maxOwnBytes || s.Extern:
		c.refuse("the variable "+v.Name+", which has no room in this file or is too large", "define it here, as an array")
	case s.Space == ptx.Shared:
		v.Space, c.shared = ir.Local, append(c.shared, v)
		v.Layout.Elem = &ir.Layout{Size: max(s.Align, 1)} // see nameAccesses
		c.addresses[s] = c.Addr(v)
	case s.Space == ptx.Constant:
		v.Space, c.Kernel.Data[v] = ir.Constant, c.launch.Constant(s)
		c.addresses[s] = c.Addr(v)
	default:
		declare := c.NewInstr(ir.Declare, ir.Void)
		declare.Var, declare.Block = v, c.entry
		c.entry.Instrs = append(c.entry.Instrs, declare)
		c.places[s] = c.Addr(v)
	}
	return c.addressOf(s)
}

// argument returns the variable that holds the argument of one of the kernel's parameters.
func (c *compiler) argument(arg *Value) *ir.Var {
	size := int64(len(arg.Bytes))
	v := &ir.Var{Name: arg.Name, Pos: c.launch.Pos, Space: ir.Constant, Size: size, Layout: &ir.Layout{Size: size}}
	data := &ir.Data{Bytes: arg.Bytes}
	for _, offset := range slices.Sorted(maps.Keys(arg.Pointers)) {
		data.Links = append(data.Links, ir.Link{Offset: offset, Host: arg.Pointers[offset].Host})
	}
	c.Kernel.Data[v], c.arguments[v] = data, arg
	return v
}

// special returns the value of one of PTX's special registers.
func (c *compiler) special(name string) *ir.Instr {
	register, axis, _ := strings.Cut(name, ".")
	query := map[string]ir.Op{"%tid": ir.LocalID, "%ntid": ir.LocalRange, "%ctaid": ir.GroupID, "%nctaid": ir.GroupRange}[register]
	if i := slices.Index([]string{"x", "y", "z"}, axis); query != ir.Invalid && i >= 0 {
		dim := len(c.launch.Shape.Global) - 1 - i
		if dim < 0 {
			return c.Int(int64(ir.FromBool(register[1] == 'n')))
		}
		return c.Op(query, c.Int(int64(dim)))
	}
	from := func(n int64) *ir.Instr { // the lanes from the thread's own, plus n, up
		return c.Op(ir.Shl, c.Int(-1), c.Op(ir.Add, native.Lane(c.Builder), c.Int(n)))
	}
	switch name {
	case "WARP_SZ":
		return c.Int(ir.WarpSize)
	case "%laneid":
		return native.Lane(c.Builder)
	case "%warpid":
		member := c.Op(ir.Member)
		member.Scope = ir.Group
		return c.Op(ir.Div, member, c.Int(ir.WarpSize))
	case "%dynamic_smem_size":
		return c.Int(c.launch.SharedBytes)
	case "%lanemask_ge":
		return from(0)
	case "%lanemask_gt":
		return from(1)
	case "%lanemask_lt":
		return c.Op(ir.Not, from(0))
	case "%lanemask_le":
		return c.Op(ir.Not, from(1))
	case "%lanemask_eq":
		return c.Op(ir.Xor, from(0), from(1))
	}
	if !strings.HasPrefix(name, "%") {
		c.malformed("uses %s, which is not declared", name)
	}
	c.refuseFeature(name, "the register "+name)
	return nil
}

// move translates a mov, which may also pack a vector into one register, or unpack it.
func (c *compiler) move() {
	t, to, from := held(typeOf(c.takeType())), c.operand(0), c.operand(1)
	n := max(len(to.Parts), len(from.Parts))
	if n == 0 {
		c.set(to, c.value(from, t))
		return
	}
	if n != 2 && n != 4 || n > t.Size() || !t.Integer() {
		c.malformed("cannot have %d parts", n)
	}
	part := [...]ir.Type{1: ir.U8, 2: ir.U16, 4: ir.U32}[t.Size()/n]
	shift := func(i int) *ir.Instr { return c.Int(int64(8 * i * part.Size())) }
	if to.Kind == ptx.Vector {
		whole := c.value(from, t)
		for i, x := range to.Parts {
			c.set(x, c.Convert(part, c.Op(ir.Shr, whole, shift(i))))
		}
		return
	}
	whole := c.Const(t, 0)
	for i, x := range c.values(from, part, n) {
		whole = c.Op(ir.Or, whole, c.Op(ir.Shl, c.Convert(t, x), shift(i)))
	}
	c.set(to, whole)
}
