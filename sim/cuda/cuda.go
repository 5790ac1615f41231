// Package cuda runs CUDA C++ kernels on the simulator. Host code stays Go.
//
//	m := cuda.Load("saxpy.cu")
//	m.Launch(q, "saxpy", cuda.Config{Grid: cuda.Dim{X: n / 256}, Block: cuda.Dim{X: 256}}, n, 2.0, x, y)
//
// nvcc compiles the source, and needs no GPU for that. A .ptx file needs no nvcc. In a notebook, a cell that begins
// with %%cuda declares a Kernel for each of its kernels. Like launches, the package needs a notebook or "lanebook run".
package cuda

// The interpreter replaces each function here, to learn the place and the names in each call; see package sim's cuda.go.

import (
	"lanebook/internal/diag"
	"lanebook/sim"
	"lanebook/sim/internal/runtime"
)

// A Module holds the kernels of one source file. Host code in that file is ignored.
type Module runtime.Module

// Load reads a .ptx file, or has nvcc compile a .cu file. The flags go to nvcc, as in "-Iinclude" or "-DTILE=16".
//
// One flag is lanebook's own. With "--keep-ptx=FILE" the PTX is kept in that file, and used for as long as the source
// stays the same. Whoever has both then needs no nvcc.
func Load(path string, flags ...string) *Module { panic(needsSource()) }

// Compile is Load for source text, of CUDA C++ or of PTX.
func Compile(source string, flags ...string) *Module { panic(needsSource()) }

// Kernels lists the kernels as the source spells them, without parameters: "saxpy", "gemm<8>", "stage<true>".
// Overloads are told apart by their parameters' types: "scale(float*, int)".
func (m *Module) Kernels() []string { panic(needsSource()) }

// Dim is CUDA's dim3. A zero counts as 1.
type Dim struct {
	X int // it varies fastest
	Y int // the second dimension
	Z int // the third dimension
}

// Config is what stands between <<< and >>>.
type Config struct {
	Grid        Dim          // in blocks
	Block       Dim          // in threads
	SharedBytes int          // for extern __shared__
	Options     []sim.Option // such as sim.Sampled()
}

// Launch submits a kernel. The Event, its Profile and the diagnostics are those of a Go kernel, and cite the lines of
// the .cu file. An instance of a template that the source does not make, such as "gemm<16>", is compiled now.
//
// A pointer parameter takes any USM slice or pointer, as a C cast would; a number takes any Go number that fits;
// a struct takes a Go struct of the same layout.
func (m *Module) Launch(q *sim.Queue, kernel string, c Config, args ...any) *sim.Event {
	panic(needsSource())
}

// Set waits for q, and gives a __device__ or __constant__ variable a value on its device: cudaMemcpyToSymbol.
// The value is as for a parameter. An array takes an array or a slice, which may be shorter.
func (m *Module) Set(q *sim.Queue, variable string, value any) { panic(needsSource()) }

// Get waits for q, and copies a __device__ or __constant__ variable to a slice, or to where a pointer points:
// cudaMemcpyFromSymbol.
func (m *Module) Get(q *sim.Queue, variable string, dst any) { panic(needsSource()) }

// A Kernel is one kernel of a module.
type Kernel runtime.CUDAKernel

// Kernel returns the kernel with a name, which is as for Launch.
func (m *Module) Kernel(name string) *Kernel { panic(needsSource()) }

// Launch is Module.Launch for k.
func (k *Kernel) Launch(q *sim.Queue, c Config, args ...any) *sim.Event { panic(needsSource()) }

func needsSource() *diag.Diagnostic {
	return diag.Errorf(diag.Pos{}, diag.Unsupported,
		"package cuda follows the host's accesses, which a compiled program does not report").
		Help("run the program with `lanebook run`, or in a notebook")
}
