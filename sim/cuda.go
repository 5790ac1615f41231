package sim

// This file has the replacements for package cuda, whose types it cannot name, since that imports this package.

import (
	"fmt"
	"reflect"
	"regexp"

	"lanebook/internal/binding"
	"lanebook/sim/internal/runtime"
)

func (n notebook) cudaReplacements() map[string]any {
	return map[string]any{
		"cuda.Load":           n.rt.LoadCUDA,
		"cuda.Compile":        n.rt.CompileCUDA,
		"cuda.Module.Kernels": n.rt.KernelsOf,
		"cuda.Module.Kernel":  n.rt.KernelOf,
		"cuda.Module.Launch": func(at *binding.Site, m *runtime.Module, q *Queue, name string, c reflect.Value, args ...any) *Event {
			return launchCUDA(at, m, q, name, c, 3, args)
		},
		"cuda.Kernel.Launch": func(at *binding.Site, k *runtime.CUDAKernel, q *Queue, c reflect.Value, args ...any) *Event {
			m, name := runtime.Parts(k)
			return launchCUDA(at, m, q, name, c, 2, args)
		},
		"cuda.Module.Set": func(at *binding.Site, m *runtime.Module, q *Queue, name string, value any) {
			q.queue.SetVariable(at, m, name, reflect.ValueOf(value))
		},
		"cuda.Module.Get": func(at *binding.Site, m *runtime.Module, q *Queue, name string, dst any) {
			q.queue.GetVariable(at, m, name, reflect.ValueOf(dst))
		},
	}
}

// plainArgument matches the source of an argument that can serve as its name, such as x or in.data[4:].
var plainArgument = regexp.MustCompile(`^[\pL_][\pL\d_]*(\.[\pL\d_]+|\[[^][]{1,12}\])*$`)

// launchCUDA submits a kernel. c is a cuda.Config, and the kernel's arguments begin at number first of the call.
func launchCUDA(at *binding.Site, m *runtime.Module, q *Queue, kernel string, c reflect.Value, first int, args []any) *Event {
	config := runtime.Config{SharedBytes: int(c.FieldByName("SharedBytes").Int())}
	for i := range 3 {
		config.Grid[i], config.Block[i] = int(c.FieldByName("Grid").Field(i).Int()), int(c.FieldByName("Block").Field(i).Int())
	}
	var values []reflect.Value
	for _, arg := range args {
		values = append(values, reflect.ValueOf(arg))
	}
	name := func(i int) string {
		if len(at.Args) != first+len(args) || !plainArgument.MatchString(at.Args[first+i]) {
			return fmt.Sprintf("argument%d", i+1)
		}
		return at.Args[first+i]
	}
	o := options(valueOf[[]Option](c.FieldByName("Options")))
	return submit(at, q, func(h *Handler) { h.group.LaunchCUDA(at, m, kernel, config, o, values, name) })
}

// Text and NewestKernels serve the interpreter's %%cuda.
func (b instance) Text(file string) (string, bool) { return b.rt.Text(file) }
func (b instance) NewestKernels() []binding.Kernel { return b.rt.NewestKernels() }
