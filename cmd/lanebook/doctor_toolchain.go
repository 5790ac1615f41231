package main

// This file says what there is to run an exported kernel with. None of it is needed, so nothing here is a problem.

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"lanebook/internal/toolchain"
)

func (d *doctor) optional(remedy, format string, args ...any) {
	fmt.Fprintf(d.out, "optional %s\n         to get it: %s\n", fmt.Sprintf(format, args...), remedy)
}

func (d *doctor) checkToolchains() {
	if _, err := exec.LookPath("make"); err != nil {
		d.optional("conda install -c conda-forge make", "make is not on the PATH, and builds exported kernels")
	}
	for _, t := range toolchain.All() {
		path := t.Path()
		if path == "" {
			d.optional(t.Install, "%s is not on the PATH, and compiles exported kernels in %s", t.Compiler, t.Name)
			continue
		}
		var names []string
		for _, device := range t.Devices(context.Background()) {
			names = append(names, device.Name)
		}
		if names == nil {
			d.optional("install a GPU's driver, or take the folder of lanebook export to a machine that has one",
				"%s compiles %s, but there is no device to run that on", path, t.Name)
		} else {
			d.ok("%s compiles %s, which can run on %s", path, t.Name, strings.Join(names, "; "))
		}
	}
}
