package fromgo

// This file translates the functions of package sim that kernels call.

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
	"lanebook/internal/kmath"
)

func (c *compiler) simCall(name string, call *libraryCall) (value, bool) {
	for _, kind := range []func(string, *libraryCall) (value, bool){c.query, c.collective, c.atomic, c.attribute, c.steering} {
		if result, ok := kind(name, call); ok {
			return result, true
		}
	}
	args := call.args
	switch name {
	case "Const":
		return each(args[0], c.static), true
	case "Local":
		return value{c.addr(c.local(call, elem(call.site.Type())))}, true
	case "LocalSlice":
		v := c.local(call, types.NewArray(elem(call.site.Type()), 0))
		n := c.static(args[1][0])
		n.Imm = zeroIfUnreached
		c.emit(ir.Reserve, ir.Void, n).Var = v
		return value{c.addr(v), n, n}, true
	case "Load4":
		t := call.fn.Signature.Results().At(0).Type()
		return c.load(c.vectorAt(args[0], args[1][0], t), t), true
	case "Store4":
		t := call.fn.Signature.Params().At(2).Type()
		c.store(c.vectorAt(args[0], args[1][0], t), t, args[2])
		return nil, true
	case "Rsqrt":
		x := args[0][0]
		return value{c.op(ir.Div, c.float(x.Type, 1), c.math("Sqrt", x))}, true
	case "Pipe.Read", "Pipe.TryRead", "Pipe.Write", "Pipe.TryWrite":
		return c.pipe(name, call), true
	}
	if _, _, ok := kmath.Lookup(name); ok {
		return c.mathCall(name, args)
	}
	return nil, false
}

// A localKey identifies a call of sim.Local. Its instruction cannot: each cell has its own copy of a generic function's instance.
type localKey struct {
	at       diag.Pos
	instance string
}

// local returns the work-group's variable for the place of a call.
func (c *compiler) local(call *libraryCall, t types.Type) *ir.Var {
	key := localKey{c.prog.Position(call.caller.fn, call.site.Pos()), call.caller.fn.String()}
	v := c.locals[key]
	if v == nil {
		name := call.caller.src.names[call.site.Pos()]
		if name == "" {
			name = c.text
		}
		v = c.newVar(name, ir.Local, t)
		c.locals[key] = v
	}
	c.steer(c.addr(v), call)
	return v
}

// vectorAt returns the address of s[i:i+4], which must be aligned for the vector type t.
func (c *compiler) vectorAt(s value, i *ir.Instr, t types.Type) *ir.Instr {
	p := c.element(s, i, elem(t))
	c.op(ir.CheckIndex, c.op(ir.Add, i, c.int(3)), s[1])
	c.op(ir.CheckAligned, p).Imm = uint64(min(16, sizeof(t)))
	return p
}

func (c *compiler) pipe(name string, call *libraryCall) value {
	waits := !strings.Contains(name, "Try")
	var result value
	var in *ir.Instr
	if strings.HasSuffix(name, "Read") {
		in = c.emit(ir.PipeRead, ir.Bool, call.args[0][0])
		for i, p := range c.partsOf(call.fn.Signature.Results().At(0).Type()) {
			result = append(result, c.extract(in, p.typ, i))
		}
	} else {
		in = c.emit(ir.PipeWrite, ir.Bool, append(value{call.args[0][0]}, call.args[1]...)...)
	}
	in.Imm = ir.FromBool(waits)
	if !waits {
		result = append(result, in)
	}
	return result
}

// query translates the methods that tell a work-item where it is.
func (c *compiler) query(name string, call *libraryCall) (value, bool) {
	dims := int64(len(c.k.Shape.Global))
	ask := func(op ir.Op) *ir.Instr {
		dim := call.args[1][0]
		c.op(ir.CheckDimension, dim, c.int(dims))
		return c.emit(op, ir.I64, dim)
	}
	linear := func(id, extent ir.Op) *ir.Instr {
		x := c.emit(id, ir.I64, c.int(0))
		for d := int64(1); d < dims; d++ {
			x = c.op(ir.Add, c.op(ir.Mul, x, c.emit(extent, ir.I64, c.int(d))), c.emit(id, ir.I64, c.int(d)))
		}
		return x
	}
	// A sim.Group is one boolean: whether it is a sub-group.
	either := func(sub, group *ir.Instr) *ir.Instr { return c.op(ir.Select, call.args[0][0], sub, group) }
	width := c.int(int64(c.k.Shape.SubGroupSize))

	var x *ir.Instr
	switch name {
	case "Item.ID", "NDItem.GlobalID":
		x = ask(ir.GlobalID)
	case "Item.Range", "NDItem.GlobalRange":
		x = ask(ir.GlobalRange)
	case "NDItem.LocalID":
		x = ask(ir.LocalID)
	case "NDItem.GroupID":
		x = ask(ir.GroupID)
	case "NDItem.LocalRange":
		x = ask(ir.LocalRange)
	case "NDItem.GroupRange":
		x = ask(ir.GroupRange)
	case "Item.LinearID", "NDItem.GlobalLinearID":
		x = linear(ir.GlobalID, ir.GlobalRange)
	case "NDItem.LocalLinearID":
		x = c.scoped(ir.Member, ir.Group)
	case "NDItem.GroupLinearID":
		x = linear(ir.GroupID, ir.GroupRange)
	case "NDItem.Group", "NDItem.SubGroup":
		x = c.bits(ir.Bool, ir.FromBool(name == "NDItem.SubGroup"))
	case "Group.LocalID", "Group.Leader":
		x = either(c.scoped(ir.Member, ir.SubGroup), c.scoped(ir.Member, ir.Group))
		if name == "Group.Leader" {
			x = c.op(ir.Eq, x, c.int(0))
		}
	case "Group.Size":
		x = either(c.scoped(ir.Members, ir.SubGroup), c.scoped(ir.Members, ir.Group))
	case "Group.ID":
		x = either(c.op(ir.Div, c.scoped(ir.Member, ir.Group), width), linear(ir.GroupID, ir.GroupRange))
	case "Group.Count":
		groups := c.int(1)
		for d := range dims {
			groups = c.op(ir.Mul, groups, c.emit(ir.GroupRange, ir.I64, c.int(d)))
		}
		roundedUp := c.op(ir.Add, c.scoped(ir.Members, ir.Group), c.op(ir.Sub, width, c.int(1)))
		x = either(c.op(ir.Div, roundedUp, width), groups)
	default:
		return nil, false
	}
	if c.k.Shape.Form != ir.NDRange && !strings.HasPrefix(name, "Item.") {
		c.needGroups()
	}
	return value{x}, true
}

func (c *compiler) needGroups() {
	c.refuse("work-groups in "+c.k.Shape.Form.String(), "launch the kernel with NDRange")
}

func (c *compiler) scoped(op ir.Op, scope ir.Scope) *ir.Instr {
	in := c.emit(op, ir.I64)
	in.Scope = scope
	return in
}

// collective translates barriers and group algorithms.
func (c *compiler) collective(name string, call *libraryCall) (value, bool) {
	args := call.args
	// together emits op for the group in args[0]. settle takes its trailing, static arguments away.
	together := func(op ir.Op, t ir.Type, operands ...*ir.Instr) *ir.Instr {
		if c.k.Shape.Form != ir.NDRange {
			c.needGroups()
		}
		return c.emit(op, t, append(operands, c.static(args[0][0]))...)
	}
	vote := func(combine ir.Op) *ir.Instr {
		in := together(ir.Reduce, ir.Bool, args[1][0])
		in.Combine = combine
		return in
	}
	place := func(method string) *ir.Instr {
		x, _ := c.query("Group."+method, call)
		return x[0]
	}
	shuffle := func(route ir.Route, from *ir.Instr) value {
		return each(args[1], func(x *ir.Instr) *ir.Instr {
			in := together(ir.Shuffle, x.Type, x, from)
			in.Imm = uint64(route)
			return in
		})
	}
	switch name {
	case "NDItem.Barrier":
		args = []value{{c.bits(ir.Bool, 0)}}
		fallthrough
	case "Group.Barrier":
		together(ir.Barrier, ir.Void)
		return nil, true
	case "Reduce", "InclusiveScan", "ExclusiveScan":
		op := map[string]ir.Op{"Reduce": ir.Reduce, "InclusiveScan": ir.InclusiveScan, "ExclusiveScan": ir.ExclusiveScan}[name]
		return value{together(op, args[1][0].Type, args[1][0], c.static(args[2][0]))}, true
	case "AnyOf":
		return value{vote(ir.Or)}, true
	case "AllOf":
		return value{vote(ir.And)}, true
	case "NoneOf":
		return value{c.op(ir.Not, vote(ir.Or))}, true
	case "Broadcast":
		c.op(ir.CheckMember, args[2][0], place("Size"))
		return shuffle(ir.Broadcast, args[2][0]), true
	case "SelectFrom":
		return shuffle(ir.SelectFrom, args[2][0]), true
	case "ShiftLeft":
		return shuffle(ir.ShiftLeft, c.op(ir.Add, place("LocalID"), args[2][0])), true
	case "ShiftRight":
		return shuffle(ir.ShiftRight, c.op(ir.Sub, place("LocalID"), args[2][0])), true
	case "PermuteXor":
		return shuffle(ir.PermuteXor, c.op(ir.Xor, place("LocalID"), args[2][0])), true
	}
	return nil, false
}

// atomic translates atomics and fences. Their orders and scopes trail as static arguments until settle.
func (c *compiler) atomic(name string, call *libraryCall) (value, bool) {
	kind, ok := strings.CutPrefix(name, "Atomic")
	if !ok && name != "Fence" && name != "Accumulate" {
		return nil, false
	}
	var operands value
	t := ir.Void
	if name != "Fence" {
		target := elem(call.fn.Signature.Params().At(0).Type())
		if _, pointer := target.Underlying().(*types.Pointer); !pointer && !is(target, types.IsInteger|types.IsFloat|types.IsBoolean) {
			c.refuse("atomics on a "+target.Underlying().String(), "use a number, a bool or a pointer")
		}
		t = scalar(target)
	}
	for _, arg := range call.args {
		operands = append(operands, arg[0])
	}
	for _, v := range call.extra {
		operands = append(operands, c.static(call.caller.scalar(v)))
	}
	switch kind {
	case "Fence":
		c.emit(ir.Fence, ir.Void, operands...)
		return nil, true
	case "Accumulate":
		operands[2] = c.static(operands[2])
		c.emit(ir.AtomicUpdate, t, operands...).Imm = 1
		return nil, true
	case "Store":
		c.emit(ir.AtomicStore, ir.Void, operands...)
		return nil, true
	case "Load":
		return value{c.emit(ir.AtomicLoad, t, operands...)}, true
	case "Exchange":
		return value{c.emit(ir.AtomicExchange, t, operands...)}, true
	case "CompareExchange":
		seen := c.emit(ir.AtomicCAS, t, operands...)
		a, b := seen, operands[1]
		if t.Float() {
			a, b = c.emit(ir.Bitcast, t.Bits(), a), c.emit(ir.Bitcast, t.Bits(), b)
		}
		return value{seen, c.op(ir.Eq, a, b)}, true
	}
	in := c.emit(ir.AtomicUpdate, t, operands...)
	in.Combine = map[string]ir.Op{"Add": ir.Add, "Sub": ir.Sub, "Min": ir.Min, "Max": ir.Max, "And": ir.And, "Or": ir.Or, "Xor": ir.Xor}[kind]
	return value{in}, true
}

// attribute translates loop attributes.
func (c *compiler) attribute(name string, call *libraryCall) (value, bool) {
	attr := ir.Attr(0)
	for attr < ir.NumAttrs && attr.String() != name {
		attr++
	}
	if attr == ir.NumAttrs {
		return nil, false
	}
	if call.site == nil || call.caller.src.first[call.site.Pos()] == nil {
		c.fail(diag.Errorf(c.at, diag.KernelLanguage, "sim.%s must stand first in the body of a loop", name).
			Help("move it just inside the loop that it is meant for"))
	}
	operands := value{c.int(0)}
	if len(call.args) > 0 {
		operands[0] = c.static(call.args[0][0])
	}
	for _, v := range call.extra {
		var x value
		if boxed, ok := v.(*ssa.MakeInterface); ok {
			x = call.caller.value(boxed.X)
		}
		if len(x) == 0 || x[0].Type != ir.Ptr {
			c.fail(diag.Errorf(c.at, diag.KernelLanguage, "sim.%s takes slices and pointers", name).Help("for an array a, pass &a"))
		}
		operands = append(operands, x[0])
	}
	in := c.emit(ir.Attribute, ir.Void, operands...)
	in.Imm = uint64(attr)
	if f := call.caller; f.src.first[call.site.Pos()] != f.fn.Syntax() {
		c.attributes[in] = c.prog.Position(f.fn, f.src.first[call.site.Pos()].Pos())
	}
	return nil, true
}
