package export

// This file reads the measurements that a folder's driver writes, and has one made on this machine.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"lanebook/internal/textfile"
	"lanebook/internal/toolchain"
	"lanebook/sim/internal/result"
)

// measurementVersion is that of the format, which docs/reference/export.md describes.
const measurementVersion = 1

// A heading is the part of a measurement's file that the export knows.
type heading struct {
	Version      int           `json:"version"`
	Name         string        `json:"name"`
	GlobalRange  []int         `json:"global_range"`
	Device       string        `json:"device"`
	ModelVersion int           `json:"model_version"`
	Predicted    time.Duration `json:"predicted_ns"`
	OrderMatters bool          `json:"order_matters"`
}

// A record is the whole file.
type record struct {
	heading
	Language string        `json:"language"`
	Hardware string        `json:"hardware"`
	Runs     int           `json:"runs"`
	Time     time.Duration `json:"median_ns"`
	Least    time.Duration `json:"least_ns"`
	Most     time.Duration `json:"most_ns"`
}

// heading returns the start of the folder's measurements, which the driver completes.
func (f *Folder) heading() string {
	p := f.Kernels[0].Profile
	h := heading{measurementVersion, p.Name, p.GlobalRange, p.Device, p.ModelVersion, p.Time, f.OrderMatters()}
	for _, k := range f.Kernels[1:] { // they run side by side
		h.Name, h.Predicted = strings.Trim(h.Name+" + "+k.Profile.Name, " +"), max(h.Predicted, k.Profile.Time)
	}
	text, _ := json.Marshal(h) // it has only text and numbers
	return strings.TrimSuffix(string(text), "}")
}

// Load reads a measurement's file, or all the files measured-*.json under a folder.
func Load(path string) (all []result.Measurement, err error) {
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if ours, _ := filepath.Match("measured-*.json", d.Name()); d.IsDir() || !ours && file != root {
			return nil
		}
		m, err := read(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, m)
		return nil
	})
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s has no file measured-*.json, which make cuda or make sycl writes", path)
	}
	return all, err
}

func read(path string) (m result.Measurement, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return m, cause(err)
	}
	var r record
	switch err := json.Unmarshal(data, &r); {
	case r.Version > measurementVersion:
		return m, fmt.Errorf("its format has version %d, and this lanebook reads version %d", r.Version, measurementVersion)
	case err != nil:
		return m, fmt.Errorf("it is no measurement: %w", err)
	case r.Version < 1 || r.Time <= 0 || r.Hardware == "" || r.Predicted < 0:
		return m, errors.New("it is no measurement, which has a version, the hardware and a positive median_ns")
	}
	return result.Measurement{
		Name: r.Name, Time: r.Time, Predicted: r.Predicted,
		Hardware: r.Hardware, Language: r.Language, Runs: r.Runs, Least: r.Least, Most: r.Most,
		Device: r.Device, ModelVersion: r.ModelVersion, GlobalRange: r.GlobalRange, OrderMatters: r.OrderMatters,
	}, nil
}

// ChoiceVar names the environment variable that chooses a toolchain, and lets it use any device that it has.
const ChoiceVar = "LANEBOOK_MEASURE"

// Choose returns the first toolchain that is on this machine and has a GPU.
func Choose(ctx context.Context) (toolchain.Toolchain, error) {
	choice, found := os.Getenv(ChoiceVar), ""
	if choice != "" && choice != "cuda" && choice != "sycl" {
		return toolchain.Toolchain{}, fmt.Errorf("%s is %q, and must be cuda or sycl", ChoiceVar, choice)
	}
	for _, t := range toolchain.All() {
		if t.Path() == "" || choice != "" && choice != t.Target {
			continue
		}
		found = cmp.Or(found, t.Compiler)
		if slices.ContainsFunc(t.Devices(ctx), func(d toolchain.Device) bool { return d.GPU || choice != "" }) {
			return t, nil
		}
	}
	if found != "" {
		return toolchain.Toolchain{}, fmt.Errorf("%s finds no GPU on this machine; see lanebook doctor", found)
	}
	return toolchain.Toolchain{}, errors.New("this machine has no compiler for a GPU; see lanebook doctor")
}

// Measure builds, checks and times the folder dir. The error has the end of what make has printed.
func Measure(ctx context.Context, t toolchain.Toolchain, dir string) (*result.Measurement, error) {
	const mostLines = 12
	cmd := exec.CommandContext(ctx, "make", "--silent", t.Target)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // which make passes on to what it has started
	if out, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		return nil, fmt.Errorf("make %s failed (%w)\n%s", t.Target, err, strings.Join(lines[max(0, len(lines)-mostLines):], "\n"))
	}
	m, err := read(filepath.Join(dir, "measured-"+t.Target+".json"))
	return &m, err
}
