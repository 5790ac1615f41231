package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"lanebook/jupyter"
)

// This file writes the commands that the doctor offers as remedies, so that they can be pasted into a shell.

// reinstall returns the command that installs this binary with its kernelspec in dir.
func reinstall(dir string) string {
	command, data := self()+" install", dataDir(dir)
	if in, err := jupyter.NewInstallation(""); err == nil && (in.Kernelspec == dir || sameFile(in.Kernelspec, dir)) {
		return command
	}
	prefix := filepath.Dir(filepath.Dir(data))
	if in, err := jupyter.NewInstallation(prefix); err == nil && in.Kernelspec == dir {
		return command + " --prefix " + quote(prefix)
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
	special := " \t\n!\"#$&'()*;<>?[]^`{|}"
	if runtime.GOOS != "windows" {
		special += `\`
	}
	switch {
	case !strings.ContainsAny(path, special):
		return path
	case runtime.GOOS == "windows":
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func makeReadable(path string) string { return "as its owner, run chmod -R a+rX " + quote(path) }
