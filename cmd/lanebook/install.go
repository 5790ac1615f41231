package main

// This file installs the running binary, and finds a copy of ECharts to go with it: the one that the user names,
// or the one beside the binary in a release archive, or one that was installed before.

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lanebook/internal/textfile"
	release "lanebook/internal/version"
	"lanebook/jupyter"
)

func (c console) install(args []string) error {
	flags := newFlags("install")
	prefix := flags.String("prefix", "", "")
	echartsPath := flags.String("echarts", "", "")
	uninstall := flags.Bool("uninstall", false, "")
	if _, err := parse(flags, args, ""); err != nil {
		return err
	}
	in, err := jupyter.NewInstallation(*prefix)
	if err != nil {
		return err
	}
	if *uninstall {
		return c.uninstall(in)
	}

	echarts, err := chooseECharts(*echartsPath, in)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	if err := in.Install(binary, echarts); err != nil {
		return err
	}
	fmt.Fprintf(c.stdout, "Installed lanebook %s.\n  binary      %s\n  kernelspec  %s\n",
		version, in.Binary, in.Kernelspec)
	if in.ECharts() == nil {
		fmt.Fprintln(c.stdout,
			"Charts will be still pictures. For live ones, install from a release archive, or with --echarts FILE.")
	}
	fmt.Fprintf(c.stdout, "If Jupyter does not list the kernel, run: %s doctor\n", quote(in.Binary))
	return nil
}

func (c console) uninstall(in jupyter.Installation) error {
	found, err := in.Uninstall()
	switch {
	case err != nil:
		return err
	case found:
		fmt.Fprintf(c.stdout, "Removed %s and %s.\n", in.Binary, in.Kernelspec)
	default:
		fmt.Fprintf(c.stdout, "Nothing is installed in %s.\n", in.Kernelspec)
	}
	return nil
}

// chooseECharts returns the library to install, or nil if there is none or the one that is there should stay.
func chooseECharts(path string, in jupyter.Installation) ([]byte, error) {
	if path != "" {
		return readECharts(path)
	}
	js, err := bundledECharts()
	if js == nil && err == nil && in.ECharts() == nil {
		js = intactECharts()
	}
	return js, err
}

// readECharts catches the likely mix-ups: the package's archive, or a download's error page.
func readECharts(path string) ([]byte, error) {
	js, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	js, err = textfile.Decode(js)
	text := strings.TrimSpace(string(js))
	if err != nil || strings.HasPrefix(text, "<") || !strings.Contains(text, "_echarts_instance_") {
		return nil, fmt.Errorf("%s is not ECharts: give dist/echarts.min.js from the npm package echarts", path)
	}
	return js, nil
}

// bundledECharts returns the library that lies beside the binary in a release archive, or nil if there is none.
func bundledECharts() ([]byte, error) {
	path := filepath.Join(ownFolder(), "echarts.min.js")
	js, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case fmt.Sprintf("%x", sha256.Sum256(js)) != release.EChartsSHA256:
		const remedy = "unpack the archive again, or name a file with --echarts"
		return nil, fmt.Errorf("%s is not the ECharts that was released: %s", path, remedy)
	}
	return js, nil
}

// ownFolder returns the folder of this binary, through any links to it.
func ownFolder() string {
	path, _ := os.Executable()
	path, _ = filepath.EvalSymlinks(path)
	return filepath.Dir(path)
}

// installations returns the places that may go with this binary: under the prefix that it lies in, and the user's own.
func installations() (all []jupyter.Installation) {
	for _, prefix := range []string{filepath.Dir(ownFolder()), ""} {
		if in, err := jupyter.NewInstallation(prefix); err == nil {
			all = append(all, in)
		}
	}
	return all
}

// intactECharts returns the library that was installed with this binary, or else the user's, or nil.
func intactECharts() []byte {
	for _, in := range installations() {
		if in.CheckECharts() == nil {
			return in.ECharts()
		}
	}
	return nil
}

// installedECharts returns the library for an exported page, or nil.
func installedECharts() []byte {
	if js, _ := bundledECharts(); js != nil {
		return js
	}
	return intactECharts()
}
