package main

// This file asks the user's own Jupyter, since only it knows where it looks and what it trusts.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"lanebook/internal/textfile"
	"lanebook/jupyter"
)

// A jupyterProgram is a Jupyter that answers.
type jupyterProgram struct {
	path         string
	data, config []string // the folders that it searches, in order
}

// lookPath is like exec.LookPath, but a program that is not on the PATH does not exist.
func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if errors.Is(err, exec.ErrNotFound) {
		err = fs.ErrNotExist
	}
	return path, err
}

// ask returns a program's output. If it fails, the error is the last line of its standard error.
func ask(program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	switch said := strings.TrimSpace(stderr.String()); {
	case ctx.Err() != nil:
		return nil, errors.New("no answer in a minute")
	case err != nil && said != "":
		return nil, errors.New(said[strings.LastIndexByte(said, '\n')+1:])
	}
	return out, err
}

// findJupyter returns the named Jupyter, or else that on the PATH, or else the one that install.sh made; or nil.
func (d *doctor) findJupyter(name string) *jupyterProgram {
	const remedy = "activate the environment that has it, or name it with --jupyter; " +
		"or else run `pip install jupyterlab` or `conda install jupyterlab`"
	path, err := lookPath(cmp.Or(name, "jupyter"))
	if err != nil && name == "" && d.own != nil {
		data := dataDir(d.own.Kernelspec)
		path, err = lookPath(filepath.Join(data, "lanebook-lab", "bin", "jupyter"))
		if err == nil { // as install.sh --lab starts it
			list := append([]string{data}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
			_ = os.Setenv("JUPYTER_PATH", strings.Join(list, string(os.PathListSeparator)))
		}
	}
	switch {
	case err != nil && name == "":
		d.problem(remedy, "there is no jupyter on the PATH")
		return nil
	case err != nil:
		d.problem(remedy, "there is no program %s", name)
		return nil
	}

	var paths struct{ Data, Config []string }
	out, err := ask(path, "--paths", "--json")
	if err == nil && (json.Unmarshal(out, &paths) != nil || len(paths.Data) == 0) {
		err = errors.New("--paths --json lists no folders")
	}
	if err != nil {
		d.problem("install it again, or name another with --jupyter", "the Jupyter at %s does not work: %v", path, err)
		return nil
	}
	d.ok("Jupyter is %s", path)
	return &jupyterProgram{path, paths.Data, paths.Config}
}

// specs returns the folders in which j looks for our kernelspec, in order: none if j is nil.
func (j *jupyterProgram) specs() (dirs []string) {
	if j != nil {
		for _, data := range j.data {
			dirs = append(dirs, filepath.Join(data, "kernels", "lanebook"))
		}
	}
	return dirs
}

// trusts reports whether a notebook has the user's signature.
// The command `jupyter trust` could only tell by signing it.
func (j *jupyterProgram) trusts(path string) (bool, error) {
	const script = `
import sys, nbformat, nbformat.sign
app = nbformat.sign.TrustNotebookApp()
app.initialize([])
print(app.notary.check_signature(nbformat.read(sys.argv[1], nbformat.NO_CONVERT)))`
	for _, name := range pythons(j.path) {
		python, err := lookPath(name)
		if err != nil {
			continue
		}
		// Python would import a file of the current folder before its own, and a stranger's notebook may come with any.
		out, err := ask(python, "-c", "import sys; sys.path = [p for p in sys.path if p]"+script, path)
		return bytes.HasSuffix(bytes.TrimSpace(out), []byte("True")), err
	}
	return false, fmt.Errorf("no Python goes with %s", j.path)
}

// A storedNotebook is what the doctor needs of a notebook's file.
type storedNotebook struct {
	path, kernel string
	charts       bool
}

func readStored(path string) (*storedNotebook, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Metadata struct{ Kernelspec struct{ Name string } }
		Cells    []json.RawMessage
	}
	if text, err := textfile.Decode(data); err != nil || json.Unmarshal(text, &file) != nil || file.Cells == nil {
		_, err = jupyter.ReadNotebook(path) // it knows the cause best
		return nil, cmp.Or(err, fmt.Errorf("%s is not an .ipynb file", path))
	}
	return &storedNotebook{path, file.Metadata.Kernelspec.Name, bytes.Contains(data, []byte(" data-option="))}, nil
}

func (d *doctor) checkNotebook(j *jupyterProgram, nb *storedNotebook) {
	if nb.kernel != "" && !strings.EqualFold(nb.kernel, "lanebook") {
		d.problem("open it, and choose Kernel > Change Kernel > Go (lanebook)",
			"%s asks for the kernel %q", nb.path, nb.kernel)
	}
	if !nb.charts {
		d.ok("%s holds no plots; those that you draw will be live", nb.path)
		return
	}
	if j == nil {
		return
	}
	trusted, err := j.trusts(nb.path)
	switch {
	case err != nil:
		d.unknown("whether Jupyter trusts %s: %v", nb.path, err)
	case !trusted:
		d.problem("run its cells; or, if you trust where it came from, run "+quote(j.path)+" trust "+quote(nb.path),
			"the charts stored in %s are still, since Jupyter runs no scripts in a notebook that it does not trust", nb.path)
	default:
		d.ok("Jupyter trusts %s", nb.path)
	}
}
