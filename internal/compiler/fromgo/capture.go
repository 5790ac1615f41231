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
		c.refuse("the variable "+g.String(), "copy it to a variable of your own before the launch")
	}
	return c.capture(diag.Spelled(g.Name()), p, elem(g.Type()))
}

// capture returns the copy of the host's variable at p.
func (c *compiler) capture(name string, p unsafe.Pointer, t types.Type) *ir.Var {
	key := copyKey{p, sizeof(t)}
	v := c.copies[key]
	if v == nil {
		v = c.newVar(name, ir.Constant, t)
		v.From, v.Data = p, make([]byte, v.Size)
		c.copies[key], c.captures[v] = v, t
		c.fill(v, 0, p, t)
	}
	return v
}

// hostClosure returns the record of a func value that the host made.
// That of a compiled function has no code, and is refused if it is called.
func (c *compiler) hostClosure(p unsafe.Pointer) *ir.Var {
	if v := c.hosted[p]; v != nil {
		return v
	}
	fn, free, ok := c.prog.Closure(p)
	if !ok {
		return &ir.Var{Name: "a compiled function", Space: ir.Constant, Size: 8, Data: make([]byte, 8)}
	}
	v := c.constantRecord(fn)
	c.hosted[p] = v
	for i, offset := range offsets(recordType(fn))[1:] {
		// A literal's free variables are the addresses of variables; a method value's is its receiver.
		if fv := fn.FreeVars[i]; fn.Parent() != nil {
			v.Links = append(v.Links, ir.Link{Offset: offset, Var: c.capture(fv.Name(), *(*unsafe.Pointer)(free[i]), elem(fv.Type()))})
		} else {
			c.fill(v, offset, free[i], fv.Type())
		}
	}
	return v
}

// fill copies the t at p into v at an offset.
func (c *compiler) fill(v *ir.Var, offset int64, p unsafe.Pointer, t types.Type) {
	bytes := func(from, to int64) { copy(v.Data[offset+from:], unsafe.Slice((*byte)(p), to)[from:]) }
	if sizeof(t) == 0 {
		return
	}
	if plainData(t) {
		bytes(0, sizeof(t))
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i, at := range offsets(u) {
			if field := u.Field(i).Type(); sizeof(field) > 0 {
				c.fill(v, offset+at, unsafe.Add(p, at), field)
			}
		}
	case *types.Array:
		size := sizeof(u.Elem())
		for i := range u.Len() {
			c.fill(v, offset+i*size, unsafe.Add(p, i*size), u.Elem())
		}
	case *types.Pointer, *types.Slice:
		bytes(8, sizeof(t))
		if host := *(*unsafe.Pointer)(p); host != nil {
			v.Links = append(v.Links, ir.Link{Offset: offset, Host: host})
		}
	case *types.Signature:
		if fn := *(*unsafe.Pointer)(p); fn != nil {
			record := c.hostClosure(fn)
			v.Links = append(v.Links, ir.Link{Offset: offset, Var: record})
		}
	case *types.Basic:
		if is(t, types.IsString) {
			bytes(8, 16)
			v.Links = append(v.Links, ir.Link{Offset: offset, Var: c.literal(*(*string)(p))})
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
		v = c.newVar(fmt.Sprintf("%.24q", s), ir.Constant, types.NewArray(types.Typ[types.Byte], int64(len(s))))
		v.Data = []byte(s)
		c.literals[s] = v
	}
	return v
}

func (c *compiler) str(s string) value { return value{c.addr(c.literal(s)), c.int(int64(len(s)))} }

// constantAt returns the leaf for the scalar at an offset in a constant Var, or nil if there is none.
func (c *compiler) constantAt(v *ir.Var, offset int64, t ir.Type) *ir.Instr {
	if offset < 0 || offset+int64(t.Size()) > v.Size {
		return nil
	}
	param := &ir.Param{Type: t, Bits: ir.Decode(t, v.Data[offset:]), Len: -1}
	if i, ok := slices.BinarySearchFunc(v.Links, offset, func(l ir.Link, at int64) int { return int(l.Offset - at) }); ok {
		if v.Links[i].Var != nil {
			return c.addr(v.Links[i].Var)
		}
		param.Host = v.Links[i].Host
	}
	if c.captures[v] == nil || c.records[v] != nil && offset == 0 {
		return c.bits(t, param.Bits)
	}
	key := paramKey{v, offset}
	if c.params[key] == nil {
		if c.describe(param, v, offset); v.From != nil {
			param.From = unsafe.Add(v.From, offset)
		}
		c.params[key] = c.leaf(leafKey{op: ir.Arg, typ: t, imm: uint64(len(c.k.Params))})
		c.k.Params = append(c.k.Params, param)
	}
	return c.params[key]
}

// describe names the param that lies at an offset in v, and says what it points to.
func (c *compiler) describe(param *ir.Param, v *ir.Var, offset int64) {
	name, t, rest := v.Name, c.captures[v], offset
	if c.records[v] != nil {
		name = "the receiver"
	}
	for {
		switch u := t.Underlying().(type) {
		case *types.Array:
			t = u.Elem()
			name, rest = fmt.Sprintf("%s[%d]", name, rest/sizeof(t)), rest%sizeof(t)
			continue
		case *types.Struct:
			at := offsets(u)
			i := len(at) - 1
			for at[i] > rest {
				i--
			}
			if t, rest = u.Field(i).Type(), rest-at[i]; u.Field(i).Name() != "_" {
				name += "." + u.Field(i).Name()
			}
			continue
		case *types.Slice:
			if rest == 0 {
				param.Elem, param.Len = layoutOf(u.Elem()), int64(ir.Decode(ir.I64, v.Data[offset+8:]))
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
