package e2e

import (
	"debug/buildinfo"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestArchiveHoldsWhatUsersNeed(t *testing.T) {
	u := newUser(t)
	for _, name := range []string{"README.md", "docs/guides/install.md", "docs/transpose.png", "notebooks/tour.ipynb", "notebooks/writeups/matmul.ipynb"} {
		if u.read(filepath.Join(u.release, name)) != u.read(filepath.Join(u.root, name)) {
			t.Errorf("the archive has another %s", name)
		}
	}
	info, err := buildinfo.ReadFile(u.binary())
	u.must(err)
	notices, wanted := u.read(filepath.Join(u.release, "THIRD-PARTY-NOTICES.txt")), []string{
		"Go: its runtime", "Apache ECharts", "Mike Bostock", "zrender", "SIL OPEN FONT LICENSE", "Bigelow & Holmes", "The FreeType Project LICENSE",
	}
	for _, module := range info.Deps {
		wanted = append(wanted, "\n"+module.Path+" "+module.Version+": ")
	}
	for _, want := range wanted {
		if !strings.Contains(notices, want) {
			t.Errorf("no notice has %q", want)
		}
	}
	// The clone lay beside the downloads.
	if built := filepath.Dir(filepath.Dir(u.release)); strings.Contains(u.read(u.binary())+notices, built) {
		t.Errorf("the archive tells that it was built in %s", built)
	}
}

func TestInstallFromTheArchive(t *testing.T) {
	u := newUser(t)
	u.setenv("HOME", u.path("home"))
	u.setenv("JUPYTER_DATA_DIR", u.path("home/data"))
	u.setenv("PATH", "")
	unpacked := u.t.TempDir()
	u.must(os.Link(filepath.Join(u.release, "lanebook"), filepath.Join(unpacked, "lanebook")))
	u.must(os.Symlink(filepath.Join(unpacked, "lanebook"), u.path("link")))

	echarts := u.read(u.echarts())
	u.write(filepath.Join(unpacked, "echarts.min.js"), echarts[:len(echarts)/2])
	u.run("./link", "install").refused("unpack the archive again")
	u.wantFiles(".", "link")

	u.write(filepath.Join(unpacked, "echarts.min.js"), echarts)
	u.write("n.ipynb", notebook("sim.NewQueue(sim.H100()).ParallelFor(sim.Range{64}, func(sim.Item) {})"))
	u.run("./link", "run", "n.ipynb", "-o", "n.html").want(0)
	if page := u.read("n.html"); len(page) < len(echarts) {
		t.Errorf("before it is installed, the binary exports no ECharts: the page has %d bytes", len(page))
	}
	u.run("./link", "install").want(0, "Installed")
	u.must(os.RemoveAll(unpacked))
	if u.read("home/data/kernels/lanebook/echarts.min.js") != echarts {
		t.Error("another ECharts was installed")
	}
	u.run(u.path("home/.local/bin/lanebook"), "install", "--uninstall").want(0, "Removed")
	if _, err := fs.Stat(os.DirFS(u.dir), "home"); err == nil {
		t.Error("something is left in the home")
	}
}
