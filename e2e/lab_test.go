package e2e

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// baseURL is not the root, as on a JupyterHub.
const baseURL = "/user/ada/"

// A lab is a running JupyterLab.
type lab struct {
	*user
	opened *url.URL // what it asked the browser to open
	stop   func()
}

// startLab runs a command that takes JupyterLab's options last, and waits for it to open a browser.
func (u *user) startLab(name string, args ...string) *lab {
	u.t.Helper()
	dir := u.t.TempDir()
	browser, address, logFile := filepath.Join(dir, "browser"), filepath.Join(dir, "browser.url"), filepath.Join(dir, "log")
	u.write(browser, "#!/bin/sh\n"+`echo "$1" >"$0.part" && mv "$0.part" "$0.url"`)
	u.setenv("BROWSER", browser)
	log, err := os.Create(logFile)
	u.must(err)
	defer log.Close()

	ctx, cancel := context.WithCancel(context.Background())
	cmd := u.command(ctx, name, append(args,
		"--ip=127.0.0.1", "--port=0", "--ServerApp.base_url="+baseURL, "--ServerApp.use_redirect_file=False",
		// These would reach for the network.
		"--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly")...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	u.must(cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // it ends by our signal
	}()
	l := &lab{user: u, stop: sync.OnceFunc(func() {
		cancel()
		<-ended
	})}
	u.t.Cleanup(func() {
		if l.stop(); u.t.Failed() {
			u.t.Log(u.read(logFile))
		}
	})
	u.eventually(func() error {
		select {
		case <-ended:
			u.t.Fatal("JupyterLab did not start")
		default:
		}
		_, err := os.Stat(address)
		return err
	})
	l.opened, err = url.Parse(strings.TrimSpace(u.read(address)))
	u.must(err)
	return l
}

func (l *lab) get(path string) string {
	l.t.Helper()
	req, err := http.NewRequestWithContext(l.t.Context(), http.MethodGet, "http://"+l.opened.Host+baseURL+path, nil)
	l.must(err)
	req.Header.Set("Authorization", "token "+l.opened.Query().Get("token"))
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	l.must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	l.must(err)
	return string(body)
}
