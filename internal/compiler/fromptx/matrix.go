package fromptx

// This file translates the instructions of the tensor cores. Package native has their meaning.

import (
	"fmt"
	"slices"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
	"lanebook/internal/compiler/ptx"
)

func (c *compiler) takeElement() native.Element {
	e := native.Element(c.takeType())
	if e.Bits() == 0 {
		c.unknown()
	}
	return e
}

// takeShape returns the sizes of a product, which must be among those listed for the bits of its factors.
func (c *compiler) takeShape(shapes map[int]string, bits int) (m, n, k int) {
	c.need("sync")
	c.need("aligned")
	_, _ = fmt.Sscanf(c.need(strings.Fields(shapes[bits])...), "m%dn%dk%d", &m, &n, &k) // they all have this form
	return m, n, k
}

func wmmaShapes() map[int]string {
	const narrow = "m16n16k16 m32n8k16 m8n32k16"
	return map[int]string{8: narrow, 16: narrow, 32: narrow + " m16n16k8", 64: "m8n8k4"}
}

// listed returns how many registers a wmma instruction names for a fragment. Those beyond its own repeat them.
func listed(f native.Fragment) int {
	if f.Element == "f16" && f.Use != native.Accumulator {
		return 8
	}
	return f.Registers()
}

func (c *compiler) wmma() {
	action := c.need("load", "store", "mma")
	c.Text = map[string]string{"load": "load_matrix_sync()", "store": "store_matrix_sync()", "mma": "mma_sync()"}[action]
	if action == "mma" {
		c.need("row", "col")
		c.need("row", "col") // a fragment is the same whichever way it was loaded
		c.multiply(wmmaShapes(), listed)
		return
	}
	which, e := c.need("a", "b", "c", "d"), c.takeElement()
	m, n, k := c.takeShape(wmmaShapes(), e.Bits())
	p := native.NewProduct(m, n, k, e, e, e, e)
	f := map[string]native.Fragment{"a": p.A, "b": p.B, "c": p.C, "d": p.D}[which]
	if (which == "d") != (action == "store") || e.Bits() == 8 && f.Use == native.Accumulator {
		c.unknown()
	}
	memory := native.Memory{ColumnMajor: c.need("row", "col") == "col", Stride: c.Int(int64(f.Cols))}
	switch {
	case len(c.in.Operands) > 2:
		memory.Stride = c.Convert(ir.I64, c.arg(2, ir.U32))
	case memory.ColumnMajor:
		memory.Stride = c.Int(int64(f.Rows))
	}
	start := c.pointer(int(ir.FromBool(action == "load")), c.takeSpace())
	at := func(index *ir.Instr) *ir.Instr { return c.Offset(start, index, int64(e.Bits()/8)) }
	memory.Load = func(index *ir.Instr, t ir.Type, n int) []*ir.Instr { return c.Load(t, n, at(index)) }
	memory.Store = func(index *ir.Instr, values ...*ir.Instr) {
		c.Op(ir.Store, append([]*ir.Instr{at(index)}, values...)...)
	}
	if action == "store" {
		f.Store(c.Builder, memory, c.values(c.operand(1), e.Register(), f.Registers()))
		return
	}
	c.setAll(c.operand(0), slices.Repeat(f.Load(c.Builder, memory), listed(f)/f.Registers()))
}

func (c *compiler) mma() {
	c.Text = "mma.sync"
	if c.need("row", "col")+c.need("row", "col") != "rowcol" {
		c.unknown()
	}
	c.multiply(map[int]string{
		8: "m8n8k16 m16n8k16 m16n8k32", 16: "m16n8k8 m16n8k16", 32: "m16n8k4 m16n8k8", 64: "m8n8k4 m16n8k4 m16n8k8 m16n8k16",
	}, native.Fragment.Registers)
}

// multiply translates a product. count gives the registers that it names for each matrix.
func (c *compiler) multiply(shapes map[int]string, count func(native.Fragment) int) {
	d, a, b := c.takeElement(), native.Element("f16"), native.Element("f16")
	old := c.takeElement()
	if slices.ContainsFunc(c.modifiers, func(m string) bool { return ptx.SizeOf(m) > 0 }) {
		a, b, old = old, c.takeElement(), c.takeElement()
	}
	if a.Bits() != b.Bits() || d.Bits() == 8 || old.Bits() == 8 {
		c.unknown()
	}
	m, n, k := c.takeShape(shapes, a.Bits())
	p := native.NewProduct(m, n, k, a, b, old, d)
	p.Saturate = d == "s32" && c.has("satfinite")
	if a == "tf32" && c.in.Op == "wmma" { // the H100 makes two instructions of it
		p.Block /= 2
	}
	c.take("rn")
	registers := func(i int, f native.Fragment) []*ir.Instr {
		return c.values(c.operand(i), f.Element.Register(), count(f))[:f.Registers()]
	}
	c.setAll(c.operand(0), p.Emit(c.Builder, registers(1, p.A), registers(2, p.B), registers(3, p.C)))
}

func (c *compiler) loadMatrix() {
	for _, m := range []string{"sync", "aligned", "m8n8", "b16"} {
		c.need(m)
	}
	n, p := int(c.need("x1", "x2", "x4")[1]-'0'), c.pointer(1, c.takeSpace())
	c.Text = "ldmatrix"
	native.Meet(c.Builder, c.Const(ir.U32, native.AllLanes), false)
	c.setAll(c.operand(0), native.LoadTiles(c.Builder, n, c.has("trans"), func() []*ir.Instr { return c.Load(ir.I32, 4, p) }))
}
