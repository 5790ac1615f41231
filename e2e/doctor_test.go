package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const ownSpec = "p é/share/jupyter/kernels/lanebook/"

// A patient has an installation of their own to break, which Jupyter finds.
type patient struct{ *user }

func newPatient(t *testing.T) patient {
	t.Helper()
	p := patient{newUser(t)}
	p.setenv("HOME", p.path("home"))
	p.setenv("JUPYTER_DATA_DIR", p.path("home/data"))
	p.setenv("JUPYTER_PATH", p.path("p é/share/jupyter"))
	p.run(p.unpacked(), "install", "--prefix", "p é").want(0)
	return p
}

func (p patient) unpacked() string  { return filepath.Join(p.release, "lanebook") }
func (p patient) installed() string { return p.path("p é/bin/lanebook") }

// finds checks that the doctor reports one problem, with the given cause, and returns its remedy.
func (p patient) finds(cause, binary string, args ...string) (remedy string) {
	p.t.Helper()
	r := p.run(binary, append([]string{"doctor"}, args...)...)
	found := regexp.MustCompile(`PROBLEM  (.*)\n +remedy: (.+)`).FindAllStringSubmatch(r.stdout, -1)
	if r.status != 1 || len(found) != 1 || !strings.Contains(found[0][1], cause) {
		p.t.Fatalf("want the one problem %q; got status %d\n%s%s", cause, r.status, r.stdout, r.stderr)
	}
	return found[0][2]
}

// follow runs the command that comes after some words of a remedy.
func (p patient) follow(remedy, after string) {
	p.t.Helper()
	_, command, ok := strings.Cut(remedy, after)
	if !ok {
		p.t.Fatalf("no %q in the remedy %q", after, remedy)
	}
	p.run("/bin/sh", "-ec", command).want(0)
}

func (p patient) isWell(binary string, args ...string) {
	p.t.Helper()
	if r := p.run(binary, append([]string{"doctor"}, args...)...).want(0, "No problem found"); strings.Contains(r.stdout, "unknown") {
		p.t.Errorf("said\n%s", r.stdout)
	}
}

// Each cause is made, found and cured by its remedy, which the next finding shows: that must be the only one.
func TestDoctorOnADamagedInstallation(t *testing.T) {
	p := newPatient(t)
	replace := func(path, text string) func() {
		return func() {
			p.must(os.Remove(p.path(path)))
			if text != "" {
				p.write(path, text)
			}
		}
	}
	for _, c := range []struct {
		cause  string
		damage func()
	}{
		{"ECharts is missing", replace(ownSpec+"echarts.min.js", "")},
		{"which is missing", replace(p.installed(), "")},
		{"has changed since it was installed", replace(ownSpec+"echarts.min.js", p.read(p.echarts())[:500_000])},
		{"starts lanebook 0.0.1 at", replace(p.installed(), "#!/bin/sh\necho lanebook 0.0.1")},
		{"kernel.json is damaged", replace(ownSpec+"kernel.json", `{"argv": [`)},
		{"which is not lanebook", replace(p.installed(), "#!/bin/sh\necho hello")},
		{"does not run on this machine", replace(p.installed(), "MZ for another system")},
	} {
		c.damage()
		p.follow(p.finds(c.cause, p.unpacked()), "run ")
	}
	p.must(os.Chmod(p.installed(), 0o644))
	remedy, _, _ := strings.Cut(p.finds("is not executable", p.unpacked()), ";")
	p.follow(remedy, "run ")
	p.isWell(p.installed())

	p.must(os.Chmod(p.installed(), 0o644))
	p.run(p.unpacked(), "install", "--prefix", "p é").want(0) // mends that too
	p.run(p.installed(), "--version").want(0)
}

func TestDoctorOnJupytersPath(t *testing.T) {
	p := newPatient(t)
	p.setenv("JUPYTER_PATH", "")
	p.finds("is not installed", p.unpacked())
	remedy := p.finds("is not on Jupyter's path", p.installed())
	if !strings.Contains(remedy, "JUPYTER_PATH='"+p.path("p é/share/jupyter")+"'") {
		t.Errorf("the remedy is %q", remedy)
	}
	p.follow(remedy, "or run ")
	p.isWell(p.path("home/.local/bin/lanebook")) // with its ECharts

	p.setenv("JUPYTER_PATH", p.path("home/data")+":"+p.path("p é/share/jupyter"))
	if remedy := p.finds("is shadowed by "+p.path("home/data/kernels/lanebook"), p.installed()); !strings.Contains(remedy, "remove the folder "+p.path("home/data")) {
		t.Errorf("the remedy is %q", remedy)
	}
	p.must(os.RemoveAll(p.path("home")))
	p.write(filepath.Join(p.getenv("JUPYTER_CONFIG_DIR"), "jupyter_config.json"), `{"KernelSpecManager": {"allowed_kernelspecs": ["python3"]}}`)
	p.finds("configuration leaves out", p.installed())
}

func TestDoctorWithoutJupyter(t *testing.T) {
	p := newPatient(t)
	real := filepath.Join(filepath.Dir(p.python), "jupyter")
	p.setenv("PATH", p.path("bin"))
	p.finds("no jupyter on the PATH", p.installed())
	p.finds("no program absent", p.installed(), "--jupyter", "absent")
	p.write("bin/jupyter", "#!/bin/sh\necho Traceback >&2; echo 'No module named jupyter_core' >&2; exit 1")
	p.finds("does not work: No module named jupyter_core", p.installed())
	p.write("bin/jupyter", "#!/bin/sh\n[ $1 = --paths ] && exec '"+real+"' \"$@\"\necho 'command not found' >&2; exit 1")
	p.finds("cannot list its kernels", p.installed())

	p.must(os.Remove(p.path("bin/jupyter")))
	p.must(os.Symlink(filepath.Dir(filepath.Dir(real)), p.path("p é/share/jupyter/lanebook-lab")))
	p.setenv("JUPYTER_PATH", "") // install.sh --lab sets it for the JupyterLab that it made
	p.isWell(p.installed())
}

// Root may read anything, so the doctor runs as nobody, who may have no access to the real Jupyter. This one is a mock.
func TestDoctorOnClosedFiles(t *testing.T) {
	u := newUser(t)
	dir, err := os.MkdirTemp("", "lanebook-shared")
	u.must(err)
	defer os.RemoveAll(dir)
	u.dir = dir
	u.run(filepath.Join(u.release, "lanebook"), "install", "--prefix", "p é").want(0)
	u.write("jupyter", "#!/bin/sh\necho '"+`{"data": ["`+u.path("p é/share/jupyter")+`"], "kernelspecs": {"lanebook": {}}}'`)
	u.run("chmod", "-R", "a+rX", ".").want(0)
	u.setenv("HOME", dir)
	u.setenv("JUPYTER_DATA_DIR", "")
	for path, want := range map[string]string{
		ownSpec + "echarts.min.js": "may not read ECharts",
		ownSpec + "kernel.json":    "may not read the kernelspec",
		ownSpec:                    "may not read the kernelspec",
		"p é/share":                "chmod -R a+rX '" + u.path("p é/share") + "'",
	} {
		u.must(os.Chmod(u.path(path), 0))
		cmd := u.command(t.Context(), u.path("p é/bin/lanebook"), "doctor", "--jupyter", "./jupyter")
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), want) {
			t.Errorf("with %s closed: want %q; got %v\n%s", path, want, err, out)
		}
		u.must(os.Chmod(u.path(path), 0o755))
	}
}

func TestDoctorOnANotebook(t *testing.T) {
	p := newPatient(t)
	p.write("my tour.ipynb", p.read(filepath.Join(p.release, "notebooks/tour.ipynb")))
	p.write("nbformat.py", "open('imported', 'w')")
	remedy := p.finds("does not trust", p.installed(), "my tour.ipynb")
	p.finds("does not trust", p.installed(), "my tour.ipynb") // to ask is not to sign
	if _, err := os.Stat(p.path("imported")); err == nil {
		t.Error("a file beside the notebook was run")
	}
	p.follow(remedy, "came from, run ")
	p.isWell(p.installed(), "my tour.ipynb")

	p.write("other.ipynb", strings.Replace(notebook("1"), `"mine":"kept"`, `"kernelspec":{"name":"gophernotes"}`, 1))
	p.finds(`asks for the kernel "gophernotes"`, p.installed(), "other.ipynb")
	p.write("cut.ipynb", notebook("1")[:40])
	p.lanebook("doctor", "cut.ipynb").refused("truncated")
	p.lanebook("doctor", "absent.ipynb").refused("no such file")
	p.lanebook("doctor", "a.ipynb", "b.ipynb").refused("takes one notebook")
}
