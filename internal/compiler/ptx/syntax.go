// Package ptx parses PTX, the text that nvcc makes of CUDA C++.
//
// It knows the grammar and the scopes of names, and nothing of what an instruction means.
// Whatever is wrong with a text is a *diag.Diagnostic at its line.
package ptx

import "lanebook/internal/diag"

// MaxBytes is the size of the largest text that is parsed.
const MaxBytes = 64 << 20

// A Module is one file.
type Module struct {
	Name   string
	Target int            // the compute capability times ten, as in sm_90
	Files  map[int]string // the sources, by their numbers
	Vars   []*Symbol
	Funcs  []*Func
}

// A Space says what a symbol is, by its directive without the dot.
type Space string

// The spaces that are not only passed on.
const (
	Register Space = "reg"
	Param    Space = "param"
	Local    Space = "local"
	Shared   Space = "shared"
	Constant Space = "const"
	Global   Space = "global"
	Label    Space = "label"
	Function Space = "func"
)

// A Symbol is a register, a variable, a label or a function.
type Symbol struct {
	Name   string
	Space  Space
	Type   string // such as "b8" or "pred"; of the elements, if it is an array
	Size   int64  // in bytes; 0 for an array without a length
	Align  int64
	Array  bool
	Extern bool
	Init   []Operand // its first elements
	Pos    diag.Pos  // in the PTX
	Func   *Func     // of a function
}

// A Func is a kernel or a device function.
type Func struct {
	Name            string
	Entry           bool
	Defined         bool
	Params, Results []*Symbol
	Tuning          map[string][]int64 // such as "maxntid"
	Body            []*Instr
	Pos             diag.Pos // in the PTX
	Loc             *Loc     // the first in its body
}

// An Instr is an instruction, a label, or the directive branchtargets or nounroll.
type Instr struct {
	Label     *Symbol
	Op        string   // such as "ld"
	Modifiers []string // such as "global" and "f32"
	Guard     *Operand
	Operands  []Operand
	Pos       diag.Pos // in the PTX
	Loc       *Loc     // nil without line information
}

// A Loc is a place in a source file.
type Loc struct {
	File, Line, Column int
	Func               string // the mangled name of the function that was inlined, if one was
	InlinedAt          *Loc
}

// A Kind is a kind of operand.
type Kind uint8

// The kinds.
const (
	Name    Kind = iota // Symbol plus Bits, or else Text, such as "%tid.x"
	Integer             // Bits
	Single              // Bits of a float32
	Double              // Bits of a float64
	Address             // [Parts[0]]; textures have more parts
	Vector              // {Parts}
	Pair                // Parts[0]|Parts[1]
	List                // (Parts)
)

// An Operand is an operand of an instruction, or an element of an initializer.
type Operand struct {
	Kind    Kind
	Symbol  *Symbol
	Text    string
	Bits    uint64
	Negated bool
	Parts   []Operand
}

// SizeOf returns the bytes of a type, or 0 if it is none. A predicate has one.
func SizeOf(typ string) int64 {
	switch typ {
	case "pred", "b8", "u8", "s8":
		return 1
	case "b16", "u16", "s16", "f16", "bf16":
		return 2
	case "b32", "u32", "s32", "f32", "f16x2", "bf16x2", "tf32":
		return 4
	case "b64", "u64", "s64", "f64":
		return 8
	case "b128":
		return 16
	}
	return 0
}
