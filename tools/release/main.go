// Release builds the archives that are published, and their checksums.
//
//	go run ./tools/release [-o dist] [OS/ARCH...]
//
// It runs at the root of the module, and needs npm for ECharts. The same source and
// the same version of Go give the same bytes, wherever and whenever they are built.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"lanebook/internal/atomicfile"
	"lanebook/internal/version"
)

const allTargets = "darwin/amd64 darwin/arm64 linux/amd64 linux/arm64 windows/amd64 windows/arm64"

func main() {
	out := flag.String("o", "dist", "the `folder` for the archives")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: go run ./tools/release [-o FOLDER] [TARGET...]\n\n",
			"The targets are ", allTargets, "; by default all.\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := release(*out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(2)
	}
}

func release(out string, targets []string) error {
	all := strings.Fields(allTargets)
	for _, target := range targets {
		if !slices.Contains(all, target) {
			return fmt.Errorf("unknown target %q: the targets are %s", target, allTargets)
		}
	}
	if len(targets) > 0 {
		all = slices.DeleteFunc(all, func(target string) bool { return !slices.Contains(targets, target) })
	}
	if _, err := os.Stat("cmd/lanebook"); err != nil {
		return errors.New("run this at the root of lanebook's source")
	}
	temp, err := os.MkdirTemp("", "lanebook-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	common, err := documents(os.DirFS("."))
	if err != nil {
		return err
	}
	echarts, echartsNotices, err := fetchECharts(temp)
	if err != nil {
		return err
	}
	common = append(common, file{name: "echarts.min.js", data: echarts})
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}

	var sums []byte
	for _, target := range all {
		goos, goarch, _ := strings.Cut(target, "/")
		p := platform{goos, goarch}
		binary, err := p.build(temp)
		if err != nil {
			return err
		}
		notices, err := p.notices()
		if err != nil {
			return err
		}
		notices = append(notices, echartsNotices...)
		name, data, err := p.archive(append(common, binary, noticeFile(notices)))
		if err != nil {
			return err
		}
		path := filepath.Join(out, name)
		if err := atomicfile.Write(path, data, 0o666); err != nil {
			return err
		}
		fmt.Printf("%s  %.1f MB\n", path, float64(len(data))/1e6)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return atomicfile.Write(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

// documents returns what users read, without the hidden files and caches that tools leave among it.
func documents(root fs.FS) (files []file, err error) {
	for _, top := range []string{"README.md", "docs", "notebooks"} {
		err = errors.Join(err, fs.WalkDir(root, top, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			hidden := strings.HasPrefix(d.Name(), ".") || d.Name() == "__pycache__"
			if hidden && d.IsDir() {
				return fs.SkipDir
			}
			if hidden || d.IsDir() {
				return nil
			}
			data, err := fs.ReadFile(root, path)
			files = append(files, file{name: path, data: data, executable: bytes.HasPrefix(data, []byte("#!"))})
			return err
		}))
	}
	return files, err
}

// A platform is what one archive is for.
type platform struct{ os, arch string }

func (p platform) folder() string { return "lanebook-" + version.Lanebook + "-" + p.os + "-" + p.arch }

// goTool runs the go command, with those settings of the user's overridden that would change the binary.
func (p platform) goTool(args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0", "GOFLAGS=-trimpath",
		"GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off", "GOEXPERIMENT=")
	return output(cmd)
}

func (p platform) build(temp string) (binary file, err error) {
	binary = file{name: "lanebook", executable: true}
	if p.os == "windows" {
		binary.name += ".exe"
	}
	path := filepath.Join(temp, p.folder())
	if _, err := p.goTool("build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/lanebook"); err != nil {
		return binary, err
	}
	binary.data, err = os.ReadFile(path)
	return binary, err
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		message := fmt.Sprintf("%s: %v\n%s", strings.Join(cmd.Args, " "), err, &stderr)
		return nil, errors.New(strings.TrimSpace(message))
	}
	return out, nil
}
