package main

// This file runs notebooks side by side, each in a process of its own, so that one which crashes or hangs costs
// only itself. A child is this binary, run with the same options and --child. What it prints is kept until those
// before it have ended. If it ends without a report, the parent makes one that says how.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// grace is how long a child may take to save its work and leave, once it should have stopped.
	grace = 10 * time.Second

	// maxPrinted bounds the text that is kept of a child until its turn comes.
	maxPrinted = 64 << 20
)

// runMany runs the notebooks, and prints what became of each in their order. It returns the highest status.
func (c *runCommand) runMany(ctx context.Context, paths []string) (status int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()

	waiting, ended := make(chan int, len(paths)), make([]chan *child, len(paths))
	for i := range paths {
		waiting <- i
		ended[i] = make(chan *child, 1)
	}
	close(waiting)
	for range min(c.jobs, len(paths)) {
		workers.Go(func() {
			for i := range waiting {
				ended[i] <- c.runChild(ctx, self, paths[i])
			}
		})
	}
	for _, next := range ended {
		ch := <-next
		if err := c.printChild(ch); err != nil {
			return 0, err
		}
		status = max(status, ch.status)
	}
	return status, nil
}

// A child is a process that has run one notebook.
type child struct {
	path   string
	status int
	transcript
	fault *report // says how the child ended, if it could not say so itself
}

func (c *runCommand) runChild(ctx context.Context, self, path string) *child {
	ch := &child{path: path}
	if !c.json { // a report is bounded by the child, and worthless if it is cut
		ch.limit = maxPrinted
	}
	deadline := ctx
	if c.timeout > 0 { // the child keeps the time itself, unless it is stuck
		var cancel context.CancelFunc
		deadline, cancel = context.WithTimeout(ctx, c.timeout+grace)
		defer cancel()
	}
	args := slices.Concat([]string{"run"}, c.given, []string{"--child", "--", path})
	cmd := exec.CommandContext(deadline, self, args...)
	cmd.Stdout, cmd.Stderr = transcriptWriter{&ch.transcript, false}, transcriptWriter{&ch.transcript, true}
	cmd.WaitDelay = grace
	stdin, err := cmd.StdinPipe() // see untilClosed
	if err == nil {
		cmd.Cancel = stdin.Close
		err = cmd.Run()
	}
	ch.status = cmd.ProcessState.ExitCode()
	if ch.endedNormally(c.json) {
		return ch
	}

	r := newReport(path)
	switch {
	case ctx.Err() != nil:
		r.Status = statusInterrupted
	case deadline.Err() != nil:
		r.timedOut(c.timeout)
	case cmd.ProcessState == nil:
		r.Status, r.Error = statusCrashed, fmt.Sprintf("its process did not start: %v", err)
	default:
		cause := cmp.Or(fatal.FindString(ch.stream(true)), cmd.ProcessState.String())
		r.Status, r.Error = statusCrashed, "its process died ("+cause+")"
	}
	ch.fault, ch.status = r, r.Status.exit()
	return ch
}

// fatal matches the line in which Go's runtime says why it ends a process.
var fatal = regexp.MustCompile(`(?m)^(fatal error: |panic: |SIG[A-Z]+: ).*`)

// endedNormally reports whether the child ended of its own accord, and with --json printed its report.
func (ch *child) endedNormally(asJSON bool) bool {
	if asJSON {
		var r report
		return json.Unmarshal(ch.report(), &r) == nil && r.Version == reportVersion && r.Status.exit() == ch.status
	}
	// Go's runtime shares a status with a bad call.
	return ch.status == exitOK || ch.status == exitUserError || ch.status == exitInterrupted ||
		ch.status == exitBadCall && !fatal.MatchString(ch.stream(true))
}

// report returns the last line of the child's standard output.
// A cell can have written before it, by opening /dev/stdout.
func (ch *child) report() []byte {
	text := ch.stream(false)
	return []byte(text[strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n")+1:])
}

// printChild prints a child's report, or else all that it printed, under its name.
func (c *runCommand) printChild(ch *child) (err error) {
	switch {
	case c.json && ch.fault != nil:
		return ch.fault.write(c.stdout)
	case c.json:
		_, err = c.stdout.Write(ch.report())
		return err
	}
	if !c.check && ch.stream(false) != "" {
		_, err = fmt.Fprintf(c.stdout, "==> %s <==\n", ch.path)
	}
	for _, p := range ch.parts {
		if p.stderr {
			_, _ = c.stderr.Write(p.text) // there is nowhere to tell of a failure
		} else if err == nil {
			_, err = c.stdout.Write(p.text)
		}
	}
	if ch.cut {
		fmt.Fprintf(c.stderr, "\nlanebook: %s: only the first %d MiB of its output are shown\n", ch.path, maxPrinted>>20)
	}
	if ch.fault != nil && ch.fault.Error != "" {
		fmt.Fprintf(c.stderr, "lanebook: %s: %s\n", ch.path, ch.fault.Error)
	}
	return err
}

// untilClosed returns the context of a child, which is cancelled when its standard input ends. The parent
// closes that to interrupt it, and the system does if the parent dies. So no child is left running.
func untilClosed(ctx context.Context, stdin io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, stdin) // an error ends it as well
		cancel()
		time.Sleep(grace)
		os.Exit(exitInterrupted)
	}()
	return ctx
}

// A transcript keeps what a process prints on both streams, in the order in which it arrives.
type transcript struct {
	mu          sync.Mutex
	parts       []part
	size, limit int // a limit of 0 is none
	cut         bool
}

type part struct {
	stderr bool
	text   []byte
}

// stream returns all of one stream, once the process has ended.
func (t *transcript) stream(stderr bool) string {
	var text []byte
	for _, p := range t.parts {
		if p.stderr == stderr {
			text = append(text, p.text...)
		}
	}
	return string(text)
}

// A transcriptWriter is one stream of a transcript.
type transcriptWriter struct {
	*transcript
	stderr bool
}

func (t transcriptWriter) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size += len(b)
	if t.limit > 0 && t.size > t.limit {
		t.cut = true
	} else {
		t.parts = append(t.parts, part{t.stderr, bytes.Clone(b)})
	}
	return len(b), nil
}
