package main

// This file says why Jupyter cannot start the kernel, or why charts are not live. It changes nothing.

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

// An examination is one run of the doctor.
type examination struct {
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
		if stored, err = readStored(notebook); err != nil {
			return exitBadCall, err
		}
	}

	e := &examination{out: c.stdout}
	for _, in := range installations() {
		if holdsSpec(in.Kernelspec) && e.own == nil {
			e.own = &in
		}
	}
	j := e.findJupyter(*program)
	if dir := e.findSpec(j); dir != "" {
		e.checkSpec(dir)
		e.checkECharts(dir)
	}
	if stored != nil {
		e.checkNotebook(j, stored)
	}
	if e.problems > 0 {
		fmt.Fprintln(e.out, "\nAfter a remedy, restart the kernel and reload the page.")
		return exitUserError, nil
	}
	fmt.Fprintln(e.out, "\nNo problem found. Charts are live in JupyterLab; other viewers may show still pictures.")
	if stored == nil {
		fmt.Fprintln(e.out, "If JupyterLab shows those too, run: lanebook doctor NOTEBOOK.ipynb")
	}
	return exitOK, nil
}

func (e *examination) ok(format string, args ...any) {
	fmt.Fprintf(e.out, "ok       "+format+"\n", args...)
}

// unknown reports a check that could not be made.
func (e *examination) unknown(format string, args ...any) {
	fmt.Fprintf(e.out, "unknown  "+format+"\n", args...)
}

func (e *examination) problem(remedy, format string, args ...any) {
	e.problems++
	fmt.Fprintf(e.out, "PROBLEM  %s\n         remedy: %s\n", fmt.Sprintf(format, args...), remedy)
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
func (e *examination) findSpec(j *jupyterProgram) string {
	found := slices.DeleteFunc(j.specs(), func(dir string) bool { return !holdsSpec(dir) })
	if len(found) == 0 && e.own == nil {
		if dir := closedFolder(j); dir != "" {
			e.problem(makeReadable(dir), "the kernelspec may be in %s, which you may not read", dir)
		} else {
			e.problem("run "+self()+" install", "the kernel is not installed, for you or anywhere that Jupyter looks")
		}
		return ""
	}
	if e.own != nil && j != nil {
		own := e.own.Kernelspec
		switch i := slices.IndexFunc(found, func(dir string) bool { return sameFile(dir, own) }); {
		case i < 0:
			e.problem("start Jupyter with JUPYTER_PATH="+quote(dataDir(own))+", or run "+reinstall(j.specs()[0]),
				"the kernelspec %s is not on Jupyter's path, which is %s", own, strings.Join(j.data, ", "))
		case i > 0:
			e.problem("remove the folder "+quote(found[0])+", or start Jupyter with JUPYTER_PATH="+quote(dataDir(own)),
				"the kernelspec %s is shadowed by %s, which Jupyter finds first", own, found[0])
		}
	}
	if len(found) == 0 {
		return e.own.Kernelspec
	}
	if _, err := readSpec(found[0]); err == nil { // or else checkSpec says why Jupyter passes it over
		e.checkListed(j, found[0])
	}
	return found[0]
}

func (e *examination) checkListed(j *jupyterProgram, dir string) {
	switch listed, err := j.lists("lanebook"); {
	case err != nil:
		e.problem("install JupyterLab beside it, with `pip install jupyterlab` or `conda install jupyterlab`", "Jupyter cannot list its kernels: %v", err)
	case !listed:
		e.problem("add lanebook to KernelSpecManager.allowed_kernelspecs, in one of "+strings.Join(j.config, ", "),
			"Jupyter's configuration leaves out the kernelspec %s", dir)
	default:
		e.ok("Jupyter lists the kernelspec %s", dir)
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

func makeReadable(path string) string { return "as its owner, run chmod -R a+rX " + quote(path) }

func (e *examination) checkSpec(dir string) {
	argv, err := readSpec(dir)
	remedy := "run " + reinstall(dir)
	if errors.Is(err, fs.ErrPermission) {
		e.problem(makeReadable(dir), "you may not read the kernelspec %s", dir)
		return
	} else if err != nil {
		e.problem(remedy, "%s is damaged: %v", filepath.Join(dir, "kernel.json"), err)
		return
	}
	binary, err := lookPath(argv[0])
	switch {
	case errors.Is(err, fs.ErrNotExist):
		e.problem(remedy, "the kernelspec starts %s, which is missing", argv[0])
		return
	case err != nil:
		e.problem("as its owner, run chmod a+rx "+quote(argv[0])+"; on a file system mounted noexec, install with another --prefix",
			"the kernelspec starts %s, which is not executable", argv[0])
		return
	case len(argv) < 2 || argv[1] != "kernel":
		e.unknown("the kernelspec starts a command of your own, which was not tried: %s", strings.Join(argv, " "))
		return
	}
	out, err := ask(binary, "--version")
	theirs, isOurs := strings.CutPrefix(strings.TrimSpace(string(out)), "lanebook ")
	switch {
	case err != nil:
		e.problem(remedy, "the kernelspec starts %s, which does not run on this machine (%s/%s): %v", binary, runtime.GOOS, runtime.GOARCH, err)
	case !isOurs:
		e.problem(remedy, "the kernelspec starts %s, which is not lanebook", binary)
	case theirs != version:
		e.problem("to have this one, "+remedy, "the kernelspec starts lanebook %s at %s, and this is %s", theirs, binary, version)
	default:
		e.ok("the kernelspec starts lanebook %s at %s", theirs, binary)
	}
}

func (e *examination) checkECharts(dir string) {
	remedy := "run " + reinstall(dir)
	if js, _ := bundledECharts(); js == nil {
		remedy += " --echarts FILE, with the echarts.min.js of a release archive; or run ./install.sh in a clone"
	}
	switch err := (jupyter.Installation{Kernelspec: dir}).CheckECharts(); {
	case errors.Is(err, fs.ErrNotExist):
		e.problem(remedy, "charts are still, since ECharts is missing from %s", dir)
	case errors.Is(err, fs.ErrPermission):
		e.problem(makeReadable(dir), "charts are still, since you may not read ECharts in %s", dir)
	case err != nil:
		e.problem(remedy, "charts may be still, since ECharts is damaged: %v", err)
	default:
		e.ok("ECharts is beside it, for live charts")
	}
}

// reinstall returns the command that installs this binary with its kernelspec in dir.
func reinstall(dir string) string {
	command, data := self()+" install", dataDir(dir)
	if in, err := jupyter.NewInstallation(""); err == nil && (in.Kernelspec == dir || sameFile(in.Kernelspec, dir)) {
		return command
	}
	if in, err := jupyter.NewInstallation(filepath.Dir(filepath.Dir(data))); err == nil && in.Kernelspec == dir {
		return command + " --prefix " + quote(filepath.Dir(filepath.Dir(data)))
	}
	return "JUPYTER_DATA_DIR=" + quote(data) + " " + command
}

// self returns a word that starts this binary from a shell.
func self() string {
	path, err := os.Executable()
	if found, _ := lookPath("lanebook"); err != nil || sameFile(found, path) {
		return "lanebook"
	}
	return quote(path)
}

// quote makes one word of a path, for the platform's shell.
func quote(path string) string {
	switch {
	case !strings.ContainsAny(path, " \t\n!\"#$&'()*;<>?[]^`{|}") && (runtime.GOOS == "windows" || !strings.Contains(path, `\`)):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
