package device

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
)

//go:embed data/*.json
var data embed.FS

// H100 returns an NVIDIA H100 with 80 GB of HBM3.
func H100() Device { return builtin("h100") }

// A100 returns an NVIDIA A100 with 40 GB of HBM2. It was not measured.
func A100() Device { return builtin("a100") }

// T4 returns an NVIDIA T4. It was not measured.
func T4() Device { return builtin("t4") }

// Arria10 returns an Intel PAC with an Arria 10 GX. It has device USM only.
func Arria10() Device { return builtin("arria10") }

// FPGAEmulator returns a device that runs FPGA kernels with every kind of USM, and has no timing.
func FPGAEmulator() Device { return builtin("emulator") }

// CPU returns a device that runs and checks kernels, and has no timing.
func CPU() Device { return builtin("cpu") }

// All returns the built-in devices.
func All() []Device { return []Device{H100(), Arria10(), FPGAEmulator(), CPU(), A100(), T4()} }

func builtin(name string) Device {
	text, err := data.ReadFile("data/" + name + ".json")
	if err != nil {
		panic(err)
	}
	d, err := parse(text)
	if err != nil {
		panic(fmt.Errorf("%s.json: %w", name, err))
	}
	return d
}

const formatVersion = 1

// A file is the JSON form of a device. Its keys are the names of Device's fields.
type file struct {
	Version int
	Device  struct {
		Device
		Aspects []string
	}
	Sources []struct {
		Fields   []string
		Source   string
		Estimate bool // neither measured on this device nor published for it
	}
}

func parse(text []byte) (Device, error) {
	var f file
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&f); err != nil {
		return Device{}, err
	}
	if f.Version != formatVersion {
		return Device{}, fmt.Errorf("the format has Version %d, and only %d is known", f.Version, formatVersion)
	}
	d := f.Device.Device
	aspects := map[string]Aspect{"USMDevice": USMDevice, "USMHost": USMHost, "USMShared": USMShared}
	for _, name := range f.Device.Aspects {
		a, ok := aspects[name]
		if !ok {
			return Device{}, fmt.Errorf("there is no aspect %q", name)
		}
		d.Aspects |= a
	}
	if fault := check(&d); fault != nil {
		return Device{}, fault
	}
	return d, nil
}
