package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// holdPorts returns ports on loopback that are kept for the test's servers, as in testdata/quick/held_ports.py.
func (u *user) holdPorts(n int) (ports []int) {
	u.t.Helper()
	for range n {
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		u.must(err)
		syscall.CloseOnExec(fd)
		u.t.Cleanup(func() { _ = syscall.Close(fd) })
		u.must(syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
		u.must(syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
		at, err := syscall.Getsockname(fd)
		u.must(err)
		ports = append(ports, at.(*syscall.SockaddrInet4).Port)
	}
	return ports
}

// startHub runs a hub that is set up as docs/guides/hub.md says, and returns its URL and the folder of its users' homes.
func (u *user) startHub() (address, homes string) {
	u.t.Helper()
	homes, err := os.MkdirTemp("", "hub") // short, since a socket's path must be
	u.must(err)
	u.t.Cleanup(func() { os.RemoveAll(homes) })
	_, documented, _ := strings.Cut(u.read(filepath.Join(u.root, "docs/guides/hub.md")), "```python\n")
	documented, _, _ = strings.Cut(documented, "```")
	at := u.holdPorts(4)
	address = fmt.Sprintf("http://127.0.0.1:%d/class/", at[0])
	u.write("jupyterhub_config.py", fmt.Sprintf(`
c.JupyterHub.bind_url = %q
c.JupyterHub.hub_bind_url = "http://127.0.0.1:%d"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:%d"
c.Spawner.port = %d
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allow_all = True
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = %q
c.Spawner.http_timeout = c.Spawner.start_timeout = %d
c.Spawner.environment = {"JUPYTER_RUNTIME_DIR": %q, "PYTHONDONTWRITEBYTECODE": "1"}
c.Spawner.args = ["--allow-root", "--LabApp.expose_app_in_browser=True",
    # These would reach for the network.
    "--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly"]
%s`, address, at[1], at[2], at[3], homes+"/{username}", patience/time.Second, homes, strings.ReplaceAll(documented, "/opt/lanebook", u.prefix)))

	log, err := os.Create(u.path("log"))
	u.must(err)
	defer log.Close()
	ctx, cancel := context.WithCancel(context.Background())
	cmd := u.command(ctx, u.python, "-m", "jupyterhub")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // it then stops its proxy and its servers
	u.must(cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it ends by our signal
	}()
	u.t.Cleanup(func() {
		cancel()
		if <-ended; u.t.Failed() {
			u.t.Log(u.read("log"))
		}
	})
	u.eventually(func() error {
		select {
		case <-ended:
			u.t.Fatal("JupyterHub did not start")
		default:
		}
		resp, err := (&http.Client{Timeout: patience}).Get(address + "hub/health")
		if err == nil {
			if resp.Body.Close(); resp.StatusCode != http.StatusOK {
				err = fmt.Errorf("the hub answers %s", resp.Status)
			}
		}
		return err
	})
	return address, homes
}

func TestChartsAreLiveOnAHub(t *testing.T) {
	u := newUser(t)
	u.without("go", "gofmt")
	u.setenv("JUPYTER_PATH", "")
	hub, homes := u.startHub()
	const cell = "q := sim.NewQueue(sim.H100())\na := sim.MallocDevice[float32](q, 1<<16)\nq.ParallelFor(sim.Range{len(a) / 4}, func(it sim.Item) { a[4*it.ID(0)] = 1 })"
	u.write("first.ipynb", strings.Replace(notebook(cell), `"mine":"kept"`, `"kernelspec":{"name":"lanebook","display_name":"Go (lanebook)"}`, 1))
	u.lanebook("run", "first.ipynb", "--in-place").want(0)
	plots, all := u.savedCharts("first.ipynb")
	u.write(filepath.Join(homes, "ada/first.ipynb"), u.read("first.ipynb"))
	u.write(filepath.Join(homes, "ada/.jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"), `{"fetchNews": "false"}`)

	b := u.browse(hub + "hub/user-redirect/lab/tree/first.ipynb")
	b.await(`document.readyState + !document.getElementById("username_input")`, "completefalse")
	b.do(`(document.getElementById("username_input").value = "ada", setTimeout(() => document.getElementById("login_submit").click()))`)
	const session = "jupyterapp.shell.currentWidget.sessionContext"
	b.await(session+".session.kernel.name + "+session+".kernelDisplayStatus", "lanebookidle")
	b.wantCharts(0, all)

	b.do(`jupyterapp.commands.execute("notebook:run-all-cells")`)
	b.wantCharts(plots, all)
	b.await(`document.querySelector('script[src*="echarts.min.js"]').src.split("?")[0]`, hub+"user/ada/kernelspecs/lanebook/echarts.min.js")
	b.screenshots("hub", ".jp-WindowedPanel-outer")
	if sockets, _ := filepath.Glob(filepath.Join(homes, "kernel-*-ipc-*")); len(sockets) == 0 {
		t.Error("the kernel does not use ipc")
	}
}
