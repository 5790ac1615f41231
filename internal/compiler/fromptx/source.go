package fromptx

// This file charges each instruction to a line of the user's. Of the calls that nvcc has inlined to reach it, that is
// the innermost one which is not in a library.

import (
	"regexp"

	"github.com/ianlancetaylor/demangle"

	"lanebook/internal/compiler/ir"
	"lanebook/internal/compiler/ptx"
	"lanebook/internal/diag"
)

// A Program is a module of PTX with its kernels.
type Program struct {
	Module  *ptx.Module
	Kernels []*Kernel
	Sources map[int]string // the names by which the user's files are cited, by their numbers
}

// library matches the headers of CUDA's toolkit and of the system, as they are installed on Linux, Windows and by conda.
var library = regexp.MustCompile(`(?i)[/\\](targets[/\\][\w-]+|cuda[\w.-]*([/\\]v[\d.]+)?|cuda_runtime|cu1\d|usr|Library)` +
	`([/\\]bin[/\\]\.\.)?[/\\]+include[/\\]|[/\\]include[/\\]c\+\+[/\\]`)

// IsLibrary reports whether a path is that of a header of CUDA's or the system's.
func IsLibrary(path string) bool { return library.MatchString(path) }

// NewProgram finds the kernels of m. cite gives the name of a source of the user's, from its path.
func NewProgram(m *ptx.Module, cite func(path string) string) *Program {
	p := &Program{Module: m, Sources: make(map[int]string)}
	for number, path := range m.Files {
		if !IsLibrary(path) {
			p.Sources[number] = cite(path)
		}
	}
	p.findKernels()
	return p
}

// maxInlined bounds the chain of calls that is followed.
const maxInlined = 64

// position returns the place of a location, if that is the user's.
func (p *Program) position(loc *ptx.Loc) (diag.Pos, bool) {
	if loc == nil || loc.Line == 0 || p.Sources[loc.File] == "" {
		return diag.Pos{}, false
	}
	return diag.Pos{File: p.Sources[loc.File], Line: loc.Line, Column: max(1, loc.Column)}, true
}

// locate makes in the origin of what is emitted. If it has no line of the user's, the last one stays.
func (c *compiler) locate(in *ptx.Instr) {
	c.Text = ""
	if len(c.program.Module.Files) == 0 {
		c.Pos, c.Frame = in.Pos, c.call
		return
	}
	var chain []*ptx.Loc // the user's, innermost first
	for loc, n := in.Loc, 0; loc != nil && n < maxInlined; loc, n = loc.InlinedAt, n+1 {
		if _, ok := c.program.position(loc); ok {
			chain = append(chain, loc)
		}
	}
	for i := len(chain) - 1; i >= 0; i-- {
		if i == len(chain)-1 {
			c.Frame = c.call
		} else {
			c.Frame = c.enter(chain[i].Func)
		}
		c.Pos, _ = c.program.position(chain[i])
	}
}

// enter returns the frame of a call, at the current place, of the function with a mangled name.
func (c *compiler) enter(function string) *ir.Frame {
	key := ir.Frame{Func: function, Call: c.Pos, Caller: c.Frame}
	if c.frames[key] == nil {
		c.frames[key] = &ir.Frame{Func: spell(function, demangle.NoParams), Call: c.Pos, Caller: c.Frame}
	}
	return c.frames[key]
}
