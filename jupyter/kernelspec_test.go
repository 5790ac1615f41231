package jupyter

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// tree lists all that is under dir.
func tree(t *testing.T, dir string) string {
	t.Helper()
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(paths[1:], " ")
}

func TestInstallAndUninstall(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("p é/bin", 0o777); err != nil {
		t.Fatal(err)
	}
	in, err := NewInstallation("p é")
	if err != nil {
		t.Fatal(err)
	}
	for _, echarts := range []string{"library", ""} {
		if err := in.Install([]byte("binary"), []byte(echarts)); err != nil {
			t.Fatal(err)
		}
		if got := string(in.ECharts()); got != "library" {
			t.Errorf("ECharts is %q", got)
		}
	}
	var spec kernelspec
	data, _ := os.ReadFile("p é/share/jupyter/kernels/lanebook/kernel.json")
	binary, _ := filepath.Abs("p é/bin/lanebook")
	if err := json.Unmarshal(data, &spec); err != nil || !slices.Equal(spec.Argv, []string{binary, "kernel", "{connection_file}"}) {
		t.Errorf("got %s, %v", data, err)
	}

	write(t, "p é/share/other", "")
	for _, want := range []bool{true, false} {
		if found, err := in.Uninstall(); found != want || err != nil {
			t.Errorf("Uninstall() = %t, %v; want %t", found, err, want)
		}
	}
	if got, want := tree(t, "p é"), "bin share share/other"; got != want {
		t.Errorf("left %q, want %q", got, want)
	}
}

func TestFailedInstallLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "bin"), "a file")
	in, _ := NewInstallation(dir)
	if err := in.Install([]byte("binary"), nil); err == nil || tree(t, dir) != "bin" {
		t.Errorf("got %v, and left %q", err, tree(t, dir))
	}
}
