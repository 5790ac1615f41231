package notebook

// This file reads a notebook from disk in either format, and sees to it that the notebook is one for this kernel.

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lanebook/internal/textfile"
)

// How a kernelspec and a notebook's metadata name this kernel.
const (
	KernelName  = "lanebook"
	DisplayName = "Go (lanebook)"
	Language    = "go"
)

// LanguageInfo describes the language of cells, to a front end and in a notebook's metadata.
func LanguageInfo() map[string]string {
	return map[string]string{
		"name":            Language,
		"version":         "1.26",
		"mimetype":        "text/x-go",
		"file_extension":  ".go",
		"pygments_lexer":  "go",
		"codemirror_mode": "go",
	}
}

// otherKernel matches the usual names of other languages' kernels.
var otherKernel = regexp.MustCompile(`python|^(ir|bash|julia.*)$`)

// ErrProgram says that a Go file has no cell marks.
var ErrProgram = errors.New("it has no // %% cell marks")

// Read reads a notebook whose cells are Go. A file whose name ends in .go is in the percent format.
func Read(path string) (*Notebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parse := Parse
	if strings.EqualFold(filepath.Ext(path), ".go") {
		parse = parseGo
	}
	nb, err := parse(data)
	if err == nil {
		err = nb.checkLanguage()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	nb.setDefaults("kernelspec", map[string]string{"name": KernelName, "display_name": DisplayName, "language": Language})
	nb.setDefaults("language_info", LanguageInfo())
	nb.Path, err = filepath.Abs(path)
	return nb, err
}

// parseGo is ParsePercent for a file that may be a program.
func parseGo(data []byte) (*Notebook, error) {
	src, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	if marks, headed := isPercent(src); !marks && !headed {
		return nil, ErrProgram
	}
	return ParsePercent(src)
}

// checkLanguage returns an error if the metadata says that the cells are not Go.
func (nb *Notebook) checkLanguage() error {
	const format = "the notebook's metadata says that it is %s, and lanebook runs Go"
	spec, info := child(nb.metadata, "kernelspec"), child(nb.metadata, "language_info")
	kernel := field[string](spec, "name")
	language := cmp.Or(field[string](spec, "language"), field[string](info, "name"))
	switch {
	case language == "" && otherKernel.MatchString(kernel):
		return fmt.Errorf(format, "for the kernel "+kernel)
	case language != "" && !strings.EqualFold(language, Language) && !strings.EqualFold(language, "golang"):
		return fmt.Errorf(format, "in "+language)
	}
	return nil
}

// setDefaults adds to a section of the notebook's metadata the values that it lacks.
func (nb *Notebook) setDefaults(section string, values map[string]string) {
	merged := child(nb.metadata, section)
	for key, value := range values {
		if merged[key] == nil {
			merged[key] = raw(value)
		}
	}
	nb.metadata[section] = raw(merged)
}

// Detect reports whether Go source is a notebook rather than a program:
// it has a notebook's header, or it has cell marks and is no whole file with a func main.
func Detect(src []byte) bool {
	marks, headed := isPercent(src)
	if headed || !marks {
		return headed
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	return err != nil || !slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
		fn, ok := d.(*ast.FuncDecl)
		return ok && fn.Recv == nil && fn.Name.Name == "main"
	})
}
