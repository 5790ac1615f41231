package fromgo

// This file translates joint matrices, asynchronous copies and views, all of which move memory without regard to its type.

import (
	"go/types"

	"lanebook/internal/compiler/intrinsic"
	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/native"
)

const (
	matrixSize      = 16
	matrixAlignment = 32 // in bytes, as CUDA's wmma asks
	strideAlignment = 16
)

// elementOf returns what the tensor cores call a type.
func elementOf(t types.Type) native.Element {
	return map[string]native.Element{"Half": "f16", "BFloat16": "bf16", "": "f32"}[SimName(t)]
}

// matrix translates a load, a store or a product of joint matrices.
func (c *compiler) matrix(f intrinsic.Func, call *libraryCall) value {
	args, params := call.args, call.fn.Signature.Params()
	c.require(c.Op(ir.Eq, c.groupCode(args[0]), c.Int(wholeSubGroup)), "takes a whole sub-group", "give it it.SubGroup()")
	if c.Kernel.Shape.SubGroupSize != ir.WarpSize {
		c.Refuse("joint matrices on a device whose sub-groups are not of 32", "launch the kernel on a GPU")
	}
	if f.Kind == intrinsic.MatrixMad {
		e := elementOf(types.Unalias(params.At(1).Type()).(*types.Named).TypeArgs().At(0))
		return native.NewProduct(matrixSize, matrixSize, matrixSize, e, e, "f32", "f32").Emit(c.Builder, args[1], args[2], args[3])
	}
	t := elem(params.At(1).Type())
	s, stride, layout, size := args[1], args[2][0], c.static(args[3][0]), sizeof(t)
	c.require(c.Op(ir.Lt, c.Convert(ir.U64, layout), c.Const(ir.U64, 2)), "has no such layout", "use sim.RowMajor or sim.ColMajor")
	c.Op(ir.CheckIndex, stride, s[1])
	c.Op(ir.CheckIndex, c.Op(ir.Add, c.Op(ir.Mul, stride, c.Int(matrixSize-1)), c.Int(matrixSize-1)), s[1])
	c.Op(ir.CheckAligned, s[0]).Imm = matrixAlignment
	c.Op(ir.CheckAligned, c.Offset(s[0], stride, size)).Imm = strideAlignment

	fragment := native.Fragment{Use: native.Use(f.Imm), Rows: matrixSize, Cols: matrixSize, Element: elementOf(t)}
	move := func(columnMajor bool) func() value {
		return func() value {
			m := native.Memory{Stride: stride, ColumnMajor: columnMajor}
			m.Load = func(i *ir.Instr, t ir.Type, n int) []*ir.Instr { return c.Load(t, n, c.Offset(s[0], i, size)) }
			m.Store = func(i *ir.Instr, xs ...*ir.Instr) { c.Op(ir.Store, append(value{c.Offset(s[0], i, size)}, xs...)...) }
			if f.Kind == intrinsic.MatrixLoad {
				return fragment.Load(c.Builder, m)
			}
			fragment.Store(c.Builder, m, args[4])
			return nil
		}
	}
	return c.either(c.Op(ir.Eq, layout, c.Int(1)), move(true), move(false))
}

// raw reports whether any bytes are a value of type t, and it has some.
func (c *compiler) raw(t types.Type) bool {
	for _, p := range c.partsOf(t) {
		if p.typ == ir.Ptr || p.typ == ir.Bool || p.opaque {
			return false
		}
	}
	return sizeof(t) > 0
}

func (c *compiler) copyAsync(dst, src *ir.Instr, t types.Type) {
	size := sizeof(t)
	if !c.raw(t) || size != 4 && size != 8 && size != 16 {
		c.Fail(c.Errorf("sim.CopyAsync takes 4, 8 or 16 bytes of numbers, and a %s is not that", t).
			Help("copy several elements at once, through sim.View with a sim.Vec2, Vec4 or Vec8"))
	}
	c.Op(ir.CheckAligned, src).Imm = uint64(size)
	c.Op(ir.CheckAligned, dst).Imm = uint64(size)
	c.Op(ir.Store, append(value{dst}, c.Load(ir.I32, int(size/4), src)...)...).Async = true
}

// settleCopy checks that an asynchronous copy can only go from global to local memory.
func (c *compiler) settleCopy(store *ir.Instr) {
	wrong := store.Args[1].Op != ir.Load
	for _, root := range store.Args[0].Roots() {
		wrong = wrong || root.Op != ir.Addr || root.Var.Space != ir.Local
	}
	for i := 0; !wrong && i < len(store.Args[1].Args[0].Roots()); i++ {
		wrong = store.Args[1].Args[0].Roots()[i].Op == ir.Addr
	}
	if wrong {
		c.Fail(c.Errorf("sim.CopyAsync copies only from global to local memory").Help("for any other, assign the value"))
	}
}

// view returns the slice s, whose elements are of one type, as one of another.
func (c *compiler) view(s value, from, to types.Type) value {
	if !c.raw(from) || !c.raw(to) {
		c.Fail(c.Errorf("sim.View takes no type that holds pointers or booleans, or has no size").Help("view numbers"))
	}
	if alignment := sizes().Alignof(to); alignment > sizes().Alignof(from) {
		c.Op(ir.CheckAligned, s[0]).Imm = uint64(alignment)
	}
	n := c.Op(ir.Div, c.Op(ir.Mul, s[1], c.Int(sizeof(from))), c.Int(sizeof(to)))
	return value{s[0], n, n}
}
