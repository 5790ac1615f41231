package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (u *user) installer() string { return filepath.Join(u.root, "install.sh") }

func (u *user) install(args ...string) result {
	u.t.Helper()
	return u.run(u.installer(), args...)
}

// echarts returns a copy of the library, for tests that need not fetch it.
func (u *user) echarts() string {
	return filepath.Join(u.prefix, "share/jupyter/kernels/lanebook/echarts.min.js")
}

// without takes programs off the user's PATH. A name may be a pattern.
// It returns the one folder that is left on it, to which a test may add.
func (u *user) without(names ...string) (bin string) {
	u.t.Helper()
	bin = u.t.TempDir()
	for _, dir := range filepath.SplitList(u.getenv("PATH")) {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if !slices.ContainsFunc(names, func(name string) bool { ok, _ := filepath.Match(name, e.Name()); return ok }) {
				_ = os.Symlink(filepath.Join(dir, e.Name()), filepath.Join(bin, e.Name())) // the first of a name wins
			}
		}
	}
	u.setenv("PATH", bin)
	u.setenv("MAMBA_EXE", "")
	u.setenv("CONDA_EXE", "")
	return bin
}

// wantFiles checks all that is in a folder. Only folders that are empty are listed.
func (u *user) wantFiles(dir string, want ...string) {
	u.t.Helper()
	var got []string
	u.must(fs.WalkDir(os.DirFS(u.path(dir)), ".", func(path string, _ fs.DirEntry, err error) error {
		if n := len(got); n > 0 && got[n-1] == filepath.Dir(path) {
			got = got[:n-1]
		}
		if path != "." {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		u.t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

// newHome gives the user an empty home, while Go keeps its caches and settings.
func (u *user) newHome() {
	u.t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOENV", "GOPATH"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	u.must(err)
	for i, value := range strings.Split(strings.TrimSpace(string(values)), "\n") {
		u.setenv(names[i], value)
	}
	u.must(os.Mkdir(u.path("home"), 0o777))
	u.setenv("HOME", u.path("home"))
	u.setenv("XDG_CONFIG_HOME", u.t.TempDir()) // where Go counts its own use
	for _, name := range []string{"JUPYTER_PATH", "JUPYTER_DATA_DIR", "XDG_DATA_HOME"} {
		u.setenv(name, "")
	}
}

func TestInstallForTheUser(t *testing.T) {
	u := newUser(t)
	u.newHome()
	u.install("--echarts", u.echarts()).want(0, "Installed")
	spec := strings.TrimSpace(u.run(u.python, "-c", `from jupyter_client.kernelspec import get_kernel_spec as g; print(g("lanebook").argv[0])`).want(0).stdout)
	if spec != u.path("home/.local/bin/lanebook") {
		t.Errorf("Jupyter would start %q", spec)
	}
	u.run(spec, "--version").want(0)

	u.without("go")
	u.install("--uninstall").want(0, "Removed")
	u.wantFiles("home")
	u.install("--uninstall").want(0, "Nothing is installed")
}

func TestInstallUnderAPrefixWithoutECharts(t *testing.T) {
	u := newUser(t)
	u.newHome()
	u.without("npm", "*mamba", "conda")
	u.write("my tools/bin/other", "")
	u.must(os.Symlink(u.installer(), u.path("link")))
	u.run("./link", "--prefix=my tools").want(0, "Charts will be still")
	const spec = "share/jupyter/kernels/lanebook/"
	u.wantFiles("my tools", "bin/lanebook", "bin/other", spec+"installed.json", spec+"kernel.json", spec+"logo-svg.svg")
	u.wantFiles("home")
	u.install("--uninstall", "--prefix", "my tools").want(0)
	u.wantFiles("my tools", "bin/other")
}

func TestEChartsWithTheWrongHashIsLeftOut(t *testing.T) {
	u := newUser(t)
	u.write("package/dist/echarts.min.js", u.read(u.echarts())+"changed()")
	u.write(filepath.Join(u.without("npm"), "npm"), "#!/bin/sh\nfor last; do :; done\n"+`tar -czf "echarts-${last#*@}.tgz" -C "$FILES" package`)
	u.setenv("FILES", u.dir)
	if r := u.install("--prefix", "p").want(0, "Charts will be still"); !strings.Contains(r.stderr, "wrong SHA-256") {
		t.Errorf("said %q", r.stderr)
	}
}

func TestInstallerNamesWhatIsMissing(t *testing.T) {
	u := newUser(t)
	u.newHome()
	u.install("--labs").refused("unknown option --labs")
	u.install("--prefix").refused("--prefix needs a path")
	u.install("--prefix", "").refused("--prefix needs a path")
	u.install("--lab", "--uninstall").refused("--uninstall goes with")
	u.install("--echarts", "absent.js").refused("no file")

	u.without("jupyter*", "*mamba", "conda", "python3")
	u.install("--lab").refused("--lab needs JupyterLab: install")
	bin := u.without("go")
	u.install().refused("install Go 1.")
	u.write(filepath.Join(bin, "go"), "#!/bin/sh\necho 'go: go.mod requires a newer go' >&2; exit 1")
	u.install().refused("or later")
	u.wantFiles(".", "home")
}

// wantTour checks that ./install.sh --lab opens the tour, with the kernel and its charts at hand.
func (u *user) wantTour(options ...string) {
	u.t.Helper()
	u.setenv("JUPYTER_PATH", "")
	lab := u.startLab(u.installer(), append(options, "--prefix", "my tools", "--lab", "--")...)
	if !strings.HasSuffix(lab.opened.Path, "/lab/tree/tour.ipynb") {
		u.t.Errorf("opened %s", lab.opened)
	}
	for path, want := range map[string]string{
		"api/contents/tour.ipynb?content=0":   `"notebook"`,
		"api/kernelspecs/lanebook":            "my tools/bin/lanebook",
		"kernelspecs/lanebook/echarts.min.js": "_echarts_instance_",
	} {
		if got := lab.get(path); !strings.Contains(got, want) {
			u.t.Errorf("%s: no %s in %.300s", path, want, got)
		}
	}
	lab.stop()
}

// uninstallLab checks whether a private JupyterLab was made, and that nothing stays after --uninstall.
func (u *user) uninstallLab(private bool) {
	u.t.Helper()
	if _, err := os.Stat(u.path("my tools/share/jupyter/lanebook-lab")); (err == nil) != private {
		u.t.Errorf("want a private JupyterLab: %t; got %v", private, cmp.Or(err, fs.ErrExist))
	}
	u.install("--prefix", "my tools", "--uninstall").want(0)
	u.wantFiles(".")
}

func TestLabUsesTheUsersJupyter(t *testing.T) {
	u := newUser(t)
	u.wantTour()
	u.uninstallLab(false)
}

// The newcomer has only Go and a conda, from which both JupyterLab and npm really come.
func TestLabMakesAJupyterWithConda(t *testing.T) {
	u := newUser(t)
	u.without("jupyter*", "python*", "npm", "node")
	u.wantTour()
	u.uninstallLab(true)
	if list, _ := os.ReadFile(filepath.Join(u.getenv("HOME"), ".conda/environments.txt")); strings.Contains(string(list), u.dir) {
		t.Error("conda still lists the private JupyterLab")
	}
}

// The tests cannot count on a Python package index, so this python3 is a mock:
// its pip installs nothing, but lets the real JupyterLab be found.
func TestLabMakesAJupyterWithPip(t *testing.T) {
	u := newUser(t)
	u.write(filepath.Join(u.without("jupyter*", "python*", "*mamba", "conda"), "python3"), `#!/bin/sh
case "$1 $2" in
"-c import venv"*) ;;
"-m venv") mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
"-m pip") echo "$*" >"$0.pip" ;;
*) grep -q 'install.*jupyterlab.*ipywidgets' "$0.pip" && exec "$PYTHON" "$@" ;;
esac`)
	u.setenv("PYTHON", u.python)
	u.wantTour("--echarts", u.echarts())
	u.uninstallLab(true)
}
