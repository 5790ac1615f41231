package fromptx

// This file picks the translation of an instruction. That takes the modifiers which it understands,
// and the instruction is refused if any is left over.

import (
	"slices"
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/ptx"
)

func (c *compiler) opcode() string {
	return strings.Join(append([]string{c.in.Op}, c.in.Modifiers...), ".")
}

// take removes the first of the modifiers that is among names, and returns it, or "".
func (c *compiler) take(names ...string) string {
	return c.takeFunc(func(m string) bool { return slices.Contains(names, m) })
}

func (c *compiler) takeFunc(ok func(string) bool) string {
	i := slices.IndexFunc(c.modifiers, ok)
	if i < 0 {
		return ""
	}
	found := c.modifiers[i]
	c.modifiers = slices.Delete(c.modifiers, i, i+1)
	return found
}

func (c *compiler) has(name string) bool { return c.take(name) != "" }

// need is take for a modifier that must be there.
func (c *compiler) need(names ...string) string {
	found := c.take(names...)
	if found == "" {
		c.unknown()
	}
	return found
}

// takeType removes the first type.
func (c *compiler) takeType() string {
	name := c.takeFunc(func(m string) bool { return ptx.SizeOf(m) > 0 })
	if name == "" || name == "b128" {
		c.unknown()
	}
	return name
}

func isFloat(name string) bool { return strings.Contains(name, "f") }

// typeOf returns the type for one of PTX's. Bits, and floats that the IR lacks, are signed integers.
func typeOf(name string) ir.Type {
	signed := [...]ir.Type{1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.I64, 16: ir.Void}[ptx.SizeOf(name)]
	switch {
	case name == "pred":
		return ir.Bool
	case name == "f32":
		return ir.F32
	case name == "f64":
		return ir.F64
	case strings.HasPrefix(name, "u"):
		return signed.Bits()
	}
	return signed
}

// held returns the type in which registers hold a t. For integers it is signed, so that most need no conversion.
func held(t ir.Type) ir.Type {
	if !t.Integer() {
		return t
	}
	return [...]ir.Type{1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.I64}[t.Size()]
}

func (c *compiler) translate() {
	c.modifiers = slices.Clone(c.in.Modifiers)
	switch c.in.Op {
	case "branchtargets", "nanosleep", "pmevent":
		return // these change no result
	case "prefetch", "prefetchu":
		c.takeSpace()
		c.take("L1", "L2")
		c.dropHints()
	case "nounroll":
		c.Op(ir.Attribute, c.Int(1)).Imm = uint64(ir.Unroll)
	case "bra", "brx", "ret", "exit", "trap":
		c.control()
	case "call":
		c.callFunction()
	case "mov":
		c.move()
	case "cvta":
		c.convertAddress()
	case "isspacep":
		c.testSpace()
	case "cvt":
		c.convert()
	case "setp", "set":
		c.compare()
	case "selp", "slct":
		c.choose()
	case "ld", "ldu", "st":
		c.loadOrStore()
	case "atom", "red":
		c.atomic()
	case "membar", "fence":
		c.fence()
	case "cp":
		c.copyAsync()
	case "bar", "barrier":
		c.barrier()
	case "shfl":
		c.shuffle()
	case "vote", "match", "redux", "activemask":
		c.vote()
	case "wmma":
		c.wmma()
	case "mma":
		c.mma()
	case "ldmatrix":
		c.loadMatrix()
	case "tex", "tld4", "txq", "suld", "sust", "sured", "suq":
		c.unknown()
	default:
		if name := c.takeType(); isFloat(name) {
			c.set(c.operand(0), c.floatArithmetic(name))
		} else {
			c.set(c.operand(0), c.integerArithmetic(typeOf(name)))
		}
	}
	if len(c.modifiers) > 0 {
		c.unknown()
	}
}

// unknown refuses the instruction, by the name of the feature that it belongs to.
func (c *compiler) unknown() {
	code := c.opcode()
	c.refuseFeature(code, "the PTX instruction "+code)
}

// refuseFeature refuses an instruction or a special register. what names it.
func (c *compiler) refuseFeature(code, what string) {
	for _, f := range [][3]string{
		{"wgmma setmaxnreg tcgen05", "wgmma or its successors", "use wmma or mma.sync"},
		{"tensormap .tensor .bulk", "tensor maps or bulk copies", "use cp.async, as __pipeline_memcpy_async does"},
		{"cluster mapa getctarank", "clusters", "let blocks meet through global memory"},
		{"mbarrier", "cuda::barrier", "use __pipeline_commit, __pipeline_wait_prior and __syncthreads"},
		{"tex. tld4. txq. suld. sust. sured. suq.", "textures or surfaces", "pass a pointer, and index it"},
		{"e4m3 e5m2 e2m e3m ue8m .s4 .u4 .b1.", "numbers of 8 bits or fewer that C lacks", "use half, or signed char"},
		{"%clock %globaltimer %pm", "clocks in a kernel", "read the time from the launch's Profile"},
		{"%envreg", "cooperative launches", "end the kernel where the grid meets, and go on in a second launch"},
		{"%reserved_smem", "tiles of more than 32 threads", "use tiles of a warp, or the whole block"},
	} {
		if slices.ContainsFunc(strings.Fields(f[0]), func(part string) bool { return strings.Contains(code, part) }) {
			c.refuse(f[1]+" ("+what+")", f[2])
		}
	}
	c.refuse(what, "write this line in another way; docs/reference/cuda.md says what is covered")
}
