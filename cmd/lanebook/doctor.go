package main

// This file says why Jupyter cannot start the kernel, or why charts are not live. It changes nothing.
//
// It follows the steps that Jupyter takes: find Jupyter, find the kernelspec on its path, start the binary that the
// kernelspec names, and load ECharts from beside it. Each step prints a line, and each problem its remedy.

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lanebook/jupyter"
)

// A doctor is one call of the doctor command.
type doctor struct {
	out      io.Writer
	own      *jupyter.Installation // the one that the user most likely means, or nil
	problems int
}

func (c console) doctor(args []string) (status int, err error) {
	flags := newFlags("doctor")
	program := flags.String("jupyter", "", "")
	notebook, err := parse(flags, args, "[notebook]")
	if err != nil {
		return exitBadCall, err
	}
	var stored *storedNotebook
	if notebook != "" {
		stored, err = readStored(notebook)
		if err != nil {
			return exitBadCall, err
		}
	}

	d := &doctor{out: c.stdout}
	for _, in := range installations() {
		if holdsSpec(in.Kernelspec) && d.own == nil {
			d.own = &in
		}
	}
	j := d.findJupyter(*program)
	dir := d.findSpec(j)
	if dir != "" {
		d.checkSpec(dir)
		d.checkECharts(dir)
	}
	if stored != nil {
		d.checkNotebook(j, stored)
	}
	d.checkToolchains()
	if d.problems > 0 {
		fmt.Fprintln(d.out, "\nAfter a remedy, restart the kernel and reload the page.")
		return exitUserError, nil
	}
	fmt.Fprintln(d.out, "\nNo problem found. Charts are live in JupyterLab; other viewers may show still pictures.")
	if stored == nil {
		fmt.Fprintln(d.out, "If JupyterLab shows those too, run: lanebook doctor NOTEBOOK.ipynb")
	}
	return exitOK, nil
}

func (d *doctor) ok(format string, args ...any) {
	fmt.Fprintf(d.out, "ok       "+format+"\n", args...)
}

// unknown reports a check that could not be made.
func (d *doctor) unknown(format string, args ...any) {
	fmt.Fprintf(d.out, "unknown  "+format+"\n", args...)
}

func (d *doctor) problem(remedy, format string, args ...any) {
	d.problems++
	fmt.Fprintf(d.out, "PROBLEM  %s\n         remedy: %s\n", fmt.Sprintf(format, args...), remedy)
}

// holdsSpec reports whether dir has a kernelspec, or is there and hides from this user whether it has.
func holdsSpec(dir string) bool {
	file := filepath.Join(dir, "kernel.json")
	_, err := os.Stat(file)
	return err == nil || hidden(file) && !hidden(dir)
}

// hidden reports whether a folder above path keeps this user out.
func hidden(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrPermission)
}

// closedFolder returns a folder on the way to a kernelspec that this user may not enter, or "".
func closedFolder(j *jupyterProgram) string {
	specs := j.specs()
	for _, in := range installations() {
		specs = append(specs, in.Kernelspec)
	}
	for _, dir := range specs {
		if hidden(dir) {
			for hidden(dir) && dir != filepath.Dir(dir) {
				dir = filepath.Dir(dir)
			}
			return dir
		}
	}
	return ""
}

func sameFile(a, b string) bool {
	x, err1 := os.Stat(a)
	y, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(x, y)
}

// dataDir returns the folder of Jupyter's data that a kernelspec lies in.
func dataDir(spec string) string { return filepath.Dir(filepath.Dir(spec)) }

// findSpec returns the kernelspec that Jupyter uses, or else one that it should, or else "".
func (d *doctor) findSpec(j *jupyterProgram) string {
	found := slices.DeleteFunc(j.specs(), func(dir string) bool { return !holdsSpec(dir) })
	if len(found) == 0 && d.own == nil {
		if dir := closedFolder(j); dir != "" {
			d.problem(makeReadable(dir), "the kernelspec may be in %s, which you may not read", dir)
		} else {
			d.problem("run "+self()+" install", "the kernel is not installed, for you or anywhere that Jupyter looks")
		}
		return ""
	}
	if d.own != nil && j != nil {
		own := d.own.Kernelspec
		switch i := slices.IndexFunc(found, func(dir string) bool { return sameFile(dir, own) }); {
		case i < 0:
			d.problem("start Jupyter with JUPYTER_PATH="+quote(dataDir(own))+", or run "+reinstall(j.specs()[0]),
				"the kernelspec %s is not on Jupyter's path, which is %s", own, strings.Join(j.data, ", "))
		case i > 0:
			d.problem("remove the folder "+quote(found[0])+", or start Jupyter with JUPYTER_PATH="+quote(dataDir(own)),
				"the kernelspec %s is shadowed by %s, which Jupyter finds first", own, found[0])
		}
	}
	if len(found) == 0 {
		return d.own.Kernelspec
	}
	if _, err := readSpec(found[0]); err == nil { // or else checkSpec says why Jupyter passes it over
		d.checkListed(j, found[0])
	}
	return found[0]
}

// checkListed sees whether Jupyter offers the kernelspec in dir.
func (d *doctor) checkListed(j *jupyterProgram, dir string) {
	var list struct{ Kernelspecs map[string]json.RawMessage }
	out, err := ask(j.path, "kernelspec", "list", "--json")
	if err == nil {
		err = json.Unmarshal(out, &list)
	}
	switch {
	case err != nil:
		d.problem("install JupyterLab beside it, with `pip install jupyterlab` or `conda install jupyterlab`",
			"Jupyter cannot list its kernels: %v", err)
	case list.Kernelspecs["lanebook"] == nil:
		d.problem("add lanebook to KernelSpecManager.allowed_kernelspecs, in one of "+strings.Join(j.config, ", "),
			"Jupyter's configuration leaves out the kernelspec %s", dir)
	default:
		d.ok("Jupyter lists the kernelspec %s", dir)
	}
}

// readSpec returns the command line of a kernelspec.
func readSpec(dir string) (argv []string, err error) {
	data, err := os.ReadFile(filepath.Join(dir, "kernel.json"))
	if err != nil {
		return nil, err
	}
	var spec struct{ Argv []string }
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, err
	}
	if len(spec.Argv) == 0 {
		return nil, errors.New("it has no argv")
	}
	return spec.Argv, nil
}

// checkSpec sees whether the kernelspec in dir starts this version of lanebook.
func (d *doctor) checkSpec(dir string) {
	argv, err := readSpec(dir)
	remedy := "run " + reinstall(dir)
	if errors.Is(err, fs.ErrPermission) {
		d.problem(makeReadable(dir), "you may not read the kernelspec %s", dir)
		return
	}
	if err != nil {
		d.problem(remedy, "%s is damaged: %v", filepath.Join(dir, "kernel.json"), err)
		return
	}
	binary, err := lookPath(argv[0])
	switch {
	case errors.Is(err, fs.ErrNotExist):
		d.problem(remedy, "the kernelspec starts %s, which is missing", argv[0])
	case err != nil:
		const noexec = "; on a file system mounted noexec, install with another --prefix"
		d.problem("as its owner, run chmod a+rx "+quote(argv[0])+noexec,
			"the kernelspec starts %s, which is not executable", argv[0])
	case len(argv) < 2 || argv[1] != "kernel":
		d.unknown("the kernelspec starts a command of your own, which was not tried: %s", strings.Join(argv, " "))
	default:
		d.checkVersion(binary, remedy)
	}
}

func (d *doctor) checkVersion(binary, remedy string) {
	out, err := ask(binary, "--version")
	theirs, isOurs := strings.CutPrefix(strings.TrimSpace(string(out)), "lanebook ")
	switch {
	case err != nil:
		d.problem(remedy, "the kernelspec starts %s, which does not run on this machine (%s/%s): %v",
			binary, runtime.GOOS, runtime.GOARCH, err)
	case !isOurs:
		d.problem(remedy, "the kernelspec starts %s, which is not lanebook", binary)
	case theirs != version:
		d.problem("to have this one, "+remedy, "the kernelspec starts lanebook %s at %s, and this is %s",
			theirs, binary, version)
	default:
		d.ok("the kernelspec starts lanebook %s at %s", theirs, binary)
	}
}

func (d *doctor) checkECharts(dir string) {
	remedy := "run " + reinstall(dir)
	if js, _ := bundledECharts(); js == nil {
		remedy += " --echarts FILE, with the echarts.min.js of a release archive; or run ./install.sh in a clone"
	}
	err := jupyter.Installation{Kernelspec: dir}.CheckECharts()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		d.problem(remedy, "charts are still, since ECharts is missing from %s", dir)
	case errors.Is(err, fs.ErrPermission):
		d.problem(makeReadable(dir), "charts are still, since you may not read ECharts in %s", dir)
	case err != nil:
		d.problem(remedy, "charts may be still, since ECharts is damaged: %v", err)
	default:
		d.ok("ECharts is beside it, for live charts")
	}
}
