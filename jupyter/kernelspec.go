package jupyter

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"lanebook/internal/atomicfile"
	"lanebook/internal/version"
)

const (
	kernelName  = "lanebook"
	displayName = "Go (lanebook)"
	language    = "go"

	specFile    = "kernel.json"
	logoFile    = "logo-svg.svg"
	echartsFile = "echarts.min.js"
	receiptFile = "installed.json"
)

// logo is four lanes, each at a different point of its work.
const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64">
<path d="M10 13H54M10 25.7H38M10 38.3H47M10 51H27" stroke="#2a78d6" stroke-width="9" stroke-linecap="round"/>
</svg>
`

// An Installation is a place for the binary and its kernelspec. Its paths are absolute.
type Installation struct {
	Binary     string // a file
	Kernelspec string // a folder
}

// NewInstallation returns the place under prefix or, if that is empty, the user's own.
func NewInstallation(prefix string) (Installation, error) {
	data := filepath.Join(prefix, "share", "jupyter")
	if prefix == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return Installation{}, err
		}
		prefix, data = filepath.Join(home, ".local"), userData(home)
	}
	name := kernelName
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	binary, err1 := filepath.Abs(filepath.Join(prefix, "bin", name))
	spec, err2 := filepath.Abs(filepath.Join(data, "kernels", kernelName))
	return Installation{binary, spec}, cmp.Or(err1, err2)
}

// userData returns the folder that `jupyter --data-dir` prints.
func userData(home string) string {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Jupyter")
	case "windows":
		return filepath.Join(cmp.Or(os.Getenv("APPDATA"), home), "jupyter")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter")
}

type kernelspec struct {
	Argv          []string        `json:"argv"`
	DisplayName   string          `json:"display_name"`
	Language      string          `json:"language"`
	InterruptMode string          `json:"interrupt_mode"`
	Metadata      map[string]bool `json:"metadata"`
}

// A receipt lists the folders that Install made, so that Uninstall removes those and no others.
type receipt struct {
	Version int      `json:"version"`
	Folders []string `json:"folders"`
	ECharts string   `json:"echarts_sha256,omitempty"` // by which CheckECharts sees damage
}

const receiptVersion = 1

// Install writes the binary and registers it with Jupyter. If echarts is not empty it is
// stored where notebooks look for it; otherwise an earlier copy stays.
func (in Installation) Install(binary, echarts []byte) error {
	r := in.receipt()
	for _, dir := range []string{in.Kernelspec, filepath.Dir(in.Binary)} {
		made, err := makeFolder(dir)
		r.Folders = append(r.Folders, made...)
		if err != nil {
			removeEmpty(r.Folders)
			return err
		}
	}
	if len(echarts) > 0 {
		r.ECharts = checksum(echarts)
	}
	if in.holds(binary) {
		binary = nil // it may be the one that is running, which Windows does not let anyone replace
	}
	slices.Sort(r.Folders)
	r.Folders = slices.Compact(r.Folders)
	receiptJSON, err1 := json.MarshalIndent(r, "", " ")
	specJSON, err2 := json.MarshalIndent(kernelspec{
		Argv:          []string{in.Binary, "kernel", "{connection_file}"},
		DisplayName:   displayName,
		Language:      language,
		InterruptMode: "message",
		Metadata:      map[string]bool{"debugger": false},
	}, "", " ")
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	// Jupyter sees the kernel once the last of these is there.
	for _, f := range []struct {
		path string
		data []byte
		mode fs.FileMode
	}{
		{in.file(receiptFile), append(receiptJSON, '\n'), 0o666},
		{in.Binary, binary, 0o777},
		{in.file(echartsFile), echarts, 0o666},
		{in.file(logoFile), []byte(logo), 0o666},
		{in.file(specFile), append(specJSON, '\n'), 0o666},
	} {
		if len(f.data) > 0 {
			if err := atomicfile.Write(f.path, f.data, f.mode); err != nil {
				return err
			}
		}
	}
	return makeExecutable(in.Binary)
}

func (in Installation) holds(binary []byte) bool {
	old, err := os.ReadFile(in.Binary)
	return err == nil && bytes.Equal(old, binary)
}

// makeExecutable lets those who may read a file run it. A file that was replaced has kept its old permissions.
func makeExecutable(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&0o100 != 0 || runtime.GOOS == "windows" {
		return err
	}
	return os.Chmod(path, info.Mode()|info.Mode()&0o444>>2)
}

// Uninstall removes what Install wrote, and reports whether there was anything.
// A folder in which something else has been put stays.
func (in Installation) Uninstall() (found bool, err error) {
	r := in.receipt()
	for _, path := range []string{in.file(specFile), in.file(logoFile), in.file(echartsFile), in.Binary, in.file(receiptFile)} {
		if err := os.Remove(path); err == nil {
			found = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	removeEmpty(append(r.Folders, in.Kernelspec))
	return found, nil
}

// ECharts returns the installed copy of the library, or nil.
func (in Installation) ECharts() []byte {
	data, _ := os.ReadFile(in.file(echartsFile))
	return data
}

// CheckECharts returns an error unless the library can be read and is as it was installed.
func (in Installation) CheckECharts() error {
	path := in.file(echartsFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	switch sum, installed := checksum(data), in.receipt().ECharts; {
	case sum == installed, sum == version.EChartsSHA256:
		return nil
	case installed == "":
		return fmt.Errorf("%s is not ECharts %s, and was not put there by lanebook", path, version.ECharts)
	}
	return fmt.Errorf("%s has changed since it was installed", path)
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (in Installation) file(name string) string { return filepath.Join(in.Kernelspec, name) }

// receipt returns the stored receipt, or an empty one.
func (in Installation) receipt() receipt {
	var r receipt
	data, err := os.ReadFile(in.file(receiptFile))
	if err != nil || json.Unmarshal(data, &r) != nil || r.Version != receiptVersion {
		return receipt{Version: receiptVersion}
	}
	return r
}

// makeFolder makes dir with its parents, and returns those that were not there.
func makeFolder(dir string) (made []string, err error) {
	for d := dir; d != filepath.Dir(d); d = filepath.Dir(d) {
		if _, err := os.Lstat(d); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, d)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return made, fmt.Errorf("cannot install in %s: %w", dir, err)
	}
	return made, nil
}

// removeEmpty removes those of the folders that are empty, children first.
func removeEmpty(folders []string) {
	for _, dir := range slices.Backward(slices.Sorted(slices.Values(folders))) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			os.Remove(dir)
		}
	}
}
