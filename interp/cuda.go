package interp

// This file runs a %%cuda cell, as the Go that compiles its text and then declares a variable for each kernel.

import (
	"context"
	"fmt"
	"go/token"
	"regexp"
	"strings"

	"lanebook/internal/binding"
	"lanebook/interp/internal/parse"
)

// cuda carries out a section whose first line is "%%cuda [NAME] [FLAG...]".
func (c cellRun) cuda(ctx context.Context, s parse.Section) error {
	first, _, _ := strings.Cut(c.Code[s.Body:s.End], "\n")
	first, _, _ = strings.Cut(first, " //")
	module, flags := "module", strings.Fields(first)
	if len(flags) > 0 && !strings.HasPrefix(flags[0], "-") {
		module, flags = flags[0], flags[1:]
	}
	if !token.IsIdentifier(module) || module == "_" {
		return c.errorf(s, "%q cannot be the name of the module", module).Help("write %%%%cuda [NAME] [FLAG...] on a line of its own")
	}
	// All is on the line of the magic, where its errors belong.
	before := strings.Repeat("\n", c.position(s).Line-1)
	code := fmt.Sprintf("var %s = cuda.Compile(%q", module, before+c.Code[s.Start:s.End])
	for _, flag := range flags {
		code += fmt.Sprintf(", %q", flag)
	}
	if err := c.evaluate(ctx, before+code+")"); err != nil {
		return err
	}

	var declarations strings.Builder
	taken := map[string]bool{module: true, "cuda": true, "sim": true, "main": true, "init": true}
	for _, k := range c.session.NewestKernels() {
		name := goName(k.Name)
		for taken[name] || token.IsKeyword(name) {
			name += "_"
		}
		taken[name] = true
		fmt.Fprintf(&declarations, "%s\nvar %s = %s.Kernel(%q)\n", c.describe(name, k), name, module, k.Name)
	}
	// Help finds their comments by the name of their source, so they get one of their own.
	code = declarations.String()
	return c.session.Cell(ctx, c.session.Name(c.Count, code), code, newCellOutput(c.out, c.session))
}

var notInName = regexp.MustCompile(`\W+`)

// goName returns the name of a kernel's variable: gemm<8, true> is gemm_8_true.
func goName(kernel string) string {
	return notInName.ReplaceAllString(strings.TrimRight(kernel, ">)*& "), "_")
}

// describe returns the comment of a kernel's variable, with the user's own comment and the head of its definition.
func (c cellRun) describe(name string, k binding.Kernel) string {
	doc := []string{
		fmt.Sprintf("%s is the CUDA kernel %s. Start it with %[1]s.Launch(q, cuda.Config{…}, ARGUMENTS…).", name, k.Name), "",
	}
	lines := strings.Split(c.Code, "\n")
	if k.Pos.File != c.name() || k.Pos.Line > len(lines) {
		return "// " + doc[0] + " It takes (" + strings.Join(k.Types, ", ") + ")."
	}
	first := k.Pos.Line - 1
	for first > 1 && regexp.MustCompile(`^\s*(//|template\b)`).MatchString(lines[first-1]) {
		first--
	}
	for i := first; i < len(lines); i++ {
		head, _, opens := strings.Cut(strings.TrimRight(lines[i], "\r"), "{")
		doc = append(doc, "\t"+head)
		if opens && i >= k.Pos.Line-1 {
			break
		}
	}
	return "// " + strings.Join(doc, "\n//")
}
