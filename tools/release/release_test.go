package main

// The whole command runs in package e2e, for the host. These tests are of its parts, for every platform.

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"lanebook/internal/version"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pack(t *testing.T, p platform, files ...file) (string, []byte) {
	t.Helper()
	name, data, err := p.archive(files)
	if err != nil {
		t.Fatal(err)
	}
	return name, data
}

func TestArchives(t *testing.T) {
	program, page := file{"lanebook", []byte("binary"), true}, file{"docs/café.md", []byte("text"), false}
	for target := range strings.FieldsSeq(allTargets) {
		goos, goarch, _ := strings.Cut(target, "/")
		p := platform{goos, goarch}
		name, data := pack(t, p, program, page)
		if _, again := pack(t, p, page, program); !bytes.Equal(data, again) {
			t.Errorf("%s depends on the order of its files", name)
		}
		var text []byte
		if want := p.folder() + ".zip"; name == want {
			z := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
			text = must(fs.ReadFile(z, p.folder()+"/docs/café.md"))
			if info := must(fs.Stat(z, p.folder()+"/lanebook")); info.Mode() != 0o755 || !info.ModTime().Equal(modified()) {
				t.Errorf("%s holds %s", name, fs.FormatFileInfo(info))
			}
		} else {
			text = must(readTar(data))[p.folder()+"/docs/café.md"]
		}
		if string(text) != "text" || strings.HasSuffix(name, ".zip") != (goos == "windows") {
			t.Errorf("%s holds %q", name, text)
		}
	}
}

func TestDocumentsLeaveOutHiddenFiles(t *testing.T) {
	root := fstest.MapFS{}
	for name := range strings.FieldsSeq("README.md go.mod docs/a.md docs/.a.md.swp notebooks/b/c.ipynb notebooks/.ipynb_checkpoints/d.ipynb notebooks/b/__pycache__/e.pyc") {
		root[name] = &fstest.MapFile{}
	}
	var names []string
	for _, f := range must(documents(root)) {
		names = append(names, f.name)
	}
	if !slices.Equal(names, []string{"README.md", "docs/a.md", "notebooks/b/c.ipynb"}) {
		t.Errorf("got %q", names)
	}
}

func TestModuleWithoutALicenceIsRefused(t *testing.T) {
	if _, err := moduleNotices("m v1", fstest.MapFS{"NOTICE": {}}); err == nil || !strings.Contains(err.Error(), "m v1 has no LICENSE") {
		t.Errorf("got %v", err)
	}
}

func TestNoticesAreUTF8(t *testing.T) {
	if text := string(noticeFile([]notice{{"old", []byte("\xa9 1")}, {"new", []byte("© 2")}}).data); !strings.Contains(text, "\n© 1") || !strings.Contains(text, "\n© 2") {
		t.Errorf("got %q", text)
	}
}

func TestChangedEChartsIsRefused(t *testing.T) {
	dir := t.TempDir()
	var b bytes.Buffer
	if err := writeTar(&b, []file{{name: "package/dist/echarts.min.js", data: []byte("changed()")}}); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{"npm": []byte("#!/bin/sh\n"), "echarts-" + version.ECharts + ".tgz": b.Bytes()} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	if _, _, err := fetchECharts(dir); err == nil || !strings.Contains(err.Error(), "wrong SHA-256") {
		t.Errorf("got %v", err)
	}
}

func TestWrongCalls(t *testing.T) {
	for target, want := range map[string]string{"plan9/arm": "unknown target", "linux/arm64": "at the root"} {
		if err := release(t.TempDir(), []string{target}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestInstallerPinsTheSameECharts(t *testing.T) {
	if want := "echarts_version=" + version.ECharts + "\necharts_sha256=" + version.EChartsSHA256; !bytes.Contains(must(os.ReadFile("../../install.sh")), []byte(want)) {
		t.Errorf("install.sh lacks\n%s", want)
	}
}
