package interp_test

import (
	"lanebook/interp"
	"lanebook/jupyter"
)

// A notebook is all that package jupyter looks for in an interpreter.
var (
	_ jupyter.Interpreter = (*interp.Notebook)(nil)
	_ jupyter.Completer   = (*interp.Notebook)(nil)
	_ jupyter.Inspector   = (*interp.Notebook)(nil)
)
