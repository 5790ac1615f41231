// Package toolchain finds the vendors' compilers, and the cards that they could run code on. All are optional.
package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A Toolchain is one of the two ways to run an exported kernel.
type Toolchain struct {
	Target   string // of an exported Makefile
	Name     string
	Compiler string // the program
	Install  string // the command that gets it
}

// CUDA returns NVIDIA's toolchain.
func CUDA() Toolchain {
	return Toolchain{"cuda", "CUDA", "nvcc", "conda install -c conda-forge cuda-nvcc cuda-version=13.0"}
}

// SYCL returns Intel's toolchain, which with these packages runs kernels on the CPU.
func SYCL() Toolchain {
	return Toolchain{"sycl", "SYCL", "icpx", "conda install -c conda-forge dpcpp_linux-64 intel-opencl-rt"}
}

// All returns the toolchains, the preferred one first.
func All() []Toolchain { return []Toolchain{CUDA(), SYCL()} }

// Path returns where the compiler is on the PATH, or "".
func (t Toolchain) Path() string {
	path, _ := exec.LookPath(t.Compiler)
	return path
}

// A Device is something that a toolchain can run kernels on.
type Device struct {
	Name string
	GPU  bool
}

// patience is how long a program may take to list devices.
const patience = 30 * time.Second

// Devices returns what the toolchain's own listing has. Without its program or its driver there are none.
func (t Toolchain) Devices(ctx context.Context) (all []Device) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=name", "--format=csv,noheader")
	if t == SYCL() {
		bin := filepath.Dir(t.Path())
		libraries := filepath.Join(bin, "..", "lib") + string(os.PathListSeparator) + os.Getenv("LD_LIBRARY_PATH")
		cmd = exec.CommandContext(ctx, filepath.Join(bin, "sycl-ls"))
		cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+libraries)
	}
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return nil
	}
	for line := range strings.Lines(string(out)) {
		// sycl-ls begins each device's line with its kind, as in [opencl:cpu][opencl:0].
		kind, name, _ := strings.Cut(strings.TrimSpace(line), "] ")
		switch {
		case t == CUDA():
			all = append(all, Device{strings.TrimSpace(line), true})
		case strings.HasPrefix(kind, "["):
			all = append(all, Device{name, strings.Contains(kind, ":gpu]")})
		}
	}
	return all
}
