// Package fromgo is the device compiler: it translates a kernel from go/ssa to the IR.
//
// Translation inlines every direct call and breaks every value into scalars. A call through a func value
// is left pending, for its target often shows only once variables have moved from memory to registers.
// So the compiler goes round: simplify, inline the calls whose target is now known, evaluate what
// sim.Const and its kin want at submission, and only when stuck turn a call into a switch.
//
// Loads are never moved, merged or speculated: the accesses that run are those that the user wrote.
package fromgo

import (
	"fmt"
	"go/token"
	"go/types"
	"unsafe"

	"golang.org/x/tools/go/ssa"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/diag"
)

// A Program is the user's running program, as the compiler sees it.
//
// Its functions are built with ssa.InstantiateGenerics and keep their Syntax. They may belong to
// different ssa.Programs: the compiler goes by layout, and never by the identity of types.
type Program interface {
	// Closure returns the code of a non-nil func value, given the pointer that a func variable holds,
	// and for each of that function's FreeVars the address of memory that holds its value.
	// It fails for a func value that compiled code made.
	Closure(fn unsafe.Pointer) (code *ssa.Function, free []unsafe.Pointer, ok bool)

	// Newest returns the current definition of a function that is called or referred to,
	// with its body unless it is compiled code. It fails if that no longer compiles.
	Newest(*ssa.Function) (*ssa.Function, *diag.Diagnostic)

	// Global returns the address of a package-level variable, or nil if it has none.
	Global(*ssa.Global) unsafe.Pointer

	// Position returns the place in the user's source of a position in fn, or the zero Pos if it is in a standard package.
	Position(fn *ssa.Function, pos token.Pos) diag.Pos
}

// maxInstrs bounds the size of a kernel, which inlining can make exponential in that of its source.
const maxInstrs = 400_000

// A compiler holds the state of one compilation. It reports a refusal by panicking with a *diag.Diagnostic.
type compiler struct {
	prog   Program
	k      *ir.Kernel
	launch diag.Pos

	// Where the next instruction goes, and what it is said to come from.
	block *ir.Block
	at    diag.Pos
	text  string
	act   *activation

	leaves   map[leafKey]*ir.Instr
	replaced []*ir.Instr // by Instr.ID
	parts    map[types.Type][]part
	sources  map[*ssa.Function]*source
	optional map[*ir.Instr]bool // loads that may be dropped if unused

	captures map[*ir.Var]types.Type // the type of each copied variable
	copies   map[copyKey]*ir.Var
	params   map[paramKey]*ir.Instr
	literals map[string]*ir.Var

	records map[*ir.Var]*ssa.Function // the code of each closure record
	funcs   []*ssa.Function           // by the number with which a record begins
	plain   map[*ssa.Function]*ir.Var // the records of functions that capture nothing
	hosted  map[unsafe.Pointer]*ir.Var
	calls   map[*ir.Instr]*pendingCall
	locals  map[localKey]*ir.Var

	attributes map[*ir.Instr]diag.Pos // the loop of each; none for the body of a range over a function
}

// Kernel compiles the func value fn for a launch of the given shape at the given place.
func Kernel(prog Program, at diag.Pos, fn unsafe.Pointer, shape ir.Shape) (k *ir.Kernel, refusal *diag.Diagnostic) {
	c := &compiler{
		prog: prog, k: &ir.Kernel{Shape: shape, Pos: at}, launch: at, at: at,
		leaves:     make(map[leafKey]*ir.Instr),
		parts:      make(map[types.Type][]part),
		sources:    make(map[*ssa.Function]*source),
		optional:   make(map[*ir.Instr]bool),
		captures:   make(map[*ir.Var]types.Type),
		copies:     make(map[copyKey]*ir.Var),
		params:     make(map[paramKey]*ir.Instr),
		literals:   make(map[string]*ir.Var),
		records:    make(map[*ir.Var]*ssa.Function),
		plain:      make(map[*ssa.Function]*ir.Var),
		hosted:     make(map[unsafe.Pointer]*ir.Var),
		calls:      make(map[*ir.Instr]*pendingCall),
		locals:     make(map[localKey]*ir.Var),
		attributes: make(map[*ir.Instr]diag.Pos),
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *diag.Diagnostic:
			refusal = r
		default:
			panic(r)
		}
	}()

	c.translate(fn)
	for more := true; more; more = c.inlineKnownCalls() || c.evaluateStatics() || c.dispatchCalls() {
		c.simplify()
	}
	c.finish()
	if err := c.k.Verify(); err != nil {
		panic(fmt.Sprintf("the device compiler made a malformed kernel: %v\n%s", err, c.k))
	}
	return c.k, nil
}

// translate emits the kernel's body.
func (c *compiler) translate(fn unsafe.Pointer) {
	if fn == nil {
		panic(diag.Errorf(c.at, diag.NilDereference, "the kernel is a nil func"))
	}
	c.block = c.newBlock()
	record := c.hostClosure(fn)
	code := c.records[record]
	if code == nil {
		c.refuse("functions that compiled code made", "launch a function that is written in the notebook")
	}
	if code.Parent() == nil {
		c.k.Name = funcName(code)
	}
	if pos := c.prog.Position(code, code.Pos()); code.Pos().IsValid() && pos.File != "" {
		c.k.Pos = pos
	}
	var args []value
	for v := range code.Signature.Params().Variables() {
		args = append(args, c.zero(v.Type()))
	}
	c.callRecord(code, c.addr(record), args, record)
	c.end(ir.Return)
}

// refuse stops the compilation because kernels do not support what.
func (c *compiler) refuse(what, instead string) {
	c.fail(diag.Errorf(c.at, diag.KernelLanguage, "kernels do not support %s", what).Help("%s", instead))
}

// fail stops the compilation with d, adding the calls that led there.
func (c *compiler) fail(d *diag.Diagnostic) {
	c.act.callFrame().Explain(d)
	if diag.Cite(d.Pos) != diag.Cite(c.launch) {
		d.Note(c.launch, "the kernel is launched here")
	}
	panic(d)
}
