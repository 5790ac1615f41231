// Package passes brings a kernel from the form in which a front end emits it into the one that the IR promises.
//
// A front end builds with an [ir.Builder]. It calls [Simplify] as often as it needs to learn something,
// such as the target of a call, then [Finish] once. Each pass has a file that opens with its algorithm.
//
// Loads are never moved, merged or speculated: the accesses that run are those that the user wrote.
// What a vendor's compiler would do with them is for the models to say.
package passes

import (
	"fmt"
	"runtime"

	"lanebook/internal/compiler/ir"
)

// A Pass is one named step of the compiler.
type Pass struct {
	Name string
	// Run reports whether it has made more work for the passes before it.
	Run func(*ir.Builder) (again bool)
}

// Run runs passes in order, and starts from the first again whenever one asks for that.
// A crash in a pass, which is a fault of the compiler, names the pass.
func Run(b *ir.Builder, list ...Pass) {
	for i := 0; i < len(list); i++ {
		if list[i].run(b) {
			i = -1
		}
	}
}

func (p Pass) run(b *ir.Builder) bool {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case runtime.Error:
			panic(fmt.Errorf("in the pass %q: %w", p.Name, r))
		default:
			panic(r)
		}
	}()
	return p.Run(b)
}

// Once makes a pass of a function that never asks for the earlier ones again.
func Once(name string, run func(*ir.Builder)) Pass {
	return Pass{name, func(b *ir.Builder) bool {
		run(b)
		return false
	}}
}

// Simplify improves the kernel until nothing changes, and leaves its loops and dominators found.
func Simplify(b *ir.Builder) {
	Run(b,
		Once("prune blocks", prune),
		Once("merge blocks", mergeBlocks),
		Pass{"fold", foldAndSweep},
		Pass{"promote variables", promote},
	)
}

// Finish brings a simplified kernel into its final form, and verifies it.
// No Call or Static may be left, and Reserve and Steer must have been applied to their variables.
func Finish(b *ir.Builder) {
	Run(b,
		Once("check captures", checkCaptures),
		Once("add latches", addLatches),
		Once("collect variables", func(b *ir.Builder) { b.Kernel.Vars = LiveVars(b.Kernel) }),
		Once("check escapes", checkEscapes),
		Once("describe loops", describeLoops),
		Once("sort loops", sortLoops),
		Once("drop marks", dropMarks),
		Once("place leaves", placeLeaves),
		Once("place variables", placeVars),
		Once("renumber", renumber),
		Once("verify", verify),
	)
}

func verify(b *ir.Builder) {
	if err := b.Kernel.Verify(); err != nil {
		panic(fmt.Sprintf("the kernel is malformed: %v\n%s", err, b.Kernel))
	}
}
