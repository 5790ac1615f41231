package main

// This file installs the Python package by which papermill gives parameters to a notebook. It finds the Python that
// runs papermill, and writes the package's files into its site folder as pip would, so that no network is needed.

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"lanebook/internal/atomicfile"
)

//go:embed papermill/lanebook_papermill.py
var translator string

// The package has a version of its own, so that a new lanebook replaces it in place.
const (
	translatorFile = "lanebook_papermill.py"
	translatorInfo = "lanebook_papermill-1.dist-info"
)

// findSite prints the folder in which to install, if this Python has papermill.
const findSite = `import importlib.util, os, site, sys, sysconfig
if not importlib.util.find_spec("papermill"): sys.exit(1)
folder = sysconfig.get_path("purelib")
if site.ENABLE_USER_SITE and not os.access(folder, os.W_OK): folder = site.getusersitepackages()
sys.stdout.buffer.write(os.fsencode(folder))`

func (c console) setupPapermill(args []string) error {
	flags := newFlags("setup-papermill")
	python := flags.String("python", "", "")
	uninstall := flags.Bool("uninstall", false, "")
	if _, err := parse(flags, args, ""); err != nil {
		return err
	}
	site, err := papermillSite(*python)
	if err != nil {
		return err
	}
	if *uninstall {
		return c.removeTranslator(site)
	}

	const metadata = `Metadata-Version: 2.1
Name: lanebook-papermill
Version: 1
Summary: Parameters for lanebook's notebooks
`
	files := []struct{ name, text string }{
		{translatorFile, translator},
		{translatorInfo + "/METADATA", metadata},
		{translatorInfo + "/RECORD", ""}, // lists all four, for pip uninstall
		{translatorInfo + "/entry_points.txt", "[papermill.engine]\nlanebook = lanebook_papermill:Engine\n"},
	}
	for _, f := range files {
		files[2].text += f.name + ",,\n"
	}
	if err := os.MkdirAll(filepath.Join(site, translatorInfo), 0o777); err != nil {
		return err
	}
	for _, f := range files { // papermill sees the package once the last is there
		if err := atomicfile.Write(filepath.Join(site, f.name), []byte(f.text), 0o666); err != nil {
			return err
		}
	}
	fmt.Fprintf(c.stdout, "Installed lanebook-papermill in %s\n", site)
	return nil
}

func (c console) removeTranslator(site string) error {
	if err := os.RemoveAll(filepath.Join(site, translatorInfo)); err != nil {
		return err
	}
	err := os.Remove(filepath.Join(site, translatorFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(c.stdout, "There is no lanebook-papermill in %s\n", site)
	case err != nil:
		return err
	default:
		fmt.Fprintf(c.stdout, "Removed lanebook-papermill from %s\n", site)
	}
	return nil
}

// papermillSite returns the folder of packages of the given Python, or else of the one that runs papermill.
func papermillSite(python string) (string, error) {
	candidates := []string{python}
	if python == "" {
		candidates = append(pythons("papermill"), "python3", "python")
	} else if _, err := exec.LookPath(python); err != nil {
		return "", err
	}
	for _, program := range candidates {
		site, err := exec.Command(program, "-c", findSite).Output()
		if err == nil && len(site) > 0 {
			return string(site), nil
		}
	}
	return "", fmt.Errorf("%s has no papermill: install that first, or name its Python with --python",
		cmp.Or(python, "the Python on the PATH"))
}

// pythons returns the programs that may run a command that is written in Python, the likeliest first.
func pythons(command string) (all []string) {
	script, err := exec.LookPath(command)
	if err != nil {
		return nil
	}
	text, _ := os.ReadFile(script) // without it there are the other candidates
	line, _, _ := strings.Cut(string(text), "\n")
	if rest, ok := strings.CutPrefix(line, "#!"); ok && strings.Contains(filepath.Base(rest), "python") {
		program, _, _ := strings.Cut(strings.TrimSpace(rest), " -")
		all = append(all, program)
	}
	if resolved, err := filepath.EvalSymlinks(script); err == nil {
		// The second is conda's, on Windows.
		all = append(all, filepath.Join(resolved, "../python"), filepath.Join(resolved, "../../python"))
	}
	return all
}
