package stdlib

// This file replaces the functions that open files in the restricted mode, so that they stay within one folder and
// are charged to the budgets.

import (
	"errors"
	"io/fs"
	"maps"
	randv1 "math/rand"
	"math/rand/v2"
	"os"
	"path/filepath"

	"lanebook/internal/budget"
	"lanebook/internal/diag"
	"lanebook/interp/internal/restrict"
	"lanebook/sim"
)

// fileBytes is what making a file counts as output, beside its contents.
const fileBytes = 4096

// Restrict has l call only what p allows, and find files in p's folder, which is dir.
func (l *Library) Restrict(p *restrict.Policy, dir string) {
	l.policy, l.process.written = p, l.meter
	create := func(name string) (*os.File, error) {
		l.meter.Spend(budget.Output, fileBytes)
		return permitted(p.Create(name))
	}
	chargeFile := func(name string) {
		if info, err := permitted(p.Stat(name)); err == nil {
			l.meter.Spend(budget.HostMemory, info.Size())
		}
	}
	maps.Copy(l.overrides, map[string]any{
		"os.Open":    func(name string) (*os.File, error) { return permitted(p.Open(name)) },
		"os.Stat":    func(name string) (fs.FileInfo, error) { return permitted(p.Stat(name)) },
		"os.ReadDir": func(name string) ([]fs.DirEntry, error) { return permitted(p.ReadDir(name)) },
		"os.ReadFile": func(name string) ([]byte, error) {
			chargeFile(name)
			return permitted(p.ReadFile(name))
		},
		"os.Create": create,
		"os.WriteFile": func(name string, data []byte, _ fs.FileMode) error {
			file, err := create(name)
			if err != nil {
				return err
			}
			_, err = l.process.stream(file).Write(data)
			return errors.Join(err, file.Close())
		},
		SimPath + ".LoadDevice": func(name string) sim.Device {
			chargeFile(name)
			// Unlike filepath.Join, this leaves each ".." to be resolved after the links before it, as in the check.
			if dir != "." {
				name = dir + string(filepath.Separator) + name
			}
			return sim.LoadDevice(name)
		},
	})
}

// permitted passes on the results of a use of the folder, unless that was refused.
func permitted[T any](result T, err error) (T, error) {
	if d, refused := errors.AsType[*diag.Diagnostic](err); refused {
		panic(d)
	}
	return result, err
}

// refuseEndless refuses a reader without an end, which compiled code could read for ever within one call.
func refuseEndless(x any) {
	switch x.(type) {
	case *randv1.Rand, *rand.ChaCha8:
		panic(restrict.Refusal("a random generator as an io.Reader", "it has no end").Help("call its Read method"))
	}
}
