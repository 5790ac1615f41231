package fromptx

// This file translates the body of a function, in place of each call of it.

import (
	"strings"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/ptx"
)

// A frame is the state of one inlined call.
type frame struct {
	caller *frame
	fn     *ptx.Func
	call   *ir.Frame
	exit   *ir.Block

	places  map[*ptx.Symbol]*ir.Instr // the addresses of its registers and of its own variables
	labels  map[*ptx.Symbol]*ir.Block
	targets map[*ptx.Symbol][]ptx.Operand // of an indexed branch
	carry   *ptx.Symbol

	known   map[*ptx.Symbol]*ir.Instr // the values of registers, as far as the block knownIn has used them
	knownIn *ir.Block

	in        *ptx.Instr
	modifiers []string // those of in that have not been taken
}

// inline translates a call of fn, whose parameters and results are at the given addresses.
func (c *compiler) inline(fn *ptx.Func, bound map[*ptx.Symbol]*ir.Instr) {
	c.frame = &frame{
		caller: c.frame, fn: fn, call: c.Frame, exit: c.NewBlock(), places: bound,
		labels: make(map[*ptx.Symbol]*ir.Block), targets: make(map[*ptx.Symbol][]ptx.Operand),
		known: make(map[*ptx.Symbol]*ir.Instr), carry: &ptx.Symbol{Name: "carry", Space: ptx.Register, Type: "pred", Size: 1},
	}
	for i, in := range fn.Body {
		if in.Op == "branchtargets" && i > 0 {
			c.targets[fn.Body[i-1].Label] = in.Operands
		}
	}
	for _, in := range fn.Body {
		c.in = in
		if in.Label != nil {
			c.Jump(c.label(in.Label))
			c.Block = c.label(in.Label)
			continue
		}
		c.locate(in)
		if in.Guard == nil {
			c.translate()
			continue
		}
		c.If(c.value(*in.Guard, ir.Bool), nil, func() []*ir.Instr {
			c.translate()
			return nil
		})
	}
	c.Jump(c.exit)
	c.Block, c.frame = c.exit, c.caller
}

func (c *compiler) label(s *ptx.Symbol) *ir.Block {
	if s == nil || s.Space != ptx.Label {
		c.malformed("goes to what is no label")
	}
	if c.labels[s] == nil {
		c.labels[s] = c.NewBlock()
	}
	return c.labels[s]
}

// goTo ends the block with a jump. What follows cannot be reached, unless it has a label.
func (c *compiler) goTo(to *ir.Block) {
	c.Jump(to)
	c.Block = c.NewBlock()
}

// end ends the block, and with it the thread.
func (c *compiler) end(op ir.Op, args ...*ir.Instr) {
	c.Op(op, args...)
	c.Block = c.NewBlock()
}

func (c *compiler) control() {
	c.take("uni", "idx")
	switch c.in.Op {
	case "bra":
		c.goTo(c.label(c.operand(0).Symbol))
	case "brx":
		index := c.arg(0, ir.I32)
		for i, target := range c.targets[c.operand(1).Symbol] {
			c.Block = c.jumpIf(c.Op(ir.Eq, index, c.Const(ir.I32, uint64(i))), c.label(target.Symbol))
		}
		c.Text = "branches to no label"
		c.end(ir.Panic)
	case "ret":
		c.goTo(c.exit)
	case "exit":
		c.end(ir.Return)
	case "trap":
		c.Text = "stops at a trap"
		c.end(ir.Panic)
	}
}

// jumpIf goes to a block if cond holds, and returns the block in which to go on otherwise.
func (c *compiler) jumpIf(cond *ir.Instr, to *ir.Block) *ir.Block {
	yes, no := c.Branch(cond)
	c.Block = yes
	c.Jump(to)
	return no
}

func (c *compiler) callFunction() {
	c.take("uni")
	var results, args []ptx.Operand
	i := 0
	if c.operand(0).Kind == ptx.List {
		results, i = c.operand(0).Parts, 1
	}
	if i+1 < len(c.in.Operands) {
		args = c.operand(i + 1).Parts
	}
	callee := c.operand(i).Symbol
	if callee == nil || callee.Func == nil {
		c.refuse("calls through pointers, or of virtual functions", "use a template or a switch")
	}
	fn := callee.Func
	if len(results) != len(fn.Results) || len(args) != len(fn.Params) {
		c.malformed("gives %s the wrong number of arguments", fn.Name)
	}
	bound := make(map[*ptx.Symbol]*ir.Instr)
	for _, side := range [2]struct {
		formal []*ptx.Symbol
		actual []ptx.Operand
	}{{fn.Results, results}, {fn.Params, args}} {
		for i, s := range side.formal {
			if given := side.actual[i].Symbol; s.Space != ptx.Param || given == nil || given.Space != ptx.Param {
				c.refuse("calls that pass registers", "compile with nvcc, which passes parameters")
			}
			bound[s] = c.addressOf(side.actual[i].Symbol)
		}
	}
	if !fn.Defined {
		c.system(fn, bound)
		return
	}
	for f := c.frame; f != nil; f = f.caller {
		if f.fn == fn {
			c.refuse("recursion, as in "+spell(fn.Name), "use a loop, with an array for its stack")
		}
	}
	pos, outer := c.Pos, c.Frame
	if _, own := c.program.position(fn.Loc); own || len(c.program.Module.Files) == 0 {
		c.Frame = c.enter(fn.Name)
	}
	c.inline(fn, bound)
	c.Pos, c.Frame = pos, outer
}

// system translates a call of a function that the driver would supply.
func (c *compiler) system(fn *ptx.Func, bound map[*ptx.Symbol]*ir.Instr) {
	pointer := func(i int) *ir.Instr { return c.Op(ir.Pointer, c.Load(ir.I64, 1, bound[fn.Params[i]])[0]) }
	switch name := fn.Name; {
	case name == "vprintf" && len(fn.Params) == 2:
		c.Op(ir.Print, pointer(0), pointer(1))
	case name == "__assertfail" && len(fn.Params) > 0:
		message := pointer(0)
		c.Text = "fails the assertion"
		c.end(ir.Panic, message)
	case name == "malloc", name == "free":
		c.refuse("malloc, free, new or delete in a kernel", "allocate on the host, and give each thread a part")
	case strings.Contains(name, "cuda") || strings.HasPrefix(name, "cnp"):
		c.refuse("device launches, or other calls of CUDA's runtime from a kernel, such as "+name, "launch from the host")
	}
	if fn.Name != "vprintf" && fn.Name != "__assertfail" {
		c.refuse("the function "+spell(fn.Name)+", which is not defined in this file", "include its source")
	}
}
