// Package jupyter connects an [Interpreter] to Jupyter. It knows nothing of how cells are evaluated.
//
//   - A [Kernel] serves an interpreter to Jupyter's clients, over the wire protocol.
//   - An [Installation] copies the binary, and registers it with Jupyter as a kernelspec.
//   - A [Notebook] is a file that [ReadNotebook] has read. It can be run without Jupyter, checked against its
//     saved outputs, and exported.
//
// Package interp has the interpreter for Go:
//
//	err := jupyter.Kernel{Interpreter: interp.New()}.Serve(ctx, connectionFile)
package jupyter
