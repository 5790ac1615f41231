package fromptx

// This file recovers the source's names from those that C++ has mangled.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"lanebook/internal/compiler/ptx"
	"lanebook/internal/diag"
)

// A Kernel is a __global__ function.
type Kernel struct {
	Func  *ptx.Func
	Name  string   // such as "gemm<8>"; with its parameters if another has the same name
	Types []string // of its parameters, in C++; nil if it is extern "C"
	Pos   diag.Pos
}

// noise is what a demangler prints and a person leaves out: unnamed namespaces, and the suffixes of numbers.
var noise = regexp.MustCompile(`\(anonymous namespace\)::|_(?:INTERNAL|GLOBAL__N)_\w+::|\b(\d+)(?:ull|ll|ul|u|l)\b`)

// maxName bounds a demangled name, which can be exponential in the mangled one, as a power of two.
const maxName = 14

func spell(mangled string, options ...demangle.Option) string {
	return noise.ReplaceAllString(demangle.Filter(mangled, append(options, demangle.MaxLength(maxName))...), "$1")
}

// QualifiedName returns the name of a variable, which is the same each time that its source is compiled.
func QualifiedName(s *ptx.Symbol) string { return spell(s.Name) }

// VariableName returns the name of a variable, without those of the functions and namespaces around it.
func VariableName(s *ptx.Symbol) string {
	name := spell(s.Name)
	return name[strings.LastIndexByte(name, ':')+1:]
}

func (p *Program) findKernels() {
	for _, f := range p.Module.Funcs {
		if !f.Entry || !f.Defined {
			continue
		}
		k := &Kernel{Func: f, Name: spell(f.Name, demangle.NoParams), Types: parameterTypes(spell(f.Name)), Pos: f.Pos}
		if len(k.Types) != len(f.Params) {
			k.Types = nil
		}
		if pos, ok := p.position(f.Loc); ok {
			k.Pos = pos
		}
		p.Kernels = append(p.Kernels, k)
	}
	count := make(map[string]int)
	for _, k := range p.Kernels {
		count[k.Name]++
	}
	for _, k := range p.Kernels {
		if count[k.Name] > 1 {
			k.Name += "(" + strings.Join(k.Types, ", ") + ")"
		}
	}
}

// parameterTypes returns the types in the parentheses with which a signature ends.
func parameterTypes(signature string) (types []string) {
	depth, end := 0, len(signature)-1
	for i := end; i >= 0 && strings.HasSuffix(signature, ")"); i-- {
		switch signature[i] {
		case ')', '>':
			depth++
		case '(', '<':
			depth--
		}
		if depth == 0 || depth == 1 && signature[i] == ',' {
			if text := strings.TrimSpace(signature[i+1 : end]); text != "" {
				types = append(types, text)
			}
			end = i
		}
		if depth == 0 {
			break
		}
	}
	slices.Reverse(types)
	return types
}
