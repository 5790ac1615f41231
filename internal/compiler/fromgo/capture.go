package fromgo

// This file copies what a kernel captures. Each variable becomes a constant Var,
// and what is read from it at a known offset becomes a Param.

import (
	"fmt"
	"go/types"
	"slices"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

type copyKey struct {
	p    unsafe.Pointer
	size int64
}

type paramKey struct {
	v      *ir.Var
	offset int64
}

func (c *compiler) global(g *ssa.Global) *ir.Var {
	p := c.prog.Global(g)
	if p == nil {
		c.Refuse("the variable "+g.String(), "copy it to a variable of your own before the launch")
	}
	return c.capture(diag.Spelled(g.Name()), p, elem(g.Type()))
}

// capture returns the copy of the host's variable at p.
func (c *compiler) capture(name string, p unsafe.Pointer, t types.Type) *ir.Var {
	key := copyKey{p, sizeof(t)}
	v := c.copies[key]
	if v == nil {
		v = c.newConstant(name, t)
		c.copies[key], c.captures[v] = v, t
		c.Kernel.Data[v].From = p
		c.fill(c.Kernel.Data[v], 0, p, t)
	}
	return v
}

// newConstant returns a constant variable that is all zeros.
func (c *compiler) newConstant(name string, t types.Type) *ir.Var {
	v := c.newVar(name, ir.Constant, t)
	c.Kernel.Data[v] = &ir.Data{Bytes: make([]byte, v.Size)}
	return v
}

// measureCaptures adds up the host's variables that the finished kernel uses.
// C++ would pass each whole, however little of it is read.
func (c *compiler) measureCaptures() {
	used := make(map[*ir.Var]bool)
	for key, leaf := range c.params {
		used[key.v] = used[key.v] || leaf.Block != nil
	}
	for v := range c.captures {
		if used[v] || c.Kernel.Data[v] != nil {
			c.Kernel.CapturedBytes += v.Size
		}
	}
}

// hostClosure returns the record of a func value that the host made.
// That of a compiled function has no code, and is refused if it is called.
func (c *compiler) hostClosure(p unsafe.Pointer) *ir.Var {
	if v := c.hosted[p]; v != nil {
		return v
	}
	fn, free, ok := c.prog.Closure(p)
	if !ok {
		return c.newConstant("a compiled function", types.Typ[types.Int])
	}
	v := c.constantRecord(fn)
	c.hosted[p] = v
	data := c.Kernel.Data[v]
	for i, offset := range offsets(recordType(fn))[1:] {
		// A literal's free variables are the addresses of variables; a method value's is its receiver.
		if fv := fn.FreeVars[i]; fn.Parent() != nil {
			copied := c.capture(fv.Name(), *(*unsafe.Pointer)(free[i]), elem(fv.Type()))
			data.Links = append(data.Links, ir.Link{Offset: offset, Var: copied})
		} else {
			c.fill(data, offset, free[i], fv.Type())
		}
	}
	return v
}

// fill copies the t at p into data at an offset.
func (c *compiler) fill(data *ir.Data, offset int64, p unsafe.Pointer, t types.Type) {
	bytesFrom := func(start int64) { copy(data.Bytes[offset+start:], unsafe.Slice((*byte)(p), sizeof(t))[start:]) }
	link := func(v *ir.Var, host unsafe.Pointer) {
		data.Links = append(data.Links, ir.Link{Offset: offset, Var: v, Host: host})
	}
	if sizeof(t) == 0 {
		return
	}
	if plainData(t) {
		bytesFrom(0)
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, at := range offsets(u) {
			if field := u.Field(i).Type(); sizeof(field) > 0 {
				c.fill(data, offset+at, unsafe.Add(p, at), field)
			}
		}
	case *types.Array:
		size := sizeof(u.Elem())
		for i := range u.Len() {
			c.fill(data, offset+i*size, unsafe.Add(p, i*size), u.Elem())
		}
	case *types.Pointer, *types.Slice:
		bytesFrom(8)
		if host := *(*unsafe.Pointer)(p); host != nil {
			link(nil, host)
		}
	case *types.Signature:
		if fn := *(*unsafe.Pointer)(p); fn != nil {
			link(c.hostClosure(fn), nil)
		}
	case *types.Basic:
		if is(t, types.IsString) {
			bytesFrom(8)
			link(c.literal(*(*string)(p)), nil)
		}
	}
}

// plainData reports whether t holds nothing but numbers and booleans.
func plainData(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for f := range u.Fields() {
			if !plainData(f.Type()) {
				return false
			}
		}
		return true
	case *types.Array:
		return plainData(u.Elem())
	}
	return is(t, types.IsNumeric|types.IsBoolean)
}

func (c *compiler) literal(s string) *ir.Var {
	v := c.literals[s]
	if v == nil {
		v = c.newConstant(fmt.Sprintf("%.24q", s), types.NewArray(types.Typ[types.Byte], int64(len(s))))
		copy(c.Kernel.Data[v].Bytes, s)
		c.literals[s] = v
	}
	return v
}

func (c *compiler) str(s string) value { return value{c.Addr(c.literal(s)), c.Int(int64(len(s)))} }

// constantAt returns the leaf for the scalar at an offset in a constant Var, or nil if there is none.
func (c *compiler) constantAt(v *ir.Var, offset int64, t ir.Type) *ir.Instr {
	if offset < 0 || offset+int64(t.Size()) > v.Size {
		return nil
	}
	data := c.Kernel.Data[v]
	arg := &ir.Argument{Param: &ir.Param{Type: t}, Bits: ir.Decode(t, data.Bytes[offset:]), Len: -1}
	byOffset := func(l ir.Link, at int64) int { return int(l.Offset - at) }
	if i, ok := slices.BinarySearchFunc(data.Links, offset, byOffset); ok {
		if to := data.Links[i].Var; to != nil {
			return c.Addr(to)
		}
		arg.Host = data.Links[i].Host
	}
	if c.captures[v] == nil || c.records[v] != nil && offset == 0 {
		return c.Const(t, arg.Bits)
	}
	key := paramKey{v, offset}
	if c.params[key] == nil {
		c.describe(arg, v, offset)
		if data.From != nil {
			arg.From = unsafe.Add(data.From, offset)
		}
		c.params[key] = c.Param(arg)
	}
	return c.params[key]
}

// describe names the parameter that lies at an offset in v, and says what it points to.
func (c *compiler) describe(param *ir.Argument, v *ir.Var, offset int64) {
	name, t, rest := v.Name, c.captures[v], offset
	if c.records[v] != nil {
		name = "the receiver"
	}
	for {
		switch u := t.Underlying().(type) {
		case *types.Array:
			t = u.Elem()
			name = fmt.Sprintf("%s[%d]", name, rest/sizeof(t))
			rest %= sizeof(t)
			continue
		case *types.Struct:
			at := offsets(u)
			i := len(at) - 1
			for at[i] > rest {
				i--
			}
			t, rest = u.Field(i).Type(), rest-at[i]
			if u.Field(i).Name() != "_" {
				name += "." + u.Field(i).Name()
			}
			continue
		case *types.Slice:
			if rest == 0 {
				param.Elem = layoutOf(u.Elem())
				param.Len = int64(ir.Decode(ir.I64, c.Kernel.Data[v].Bytes[offset+8:]))
			} else {
				name = fmt.Sprintf("%s(%s)", [...]string{1: "len", 2: "cap"}[rest/8], name)
			}
		case *types.Pointer:
			param.Elem = layoutOf(u.Elem())
		}
		param.Name = name
		return
	}
}
