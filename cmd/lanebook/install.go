package main

import (
	"bytes"
	"fmt"
	"os"

	"lanebook/internal/textfile"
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

	var echarts []byte
	if *echartsPath != "" {
		if echarts, err = readECharts(*echartsPath); err != nil {
			return err
		}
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
	fmt.Fprintf(c.stdout, "Installed lanebook %s.\n  binary      %s\n  kernelspec  %s\n", version, in.Binary, in.Kernelspec)
	if in.ECharts() == nil {
		fmt.Fprintln(c.stdout, "Charts will be still pictures. For live ones, install again with npm on the PATH, or with --echarts FILE.")
	}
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

// readECharts catches the likely mix-ups: the package's archive, or a download's error page.
func readECharts(path string) ([]byte, error) {
	js, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	js, err = textfile.Decode(js)
	if err != nil || bytes.HasPrefix(bytes.TrimSpace(js), []byte("<")) || !bytes.Contains(js, []byte("_echarts_instance_")) {
		return nil, fmt.Errorf("%s is not ECharts: give dist/echarts.min.js from the npm package echarts", path)
	}
	return js, nil
}
