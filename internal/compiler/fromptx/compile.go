// Package fromptx is the front end for CUDA: it turns a kernel in PTX into the IR.
//
// Each register becomes a private variable, which the passes then promote, and each call is inlined. PTX has no
// pointers, only integers that are used as addresses. So the pointers are found afterwards, since the checks and the
// models want to know which array each access is to. What is not known here is refused by name, never passed over.
//
//	compile.go   the steps of a compilation
//	names.go     kernels, parameters and variables as the source spells them
//	source.go    the user's line of each instruction
//	function.go  blocks, branches and calls
//	instr.go     the modifiers of an instruction, and the choice of its translation
//	operand.go   registers, constants and addresses
//	integer.go   arithmetic on integers
//	float.go     arithmetic on floats, comparisons and conversions
//	memory.go    loads, stores, atomics and asynchronous copies
//	warp.go      barriers, and what a warp does together
//	matrix.go    the tensor cores
//	pointer.go   from addresses to pointers
//	access.go    what is settled for each access once its pointer is known
package fromptx

import (
	"unsafe"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/passes"
	"lanebook/internal/compiler/ptx"
	"lanebook/internal/diag"
)

// A Launch is what a kernel is compiled for.
type Launch struct {
	Pos         diag.Pos
	Shape       ir.Shape
	SharedBytes int64
	Args        []Value // one for each parameter

	// Constant returns the contents of a __constant__ variable, and Global a pointer to a __device__ one.
	Constant func(*ptx.Symbol) *ir.Data
	Global   func(*ptx.Symbol) *ir.Argument

	// Offset returns how far a pointer of the host's is from the start of its allocation.
	Offset func(unsafe.Pointer) int64
}

// A Value is the argument for one parameter.
type Value struct {
	Name     string
	Bytes    []byte                 // with zeros for pointers
	Pointers map[int64]*ir.Argument // by offset
}

type compiler struct {
	*ir.Builder
	program *Program
	launch  *Launch
	entry   *ir.Block // takes the declarations

	addresses map[*ptx.Symbol]*ir.Instr // of the variables that all calls share
	arguments map[*ir.Var]*Value        // by the variable of their parameter
	params    map[paramPart]*ir.Instr
	shared    []*ir.Var
	dynamic   *ir.Var // of extern __shared__
	frames    map[ir.Frame]*ir.Frame

	*frame
}

// Compile compiles one of p's kernels.
func (p *Program) Compile(kernel *Kernel, l *Launch) (k *ir.Kernel, fault *diag.Diagnostic) {
	defer diag.Catch(&fault)
	c := &compiler{
		Builder: ir.NewBuilder(l.Pos, l.Shape), program: p, launch: l,
		addresses: make(map[*ptx.Symbol]*ir.Instr), arguments: make(map[*ir.Var]*Value),
		params: make(map[paramPart]*ir.Instr), frames: make(map[ir.Frame]*ir.Frame),
	}
	c.Kernel.Name, c.Kernel.Pos, c.Pos = kernel.Name, kernel.Pos, kernel.Pos
	c.dynamic = &ir.Var{Name: "the dynamic shared memory", Pos: l.Pos, Space: ir.Local, Size: l.SharedBytes}
	c.entry, c.Block = c.Block, c.NewBlock()
	start := c.Block

	bound := make(map[*ptx.Symbol]*ir.Instr)
	for i, s := range kernel.Func.Params {
		bound[s] = c.Addr(c.argument(&l.Args[i]))
	}
	c.inline(kernel.Func, bound)
	c.Op(ir.Return)
	c.Block = c.entry
	if l.SharedBytes > 0 { // it takes room even if nothing uses it
		c.Op(ir.Reserve, c.Int(l.SharedBytes)).Var = c.dynamic
	}
	c.Jump(start)

	passes.Run(c.Builder,
		passes.Once("simplify", passes.Simplify),
		passes.Pass{Name: "find pointers", Run: c.findPointers},
		passes.Pass{Name: "bind parameters", Run: c.bindParameters},
		passes.Once("lower windows", c.lowerWindows),
		passes.Once("simplify", passes.Simplify),
		passes.Once("find signals", findSignals),
		passes.Once("name accesses", c.nameAccesses),
		passes.Once("check alignment", c.checkAlignment),
	)
	passes.Finish(c.Builder)
	return c.Kernel, nil
}

// refuse stops the compilation because of something that real CUDA has.
func (c *compiler) refuse(what, instead string) {
	c.Fail(diag.Errorf(c.Pos, diag.Unsupported, "the simulator does not have %s", what).Help("%s", instead))
}

// malformed stops the compilation because of an instruction that no compiler makes.
func (c *compiler) malformed(format string, args ...any) {
	d := diag.Errorf(c.Pos, diag.Compile, "the PTX instruction "+c.opcode()+" "+format, args...)
	if c.in.Pos != c.Pos {
		d.Note(c.in.Pos, "it is here")
	}
	c.Fail(d)
}
